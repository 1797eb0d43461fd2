"""Make the rows of skills, servers, plugins, built-in tools and tool output."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.text import unicode
from jouet.context.measuring import Measured
from jouet.context.waste import Kind, Part, Row, Tally, judge, key_of

OUR_SERVER = ("server", "jouet")


class Parts:
    def __init__(self, caller: Caller, sessions: list[Measured], project: Path | None) -> None:
        self.caller = caller
        self.root_of = cache(lambda cwd: project or _root(cwd))
        latest = {
            (one.agent, self.root_of(one.cwd)): one.id
            for one in sorted(sessions, key=lambda one: one.started)
            if one.days and not one.parent
        }
        self.latest = set(latest.values())

    def row(self, part: Part, tally: Tally) -> Row:
        from jouet.context import actions
        from jouet.context.compression import choosing

        kind, agent, name = part
        roots = {self.root_of(one.session.cwd) for one in tally.carriers}
        root = roots.pop() if len(roots) == 1 else None
        row = replace(sized(cast(Kind, kind), agent, name, tally), project=root and unicode(root))
        if kind == "output":
            judged = judge(replace(row, actions=choosing.levels_for(row)), tally.carriers)
            # Compression saves too little to be suggested, so no row needs a reason for that.
            return judged if judged.needed is None else replace(judged, suggested=False, why="")
        if (kind, name) == OUR_SERVER:
            return judge(row, tally.carriers, "it is jouet's own")
        if not actions.available(self.caller, kind, agent, name, root):
            return judge(row, tally.carriers, "already off, or the agent has no setting for it")
        current = any(one.family in self.latest for one in tally.carriers)
        objection = "" if current else "the latest session no longer loaded it"
        return judge(replace(row, actions=("off",)), tally.carriers, objection)


def sized(kind: Kind, agent: str, name: str, tally: Tally) -> Row:
    return Row(
        key_of(kind, agent, name),
        kind,
        name,
        agent,
        about=tally.about,
        per_prompt=round(tally.tokens / tally.prompts),
        prompts=tally.prompts,
        window=tally.tokens,
        cost=tally.cost,
        estimated=not tally.exact,
    )


def _root(cwd: str | None) -> Path | None:
    worktree = Worktree.around(Path(cwd)) if cwd else None
    return worktree.root if worktree else None
