"""Find the command inside a wrapper such as `sudo`, `env` or `timeout`.

wrappers.txt describes most of them. The few that no row can describe have a function here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from jouet.shell import exit_attribution, programs
from jouet.shell.flags import Reading
from jouet.shell.model import Launcher

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(?:\[[^\]]*+\])?\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash"})

_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_OPERATORS = frozenset({";", "&&", "||", "|"})
_PARALLEL_SOURCES = (":::", ":::+", "::::", "::::+")


class Wrapped:
    """A wrapper's own words as read, and the command or script that it runs."""

    def __init__(self, own: Reading, argv: Sequence[str] = (), script: str | None = None) -> None:
        self.own = own
        self.argv = argv
        self.script = script
        self.assignments: dict[str, str] = {}
        self.traits = own.usage.wrapper
        self.alias = next(iter(self.traits.get("alias", ())), "")

    @property
    def directory(self) -> str | None:
        if not set(self.traits.get("login", ())).isdisjoint(self.own.argv[: self.own.at]):
            return "~"
        return _value(self.own, *self.traits.get("chdir", ()))

    @property
    def launcher(self) -> Launcher:
        own = self.own
        return Launcher(
            (own.program, *own.subcommands),
            (*own.options, *own.flags),
            tuple(arg for arg in own.args if arg != self.script),
            self.alias,
            self.script is not None,
            "elsewhere" in self.traits,
        )

    @property
    def runs_file(self) -> bool:
        """A runner takes a tool's name or a script's path in the same place."""
        if "runner" not in self.traits:
            return False
        operand = self.argv[0]
        if _is_known(operand):
            return False
        is_path = "." in operand or ("/" in operand and operand[0] != "@")
        return is_path or self.has("--script", "--gui-script")

    @property
    def share(self) -> int:
        """How much of the wrapper's exit status must be that of the command."""
        name, traits = self.own.program, self.traits
        status = traits.get("status")
        if status == ("same",) or name in SHELLS or name == "eval" or programs.is_python(name):
            return exit_attribution.BOTH
        withheld = "status-if" in traits and not self.has(*traits["status-if"])
        if status == ("lost",) or withheld or self.has(*traits.get("status-unless", ())):
            return exit_attribution.NONE
        return exit_attribution.SUCCESS

    def has(self, *flags: str) -> bool:
        return _has(self.own, *flags)


def _value(own: Reading, *names: str) -> str | None:
    return next((flag.value for flag in own.options + own.flags if flag.name in names), None)


def _has(own: Reading, *names: str) -> bool:
    return any(flag.name in names for flag in own.options + own.flags)


def _is_known(word: str) -> bool:
    return programs.usage(word.rpartition("/")[2]) is not programs.UNKNOWN


def _by_table(own: Reading, stdin: str | None) -> Wrapped | None:
    traits = own.usage.wrapper
    if "alias" in traits:
        return _alias(own, traits["alias"][0])
    needed = traits.get("command")
    runs_rest = "after" in traits or needed == () or _has(own, *needed or ())
    if not runs_rest:
        own.to_end()
    elif "after" in traits:
        while own.at < len(own.argv) and own.argv[own.at - 1] not in traits["after"]:
            own.take_argument()
            own.to_argument()
    else:
        _pass_operands(own, int(traits.get("operands", ("0",))[0]))
    if _has(own, *traits.get("unless", ())):
        return None
    if (script := _value(own, *traits.get("script", ()))) is not None:
        return Wrapped(own, script=script)
    wrapped = _with_assignments(own) if "assignments" in traits else _rest(own)
    if wrapped is None:
        return None
    name, *rest = wrapped.argv
    if "package" in traits:
        name = name[:1] + name[1:].partition("@")[0].partition("==")[0]
    if "tasks" in traits:
        # hatch takes `ENVIRONMENT:COMMAND`. A lone `test:unit` is more likely a task.
        name = name.partition(":")[2] if re.fullmatch(r"[\w.-]+:\S+", name) and rest else name
        if name.partition(":")[0] == "test":
            return None
    wrapped.argv = [name, *rest]
    return _joined(wrapped) if "joined" in traits else wrapped


