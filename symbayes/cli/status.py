"""The exit statuses other than 0."""

NOT_CORRECT = 1  # or not proved
BAD_INPUT = 2
INTERRUPTED = 130
