"""Calling the installed hook command as Claude Code would."""

import json
import os
import shlex
import sys
import time
from itertools import count
from pathlib import Path

import psutil

from jouet.base.caller import Caller
from jouet.hook import client
from jouet.setup import launcher
from tests.support.sandbox import HOOK_CLIENT, run

NO_WORKER = {"JOUET_HOOKS_WORKER": "0"}
PATIENT = NO_WORKER | {"JOUET_HOOKS_BUDGET_MS": "30000"}  # So that a busy machine skips nothing.


def client_command(agent, kind):
    """What the launcher runs, and what setup wrote before there was one. It needs no setup."""
    return (
        f"{shlex.join([sys.executable, '-EPS', client.__file__, agent, kind])} {launcher.HARMLESS}"
    )


def installed_command(agent, kind):
    """What setup writes. This makes the launcher that it names."""
    caller = Caller(Path("/"), os.environ, os.getpid())
    launcher.write(caller, launcher.path(caller))
    return launcher.command(launcher.path(caller), agent, kind)


class Session:
    """One agent session in `cwd`. Each hook returns what the model is told, as a dict."""

    def __init__(self, cwd, id="session-1", env=None, command=client_command):
        self.cwd, self.id, self.env, self.command = cwd, id, env or {}, command
        self.calls = count(1)

    def payload(self, **fields):
        return json.dumps({"session_id": self.id, "cwd": os.fspath(self.cwd), **fields})

    def raw(self, kind, payload, prefix=(), agent="claude"):
        if not prefix and self.env.get("JOUET_HOOKS_WORKER") == "0":
            return run(HOOK_CLIENT, agent, kind, cwd=self.cwd, stdin=payload, env=self.env).out
        command = self.command(agent, kind)
        return run(*prefix, "sh", "-c", command, cwd=self.cwd, stdin=payload, env=self.env).out

    def hook(self, kind, **fields):
        output = self.raw(kind, self.payload(**fields))
        return json.loads(output or "{}").get("hookSpecificOutput", {})

    def call(self, command):
        id = f"toolu_{next(self.calls)}"
        return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}

    def before(self, command):
        return self.hook("pre-tool", **self.call(command))

    def ran(self, command, exit_code=0, meanwhile=lambda: None):
        """Tell the hooks that a command ran. It doesn't really."""
        call = self.call(command)
        answer = self.hook("pre-tool", **call)
        meanwhile()
        if exit_code:
            self.hook("tool-failure", **call, error=f"Exit code {exit_code}\noutput")
        else:
            self.hook("post-tool", **call, tool_response={"stdout": "", "interrupted": False})
        return answer


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def workers():
    """The workers of this test's environment, without the children that answer calls."""
    folder = client.folder(os.environ)
    ours = {
        process.pid: process
        for process in psutil.process_iter(["cmdline", "ppid"])
        if (process.info["cmdline"] or [""])[-1].startswith(folder)
    }
    return [process for process in ours.values() if process.info["ppid"] not in ours]


def listening_worker():
    eventually(lambda: any(path.is_socket() for path in Path(client.folder(os.environ)).iterdir()))
    return eventually(workers)[0]
