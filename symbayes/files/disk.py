"""Whole files in and out, with errors that name the file."""

import errno
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from symbayes.messages import InputError, errors_in, say

# Left unrestricted, the detector takes short GBK and Windows-1252 files for rarer encodings.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
MAX_TEXT_BYTES = 1_000_000


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        message = say("Cannot read this file: {cause}. Check its name and permissions.", cause=error.strerror)
        raise InputError(message).at(path) from None
    if len(data) > limit:
        message = say(
            "This file is over the limit of {limit} kB. Split it, or check that it is the right file.",
            limit=limit // 1000,
        )
        raise InputError(message).at(path)
    return data


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    with errors_in(path):
        return decode(read_bytes(path, limit))


def decode(data: bytes) -> str:
    import chardet

    # Much ASCII around a few Chinese names makes the detector say Windows-1252, so it sees only the other words.
    words = (word for word in re.split(rb"[\x01-\x2f;=]+", data) if not word.isascii())
    sample = data if b"\0" in data else b"".join(word + b" " for word in words)
    guess = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS, no_match_encoding="utf-8")
    try:
        return data.decode(guess["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise InputError(say("This is not a text file in a known encoding. Save it as UTF-8.")) from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Write all of the content or none of it. A link is followed, and a file keeps its permissions."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if path.is_fifo() or path.is_char_device():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        cause = os.strerror(errno.ENOTDIR) if isinstance(error, FileExistsError) else error.strerror
        message = say("Cannot write this file: {cause}. Choose a place that you can write to.", cause=cause)
        raise InputError(message).at(path) from None


def _replace(path: Path, data: bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves an earlier version intact."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.parent / f".symbayes-{os.urandom(6).hex()}.part"
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # there may be no earlier version, or no permissions on this kind of disk
                partial.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_to_overwrite(output: Path, sources: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse an output that is one of the files that it is made from, however its name is spelled."""
    for source in sources:
        with suppress(OSError):  # one of the two does not exist
            if output.samefile(source):
                raise InputError(say("The output would overwrite its own source. Give it another name.")).at(output)
