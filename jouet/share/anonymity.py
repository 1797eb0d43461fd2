"""Replacing whatever says who wrote a text, and where. In doubt, it is replaced."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from jouet.share.sightings import own_files

# A shorter name is replaced only as a whole word, or it would be found inside ordinary ones.
DISTINCT_LENGTH = 5
REDACTED = "<redacted>"
# Stands in for a word meanwhile, so that a host or a path around it is still known as one.
WORD = "_redacted_"

DOT = r"\\{0,2}\."  # A rule's regular expression escapes it, and TOML escapes that.
FIRST_LABEL = r"(?<![\w-]\.)(?<![\w-]\\\.)(?<![\w-]\\\\\.)"  # Each name is then read once.
SUFFIXES = (
    "com|net|org|edu|gov|biz|info|app|dev|cloud|tech|xyz|internal|intranet|local|localdomain|lan"
    "|corp|home|svc|example|invalid"
)
COUNTRY = r"(?!(?:py|js|ts|rs|go|md|sh|rb|cc|cs|kt|tf|gz)\b)[a-z]{2}"
FORMS = {
    "url": r"(?<![\w+])[a-z][\w+]*+://[^\s\"'`]*[^\s\"'`.,;)\\]",
    "email": rf"(?<![\w.+-])[\w.+-]++@[a-z][\w-]*+(?:{DOT}[\w-]++)*+(?::[\w~./-]++)?",
    "path": r"\b[a-z]:\\[^\s\"'`]++|(?<![\w.~$*@+-])[\w.~$*@+-]*+(?:/[\w.~$*@+-]*+)++",
    "host": (
        rf"(?<![\w-]){FIRST_LABEL}(?:\d{{1,3}}(?:{DOT}\d{{1,3}}){{3}}"
        rf"|(?:[\w-]++{DOT})+(?:{SUFFIXES}|{COUNTRY}))(?![\w(-])"
        r"|(?<![\w:])(?=[\da-f:]{0,39}::|(?:[\da-f]{1,4}:){7})[\da-f]{1,4}:[\da-f:]++(?!\w)"
    ),
}
COMMON_PATH = re.compile(r"[/.*~]*(?:\*\.\w+)?|/dev/null|and/or|origin/(?:main|master)")
PLACEHOLDER = r"<(?:arg|n|redacted|url|email|path|host|repo|user)>"


def without_words(text: str, words: Iterable[str], mark: str = REDACTED) -> str:
    longest_first = sorted(words, key=len, reverse=True)
    pattern = "|".join(map(re.escape, longest_first))
    return re.sub(pattern, mark, text, flags=re.IGNORECASE) if pattern else text


def anonymous(text: str, names: Mapping[str, str], words: Iterable[str] = ()) -> str:
    """`names` says of each name what it names: a user, a host or a repo."""
    text = without_words(text, words, WORD)
    for kind, form in FORMS.items():
        text = _replace(text, form, kind)
    for name in sorted(names, key=len, reverse=True):
        form = re.escape(name)
        if len(name) < DISTINCT_LENGTH:
            form = rf"(?<![^\W\d_]){form}(?![^\W\d_])"
        text = _replace(text, form, names[name])
    return text.replace(WORD, REDACTED)


def _replace(text: str, form: str, kind: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        found = match[0]
        public = match["ours"] or found in own_files() or COMMON_PATH.fullmatch(found)
        return found if public else f"<{kind}>"

    ours = "|".join([PLACEHOLDER, *(re.escape(file) for file in own_files() if file in text)])
    return re.sub(rf"(?P<ours>(?<![/.])(?:{ours}))|{form}", replacement, text, flags=re.IGNORECASE)
