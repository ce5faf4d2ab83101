"""From LaTeX to PDF, through whichever TeX engine is installed."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from symbayes.messages import InputError, Message, say
from symbayes.render.escape import needs_unicode

MAX_TEX_SECONDS = 300
MAX_TEX_RUNS = 4
JOB = "symbayes-report"  # unlike any .aux or .toc file in the working folder


class NoEngine(InputError):
    """No TeX engine that can set this text is installed."""


@dataclass(frozen=True)
class Compiled:
    pdf: bytes
    log: str


def compile_tex(source: str) -> Compiled:
    """Compile in a scratch folder, with no shell escape. A failure raises InputError with TeX's own words."""
    engine = _engine(source)
    with TemporaryDirectory(prefix="symbayes-") as scratch:
        folder = Path(scratch)
        (folder / f"{JOB}.tex").write_bytes(source.encode())
        for _ in range(MAX_TEX_RUNS):
            # The table of contents takes room, and so moves the pages that it lists. TeX gives no warning of that.
            contents = _contents(folder)
            log = _run(engine, folder)
            if "Rerun to get" not in log and _contents(folder) == contents:
                break
        try:
            return Compiled((folder / f"{JOB}.pdf").read_bytes(), log)
        except FileNotFoundError:
            raise InputError(say("TeX made no pages. Check that the template has a body.")) from None


def _contents(folder: Path) -> bytes:
    listing = folder / f"{JOB}.toc"
    return listing.read_bytes() if listing.exists() else b""


def _engine(source: str) -> str:
    if needs_unicode(source):
        if engine := shutil.which("xelatex"):
            return engine
        raise NoEngine(
            say(
                "A PDF of this text needs xelatex and a Chinese font. Install TeX Live or MiKTeX (on Debian or Ubuntu: "
                "texlive-xetex texlive-lang-chinese texlive-fonts-recommended fonts-noto-cjk), or write .html instead."
            )
        )
    # pdflatex is the quicker, but cannot load the fonts that a user's template may ask for.
    engines = ("xelatex", "lualatex") if "{fontspec}" in source else ("pdflatex", "xelatex", "lualatex")
    if engine := next(filter(None, map(shutil.which, engines)), None):
        return engine
    raise NoEngine(
        say(
            "A PDF needs a TeX engine on PATH. Install TeX Live or MiKTeX (on Debian or Ubuntu: "
            "texlive-latex-recommended), or write .html instead."
        )
    )


def _run(engine: str, folder: Path) -> str:
    settings = {
        "max_print_line": "2000",  # an error's message stays on one line
        # A template may name a logo or a class file in the working folder. The empty entry stands for TeX's own.
        "TEXINPUTS": os.pathsep.join((".", str(Path.cwd()), os.environ.get("TEXINPUTS", ""))),
        "SOURCE_DATE_EPOCH": os.environ.get("SOURCE_DATE_EPOCH", "0"),  # the same input gives the same PDF
    }
    try:
        finished = subprocess.run(
            [engine, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", f"./{JOB}.tex"],
            cwd=folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=MAX_TEX_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        message = say("TeX did not finish in {limit} s. Write .tex and compile it yourself.", limit=MAX_TEX_SECONDS)
        raise InputError(message) from None
    except OSError as error:
        raise InputError(say("Cannot run {program}: {cause}.", program=engine, cause=error.strerror)) from None
    log = finished.stdout.decode(errors="replace")
    if finished.returncode:
        raise InputError(_cause(log), excerpt=_excerpt(log))
    return log


def _cause(log: str) -> Message:
    if glyph := re.search(r"Missing character: There is no (\S+)", log):
        return say("The PDF's fonts have no “{character}”. Remove it, or write .html instead.", character=glyph[1])
    if package := re.search(r"File `(\S+)' not found", log):
        return say("TeX cannot find {file}. Install the TeX package that has it.", file=package[1])
    return say("TeX could not compile the report. Write .tex to see the line that it names.")


def _excerpt(log: str) -> str:
    """The first error, down to the line of the source that TeX was reading."""
    error = re.search(r"^! .*(?:\n.*){0,12}?\nl\.\d+.*|^! .*", log, re.MULTILINE)
    return "\n".join(filter(str.strip, error[0].splitlines() if error else log.splitlines()[-5:]))
