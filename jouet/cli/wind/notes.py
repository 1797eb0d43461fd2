"""Implement `jouet wind` alone, and `show`, `adopt`, `dismiss`, `effect` and `import`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from jouet.base.text import count, printable
from jouet.cli import here, output
from jouet.cli.output import Table, progress, show, warn
from jouet.cli.session_options import Project, Since

if TYPE_CHECKING:
    from jouet.wind.importing import Imported
    from jouet.wind.note import Note

COLUMNS = ("kind", "name", "adopted", "before", "after", "verdict")


def effect() -> None:
    """Show how often each rule's and task's pattern occurred, before and after it was adopted."""
    from jouet.wind.before_and_after import measure
    from jouet.wind.rule_statistics import WINDOW_CALLS

    effects = measure(here.caller())
    rows = [
        (e.kind, e.name, f"{e.adopted.astimezone():%Y-%m-%d}", e.before, e.after, e.verdict)
        for e in effects
    ]
    show(
        {"effects": effects, "window_calls": WINDOW_CALLS},
        f"Per 100 shell calls, before and after, in the last {WINDOW_CALLS:,} calls." * bool(rows),
        Table(COLUMNS, rows, "No rule or task has been adopted yet."),
    )


def import_sessions(since: Since = None, project: Project = None) -> None:
    """Add the shapes of past sessions' commands to the ledger, once each."""
    from jouet.sessions import catalog
    from jouet.wind import importing

    caller = here.caller()
    transcripts = catalog.find(caller, since=since, project=project, subagents=True)
    done = importing.run(caller, transcripts, progress)
    show(done, report(done))


def report(done: Imported) -> str:
    """Warn of what was left out, and return the summary."""
    warn(*done.problems)
    if not done.transcripts:
        return "There are no transcripts to import."
    parts = [f"Imported {count(done.added, 'call')} from {count(done.transcripts, 'transcript')}"]
    parts += [f"{done.known} already in the ledger"] * bool(done.known)
    parts += [f"{done.not_run} refused, denied or unfinished"] * bool(done.not_run)
    return "; ".join(parts) + "."


Id = Annotated[str, Argument(metavar="ID", help="Such as n1, as `jouet wind` lists it.")]
NEXT_STEP = "`jouet wind show ID` prints a note, and how to adopt it."


def wind(
    context: Context,
    everything: Annotated[
        bool, Option("--all", help="Also those that are no longer, or not here, suggested.")
    ] = False,
) -> None:
    """Read what is new in the ledger, and list the notes that are pending."""
    if context.invoked_subcommand:
        return
    from jouet.wind import repeated_instructions, winding
    from jouet.wind.kinds import has_mise
    from jouet.wind.notebook import Notebook

    caller = here.caller()
    promoted = winding.wind(caller).promoted
    repeated_instructions.take_notes(caller)
    notebook = Notebook(caller)
    known = notebook.all(everywhere=everything)
    notes = {notebook.id_of(n): n for n in known if everything or notebook.is_suggested(n)}
    warn(*notebook.damaged())
    tasks = sum(note.kind == "task" and note.state == "pending" for note in known)
    if tasks and not (everything or has_mise(caller)):
        hidden = count(tasks, "suggested task")
        warn(f"left out {hidden}, since mise is not installed; `jouet wind --all` lists them")
    rows = [(id, note.state, note.noticed, note.repository) for id, note in notes.items()]
    output.show(
        {"notes": [_document(id, note) for id, note in notes.items()], "promoted": promoted},
        *(f"Promoted {name}, which now denies." for name in promoted),
        Table(("id", "state", "noticed", "repository"), rows, "No notes are pending."),
        NEXT_STEP if notes else "",
    )


def show_note(id: Id) -> None:
    """Print a note: what was noticed, and the draft."""
    from jouet.wind.notebook import Notebook

    note = Notebook(here.caller()).get(id)
    output.show(_document(id, note), "\n".join(map(printable, _description(id, note))))


def adopt(id: Id) -> None:
    """Mark a note as done. For a rule or a task, name the command that adopts it."""
    from jouet.wind import decisions
    from jouet.wind.kinds import step_by_hand
    from jouet.wind.notebook import Notebook

    note = decisions.adopt(Notebook(here.caller()), id)
    step = step_by_hand(note)
    left = f"That changes no file, so if you haven't yet, {printable(step)}." if step else ""
    output.show(_document(id, note), f"Adopted {id}.", left)


def dismiss(id: Id) -> None:
    """Drop a note. Its pattern is never suggested again."""
    from jouet.wind import decisions
    from jouet.wind.notebook import Notebook

    note = decisions.dismiss(Notebook(here.caller()), id)
    output.show(_document(id, note), f"Dismissed {id}.")


def _document(id: str, note: Note) -> dict[str, Any]:
    from msgspec.structs import asdict

    return {"id": id, **asdict(note)}


def _description(id: str, note: Note) -> Iterator[str]:
    from jouet.wind.kinds import KINDS, TASK_FILES, step_by_hand

    state = f"adopted as {note.adopted_as}" if note.adopted_as else note.state
    yield f"{id} ({note.kind}, {state}): {note.noticed}"
    seen = f"{count(note.count, 'time')} in {count(note.sessions, 'session')}"
    place = f", in {note.repository}" if note.repository else ""
    after = f", after {seen}" if note.count else ""
    yield f"Noted on {note.created.astimezone():%Y-%m-%d}{after}{place}."
    if note.memory:
        yield f"Memory: {note.memory}"
    if draft := note.draft:
        for suffix, text in (("toml", draft.toml), ("lua", draft.lua)):
            if text:
                yield from ("", f"# {draft.name}.{suffix}", *text.rstrip().split("\n"))
    if task := note.task:
        yield from ("", f"Task {task.name}: {task.run}", *task.evidence)
        yield f"jouet suggests {task.file} ({TASK_FILES[task.file]}): {task.why}"
    if proposal := note.proposal:
        spans = ", ".join((f"session {proposal.session}", *proposal.evidence))
        yield f"Kind {proposal.kind}, scope {proposal.scope}, from {spans}."
        yield from [f"Memory: {proposal.target}"] * bool(proposal.target)
        yield from ("", "Why:", *proposal.why.splitlines())
        yield from ("", "Draft:", *proposal.draft.expandtabs(4).splitlines())
    if note.state != "adopted":
        first = f"{step}, then mark it done with " if (step := step_by_hand(note)) else ""
        yield from ("", f"To adopt it: {first}`{KINDS[note.kind].adopter(id, note)}`")
