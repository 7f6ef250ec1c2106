"""The daemon: a supervisor that serves the outside world, and worker processes that run the cameras."""
