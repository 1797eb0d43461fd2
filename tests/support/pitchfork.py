"""A stand-in for pitchfork that prints what its documentation describes."""

import json
import os

import pytest

PROGRAM = """\
#!/bin/sh
here=$(dirname "$0")
echo "$*" >> "$here/calls"
[ "$*" = "list --project --json" ] || { echo "unexpected arguments" >&2; exit 2; }
. "$here/answer"
"""


class Pitchfork:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "calls").touch()
        self.program = folder / "pitchfork"
        self.program.write_text(PROGRAM)
        self.program.chmod(0o755)
        self.lists()

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def lists(self, *rows):
        self.prints(json.dumps(rows))

    def prints(self, text):
        self._answer(f"cat <<'END'\n{text}\nEND\n")

    def hangs(self):
        self._answer("exec sleep 600\n")

    def fails(self):
        self._answer("echo 'failed to connect to supervisor' >&2; exit 1\n")

    def uninstall(self):
        self.program.unlink()

    def _answer(self, script):
        (self.folder / "draft").write_text(script)
        (self.folder / "draft").replace(self.folder / "answer")


def daemon(id, status="running", **fields):
    """A row of `pitchfork list`, for an id such as "repo/api"."""
    namespace, name = id.split("/")
    empty = {"pid": None, "error": None, "active_port": None}
    return {"id": id, "namespace": namespace, "name": name, "status": status, **empty, **fields}


@pytest.fixture
def pitchfork(tmp_path, home, repo):
    """Puts the stand-in on PATH, and commits a pitchfork.toml to `repo`."""
    stand_in = Pitchfork(tmp_path / "pitchfork")
    os.environ["PATH"] = os.pathsep.join([str(stand_in.folder), os.environ["PATH"]])
    repo.commit({"pitchfork.toml": '[daemons.api]\nrun = "serve"\n'}, "add daemons")
    return stand_in
