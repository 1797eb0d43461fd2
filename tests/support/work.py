"""All the uncommitted work under a folder, found without jouet, to check what jouet saved."""

import os
import re
from pathlib import Path

from jouet.base.caller import Caller
from jouet.store.checkout import Checkout
from tests.support.sandbox import run

MARK = re.compile(rb"work \d+")
"""Each piece of work holds a mark of its own, as its content or as the target of a link."""
MARKING = 'w() { for f; do mkdir -p "$(dirname "$f")"; echo "work $((++n))" >"$f"; done; }'
"""Defines the shell function `w`, which writes a new mark into each file that it is given."""
STAGED = "git ls-files --format='%(objectname) %(path)'"
COMMITTED = "git rev-list --objects --branches HEAD $(git rev-list -g refs/stash -- 2>/dev/null) --"


def shell(repo, script, code=0):
    return run("bash", "-ec", f"{MARKING}\n{script}", cwd=repo, code=code)


def checkout(folder):
    return Checkout.of(Caller(Path(folder), dict(os.environ), os.getpid()))


def marks(*roots):
    """The paths of each mark that the files, indexes, stashes and commits of these folders hold."""
    found = {}
    for root in roots:
        # The git dir of a submodule outlives its folder.
        for module in Path(root).glob(".git/modules/*"):
            for path, mark in _marked(module, COMMITTED, GIT_DIR=".", GIT_WORK_TREE="."):
                found.setdefault(mark, set()).add(f"{module.name}/{path}")
        for folder, folders, files in os.walk(root):
            if ".git" in (*folders, *files):
                for path, mark in _marked(folder, f"{STAGED}; {COMMITTED}"):
                    found.setdefault(mark, set()).add(os.path.relpath(f"{folder}/{path}", root))
            folders[:] = (name for name in folders if name != ".git")
            for path in (Path(folder, name) for name in files):
                data = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
                for mark in MARK.findall(data):
                    found.setdefault(mark, set()).add(str(path.relative_to(root)))
    return found


def _marked(folder, objects, **env):
    """The paths and marks of the blobs that a shell command lists."""
    script = f"({objects}) | git cat-file --batch='%(objecttype) %(rest)'"
    out = os.fsencode(run("sh", "-c", script, cwd=folder, env=env, code=None).out)
    return [(os.fsdecode(path), mark) for path, mark in re.findall(rb"blob (.*)\n(work \d+)", out)]


def saved_marks(folder):
    """The marks in the snapshots of every repository under a folder."""
    stores = Path(folder).rglob("jouet/store.git")
    objects = "git rev-list --objects --glob=refs/jouet/snapshots"
    return {mark for store in stores for _, mark in _marked(store, objects, GIT_DIR=".")}


def restore_commands(message):
    return re.findall(r"`([^`]*jouet snapshots restore [^`]+)`", message)
