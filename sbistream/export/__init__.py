"""A replay written to disk: a folder of masks, or a video with the masks laid over it."""
