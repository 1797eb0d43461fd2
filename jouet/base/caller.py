"""Describe who is calling jouet: their folder, environment, process and clock.

An entry point makes one `Caller`, and features read nothing global.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from jouet.base import user_wrappers
from jouet.base.places import GIT_PLACES, Places, Worktree
from jouet.base.settings import SHELL_WRAPPERS, Settings


class Caller:
    served: ClassVar[Caller | None] = None
    """The one whom this process now works for."""

    def __init__(
        self, cwd: Path, env: Mapping[str, str], pid: int, clock: Callable[[], float] = time.time
    ) -> None:
        self.cwd = cwd
        self.env = env
        self.pid = pid
        self.clock = clock

    @classmethod
    def this_process(cls) -> Caller:
        return cls(Path.cwd(), dict(os.environ), os.getpid())

    def serve(self) -> Caller:
        """From now on, parse commands with this caller's wrappers and redact with their rules."""
        Caller.served = self
        user_wrappers.use(self.settings[SHELL_WRAPPERS])
        return self

    def at(self, cwd: Path) -> Caller:
        """The same caller in another folder, with its settings read afresh."""
        env = self.env
        if any(map(env.get, GIT_PLACES)):
            # They name this worktree's repository, and say nothing about any other.
            env = {name: value for name, value in env.items() if name not in GIT_PLACES}
            here, is_same = self.worktree, Worktree.around(cwd) == Worktree.around(self.cwd)
            if here and (cwd == self.cwd or (is_same and cwd.is_relative_to(here.root))):
                env |= {"GIT_DIR": str(here.git_dir), "GIT_WORK_TREE": str(here.root)}
        return Caller(cwd, env, self.pid, self.clock)

    @cached_property
    def places(self) -> Places:
        return Places.of(self.env)

    @cached_property
    def worktree(self) -> Worktree | None:
        return Worktree.seen_from(self.cwd, self.env)

    @cached_property
    def settings(self) -> Settings:
        root = self.worktree.root if self.worktree else None
        return Settings(self.places.config, root, self.env)
