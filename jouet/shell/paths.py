"""Work out which paths a word of a command stands for, without running anything."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from jouet.base.caller import Caller
from jouet.shell.model import Command

ANYTHING = "*"
"""What stands for a part of a word that can't be known."""
UNKNOWN = "\0"
MOST_SPELLINGS = 64
MOST_NESTED = 8
MOST_LENGTH = 8192
EXPANSION = (
    r"\$(?:\{(?P<braced>\w+)(?:(?P<operator>:?[-=?+])(?P<default>(?:[^{}]|\{[^{}]*\})*))?(?P<edit>[^}]*)\}"
    r"|(?P<name>[A-Za-z_]\w*|[\d@*$!])|\((?P<command>(?:[^()]|\([^()]*\))*)\))|`(?P<ticked>[^`]*)`"
)
BRACES = r"\{([^{}]*,[^{}]*)\}"
NEVER_EMPTY = ("$", "RANDOM", "!", "PPID")

Variables = Mapping[str, tuple[str, ...]]


def resolve(word: str, command: Command | None, caller: Caller) -> list[str | None]:
    """Return each absolute path that `word` may be, with `*` for what is unknown after its start.

    None stands for a path of which not even the start is known.
    """
    paths: list[str | None] = []
    for folder in folders(command, caller) if command and command.steps else [str(caller.cwd)]:
        paths += (_joined(folder, text) for text in _expand(word, command, caller, folder))
    return paths


def folders(command: Command, caller: Caller) -> list[str | None]:
    """Return each folder that the `cd`s before `command` may lead to."""
    found: list[str | None] = [str(caller.cwd)]
    for step in command.steps:
        pairs = ((at, text) for at in found for text in _expand(step, command, caller, at))
        found = [_joined(*pair) for pair in pairs][:MOST_SPELLINGS]
    return found


def followed(path: str) -> str:
    """Follow the links on the way to `path`. A link at its end counts only before a final slash."""
    folder, name = os.path.split(path)
    if name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)


def _joined(folder: str | None, text: str) -> str | None:
    if text.startswith(UNKNOWN) or not (folder or text.startswith("/")):
        return None
    return os.path.join(folder or "", text.replace(UNKNOWN, ANYTHING))


def _expand(word: str, command: Command | None, caller: Caller, folder: str | None) -> list[str]:
    if "$" in word or "`" in word:
        elsewhere = bool(command and command.elsewhere)
        known = {"HOME": str(caller.places.home), "PWD": folder or UNKNOWN, "OLDPWD": UNKNOWN}
        shell = _Shell({**({} if elsewhere else caller.env), **known}, caller)
        texts = shell.expand(word, command.variables if command else {}, 0)
    else:
        texts = [word]
    spellings = [spelling for text in texts for spelling in _unbraced(text)]
    return [_at_home(text, caller) for text in spellings[:MOST_SPELLINGS]]


class _Shell:
    def __init__(self, env: Mapping[str, str], caller: Caller) -> None:
        self.env, self.caller = env, caller
        self.steps_left = MOST_SPELLINGS * MOST_NESTED

    def expand(self, word: str, variables: Variables, depth: int) -> list[str]:
        self.steps_left -= 1
        if depth > MOST_NESTED or self.steps_left < 0 or len(word) > MOST_LENGTH:
            return [UNKNOWN]
        texts, end = [""], 0
        for found in re.finditer(EXPANSION, word):
            values = self._values(found, variables, depth + 1)
            plain, end = word[end : found.start()], found.end()
            texts = [text + plain + value for text in texts for value in values][:MOST_SPELLINGS]
        return [text + word[end:] for text in texts]

    def _values(self, found: re.Match[str], variables: Variables, depth: int) -> list[str]:
        if not (name := found["braced"] or found["name"]):
            return [self._output(found["command"] or found["ticked"] or "")]
        if found["edit"] or "+" in (found["operator"] or ""):
            return [UNKNOWN]
        if name in variables:
            earlier = {other: values for other, values in variables.items() if other != name}
            return [text for one in variables[name] for text in self.expand(one, earlier, depth)]
        if value := self.env.get(name):
            return [value]
        if found["operator"] and "?" not in found["operator"]:
            return self.expand(found["default"], variables, depth)
        return ["0" if name in NEVER_EMPTY else "/tmp" if name == "TMPDIR" else UNKNOWN]

    def _output(self, line: str) -> str:
        match line.split():
            case ["mktemp", *_]:
                return "/tmp/tmp.mktemp"
            case ["pwd", *_]:
                return self.env["PWD"]
            case ["git", "rev-parse", "--show-toplevel"] if self.caller.worktree:
                return str(self.caller.worktree.root)
            case ["date" | "whoami" | "uuidgen", *_]:
                return "0"
        return UNKNOWN


def _unbraced(text: str) -> list[str]:
    texts = [text]
    while len(texts) < MOST_SPELLINGS and (braced := [t for t in texts if "{" in t and "," in t]):
        if not (found := re.search(BRACES, first := braced[0])):
            break
        texts.remove(first)
        texts += (
            first[: found.start()] + one + first[found.end() :] for one in found[1].split(",")
        )
    return texts


def _at_home(text: str, caller: Caller) -> str:
    if not text.startswith("~"):
        return text
    user, slash, rest = text[1:].partition("/")
    home = caller.places.home
    return f"{home.parent / user if user else home}{slash}{rest}"
