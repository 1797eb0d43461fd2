"""Find the repeated commands that a person would want as a task, and tidy them."""

from __future__ import annotations

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from jouet.base.redact import holds_secret
from jouet.base.redact.names import MAYBE, secrecy
from jouet.sessions.reading import Use
from jouet.shell.checks import check_kind
from jouet.shell.line import parse_cached
from jouet.shell.model import Command, Line
from jouet.wind.patterns import command_purpose, sequences
from jouet.wind.redacted_quotes import visible
from jouet.wind.tasks.recent_calls import Roots

# Commands that handle credentials. A password can look like any word, so they go by purpose.

KEEPERS = re.compile(
    r"vault|op|bw|(?:go|l|ssh)?pass|(?:ht|ch)?passwd|security|secret-tool|keyring|keytool|kinit"
    r"|ssh-add|ssh-keygen|(?:docker|git)-credential-.+"
)
VERBS = re.compile(
    r"(?i)(?:\w+[:-])*(?:log-?(?:in|out)|sign-?in|adduser|auth|authenticate|(?:auth)?token"
    r"|secrets?|secretsmanager|keyvault|credentials?|password)(?:\.(?:sh|py))?"
)
# A flag, with any word for how its value comes, or a setting of several words before its value.
NAMES = re.compile(
    r"""(?<![\w-])(--?\w[\w-]*?)(?:-stdin|-file|-fd|(?<=-pass)(?:in|out))?(?![\w-])"""
    r"""|(?<![\w.])(\w*[._][\w.]++)(?=["']?[ =]["']?\w)"""
)
SETTINGS = re.compile(
    r"(?i)(?<![a-z])_auth(?:token)?\b|\bpass:|\b(?:http-basic|pypi-token|github-oauth)\."
)


def handles_secrets(line: Line) -> bool:
    """Whether it holds a secret, or is there to pass one on."""
    text = visible(line.text)
    if holds_secret(text) or SETTINGS.search(text):
        return True
    named = (secrecy(flag or setting) >= MAYBE for flag, setting in NAMES.findall(text))
    return any(named) or any(map(_handles_them, line.commands))


def _handles_them(command: Command) -> bool:
    if any(map(KEEPERS.fullmatch, (command.program, *command.wrappers))):
        return True
    # In `pytest -k login`, the word only picks tests.
    words = (command.program, *command.argv[1:])
    return check_kind(command) is None and any(map(VERBS.fullmatch, words))


SHORTEST = 16
"""`mise run` and a name save nothing on a single command that is shorter."""

SCRATCH = re.compile(r"(?<![\w.])(?:/private)?/(?:tmp|var/tmp|var/folders)/|\$\{?TMPDIR")
SUBSTITUTION = re.compile(r"\$\([^()]*\)")


def is_worth_a_task(line: Line) -> bool:
    text, doing = line.text, work(line)
    if line.unparsed or not doing or not text.replace("\n", "").isprintable():
        return False
    if SCRATCH.search(text) or hides_failure(line) or any(map(_is_one_off, line.commands)):
        return False
    # A filter answers the question of one moment, and hides whether the command succeeded.
    if any(command_purpose.LOOKING.intersection(command.piped_to) for command in doing):
        return False
    return len(doing) > 1 or (len(text) >= SHORTEST and not _is_obvious(doing[0]))


def work(line: Line) -> list[Command]:
    """The commands that do more than look around or move files."""
    return [
        command
        for command in line.commands
        if not command_purpose.looks_around(command)
        and not command_purpose.among(command, command_purpose.FILE_CHORES)
    ]


def hides_failure(line: Line) -> bool:
    """Whether it can exit 0 though a step failed. The `$(nproc)` in an argument is not a step."""
    checks = filter(check_kind, line.commands)
    doing = work(parse_cached(SUBSTITUTION.sub("_", line.text)))
    return not all(command.owns_success for command in (*checks, *doing))


def _is_one_off(command: Command) -> bool:
    needs_watching = command.background or "sudo" in command.wrappers
    return (
        needs_watching
        or command_purpose.among(command, command_purpose.ONE_OFFS)
        or command_purpose.edits(command)
    )


def _is_obvious(command: Command) -> bool:
    """A task already, or a bare check of whichever part was being worked on."""
    bare = not command.flags and not command.assignments
    return command.program == "mise" or (
        bare and (command_purpose.runs_task(command) or check_kind(command) is not None)
    )


LONGEST = 500
"""A longer line is a script, and belongs in a file."""