def _alias(own: Reading, program: str) -> Wrapped:
    """The flags after an alias belong to the program that it stands for."""
    end = own.argv.index(own.subcommands[-1]) + 1 if own.subcommands else 1
    return Wrapped(Reading(own.argv[:end]).to_end(), [program, *own.argv[end:]])


def _pass_operands(own: Reading, count: int) -> None:
    """Go past the wrapper's own operands, and past the values of flags that its row lacks."""
    while own.at < len(own.argv):
        if not _is_stray_value(own, count):
            if not count:
                return
            count -= 1
        own.take_argument()
        own.to_argument()


def _is_stray_value(own: Reading, operands_left: int) -> bool:
    """Whether the next word is the value of an unlisted flag, as in `--region eu -- make`."""
    before, word, *later = own.argv[own.at - 1 : own.at + operands_left + 2]
    traits = own.usage.traits
    # Only the rows of these are expected to lack flags.
    if traits.isdisjoint(("unknown", "partial")) or len(later) <= operands_left:
        return False
    if before[:1] != "-" or before == "--" or not own.flags or own.flags[-1].value is not None:
        return False
    if any(operand == "--" or _is_known(operand) for operand in later[:operands_left]):
        return False
    dashes_follow = later[-1][:1] == "-" and "--" in own.argv[own.at :]
    return not _is_known(word) and (dashes_follow or _is_known(later[-1]))


def _joined(wrapped: Wrapped) -> Wrapped:
    argv = wrapped.argv
    if re.search(r"[\s;|&]", argv[0]) or not _OPERATORS.isdisjoint(argv):
        return Wrapped(wrapped.own, script=" ".join(argv))
    return wrapped


def _rest(own: Reading) -> Wrapped | None:
    if own.at == len(own.argv) or _has(own, "--help", "--version"):
        return None
    return Wrapped(own, own.argv[own.at :])


def _with_assignments(own: Reading) -> Wrapped | None:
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


def _parallel(own: Reading, stdin: str | None) -> Wrapped | None:
    """The command is read once, with all the values after `:::` in the place of `{}`."""
    words = own.argv[own.at :]
    end = next((at for at, word in enumerate(words) if word in _PARALLEL_SOURCES), len(words))
    command, values = words[:end], [word for word in words[end:] if word not in _PARALLEL_SOURCES]
    if _has(own, "--dry-run", "--dryrun", "--help", "--version") or not (command or values):
        return None
    if not command:
        return Wrapped(own, script="\n".join(values))
    at = command.index("{}") if values and "{}" in command else len(command)
    return _joined(Wrapped(own, [*command[:at], *values, *command[at + 1 :]]))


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


def _ssh(own: Reading, stdin: str | None) -> Wrapped | None:
    """With no command, the other machine's shell reads standard input."""
    if stdin is not None and len(own.argv) == own.at + 1:
        return Wrapped(own.to_end(), script=stdin)
    return _by_table(own, stdin)


def _eval(own: Reading, stdin: str | None) -> Wrapped | None:
    script = " ".join(own.argv[own.at :])
    return Wrapped(own.to_end(), script=script)


Peeler = Callable[[Reading, str | None], Wrapped | None]

_PEELERS: dict[str, Peeler] = {
    **dict.fromkeys(SHELLS, _shell),
    "env": _env,
    "eval": _eval,
    "parallel": _parallel,
    "python": _python,
    "ssh": _ssh,
}


def peel(reading: Reading, stdin: str | None) -> Wrapped | None:
    """What the command runs, if it is a wrapper. `reading` has not reached an argument yet."""
    reading.to_argument()
    program = "python" if programs.is_python(reading.program) else reading.program
    peeler = _PEELERS.get(program) or (_by_table if reading.usage.wrapper else None)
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
