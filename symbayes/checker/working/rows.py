"""From the text of some working to its rows, with the layout of plain text or LaTeX taken off."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from symbayes.messages import InputError, say

MAX_CHARACTERS = 100_000
MAX_ROWS = 300

_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{(\w+)\*?\}(?:(?<=alignat\})\{\d\})?")
_ALIGNED = ("align", "aligned", "alignat", "eqnarray", "gather", "gathered", "split", "multline", "flalign")
_DISPLAYS = ("equation", "displaymath", "document")
_PIECE = re.compile(
    rf"(?P<environment>{_ENVIRONMENT.pattern})"
    r"|(?P<break>\\\\\*?(?:\[[\d.]+[a-z]{2}\])?)"
    r"|(?P<newline>\n)"
    r"|(?P<ignored>^[ \t]*[%#].*|[ \t]#.*|\\(?:label|tag\*?)\{[^{}]*\}|\\(?:nonumber|notag)\b|\\[\[\]]|\$\$|```\w*)"
    r"|(?P<remark>(?:&&?|\\q?quad)[ \t]{0,40}\(?\\text\s?\{[^{}]*\}\)?[ \t.,]*(?=\\\\|\\end|$))"
    r"|(?P<tab>&+)"
    r"|\\[A-Za-z]+|\\.|.",
    re.MULTILINE,
)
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
_REASON = re.compile(r"(?<=[\w)\]}])(?:[,;]? (?:since|because)\b|，?因为).*")
_SINCE = re.compile(r"\s*(?:(?:since|because)\b|因为|由于)", re.IGNORECASE)
_THEREFORE = re.compile(r"[,，;；]\s*(?:(?:so|hence|thus|therefore)\b|所以|因此|故)")
_NUMBERING = re.compile(r"\s*(?:[(（](\d{1,3})[)）]|(\d{1,3})(?:[.)]\s|、))\s*")
_LINK = re.compile(r"[ \t&]*=(?!>)")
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
    r"""Break at each new line, or in an align block at \\. A matrix is never broken."""
    row: list[tuple[int, str]] = []  # its pieces, each with its line
    line, aligned, matrices = 1, 0, 0
    for piece in _PIECE.finditer(text):
        kind = piece.lastgroup
        if environment := _ENVIRONMENT.fullmatch(piece[0]):
            step = 1 if environment[1] == "begin" else -1
            kind = "break" if environment[2] in (*_ALIGNED, *_DISPLAYS) else None
            aligned += step if environment[2] in _ALIGNED else 0
            matrices = max(0, matrices + (0 if kind else step))
        if matrices:
            row.append((line, piece[0]))
        elif kind == "break" or (kind == "newline" and (aligned <= 0 or _starts_link(text, piece.end(), row))):
            yield from _row(row)
            row = []
        else:
            # Outside LaTeX's layout, an ampersand after a relation says `and`.
            kept = kind is None or (kind == "tab" and aligned <= 0 and _relation_line(row[-60:]))
            row.append((line, piece[0] if kept else " "))
        line += piece[0].count("\n")
    yield from _row(row)


def _relation_line(row: list[tuple[int, str]]) -> int | None:
    return next((line for line, piece in row if _RELATION.fullmatch(piece)), None)


def _starts_link(text: str, position: int, row: list[tuple[int, str]]) -> bool:
    r"""Whether the next line adds a link to a chain, with the \\ before it left out."""
    return bool(_LINK.match(text, position) and _relation_line(row))


def _row(pieces: list[tuple[int, str]]) -> Iterator[Row]:
    """A row that runs over several lines is numbered by the one that holds its relation."""
    if filled := [line for line, piece in pieces if piece.strip()]:
        yield Row(_relation_line(pieces) or filled[0], "".join(piece for _, piece in pieces).strip())


def _unnumbered(rows: list[Row]) -> list[Row]:
    """Take off 1. 2. 3. or (1) (2) (3), where they count up as line numbers do."""
    marks = {at: mark for at, row in enumerate(rows) if (mark := _NUMBERING.match(row.text))}
    if len(marks) < 2 or [int(mark[1] or mark[2]) for mark in marks.values()] != list(range(1, len(marks) + 1)):
        return rows
    return [replace(row, text=row.text[marks[at].end() :]) if at in marks else row for at, row in enumerate(rows)]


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


def _clauses(text: str) -> list[str]:
    """The parts of “since A, so B”. A is only a reason if B is a relation, and is the step itself if B is words."""
    first, *rest = _THEREFORE.split(text)
    if rest and (since := _SINCE.match(first)):
        first = "" if _RELATION.search(rest[0]) else first[since.end() :]
    return [_REASON.sub("", clause) for clause in (first, *rest)]


def _steps(row: Row) -> Iterator[Row]:
    if _RULE.fullmatch(row.text):
        yield replace(row, role="rule")
    elif word := _ASSUME.match(row.text):
        yield Row(row.line, row.text[word.end() :], "assumption")
    else:
        for part in (part for clause in _clauses(row.text.replace("$", "")) for part in _ARROW.split(clause)):
            word = _CONNECTIVE.match(part)
            if text := re.sub(r"^(?:\s|\\q?quad|\\[,; ])+", "", part[word.end() if word else 0 :]).strip():
                yield replace(row, text=text)
