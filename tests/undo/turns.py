"""An agent that really makes its changes, with the hooks answered in this process."""

import json
import os
import stat
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from jouet.base import hook_log
from jouet.base.places import Places
from jouet.hook.respond import respond
from jouet.undo import take_back
from jouet.undo.timeline import Timeline
from tests.support.sandbox import run
from tests.support.work import checkout

# No background work starts, and a busy machine leaves no gap.
QUIET = {"JOUET_WIND": "0", "JOUET_NOTES": "0", "JOUET_UNDO_TIMEOUT_MS": "60000"}


class Agent:
    def __init__(self, folder, session="session-1", **env):
        self.folder, self.session, self.env = Path(folder), session, QUIET | env
        self.ids = count(1)

    def hook(self, kind, **fields):
        """Return what the model is told."""
        payload = json.dumps({"session_id": self.session, "cwd": str(self.folder), **fields})
        request = (["claude", kind], payload.encode(), "/", {**os.environ, **self.env}, os.getpid())
        output, _, removals, _ = respond(request)
        for path in removals:
            os.unlink(path)
        return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext")

    @contextmanager
    def turn(self, request="Do it"):
        self.hook("prompt", prompt=request)
        yield self
        self.hook("stop")

    @contextmanager
    def call(self, tool, **given):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call-{next(self.ids)}"}
        self.hook("pre-tool", **call)
        yield
        self.hook("post-tool", **call, tool_response={"stdout": ""})

    def run(self, command):
        with self.call("Bash", command=command):
            run("bash", "-c", command, cwd=self.folder)

    def write(self, path, text):
        with self.call("Write", file_path=str(self.folder / path), content=text):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)


def by_hand(folder, command):
    next_tick()
    run("bash", "-c", command, cwd=folder)
    next_tick()


def next_tick():
    """Wait for the clock of the files to move on, as it does between a call and a person's edit."""
    mark = Path(os.environ["HOME"], "tick")
    mark.touch()
    was = mark.stat().st_ctime_ns
    while mark.stat().st_ctime_ns == was:
        time.sleep(0.001)
        mark.touch()


def turns(folder):
    timeline = Timeline(checkout(folder))
    return [timeline.entry(turn) for turn in timeline.here()]


def undo(folder, id=None, *paths):
    timeline = Timeline(checkout(folder))
    turn = timeline.find(id) if id else timeline.last()
    return take_back.undo(timeline, turn, take_back.paths_to_undo(timeline, turn, paths))


def faults():
    return [fault.message for fault in hook_log.faults(Places.of(os.environ))]


def files(folder):
    """Every file outside git dirs, with its mode and bytes."""
    found = {}
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(top, name) for name in (*names, *folders) if name != ".git"):
            if not stat.S_ISDIR(mode := path.lstat().st_mode):
                data = os.readlink(path).encode() if path.is_symlink() else path.read_bytes()
                found[str(path.relative_to(folder))] = (mode, data)
    return found


def state(repo):
    return files(repo), repo.git("ls-files", "--stage", "-v")
