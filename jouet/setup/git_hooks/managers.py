"""Edit jouet's entries in the settings of lefthook and pre-commit, which a team commits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jouet.setup.git_hooks.hooks_folder import HOOKS, OWNER, Site
from jouet.setup.git_hooks.scripts import portable, text_of
from jouet.setup.launcher import HARMLESS
from jouet.setup.plan import Plan

if TYPE_CHECKING:
    from jouet.edits.yaml_text import Keys, YamlText


class Manager(NamedTuple):
    name: str
    files: tuple[str, ...]
    signature: str
    """Text in each hook that it writes."""
    activate: str
    """The command that writes those hooks."""
    missing: Callable[[YamlText], Iterator[tuple[Keys, Any]]]
    """What is still to be added, and where."""
    present: Callable[[YamlText], list[Keys]]

    def file(self, site: Site) -> Path | None:
        return next((site.root / name for name in self.files if (site.root / name).exists()), None)

    def runs(self, plan: Plan, site: Site, hook: str) -> bool:
        return self.signature in text_of(plan, site.folder / hook)

    def install(self, plan: Plan, path: Path) -> None:
        from jouet.edits.yaml_text import Tangled, YamlText

        yaml = YamlText(plan.read(path), path)
        for keys, value in self.missing(yaml):
            try:
                yaml.add(keys, value)
            except Tangled:
                plan.notes.append(f"{path}: {keys[0]} can't be edited safely; add jouet by hand")
        plan.write(OWNER, path, yaml.text, f"add jouet to {self.name}'s hooks")

    def uninstall(self, plan: Plan, path: Path) -> None:
        from jouet.edits.yaml_text import Tangled, YamlText

        yaml = YamlText(plan.read(path), path)
        for keys in reversed(self.present(yaml)):
            try:
                yaml.remove(keys)
            except Tangled:
                plan.notes.append(f"{path}: {keys[0]} can't be edited safely; remove jouet by hand")
        plan.write(OWNER, path, yaml.text, f"remove jouet from {self.name}'s hooks")


def _lefthook_missing(yaml: YamlText) -> Iterator[tuple[Keys, Any]]:
    for hook in HOOKS:
        if "jouet" not in yaml.get((hook, "commands"), dict):
            # lefthook pastes arguments in unquoted, and those of a push hold a URL.
            arguments = " {0}" if hook in ("post-checkout", "post-rewrite") else ""
            stdin = {"use_stdin": True} if hook == "pre-push" else {}
            run = f"{portable(hook)}{arguments} {HARMLESS}"
            yield (hook, "commands"), {"jouet": {"run": run, **stdin}}


def _lefthook_present(yaml: YamlText) -> list[Keys]:
    found = (hook for hook in HOOKS if "jouet" in yaml.get((hook, "commands"), dict))
    return [(hook, "commands", "jouet") for hook in found]


def pre_commit_hook(hook: str) -> dict[str, Any]:
    """As in .pre-commit-hooks.yaml."""
    return {
        "id": f"jouet-{hook}",
        "name": "jouet",
        "entry": f"sh -c '{portable(hook)} {HARMLESS}'",
        "language": "system",
        "stages": [hook],
        "always_run": True,
        "pass_filenames": False,
        # Otherwise pre-commit hides what a hook that passes has printed.
        **({"verbose": True} if hook == "post-checkout" else {}),
    }


def _pre_commit_missing(yaml: YamlText) -> Iterator[tuple[Keys, Any]]:
    have = {id for repo in yaml.get(("repos",), list) for id in _ids(repo)}
    if hooks := [hook for hook in map(pre_commit_hook, HOOKS) if hook["id"] not in have]:
        yield ("repos",), [{"repo": "local", "hooks": hooks}]


def _pre_commit_present(yaml: YamlText) -> list[Keys]:
    ours = {pre_commit_hook(hook)["id"] for hook in HOOKS}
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
    "lefthook install",
    _lefthook_missing,
    _lefthook_present,
)
PRE_COMMIT = Manager(
    "pre-commit",
    (".pre-commit-config.yaml",),
    "hook-impl",
    # Without that flag, checking out a commit from before pre-commit would fail.
    f"pre-commit install --allow-missing-config -t {' -t '.join(HOOKS)}",
    _pre_commit_missing,
    _pre_commit_present,
)
MANAGERS = (LEFTHOOK, PRE_COMMIT)


def in_charge(plan: Plan, site: Site) -> tuple[Manager, Path] | None:
    """The one whose hooks git runs, or else one that could install its hooks here."""
    found = [(manager, path) for manager in MANAGERS if (path := manager.file(site))]
    for manager, path in found:
        if any(manager.runs(plan, site, hook) for hook in ("pre-commit", *HOOKS)):
            return manager, path
    return found[0] if found and not site.moved else None
