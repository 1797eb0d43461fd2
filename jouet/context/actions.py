"""Cut a part of the context, or put it back. Each change is a `Preview` before it is applied."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from jouet import agents
from jouet.agents.settings import Switch
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.errors import Precondition, Usage
from jouet.base.locks import locked
from jouet.base.places import Worktree
from jouet.context import decisions
from jouet.context.compression import choosing
from jouet.context.decisions import Decision
from jouet.edits import instruction_sections, reverting, toggle_setting
from jouet.edits.changes import (
    MAX_SETTINGS_BYTES,
    Edit,
    Step,
    Undo,
    digest,
    read_exactly,
    real_path,
    refuse_stale,
)

if TYPE_CHECKING:
    from jouet.context.waste import Action, Row

SETTINGS_KEPT = 32

Reader = Callable[[Path], str | None]


@dataclass(frozen=True, slots=True)
class Preview:
    edits: list[Edit]
    warnings: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    action: Action = "off"
    reverts: int | None = None
    """The number of the decision that this undoes."""

    @property
    def id(self) -> str:
        """It differs once any of the files has changed."""
        states = [(str(edit.path), digest(edit.old), digest(edit.new)) for edit in self.edits]
        return digest(ascii((self.reverts, states)))[:16]

    @property
    def diff(self) -> str:
        """Safe to show: it holds no secret and no control character."""
        return "\n".join(edit.diff for edit in self.edits)


def available(caller: Caller, kind: str, agent: str, name: str, project: Path | str | None) -> bool:
    """Whether the part can be switched off: it isn't off or gone already, and isn't a core tool."""
    try:
        return _switch(caller, kind, agent, name, project) is not None
    except (Precondition, OSError):
        return True  # The preview will say what is wrong with the file.


def preview(
    caller: Caller, rows: Sequence[Row], action: Action, *, read: Reader = read_exactly
) -> Preview:
    """One edit for each file. `read` gives a file's text, to edit another version of it."""
    rows = list({row.key: row for row in rows}.values())
    check(rows, action)
    if action == "off":
        return _switch_off(caller, rows, read)
    if action in choosing.LEVELS:
        # The setting holds in every repository.
        rows = [msgspec.structs.replace(row, project=None) for row in rows]
        return Preview([choosing.edit(caller, rows, action)], [choosing.WARNING], rows, action)
    edits = [
        _cut(caller, path, [row for row in rows if real_path(row.path or "") == path], action, read)
        for path in dict.fromkeys(real_path(row.path or "") for row in rows)
    ]
    return Preview(edits, [], rows, action)


def check(rows: Sequence[Row], action: Action) -> None:
    """Refuse an action that isn't for rows of these kinds."""
    if not rows:
        raise Usage("name at least one row", hint="`jouet context` lists them")
    for row in rows:
        if row.kind == "output" or action in choosing.LEVELS:
            choosing.check(row, action)
            continue
        if row.kind == "section" and action == "off":
            raise Usage(f"{row.name} is a section", hint="add --remove or --shorten")
        if row.kind != "section" and action != "off":
            raise Usage(f"{row.name} is a {row.kind}, and --{action} is for sections")


def _switch_off(caller: Caller, rows: list[Row], read: Reader) -> Preview:
    by_file: dict[Path, list[Switch]] = {}
    warnings = []
    for row in rows:
        switch = _switch(caller, row.kind, row.agent, row.name, row.project)
        if switch is None:
            problem = (
                f"{row.kind} {row.name} is already off or gone, or the agent has no setting for it"
            )
            raise Precondition(problem, hint="`jouet context` shows what can be switched off")
        chosen = by_file.setdefault(real_path(switch.path), [])
        if switch not in chosen:
            chosen.append(switch)
        warnings += [switch.warning, _in_sight_of_git(caller, switch.path)]
        if row.kind == "tool":
            warnings.append(f"the agent will do without {row.name}, even where it would help")
    edits = []
    for path, chosen in by_file.items():
        old = read(path)
        text, steps = old or "", list[Step]()
        for switch in chosen:
            text, step = toggle_setting.flip(
                text, switch.path, switch.keys, switch.value, listed=switch.listed
            )
            steps.append(step)
        edits.append(Edit(path, old, text, steps=tuple(steps)))
    return Preview(edits, list(dict.fromkeys(filter(None, warnings))), rows, "off")


