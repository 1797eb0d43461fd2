"""Decide whether a call meets a rule's `match`, and which of its commands do."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from jouet import shell
from jouet.rules.rule import Match
from jouet.rules.verdict import Case
from jouet.shell.model import Command, Flag
from jouet.shell.programs import unversioned

TEXT_BUDGET_SECONDS = 0.05
MAX_TEXT = 1 << 17
"""The most that is searched at once. Each such part has the budget to itself."""
MOST_TEXT_SECONDS = 1.0
MAX_SPELLINGS = 1000


def choose(matches: Sequence[Match], case: Case) -> list[Command] | None:
    """None if the call doesn't match. A call without commands can, and then the list is empty."""
    commands = case.line.commands if case.line else ()
    if not matches:
        return list(commands)
    found = [chosen for match in matches if (chosen := _choose(match, case, commands)) is not None]
    if not found:
        return None
    merged = {place: command for chosen in found for place, command in chosen.items()}
    return [merged[place] for place in sorted(merged)]


def _choose(match: Match, case: Case, commands: Sequence[Command]) -> dict[int, Command] | None:
    call = case.call
    if match.tool and not _any_glob(match.tool, (call.tool, call.name)):
        return None
    on_commands = bool(match.command or match.check or match.with_) or _reads_words(match)
    if call.tool != "shell":
        return {} if not on_commands and _fits_input(match, case) else None
    if match.paths:
        # Any word could be a path, so a rule about files has to ask for shell calls.
        if not (on_commands or match.tool):
            return None
        on_commands = True
    chosen = dict(enumerate(commands))
    if on_commands and not (chosen := _among(match, commands, case)):
        return None
    if not match.text:
        return chosen
    if call.command is None or not _search(match.text, [call.command]):
        return None
    if on_commands or not commands:
        return chosen
    holders = _search(match.text, [_own_text(command) for command in commands])
    return {place: commands[place] for place in holders or [0]}


def _fits_input(match: Match, case: Case) -> bool:
    """Whether a call that is not a shell call meets the matcher's `paths` and `text`."""
    from jouet.agents import payload

    call = case.call
    if not match.text:
        paths = payload.paths(call) if match.tool else call.paths
        return not match.paths or _touches(match.paths, paths, case)
    # By itself, `text` is about command lines. With `paths`, it is about what is written there.
    if not (match.tool or (match.paths and call.tool == "edit")):
        return False
    texts = payload.texts(call)
    texts = [each for each in texts if not match.paths or _touches(match.paths, each.paths, case)]
    return bool(_search(match.text, [each.text.replace("\r\n", "\n") for each in texts], re.M))


def _among(match: Match, commands: Sequence[Command], case: Case) -> dict[int, Command]:
    named = [_as_named(match, command) for command in commands]
    partners = {
        place
        for place, command in enumerate(named if match.with_ else ())
        if any(_after(*_unwrap(name, command)) is not None for name in match.with_)
    }
    chosen = {}
    for place, command in enumerate(named):
        if match.with_ and partners <= {place}:
            continue
        if any(_after(*_unwrap(name, command)) is not None for name in match.unless_command):
            continue
        if match.value_flags:
            command = shell.reread(command, match.value_flags)
        if any(_meets(match, phrase, command, case) for phrase in match.command or ("",)):
            chosen[place] = command._replace(program=commands[place].program)
    return chosen


def _as_named(match: Match, command: Command) -> Command:
    """`pip3 install` is a `pip install`, unless the rule is about one exact way of typing it."""
    name = unversioned(command.program)
    if name == command.program or match.exact_flags is not None:
        return command
    phrases = (*match.command, *match.with_, *match.unless_command)
    if any(phrase.partition(" ")[0] == command.program for phrase in phrases):
        return command
    is_meant = any(phrase.startswith(f"{name} ") for phrase in phrases)
    return command._replace(program=name) if is_meant else command


def _meets(match: Match, phrase: str, command: Command, case: Case) -> bool:
    phrase, command = _unwrap(phrase, command)
    args = _after(phrase, command)
    if args is None:
        return False
    if match.flags and not _has_flag(match.flags, phrase, command):
        return False
    if _has_flag(match.unless_flags, phrase, command):
        return False
    if match.exact_flags is not None and not _exactly(match.exact_flags, command.flags):
        return False
    if match.args and not _has_arg(match.args, args, command):
        return False
    if _has_arg(match.unless_args, args, command):
        return False
    if match.check:
        from jouet.shell.checks import check_kind

        if check_kind(command) not in match.check:
            return False
    if not match.paths:
        return True
    words = (*args, *(each.target for each in command.redirects if each.body is None))
    return _touches(match.paths, words, case, command.directory or "")


def _has_arg(patterns: Sequence[str], args: Sequence[str], command: Command) -> bool:
    """A pattern that starts with a dash also matches a flag, as it was written."""
    return any(_any_glob([p], command.argv[1:] if p[0] == "-" else args) for p in patterns)


def _reads_words(match: Match) -> bool:
    lists = (match.flags, match.unless_flags, match.args, match.unless_args, match.unless_command)
    return any(lists) or match.exact_flags is not None


def _unwrap(phrase: str, command: Command) -> tuple[str, Command]:
    """The phrase without the wrappers that it starts with, and the command as that sees it."""
    for launcher in command.launchers:
        if _after(phrase, command) is not None:
            break
        named, size = tuple(phrase.split()), len(launcher.words)
        own = (*launcher.words, *launcher.args)
        if launcher.alias and named[:size] == launcher.words:
            after = [word for word in named[size:] if word != launcher.alias]
            phrase = " ".join((launcher.alias, *after))
        elif named == own[: len(named)]:
            args = (*own[max(size, len(named)) :], *command.argv)
            return "", command._replace(options=(), flags=launcher.flags, args=args)
        elif named[:size] == launcher.words:
            program, *rest = named[len(own) if named[: len(own)] == own else size :]
            phrase = " ".join((os.path.basename(program) or program, *rest))
            # A wrapper's letters stay out, since `sudo -i rm` is not `rm -i`.
            long = tuple(flag for flag in launcher.flags if flag.name.startswith("--"))
            command = command._replace(options=command.options + long)
    return phrase, command


