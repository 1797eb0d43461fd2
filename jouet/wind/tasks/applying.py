"""Add a drafted task through mise, or take it away again."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from jouet.base import files, subprocesses
from jouet.base.errors import Failed, NotFound, Precondition, Usage
from jouet.base.locks import locked
from jouet.base.text import code, printable
from jouet.store.checkout import Checkout
from jouet.wind.note import Note, TaskDraft
from jouet.wind.notebook import Notebook
from jouet.wind.tasks import added_tasks, mise
from jouet.wind.tasks.added_tasks import Applied
from jouet.wind.tasks.proposing import NAME, WINDOW, propose

PATIENCE_SECONDS = 10


def drafted(checkout: Checkout, id: str, name: str | None = None) -> tuple[Note, TaskDraft]:
    """The task of a note, which is drafted now if it has none."""
    notebook = Notebook(checkout.caller)
    with suppress(NotFound):
        if (note := notebook.get(id)).task or note.kind != "task" or note.state == "dismissed":
            return note, _to_apply(notebook, id, note, name)
    propose(checkout)
    note = notebook.get(id)
    return note, _to_apply(notebook, id, note, name)


def apply(
    checkout: Checkout, id: str, choice: mise.Choice | None, name: str | None = None
) -> Applied:
    note, draft = drafted(checkout, id, name)
    if choice is None:
        raise Precondition(
            f"which file gets {code(draft.name)} ({code(draft.run)}) is the user's choice;"
            f" jouet suggests {draft.file} ({mise.file_for(checkout, draft.file)}):"
            f" {printable(draft.why)}",
            hint=f"ask, then run `jouet task apply {id} --file local|shared`",
        )
    if not mise.installed(checkout):
        raise mise.Missing(draft)
    file = mise.file_for(checkout, choice)
    with _editing(checkout, file):
        if any(draft.name in (task.name, *task.aliases) for task in mise.tasks(checkout)):
            raise Precondition(
                f"mise already has a task {code(draft.name)}", hint="give another with --name"
            )
        mise.add(checkout, file, draft)
        _read_back(checkout, file, draft)
        task = added_tasks.leave(checkout, note, draft.name, file)
    Notebook(checkout.caller).decide(id, "adopted", adopted_as=draft.name)
    return task


def remove(checkout: Checkout, task: Applied) -> None:
    """Raises `Precondition`, with what to delete, where mise can't do it."""
    if not added_tasks.is_present(checkout, task):
        return
    by_hand = f"delete the task {code(task.name)} from {task.file} by hand"
    if not added_tasks.is_unchanged(checkout, task):
        raise Precondition(f"{code(task.name)} was edited after jouet added it", hint=by_hand)
    with _editing(checkout, task.file):
        with suppress(subprocesses.NoAnswer):
            mise.remove(checkout, task.file, task.name)
        if added_tasks.is_present(checkout, task):
            raise Precondition(f"`mise tasks rm` is missing or failed, so {by_hand}")


def _to_apply(notebook: Notebook, id: str, note: Note, name: str | None) -> TaskDraft:
    if note.kind != "task":
        raise Usage(f"{id} is not a task", hint=f"`jouet wind show {id}` says how to adopt it")
    if note.repository != notebook.repository:
        raise Precondition(f"{id} is about another repository: {note.repository}")
    if note.state in ("adopted", "dismissed"):
        raise Precondition(f"{id} was {note.state} already", hint="see `jouet task list`")
    if note.task is None:
        raise Precondition(
            f"{id} can't become a task: its steps ran with other arguments each time, or not in the"
            f" transcripts of the last {WINDOW.days} days",
            hint=f"`jouet wind dismiss {id}` drops it",
        )
    draft = note.task if name is None else replace(note.task, name=name)
    if not NAME.fullmatch(draft.name):
        raise Usage(
            f"{code(draft.name)} can't name a task",
            hint="give --name up to 64 letters, digits, `-`, `_` and `:`, a letter or digit first",
        )
    return draft


def _read_back(checkout: Checkout, file: str, draft: TaskDraft) -> None:
    path = (checkout.root / file).resolve()
    ours = (task for task in mise.tasks(checkout) if Path(task.source).resolve() == path)
    steps = [shlex.split(step) for task in ours if task.name == draft.name for step in task.run]
    if steps != [mise.words(draft.run)]:
        raise Failed(
            f"mise did not read {code(draft.name)} back as drafted, so {file} is as it was"
        )


@contextmanager
def _editing(checkout: Checkout, file: str) -> Iterator[None]:
    """One change at a time, and the file as it was if the change fails."""
    path = checkout.root / file
    with locked(checkout.caller.places.state / "tasks.flock", PATIENCE_SECONDS):
        before = path.read_bytes() if path.exists() else None
        try:
            yield
        except BaseException:
            if before is None:
                path.resolve().unlink(missing_ok=True)
            elif path.read_bytes() != before:
                files.replace(path, before)
            raise
