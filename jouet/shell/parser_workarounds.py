r"""Hide from the parsers whatever they misread, keeping every offset.

Both grammars go wrong, often silently, on heredocs, backticks, backslashes and punctuation inside
words. So they are shown a copy in which all that is dots or blanks, and only the structure and
the substitutions are left: `g\it commit -m "x $(date)"` becomes `g..t commit -m ...$(date).`
"""

from __future__ import annotations

import re
from functools import cache

from jouet.shell.quoting import unquote
from jouet.shell.syntax import MAX_DEPTH, MAX_TOKENS, Heredoc, Invalid, TooDeep, TooMany

TOKEN = re.compile(rb"[^\s;&|<>()]+|[;&|<>()]")

_SHOWN = b" \t\n;&|<>(){}!-_"
_DOTTED = bytes(c if bytes([c]).isalnum() or c in _SHOWN else ord(".") for c in range(256))
_BREAKS = b" \t\n;&|<>()"

_EXPANSION = r"\\.|`(?:[^`\\]|\\.)*+`?|\$\$|\$\(\(?|\$\{"
_QUOTE = r"""\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|\""""
_DELIMITER = r"""(?:[^\s;&|<>()'"\\]|\\.|'[^']*+'|"[^"]*+")++"""
_COMPOUND = r"(?:\{|for|while|until|if|case)\s"
_CODE = (
    rf"{_EXPANSION}|{_QUOTE}|<<<|<<-?[ \t]*+{_DELIMITER}|<>|;;?&|\(\(|\[\[(?=\s)"
    rf"|![ \t]++(?={_COMPOUND})|[\n#(){{}}!|]|case(?=\s)|esac\b"
    rf"|time(?:[ \t]+-p)?(?=[ \t]*\(|[ \t]+(?:!\s|\[\[|{_COMPOUND}))"
)
# What is special inside each kind of text, named by what ends it. Nothing ends a heredoc's body.
_INSIDE = {
    '"': rf'{_EXPANSION}|"',
    "}": rf"{_EXPANSION}|{_QUOTE}|\}}",
    ")": rf"{_EXPANSION}|{_QUOTE}|(?<=\s)#[^\n]*|[()]",
    "]]": rf"{_EXPANSION}|{_QUOTE}|(?<=[\s)])\]\]",
    "": _EXPANSION,
}
_OPENERS = rb"(?:^|[;&|()])(?:[ \t]*+(?:do|then|else|elif|if|while|until|time|[{!]))*+[ \t]*+\Z"
_LOOK_BACK = 80


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.DOTALL)


