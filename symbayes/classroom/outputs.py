"""A command's folder of outputs: each file whole, none left over from an earlier run, and no one's own file lost."""

import hashlib
import json
import re
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from symbayes.files.disk import read_bytes, write_whole
from symbayes.messages import InputError, say

MAX_OUTPUT_BYTES = 200_000_000

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # names that Windows reserves


def file_name(identifier: str) -> str:
    """A name that is safe on every system, and is no other identifier's.

    >>> file_name("00123"), file_name("../a b")
    ('00123', 'a_b-2c2c791a')
    """
    letters = re.UNICODE if sys.getfilesystemencoding() == "utf-8" else re.ASCII
    safe = re.sub(r"[^\w@.-]+", "_", identifier, flags=letters)[:48].strip("._-")
    if safe == identifier and not _DEVICE.fullmatch(safe):
        return safe
    return f"{safe.replace('.', '_') or '_'}-{fingerprint(identifier.encode())}"


def fingerprint(content: bytes, digits: int = 8) -> str:
    return hashlib.sha256(content).hexdigest()[:digits]


@dataclass(frozen=True)
class Folder:
    """`command` keeps a list of what it wrote here, and replaces or removes only those files, if they are unchanged."""

    path: Path
    command: str
    title: str
    overwrite: bool = False

    def check(self) -> None:
        """Refuse, before any work is done, a folder that holds another assignment's outputs or an edited one."""
        title, written = self._record()
        if title != self.title and not self.overwrite:
            message = say(
                "This folder holds the outputs of “{title}”. Choose another, or pass --overwrite.", title=title
            )
            raise InputError(message).at(self.path)
        for name in written:
            self._refuse_if_foreign(name, self._on_disk(name), written)

    def publish(self, files: Mapping[str, bytes], unlisted: Mapping[Path, bytes]) -> None:
        """Write `files`, and the `unlisted` ones that people may edit, and remove the outputs that are out of date."""
        _, written = self._record()
        wanted = {name: fingerprint(content, 16) for name, content in files.items()}
        on_disk = {name: self._on_disk(name) for name in wanted | written}
        for name in on_disk:
            if on_disk[name] != wanted.get(name):
                self._refuse_if_foreign(name, on_disk[name], written)

        def write() -> None:
            # Both versions are on record in between, so that a run which is killed here can be repeated.
            self._keep_record({name: [*filter(None, (on_disk[name], wanted.get(name)))] for name in on_disk})
            for path, content in unlisted.items():
                write_whole(path, content)
            for name in on_disk:
                if name not in wanted:
                    self._remove(name)
                elif on_disk[name] != wanted[name]:
                    write_whole(self.path / name, files[name])
            self._keep_record({name: [version] for name, version in wanted.items()})

        # Ctrl-C reaches only the main thread, which then waits here: the folder is left all old or all new.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(write).result()

    def _refuse_if_foreign(self, name: str, on_disk: str | None, written: Mapping[str, list[str]]) -> None:
        if on_disk and on_disk not in written.get(name, ()) and not self.overwrite:
            message = say(
                "This file was edited, or is not symbayes's, and would be lost. Move it, or pass --overwrite."
            )
            raise InputError(message).at(self.path / name)

    def _on_disk(self, name: str) -> str | None:
        path = self.path / name
        return fingerprint(read_bytes(path, MAX_OUTPUT_BYTES), 16) if path.is_file() else None

    def _remove(self, name: str) -> None:
        try:
            (self.path / name).unlink(missing_ok=True)
        except OSError as error:
            message = say("This file is out of date but cannot be removed: {cause}. Remove it.", cause=error.strerror)
            raise InputError(message).at(self.path / name) from None

    def _record(self) -> tuple[str, dict[str, list[str]]]:
        """The title and the files of the last run. Without a readable record, every file here is someone else's."""
        with suppress(InputError, ValueError, LookupError, TypeError, AttributeError):
            record = json.loads(read_bytes(self._record_path, MAX_OUTPUT_BYTES))
            inside = re.compile(r"(\w+/)?\w[\w@.-]*").fullmatch
            return str(record["title"]), {name: list(known) for name, known in record["files"].items() if inside(name)}
        return self.title, {}

    def _keep_record(self, files: Mapping[str, list[str]]) -> None:
        try:
            write_whole(self._record_path, json.dumps({"title": self.title, "files": files}, sort_keys=True))
        except InputError as error:  # the first to be written, so it is the folder that is at fault
            raise InputError(error.message).at(self.path) from None

    @property
    def _record_path(self) -> Path:
        return self.path / f".symbayes-{self.command}.json"
