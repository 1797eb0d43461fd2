"""List the background tasks: what each does, what starts it, how often, and under which lock.

Hooks import this, so a task's function is named here and loaded only in the task's own process.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from jouet import agents, recall
from jouet.background import steps
from jouet.base import settings
from jouet.base.caller import Caller
from jouet.context.weekly import session_start
from jouet.notes.learning import background as learning
from jouet.store import private_store
from jouet.sync import background as sync
from jouet.wind import review, scan_ledger

MINUTE, HOUR, DAY = 60, 3600, 86_400
LEARN_SECONDS = 600  # `learning_is_due` in git.sh has this and the stamp's name too.
STORE_CHECK_SECONDS = 600


class Task(NamedTuple):
    """Each function here is given the caller, and with `of_transcript` the transcript as well."""

    work: str
    """The function that does it, as `module:name`."""
    on: tuple[str, ...] = ()
    """What starts it: kinds of hook event, or `commit` for git's hooks. Code may also name it."""
    switches: tuple[settings.Setting[bool], ...] = ()
    """The settings that must be on."""
    wanted: Callable[..., object] | None = None
    """This is asked at each event, so it must be cheap."""
    every: float | Callable[[Caller], float] = 0
    """The least number of seconds between two starts that have the same stamp."""
    stamp: Callable[..., Path] | None = None
    """The file with the time of the last start. By default, `NAME.turn` in the state folder."""
    has_work: Callable[..., object] | None = None
    """This is asked once in each interval. It may do a little work itself, to spare a process."""
    lock: Callable[[Caller], Path] | None = None
    """While one process holds this, one more for each stamp waits, and any others exit."""
    patience: float = 0
    """The longest wait for the lock, in seconds."""
    of_transcript: bool = False


def in_state(name: str) -> Callable[[Caller], Path]:
    return lambda caller: caller.places.state / name


def in_git_dir(name: str, *, of_worktree: bool = False) -> Callable[[Caller], Path]:
    def path(caller: Caller) -> Path:
        assert caller.worktree
        git_dir = caller.worktree.git_dir if of_worktree else caller.worktree.common_dir
        return git_dir / "jouet" / name

    return path


def _review_stamp(caller: Caller, transcript: Path) -> Path:
    return caller.places.state / review.TURNS / f"{crc32(os.fsencode(transcript)):08x}"


TASKS = {
    "wind": Task(
        "jouet.wind.winding:wind",
        on=("session-start", "stop"),
        switches=(settings.WIND,),
        wanted=scan_ledger.has_news,
        every=MINUTE,
        has_work=steps.wind_briefly,
        lock=in_state(steps.WIND_LOCK),
    ),
    "review": Task(
        "jouet.wind.review.suggesting:consider",
        on=("stop",),
        switches=(settings.WIND, settings.WIND_REVIEW),
        wanted=lambda _, transcript: transcript.is_file() and transcript.stat().st_size,
        every=10 * MINUTE,
        stamp=_review_stamp,
        has_work=steps.consider_review_if_small,
        of_transcript=True,
    ),
    "instructions": Task(
        "jouet.wind.repeated_instructions:take_notes",
        on=("session-end",),
        switches=(settings.WIND, settings.WIND_INSTRUCTIONS),
        wanted=lambda _, transcript: transcript.is_file(),
        every=DAY,
        of_transcript=True,
    ),
    "memories": Task(
        "jouet.cli.wind.memories:record_findings",  # It needs the command line's table of commands.
        on=("stop",),
        switches=(settings.WIND, settings.WIND_MEMORIES),
        every=DAY,
        stamp=in_state("wind-memories.turn"),
        has_work=lambda caller: agents.any_memory(caller.env),
    ),
    "share": Task(
        "jouet.wind.share.ready:ideas",
        on=("session-start",),
        switches=(settings.WIND, settings.SHARE_CONTRIBUTE),
        every=HOUR,
        stamp=in_state("share/turn"),
    ),
    "suggestion": Task(
        "jouet.context.weekly.offer:prepare",
        on=("session-start",),
        switches=(settings.CONTEXT_SUGGEST,),
        wanted=session_start.needs_preparing,
        every=DAY,
        stamp=lambda caller: session_start.prepared(caller).with_suffix(".turn"),
        lock=in_state("weekly/prepared.lock"),
        patience=2 * MINUTE,
    ),
    "learn": Task(
        "jouet.background.steps:learn",
        on=("prompt", "session-end", "commit"),
        wanted=learning.is_on,
        every=LEARN_SECONDS,
        stamp=in_git_dir("learning.turn", of_worktree=True),
    ),
    "distill": Task(
        "jouet.background.steps:learn",
        on=("session-end",),
        switches=(settings.LEARN_SESSIONS,),
        wanted=lambda caller, _: learning.is_on(caller),
        of_transcript=True,
    ),
    "skills-by-file": Task(
        "jouet.notes.learning.skills.past_use:recount",
        on=("session-start",),
        switches=(settings.NOTES, settings.NOTES_SUGGEST_SKILLS),
        wanted=lambda caller: caller.worktree,
        every=DAY,
        stamp=in_git_dir("skills-by-file.turn"),
    ),
    "index": Task("jouet.notes.index_update:finish"),
    "recall": Task(
        "jouet.recall.catch_up:in_background",
        on=("session-start", "stop", "session-end"),
        switches=(settings.RECALL, settings.RECALL_BACKGROUND),
        every=recall.CATCH_UP_SECONDS,
        stamp=in_state(recall.CATCH_UP_STAMP),
        lock=in_state("recall.lock"),
        patience=10 * MINUTE,
    ),
    "sync": Task(
        "jouet.sync.run:sync_in_background",
        on=("session-start", "session-end", "commit"),
        # Unlike a switch, this holds while a settings file is broken. A sync may bring the fix.
        wanted=lambda caller: caller.settings[settings.SYNC_BACKGROUND],
        every=lambda caller: caller.settings[settings.SYNC_EVERY_MINUTES] * MINUTE,
        stamp=lambda caller: sync.folder(caller) / "sync.turn",
        has_work=sync.is_set_up,
        lock=in_state("sync.flock"),
        patience=10 * MINUTE,
    ),
    "store-check": Task(
        "jouet.store.private_store:keep_findings",
        on=("session-start",),
        wanted=lambda caller: os.path.lexists(private_store.folder(caller) or ""),
        every=STORE_CHECK_SECONDS,
        stamp=in_git_dir("check.turn"),
    ),
    "pack": Task(
        "jouet.store.private_store:pack",
        on=("session-start", "stop", "commit"),
        wanted=private_store.needs_packing,
        every=10 * MINUTE,
        stamp=in_git_dir("packing.turn"),
    ),
    "upkeep": Task(
        "jouet.background.steps:after_commit",
        stamp=in_git_dir("upkeep.turn"),
        lock=in_git_dir("upkeep.lock"),
        patience=MINUTE,
    ),
}