class Mask:
    def __init__(self, text: str, *, heredoc_body: bool = False) -> None:
        self.text = text
        self.shown = bytearray(text.encode("ascii", "replace").translate(_DOTTED))
        self.expansions: dict[int, int] = {}
        self.backticks: list[int] = []
        self.heredocs: dict[int, Heredoc] = {}
        self.negated: set[int] = set()
        self.unclosed: str | None = None
        self._awaited: list[Heredoc] = []
        self._tokens = self._reached = 0
        if heredoc_body:
            self._hide(0, 0, "", 0)
            return
        try:
            self._code(0, 0)
        except Invalid as error:
            # The mask is sound up to here, and an open bracket stands for the rest.
            self.unclosed = str(error)
            self.shown[self._reached :] = b"("

    def _code(self, at: int, depth: int) -> int:
        """Mask commands, up to the bracket that closes them if they are nested."""
        if depth > MAX_DEPTH:
            raise TooDeep
        text, shown = self.text, self.shown
        cases, piped, word_end = 0, False, -1
        search = _pattern(_CODE).search
        while match := search(text, at):
            token, (start, at) = match[0], match.span()
            self._tokens += 1
            if not depth:
                self._reached = start
            if self._tokens > MAX_TOKENS:
                raise TooMany
            begins_word = start != word_end and (not start or shown[start - 1] in _BREAKS)
            if token == "|":
                piped = True
            elif token == "\n":
                # tree-sitter lets a long pipeline swallow the next lines, unless `;` ends it.
                if piped and self._ends_command(start, word_end):
                    shown[start], piped = ord(";"), False
                at = self._read_heredocs(at, nested=depth > 0)
            elif token == "\\\n":
                joins = not begins_word and at < len(text) and shown[at] not in _BREAKS
                self._fill(start, at, b"." if joins else b" ")
            elif token == "#":
                if begins_word:
                    at = _line_end(text, at)
                    self._fill(start, at, b" ")
                    if piped and self._ends_command(start, word_end):
                        shown[start] = ord(";")
                    piped = piped and shown[start] != ord(";")
            elif token in "{}!":
                if not begins_word or text[at : at + 1] not in " \t\n;&|<>()\\":
                    self._fill(start, at)
            elif token in ("(", "(("):
                at = self._bracket(start, depth)
                word_end = at if start and text[start - 1] in "<>" else word_end
            elif token == ")":
                if depth and not cases:
                    return at
            elif token in ("case", "esac", "[[") or token.startswith(("time", "!")):
                if not (begins_word and self._starts_command(start)):
                    continue
                if token == "[[":
                    at = self._hide(start, at, "]]", depth)
                elif token in ("case", "esac"):
                    cases = max(0, cases + (1 if token == "case" else -1))
                else:
                    # After `time` or `!`, tree-sitter takes a reserved word for a program.
                    self._fill(start, at, b" ")
                    if token[0] == "!":
                        self.negated.add(at)
            elif token[0] in "<;":
                self._operator(token, start, at)
            else:
                at = word_end = self._quoted(token, start, at, depth)
        if depth:
            raise Invalid("a bracket is never closed")
        return len(text)

    def _operator(self, token: str, start: int, end: int) -> None:
        if token == "<>":
            self.shown[start:end] = b">>"
        elif token[0] == ";":
            self.shown[start:end] = b";;".ljust(end - start)
        elif token != "<<<":
            strips_tabs = token[2] == "-"
            written = token[2 + strips_tabs :].lstrip()
            delimiter = unquote(written, 0, len(written), {})
            heredoc = Heredoc(delimiter, expands=delimiter == written, strips_tabs=strips_tabs)
            self.shown[start:end] = b"<".ljust(len(token) - len(written)) + b"." * len(written)
            self.heredocs[start] = heredoc
            self._awaited.append(heredoc)

    def _bracket(self, start: int, depth: int) -> int:
        text = self.text
        before = text[start - 1] if start else " "
        if before in "=@?*+" or (before == "!" and not self._starts_command(start)):
            return self._hide(start, start + 1, ")", depth)  # An array, or an extended glob.
        if not self._is_arithmetic(start):
            return self._code(start + 1, depth + 1)
        end = self._hide(start, start + 1, ")", depth)
        if self.shown[max(0, start - _LOOK_BACK) : start].rstrip().endswith(b"for"):
            self.shown[start : start + 6] = b" _ in "[: end - start]
        return end

    def _is_arithmetic(self, start: int) -> bool:
        """`((a) | b)` only looks like it: the inner bracket closes before the outer one."""
        if not self.text.startswith("((", start):
            return False
        level = 0
        for bracket in _pattern("[()]").finditer(self.text, start + 1):
            level += 1 if bracket[0] == "(" else -1
            if not level:
                return self.text.startswith(")", bracket.end())
        raise Invalid("a bracket is never closed")

    def _quoted(self, token: str, start: int, end: int, depth: int) -> int:
        """Mask the quotation or expansion that `token` is or opens, and return its end."""
        if token == '"':
            return self._hide(start, end, '"', depth)
        if token == "${":
            end = self._hide(start, end, "}", depth)
        elif token == "$((" and self._is_arithmetic(start + 1):
            end = self._hide(start, start + 2, ")", depth)
        elif token.startswith("$("):
            end = self._code(start + 2, depth + 1)
            if self.shown[start + 2 : end - 1].strip():
                self.shown[start] = ord("$")
            else:
                self._fill(start, end)
        else:
            self._fill(start, end)
            opening = token.removeprefix("$")
            if opening[0] in "'`" and (len(opening) < 2 or opening[-1] != opening[0]):
                raise Invalid("a quote is never closed")
            if token[0] != "`":
                return end
            self.backticks.append(start)
        self.expansions[start] = end
        return end

    def _hide(self, start: int, at: int, closer: str, depth: int) -> int:
        """Turn text into dots up to its closer, but for the substitutions in it."""
        if depth > MAX_DEPTH:
            raise TooDeep
        search = _pattern(_INSIDE[closer]).search
        while match := search(self.text, at):
            token, at = match[0], match.end()
            self._fill(start, match.start())
            if token == closer or token[0] == "#":
                self._fill(match.start(), at)
                if token == closer:
                    return at
            elif token == "(":
                at = self._hide(match.start(), at, ")", depth + 1)
            else:
                at = self._quoted(token, match.start(), at, depth + 1)
            start = at
        if closer:
            raise Invalid(f"a closing {closer} is missing")
        self._fill(start, len(self.text))
        return len(self.text)

    def _read_heredocs(self, at: int, *, nested: bool) -> int:
        text, start = self.text, at
        for heredoc in self._awaited:
            lines = []
            while at < len(text):
                end = _line_end(text, at)
                line = text[at:end].lstrip("\t") if heredoc.strips_tabs else text[at:end]
                if nested and line.startswith(heredoc.delimiter + ")"):
                    at = end - len(line) + len(heredoc.delimiter)
                    break
                at = min(end + 1, len(text))
                if line == heredoc.delimiter:
                    break
                lines.append(line + "\n")
            heredoc.body = "".join(lines)
        self._awaited.clear()
        self._fill(start, at, b" ")
        return at

    def _starts_command(self, at: int) -> bool:
        before = self.shown[max(0, at - _LOOK_BACK) : at].rpartition(b"\n")[2]
        return re.search(_OPENERS, before) is not None

    def _ends_command(self, at: int, word_end: int) -> bool:
        if word_end >= 0 and not self.shown[word_end:at].strip():
            return b"\n" not in self.shown[word_end:at]
        words = self.shown[max(0, at - _LOOK_BACK) : at].split()
        return not self._starts_command(at) and not (words[-1:] == [b"in"] and b"case" in words)

    def _fill(self, start: int, end: int, filler: bytes = b".") -> None:
        self.shown[start:end] = filler * (end - start)


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
