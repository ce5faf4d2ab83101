"""The mistake behind a wrong answer. catalogue.py lists the slips, and diagnosis.py finds those that fit."""
