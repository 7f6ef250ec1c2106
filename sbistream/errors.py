"""Errors whose message is all that a user needs: the command line prints them as one line."""


class Failure(Exception):
    """Something outside the input went wrong, such as a port in use. Exit status 1."""


class InputError(ValueError):
    """A file, frame, setting or argument is wrong. Exit status 2."""