def _cut(caller: Caller, path: Path, rows: list[Row], action: Action, read: Reader) -> Edit:
    old = read(path)
    text, steps = old or "", list[Step]()
    found = {section.title: section for section in instruction_sections.split(text)}
    if missing := [row.name for row in rows if row.name not in found]:
        raise Precondition(f"{path} has no section {missing[0]}", hint="run `jouet context` again")
    # Cutting from the end keeps the offsets of the sections above true.
    for row in sorted(rows, key=lambda row: -found[row.name].start):
        shorter = _shorter(caller, row) if action == "shorten" else ""
        text, step = instruction_sections.cut(text, found[row.name], shorter)
        steps.append(step)
    return Edit(path, old, text, steps=tuple(steps))


def _shorter(caller: Caller, row: Row) -> str:
    from jouet.context import shortening

    if shorter := shortening.ready(caller, row):
        return shorter
    hint = f"`jouet context apply {row.key} --shorten` asks a model for one"
    raise Precondition(f"{row.name} has no shorter text yet", hint=hint)


def _switch(
    caller: Caller, kind: str, agent: str, name: str, project: Path | str | None
) -> Switch | None:
    if not (known := agents.find(agent)):
        return None
    root = Path(project) if project else None
    return known.settings(caller.env).switch(kind, name, root, _settings)


def _settings(path: Path) -> Json:
    return _parsed(read_exactly(path, MAX_SETTINGS_BYTES) or "", path)


# A survey asks about every row, and each answer takes the same few files.
_parsed = lru_cache(SETTINGS_KEPT)(toggle_setting.parse)


def _in_sight_of_git(caller: Caller, path: Path) -> str:
    import gitstate

    if not (worktree := Worktree.around(path.parent)):
        return ""
    repository = gitstate.Repository.find(worktree.root, caller.env)
    if repository.attempt("check-ignore", "--quiet", "--", str(path)).returncode != 1:
        return ""
    return f"git doesn't ignore {path}: if you commit it, the change holds for all who share it"


def revert_preview(caller: Caller, number: int) -> Preview:
    """It has no edits for a dismissal, or where the user has undone the change by hand."""
    decision = decisions.get(caller, number)
    if decision.state == "pending":
        hint = f"`jouet context revert {number}` closes it"
        raise Precondition(f"decision {number} waits in a pull request", hint=hint)
    if not decision.revertible:
        raise Precondition(f"decision {number} is {decision.state} already")
    kept, edits, warnings = _load_undo(caller, number), [], []
    if decision.state == "applied" and not kept:
        raise Precondition(f"nothing is kept on this machine to revert decision {number} with")
    for undo in kept:
        try:
            edit, _ = reverting.revert(undo, _later(caller, number, undo))
        except Precondition as error:
            hint = f"nothing was changed; what was cut is kept in {_undo_file(caller, number)}"
            raise Precondition(error.message, hint=hint) from error
        if edit.new != edit.old:
            edits.append(edit)
            if digest(edit.old) != undo.after:
                warnings.append(f"{edit.path} has changed since, and those changes stay")
    if decision.branch and not edits:
        raise Precondition(
            f"the change of decision {number} isn't in these files", hint="run `git pull` first"
        )
    return Preview(edits, warnings, reverts=number)


