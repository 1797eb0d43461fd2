"""Add to a session the lines that its checkpoints show each turn to have written.

A transcript shows only the text that a call spells out. Checkpoints show what any command did.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

import gitstate
from jouet.base.caller import Caller
from jouet.base.places import PRIVATE_STORE
from jouet.base.redact import for_folder, redact
from jouet.base.text import unicode
from jouet.recall import written_lines
from jouet.recall.condense import MAX_FILES
from jouet.recall.record import Remembered, Turn, Written, line_hash
from jouet.snapshots.turns import history
from jouet.store.checkout import Checkout

SAME_START = 60  # The characters by which two copies of a request are compared.


class Checkpoints:
    """Those of one repository. If they can't be read, sessions keep what their transcripts show."""

    def __init__(self, caller: Caller, common_dir: Path) -> None:
        self._by_session: dict[str | None, list[history.Turn]] = defaultdict(list)
        if not (common_dir / PRIVATE_STORE).exists():
            return
        with suppress(gitstate.GitStateError):
            found = gitstate.Repository.find(common_dir, caller.env, git_dir=common_dir)
            self._checkout = Checkout(caller, found.with_private_store(PRIVATE_STORE))
            for recorded in history.agent_turns(self._checkout):
                self._by_session[recorded.session].append(recorded)

    def add_to(self, session: Remembered) -> Remembered:
        turns = list(session.turns)
        known = {id for turn in turns for id in turn.checkpoints}
        for recorded in self._by_session.get(session.id, ()) if turns else ():
            if recorded.id not in known:
                place = _place(turns, recorded)
                with suppress(gitstate.GitStateError), for_folder(session.cwd):
                    turns[place] = self._with(turns[place], recorded)
        return replace(session, turns=tuple(turns))

    def _with(self, turn: Turn, recorded: history.Turn) -> Turn:
        added: dict[str, list[str]] = {}
        removed = Counter[int]()
        edits = history.edits(self._checkout, recorded)
        for edit in islice(edits, MAX_FILES):
            before, after = map(written_lines.lines_of, (edit.before, edit.after))
            added[edit.path] = [after[place] for place in written_lines.added(before, after)]
            removed += Counter(map(line_hash, before)) - Counter(map(line_hash, after))
        written = {each.path: each for each in turn.written}
        for name, lines in added.items():
            path, hashes = redact(unicode(name)), []
            for hash in written_lines.hashes(lines):
                removed[hash] -= 1
                if removed[hash] < 0:  # Otherwise the line only moved, as in a renamed file.
                    hashes.append(hash)
            earlier = written[path].hashes if path in written and written[path].checkpoint else ()
            written[path] = Written(path, (*earlier, *hashes), checkpoint=True)
        return replace(
            turn,
            branch=redact(recorded.branch_after or turn.branch),
            written=tuple(written.values()),
            left_out=turn.left_out + len(recorded.files[MAX_FILES:]),
            checkpoints=(*turn.checkpoints, recorded.id),
        )


def _place(turns: list[Turn], recorded: history.Turn) -> int:
    """Find the turn that was under way. Where a transcript has no times, the request tells."""
    began, start = recorded.started.timestamp(), recorded.request[:SAME_START]
    begun = [place for place, turn in enumerate(turns) if turn.at <= began] or [0]
    return max(begun, key=lambda at: (turns[at].at, turns[at].request.startswith(start), at))
