"""Messages over ZeroMQ. Nothing here imports numba, PyAV or OpenCV, so a subscriber stays light."""
