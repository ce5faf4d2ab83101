"""A figure's label as SVG text. MathML inside SVG is lost or misplaced by many viewers."""

import unicodedata
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from markupsafe import Markup

SUBSCRIPT, SUPERSCRIPT = 2.0, -3.6  # points below the baseline
_SPACED = "=+−×<>≈∣"
# A font for mathematics keeps its italic letters at code points of their own, with h apart from the rest.
_ITALIC = {
    unicodedata.normalize("NFKC", letter): letter
    for letter in map(chr, (*range(0x1D434, 0x1D468), *range(0x1D6FC, 0x1D715), 0x210E))
}


def lettering(mathml: str) -> Markup:
    """The letters of a short formula as spans, with its subscripts and superscripts moved and made smaller."""
    spans, level = [], 0.0
    for letters, shift in _runs(fromstring(mathml.replace("&ApplyFunction;", "")), 0):
        size = Markup(' font-size="70%"') if shift else ""
        spans.append(Markup('<tspan dy="{:g}"{}>{}</tspan>').format(shift - level, size, letters))
        level = shift
    return Markup().join(spans)


def _runs(element: Element, shift: float) -> Iterator[tuple[str, float]]:
    if letters := element.text:
        spaced = element.tag == "mo" and letters in _SPACED and not element.attrib and not shift
        variable = element.tag == "mi" and "mathvariant" not in element.attrib
        if variable:
            letters = _ITALIC.get(letters, letters)
        yield f"\N{THIN SPACE}{letters}\N{THIN SPACE}" if spaced else letters, shift
    scripts = {"msub": (SUBSCRIPT,), "msup": (SUPERSCRIPT,), "msubsup": (SUBSCRIPT, SUPERSCRIPT)}.get(element.tag)
    for index, child in enumerate(element):
        yield from _runs(child, shift + (scripts[index - 1] if scripts and index else 0))
