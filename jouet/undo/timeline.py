"""List a worktree's turns, those still open too, and show what one of them changed."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from gitstate.snapshots.changesets import Changeset
from gitstate.snapshots.manifest import SYMLINK, Item
from jouet.base import text
from jouet.base.errors import NotFound, Precondition
from jouet.base.records import full_id
from jouet.base.redact import redact
from jouet.base.text import count, printable, unicode
from jouet.snapshots.turns import recording
from jouet.snapshots.turns.history import undone_paths
from jouet.snapshots.turns.open_turns import OpenTurn
from jouet.snapshots.turns.record import File, Turn, Turns
from jouet.store.checkout import Checkout

MAX_DIFF_BYTES = 300_000
LIST_HINT = "`jouet undo --list` shows the turns"
NONE_YET = "no agent has changed a file here yet; if one has, `jouet doctor` checks the hooks"


@dataclass(frozen=True, slots=True)
class Entry:
    """A turn as people and scripts are shown it."""

    id: str
    started: datetime
    agent: str
    session_id: str
    request: str
    branch: str | None
    files: tuple[File, ...]
    unexplained: tuple[File, ...]
    not_saved: tuple[str, ...]
    undone: tuple[str, ...]
    undoes: str | None
    gap: str | None
    unfinished: bool
    worktree: str

    @property
    def title(self) -> str:
        first_line = self.request.strip().partition("\n")[0]
        return f"Undo of {self.undoes}" if self.undoes else first_line or "(request not known)"

    @property
    def diffstat(self) -> str:
        if self.gap:
            return f"no checkpoint: {self.gap}"
        added, removed = sum(f.added for f in self.files), sum(f.removed for f in self.files)
        return f"{count(len(self.files), 'file')} +{added} -{removed}"

    @property
    def remarks(self) -> list[str]:
        said = {
            "undone" if len(self.undone) >= len(self.files) else "partly undone": self.undone,
            "unfinished": self.unfinished,
            f"{len(self.unexplained)} unexplained": self.unexplained,
            f"{len(self.not_saved)} not saved": self.not_saved,
        }
        return [remark for remark, holds in said.items() if holds]


class Timeline:
    """Reading it changes nothing, so an open turn is compared with the worktree as it is now."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.store = checkout, Turns(checkout)
        stored = self.store.changesets.ids()
        self._turns = {turn.id: turn for turn in self.store.all()}
        self.damaged = sorted(map(unicode, stored - self._turns.keys()))
        """The ids of the turns that can't be read."""
        self.open: dict[str, OpenTurn] = {}
        self._open_changes: dict[str, Changeset | None] = {}
        self._here = recording.git_dir_of(checkout)
        for turn in OpenTurn.every(checkout.repository.common_dir):
            facts = turn.facts()
            if facts and facts.id not in self._turns:
                is_wanted = facts.git_dir == self._here
                if is_wanted and (found := recording.so_far(checkout, turn, facts)):
                    self._turns[facts.id], self._open_changes[facts.id] = found
                    self.open[facts.id] = turn
        self._turns = dict(sorted(self._turns.items(), key=lambda pair: pair[1].started))
        self.undone = undone_paths(list(self._turns.values()))

    def here(self) -> list[Turn]:
        """Return this worktree's turns, newest first."""
        return [turn for turn in reversed(self._turns.values()) if self.is_here(turn)]

    def everywhere(self) -> list[Turn]:
        return list(reversed(self._turns.values()))

    def is_here(self, turn: Turn) -> bool:
        return turn.git_dir == self._here

    def is_back_before(self, turn: Turn) -> bool:
        """Tell whether a switch or a pull that the turn made has been taken back since."""
        if turn.branch_before and turn.branch_before != turn.branch_after:
            return self.checkout.repository.current_branch() == turn.branch_before
        return self.checkout.repository.resolve("HEAD") == turn.head_before

    def has_commits_elsewhere(self, turn: Turn) -> bool:
        """Tell whether the turn moved HEAD and ended on a branch that isn't checked out now."""
        repository, branch = self.checkout.repository, turn.branch_after
        if turn.head_before == turn.head_after or branch in (None, repository.current_branch()):
            return False
        return bool(repository.resolve(f"refs/heads/{branch}"))

    def find(self, prefix: str) -> Turn:
        id = full_id([*self._turns, *self.damaged], prefix)
        if id is None:
            raise NotFound(f"there is no turn {printable(unicode(prefix))}", hint=LIST_HINT)
        if id not in self._turns:
            raise Precondition(f"turn {id} is damaged, and can't be undone", hint=LIST_HINT)
        return self._turns[id]

    def last(self) -> Turn:
        """Return an agent's latest turn here that has something left to undo, or may have."""
        head = self.checkout.repository.resolve("HEAD")
        for turn in self.here():
            undone = self.undone[turn.id]
            has_moved = turn.moved_by or turn.branch_before != turn.branch_after
            has_moved = has_moved or turn.head_before not in (turn.head_after, head)
            is_unclear = turn.gap or turn.not_saved or turn.unfinished or has_moved
            is_left = any(file.path not in undone for file in turn.files)
            if not turn.undoes and (is_left or (is_unclear and not turn.files and not undone)):
                return turn
        hint = LIST_HINT if self.here() else NONE_YET
        raise NotFound("there is no turn to undo in this worktree", hint=hint)

    def entry(self, turn: Turn) -> Entry:
        def readable(files: tuple[File, ...]) -> tuple[File, ...]:
            return tuple(replace(file, path=unicode(file.path)) for file in files)

        branch = turn.branch_after and unicode(turn.branch_after)
        return Entry(
            *(turn.id, turn.started, turn.agent, turn.session, turn.request, branch),
            *(readable(turn.files), readable(turn.unexplained)),
            not_saved=tuple(map(unicode, turn.not_saved)),
            undone=tuple(map(unicode, sorted(self.undone[turn.id]))),
            undoes=turn.undoes,
            gap=turn.gap,
            unfinished=turn.unfinished,
            worktree=unicode(turn.worktree),
        )

    def changeset(self, turn: Turn) -> Changeset:
        if turn.gap:
            hint = "`jouet snapshots` may have its files, and `jouet undo ID` undoes another turn"
            raise Precondition(f"turn {turn.id} has no checkpoint: {turn.gap}", hint=hint)
        try:
            return self._open_changes.get(turn.id) or self.store.changesets.get(turn.id)
        except KeyError:
            raise NotFound(f"turn {turn.id} has just been dropped", hint=LIST_HINT) from None

    def diff(self, turn: Turn, paths: Collection[str]) -> str:
        """Return what the turn did to these paths. It is redacted, and so can't be applied."""
        changeset = self.changeset(turn)
        pairs = (pair for pair in changeset.pairs() if pair[0].path in paths)
        return "\n".join(part for pair in pairs for part in _diff(changeset, *pair))


def _diff(changeset: Changeset, old: Item, new: Item) -> Iterator[str]:
    name = printable(unicode(old.path))
    before, after = (changeset.content(side) or b"" for side in (old, new))
    if old.file and new.file and _mode(old) != _mode(new):
        yield f"{name}: mode {_mode(old)} became {_mode(new)}"
    if before == after:
        if bool(old.file) != bool(new.file):
            yield f"{name}: an empty file was {'added' if new.file else 'deleted'}"
        elif old.staged != new.staged:
            yield f"{name}: what is staged changed"
    elif b"\0" in before or b"\0" in after or max(len(before), len(after)) > MAX_DIFF_BYTES:
        yield f"{name}: binary or large, {len(before):,} bytes became {len(after):,}"
    else:
        sides = (redact(data.decode(errors="replace")).splitlines() for data in (before, after))
        old_lines, new_lines = sides
        names = (f"a/{name}" if old.file else "/dev/null", f"b/{name}" if new.file else "/dev/null")
        shown = text.diff(old_lines, new_lines, *names)
        yield shown or f"{name}: only line ends or a secret changed"


def _mode(item: Item) -> str:
    return "symlink" if item.file and item.file.mode == SYMLINK else f"{item.permissions:o}"
