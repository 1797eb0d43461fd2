import re
import signal
import subprocess
import time

import psutil
import pytest

from jouet.routines import primitives
from tests.support.sandbox import BIN, PROJECT

MANUAL = (PROJECT / "docs/reference/routines.md").read_text()


def test_the_example_in_the_manual(jouet, save, github):
    save(re.search(r"```lua\n(.*?)```", MANUAL, re.S)[1], "ready.lua")
    github.pull_request("main", isDraft=True)

    need, verdict = jouet("run", "ready", "git", "status", "-s").out.splitlines()

    assert (need.split("\t")[0], verdict) == ("draft", "not ready")
    assert jouet("run", "ready", "false", code=1).err.startswith("jouet: it failed; see")


def test_the_manual_lists_every_primitive():
    assert set(re.findall(r"(?m)^\| `jouet\.(\w+)", MANUAL)) == {"args", "json", *primitives.NAMES}


def test_a_new_routine_is_committed_works_and_is_never_overwritten(jouet, repo, home, save):
    jouet("routine", "new", "dirty")
    repo.write({"README.md": "edited\n"})

    assert jouet("run", "dirty").out == "1 uncommitted on main\n"
    history = repo.git(f"--git-dir={home}/.local/share/jouet/config.git", "log", "--format=%s")
    assert "Create routine dirty" in str(history)
    edited = save("return 1", "dirty.lua")
    jouet("routine", "new", "Dirty", code=4)
    jouet("routine", "new", "../escape", code=2)
    assert edited.read_text() == "return 1"


def test_arguments_arrive_as_typed_and_json_is_one_document(jouet, save):
    save('print("a\\nb", 1) if not jouet.args[1] then error("no") end return {jouet.args, false}')
    typed = ["--help", "--json", "--", "-x", "", "a b; é"]

    assert jouet("run", "--json", "mine", *typed).json == {
        "result": [typed, False],
        "printed": ["a", "b\t1"],
    }
    assert jouet("run", "mine", "--json").out == 'a\nb\t1\n[["--json"], false]\n'
    assert jouet("--json", "run", "mine", code=1).json == {
        "error": {"code": "failed", "message": "mine.lua:1: no"},
        "printed": ["a", "b\t1"],
    }
    jouet("run", "other", code=3)


def test_a_repositorys_routine_runs_only_as_it_was_trusted(jouet, repo):
    repo.write({".jouet/routines/theirs.lua": "return 'one' -- \x1b[2J"})
    jouet("run", "theirs", code=4)
    assert r"return 'one' -- \x1b[2J" in jouet("routine", "trust", code=4).out

    jouet("routine", "trust", "--yes")
    assert jouet("rule", "untrust", "--json").json == {}
    assert jouet("run", "theirs").out == "one\n"

    repo.write({".jouet/routines/theirs.lua": "return 'two'"})
    assert "not trusted" in jouet("run", "theirs", code=4).err
    repo.write({".jouet/routines/theirs.lua": "return 'one' -- \x1b[2J"})
    jouet("routine", "untrust")
    jouet("run", "theirs", code=4)


def test_the_list_says_what_each_is_for_or_why_it_cannot_run(jouet, repo, save):
    save("\ufeff--[[\r\n  Mine.\r\n]]\r\nreturn 'mine'\r\n")
    save("--- Plain.\nreturn 1", "plain.luau")
    save("\nlocal n: number = 1", "typed.luau")
    repo.write({".jouet/routines/mine.lua": "return 'theirs'"})
    (repo / ".jouet/routines/out.lua").symlink_to(save("", ".hidden.lua"))

    rows = [line.split("\t") for line in jouet("routine", "list").out.splitlines()]

    assert rows[:2] == [["mine", "user", "ready", "Mine."], ["plain", "user", "ready", "Plain."]]
    assert [row[2] for row in rows[2:]] == ["broken", "ignored", "broken"]
    assert re.match(r"typed.luau:2: .*lacks Luau's types", rows[2][3])
    assert jouet("run", "mine").out == "mine\n"


@pytest.mark.parametrize(
    ("work", "processes", "number"),
    [
        ('while true do pcall(jouet.run, {"sh", "-c", "sleep 60 & wait"}) end', 3, signal.SIGINT),
        ('jouet.run({"sh", "-c", "sleep 60 & wait"})', 3, signal.SIGTERM),
        ('string.rep("a", 9999):find(".-.-.-.-b")', 1, signal.SIGINT),
    ],
)
def test_an_interrupt_exits_130_and_leaves_no_child(repo, save, work, processes, number):
    save(f'print("go") {work}')
    with subprocess.Popen([BIN / "jouet", "run", "mine"], cwd=repo, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        while len(children := psutil.Process(run.pid).children(recursive=True)) < processes:
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(number)

        assert run.wait(30) == 130
    assert [c for c in children if c.is_running() and c.status() != psutil.STATUS_ZOMBIE] == []
