import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.wind import session_start, session_start_lines
from jouet.wind.note import Note, RuleDraft, TaskDraft, key_of
from jouet.wind.notebook import Notebook
from tests.support.notes import caller_in
from tests.support.readonly import read_only
from tests.support.sandbox import BIN, GIT_BIN, run

NOON, DAY = 1_800_000_000, 86400
RULE = """\
[[rule]]
name = "wind-{0}-fails"
mode = "warn"
message = "{0} is not installed."
match = {{ command = "{0}" }}
examples = {{ fires = ["{0} x"], quiet = ["ls"] }}
"""


def at(folder, now=NOON, **env):
    return Caller(Path(folder), dict(os.environ) | env, os.getpid(), lambda: now)


def note(kind, shape, **fields):
    fields.setdefault("noticed", f"`{shape}` keeps happening")
    return Note(key=key_of(kind, shape), kind=kind, created=datetime.now(UTC), **fields)


def rule(program, **fields):
    fields.setdefault("draft", RuleDraft(f"wind-{program}-fails", RULE.format(program)))
    return note("rule", program, **fields)


def task(shape, repo):
    draft = TaskDraft("test", shape, "local", "only you run it")
    return note("task", shape, repository=str(repo.path), task=draft)


@pytest.fixture(autouse=True)
def mise_on_the_path(home, monkeypatch):
    """A task is suggested only where mise is installed. These tests never run it."""
    (folder := home / "bin").mkdir()
    (folder / "mise").touch(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def states(caller):
    notebook = Notebook(caller)
    return {notebook.id_of(each): each.state for each in notebook.all()}


def told(folder, session, **env):
    """The ids in the lines that a session starts with."""
    return [
        line.split("dismiss ")[1][:2] for line in session_start.tell(at(folder, **env), session)
    ]


def test_a_day_has_room_for_two_new_notes_of_each_kind(repo):
    candidates = [*map(rule, "abc"), *(task(shape, repo) for shape in "xyz")]

    today = Notebook(at(repo)).add(candidates)
    set_back = Notebook(at(repo, NOON - 3600)).add(candidates)
    tomorrow = Notebook(at(repo, NOON + DAY)).add(candidates)

    assert [each.noticed[1] for each in today] == ["a", "b", "x", "y"]
    assert set_back == []
    assert [each.noticed[1] for each in tomorrow] == ["c", "z"]
    assert list(states(at(repo))) == ["n1", "n2", "n3", "t1", "t2", "t3"]


def test_sessions_that_start_at_once_draft_each_note_once(repo):
    candidates = [rule("a"), rule("a"), rule("b"), task("x", repo)]
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(lambda _: Notebook(at(repo), daily_cap=None).add(candidates), range(4))

    assert sorted(map(len, added)) == [0, 0, 0, 3]


def test_rules_are_told_before_tasks_and_lapse_after_three_sessions(repo):
    Notebook(at(repo)).add([task("x", repo), rule("a"), rule("b")])
    commit = repo.git("rev-parse", "refs/jouet/wind")

    heard = [told(repo, session) for session in ("s1", "s1", "s1", "s2", "s3", "s4")]

    assert heard == [["n1", "n2"]] * 5 + [["t1"]]
    assert states(at(repo)) == {"n1": "lapsed", "n2": "lapsed", "t1": "pending"}
    assert repo.git("rev-parse", "refs/jouet/wind") == commit


def test_a_task_is_told_in_its_own_repository_with_the_file_to_suggest(repo, home):
    notebook, worktree = Notebook(at(home)), repo.add_worktree("feature")
    notebook.add([note("task", "make && make test", repository=str(repo.path))])
    assert told(worktree, "s1") == []  # It has no command to run yet.

    notebook.attach("t1", TaskDraft("test", "make && make test", "local", "only you run it"))
    assert told(home, "s2") == []
    assert told(worktree, "s2") == ["t1"]
    [line] = session_start.tell(at(repo), "s3")
    assert "ask the user" in line
    assert "jouet suggests local (mise.local.toml)" in line

    Notebook(at(worktree)).decide("t1", "dismissed")
    assert told(repo, "s4") == []


def test_text_from_the_ledger_stays_on_its_line(repo):
    secret = "ghp_" + "a1B2" * 9
    Notebook(at(repo)).add([rule("a", noticed=f"x\n\x1b[2J\0 {secret} " + "y" * 9000)])

    [line] = session_start.tell(at(repo), "it's; me")

    assert line.isprintable()
    assert len(line) < 800
    assert secret not in line
    assert line.count("--author 'it'\"'\"'s; me'") == 1


def test_a_damaged_note_frees_neither_its_id_nor_its_pattern(repo):
    notebook = Notebook(at(repo), daily_cap=None)
    notebook.add([rule("a"), task("x", repo)])
    notebook.decide("n1", "dismissed")
    notebook.decide("t1", "dismissed")
    for path in session_start_lines.folder(at(repo).places).glob("*.json"):
        path.write_bytes(b'{"key\xff')

    assert told(repo, "s1") == []
    assert len(notebook.add([rule("a"), task("x", repo), rule("b")])) == 1
    assert states(at(repo)) == {"n2": "pending", "t1": "dismissed"}
    with pytest.raises(Precondition, match="n1 is damaged"):
        notebook.get("n1")
    with pytest.raises(NotFound):
        notebook.get("../n9")


def test_a_note_outlives_its_repository(repo, home):
    shutil.rmtree(repo.path)
    notebook = Notebook(at(home))
    notebook.add([task("x", repo)])

    assert notebook.all() == []
    assert notebook.all(everywhere=True) == [notebook.get("t1")]


def test_a_dismissal_in_a_read_only_git_dir_reaches_it_later(repo):
    Notebook(at(repo)).add([task("x", repo)])

    run(*read_only(repo.git_dir), BIN / "jouet", "wind", "dismiss", "t1", cwd=repo)

    assert told(repo, "s1") == []
    Notebook(at(repo)).refresh()
    assert '+ "state": "dismissed"' in repo.git("show", "refs/jouet/wind")


def test_a_dismissal_reaches_a_clone_that_noted_the_same_under_another_id(repo, jouet, tmp_path):
    repo.git("clone", "--bare", ".", tmp_path / "origin.git")
    clone, elsewhere = repo.clone("clone"), {"XDG_STATE_HOME": str(tmp_path / "elsewhere")}
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    clone.git("remote", "set-url", "origin", tmp_path / "origin.git")
    Notebook(at(repo)).add([task("x", repo), task("y", repo)])
    Notebook(at(repo)).decide("t1", "dismissed")
    later = Notebook(at(clone, NOON + DAY, **elsewhere))
    later.add([task("z", clone), task("x", clone)])
    later.attach("t2", TaskDraft("x", "x", "local", "only you run it"))

    for where, env in ((repo, {}), (clone, elsewhere)):
        jouet("sync", "enable", "--remote", "origin", "--with", "wind", cwd=where, env=env)
        jouet("sync", cwd=where, env=env)

    assert told(clone, "s1", **elsewhere) == ["t1", "t3"]
    assert states(at(clone, **elsewhere)) == {"t1": "pending", "t2": "dismissed", "t3": "pending"}
    stored = jouet("state", "show", "wind", "--json", cwd=clone).json
    assert json.dumps(stored).count("keeps happening") == 3
    assert str(tmp_path) not in json.dumps(stored)


def test_a_lapsed_draft_is_adopted_under_another_name_with_its_script(repo, jouet, home):
    toml = RULE.format("a").replace("match", 'script = "wind-a-fails.lua"\nmatch')
    lua = "return true\n"
    Notebook(at(repo)).add([rule("a", draft=RuleDraft("wind-a-fails", toml, lua))])
    assert [told(repo, session) for session in "1234"] == [["n1"]] * 3 + [[]]

    assert lua in jouet("wind", "show", "n1").out
    assert "jouet rule new wind-a-fails --from-note n1" in jouet("wind", "adopt", "n1", code=2).err
    jouet("rule", "new", "mine", "--from-note", "n1", "--author", "s-42")

    assert (home / ".config/jouet/rules/mine.lua").read_text() == lua
    log = jouet("rule", "log").out
    assert "s-42" in log
    assert "`a` keeps happening" in log
    [adopted] = jouet("wind", "--all", "--json").json["notes"]
    assert (adopted["id"], adopted["state"], adopted["adopted_as"]) == ("n1", "adopted", "mine")
    assert "was adopted" in jouet("wind", "dismiss", "n1", code=4).err


def test_a_note_that_could_not_become_a_rule_stays_pending(repo, jouet):
    Notebook(at(repo)).add([rule("a"), task("x", repo)])

    assert "jouet task apply t1" in jouet("rule", "new", "x", "--from-note", "t1", code=2).err
    assert "can't name a rule" in jouet("rule", "new", "../x", "--from-note", "n1", code=2).err

    assert states(at(repo)) == {"n1": "pending", "t1": "pending"}


def test_a_sandbox_that_cannot_write_shows_a_note_but_refuses_to_dismiss_it(repo, home):
    Notebook(at(repo)).add([rule("a")])
    sandboxed = (*read_only(home), BIN / "jouet", "wind")

    assert "a is not installed" in run(*sandboxed, "show", "n1", cwd=repo).out
    assert "MCP tool `wind_note`" in run(*sandboxed, "dismiss", "n1", cwd=repo, code=4).err


def test_without_mise_the_listing_says_that_it_left_a_task_out(repo, jouet):
    draft = TaskDraft("check", "make lint && make test", "local", "it is yours")
    note = Note(
        key="a1", kind="task", noticed="it ran often", created=datetime.now(UTC), task=draft
    )
    Notebook(caller_in(repo)).add([note])

    listed = jouet("wind", env={"PATH": str(GIT_BIN)})

    assert "left out 1 suggested task, since mise is not installed" in listed.err
    assert "t1" not in listed.out
