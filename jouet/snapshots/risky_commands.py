"""Decide whether a git command may discard work, and what else it reaches."""

from __future__ import annotations

import re
import shlex

from jouet.shell import programs
from jouet.shell.flags import Reading
from jouet.shell.model import Command
from jouet.snapshots.git_intent import Words, intent_of

KEEP_DAYS = 14
# Of the commands that jouet knows, these write working files or drop what is staged or stashed.
RISKY = frozenset(
    {
        *("am", "apply", "bisect", "checkout", "checkout-index", "cherry-pick", "clean"),
        *("filter-branch", "filter-repo", "merge", "mv", "pull", "read-tree", "rebase", "reflog"),
        *("reset", "restore", "revert", "rm", "sparse-checkout", "stash", "submodule", "switch"),
        *("update-index", "update-ref", "worktree"),
    }
)
ONLY_LOOKING = {
    "apply": ("--check", "--stat", "--numstat", "--summary"),
    "clean": ("-n", "--dry-run"),
    "mv": ("-n", "--dry-run"),
    "reset": ("--soft",),
    "rm": ("-n", "--dry-run"),
}
HARMLESS_ACTIONS = {
    "bisect": ("log", "view", "visualize", "terms"),
    "sparse-checkout": ("list", "check-rules"),
    "stash": ("list", "show", "create", "store"),
    "submodule": ("", "status", "summary", "init", "sync", "set-url", "set-branch"),
}
NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--force-create")
FORCED = ("-f", "--force", "--discard-changes", "-m", "--merge")
EVERY_ENTRY = slice(None)


def with_subcommand(command: Command) -> Command | None:
    """The same git command, read so that an alias or a plugin is its subcommand."""
    if command.subcommands:
        return command
    reading = Reading(command.argv)
    if not reading.to_argument():
        return None
    name, *rest = command.argv[reading.at :]
    options = tuple(reading.flags)
    return command._replace(subcommands=(name,), options=options, flags=(), args=tuple(rest))


def is_known(command: Command) -> bool:
    return command.subcommands[0] in programs.usage("git").subcommands


def may_discard(command: Command) -> bool:
    """In doubt, it may. What jouet doesn't know may be any script."""
    name, words = command.subcommands[0], Words(command)
    action = words.args[0] if words.args else ""
    if not is_known(command):
        return True
    if name not in RISKY or words.has("-h", "--help"):
        return False
    if words.has(*ONLY_LOOKING.get(name, ())) and not words.has("--apply"):
        return False
    if name in ("checkout", "switch") and words.has(*NEW_BRANCH):
        return bool(words.args) or words.has(*FORCED)
    if name in ("reflog", "update-ref"):
        return dropped_stashes(command) is not None
    if name == "worktree":
        return action == "remove"
    return action not in HARMLESS_ACTIONS.get(name, ())


def is_meant_to_discard(command: Command) -> bool:
    """Whether it overwrites working files as its purpose, and not as a change of branch may."""
    intent = intent_of(command)
    return bool(intent and intent.files and not intent.unless_revision)


def arrivals(command: Command) -> list[str]:
    """Ranges, as `git diff` takes them, of the files that it writes even over ignored ones."""
    name, words = command.subcommands[0], Words(command)
    revisions = ["@{-1}" if word == "-" else word for word in words.before]
    if words.has("--no-overwrite-ignore", "--abort", "--continue", "--quit", "--skip"):
        return []
    match name:
        case "checkout" | "switch" if len(revisions) == 1 and not words.after:
            return [f"HEAD..{revisions[0]}", f"HEAD..origin/{revisions[0]}"]
        case "reset" if words.has("--keep", "--merge"):
            return [f"HEAD..{revision}" for revision in revisions]
        case "rebase":
            revisions += words.values("--onto")
            return [f"HEAD..{revision}" for revision in revisions or ["@{upstream}"]]
        case "merge":
            return [f"HEAD...{revision}" for revision in revisions or ["@{upstream}"]]
        case "pull":
            return [f"HEAD...{'/'.join(revisions) if len(revisions) == 2 else '@{upstream}'}"]
        case "cherry-pick":
            return [one if ".." in one else f"{one}^..{one}" for one in revisions]
        case "revert":
            return [f"{one}..{one}^" for one in revisions]
    return []


def sparse_cone(command: Command) -> tuple[str, ...] | None:
    """The folders that `git sparse-checkout` keeps. It deletes the others, ignored files too."""
    words = Words(command)
    if command.subcommands[0] != "sparse-checkout" or words.has("--no-cone", "--stdin"):
        return None
    return words.args[1:] if words.args[:1] in (("set",), ("init",)) else None


def dropped_stashes(command: Command) -> slice | None:
    """Which entries of the stash it removes, counting from the newest."""
    words = Words(command)
    names_stash = any(re.match(r"(refs/)?stash\b", word) for word in words.args)
    match (command.subcommands[0], *words.args[:1]):
        case ("stash", "clear"):
            return EVERY_ENTRY
        case ("stash", "drop" | "pop" | "branch" as action):
            named = words.args[2 if action == "branch" else 1 :] or ("0",)
            entry = re.fullmatch(r"(?:(?:refs/)?stash@\{)?(\d{1,9})\}?", named[0])
            if not entry or command.in_loop or words.open_ended:
                return EVERY_ENTRY
            return slice(int(entry[1]), int(entry[1]) + 1)
        case ("reflog", "delete" | "drop") if names_stash or words.has("--all"):
            return EVERY_ENTRY
        case ("reflog", "expire") if names_stash or words.has("--all"):
            return EVERY_ENTRY
        case ("update-ref", _) if names_stash and words.has("-d"):
            return EVERY_ENTRY
    return None


def applies_stash(command: Command) -> bool:
    return command.subcommands[:2] in (("stash", "pop"), ("stash", "branch"), ("stash", "apply"))


def foreach_script(command: Command) -> str | None:
    """What `git submodule foreach` has a shell run in each submodule."""
    if command.subcommands[0] != "submodule" or Words(command).args[:1] != ("foreach",):
        return None
    words = list(command.argv[command.argv.index("foreach") + 1 :])
    while words and words[0].startswith("-"):
        del words[0]
    return f"{words[0]} {shlex.join(words[1:])}" if words else None
