"""What a command acknowledges is on disk: each new name's folder is synced before it exits."""

import json
import os
import re
import shutil

import pytest

from tests.support.hooks import NO_WORKER, Session
from tests.support.notes import sample_project, typed_note
from tests.support.sandbox import run

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

CALLS = "fsync,fdatasync,rename,renameat,renameat2,link,linkat,mkdir,mkdirat"
KEPT = re.compile(r"/(\.git/(objects|refs|jouet/store\.git)|\.config|share/jouet|repo/[^.])")
COMMANDS = {
    "handoff": "jouet handoff --no-pr --with-changes",
    "note": "jouet notes add ../note.json",
    "rule": "jouet rule new no-go --command 'go run' --message No. --why So.",
    "snapshot": "jouet hook claude pre-tool <../call.json",
    "restore": "jouet snapshots restore $(cat ../id)",
    "compaction": "jouet state compact --yes",
}


def unsynced(trace, cwd):
    """The names that were made, and whose folder was not synced afterwards."""
    made, waiting = set(), set()
    for call, arguments in re.findall(r"^\d+ +(\w+)\((.*)\) += 0$", trace, re.M):
        if call in ("fsync", "fdatasync"):
            folder = re.search("<(.*)>", arguments)[1]
            waiting = {path for path in waiting if os.path.dirname(path) != folder}
        else:
            name = re.findall(r'"([^"]*)"', arguments)[-1]
            # git names the files of the private store from inside it, or in full.
            path = os.path.normpath(os.path.join(cwd, name))
            if KEPT.search(path) and os.path.lexists(path):
                made.add(path)
                waiting.add(path)
    assert made
    return waiting


@pytest.mark.parametrize("kind", COMMANDS)
def test_each_new_name_is_synced_in_its_folder(repo, jouet, tmp_path, kind):
    session = Session(sample_project(repo), env=NO_WORKER)
    repo.write({"new/deep/file": "mine\n", "../note.json": json.dumps(typed_note("One", "So."))})
    repo.write({"../call.json": session.payload(**session.call("git clean -fd"))})
    if kind in ("restore", "compaction"):
        jouet("handoff", "--no-pr", "--with-changes")
        repo.write({"../id": jouet("snapshots", "--json").json["snapshots"][0]["id"]})
        repo.git("clean", "-fd")
    trace = tmp_path / "trace"

    strace = ("strace", "-f", "-y", "-z", "-qq", "--seccomp-bpf", "-e", CALLS, "-o", trace)
    run(*strace, "sh", "-c", COMMANDS[kind], cwd=repo, env=NO_WORKER)

    assert unsynced(trace.read_text(), repo.path) == set()
