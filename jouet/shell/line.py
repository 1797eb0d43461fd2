"""Parse a command line within stated limits, and never raise."""

from __future__ import annotations

from functools import lru_cache

from jouet.shell import exit_attribution, shapes, tree_sitter_parser
from jouet.shell.line_state import Place, Shell
from jouet.shell.model import Line
from jouet.shell.parser_workarounds import TOKEN, Mask
from jouet.shell.syntax import MAX_TOKENS, Invalid, Misread, Script, TooMany, Unreadable
from jouet.shell.walk import Walk

MAX_LENGTH = 256_000
CACHED_LINES = 2048
LONGEST_CACHED = 4096
MAX_SCRIPTS = 200
"""Texts that are parsed by themselves: backticks, `sh -c`, `eval`, heredocs that expand."""


def parse(text: str) -> Line:
    """The commands that a shell would run for this text, or why that can't be said."""
    budget = _Budget()
    walk = Walk(budget.read)
    try:
        try:
            script = budget.read(text, False)
        except Invalid as error:
            walk.script(error.readable, Place({}, exit_attribution.NONE), Shell())
            return Line(text, shapes.UNPARSED, walk.commands(), str(error))
        shape = walk.script(script, Place({}), Shell())
    except Unreadable as error:
        return Line(text, shapes.UNPARSED, (), str(error))
    except Exception as error:  # A fault in reading a command must never stop the command.
        return Line(text, shapes.UNPARSED, (), f"internal error: {type(error).__name__}")
    return Line(text, shape, walk.commands())


_cached = lru_cache(CACHED_LINES)(parse)


def parse_cached(text: str) -> Line:
    """As `parse`, for the commands of past sessions, in which the same line comes many times."""
    return _cached(text) if len(text) <= LONGEST_CACHED else parse(text)


class _Budget:
    """The limits hold for a line and the scripts inside it together."""

    def __init__(self) -> None:
        self.length = self.tokens = self.scripts = 0

    def read(self, text: str, heredoc_body: bool) -> Script:
        self.length += len(text)
        self.scripts += 1
        if self.length > MAX_LENGTH:
            raise Unreadable(f"longer than {MAX_LENGTH:,} characters")
        if self.scripts > MAX_SCRIPTS:
            raise Unreadable(f"more than {MAX_SCRIPTS} scripts inside it")
        mask = Mask(text, heredoc_body=heredoc_body)
        self.tokens += len(TOKEN.findall(mask.shown))
        if self.tokens > MAX_TOKENS:
            raise TooMany
        if mask.unclosed:
            raise _invalid(mask.unclosed, text, heredoc_body)
        try:
            return tree_sitter_parser.read(mask)
        except Misread:
            return _second_opinion(text, heredoc_body)


def _second_opinion(text: str, heredoc_body: bool) -> Script:
    from jouet.shell import bashlex_parser

    try:
        return bashlex_parser.read(Mask(text, heredoc_body=heredoc_body))
    except Misread:
        raise _invalid("not valid shell syntax", text, heredoc_body) from None


def _invalid(reason: str, text: str, heredoc_body: bool) -> Invalid:
    from jouet.shell import invalid_scripts

    return Invalid(reason, [] if heredoc_body else invalid_scripts.read(text))
