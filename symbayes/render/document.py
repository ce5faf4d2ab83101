"""The one document model. Every output format is a template that walks these blocks, choosing by their `kind`."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from sympy import Basic

from symbayes.messages import Message
from symbayes.render.drawing import Drawing

# A string is always plain text, whoever wrote it. A tuple is a run of sentences.
Text: TypeAlias = str | Message | Basic | tuple["Text", ...]


@dataclass(frozen=True)
class Heading:
    """Level 1 opens one of several problems or theorems, level 2 a part of it, and level 3 a short list."""

    kind: ClassVar[str] = "heading"
    title: Text
    level: int = 2
    numbered: bool = False


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: Text
    boxed: bool = False


@dataclass(frozen=True)
class Display:
    """A formula on its own line, after the words that introduce it."""

    kind: ClassVar[str] = "display"
    text: Text
    formula: Basic
    boxed: bool = False


@dataclass(frozen=True)
class NumberedStep:
    """`mark` is the word for `status`, in the reader's language."""

    kind: ClassVar[str] = "step"
    number: int
    reason: Text
    statement: Basic
    status: str
    mark: Message
    boxed: bool = False


@dataclass(frozen=True)
class Items:
    kind: ClassVar[str] = "items"
    items: tuple[Text, ...]


@dataclass(frozen=True)
class Entries:
    """Labelled formulas, one under another. Unlike a table's cells, these may take several lines."""

    kind: ClassVar[str] = "entries"
    rows: tuple[tuple[Text, Text], ...]
    share: float = 0.38  # of the line, for the labels


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it. `across` names the other columns as a whole."""

    kind: ClassVar[str] = "table"
    caption: Text
    header: tuple[Text, ...]
    rows: tuple[tuple[Text, ...], ...]
    across: Text = ()


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    caption: Text
    drawing: Drawing


Block = Heading | Paragraph | Display | NumberedStep | Items | Entries | Table | Figure


@dataclass(frozen=True)
class Document:
    title: Text
    blocks: tuple[Block, ...]

    @property
    def chapters(self) -> tuple[Heading, ...]:
        return tuple(block for block in self.blocks if isinstance(block, Heading) and block.level == 1)
