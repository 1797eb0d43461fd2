"""Read a command's flags and arguments as its program does, and build its shape."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from jouet.base.redact.names import SECRET_WORDS, names_secret
from jouet.shell import programs, shapes
from jouet.shell.model import Command, Flag
from jouet.shell.shapes import ARG, ARGS

MAX_CLUSTER = 5
"""More letters than this after one dash may be a value, so a shape shows only the first."""
MAX_LETTERS = 64
"""Past this many, the rest of a cluster is read as a value."""
LONG_FORMS: dict[tuple[str, ...], dict[str, str]] = {
    ("git", "push"): {"-f": "--force", "-n": "--dry-run", "-d": "--delete"},
    ("git", "commit"): {"-n": "--no-verify"},
    ("git", "am"): {"-n": "--no-verify"},
    ("git", "add"): {"-A": "--all", "-n": "--dry-run", "-f": "--force"},
}
SWITCHES = ("dry-run", "force", "auto-approve", "destroy", "all", "volumes")
OFF = ("false", "none", "0")
"""Given one of these as its value, a switch is off."""


class Reading:
    """A cursor over a command's words. Wrappers stop it early, at the command they run."""

    def __init__(
        self, argv: Sequence[str], value_flags: Iterable[str] = (), *, is_file: bool = False
    ) -> None:
        self.argv = argv
        self.at = 1
        self.program = argv[0].rstrip("/").rpartition("/")[2] or argv[0]
        self.usage = programs.usage(self.program)
        self.subcommands: list[str] = []
        self.options: list[Flag] = []
        self.flags: list[Flag] = []
        self.args: list[str] = []
        self._value_flags = frozenset(value_flags)
        self._flags_ended = False
        self._shown = [ARG if is_file else shapes.program(self.program)]
        self._last_arg = 0
        self._unsure: tuple[int, str] | None = None
        """The place of the word after a flag that may take it as its value, and that flag."""

    @property
    def shape(self) -> str:
        return " ".join(self._shown)

    def to_end(self) -> Reading:
        while self.to_argument():
            self.take_argument()
        return self

    def to_argument(self) -> bool:
        """Read flags and subcommands, and say whether an argument follows them."""
        while self.at < len(self.argv):
            word = self.argv[self.at]
            if self._flags_ended or not self._is_flag(word):
                if self.args or word not in self.usage.subcommands:
                    return True
                self._subcommand(word)
            elif word == "--":
                self._flags_ended = True
                self._shown.append(word)
            elif word[0] == "+":
                self._shown.append(ARG)
                self.flags.append(Flag(word))
            elif word[1:].isdigit() and word not in self.usage.flags:
                self._shown.append(shapes.COUNT)
                self.flags.append(Flag(word))
            else:
                self._flag(word)
            self.at += 1
        return False

    def take_argument(self) -> None:
        self.args.append(self.argv[self.at])
        self.at += 1
        if "ordered" in self.usage.traits:
            self._flags_ended = True
        if self._last_arg == len(self._shown):
            self._shown[-1] = ARGS
        else:
            self._shown.append(ARG)
            self._last_arg = len(self._shown)

    def _is_flag(self, word: str) -> bool:
        traits = self.usage.traits
        if word[:1] == "+":
            return "toolchain" in traits and self.at == 1
        if len(word) < 2 or word[0] != "-" or word.startswith("---"):
            return False
        if "listed" in traits:
            names = [] if "words" in traits else [f"-{letter}" for letter in word[1:]]
            return word in self.usage.flags or self.usage.flags.issuperset(names or [word])
        return True

    def _is_long(self, word: str) -> bool:
        traits = self.usage.traits
        if word[1] == "-" or "words" in traits:
            return True
        # Only the bare word will do, since `-pmysecret` is a letter and its value.
        return "unknown" in traits and word[1:] in SECRET_WORDS

    def _subcommand(self, word: str) -> None:
        if not self.subcommands:
            self.options, self.flags = self.flags, []
        self.subcommands.append(word)
        self._shown.append(word)
        self.usage = programs.subcommand_usage((self.program, *self.subcommands))

    def _takes_value(self, name: str) -> bool:
        names = [name]
        if "words" in self.usage.traits and name.startswith("--"):
            names.append(name[1:])
        return any(each in self.usage.takes_value or each in self._value_flags for each in names)

    def _is_secret(self, name: str) -> bool:
        return name not in self.usage.flags and names_secret(name)

    def _next_word(self) -> str | None:
        if self.at + 1 == len(self.argv):
            return None
        self.at += 1
        return self.argv[self.at]

    def _flag(self, word: str) -> None:
        """Rules see it as a flag in any case. The shape hides it if it may be a value instead."""
        at, before = self.at, len(self.flags)
        may_be_value = self._may_be_value(word)
        if self._is_long(word):
            self._long(word)
        else:
            self._cluster(word)
        if may_be_value:
            self._shown[-1] = ARG
        elif len(self.flags) > before and self.flags[-1].value is None:
            name = self.flags[-1].name
            self._unsure = None if name in self.usage.flags else (at + 1, name)

    def _may_be_value(self, word: str) -> bool:
        """A letter says nothing of what it takes, so only a well-known flag is shown after one."""
        name, unknown = word.partition("=")[0], "unknown" in self.usage.traits
        if self._unsure is None or self._unsure[0] != self.at or len(name) == 2:
            return False
        if not (unknown or self._is_long(word)):
            return False
        after_a_letter = unknown and len(self._unsure[1]) == 2
        plain = shapes.is_plain_flag_name(name) and not after_a_letter
        return not plain and not programs.is_known_flag(name)

    def _long(self, word: str) -> None:
        name, equals, attached = word.partition("=")
        name = self.usage.full_name(name)
        value = attached if equals else None
        if self._takes_value(name) or (not equals and self._is_secret(name)):
            value = attached if equals else self._next_word()
            shown = name if value is None else f"{name} {ARG}"
        else:
            shown = f"{name}={ARG}" if equals else name
        self.flags.append(Flag(name, value))
        self._shown.append(shown if name in self.usage.flags or shapes.is_flag_name(name) else ARG)

    def _cluster(self, word: str) -> None:
        letters, tail = "", ""
        for index, letter in enumerate(word[1:], start=2):
            name, rest = f"-{letter}", word[index : index + 1]
            if not (letter.isascii() and letter.isalnum()):
                tail = ARG
                break
            letters += letter
            if self._takes_value(name):
                value = word[index:] or self._next_word()
                self.flags.append(Flag(name, value))
                tail = "" if value is None else f" {ARG}"
                break
            attaches = name in self.usage.may_take_value or index > MAX_LETTERS
            if rest == "=" or (rest and attaches):
                self.flags.append(Flag(name, word[index:].removeprefix("=")))
                tail = ARG
                break
            self.flags.append(Flag(name))
        # Without a program's table, nothing tells the cluster `-pxy` from `-p` with a value.
        limit = 1 if "unknown" in self.usage.traits else MAX_CLUSTER
        digits = any(c.isdigit() and f"-{c}" not in self.usage.flags for c in letters)
        if len(letters) > limit or digits:
            letters, tail = letters[0].strip("0123456789"), ARG
        self._shown.append(f"-{letters}{tail}" if letters else ARG)


def uncancelled(command: Command) -> tuple[Flag, ...]:
    """Return its flags without those that a later one takes back, as `--no-force` does `-f`."""
    flags = command.flags
    if len(flags) < 2 and not any(flag.value in OFF for flag in flags):
        return flags
    longs = LONG_FORMS.get((command.program, *command.subcommands[:1]), {})
    names = [longs.get(flag.name, flag.name) for flag in flags]
    last = {name.removeprefix("--no-").lstrip("-"): name for name in names}
    return tuple(
        flag
        for flag, name in zip(flags, names, strict=True)
        if last[stem := name.removeprefix("--no-").lstrip("-")] == name or len(stem) == 1
        if not (flag.value in OFF and stem in SWITCHES)
    )


def reread(command: Command, value_flags: Iterable[str]) -> Command:
    """The same command, knowing that these flags too take a value."""
    reading = Reading(command.argv, value_flags, is_file=command.shape.startswith(ARG)).to_end()
    return command._replace(
        subcommands=tuple(reading.subcommands),
        options=tuple(reading.options),
        flags=tuple(reading.flags),
        args=tuple(reading.args),
        shape=reading.shape,
    )
