"""Add jouet's lines to a hook script, or move aside a hook that can't take them.

They go first, since a script may end in `exec` or `exit`.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jouet.base import files
from jouet.base.errors import Precondition
from jouet.edits.changes import read_exactly
from jouet.setup import launcher
from jouet.setup.created_files import Footprint, Marks
from jouet.setup.git_hooks.hooks_folder import HOOKS, OWNER
from jouet.setup.plan import Change, Plan

# Moving a hook that can't take our lines out of the way, and back. Links are moved as links.


def place(folder: Path, hook: str) -> Path:
    return folder.with_name(f"{folder.name}.before-jouet") / hook


def is_taken(aside: Path) -> bool:
    return os.path.lexists(aside) and not _is_neighbour(aside)


@dataclass(frozen=True, slots=True)
class Swap(Change):
    """One hook takes another's place, and a link is not followed."""

    @property
    def action(self) -> str:
        return "edit"

    @property
    def target(self) -> Path:
        return self.path


@dataclass(frozen=True, slots=True)
class SetAside(Swap):
    def is_stale(self) -> bool:
        return not os.path.lexists(self.path) or is_taken(place(self.path.parent, self.path.name))

    def make(self, footprint: Footprint) -> None:
        aside = place(self.path.parent, self.path.name)
        aside.parent.mkdir(exist_ok=True)
        # Ours is written first, so that a full disk can't leave git without the hook.
        draft = self.path.with_name(f".{self.path.name}.jouet")
        files.replace(draft, (self.new or "").encode())
        draft.chmod(0o755)
        self.path.replace(aside)
        draft.replace(self.path)


@dataclass(frozen=True, slots=True)
class PutBack(Swap):
    def make(self, footprint: Footprint) -> None:
        aside = place(self.path.parent, self.path.stem)
        aside.replace(self.path)
        for link in filter(_is_neighbour, list(aside.parent.iterdir())):
            link.unlink()
        with suppress(OSError):  # Another hook is still in it.
            aside.parent.rmdir()


def _is_neighbour(path: Path) -> bool:
    """Whether it is one of the links that chain.sh makes."""
    folder = path.parent.name.removesuffix(".before-jouet")
    return path.is_symlink() and os.readlink(path) == f"../{folder}/{path.name}"


Command = Callable[[str], str]
"""The command line for one of git's hooks, without git's arguments."""

BEGIN, END = "# jouet: begin", "# jouet: end"
BLOCK = re.compile(rf"^{BEGIN}\r?\n.*?^{END}\r?\n", re.MULTILINE | re.DOTALL)
HEADER = "#!/bin/sh\n# Written by `jouet setup --git`.\n"
SHEBANG = re.compile(r"(#!.*\n)?")
SHELL = re.compile(r"#!.*[/ ](ba|da|k|z)?sh( .*)?\n")
REREADS_ITSELF = re.compile(r"exec\b.* \"?\$0\b")  # A script in another language, in disguise.
RENAMED = (".legacy", ".old")  # What pre-commit and lefthook call a hook whose place they take.
PRE_COMMITS_SCRIPT = "hook-impl"  # In each hook that pre-commit writes.

# Git lists the refs of a push on standard input, and the rest of the script needs them too.
PRE_PUSH = """\
jouet_refs=$(command -p cat)
printf '%s\\n' "$jouet_refs" 2>/dev/null | {call}
[ -z "$jouet_refs" ] || exec <<JOUET_REFS
$jouet_refs
JOUET_REFS"""


def portable(hook: str) -> str:
    return f"{launcher.ON_PATH} jouet hook git {hook}"


def through(launcher_path: Path) -> Command:
    return lambda hook: shlex.join([str(launcher_path), "hook", "git", hook])


