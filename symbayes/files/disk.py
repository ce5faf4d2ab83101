"""Whole files in and out, with errors that name the file."""

import errno
import os
import re
from pathlib import Path

from symbayes.messages import InputError, say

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
    import chardet

    data = read_bytes(path, limit)
    # Much ASCII around a few Chinese names makes the detector say Windows-1252, so it sees only the other words.
    words = (word for word in re.split(rb"[\x01-\x2f;=]+", data) if not word.isascii())
    sample = data if b"\0" in data else b"".join(word + b" " for word in words)
    found = chardet.detect(sample, max_bytes=limit, include_encodings=ENCODINGS, no_match_encoding="utf-8")
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise InputError(say("This is not a text file in a known encoding. Save it as UTF-8.")).at(path) from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves an earlier version intact."""
    partial = path.parent / f".symbayes-{os.urandom(6).hex()}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        cause = os.strerror(errno.ENOTDIR) if isinstance(error, FileExistsError) else error.strerror
        message = say("Cannot write this file: {cause}. Choose a place that you can write to.", cause=cause)
        raise InputError(message).at(path) from None
