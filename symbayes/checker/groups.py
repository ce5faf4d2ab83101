"""Gather equivalent answers."""

from collections.abc import Hashable, Iterable, Sequence

from sympy import Basic

from symbayes.checker.likeness import likeness
from symbayes.checker.verdict import Verdict


def group(verdicts: Sequence[Verdict], assume: Iterable[str | Basic] = ()) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for index, verdict in enumerate(verdicts):
        groups.setdefault(likeness(verdict, assume), []).append(index)
    return sorted(groups.values(), key=len, reverse=True)