def install(plan: Plan, folder: Path, command: Command) -> None:
    if folder.exists() and not folder.is_dir():
        hint = "check `git config --show-origin core.hooksPath`"
        raise Precondition(f"git looks for hooks in {folder}, which is not a folder", hint=hint)
    linked = {os.path.realpath(folder / hook) for hook in HOOKS if (folder / hook).is_symlink()}
    for hook in HOOKS:
        path, block = _script(plan, folder / hook), _block(hook, command)
        text = text_of(plan, path)
        if not os.path.lexists(path):
            plan.write(OWNER, path, _with(HEADER, block), "add the hook", executable=True)
        elif BLOCK.search(text):
            plan.write(OWNER, path, _with(text, block), "update the hook")
        elif _takes_lines(path, text) and str(path) not in linked:
            plan.write(OWNER, path, _with(text, block), "add jouet to the hook")
        else:
            _set_aside(plan, path, _with(HEADER + _chain(hook), block))


def install_in_husky(plan: Plan, folder: Path) -> None:
    """husky gives each file to `sh`, whatever its first line and its permissions."""
    for hook in HOOKS:
        path = folder / hook
        if path.is_symlink():
            plan.notes.append(f"{path} is a link, so add `jouet hook git {hook}` to it yourself")
        else:
            text = plan.read(path) if path.exists() else HEADER
            plan.write(OWNER, path, _with(text, _block(hook, portable)), "add jouet to the hook")


def uninstall(plan: Plan, folder: Path) -> None:
    for hook in HOOKS:
        kept = place(folder, hook)
        waiting = is_taken(kept)
        for path in (folder / f"{hook}{suffix}" for suffix in ("", *RENAMED)):
            rest, found = BLOCK.subn("", text_of(plan, path))
            if not found:
                continue
            lines = rest.replace("\r\n", "\n")
            if waiting and lines == HEADER + _chain(hook):
                summary, waiting = f"put back the hook from {kept.parent}", False
                change = PutBack(path, read_exactly(path), None, OWNER, summary, Marks())
                plan.changes.append(change)
            else:
                plan.marks(path).created = ours = lines in (HEADER, HEADER + _chain(hook))
                plan.write(OWNER, path, "" if ours else rest, "remove jouet's hook")
        if waiting:
            plan.notes.append(f"{folder / hook} has changed, so your earlier hook stays at {kept}")


def text_of(plan: Plan, path: Path) -> str:
    """Empty for a link, a binary or anything else that is not ours to edit."""
    try:
        return "" if path.is_symlink() else plan.read(path)
    except Precondition:
        return ""


def _script(plan: Plan, path: Path) -> Path:
    """pre-commit rewrites its own script, but keeps and runs a `.legacy` one beside it."""
    text, legacy = text_of(plan, path), path.with_name(f"{path.name}.legacy")
    if PRE_COMMITS_SCRIPT not in text or BLOCK.search(text):
        return path
    is_free = not os.path.lexists(legacy)
    return legacy if is_free or _takes_lines(legacy, text_of(plan, legacy)) else path


def _takes_lines(path: Path, text: str) -> bool:
    return bool(os.access(path, os.X_OK) and SHELL.match(text) and not REREADS_ITSELF.search(text))


def _set_aside(plan: Plan, path: Path, text: str) -> None:
    kept = place(path.parent, path.name)
    if is_taken(kept):
        hint = "delete the one that you don't need"
        raise Precondition(f"{path} can't be moved aside, because {kept} exists", hint=hint)
    fate = "and run it from there" if os.access(path, os.X_OK) else "where it stays off"
    summary = f"add the hook; move yours to {kept.parent}, {fate}"
    plan.changes.append(SetAside(path, None, text, OWNER, summary, Marks()))


def _block(hook: str, command: Command) -> str:
    if hook == "pre-push":
        lines = PRE_PUSH.format(call=f'{command(hook)} "$@" 2>/dev/null || true')
    elif command is portable and hook != "post-checkout":
        # This form starts Python before it knows whether there is work, and has nothing to say.
        lines = f'({command(hook)} "$@" </dev/null >/dev/null 2>&1 &)'
    else:
        lines = f'{command(hook)} "$@" </dev/null 2>/dev/null || true'
    return f"{BEGIN}\n{lines}\n{END}\n"


def _with(text: str, block: str) -> str:
    found = BLOCK.search(text)
    start, end = found.span() if found else (len(SHEBANG.split(text, 1)[1] or ""),) * 2
    return text[:start] + block + text[end:]


def _chain(hook: str) -> str:
    return Path(__file__).with_name("chain.sh").read_text().replace("@HOOK@", hook)
