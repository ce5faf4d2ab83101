"""TOML files whose faults are reported at their line."""

import re
import tomllib
import unicodedata
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from symbayes.files.disk import read_text
from symbayes.messages import InputError, Message, errors_in, say, suggestion

Keys = tuple[str | int, ...]

MAX_TOML_BYTES = 4_000_000  # 50 Gaussian classes in 64 dimensions take a third of this
_ENTRY = re.compile(r"""\s*(\[[^,]*$|\[.*"\]|("[^"]*"|'[^']*'|[\w.\s-])+=)""")  # a line that starts a table or a key


class EntryError(InputError):
    """A fault in nested data, with the keys that lead to it."""

    keys: Keys = ()


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Mark an error raised inside as lying under these keys. Uses nest, from the outermost key inwards."""
    try:
        yield
    except InputError as error:
        raise fault(error, *keys) from None


def fault(cause: Message | InputError, *keys: str | int) -> EntryError:
    """The error to raise for a fault under these keys."""
    error = cause if isinstance(cause, InputError) else InputError(cause)
    entry = EntryError(error.message, error.file, error.line, error.excerpt)
    entry.keys = keys + (error.keys if isinstance(error, EntryError) else ())
    return entry


@contextmanager
def reading(path: Path) -> Iterator[dict[str, Any]]:
    """Give the file's data, with exact decimals, and place any error raised inside at the line of its keys."""
    text = read_text(path, MAX_TOML_BYTES).replace("\N{NO-BREAK SPACE}", " ")  # as copied from a web page
    lines = re.split(r"\r\n|\r|\n", text)
    with errors_in(path):
        try:
            yield _parse(lines)
        except EntryError as error:
            raise error.at(path, _line_of(lines, error.keys)) from None


def known_keys(table: object, known: Collection[str], name: str) -> dict[str, Any]:
    """The table called `name`, with its keys in their standard spelling. An unknown key is an error."""
    if not isinstance(table, Mapping):
        raise fault(say("“{key}” must be a table, written as [{key}] with its keys below.", key=name))
    standard = {spelling(key): key for key in known}
    entries: dict[str, Any] = {}
    for typed, value in table.items():
        if (key := standard.get(spelling(typed))) is None:
            raise fault(say("Unknown key “{key}”. {mend}", key=typed, mend=suggestion(str(typed), known)), typed)
        if key in entries:
            raise fault(say("“{key}” is given twice. Keep one.", key=key), typed)
        entries[key] = value
    return entries


def spelling(word: object) -> str:
    """One spelling for a keyword, whatever its letter case and whichever dash or space joins its words."""
    return re.sub(r"[-–_\s]+", "_", unicodedata.normalize("NFKC", str(word)).strip().casefold())


def _parse(lines: list[str]) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(lines), parse_float=Decimal)
    except RecursionError:
        raise InputError(say("Lists or tables are nested too deeply. Check the brackets.")) from None
    except (ValueError, ArithmeticError) as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(match[1]) if (match := re.match(r"line (\d+)", place)) else len(lines)
        message = say(
            "This is not valid TOML: {cause}. Put quotes around text, formulas, fractions and non-ASCII names, "
            "and write decimals as 0.5.",
            cause=cause,
        )
        raise InputError(message, line=line, excerpt=lines[line - 1][:200]) from None


def _line_of(lines: list[str], keys: Keys) -> int | None:
    """tomllib keeps no positions, so find the shortest beginning of the file that holds these keys."""
    keys = keys[: _depth(_parse(lines), keys)]
    if not keys:
        return None
    starts = [*(at for at, line in enumerate(lines) if _ENTRY.match(line)), len(lines)]

    def holds(entry: int) -> bool:
        # What looked like the next entry may be a line of this one's value, and a cut there does not parse.
        for end in starts[entry + 1 : entry + 10]:
            with suppress(InputError):
                return _depth(_parse(lines[:end]), keys) == len(keys)
        return True

    return starts[bisect_left(range(len(starts) - 1), True, key=holds)] + 1


def _depth(data: Any, keys: Keys) -> int:
    """How many of the keys can be followed."""
    for depth, key in enumerate(keys):
        if not isinstance(data, list | dict):
            return depth
        entries = dict(enumerate(data)) if isinstance(data, list) else data
        respelled = {spelling(typed): value for typed, value in entries.items()}
        data = entries.get(key, respelled.get(spelling(key)))
        if data is None:
            return depth
    return len(keys)
