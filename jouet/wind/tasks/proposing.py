"""Draft a task for each repeated command, and keep it in a wind note."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Container, Iterator, Sequence
from datetime import timedelta
from itertools import chain
from pathlib import PurePosixPath

from jouet.base import redact
from jouet.base.records import Record
from jouet.base.text import code, count
from jouet.sessions.reading import Use
from jouet.shell.checks import check_kind
from jouet.shell.line import parse_cached
from jouet.shell.model import Command, Line
from jouet.store.checkout import Checkout
from jouet.wind.note import Note, State, TaskDraft, key_of
from jouet.wind.notebook import Notebook
from jouet.wind.patterns import command_purpose
from jouet.wind.patterns.command_purpose import runs_script, runs_task
from jouet.wind.tasks import mise, recent_calls, repeats
from jouet.wind.tasks.repeats import Repeat, work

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


def draft_task(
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
        sources=_sources(parse_cached(run)),
        evidence=tuple(evidence),
    )


def split_off_task(text: str, existing: Sequence[mise.Task]) -> tuple[tuple[str, ...], str]:
    """Only the first step can be a dependency, because mise runs several at once."""
    first, _, rest = text.partition(" && ")
    if rest and all(command.owns_success for command in parse_cached(text).commands):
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
    yield from (f"{base}-{number}" for number in itertools.count(2))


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


WINDOW = timedelta(days=30)
MOST_EVIDENCE = 5


class Proposal(Record, frozen=True):
    id: str
    state: State
    task: TaskDraft
    count: int = 0
    sessions: int = 0


class Proposals(Record, frozen=True):
    sessions: int
    """How many sessions that ran a command were read."""
    proposals: tuple[Proposal, ...] = ()
    problems: tuple[str, ...] = ()


def propose(checkout: Checkout, *, only_noted: bool = False) -> Proposals:
    """With `only_noted`, it drafts for the notes that there are, and adds none."""
    roots = recent_calls.Roots(checkout)
    past = recent_calls.since(checkout, roots, (checkout.now() - WINDOW).timestamp())
    notebook = Notebook(checkout.caller, daily_cap=None)
    notes = {note.key: note for note in notebook.all() if note.kind == "task"}
    found = _repeats(past.calls, roots, notes)
    redact.require_rules()
    existing = mise.known_tasks(checkout) if found else []
    taken = {name for task in existing for name in (task.name, *task.aliases)}
    proposals = []
    for repeat in found:
        if any(task.runs(repeat.line.text) for task in existing):
            continue
        evidence = [f"{use.header.id} L{use.call.line}" for use in repeat.calls[-MOST_EVIDENCE:]]
        note = _note_for(repeat, notes, existing) or _new_note(checkout, notebook, repeat, notes)
        if note.state in ("dismissed", "adopted") or (only_noted and note.key not in notes):
            continue
        # A name that the user was told stays with its draft.
        theirs = {n.task.name for n in notes.values() if n.task and _is_open(n) and n is not note}
        draft = draft_task(repeat.line, evidence, existing, taken | theirs, note.task)
        if note.key not in notes:
            notebook.add([note])
        id = notebook.id_of(note)
        notes[note.key] = note = notebook.attach(id, draft)
        proposals.append(Proposal(id, note.state, draft, len(repeat.calls), repeat.sessions))
    sessions = len({call.session for call in past.calls})
    return Proposals(sessions, tuple(proposals), tuple(past.problems))


def _repeats(calls: list[Use], roots: recent_calls.Roots, noted: Container[str]) -> list[Repeat]:
    """Separate calls are joined only for a habit that is noted, since many follow by chance."""
    found = {repeat.line.text: repeat for repeat in repeats.among(calls, roots)}
    for repeat in repeats.among([*calls, *repeats.on_one_line(calls, roots)], roots):
        if _habit_key(repeat) in noted:
            found.setdefault(repeat.line.text, repeat)
    return list(found.values())


def waiting(checkout: Checkout) -> list[Proposal]:
    """The drafts that nobody has decided on."""
    notebook = Notebook(checkout.caller)
    return [
        Proposal(notebook.id_of(note), note.state, note.task, note.count, note.sessions)
        for note in notebook.all()
        if note.task and _is_open(note)
    ]


def _is_open(note: Note) -> bool:
    return note.state in ("pending", "lapsed")


def _note_for(repeat: Repeat, notes: dict[str, Note], existing: Sequence[mise.Task]) -> Note | None:
    """The note that has this draft already, or else the ledger's note about the same habit."""
    text = repeat.line.text
    if own := notes.get(_command_key(repeat)):
        return own
    forms = {((), text), split_off_task(text, existing)}
    for note in notes.values():
        if note.task and (note.task.depends, note.task.run) in forms:
            return note
    key, shapes = _habit_key(repeat), set(repeat.shapes)
    # A dismissal that came before any draft was of the whole habit, and so it meets every draft.
    undrafted = (note for note in notes.values() if note.task is None)
    return next((n for n in undrafted if n.key == key or shapes.intersection(n.shapes)), None)


def _command_key(repeat: Repeat) -> str:
    return key_of("task", "command", repeat.line.text)


def _habit_key(repeat: Repeat) -> str:
    """The ledger's key for these steps. A note that takes it is not noticed a second time."""
    return key_of("task", *dict.fromkeys(map(command_purpose.phrase, repeats.work(repeat.line))))


def _new_note(checkout: Checkout, notebook: Notebook, repeat: Repeat, keys: Container[str]) -> Note:
    runs = f"{count(len(repeat.calls), 'time')} in {count(repeat.sessions, 'session')}"
    return Note(
        key=_command_key(repeat) if _habit_key(repeat) in keys else _habit_key(repeat),
        kind="task",
        noticed=f"{code(repeat.line.shape)} ran {runs} in this repository",
        created=checkout.now(),
        repository=notebook.repository,
        shapes=repeat.shapes,
        count=len(repeat.calls),
        sessions=repeat.sessions,
    )
