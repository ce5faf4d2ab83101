"""Plain text in LaTeX and in Markdown. Whatever it holds, it is shown and never run."""

import re
import unicodedata
from functools import cache

LONGEST_WORD = 24  # letters; a longer run may break anywhere, rather than run into the margin

_SPECIALS = {character: f"\\{character}" for character in "#%&_{}"} | {
    "$": r"{\char36}",  # \$ would load a bitmap font where Latin Modern is not installed
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \item or \\ it would open an option
    "]": "{]}",
    "*": "{*}",
    '"': r"\textquotedblright{}",
    "`": r"\textasciigrave{}",
}
# Chinese text takes these from the Chinese font, at full width.
_PUNCTUATION = {"“": "{``}", "”": "{''}", "‘": "{`}", "’": "{'}", "—": "{---}", "…": r"\dots{}"}
_SIGNS = {
    "–": "{--}",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "²": "$^2$",
    "³": "$^3$",
    "¹": "$^1$",
    "€": r"\texteuro{}",
    "\u00a0": "~",
}
# Signs and accented letters that every engine can set, even with only TeX's original fonts.
_ACCENTED = re.compile("[°£¥§©®µ¼-¿¡÷À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĀ-ăĆ-ďĒ-ėĚ-ġĞğİıŁ-ńŇňŌ-ŕŘ-šŤťŪ-űŹ-ž]")
# Greek, raised and lowered characters, and the signs of mathematics that LaTeX and amssymb have.
_MATHEMATICAL = re.compile("[Α-Ωα-ω⁰-ₜ±↔⇐⇒⇔∀∂∃∅∈∉∏∑−∘√∝∞∣∧∨∩∪∫∼≈≠≡≤≥≪≫≶≷⊂⊃⊆⊇⋅→←′]")
_CHINESE = re.compile("[\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff“”‘’—…]")


def escape_tex(text: str, language: str = "en") -> str:
    r"""Plain text as LaTeX.

    >>> print(escape_tex("50% & #1_{x}"))
    50\% \& \#1\_\{x\}
    """
    text = re.sub(r"[^\S\u00a0\u3000]+", " ", unicodedata.normalize("NFC", text))

    def word(match: re.Match[str]) -> str:
        may_break = len(match[0]) > LONGEST_WORD and not _CHINESE.search(match[0])
        return (r"\allowbreak{}" if may_break else "").join(_character(character, language) for character in match[0])

    # A second hyphen, comma or quote would join the first in a ligature.
    return re.sub("[^ ]+", word, re.sub(r"(?<=([-,']))(?=\1)", "\u200c", text))


def spell_for_tex(formula: str, language: str) -> str:
    """A formula's LaTeX, with the characters beyond ASCII in its words spelled so that TeX can set them."""
    if formula.isascii():
        return formula
    return "".join(character if character.isascii() else _character(character, language) for character in formula)


def needs_unicode(source: str) -> bool:
    """Whether this LaTeX holds text that only xelatex can set, with the Chinese fonts."""
    return not _ACCENTED.sub("", re.sub(r"(?<!\\)%.*", "", source)).isascii()


@cache
def _character(character: str, language: str) -> str:
    if character.isascii() and character.isprintable():
        return _SPECIALS.get(character, character)
    if spelled := _SIGNS.get(character) or (language != "zh" and _PUNCTUATION.get(character)):
        return spelled
    if unicodedata.category(character)[0] == "C" and unicodedata.category(character) != "Cn":
        return "{}"
    if _MATHEMATICAL.match(character):
        from pylatexenc.latexencode import unicode_to_latex

        return str(unicode_to_latex(character, replacement_latex_protection="braces-all", unknown_char_warning=False))
    if _CHINESE.match(character) or character < "\u0250" or "\u1e00" <= character < "\u1f00":
        return character
    return rf"\symbayesother{{{character}}}"  # Cyrillic, ① and the like, which Latin Modern lacks


def escape_markdown(text: str) -> str:
    r"""Plain text as Markdown.

    >>> print(escape_markdown("<b> costs $5, *not* [6]"))
    &lt;b&gt; costs \$5, \*not\* \[6\]
    """
    text = re.sub(r"[\\`*_\[\]|$#~]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]", r"\\\g<0>", re.sub(r"\s+", " ", text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
