"""Read what can be read of an invalid script, one statement at a time.

bash runs the lines before a syntax error, and zsh accepts much that bash rejects. Statements are
cut from the mask, where quoted text and heredocs don't show.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from jouet.shell import tree_sitter_parser
from jouet.shell.parser_workarounds import TOKEN, Mask
from jouet.shell.syntax import Compound, Misread, Pipeline, Script

MAX_STATEMENT = 500
"""Words and operators. The grammar's time on an error grows faster than the text does."""

_MARKS = re.compile(rb"(?:&&|\|\|?)\s*|[;\n()]")
_ENDS = (b";", b"\n")
_JOINTS = (b"&&", b"||")
_KEYWORDS = re.compile(rb"(?:\s*+(?:if|then|elif|else|while|until|do|\{)(?=\s|\Z))*+")


def read(text: str) -> Script:
    mask = Mask(text)
    script: Script = []
    certain = True
    for start, end in _split(mask, 0, len(mask.shown), _ENDS):
        whole = _statement(mask, start, end)
        if whole is not None:
            script += whole if certain else [_perhaps(whole)]
            continue
        certain = False
        for first, last in _split(mask, start, end, _JOINTS):
            keywords = _KEYWORDS.match(mask.shown, first, last)
            if part := _statement(mask, keywords.end() if keywords else first, last):
                script.append(_perhaps(part))
    return script


def _split(mask: Mask, start: int, end: int, marks: tuple[bytes, ...]) -> Iterator[tuple[int, int]]:
    """The spans between these marks, outside brackets. One that leaves a bracket open is lost."""
    depth = 0
    for mark in _MARKS.finditer(mask.shown, start, end):
        if mark[0] in b"()":
            depth = max(0, depth + (1 if mark[0] == b"(" else -1))
        elif not depth and mark[0].startswith(marks):
            yield start, mark.start()
            start = mark.end()
    if not depth:
        yield start, end


def _statement(mask: Mask, start: int, end: int) -> Script | None:
    size = len(TOKEN.findall(mask.shown, start, end))
    if size > MAX_STATEMENT:
        return None
    try:
        return tree_sitter_parser.read_span(mask, start, end) if size else []
    except Misread:
        return None


def _perhaps(script: Script) -> Pipeline:
    """What was passed over may be a condition, so a `cd` after it may not happen."""
    pipeline = Pipeline()
    pipeline.stages.append(Compound("branch", [script], []))
    return pipeline
