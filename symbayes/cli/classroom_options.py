"""Options and the progress line that `grade` and `variants` share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from symbayes.messages import say

out_option = click.option(
    "-o",
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder to write to.",
)
sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
jobs_option = click.option(
    "-j",
    "--jobs",
    "processes",
    type=click.IntRange(1, 60),
    metavar="N",
    help="Use up to N processes. By default, one a core, up to 5.",
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace outputs that were edited, or are another assignment's."
)


@contextmanager
def progress_line(language: str) -> Iterator[Callable[[int, int], None]]:
    """A count that is rewritten in place on a terminal. A log gets a line for each thousand."""
    live = sys.stderr.isatty()
    step, shown = 1 if live else 1000, 0

    def show(done: int, total: int) -> None:
        nonlocal shown
        if done // step > shown // step:
            line = say("Done {done} of {total}", done=done, total=total).text(language)
            click.echo(f"\r{line:<40}" if live else line, nl=not live, err=True)
        shown = done

    try:
        yield show
    finally:
        if live:
            click.echo(f"\r{'':<48}\r", nl=False, err=True)
