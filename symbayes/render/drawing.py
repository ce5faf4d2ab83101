"""A figure as shapes and labels on paper, in points from the lower left corner.

The templates write it as PDF operators inside the .tex, or as SVG. So a report is one file, and its figures are
lettered like its text.
"""

from dataclasses import dataclass
from typing import Literal

from sympy import Basic

Point = tuple[float, float]
Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Shape:
    """Lines through the points of each path, or with no `width` the area inside them, by the even-odd rule."""

    paths: tuple[tuple[Point, ...], ...]
    colour: Colour
    width: float = 0
    dashes: tuple[float, ...] = ()


@dataclass(frozen=True)
class Label:
    """A formula, centred on its height. Names go in the caption, so that no label needs a Chinese font."""

    formula: Basic
    at: Point
    anchor: Literal["start", "middle", "end"] = "middle"


@dataclass(frozen=True)
class Drawing:
    """The `data` are cut off at the `frame` (left, bottom, width, height). The `trim` is drawn over them, uncut."""

    width: float
    height: float
    frame: tuple[float, float, float, float]
    data: tuple[Shape, ...]
    trim: tuple[Shape, ...]
    labels: tuple[Label, ...]
