"""From the text of some working to its rows, with the layout of plain text or LaTeX taken off."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from symbayes.messages import InputError, say

MAX_CHARACTERS = 100_000
MAX_ROWS = 300

_ALIGNED = "align|aligned|alignat|eqnarray|gather|gathered|split|multline|flalign"
_LAYOUT = re.compile(
    rf"\\(?P<edge>begin|end)\s*\{{(?:(?P<aligned>{_ALIGNED})|(?P<display>equation|displaymath|document)|\w+)\*?\}}"
    r"(?(aligned)(?:\{\d\})?)|(?P<row>\\\\\*?(?:\[[\d.]+[a-z]{2}\])?)|(?P<line>\n)|(?P<comment>(?m:^)[ \t]*[%#].*|[ \t]#.*)"
    r"|(?P<blank>\\(?:label|tag\*?)\{[^{}]*\}|\\(?:nonumber|notag)\b|\\[\[\]]|\$\$|```\w*|&+(?!amp))|\\.|.",
)
_REMARK = re.compile(r"(?:&&?|\\q?quad\b)\s*(?=\(?\\text\s*\{[^{}]*\}\)?[\s.,]*(?:\\\\|\\end|$))", re.MULTILINE)
_ARROW = re.compile(
    r"<?==?>|[⇒⇔⟹⟺∴]|\\(?:Rightarrow|Leftrightarrow|Longrightarrow|Longleftrightarrow|implies|iff|therefore)(?![A-Za-z])"
)
_TEXT = r"(?:\\text\s*\{\s*)?"
_ASSUME = re.compile(
    rf"\s*{_TEXT}(?:(?:assum(?:e|ing|ptions?)|suppose|given|let|where)\b(?:\s+that\b)?|假设|假定|已知|其中|设|令)[\s:：}}]*",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(
    rf"\s*{_TEXT}(?:(?:so|hence|thus|therefore|then)\b|i\.e\.|[一-鿿，]*(?:得到?|即|则|故|有|所以|因此|于是|从而))[\s,，:：}}]*",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"\s*(?:[(（](\d{1,3})[)）]|(\d{1,3})(?:[.)]\s|、))\s*")
_RULE = re.compile(r"\s*-{3,}\s*")
_RELATION = re.compile(r"[=<>≤≥≠≈]|\\(?:[lg]eq?|approx|neq?|[lg]t)")


@dataclass(frozen=True)
class Row:
    """A rule, typed as ---, parts two pieces of working that have nothing to do with each other."""

    line: int
    text: str
    role: Literal["working", "assumption", "rule"] = "working"


def rows_of(text: str) -> list[Row]:
    r"""Each row, with the number of the line on which it starts.

    >>> [(row.line, row.text) for row in rows_of("assume a > 0\n\n2a + 1 > 3 => a > 1")]
    [(1, 'a > 0'), (3, '2a + 1 > 3'), (3, 'a > 1')]
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(say("This working is over the limit of {limit} characters. Split it.", limit=MAX_CHARACTERS))
    text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    rows = [step for row in _joined(_unnumbered(list(_broken(text)))) for step in _steps(row)]
    if len(rows) > MAX_ROWS:
        raise InputError(say("This working is over the limit of {limit} lines. Split it.", limit=MAX_ROWS))
    return rows


def _broken(text: str) -> Iterator[Row]:
    r"""Break at each new line, except in an align block, where only \\ does. A matrix is never broken."""
    remarks = {found.start() for found in _REMARK.finditer(text)}
    line, start, row, aligned, matrices, in_remark = 1, 0, "", 0, 0, False
    for found in _LAYOUT.finditer(text):
        step = {"begin": 1, "end": -1}.get(found["edge"], 0)
        is_layout = bool(found["aligned"] or found["display"])
        aligned += step if found["aligned"] else 0
        matrices = max(0, matrices + (0 if is_layout else step))
        if not matrices and (is_layout or found["row"] or (found["line"] and aligned <= 0)):
            if start:
                yield Row(start, row.strip())
            start, row, in_remark = 0, "", False
        elif in_remark or (found.start() in remarks and not matrices and start):
            in_remark = True
        elif found["comment"] or found["line"] or (found["blank"] and not _is_kept(found[0], matrices, aligned, row)):
            row += " "
        else:
            row += found[0]
            start = start or (line if found[0].strip() else 0)
        line += found[0].count("\n")
    if start:
        yield Row(start, row.strip())


def _is_kept(sign: str, matrices: int, aligned: int, before: str) -> bool:
    """An ampersand parts the entries of a matrix, and outside LaTeX's layout it says `and`."""
    return sign.startswith("&") and (matrices > 0 or (aligned <= 0 and bool(_RELATION.search(before))))


def _unnumbered(rows: list[Row]) -> list[Row]:
    """Take off 1. 2. 3. or (1) (2) (3), where they count up as line numbers do."""
    found = {at: mark for at, row in enumerate(rows) if (mark := _NUMBERING.match(row.text))}
    if len(found) < 2 or [int(mark[1] or mark[2]) for mark in found.values()] != list(range(1, len(found) + 1)):
        return rows
    return [replace(row, text=row.text[found[at].end() :]) if at in found else row for at, row in enumerate(rows)]


def _joined(rows: list[Row]) -> Iterator[Row]:
    """Join the parts of a long formula that runs over two rows."""
    held: Row | None = None
    for row in rows:
        if held and _runs_on(held.text, row.text):
            held = replace(held, text=f"{held.text} {row.text}")
            continue
        if held:
            yield held
        held = row
    if held:
        yield held


def _runs_on(first: str, second: str) -> bool:
    indented = re.match(r"\\q?quad\s*(?=-)", second)
    starts = re.match(r"(?:\\q?quad\s*)?(?:[+*×·]|\\times|\\cdot)", second) or indented
    ends = re.search(r"(?:[-+×·=]|\\times|\\cdot)$", first) and not _RULE.fullmatch(first)
    return bool((starts or ends) and not _RELATION.search(second))


def _steps(row: Row) -> Iterator[Row]:
    if _RULE.fullmatch(row.text):
        yield replace(row, role="rule")
    elif word := _ASSUME.match(row.text):
        yield Row(row.line, row.text[word.end() :], "assumption")
    else:
        for part in _ARROW.split(row.text.replace("$", "")):
            word = _CONNECTIVE.match(part)
            if text := re.sub(r"^(?:\s|\\q?quad|\\[,; ])+", "", part[word.end() if word else 0 :]).strip():
                yield replace(row, text=text)
