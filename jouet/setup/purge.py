"""Remove every trace of jouet from one repository."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jouet.base.errors import Precondition
from jouet.base.text import count, some, unicode
from jouet.jobs import store as jobs
from jouet.notes import index_update
from jouet.setup import git_hooks, hooks
from jouet.setup.plan import Plan
from jouet.store.checkout import NAMESPACE, Checkout

IN_A_GIT_DIR = (
    *("jouet", "gitstate-merged", "gitstate-restore"),
    *("gitstate.flock", "gitstate-sync.flock", "gitstate-restore.flock"),
    *("gitstate-store.flock", "gitstate-packing.flock"),
)


@dataclass(frozen=True, slots=True)
class Traces:
    checkout: Checkout
    refs: list[str]
    paths: list[Path]
    plans: list[Plan]

    @classmethod
    def find(cls, checkout: Checkout) -> Traces:
        if running := [job.label for job in jobs.of_repository(checkout) if job.state == "running"]:
            raise Precondition(f"jobs are running: {some(running)}", hint="`jouet job stop` them")
        caller, common = checkout.caller, checkout.repository.common_dir
        refs = checkout.repository.git("for-each-ref", "--format=%(refname)", f"{NAMESPACE}/")
        git_dirs = [common, *common.glob("worktrees/*")]
        paths = [git_dir / name for git_dir in git_dirs for name in IN_A_GIT_DIR]
        paths += index_update.files(caller) if caller.worktree else []
        plans = [git_hooks.plan_uninstall(caller)] if caller.worktree else []
        if caller.worktree and caller.worktree.root.resolve() != caller.places.home.resolve():
            plans.append(hooks.plan_uninstall(caller, [], project=True))
        return cls(checkout, os.fsdecode(refs).split(), list(filter(Path.exists, paths)), plans)

    @property
    def edited(self) -> list[Path]:
        return [change.path for plan in self.plans for change in plan.changes]

    def listing(self) -> Iterator[str]:
        """Say what would go, a line for each folder, named from the top of the repository."""
        repository = self.checkout.repository
        top = repository.worktree or repository.common_dir
        if self.refs:
            yield f"to delete: {count(len(self.refs), 'ref')} under {NAMESPACE}/"
        for verb, paths in (("to delete", self.paths), ("to take jouet out of", self.edited)):
            for folder in dict.fromkeys(path.parent for path in paths):
                names = [unicode(path.name) for path in paths if path.parent == folder]
                shown = folder.relative_to(top) if folder.is_relative_to(top) else folder
                yield f"{verb}, in {unicode(shown)}/: {', '.join(names)}"

    def will_return(self) -> bool:
        """Whether an agent still has hooks, which write here again."""
        from jouet.setup import doctor

        return any(
            one.installed or one.plugin for one in doctor.examine(self.checkout.caller).agents
        )

    def remove(self) -> None:
        for plan in self.plans:
            plan.apply(plan.changes)
        repository = self.checkout.repository
        deletions = os.fsencode("".join(f"delete {ref}\n" for ref in self.refs))
        unhooked = ("-c", f"core.hooksPath={os.devnull}")
        repository.git(*unhooked, "update-ref", "--no-deref", "--stdin", stdin=deletions)
        for path in self.paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        # git leaves the folders of deleted refs behind.
        shutil.rmtree(repository.common_dir / NAMESPACE, ignore_errors=True)
