"""Name the slips behind a wrong answer, by judging it against the key that each slip would have led to."""

from collections.abc import Callable, Sequence

from symbayes.checker.comparison import Comparison
from symbayes.checker.question import Question, Understood
from symbayes.checker.rounding import Tolerance
from symbayes.checker.search.gauge import Clock
from symbayes.checker.slips import SLIPS, TOO_COARSE
from symbayes.messages import Message

MAX_NAMED = 3  # more guesses than this would not help a student
MAX_SECONDS = 0.2

# The question as it would be after a named slip, once for each way of making it, the most usual first.
Rivals = Callable[[str], Sequence[Question]]


def diagnose(rivals: Rivals, answer: Understood, found: Comparison, tolerance: Tolerance) -> list[tuple[str, Message]]:
    """The name and hint of each slip that fits. A remote slip is named only where no common one does."""

    def fits(rival: Question, likely: bool, clock: Clock) -> bool:
        if not rival.may_pass(answer, tolerance):
            return False
        theirs = rival.judge(answer, tolerance, clock)
        # There are many unlikely ways to go wrong, so one of them would often come within the tolerance by chance.
        close = theirs.matches and (likely or not theirs.loose)
        # An answer that the tolerance would pass keeps its mark unless the slip is clearly nearer.
        return close and not (found.matches and theirs.miss >= found.miss * (1 - 1e-9))

    ranks: dict[str, int] = {}
    for remote in (False, True):
        ways = {name: rivals(name) for name, slip in SLIPS.items() if slip.remote == remote and not ranks}
        clock = Clock(MAX_SECONDS / 2, thorough=False)
        for name, questions in ways.items():
            fitting = (rank for rank, each in enumerate(questions) if fits(each, rank == 0 and not remote, clock))
            if (first := next(fitting, None)) is not None:
                ranks[name] = first
    names = [TOO_COARSE] * found.coarse + sorted(ranks, key=ranks.__getitem__)
    hints = {TOO_COARSE: found.hint} if found.hint else {}
    return [(name, hints.get(name, SLIPS[name].hint)) for name in names[:MAX_NAMED]]