def _after(phrase: str, command: Command) -> tuple[str, ...] | None:
    """The operands that follow `phrase`. An unknown program's subcommands are among its args."""
    if not phrase:
        return command.args
    named = tuple(phrase.split())
    words = (command.program, *command.subcommands, *command.args)
    return words[len(named) :] if words[: len(named)] == named else None


def _has_flag(patterns: Sequence[str], phrase: str, command: Command) -> bool:
    for pattern in patterns:
        # A bare letter means one thing in `git -C dir switch` and another in `git switch -C`.
        ambiguous = len(pattern) == 2 and " " in phrase
        flags = command.flags if ambiguous else command.flags + command.options
        if all(any(_is(part, flag) for flag in flags) for part in _parts(pattern, flags)):
            return True
        # An unknown program's `-auto-approve` has been read as letters, so look for the word.
        if pattern[1:2] != "-" and "-" in pattern[2:] and pattern in command.argv:
            return True
    return False


def _parts(pattern: str, flags: Sequence[Flag]) -> list[str]:
    """`-rf` stands for both its letters, unless the program has it as one flag, like `-delete`."""
    if pattern[1:].isalpha() and not any(_is(pattern, flag) for flag in flags):
        return [f"-{letter}" for letter in pattern[1:]]
    return [pattern]


def _exactly(patterns: Sequence[str], flags: Sequence[Flag]) -> bool:
    patterns = [part for pattern in patterns for part in _parts(pattern, flags)]
    all_there = all(any(_is(pattern, flag) for flag in flags) for pattern in patterns)
    return all_there and all(any(_is(pattern, flag) for pattern in patterns) for flag in flags)


def _is(pattern: str, flag: Flag) -> bool:
    name, equals, value = pattern.partition("=")
    # Go's programs take one dash or two, and no other gives `-name` and `--name` two meanings.
    alike = name.lstrip("-") == flag.name.lstrip("-")
    return alike and (not equals or _glob(value, flag.value or ""))


def _touches(patterns: Sequence[str], paths: Iterable[str], case: Case, folder: str = "") -> bool:
    caller = case.caller
    root = caller.worktree.root if caller.worktree else caller.cwd

    def at_home(path: str) -> str:
        first, slash, rest = path.partition("/")
        at = slash and first in ("~", "$HOME", "${HOME}")
        return f"{caller.places.home}/{rest}" if at else path

    globs = {glob for each in patterns for glob in _spellings(at_home(each).removeprefix("./"))}
    for path in paths:
        absolute = os.path.normpath(os.path.join(caller.cwd, at_home(folder), at_home(path)))
        if _any_glob(globs, (absolute, absolute.removeprefix(f"{root}/"), os.path.basename(path))):
            return True
    return False


def _spellings(glob: str) -> list[str]:
    """The plain globs that one with `{a,b}`, `**/` or a folder's final `/` stands for."""
    globs = [f"{glob}*" if glob.endswith("/") else glob]
    for each in globs:
        if "{" in each and (found := re.search(r"\{([^{}]*,[^{}]*)\}", each)):
            if len(globs) > MAX_SPELLINGS:
                raise ValueError(f"the braces in `paths` make more than {MAX_SPELLINGS} globs")
            globs += (each[: found.start()] + c + each[found.end() :] for c in found[1].split(","))
    return globs + [each.replace("**/", "") for each in globs]


def _any_glob(patterns: Iterable[str], words: Sequence[str]) -> bool:
    return any(_glob(pattern, word) for pattern in patterns for word in words)


def _glob(pattern: str, word: str) -> bool:
    # Most patterns are a word or a prefix, and compiling one costs more than the rest of a verdict.
    stem = pattern.rstrip("*")
    if "*" in stem or "?" in stem or "[" in stem:
        return fnmatchcase(word, pattern)
    return word == stem if stem == pattern else word.startswith(stem)


def _own_text(command: Command) -> str:
    return " ".join((*command.argv, *(each.body or each.target for each in command.redirects)))


def _search(patterns: Sequence[str], texts: Sequence[str], flags: int = 0) -> list[int]:
    """Which of `texts` hold a pattern. `re` has no time limit, but it does yield to a signal."""
    import signal

    parts = 1 + 2 * sum(map(len, texts)) // MAX_TEXT
    budget = min(TEXT_BUDGET_SECONDS * parts, MOST_TEXT_SECONDS)
    compiled = [re.compile(pattern, flags) for pattern in patterns]

    def give_up(*_: object) -> None:
        raise TimeoutError(f"`text` took more than {budget * 1000:.0f} ms")

    def holds(text: str) -> bool:
        return any(each.search(text, *part) for part in _spans(text) for each in compiled)

    # This timer counts processor time, so a busy machine can't make a sound pattern fail.
    handler = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, budget)
    try:
        return [at for at, text in enumerate(texts) if holds(text)]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Overlapping parts, each ending with a line if it can. In a longer one, `re` yields late."""
    start = 0
    while len(text) - start > MAX_TEXT:
        end = start + MAX_TEXT
        line_end = text.rfind("\n", end - MAX_TEXT // 4, end)
        yield start, end if line_end < 0 else line_end
        start += MAX_TEXT // 2
    yield start, len(text)
