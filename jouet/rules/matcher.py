"""Decide whether a call meets a rule's `match`, and which of its commands do."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from jouet import shell
from jouet.agents import payload
from jouet.rules import globs
from jouet.rules.globs import glob_matches
from jouet.rules.rule import Match
from jouet.rules.verdict import Case
from jouet.shell import effects, queries
from jouet.shell.flags import uncancelled
from jouet.shell.model import Command, Flag
from jouet.shell.programs import unversioned

TEXT_BUDGET_SECONDS = 0.05
MAX_TEXT = 1 << 17
"""The most that is searched at once. Each such part has the budget to itself."""
MOST_TEXT_SECONDS = 1.0
DRY_RUN = ("help", "version", "dry-run", "dryrun", "dry_run", "what-if", "pretend", "simulate")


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
        fits = not (on_commands or match.unparsed) and _fits_input(match, case)
        return {} if fits and _fits_effects(match, case) else None
    if match.unparsed and not (case.line and case.line.unparsed):
        return None
    on_commands = on_commands or bool(match.writes or match.reveals)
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
    call = case.call
    if not match.text:
        paths = payload.paths(call) if match.tool else call.paths
        return not match.paths or _files(match.paths, paths, match, case)
    # By itself, `text` is about command lines. With `paths`, it is about what is written there.
    if not (match.tool or (match.paths and call.tool == "edit")):
        return False
    texts = payload.texts(call)
    texts = [
        each for each in texts if not match.paths or _files(match.paths, each.paths, match, case)
    ]
    return bool(_search(match.text, [each.text.replace("\r\n", "\n") for each in texts], re.M))


def _fits_effects(match: Match, case: Case) -> bool:
    """Whether a call that is not a shell call meets the matcher's `writes` and `reveals`."""
    call = case.call
    if match.writes and not (call.tool == "edit" and _files(match.writes, call.paths, match, case)):
        return False
    if match.reveals:
        reads = call.tool == "read" or "grep" in call.name.lower()
        return reads and _files(match.reveals, call.paths or payload.paths(call), match, case)
    return True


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
    whole = command
    phrase, command = _unwrap(phrase, command)
    args = _after(phrase, command)
    if args is None:
        return False
    if command.flags is whole.flags and match.exact_flags is None:
        command = command._replace(flags=uncancelled(command))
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
    if match.paths:
        words = (*args, *(each.target for each in command.redirects if each.body is None))
        if not _files(match.paths, words, match, case, command):
            return False
    if match.unless_dry_run and _is_dry_run(command):
        return False
    if not _has_effects(match, command, case):
        return False
    return not (match.unless_text and _search(match.unless_text, [_with_its_context(command)]))


def _has_effects(match: Match, command: Command, case: Case) -> bool:
    line = case.line.commands if case.line else ()
    if match.sets and not _any_glob(match.sets, _settings_of(command)):
        return False
    if match.shown and not effects.is_shown(command, line):
        return False
    for patterns, words in ((match.writes, effects.written), (match.reveals, effects.revealed)):
        if patterns and not _files(patterns, words(command, line), match, case, command):
            return False
    if match.query and not _search(match.query, [*queries.statements(command, line)], re.I):
        return False
    if match.deletes:
        from jouet.shell.deleted_places import targets

        return any(each.place in match.deletes for each in targets(command, line, case.caller))
    return True


def _is_dry_run(command: Command) -> bool:
    flags = {flag.name.lstrip("-") for flag in command.options + command.flags}
    asks_for_help = command.argv[-1] in ("-h", "help") or command.argv[1:2] == ("help",)
    return asks_for_help or not flags.isdisjoint(DRY_RUN)


def _settings_of(command: Command) -> list[str]:
    earlier = [f"{name}={value}" for name, values in command.variables.items() for value in values]
    return [*earlier, *(f"{name}={value}" for name, value in command.assignments.items())]


def _with_its_context(command: Command) -> str:
    """A command's words, with the variables and the wrappers' words that say what it acts on."""
    wrappers = (w for one in command.launchers for w in (*one.args, *(f.value for f in one.flags)))
    redirects = (f"{each.operator} {each.body or each.target}" for each in command.redirects)
    return " ".join((*_settings_of(command), *filter(None, wrappers), *command.argv, *redirects))


def _has_arg(patterns: Sequence[str], args: Sequence[str], command: Command) -> bool:
    """A pattern that starts with a dash also matches a flag, as it was written."""
    return any(_any_glob([p], command.argv[1:] if p[0] == "-" else args) for p in patterns)


def _reads_words(match: Match) -> bool:
    lists = (match.flags, match.unless_flags, match.args, match.unless_args, match.unless_command)
    does = match.deletes or match.query or match.sets or match.shown
    return any(lists) or bool(does) or match.exact_flags is not None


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
    return alike and (not equals or glob_matches(value, flag.value or ""))


def _files(
    patterns: Sequence[str],
    words: Iterable[str],
    match: Match,
    case: Case,
    command: Command | None = None,
) -> bool:
    """Whether some word names a file that `patterns` match, and that `unless_paths` doesn't."""
    names = [each for word in words for each in globs.names_of(word, command, case.caller)]
    if not names:
        return False
    wanted = globs.spelled(patterns, case.caller)
    return any(_any_glob(wanted, each) and not _is_excepted(each, match, case) for each in names)


def _is_excepted(names: Sequence[str], match: Match, case: Case) -> bool:
    """A glob without a slash is about a file's own name, and not the folders that it lies in."""
    exceptions = globs.spelled(match.unless_paths, case.caller)
    return any(_any_glob([glob], names if "/" in glob else names[-1:]) for glob in exceptions)


def _any_glob(patterns: Iterable[str], words: Sequence[str]) -> bool:
    return any(glob_matches(pattern, word) for pattern in patterns for word in words)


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
