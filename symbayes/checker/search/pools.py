"""The kinds of number that a variable is tried at."""

from collections.abc import Callable
from random import Random

from flint import fmpq

READABLE = tuple(fmpq(text) for text in ("2", "3", "1", "1/2", "-1", "4", "-2", "1/4", "5", "1/3", "3/4", "-3", "1/5"))
READABLE += (fmpq(-1, 2), fmpq(1, 10), fmpq(0))
ROUND = tuple(sign * fmpq(10) ** power for power in (1, 2, -2, 3, -3, 4, 6) for sign in (1, -1))

# A pool proposes a value for a variable, and is told whether it must be whole.
Pool = Callable[[Random, bool], fmpq]


def readable(random: Random, whole: bool) -> fmpq:
    if whole:
        return fmpq(random.choice((1, 2, 3, 4, 5, 6, 0, -1, -2)))
    return READABLE[int(random.random() ** 2 * len(READABLE))]  # the easiest come most often


def awkward(random: Random, whole: bool) -> fmpq:
    """Numbers at which the laws of powers fail: ((-1)²)^½ is not -1."""
    return fmpq(random.choice((-1, -2, 2, 2, 3))) / random.choice((1, 1) if whole else (1, 1, 4))


def irregular(random: Random, whole: bool) -> fmpq:
    """A number of ordinary size that is unlikely to be special to any formula."""
    return fmpq(random.randint(-15, 30)) if whole else fmpq(random.randint(-4000, 4000), random.choice((1009, 4001)))


def extreme(random: Random, whole: bool) -> fmpq:
    scale = fmpq(10) ** (random.randint(1, 3) if whole else random.randint(-7, 7))
    value = fmpq(random.choice((-1, 1)) * random.randint(101, 999), 101) * scale
    return fmpq(value.floor()) if whole else value
