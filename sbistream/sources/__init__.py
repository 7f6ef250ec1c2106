"""Where frames come from: streams, devices, video files, folders of images and a synthetic scene."""
