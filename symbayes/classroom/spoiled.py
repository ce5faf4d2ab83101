"""Answers that a spreadsheet has changed. What the student typed is lost, so a person must look."""

import re

from symbayes.messages import Message, say

# As spreadsheets abbreviate the months in English, German, French and Spanish.
_MONTH = r"""(jan|janv|ene|feb|févr|mar|mär|mrz|mars|apr|avr|abr|may|mai|jun|juin|jul|juil|aug|août|ago|sep|sept
    |oct|okt|nov|dec|dez|déc|dic)\.?"""
_DATE = re.compile(
    rf"""(\d{{4}}([-/.])\d\d?\2\d\d? | \d\d?([-/.])\d\d?\3(\d{{4}}|\d\d))([ T]\d\d?:\d\d.*)?
    | \d\d?[-./ ]+{_MONTH}([-./ ]+\d{{2,4}})? | {_MONTH}[-./ ]+\d\d?(,?[ ]\d{{4}})? | {_MONTH}[-./ ]+\d{{4}}
    | (\d{{2,4}}年)?\d\d?月(\d\d?日)?""",
    re.IGNORECASE | re.VERBOSE,
)
_TIME = re.compile(r"\d\d?:\d\d:\d\d( ?[AP]M)?", re.IGNORECASE)
_ERROR = re.compile(r"#[A-ZÄÖÜ/0]+[!?]|#N/A|#NV|#{3,}|Err:\d{3}")
_RECENT_DAYS = range(43_831, 54_789)  # 2020 to 2049, as a spreadsheet numbers the days


def spoiled(answer: str) -> Message | None:
    """Why this cell cannot be what the student typed, if so."""
    if _DATE.fullmatch(answer):
        return say("A spreadsheet seems to have turned a fraction into this date. Look up the original answer.")
    if _TIME.fullmatch(answer):
        return say("A spreadsheet seems to have turned a ratio into this time. Look up the original answer.")
    if _ERROR.fullmatch(answer):
        return say("A spreadsheet has replaced the answer by its own error. Look up the original answer.")
    return None


def day_number(answer: str) -> Message | None:
    """Why this wrong answer may be a date that has lost its format, if so."""
    if re.fullmatch(r"[0-9]{5}", answer) and int(answer) in _RECENT_DAYS:
        return say(
            "This may be a spreadsheet's number for a date that it made of a fraction. Look up the original answer."
        )
    return None


def with_final_zero(answer: str) -> str | None:
    """0.70 for 0.7, which a workbook stores alike. With more digits than one, a lost zero changes no verdict."""
    if not re.fullmatch(r"-?(0\.0*)?[1-9]", answer):
        return None
    return f"{answer}0" if "." in answer else f"{answer}.0"
