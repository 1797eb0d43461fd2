"""List and settle the config files that two machines changed in ways that don't merge."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.records import Record
from jouet.base.text import diff, some
from jouet.store.config_repo import ConfigRepo, tracked
from jouet.store.config_repo.sync_state import Hold, Standing

if TYPE_CHECKING:
    from jouet.store.config_repo.writer import Writer

Choice = Literal["ours", "theirs", "edited"]

MARKER = re.compile(rb"(?m)^(?:<{7}|>{7}) ")


class Conflict(Record, frozen=True):
    path: str
    why: str
    diff: str
    """From the version in force here to the remote's."""
    draft: str
    """A copy outside the config folder that holds both versions, to be edited."""


def paths(caller: Caller) -> list[str]:
    """The conflicts as of the last sync. This reads one small file."""
    holds = Standing.read(ConfigRepo(caller).git_dir).holds
    return sorted(path for path, hold in holds.items() if hold.kind == "conflict")


def describe(caller: Caller, file: str | None = None) -> list[Conflict]:
    with ConfigRepo(caller).writing() as writer:
        holds = Standing.read(writer.git_dir).holds
        chosen = [_named(caller, file)] if file else paths(caller)
        return [_Versions(writer, path, holds[path]).describe() for path in chosen]


def resolve(caller: Caller, file: str | None, choice: Choice) -> str:
    """Settle one conflict and return its path. The next sync shares the outcome."""
    from jouet.store.config_repo import apply_merge

    with ConfigRepo(caller).writing() as writer:
        path, standing = _named(caller, file), Standing.read(writer.git_dir)
        versions = _Versions(writer, path, standing.holds[path])
        if why := apply_merge.obstacle(writer.folder / path, versions.our_id):
            hint = "; ".join(writer.recorded.left_out) or None
            raise Precondition(f"{path} can't be settled yet: {why}", hint=hint)
        content = versions.chosen(choice)
        if content is None:
            apply_merge.put(writer.folder / path, None)
            writer.catch_up()
        elif content != versions.ours:
            why = f"Settled a sync conflict with --{choice}."
            writer.change({path: content}, who=writer.login, what=f"Resolve {path}", why=why)
        # With the hold gone, the remote's version counts as the one that ours was made from.
        holds = {other: hold for other, hold in standing.holds.items() if other != path}
        Standing(standing.seen, holds).write(writer.git_dir)
        if choice == "edited":
            versions.draft.unlink(missing_ok=True)
    return path


def _named(caller: Caller, file: str | None) -> str:
    known = paths(caller)
    if not known:
        raise NotFound("no file is in conflict")
    found = [path for path in known if file is None or _is_called(caller, path, file)]
    if len(found) == 1 or file in found:
        return file if file and file in found else found[0]
    if found:
        raise Usage(f"name one of {some(found)}")
    raise NotFound(f"{file} is not in conflict", hint=f"these are: {some(known)}")


def _is_called(caller: Caller, path: str, file: str) -> bool:
    same_file = (caller.cwd / file).resolve() == (caller.places.config / path).resolve()
    return same_file or file in (path, Path(path).name, Path(path).stem)


class _Versions:
    def __init__(self, writer: Writer, path: str, hold: Hold) -> None:
        from jouet.store.config_repo.writer import content, ids

        self.git, self.path, self.hold = writer.git, path, hold
        self.our_id = ids(writer.git, writer.head).get(path)
        self.base, self.ours, self.theirs = (
            content(writer.git, blob) for blob in (hold.base, self.our_id, hold.theirs)
        )
        # A draft belongs to these two versions, so a stale one can't undo a later edit.
        pair = "-".join((blob or "none")[:8] for blob in (self.our_id, hold.theirs))
        self.draft = writer.git_dir.parent / "conflicts" / pair / path

    def describe(self) -> Conflict:
        if not self.draft.exists():
            files.replace(self.draft, self._marked())
        ours, theirs = (_text(side).splitlines() for side in (self.ours, self.theirs))
        changes = diff(ours, theirs, "ours", "theirs")
        return Conflict(self.path, self.hold.why, changes, str(self.draft))

    def chosen(self, choice: Choice) -> bytes | None:
        from jouet.sync import config_files

        if choice == "ours":
            content = self.ours
        else:
            content = self.theirs if choice == "theirs" else self._edited()
        if content is None:
            return None
        try:
            tracked.admit(self.path, content)
        except tracked.Unfit as reason:
            raise Precondition(f"that version of {self.path} can't be used: {reason}") from reason
        if choice == "edited" and MARKER.search(content):
            raise Precondition(f"your edit of {self.path} still has conflict markers")
        if why := config_files.flaw(self.path, content):
            raise Precondition(f"that version of {self.path} doesn't load: {why}")
        return content

    def _edited(self) -> bytes | None:
        if self.draft.exists() and (content := self.draft.read_bytes()) != self._marked():
            return content
        if self.our_id != self.hold.ours:
            return self.ours
        hint = f"edit it, or {self.describe().draft}, which holds both versions"
        raise Precondition(f"{self.path} has not been edited since the conflict", hint=hint)

    def _marked(self) -> bytes:
        from jouet.sync import config_files

        if self.ours is None or self.theirs is None:
            return self.ours or self.theirs or b""
        sides = (_text(side).encode() for side in (self.base, self.ours, self.theirs))
        return config_files.by_lines(self.git, *sides)[1].encode()


def _text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace")
