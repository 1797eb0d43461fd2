"""Programs that run another command, and where among their words it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from jouet.shell import programs
from jouet.shell.flags import Reading
from jouet.shell.model import Launcher

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(?:\[[^\]]*+\])?\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})

TRANSPARENT = frozenset({"env", "nohup", "nice", "time", "command", "builtin", "exec", "stdbuf"})
"""Their status is the command's. The others can also fail by themselves, as `timeout` does."""

_RUNNERS = ("uv", "uvx", "pipx", "poetry", "pipenv", "pdm", "bundle", "mise")
_NODE_RUNNERS = ("npx", "bunx", "npm", "pnpm", "yarn")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_CHDIR = {
    "env": ("-C", "--chdir"),
    "sudo": ("-D", "--chdir"),
    "mise": ("-C", "--cd"),
    "pnpm": ("-C", "--dir"),
    "uv": ("--directory",),
}


class Wrapped:
    """A wrapper's own words as read, and the command or script that it runs."""

    def __init__(self, own: Reading, argv: Sequence[str] = (), script: str | None = None) -> None:
        self.own = own
        self.argv = argv
        self.script = script
        self.assignments: dict[str, str] = {}

    @property
    def directory(self) -> str | None:
        return _value(self.own, *_CHDIR.get(self.own.program, ()))

    @property
    def launcher(self) -> Launcher:
        own = self.own
        return Launcher((own.program, *own.subcommands), (*own.options, *own.flags))

    @property
    def runs_file(self) -> bool:
        """A runner takes a tool's name or a script's path in the same place."""
        if self.own.program not in (*_RUNNERS, *_NODE_RUNNERS):
            return False
        operand = self.argv[0]
        if programs.usage(operand.rpartition("/")[2]) is not programs.UNKNOWN:
            return False
        is_path = "." in operand or ("/" in operand and operand[0] != "@")
        return is_path or self.has("--script", "--gui-script")

    def has(self, *flags: str) -> bool:
        return _has(self.own, *flags)


def _value(own: Reading, *names: str) -> str | None:
    return next((flag.value for flag in own.options + own.flags if flag.name in names), None)


def _has(own: Reading, *names: str) -> bool:
    return any(flag.name in names for flag in own.options + own.flags)


def _rest(own: Reading, stdin: str | None = None) -> Wrapped | None:
    if own.at == len(own.argv) or _has(own, "--help", "--version"):
        return None
    return Wrapped(own, own.argv[own.at :])


def _unless(*flags: str) -> Peeler:
    return lambda own, _: None if _has(own, *flags) else _with_assignments(own)


def _with_assignments(own: Reading, stdin: str | None = None) -> Wrapped | None:
    assignments = {}
    while own.at < len(own.argv) and (match := ASSIGNMENT.match(own.argv[own.at])):
        assignments[match[1]] = match.string[match.end() :]
        own.at += 1
    if wrapped := _rest(own):
        wrapped.assignments = assignments
    return wrapped


def _env(own: Reading, stdin: str | None) -> Wrapped | None:
    if own.argv[own.at : own.at + 1] == ["-"]:
        own.at += 1
    split = _value(own, "-S", "--split-string")
    if split is None:
        return _with_assignments(own)
    import shlex

    # Whatever follows the string belongs to the command in it, flags included.
    end = next(at for at, word in enumerate(own.argv) if at and word.endswith(split)) + 1
    return Wrapped(own, script=f"env {split} {shlex.join(own.argv[end:])}")


def _after_one_argument(own: Reading, stdin: str | None) -> Wrapped | None:
    if own.at < len(own.argv):
        own.take_argument()
    return _rest(own)


def _package(own: Reading, stdin: str | None) -> Wrapped | None:
    if (script := _value(own, "-c", "--call")) is not None and own.program in ("npx", "npm"):
        return Wrapped(own, script=script)
    if wrapped := _rest(own):
        name, *rest = wrapped.argv
        wrapped.argv = [name[:1] + name[1:].partition("@")[0].partition("==")[0], *rest]
    return wrapped


def _mise(own: Reading, stdin: str | None) -> Wrapped | None:
    while own.argv[own.at - 1] != "--" and own.at < len(own.argv):
        own.take_argument()
        own.to_argument()
    script = _value(own, "-c", "--command")
    return _rest(own) if script is None else Wrapped(own, script=script)


def _python(own: Reading, stdin: str | None) -> Wrapped | None:
    # The module's words are its own, so the interpreter's are read again without them.
    for at, word in enumerate(own.argv[: own.at]):
        if match := re.fullmatch(r"(-[bBdEiIOPqsSuv]*m)(.*)", word):
            argv = [*filter(None, [match[2]]), *own.argv[at + 1 :]]
            head = Reading([*own.argv[:at], match[1]]).to_end()
            return Wrapped(head, argv) if argv and not _has(head, "-c") else None
    return None


def _shell(own: Reading, stdin: str | None) -> Wrapped | None:
    operands = own.argv[own.at :]
    if _has(own, "-n", "--help", "--version"):
        return None
    if _has(own, "-c"):
        return Wrapped(own.to_end(), script=operands[0]) if operands else None
    if stdin is not None and (not operands or operands[0] == "-" or _has(own, "-s")):
        return Wrapped(own.to_end(), script=stdin)
    return None


def _eval(own: Reading, stdin: str | None) -> Wrapped | None:
    script = " ".join(own.argv[own.at :])
    return Wrapped(own.to_end(), script=script)


Peeler = Callable[[Reading, str | None], Wrapped | None]

_PEELERS: dict[str, Peeler] = {
    **dict.fromkeys(("nohup", "nice", "exec", "builtin", "stdbuf", "caffeinate", "xargs"), _rest),
    **dict.fromkeys(("uv run", "poetry run", "pipenv run", "pdm run", "bundle exec"), _rest),
    **dict.fromkeys(("pnpm exec", "yarn exec"), _rest),
    **dict.fromkeys(("npx", "bunx", "uvx", "uv tool run", "pipx run", "npm exec"), _package),
    **dict.fromkeys(("pnpm dlx", "yarn dlx"), _package),
    **dict.fromkeys(("timeout", "gtimeout"), _after_one_argument),
    **dict.fromkeys(("mise x", "mise exec"), _mise),
    **dict.fromkeys(SHELLS, _shell),
    "sudo": _unless("-l", "--list", "-e", "--edit", "-v", "--validate", "-V"),
    "doas": _unless("-C"),
    "command": _unless("-v", "-V"),
    "time": _with_assignments,
    "env": _env,
    "jouet job start": _rest,
    "eval": _eval,
    "python": _python,
}


def peel(reading: Reading, stdin: str | None) -> Wrapped | None:
    """What the command runs, if it is a wrapper. `reading` has not reached an argument yet."""
    reading.to_argument()
    program = "python" if programs.is_python(reading.program) else reading.program
    peeler = _PEELERS.get(" ".join((program, *reading.subcommands)))
    if peeler is None:
        return None
    own = Reading(reading.argv)
    own.to_argument()
    return peeler(own, stdin)


def split_find(argv: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """find's own words, with each action's command as one of them, and those commands."""
    own, actions = [], []
    words = iter(argv)
    for word in words:
        own.append(word)
        if word in _FIND_ACTIONS and (action := list(_action(words))):
            own.append(" ".join(action))
            actions.append(action)
    return own, actions


def _action(words: Iterator[str]) -> Iterator[str]:
    previous = ""
    for word in words:
        if word == ";" or (previous, word) == ("{}", "+"):
            return
        yield (previous := word)
