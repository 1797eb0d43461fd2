"""Read from a git command's words what it sets out to overwrite or delete."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from jouet.shell.model import Command
from jouet.shell.working_directory import is_expansion

EVERYTHING = (":/",)


class Intent(NamedTuple):
    action: Literal[
        "overwrite",
        "delete",
        "clean",
        "abort",
        "move",
        "unpatch",
        "remove-worktree",
        "remove-submodules",
        "reset-submodules",
    ]
    paths: tuple[str, ...] = EVERYTHING
    """Pathspecs, the name of the worktree, or the files of the patch."""
    files: bool = True
    staged: bool = True
    """Whether it writes the working files, and whether the index."""
    source: str | None = None
    """The revision that overwrites them. None is the index."""
    overlay: bool = False
    """Paths that the source lacks are left alone."""
    otherwise: Intent | None = None
    """What the command means if `source` turns out to be no revision."""
    unless_revision: str | None = None
    """A word that makes the command a plain change of branch, if it names one."""
    options: tuple[str, ...] = ()
    """For `git clean`, the flags that choose what goes. An abort may be `--hard`, and a
    removal forced by `-f`."""
    during: tuple[str, ...] = ()
    """What git keeps while the operation to abort is under way. Without it, git refuses."""

    def among(self, edited: Sequence[str], untracked: Sequence[str]) -> list[str]:
        """What it would destroy in an example's checkout, where nothing is staged."""
        if self.action in ("remove-worktree", "remove-submodules"):
            return [*edited, *untracked] if self.options else []
        paths = self.paths[-1:] if self.action == "move" else self.paths
        specs = ["."] if self.action == "unpatch" else [os.path.normpath(spec) for spec in paths]
        exposed = untracked if self.action == "clean" else edited if self.files else ()
        return [
            path
            for path in exposed
            if any(s in (".", ":") or fnmatchcase(f"{path}/", f"{s}/*") for s in specs)
        ]


class Words:
    """A git command's flags and arguments."""

    def __init__(self, command: Command) -> None:
        self.flags = command.flags
        self.args = (*command.subcommands[1:], *command.args)
        self.separated = "--" in command.argv
        after = command.argv[command.argv.index("--") + 1 :] if self.separated else ()
        args = [arg for arg in self.args if arg != "--"]
        self.before, self.after = tuple(args[: len(args) - len(after)]), after
        self.open_ended = "xargs" in command.wrappers or self.has("--pathspec-from-file")

    def values(self, *names: str) -> list[str]:
        return [value or "" for flag, value in self.flags if flag in names]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))

    def paths(self, skip: int = 0) -> tuple[str, ...]:
        """A path that we can't read could be any."""
        paths = (*self.before[skip:], *self.after)
        return EVERYTHING if self.open_ended or any(map(is_expansion, paths)) else paths


def intent_of(command: Command) -> Intent | None:
    if command.program != "git" or not command.subcommands:
        return None
    subcommand = command.subcommands[0]
    if subcommand not in READERS:
        return None
    words = Words(command)
    asks_first = subcommand != "apply" and words.has("-p", "--patch")
    if asks_first or words.has("-h", "--help", "-n", "--dry-run"):
        return None
    intent = READERS[subcommand](words)
    return intent if intent and intent.paths else None


def _everything_from(words: Words) -> Intent:
    return Intent("overwrite", source=words.before[-1] if words.before else "HEAD")


def _reset(words: Words) -> Intent | None:
    if words.has("--hard"):
        return _everything_from(words)
    if words.has("--merge"):
        return Intent("abort")
    if words.has("--soft"):
        return None
    from_head = Intent("overwrite", words.paths() or EVERYTHING, files=False, source="HEAD")
    if not words.before:
        return from_head
    paths = words.paths(skip=1) or EVERYTHING
    return from_head._replace(paths=paths, source=words.before[0], otherwise=from_head)