def apply(caller: Caller, preview: Preview, *, via: str) -> Decision:
    """Make every edit, or none if a file is no longer as it was previewed."""
    with locked(decisions.folder(caller) / "files.lock", decisions.PATIENCE_SECONDS):
        refuse_stale(preview.edits)
        for edit in preview.edits:
            _check_writable(edit)
        if preview.reverts is not None:
            return _revert(caller, preview.reverts, preview.edits)
        # The way back is on disk before any file is touched, so a kill loses nothing.
        decision = decisions.record(caller, preview.rows, preview.action, via, "unfinished")
        save_undo(caller, decision.number, preview.edits)
        for edit in preview.edits:
            edit.write()
        return decisions.update(caller, decision.number, state="applied")


def dismiss(caller: Caller, rows: Sequence[Row], via: str) -> Decision:
    """Keep `rows` from being suggested for a month."""
    if not rows:
        raise Usage("name at least one row", hint="`jouet context` lists them")
    distinct = list({row.key: row for row in rows}.values())
    return decisions.record(caller, distinct, "dismiss", via, "dismissed")


def _check_writable(edit: Edit) -> None:
    if edit.path.is_symlink():  # The preview followed every link.
        raise Precondition(f"{edit.path} has become a link, so nothing was written")
    folder = next(folder for folder in edit.path.parents if folder.exists())
    if not os.access(folder, os.W_OK):
        raise Precondition(f"{folder} is read-only, so nothing was written")


def _revert(caller: Caller, number: int, edits: list[Edit]) -> Decision:
    if not decisions.get(caller, number).revertible:
        raise Precondition(f"decision {number} is reverted already")
    kept = _load_undo(caller, number)
    redone = [reverting.revert(undo, _later(caller, number, undo))[1] for undo in kept]
    for edit in edits:
        edit.write()
    for later in redone:
        for other, new in later.items():
            undos = [new if old.path == new.path else old for old in _load_undo(caller, other)]
            files.replace(_undo_file(caller, other), msgspec.json.encode(undos))
    for undo in kept:
        for folder in undo.created:
            with suppress(OSError):  # It stays if anything is in it.
                Path(folder).rmdir()
    decision = decisions.update(caller, number, state="reverted", reverted_at=decisions.now(caller))
    _undo_file(caller, number).unlink(missing_ok=True)
    return decision


def _later(caller: Caller, number: int, undo: Undo) -> reverting.Later:
    """Find what the decisions after this one did to the same file, if they still stand."""
    return {
        decision.number: other
        for decision in decisions.load(caller)
        if decision.number > number and decision.state in ("applied", "unfinished")
        for other in _load_undo(caller, decision.number)
        if other.path == undo.path
    }


def save_undo(caller: Caller, number: int, edits: list[Edit]) -> None:
    """Keep what it takes to revert a decision, where only the user can read it."""
    # Whichever decision is the last to leave a file that we made takes it away.
    made = {
        path
        for file in decisions.folder(caller).glob("*.undo")
        for undo in _decode(file)
        for path in undo.created
    }
    undos = [
        Undo(str(edit.path), digest(edit.old), digest(edit.new), edit.steps, _created(edit, made))
        for edit in edits
    ]
    _undo_file(caller, number).touch(mode=0o600)
    files.replace(_undo_file(caller, number), msgspec.json.encode(undos))


def _load_undo(caller: Caller, number: int) -> list[Undo]:
    """Nothing for a decision that touched no file."""
    return _decode(_undo_file(caller, number))


def _undo_file(caller: Caller, number: int) -> Path:
    return decisions.folder(caller) / f"{number}.undo"


def _decode(file: Path) -> list[Undo]:
    try:
        return msgspec.json.decode(file.read_bytes() or b"[]", type=list[Undo])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise Precondition(f"{file} is damaged: {error}", hint="correct or remove it") from error


def _created(edit: Edit, made: set[str]) -> tuple[str, ...]:
    paths = (edit.path, *edit.path.parents)
    return tuple(str(path) for path in paths if str(path) in made or not path.exists())
