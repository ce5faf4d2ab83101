"""Errors, and sentences in English and Chinese."""

from symbayes.messages.errors import InputError, suggestion
from symbayes.messages.message import LANGUAGES, Message, say

__all__ = ["LANGUAGES", "InputError", "Message", "say", "suggestion"]
