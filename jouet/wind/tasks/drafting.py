"""From a command to a task: its name, what it depends on, and the file that suits it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count
from pathlib import PurePosixPath

from jouet.sessions.commands import parsed
from jouet.shell.checks import check_kind
from jouet.shell.model import Command, Line
from jouet.wind.note import TaskDraft
from jouet.wind.patterns.steps import runs_script, runs_task
from jouet.wind.tasks import mise
from jouet.wind.tasks.worth import work

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_:-]{0,63}")
WORD = re.compile(r"[A-Za-z][A-Za-z0-9]{1,19}")
MOST_STEPS_NAMED = 3

# mise skips a task whose sources are unchanged. That is safe only for a linter, since a test or a
# build may read anything.
_GO = ("**/*.go", "go.mod", "go.sum")
_RUST = ("**/*.rs", "**/Cargo.toml", "Cargo.lock")
SOURCES = {
    "go vet": _GO,
    "golangci-lint run": (*_GO, ".golangci.*"),
    "cargo check": _RUST,
    "cargo clippy": (*_RUST, "*clippy.toml"),
    "ruff check": ("**/*.py", "**/*.pyi", "**/pyproject.toml", "**/*ruff.toml"),
}
OUTSIDE = re.compile(r"""(?:^|[\s='"])(?:/(?!dev/null)\w|~|\.\./|\$\{?HOME)""")
ONE_TEST = re.compile(r" (?:-run|-k|-t|--filter|--grep)[ =]|::|[._](?:test|spec)\.\w|/test_\w+\.")


def draft(
    line: Line,
    evidence: Sequence[str],
    existing: Sequence[mise.Task],
    taken: Collection[str],
    earlier: TaskDraft | None,
) -> TaskDraft:
    depends, run = split_off_task(line.text, existing)
    steps = work(line)
    file, why = _file(line, existing)
    names = chain([earlier.name] if earlier else [], _names(steps))
    return TaskDraft(
        name=next(name for name in names if name not in taken),
        run=run,
        file=file,
        why=why,
        description="Run " + ", then ".join(dict.fromkeys(map(_title, steps))),
        depends=depends,
        sources=_sources(parsed(run)),
        evidence=tuple(evidence),
    )


def split_off_task(text: str, existing: Sequence[mise.Task]) -> tuple[tuple[str, ...], str]:
    """Only the first step can be a dependency, because mise runs several at once."""
    first, _, rest = text.partition(" && ")
    if rest and all(command.owns_success for command in parsed(text).commands):
        for task in existing:
            named = first in (f"mise run {task.name}", f"mise {task.name}")
            if NAME.fullmatch(task.name) and (named or task.runs(first)):
                return (task.name,), rest
    return (), text


def _title(command: Command) -> str:
    task = command.args[:1] if runs_task(command) else ()
    return " ".join((command.program, *command.subcommands, *task))


def _names(steps: Sequence[Command]) -> Iterator[str]:
    """Ever less plain names, for the first that is free."""
    verbs = list(dict.fromkeys(map(_verb, steps)))
    base = "-".join(verbs[:MOST_STEPS_NAMED])[:40]
    details = list(dict.fromkeys(_details(steps[-1], verbs)))
    # A plain `test` is left for the task that runs them all.
    if not (len(steps) == 1 and check_kind(steps[0]) and details):
        yield base
    yield from (f"{base}:{detail}" for detail in details)
    yield from (f"{base}-{number}" for number in count(2))


def _verb(command: Command) -> str:
    if kind := check_kind(command):
        return kind
    words = _title(command).split()
    if command.args and runs_script(command):
        words.append(command.args[0])
    return "-".join(WORD.findall(PurePosixPath(words[-1]).stem)).lower() or "task"


def _details(command: Command, verbs: Sequence[str]) -> Iterator[str]:
    values = [flag.value or flag.name for flag in command.flags]
    for text in (*reversed(command.args), *values, *command.assignments):
        words = [word.lower() for word in WORD.findall(re.sub(r"\.\w+$", "", text))]
        yield from [word for word in words if word.rstrip("s") not in verbs][-1:]


def _sources(line: Line) -> tuple[str, ...]:
    known = [SOURCES.get(_title(command), ()) for command in line.commands]
    if not all(known) or OUTSIDE.search(line.text):
        return ()
    return tuple(dict.fromkeys(pattern for patterns in known for pattern in patterns))


def _file(line: Line, existing: Sequence[mise.Task]) -> tuple[mise.Choice, str]:
    if OUTSIDE.search(line.text):
        return "local", "it names a path outside the repository"
    if ONE_TEST.search(line.text):
        return "local", "it picks out particular tests"
    if any(command.assignments for command in line.commands):
        return "local", "it sets variables that may be personal"
    if not any(PurePosixPath(task.source).name in mise.FILES["shared"] for task in existing):
        return "local", "the project shares no mise tasks yet"
    return "shared", "it stays inside the repository, which already shares mise tasks"