LEADING_CD = re.compile(r"""cd +(?:'([^']*)'|"([^"$`\\]*)"|([\w./@+-]+)) *(?:&&|;|\n)\s*""")
_KEPT = r"""('[^']*'|"(?:[^"\\]|\\.)*"|\\.|\|\||> *\S+ +2>&1)"""
_CUT = r" *(?<!\|)\|&? *(?:tail|head)(?: +(?:-\w+|\+?\d+))*"
DRESSING = re.compile(rf"{_KEPT}|(?: +2>&1(?:{_CUT})*|(?:{_CUT})+)(?= *(?:&&|;|$))")
"""What shortens a step's output. Its group is what only looks like that, and stays."""
SEPARATOR = re.compile(rf"{_KEPT}| *[;\n]\s*", re.S)


def tidy(command: str, cwd: str, roots: Roots) -> str | None:
    """The command as run from the top of the repository. None if it ran elsewhere or is long."""
    command = command.strip()
    if cd := LEADING_CD.match(command):
        cwd = os.path.join(cwd, cd[1] or cd[2] or cd[3] or "")
        command = command[cd.end() :]
    if len(command) > LONGEST or not (folder := roots.relative(cwd)):
        return None
    command = _chained(DRESSING.sub(r"\1", command))
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"


def _chained(command: str) -> str:
    """With `&&` for each `;` or new line, where every step is one that has to succeed."""
    joined = SEPARATOR.sub(lambda match: match[1] or " && ", command)
    if joined == command:
        return command
    before, after = parse_cached(command), parse_cached(joined)
    same = [one.argv for one in before.commands] == [one.argv for one in after.commands]
    # A `pkill` or a `grep` may fail harmlessly, and must not stop what follows it.
    needed = work(after)
    vital = all(one in needed or one.program in ("cd", "export") for one in after.commands)
    return joined if same and vital and not after.unparsed else command


FEWEST_RUNS = 3
FEWEST_SESSIONS = 2


class Repeat(NamedTuple):
    line: Line
    calls: list[Use]

    @property
    def sessions(self) -> int:
        return len({call.session for call in self.calls})

    @property
    def shapes(self) -> tuple[str, ...]:
        """The ways that it was typed, as the ledger has them."""
        return tuple(dict.fromkeys(parse_cached(call.command).shape for call in self.calls))


def among(calls: Iterable[Use], roots: Roots) -> list[Repeat]:
    """Those that would have saved the most typing come first."""
    by_text: dict[str, list[Use]] = defaultdict(list)
    for call in calls:
        if _worked(call) and (text := tidy(call.command, call.cwd, roots)):
            by_text[text].append(call)
    often = (
        Repeat(parse_cached(t), runs) for t, runs in by_text.items() if len(runs) >= FEWEST_RUNS
    )
    found = [one for one in often if one.sessions >= FEWEST_SESSIONS and is_worth_a_task(one.line)]
    safe = (one for one in found if not _is_private(one))
    return sorted(safe, key=lambda one: -len(one.calls) * len(one.line.text))


def on_one_line(calls: Iterable[Use], roots: Roots) -> Iterator[Use]:
    """Each call that followed another at once, as if the two had been typed on one line."""
    last: dict[str, Use] = {}
    for use in calls:
        shape = parse_cached(use.command).shape
        if sequences.only_looks(shape):
            continue
        before = last.pop(use.header.id, None)
        if not (_worked(use) and sequences.steps_in(shape)):
            continue
        last[use.header.id] = use
        if before and before.cwd == use.cwd and _follows(before, use):
            first, second = (tidy(each.command, each.cwd, roots) for each in (before, use))
            # A step that runs in another folder would move the other step too.
            at_top = roots.relative(use.cwd) == "."
            if at_top and first and second and "cd" not in (first.split()[0], second.split()[0]):
                yield replace(use, call=replace(use.call, command=f"{first} && {second}"))


def _follows(before: Use, use: Use) -> bool:
    pause = (use.call.at or 0) - (before.call.at or 0) - (before.seconds or 0)
    first, second = (
        {*map(command_purpose.phrase, work(parse_cached(each.command)))} for each in (before, use)
    )
    return pause <= sequences.NEXT_CALL_SECONDS and first.isdisjoint(second)


def _worked(call: Use) -> bool:
    """An output that shows a failure is believed only where a pipe or a later step hid it."""
    if call.result is None or call.result.ending != "ok":
        return False
    return not (call.result.output and hides_failure(parse_cached(call.command)))


def _is_private(repeat: Repeat) -> bool:
    """The ways that it was typed count too, since their shapes are stored."""
    texts = {repeat.line.text, *(call.command for call in repeat.calls)}
    return any(handles_secrets(parse_cached(text)) for text in texts)
