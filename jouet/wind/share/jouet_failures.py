"""Collect each time that jouet itself went wrong, from the ledger, digests and crashes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from jouet import shell
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.ledger import Entry
from jouet.shell.model import Command
from jouet.wind import ideas
from jouet.wind.digest import jouet_failures
from jouet.wind.ideas import Seen


def gather(caller: Caller, calls: Sequence[Entry]) -> list[Seen]:
    """`calls` come newest first."""
    crashes = [Seen("crash", "", place, "", "") for place in hook_log.crashes(caller.places)]
    digested = [own for seen in ideas.read(caller).seen if (own := _located(seen))]
    return _merged(digested, [*crashes, *_in_ledger(calls)])


def name(seen: Seen) -> str:
    """The command without its flags: `jouet pr status`."""
    commands = _commands(seen.command)
    return " ".join(["jouet", *(commands[0].subcommands if commands else ())])


@cache
def own_files() -> frozenset[str]:
    files = (file for package in hook_log.PACKAGES for file in package.rglob("*.py"))
    return frozenset(file.relative_to(hook_log.ROOT).as_posix() for file in files)


def _located(seen: Seen) -> Seen | None:
    """A transcript gives only the end of a crash's path, and that may be someone else's file."""
    if seen.signal != "crash":
        return seen
    tail, _, line = seen.detail.removeprefix("crashed at ").rpartition(":")
    matches = [file for file in own_files() if f"/{file}".endswith(f"/{tail}")]
    return Seen("crash", seen.command, f"{matches[0]}:{line}", "", "") if matches else None


def _merged(*sources: Iterable[Seen]) -> list[Seen]:
    """Two sources may have seen the same calls, so a session counts in the one that saw more."""
    most: dict[tuple[str, ...], list[Seen]] = {}
    for source in sources:
        groups = defaultdict(list)
        for seen in source:
            what = seen.detail if seen.signal == "crash" else name(seen)
            groups[seen.signal, what, seen.session].append(seen)
        for key, group in groups.items():
            known = most.setdefault(key, [])
            known += group[len(known) :]
    return [seen for group in most.values() for seen in group]


def _in_ledger(calls: Sequence[Entry]) -> Iterator[Seen]:
    later: dict[str | None, list[Entry]] = defaultdict(list)
    for call in calls:
        for run in _runs(call, later[call.session]):
            for signal in jouet_failures.SIGNALS:
                if said := signal(run):
                    yield Seen(signal.__name__, run.command.shape, said, call.session or "", "")
        if call.session:
            later[call.session] = [call, *later[call.session]][: jouet_failures.CALLS_TO_RETRY]


def _runs(call: Entry, later: Sequence[Entry]) -> Iterator[jouet_failures.Run]:
    for ran in call.commands:
        if ran.shape.partition(" ")[0] == "jouet":
            after = [[c for each in e.commands for c in _commands(each.shape)] for e in later]
            soon = [command for commands in after for command in commands]
            for command in _commands(ran.shape):
                yield jouet_failures.Run(
                    command, ran.exit_code, "", after[0] if after else (), soon
                )


@cache
def _commands(shape: str) -> tuple[Command, ...]:
    return shell.parse(shell.replayable(shape)).commands
