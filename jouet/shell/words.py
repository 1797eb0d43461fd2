"""Turn the spans that a parser found in a masked script back into the words as written."""

from __future__ import annotations

import re
from bisect import bisect_left

from jouet.shell.parser_workarounds import Mask
from jouet.shell.quoting import unescape, unquote
from jouet.shell.syntax import Misread, Redirection, Script, Simple, Word

Span = tuple[int, int, list[Script]]
"""Where a word starts and ends, and the `$(…)` and `<(…)` in it."""

_OPERATOR = re.compile(r"\d*(<<[<-]?|[<>]&|&>>?|>[>|]?|<>?)")
_RESERVED = frozenset({"do", "done", "then", "elif", "else", "fi", "esac", "if", "while", "{", "}"})


def word(mask: Mask, span: Span) -> Word:
    start, end, scripts = span
    substitutions: list[Script | str] = [*scripts]
    ticks = mask.backticks
    if ticks:
        # Each is taken once, by the innermost word, which is always made first.
        inside = slice(bisect_left(ticks, start), bisect_left(ticks, end))
        substitutions += [
            unescape(mask.text[i + 1 : mask.expansions[i] - 1]) for i in ticks[inside]
        ]
        del ticks[inside]
    text = unquote(mask.text, start, end, mask.expansions)
    return Word(text, mask.text[start:end], substitutions)


def simple(mask: Mask, spans: list[Span]) -> Simple:
    command = Simple([word(mask, span) for span in spans])
    if command.words and command.words[0].written in _RESERVED:
        raise Misread
    return command


def redirection(mask: Mask, start: int, target: Span) -> Redirection:
    match = _OPERATOR.match(mask.text, start)
    if not match:
        raise Misread
    return Redirection(match[0], word(mask, target), mask.heredocs.get(match.start(1)))
