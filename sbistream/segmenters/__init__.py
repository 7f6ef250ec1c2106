"""Segmenters start from a background and turn each frame into a mask."""
