"""Every set of numbers that a problem's ranges allow, in an order fixed by a seed."""

import hashlib
import math
from collections.abc import Iterator

from symbayes.classroom.assignment import Exercise, Values

MAX_DRAWS = 200  # to find the first sound set


def shuffled(exercise: Exercise, seed: str) -> Iterator[Values]:
    """A Fisher–Yates shuffle that is done only as far as it is read, since the sets may be astronomically many.

    SHA-256, unlike `random`, is promised to draw alike on every version of Python.
    """
    total = math.prod(len(parameter.choices) for parameter in exercise.parameters)
    moved: dict[int, int] = {}
    for place in range(total):
        digest = hashlib.sha256(f"{seed}\n{exercise.name}\n{place}".encode()).digest()
        other = place + int.from_bytes(digest) % (total - place)
        chosen, moved[other] = moved.get(other, other), moved.get(place, place)
        values = []
        for parameter in exercise.parameters:
            chosen, index = divmod(chosen, len(parameter.choices))
            values.append((parameter.name, parameter.choices[index]))
        yield tuple(values)
