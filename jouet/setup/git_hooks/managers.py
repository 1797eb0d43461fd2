"""Find jouet's entries in the settings of lefthook and pre-commit, and take them out.

Setup adds none, because a manager that runs at more of git's hooks disturbs the whole team:
pre-commit runs their other hooks there too, and lefthook prints a banner. Version 0.2.0 added them.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jouet.setup.git_hooks.hooks_folder import HOOKS, OWNER, Site
from jouet.setup.git_hooks.scripts import PRE_COMMITS_SCRIPT, text_of
from jouet.setup.plan import Plan

if TYPE_CHECKING:
    from jouet.edits.yaml_text import Keys, YamlText


class Manager(NamedTuple):
    name: str
    files: tuple[str, ...]
    signature: str
    """Text in each hook that it writes."""
    present: Callable[[YamlText], list[Keys]]
    deactivate: Callable[[list[str]], str]
    """Gives the command that stops git from running it at these hooks."""

    def file(self, site: Site) -> Path | None:
        return next((site.root / name for name in self.files if (site.root / name).exists()), None)

    def runs_at(self, plan: Plan, site: Site) -> list[str]:
        """List those of jouet's hooks at which git runs this manager."""
        return [hook for hook in HOOKS if self.signature in text_of(plan, site.folder / hook)]

    def entries_in(self, site: Site) -> Path | None:
        """Return its settings file, if that has entries of jouet's."""
        path = self.file(site)
        text = path.read_bytes() if path else b""
        marks = (b"jouet hook git", *(f"jouet-{hook}".encode() for hook in HOOKS))
        return path if any(mark in text for mark in marks) else None

    def uninstall(self, plan: Plan, path: Path) -> None:
        from jouet.edits.yaml_text import Tangled, YamlText

        yaml = YamlText(plan.read(path), path)
        for keys in reversed(self.present(yaml)):
            try:
                yaml.remove(keys)
            except Tangled:
                plan.notes.append(f"{path}: {keys[0]} can't be edited safely; remove jouet by hand")
        plan.write(OWNER, path, yaml.text, f"remove jouet from {self.name}'s hooks")


def _lefthook_present(yaml: YamlText) -> list[Keys]:
    found = (hook for hook in HOOKS if "jouet" in yaml.get((hook, "commands"), dict))
    return [(hook, "commands", "jouet") for hook in found]


def _pre_commit_present(yaml: YamlText) -> list[Keys]:
    ours = {f"jouet-{hook}" for hook in HOOKS}
    found: list[Keys] = []
    for at, repo in enumerate(yaml.get(("repos",), list)):
        ids = _ids(repo)
        if ids and ours.issuperset(ids):
            found.append(("repos", at))
        else:
            found += [("repos", at, "hooks", index) for index, id in enumerate(ids) if id in ours]
    return found


def _ids(repo: object) -> list[str]:
    hooks = repo.get("hooks") if isinstance(repo, dict) else None
    if not isinstance(hooks, list):
        return []
    return [str(hook.get("id")) if isinstance(hook, dict) else "" for hook in hooks]


LEFTHOOK = Manager(
    "lefthook",
    tuple(f"{at}lefthook.{kind}" for at in ("", ".", ".config/") for kind in ("yml", "yaml")),
    "call_lefthook",
    _lefthook_present,
    lambda hooks: "lefthook uninstall && lefthook install",
)
PRE_COMMIT = Manager(
    "pre-commit",
    (".pre-commit-config.yaml",),
    PRE_COMMITS_SCRIPT,
    _pre_commit_present,
    lambda hooks: f"pre-commit uninstall -t {' -t '.join(hooks)}",
)
MANAGERS = (LEFTHOOK, PRE_COMMIT)