def _checkout(words: Words) -> Intent | None:
    forced = words.has("-f", "--force")
    if words.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return _everything_from(words) if forced else None
    from_index = Intent("overwrite", words.paths(), staged=False)
    if not words.before:
        return from_index if from_index.paths or not forced else _everything_from(words)
    otherwise = None if words.separated else from_index
    if paths := words.paths(skip=1):
        overlay = not words.has("--no-overlay")
        return Intent(
            "overwrite", paths, source=words.before[0], overlay=overlay, otherwise=otherwise
        )
    if forced:
        return _everything_from(words)._replace(otherwise=otherwise)
    return otherwise and otherwise._replace(unless_revision=words.before[0])


def _switch(words: Words) -> Intent | None:
    return _everything_from(words) if words.has("-f", "--force", "--discard-changes") else None


def _restore(words: Words) -> Intent:
    staged = words.has("-S", "--staged")
    sources = words.values("-s", "--source")
    return Intent(
        "overwrite",
        words.paths(),
        files=words.has("-W", "--worktree") or not staged,
        staged=staged,
        source=sources[-1] if sources else "HEAD" if staged else None,
        overlay=words.has("--overlay"),
    )


def _clean(words: Words) -> Intent:
    options = [flag for flag in ("-d", "-x", "-X") if words.has(flag)]
    options += ["-f" for _ in words.values("-f", "--force")]
    options += [f"--exclude={pattern}" for pattern in words.values("-e", "--exclude")]
    if words.paths():
        # To git, naming a path implies `-d`.
        options.append("-d")
    return Intent("clean", words.paths() or (".",), options=tuple(options))


def _rm(words: Words) -> Intent | None:
    forced = words.has("-f", "--force")
    return Intent("delete", words.paths(), files=not words.has("--cached")) if forced else None


def _force(words: Words) -> tuple[str, ...]:
    return ("-f",) if words.has("-f", "--force") else ()


def _worktree(words: Words) -> Intent | None:
    removes = words.before[:1] == ("remove",)
    return (
        Intent("remove-worktree", words.paths(skip=1), options=_force(words)) if removes else None
    )


def _submodule(words: Words) -> Intent | None:
    paths = words.paths(skip=1) or EVERYTHING
    if words.before[:1] == ("deinit",):
        return Intent("remove-submodules", paths, options=_force(words))
    resets = words.before[:1] == ("update",) and _force(words)
    return Intent("reset-submodules", paths) if resets else None


def _mv(words: Words) -> Intent | None:
    return Intent("move", words.paths()) if _force(words) else None


def _apply(words: Words) -> Intent | None:
    if not words.has("-R", "--reverse") or words.has("--check", "--stat", "--numstat", "--cached"):
        return None
    return Intent("unpatch", words.paths() or EVERYTHING)


def _read_tree(words: Words) -> Intent | None:
    return _everything_from(words) if words.has("--reset") and words.has("-u") else None


def _checkout_index(words: Words) -> Intent | None:
    if not words.has("-f", "--force") or words.has("--prefix", "--temp"):
        return None
    return Intent("overwrite", (".",) if words.has("-a", "--all") else words.paths(), staged=False)


def _aborting(*during: str, hard: bool = False) -> Callable[[Words], Intent | None]:
    intent = Intent("abort", during=during, options=("--hard",) if hard else ())
    return lambda words: intent if words.has("--abort", "--skip") else None


READERS: dict[str, Callable[[Words], Intent | None]] = {
    "reset": _reset,
    "checkout": _checkout,
    "switch": _switch,
    "restore": _restore,
    "clean": _clean,
    "rm": _rm,
    "mv": _mv,
    "apply": _apply,
    "worktree": _worktree,
    "submodule": _submodule,
    "read-tree": _read_tree,
    "checkout-index": _checkout_index,
    "merge": _aborting("MERGE_HEAD"),
    "cherry-pick": _aborting("CHERRY_PICK_HEAD", "sequencer"),
    "revert": _aborting("REVERT_HEAD", "sequencer"),
    "am": _aborting("rebase-apply"),
    "rebase": _aborting("rebase-merge", "rebase-apply", hard=True),
}
