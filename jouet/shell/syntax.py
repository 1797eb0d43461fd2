"""Define the syntax tree of a script, whichever parser read it."""

from __future__ import annotations

MAX_DEPTH = 32
"""How deeply quotes, brackets, compound commands and wrappers may nest."""
MAX_TOKENS = 5_000
"""Words and operators. Quoted text and a heredoc's body count as one word, however long."""


class Unreadable(Exception):
    """Says why a line can't be read. It never quotes the line, since the reason may be stored."""


class Invalid(Unreadable):
    """bash would reject it too, though perhaps only after running some of it."""

    def __init__(self, reason: str, readable: Script | None = None) -> None:
        super().__init__(reason)
        self.readable = readable or []


class TooMany(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"more than {MAX_TOKENS:,} words and operators")


class TooDeep(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"nested more than {MAX_DEPTH} deep")


class Misread(Exception):
    """One grammar could not make sense of the text. Another may."""


class Word:
    def __init__(self, text: str, written: str, substitutions: list[Script | str]) -> None:
        self.text = text
        self.written = written
        # What stood in backticks is still text, since a shell unescapes it before it parses it.
        self.substitutions = substitutions


class Heredoc:
    def __init__(self, delimiter: str, *, expands: bool, strips_tabs: bool) -> None:
        self.delimiter = delimiter
        self.expands = expands
        self.strips_tabs = strips_tabs
        self.body = ""


class Redirection:
    def __init__(self, operator: str, target: Word, heredoc: Heredoc | None) -> None:
        self.operator = operator
        self.target = target
        self.heredoc = heredoc


class Simple:
    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.redirections: list[Redirection] = []


class Compound:
    """`parts` holds its reserved words, as a shape shows them, and its bodies, in order."""

    def __init__(self, kind: str, parts: list[str | Script], words: list[Word]) -> None:
        self.kind = kind
        self.parts = parts
        self.words = words
        self.variable = ""
        """The one that a `for` loop sets to each of its `words`."""
        self.redirections: list[Redirection] = []


class Pipeline:
    def __init__(self) -> None:
        self.stages: list[Simple | Compound] = []
        self.negated = False
        self.joint = ";"  # What follows it: ";", "&", "&&" or "||".


Script = list[Pipeline]
Token = Simple | Compound | str


def script(tokens: list[Token]) -> Script:
    """Group a flat run of commands and operators, so that no grammar's precedence matters."""
    pipelines: Script = []
    current = Pipeline()
    for token in tokens:
        if not isinstance(token, str):
            if not current.stages:
                pipelines.append(current)
            current.stages.append(token)
        elif token not in OPERATORS:
            raise Misread
        elif token == "!":
            current.negated = not current.negated
        elif token not in ("|", "|&") and current.stages:
            current.joint = token
            current = Pipeline()
    return pipelines


def compound(kind: str, tokens: list[Token], words: list[Word]) -> Compound:
    """Split a compound command's tokens into bodies at its reserved words."""
    parts: list[str | Script] = []
    body: list[Token] = []
    for token in tokens:
        if isinstance(token, str) and token not in OPERATORS:
            parts += [pipelines, token] if (pipelines := script(body)) else [token]
            body = []
        else:
            body.append(token)
    if pipelines := script(body):
        parts.append(pipelines)
    return Compound(kind, parts, words)


OPERATORS = frozenset({";", "&", "&&", "||", "|", "|&", "!"})
