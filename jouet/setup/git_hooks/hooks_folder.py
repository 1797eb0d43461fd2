"""Find where git looks for a repository's hooks."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.store.checkout import Checkout

OWNER = "git"  # What a plan's changes name in place of an agent.
HOOKS = ("post-checkout", "post-commit", "post-merge", "post-rewrite", "pre-push")


@dataclass(frozen=True, slots=True)
class Site:
    root: Path
    default: Path
    """The git dir's own folder of hooks."""
    folder: Path
    """The one in use, which `core.hooksPath` may have moved."""
    everywhere: bool
    """Whether the user's other repositories run the hooks in `folder` too."""

    @classmethod
    def of(cls, caller: Caller) -> Site:
        repository = Checkout.of(caller).repository
        question = ("config", "--show-scope", "--type=path", "--default=", "core.hooksPath")
        answer = os.fsdecode(repository.git(*question)).removesuffix("\n")
        scope, _, path = answer.partition("\t")
        root, default = repository.worktree or repository.git_dir, repository.common_dir / "hooks"
        everywhere = scope in ("global", "system") and os.path.isabs(path)
        folder = root / path if path else default
        return cls(root, default.resolve(), folder.resolve(), everywhere)

    @property
    def moved(self) -> bool:
        return self.folder != self.default

    @property
    def husky(self) -> Path | None:
        """The folder of husky's scripts, which git reaches through stubs in its subfolder `_`."""
        if self.folder.name == "_":
            return self.folder.parent
        usual = self.root / ".husky"
        return usual if usual.is_dir() and not self.moved else None


def may_be_committed(folder: Path) -> bool:
    around = Worktree.around(folder)
    return around is not None and not folder.is_relative_to(around.common_dir.resolve())
