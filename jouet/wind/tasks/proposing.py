"""`jouet task propose`: a draft for each repeated command, each kept in a note."""

from __future__ import annotations

from collections.abc import Container, Sequence
from datetime import timedelta

from jouet import redact
from jouet.checkout import Checkout
from jouet.records import Record
from jouet.text import code, count
from jouet.wind.note import Note, State, TaskDraft, key_of
from jouet.wind.notebook import Notebook
from jouet.wind.patterns import steps
from jouet.wind.tasks import drafting, history, mise, repeats, worth
from jouet.wind.tasks.repeats import Repeat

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


def propose(checkout: Checkout) -> Proposals:
    roots = history.Roots(checkout)
    past = history.since(checkout, roots, (checkout.now() - WINDOW).timestamp())
    found = repeats.among(past.calls, roots)
    redact.require_rules()
    existing = mise.known_tasks(checkout) if found else []
    notebook = Notebook(checkout.caller, daily_cap=None)
    notes = {note.key: note for note in notebook.all() if note.kind == "task"}
    taken = {name for task in existing for name in (task.name, *task.aliases)}
    proposals = []
    for repeat in found:
        if any(task.runs(repeat.line.text) for task in existing):
            continue
        evidence = [call.where for call in repeat.calls[-MOST_EVIDENCE:]]
        note = _note_for(repeat, notes, existing) or _new_note(checkout, notebook, repeat, notes)
        if note.state in ("dismissed", "adopted"):
            continue
        # A name that the user was told stays with its draft.
        theirs = {n.task.name for n in notes.values() if n.task and _is_open(n) and n is not note}
        draft = drafting.draft(repeat.line, evidence, existing, taken | theirs, note.task)
        if note.key not in notes:
            notebook.add([note])
        id = notebook.id_of(note)
        notes[note.key] = note = notebook.attach(id, draft)
        proposals.append(Proposal(id, note.state, draft, len(repeat.calls), repeat.sessions))
    sessions = len({call.session for call in past.calls})
    return Proposals(sessions, tuple(proposals), tuple(past.problems))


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
    forms = {((), text), drafting.split_off_task(text, existing)}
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
    return key_of("task", *dict.fromkeys(map(steps.phrase, worth.work(repeat.line))))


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
