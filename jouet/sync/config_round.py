"""The local half of one try at syncing the config folder. Nothing here touches the network."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from jouet.caller import Caller
from jouet.config_repo import ConfigRepo, arrival, trees
from jouet.config_repo.standing import Standing
from jouet.locks import Busy
from jouet.sync.config_plan import Planner
from jouet.text import printable


class Round(NamedTuple):
    pulled: list[str]
    pushed: tuple[str, ...]
    to_push: str | None
    standing: Standing
    """How things stand once `to_push` is on the remote."""
    head: str | None
    """Our commit, unless a hand edit has already come after the merge."""
    removed: set[str]


def merge(
    config: ConfigRepo, tip: str | None, listed_after: Standing | None, *, dry_run: bool
) -> Round | None:
    """Merge the remote's `tip` into the folder. None means that the remote must be asked again."""
    with config.writing() as writer:
        standing = Standing.read(config.git_dir)
        if tip and tip not in writer.git:
            return None
        # A listing from before another sync on this machine looks just like a rewound remote.
        fresh = listed_after is not None and listed_after.seen == standing.seen
        if not fresh and not trees.descends(writer.git, tip, standing.seen):
            return None
        planner = Planner(writer, tip, standing.holds)
        plan, to_push = planner.plan(), None
        if not dry_run:
            plan, to_push = arrival.carry_out(writer, plan)
        held = {path: hold.why for path, hold in plan.holds.items() if hold.kind != "conflict"}
        refusals = sorted((planner.refusals | held).items())
        refused = tuple(printable(f"{path} is not synced: {why}") for path, why in refusals)
        withheld = tuple(map(printable, writer.recorded.left_out))
        after = Standing(to_push or tip, plan.holds, None, refused, withheld)
        head = None if writer.recorded.commit else writer.head
        moved = (*plan.incoming, *plan.outgoing)
        removed = {path for path in moved if path in plan.moves and not plan.moves[path].merged}
        return Round(plan.incoming, tuple(sorted(plan.outgoing)), to_push, after, head, removed)


def settle(config: ConfigRepo, done: Round) -> None:
    """Note that nothing is left to move, which lets the next sync stop at the remote's listing."""
    with suppress(Busy), config.writing(patience=0) as writer:
        holds = done.standing.holds
        if writer.head == done.head and Standing.read(config.git_dir).holds == holds:
            # What blocks a file, such as a folder's permissions, can pass without a trace.
            blocked = any(hold.kind == "blocked" for hold in holds.values())
            withheld = tuple(map(printable, writer.recorded.left_out))
            mark = None if blocked else config.mark()
            replace(done.standing, mark=mark, withheld=withheld).write(config.git_dir)


def warnings(caller: Caller, pulled: Collection[str]) -> tuple[str, ...]:
    """What is wrong with the files that arrived, now that they are in place."""
    if not pulled:
        return ()
    from jouet.rules import library

    # A new caller reads the settings afresh, and outside any repository.
    caller = caller.at(caller.places.config)
    arrived = {str(caller.places.config / path) for path in pulled}
    found = library.load(caller, write_cache=False)
    arrived |= {rule.path for rule in found.rules if f"rules/{rule.script_file}" in pulled}
    lines = [str(problem) for problem in found.problems if problem.path in arrived]
    lines += (line for line in caller.settings.ignored if line.partition(": ")[0] in arrived)
    return tuple(map(printable, lines))
