import json
import os
import subprocess
import sys
import time

from jouet import ledger
from jouet.base.caller import Caller
from jouet.hook.respond import respond
from jouet.ledger import imported
from jouet.sessions import catalog
from jouet.wind import importing
from tests.support.other_transcripts import Cursor, Gemini
from tests.support.sandbox import BIN
from tests.support.transcripts import Claude, Codex

RANDOM = "toolu_01AbCdEfGhIjKlMnOpQrStUv"


def run_import():
    caller = Caller.this_process()
    return importing.run(caller, catalog.find(caller, subagents=True), lambda found, _: found)


def entries():
    return list(ledger.calls(Caller.this_process().places))[::-1]


def hook_sees(agent, session, command, id=None):
    tool = {"claude": "Bash", "gemini": "run_shell_command", "cursor": "Shell"}[agent]
    call = {"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": id}
    payload = json.dumps({"session_id": session, **call}).encode()
    request = ([agent, "pre-tool"], payload, os.environ["HOME"], dict(os.environ), os.getpid())
    for path, data in respond(request)[1]:
        with open(path, "ab") as file:
            file.write(data)


def test_past_calls_arrive_as_shapes_with_their_own_facts(home, repo, jouet):
    past = Claude(home, cwd=repo.path / "src", at=1767225600)
    past.shell('git commit -m "my words"', exit_code=1, seconds=3).refuse("rm -r x").read("a.py")
    past.tool("Bash", {"command": "make"}, None).write()

    done = jouet("wind", "import", "--json").json

    assert done == {"transcripts": 1, "added": 1, "known": 0, "not_run": 2}
    (entry,) = jouet("ledger", "--project", "--json").json["entries"]
    assert entry["at"] == "2026-01-01T00:00:00Z"
    assert (entry["shape"], entry["session"]) == ("git commit -m <arg>", past.id)
    assert (entry["exit_code"], entry["duration_ms"], entry["imported"]) == (1, 3000, True)
    assert b"my words" not in imported.path(Caller.this_process().places).read_bytes()


def test_old_calls_take_their_place_in_time(home):
    hook_sees("claude", "now", "git status")
    Claude(home, at=2000).shell("git diff").write()
    run_import()
    Claude(home, at=1000).shell("git log").wait(2000).shell("git show").write()
    run_import()

    assert [entry.shape[4:] for entry in entries()] == ["log", "diff", "show", "status"]


def test_a_transcript_that_grows_and_moves_adds_only_what_is_new(home):
    past = Codex(home).shell("ls").shell("make", running=7)
    path = past.write()
    assert (run_import().added, run_import().added) == (2, 0)
    path.unlink()
    past.poll(7, exit_code=2).shell("ls").write(home / f".codex/archived_sessions/{path.name}.zst")

    assert run_import().added == 1
    assert [(e.shape, e.exit_code) for e in entries()] == [("ls", 0), ("make", 2), ("ls", 0)]


def test_a_resumed_session_repeats_no_call(home):
    first = Claude(home).shell("ls").shell("make", id=RANDOM)
    hook_sees("claude", first.id, "make", RANDOM)
    Claude(home).raw(*first.records).wait(60).shell("pwd").write()

    assert run_import().added == 2
    first.write()
    assert run_import().added == 0


def test_sessions_that_number_their_calls_alike_keep_them_all(home):
    for at in (1000, 2000):
        Claude(home, at=at).shell("ls", id="call_1").write()
    hook_sees("claude", "another", "ls", "call_1")

    assert run_import().added == 2


def test_hooks_with_no_call_id_that_were_installed_halfway(home):
    chat = Gemini(home).shell("make", exit_code=2)
    chat.at = time.time() - 1
    chat.shell("make").write()
    Gemini(home, parent=chat.id).shell("git log").shell("git diff").write()
    hook_sees("gemini", chat.id, "make")
    hook_sees("gemini", chat.id, "git log")

    assert (run_import().added, run_import().added) == (2, 0)
    added = {(e.session, e.shape, e.exit_code) for e in entries() if e.imported}
    assert added == {(chat.id, "make", 2), (chat.id, "git diff", 0)}


def test_a_transcript_with_no_call_ids_is_matched_by_shape(home):
    chat = Cursor(home).prompt("go").shell("make").shell("make")
    chat.write()
    hook_sees("cursor", chat.id, "make", "an-id-that-the-transcript-lacks")

    assert (run_import().added, run_import().added) == (1, 0)


def test_a_folder_that_is_gone_still_names_a_repository(home, repo):
    for at, cwd in enumerate((repo.path / ".worktrees/old", "/gone/app", home), 1):
        Claude(home, cwd=cwd, at=at).shell("ls").write()
    Codex(home, cwd="/gone/app").tool("exec_command", {"cmd": "ls", "workdir": "src"}).write()
    run_import()

    assert [e.repository for e in entries()] == [str(repo.path), "/gone/app", None, "/gone/app"]


def test_imports_at_once_after_a_killed_one_add_each_call_once(home, repo):
    for _ in range(10):
        Claude(home).shell("ls").shell("make").write()
    killed = """if True:
        import os
        from jouet.ledger import imported
        from jouet.base.places import Places
        def rows():
            yield from (imported.Row(b"%d" % n, n, "x" * 9999, 0, 0) for n in range(500))
            os.kill(os.getpid(), 9)
        imported.add(Places.of(os.environ), rows())
    """
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -9
    assert not entries()

    argv = [BIN / "jouet", "wind", "import", "--json"]
    both = [subprocess.Popen(argv, cwd=repo.path, stdout=subprocess.PIPE) for _ in range(2)]

    assert sum(json.loads(one.communicate()[0])["added"] for one in both) == len(entries()) == 20


def test_selectors_and_the_ledger_setting_hold(home, repo, jouet):
    Claude(home, cwd=repo.path).shell("ls").write()
    Claude(home, cwd=repo.path).shell("make").write(modified=1000)
    Claude(home).shell("pwd").write()

    assert "hooks.ledger" in jouet("wind", "import", env={"JOUET_HOOKS_LEDGER": "0"}, code=4).err
    jouet("wind", "import", "--since", "1d", "--project", ".")

    assert [entry.shape for entry in entries()] == ["ls"]


def test_setup_offers_it_once_and_only_a_yes_agrees(home, jouet):
    (home / ".claude").mkdir()
    jouet("setup", "--yes")
    Claude(home).shell("ls").write()

    jouet("setup", "--dry-run", "--yes")
    assert "jouet wind import" in jouet("setup").err
    jouet("setup", "--uninstall", "--yes")
    assert not entries()

    *said, last = jouet("setup", "--yes").out.splitlines()
    assert (
        any("Imported the commands of 1 session" in line for line in said)
        and "`jouet audit`" in last
    )
    assert jouet("setup", "--yes").out == "Nothing to change.\n"
    assert len(entries()) == 1


def test_only_the_newest_imported_calls_are_kept_and_the_import_says_so(home, monkeypatch):
    monkeypatch.setattr(imported, "CALLS_KEPT", 2)
    Claude(home).shell("ls").shell("make").shell("pwd").write()

    assert run_import().problems == ["only the newest 2 imported calls are kept: 1 dropped"]
    assert {entry.shape for entry in entries()} == {"make", "pwd"}
