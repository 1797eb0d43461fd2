"""A throwaway home, and an environment built from nothing."""

import json
import os
import pwd
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import forking

PROJECT = Path(__file__).parents[2]
REAL_HOME = Path(pwd.getpwuid(os.getuid()).pw_dir)
BIN = Path(sys.executable).parent
HOOK_CLIENT = PROJECT / "jouet/hook/client.py"
GIT_BIN = Path(shutil.which("git")).parent
NODE = shutil.which("node")

GIT_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
"""


def sealed_environment(root, real_home=REAL_HOME):
    """Make a home under `root`, and return the whole environment of a process that lives there."""
    home = root / "home"
    for folder in (home, root / "tmp", root / "run"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(GIT_CONFIG)
    allowed = (PROJECT, root, sys.prefix, sys.base_prefix)
    return {
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_RUNTIME_DIR": str(root / "run"),
        "TMPDIR": str(root / "tmp"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(root),
        "GIT_EDITOR": "true",
        "PATH": os.pathsep.join([str(BIN), str(GIT_BIN), os.defpath]),
        "JOUET_LEARN": "0",  # Or hooks would leave processes behind to race with the test.
        "JOUET_CONTEXT_SUGGEST": "0",  # Likewise.
        "JOUET_RECALL_BACKGROUND": "0",  # Likewise.
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(Path(__file__).parent / "guard"),
        "GUARD_PATHS": os.pathsep.join(f"{path}/" for path in (real_home, *allowed)),
        "GUARD_LOG": str(root / "touched-real-home"),
    }


@dataclass
class Run:
    """What a user sees of one command."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*argv, cwd, stdin="", env=None, code=0):
    """Run a command and check its exit code, unless `code` is None."""
    words, env = [str(arg) for arg in argv], os.environ | (env or {})
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    if words[0] in (str(BIN / "jouet"), str(HOOK_CLIENT)) and forking.can_run(env):
        exit_code, out, err = forking.run(words, cwd=cwd, stdin=stdin, env=env, timeout=120)
    else:
        python = [sys.executable, "-EPS"] if words[0] == str(HOOK_CLIENT) else []
        done = subprocess.run(
            [*python, *words], cwd=cwd, input=stdin, env=env, capture_output=True, timeout=120
        )
        exit_code, out, err = done.returncode, done.stdout, done.stderr
    result = Run(exit_code, os.fsdecode(out), os.fsdecode(err))
    assert code in (None, result.code), f"{argv} exited {result.code}\n{result.out}{result.err}"
    return result
