"""Cut text into search terms.

Prose and code meet in the same terms: "exit codes", `exit_code` and `ExitCode` all give the words
`exit` and `cod`, and the compound `exitcod`. A term is only letters and digits, so it is safe in
a query.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from jouet.search.english import is_filler, stem

# A word or an identifier with the marks that show it to be code, or else the end of a phrase.
TOKEN = re.compile(r"(?:--?|[.`])?\w+(?:['.-]\w+)*\(?|[.,;:?!\n]")
# Tokens whose punctuation is their point: `-h`, `--force`, `--`, `~`, `.zshrc` and `nargs=-1`.
LITERAL = re.compile(r"(?<![\w.)-])(?:-[a-zA-Z]|--[a-z]*|~|\.[a-z]\w+|\w+=-?\w+)(?![\w-])")
PART = re.compile(r"[A-Z]+s?(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
UNSPACED = "[\u3040-\u30ff\u4e00-\u9fff]+"  # It is slow to compile.
UNSPACED_FIRST_BYTES = range(0xE3, 0xEA)
LONGEST_TOKEN = 120
REMEMBERED_TOKENS = 50_000


class Terms(NamedTuple):
    words: list[str]
    compounds: list[str]
    """Two neighbouring words as one term, and each identifier or literal as a whole."""
    names: list[str]
    """Those of the words and compounds that were written as code."""


def terms(text: str) -> Terms:
    found = Terms([], [], [])
    last = ""
    for token in TOKEN.findall(text if text.isascii() else spaced(text)):
        words, compounds, names = _of_token(token)
        if last and words:
            found.compounds.append(last + words[0])
        found.words.extend(words)
        found.compounds.extend(compounds)
        found.names.extend(names)
        last = words[-1] if words else ""
    for literal in LITERAL.findall(text):
        if len(literal) <= LONGEST_TOKEN:
            term = f"0x{literal.encode().hex()}"
            found.compounds.append(term)
            if literal.strip("-~"):  # By themselves these are as often punctuation.
                found.names.append(term)
    return found


@lru_cache(maxsize=REMEMBERED_TOKENS)
def _of_token(token: str) -> Terms:
    found = Terms([], [], [])
    token = token.removesuffix("'s")
    if len(token) > LONGEST_TOKEN or "'" in token:
        return found
    marked = token.startswith(("-", "`")) or token.endswith("(") or "." in token
    wholes = []
    for name in token.split("."):
        parts = [part.lower() for part in PART.findall(name)]
        words = [stem(part) for part in parts if not is_filler(part)]
        whole = "".join(map(stem, parts))
        wholes.append(whole)
        found.words.extend(words)
        if words and len(parts) > 1:
            found.compounds.extend((whole, *map("".join, pairwise(words))))
        if words and (marked or (len(parts) > 1 and "-" not in name)):
            found.names.append(whole)
    if found.words:
        found.compounds.extend(map("".join, pairwise(filter(None, wholes))))
    return found


def spaced(text: str) -> str:
    """Chinese and Japanese have no spaces, so each two characters stand for a word."""
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if not any(map(text.encode(errors="replace").__contains__, UNSPACED_FIRST_BYTES)):
        return text
    return re.sub(UNSPACED, lambda run: f",{','.join(map(''.join, pairwise(run[0])))},", text)
