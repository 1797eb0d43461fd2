"""List the kinds of trouble that make an idea, and when each is ready to share."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from jouet import ledger, shell
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.text import count
from jouet.ledger import Entry, SlowHook
from jouet.rules import missing_features
from jouet.rules.library import built_in
from jouet.shell.model import Command
from jouet.wind import own_faults, rule_statistics
from jouet.wind.digest import jouet_failures
from jouet.wind.own_faults import Seen
from jouet.wind.share.posted_ideas import Idea, Place, fenced, hashed

HABIT_TIMES, HABIT_SESSIONS = 3, 2
MIN_FIRINGS, MIN_OVERRIDES = 10, 3
OVERRIDDEN_SHARE, BUG_SHARE = 0.3, 0.5
SLOW_TIMES = 3
SCRIPT_SESSIONS, SCRIPT_COMMANDS = 5, 3
SHAPES_SHOWN = 10
CONTROL_FLOW = re.compile(r"; (?:do|then) |\besac\b")


def _command_name(seen: Seen) -> str:
    """The command without its flags: `jouet pr status`."""
    commands = _commands(seen.command)
    return " ".join(["jouet", *(commands[0].subcommands if commands else ())])


class Evidence(NamedTuple):
    caller: Caller
    calls: list[Entry]
    slow: list[SlowHook]
    seen: list[Seen]

    def of(self, signal: str, by: Callable[[Seen], str] = _command_name) -> dict[str, list[Seen]]:
        groups = defaultdict(list)
        for seen in self.seen:
            if seen.signal == signal:
                groups[by(seen)].append(seen)
        return groups


def crash(evidence: Evidence) -> Iterator[Idea]:
    for place, seen in evidence.of("crash", by=lambda seen: seen.detail).items():
        text = f"jouet raised an unexpected exception at `{place}`, {count(len(seen), 'time')}."
        if shapes := [each.command for each in seen if each.command]:
            text += f" To reproduce it:\n\n{_tally(shapes)}"
        key = _key("crash", place.removeprefix("jouet/").replace(".py", ""))
        yield Idea(key, "Issue", f"Crash at {place}", text, len(seen))


def exit_code(evidence: Evidence) -> Iterator[Idea]:
    for name, seen in evidence.of("exit_code").items():
        yield _about("exit", name, "exits with an undocumented code", "Issue", seen)


def malformed_json(evidence: Evidence) -> Iterator[Idea]:
    for name, seen in evidence.of("malformed_json").items():
        yield _about("json", name, "prints something other than JSON under --json", "Issue", seen)


def usage(evidence: Evidence) -> Iterator[Idea]:
    for name, seen in evidence.of("usage").items():
        if _is_habit(seen):
            yield _about("usage", name, "is often called wrongly", "Discussion", seen)


def dropped(evidence: Evidence) -> Iterator[Idea]:
    for name, seen in evidence.of("dropped").items():
        if _is_habit(seen):
            yield _about("dropped", name, "may leave something out", "Discussion", seen)


def overridden(evidence: Evidence) -> Iterator[Idea]:
    since = {rule.name: 0.0 for rule in built_in()[0]}
    for name, record in rule_statistics.tally(evidence.calls, since).items():
        share = record.overrides / (record.firings or 1)
        enough = record.firings >= MIN_FIRINGS and record.overrides >= MIN_OVERRIDES
        if enough and share >= OVERRIDDEN_SHARE:
            shapes = _tally(
                call.shape or call.tool
                for call in evidence.calls
                for fired in call.rules
                if fired.name == name and (fired.overridden or fired.mode == "warn")
            )
            yield Idea(
                _key("overridden", name),
                "Issue" if share >= BUG_SHARE else "Discussion",
                f"The built-in rule {name} is often overridden",
                f"It {record}. These calls ran in spite of it:\n\n{shapes}",
                record.overrides,
            )


def slow_hook(evidence: Evidence) -> Iterator[Idea]:
    for event, times in Counter(hook.event for hook in evidence.slow).items():
        if times >= SLOW_TIMES:
            worst = max((h for h in evidence.slow if h.event == event), key=lambda h: h.duration_ms)
            title = f"The {event} hook runs over its budget"
            text = (
                f"It ran over {times} times. The slowest run took {worst.duration_ms} ms, "
                f"with a budget of {worst.budget_ms} ms."
            )
            yield Idea(_key("slow", event), "Issue", title, text, times)


def script(evidence: Evidence) -> Iterator[Idea]:
    sessions = defaultdict(set)
    for call in evidence.calls:
        is_script = len(call.commands) >= SCRIPT_COMMANDS or CONTROL_FLOW.search(call.shape)
        if is_script and call.session and not call.unparsed:
            sessions[call.shape].add(call.session)
    for shape, where in sessions.items():
        if len(where) >= SCRIPT_SESSIONS:
            text = f"Agents wrote this script in {len(where)} sessions:\n\n{fenced(shape)}"
            title = f"Candidate built-in: {shape}"
            yield Idea(hashed("script", shape), "Discussion", title, text, len(where))


def gap(evidence: Evidence) -> Iterator[Idea]:
    for each in missing_features.read(evidence.caller).gaps:
        if each.kind == "primitive":
            title = f"Rule scripts have no function {each.text}"
            rules = ", ".join(each.rules)
            text = f"Scripts called it {count(each.count, 'time')}:"
            text += "\n\n" + fenced(f"{each.text}\nread by: {rules}")
        else:
            title = f"Rules can't express: {each.text}"
            text = f"I found no way to write a rule for this:\n\n{fenced(each.text)}"
        yield Idea(hashed("gap", each.text), "Discussion", title, text, each.count)


def proposed(evidence: Evidence) -> Iterator[Idea]:
    for each in own_faults.read(evidence.caller).proposed:
        key = hashed("idea", each.title)
        yield Idea(key, "Discussion", each.title, fenced(each.text), 1, project=each.project)


SIGNALS = (
    crash,
    exit_code,
    malformed_json,
    usage,
    dropped,
    overridden,
    slow_hook,
    script,
    gap,
    proposed,
)


def find(caller: Caller) -> list[Idea]:
    """The most pressing first: bugs, and then what was seen most."""
    entries = list(islice(ledger.entries(caller.places), rule_statistics.WINDOW_CALLS))
    calls = [entry for entry in entries if isinstance(entry, Entry)]
    slow = [entry for entry in entries if isinstance(entry, SlowHook)]
    evidence = Evidence(caller, calls, slow, _failures(caller, calls))
    found = (idea for signal in SIGNALS for idea in signal(evidence))
    return sorted(found, key=lambda idea: (idea.goes_to != "Issue", -idea.count, idea.key))


def _is_habit(seen: Sequence[Seen]) -> bool:
    return len(seen) >= HABIT_TIMES and len(_sessions(seen)) >= HABIT_SESSIONS


def _sessions(seen: Sequence[Seen]) -> set[str]:
    return {each.session for each in seen if each.session}


def _about(kind: str, name: str, what: str, goes_to: Place, seen: Sequence[Seen]) -> Idea:
    often = f"{count(len(seen), 'time')} in {count(len(_sessions(seen)) or 1, 'session')}"
    text = f"Seen {often}:\n\n" + _tally(f"{each.command}  # {each.detail}" for each in seen)
    return Idea(
        _key(kind, name.removeprefix("jouet")), goes_to, f"`{name}` {what}", text, len(seen)
    )


def _key(kind: str, name: str) -> str:
    return "-".join([kind, *re.findall(r"[A-Za-z0-9]+", name)])


def _tally(lines: Iterable[str]) -> str:
    counted = Counter(lines)
    rows = [f"{times}x {line}" for line, times in counted.most_common(SHAPES_SHOWN)]
    if len(counted) > SHAPES_SHOWN:
        rows.append(f"and {len(counted) - SHAPES_SHOWN} more")
    return fenced("\n".join(rows))


def _failures(caller: Caller, calls: Sequence[Entry]) -> list[Seen]:
    """Each time that jouet itself went wrong. `calls` come newest first."""
    crashes = [Seen("crash", "", place, "", "") for place in hook_log.crashes(caller.places)]
    digested = [own for seen in own_faults.read(caller).seen if (own := _located(seen))]
    return _merged(digested, [*crashes, *_in_ledger(calls)])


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
            what = seen.detail if seen.signal == "crash" else _command_name(seen)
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
