"""Someone who types jouet's commands. They run in this process, which saves their start-up."""

import io
import json
import os
import shlex
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from jouet.base.caller import Caller
from jouet.cli import app, output
from tests.support.repos import Repo
from tests.support.sandbox import Run, run

# Nothing may go on in the background, or what is stored would depend on a race.
QUIET = {"JOUET_HOOKS_WORKER": "0", "JOUET_WORK_BACKGROUND": "0", "HOSTNAME": "laptop"}
QUIET["JOUET_HOOKS_BUDGET_MS"] = "30000"  # Nor may a busy machine add a slow hook to the ledger.
UNASKED = {"JOUET_WIND": "0", "JOUET_WIND_MEMORIES": "0"}
LAPTOP = os.uname_result(("Linux", "laptop", "", "", ""))


class User:
    """Lives in `root`, with a sealed home. Given `now`, the clock starts there."""

    def __init__(self, root, now=None):
        self.root, self.home, self.repo = root, root / "home", Repo(root / "repo")
        self.behind = time.time() - now if now else 0
        self.answers = []
        """Each line that was typed, its exit code and its JSON document."""

    def __call__(self, line, stdin="", code=0, **env):
        """The JSON document that a command prints."""
        done = self.type(["--json", *shlex.split(line)], stdin, code, **env)
        self.answers.append((line, done.code, done.json))
        return done.json

    def text(self, line, stdin="", code=0, **env):
        return self.type(shlex.split(line), stdin, code, **env).out

    def type(self, words, stdin, code, **env):
        out, err = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
        with (
            chdir(self.repo),
            redirect_stdout(out),
            redirect_stderr(err),
            mock.patch.dict(os.environ, QUIET | env),
            _piped(stdin),
            mock.patch("sys.argv", ["jouet", *words]),
            mock.patch("signal.signal"),  # The handlers are pytest's.
            mock.patch.object(output, "as_json", False),
            mock.patch("os.uname", return_value=LAPTOP),
            mock.patch.object(Caller, "this_process", self._caller),
        ):
            exited = app.run(words)
        done = Run(exited, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert code in (None, exited), f"{shlex.join(words)} exited {exited}\n{done.out}{done.err}"
        return done

    def hook(self, event, session="s1", **fields):
        """Call a hook as Claude Code would. It has a process of its own, and the real clock."""
        payload = json.dumps({"session_id": session, "cwd": str(self.repo.path), **fields})
        argv = (sys.executable, "-P", "-m", "jouet", "hook", "claude", event)
        return run(*argv, cwd=self.repo, stdin=payload, env=QUIET | UNASKED).out

    def _caller(self):
        return Caller(Path.cwd(), dict(os.environ), os.getpid(), lambda: time.time() - self.behind)


@contextmanager
def _piped(text):
    """Some commands read the descriptor, so replacing `sys.stdin` is not enough."""
    with tempfile.TemporaryFile("w+") as file, open(os.dup(0)) as real:
        file.write(text)
        file.seek(0)
        os.dup2(file.fileno(), 0)
        try:
            with mock.patch("sys.stdin", open(0, closefd=False)):
                yield
        finally:
            os.dup2(real.fileno(), 0)
