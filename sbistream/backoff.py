"""Waits between attempts: doubling, and jittered so that cameras do not all come back at once."""

import random


class Backoff:
    def __init__(self, first: float, longest: float) -> None:
        self._first = self._next = first
        self._longest = longest

    def next(self) -> float:
        wait, self._next = self._next, min(2 * self._next, self._longest)
        return wait * random.uniform(0.6, 1)

    def reset(self) -> None:
        self._next = self._first
