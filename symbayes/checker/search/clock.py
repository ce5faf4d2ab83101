"""The time limit on judging one answer."""

import time

MAX_SECONDS = 1.4
PROOF_SECONDS = 0.7  # for a lemma that is kept for later answers, and so must not depend on the time that one has left


class OutOfTime(Exception):
    """The time for this answer is spent."""


class Clock:
    """A time limit. It counts this thread's processor time, so that a busy machine gives the same verdicts.

    Unless `thorough`, agreement at a few points is enough. That serves to name a slip, and never to give a mark.
    """

    def __init__(self, seconds: float = MAX_SECONDS, thorough: bool = True) -> None:
        self._end, self.thorough = time.thread_time() + seconds, thorough

    def for_proof(self) -> float:
        """The seconds that one call of the prover may take, which leaves time for the search after it."""
        return self.left() / 4

    def left(self) -> float:
        """The seconds left. Raises OutOfTime when there are none."""
        if (seconds := self._end - time.thread_time()) <= 0:
            raise OutOfTime
        return seconds
