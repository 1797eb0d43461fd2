"""The part of a request that is worth searching by, however much was pasted into it."""

from __future__ import annotations

import re

END_CHARACTERS = 1000
TROUBLE = ("error", "exception", "panic", "fatal")
LINE_CHARACTERS = 200
# A stack trace names the code that was passed through, which is seldom what is asked about.
FRAME = re.compile(
    r'(?m)^(?:Traceback .*|exit status \d+|[ \t]+(?:File ".*(?:\n    .*)?|(?:at |from |/).*:\d.*))'
)


def excerpt(request: str) -> str:
    """People write before and after what they paste, and a log's point is its errors."""
    if len(request) > 2 * END_CHARACTERS:
        middle = request[END_CHARACTERS:-END_CHARACTERS]
        pieces = (request[:END_CHARACTERS], *_troubles(middle), request[-END_CHARACTERS:])
        request = "\n".join(pieces)
    return FRAME.sub("", request) if "\n" in request else request


def _troubles(log: str) -> list[str]:
    """The first and the last line that has each sign of trouble."""
    lowered = log.encode("ascii", "replace").lower()  # This keeps each character in its place.
    places = {find(sign.encode()) for sign in TROUBLE for find in (lowered.find, lowered.rfind)}
    lines = {}
    for place in sorted(places - {-1}):
        start = max(log.rfind("\n", 0, place) + 1, place - LINE_CHARACTERS // 2)
        lines[start] = log[start : start + LINE_CHARACTERS].partition("\n")[0]
    return list(lines.values())
