"""What recall keeps, how long it keeps it, and how it is erased and carried."""

import os
import shutil
from pathlib import Path

import pytest

from jouet.base.errors import Usage
from jouet.recall import catch_up, forgetting, hits, index, showing
from jouet.recall.condense import Transcripts, condense
from jouet.recall.last_words import last_words
from jouet.recall.record import Remembered, line_hash
from jouet.recall.store import Store
from tests.recall.conftest import hooked, ids, search, stored_text
from tests.support.context import Claude
from tests.support.hooks import Session, eventually
from tests.support.notes import caller_in
from tests.support.repos import Repo
from tests.support.sandbox import sealed_environment
from tests.support.transcripts import Codex
from tests.undo.turns import Agent

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1z2A"


def test_a_session_outlasts_its_transcript_the_cache_and_the_clone(session, repo, home, tmp_path):
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    transcript = session("s1").prompt("Speed up the checkout").say("Added an index.").write()
    assert ids(repo, "checkout") == ["s1:1"]

    transcript.unlink()
    shutil.rmtree(home / ".cache/jouet")
    shutil.rmtree(repo.path)
    again = Repo.init(tmp_path / "again")
    again.git("remote", "add", "origin", "https://example.com/acme/shop")

    assert [hit.outcome for hit in search(again, "checkout")] == ["Added an index."]
    assert showing.show(caller_in(again), "s1").resume is None


def test_sessions_stay_in_view_when_the_repository_gets_a_remote(session, repo):
    session("s1").prompt("Speed up the checkout").say("Done.").write()
    assert ids(repo, "checkout") == ["s1:1"]

    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")

    assert ids(repo, "checkout") == ["s1:1"]


def test_a_query_waits_only_for_the_sessions_that_a_hook_has_seen(session, repo):
    assert ids(repo, "checkout") == []
    for id in ("seen", "unseen"):
        session(id).prompt(f"Speed up the checkout, {id}").say("Done.").write()
    env = {"JOUET_HOOKS_WORKER": "0", "JOUET_WIND": "0"}

    Session(repo, "seen", env).hook("stop")
    assert ids(repo, "checkout") == ["seen:1"]

    Session(repo, "seen", env | {"JOUET_RECALL_BACKGROUND": "1"}).hook("stop")
    eventually(lambda: len(ids(repo, "checkout")) == 2)


def test_without_hooks_a_query_starts_the_catch_up(session, repo, jouet):
    assert ids(repo, "checkout") == []
    session("s1").prompt("Speed up the checkout").say("Done.").write()

    jouet("recall", "checkout", env={"JOUET_RECALL_BACKGROUND": "1"})

    eventually(lambda: ids(repo, "checkout") == ["s1:1"])


def test_a_hook_ties_a_session_to_its_repository_before_its_worktree_goes(home, repo):
    feature = repo.add_worktree("feature")
    Codex(home, "s1", feature.path).prompt("Speed up the checkout").say("Done.").write()
    hooked(feature, "s1")
    repo.remove_worktree(feature)

    assert [(hit.id, hit.branch) for hit in search(repo, "checkout")] == [("s1:1", "feature")]


def test_turns_that_the_agent_drops_from_its_transcript_keep_their_numbers(session, repo):
    talk = session("s1").prompt("First the apples").say("Done.")
    talk.write()
    assert ids(repo, "apples") == ["s1:1"]

    session("s1", at=talk.at + 60).prompt("Then the pears").say("Done.").write()
    hooked(repo, "s1")

    assert (ids(repo, "apples"), ids(repo, "pears")) == (["s1:1"], ["s1:2"])


def test_no_secret_is_stored_nor_the_hash_of_its_line(session, repo, home):
    line = f"key = '{TOKEN}'"
    talk = session("s1").prompt(f"Deploy with {TOKEN}").say(f"Trying {TOKEN}")
    talk.shell(f"deploy {TOKEN}", f"bad token {TOKEN}", 1)
    talk.tool("Write", {"file_path": str(repo / "a.py"), "content": line})
    talk.tool("TodoWrite", {"todos": [{"content": f"Revoke {TOKEN}", "status": "pending"}]})
    talk.say(f"It refused {TOKEN}").write()

    assert ids(repo, "deploy") == ["s1:1"]
    stored = stored_text(home)
    assert "Deploy with" in stored
    assert TOKEN[4:].lower() not in stored.lower() and str(line_hash(line)) not in stored
    assert (home / ".local/share/jouet/recall").stat().st_mode & 0o077 == 0


def test_a_damaged_index_is_made_again_and_a_strange_file_costs_nothing(session, repo):
    transcript = session("s1").raw(b"not JSON").prompt("Speed up the checkout").say("Done.").write()
    transcript.with_name("other.jsonl").write_bytes(b"\xff\x00")
    assert ids(repo, "checkout") == ["s1:1"]

    index.place(caller_in(repo)).write_bytes(b"garbage" * 1000)

    assert ids(repo, "checkout") == ["s1:1"]


def test_a_broken_store_is_named_and_a_deleted_one_is_filled_again(session, repo, home):
    session("s1").prompt("Speed up the checkout").say("Done.").write()
    assert ids(repo, "checkout") == ["s1:1"]
    folder = home / ".local/share/jouet/recall"

    (folder / "store.git/refs/jouet/recall/other").write_text("junk")
    found = hits.search(caller_in(repo), hits.Query("checkout"))
    assert len(found.hits) == 1 and "recall/other is broken" in found.warnings[0]

    shutil.rmtree(folder)
    assert ids(repo, "checkout") == ["s1:1"]
    assert "Speed up the checkout" in last_words(caller_in(repo), "s1").request


def test_a_query_answers_and_warns_while_another_process_is_writing(session, repo):
    session("s1").prompt("Speed up the checkout").say("Done.").write()
    caller = caller_in(repo)
    assert ids(repo, "checkout") == ["s1:1"]

    with Store.writing(caller, 0) as store:
        store.collection("other").update(lambda _: {"k": Remembered("s9")}, "Add")
        found = hits.search(caller, hits.Query("checkout"))

    assert len(found.hits) == 1 and "still being read" in found.warnings[0]


def test_a_forgotten_session_is_erased_and_never_read_again(session, repo, home, jouet):
    talk = session("s1").prompt("The quokka acquisition").say("Drafted.")
    talk.write()
    session("s2").prompt("Speed up the checkout").say("Done.").write()
    assert "quokka" in jouet("sessions").out

    assert "--yes" in jouet("recall", "--forget", "s1", code=4).err
    assert ids(repo, "quokka") == ["s1:1"]
    jouet("recall", "--forget", "s1", "--yes")

    assert "quokka" not in stored_text(home)
    talk.wait(5).prompt("More on the quokka").write()
    hooked(repo, "s1")
    assert (ids(repo, "quokka"), ids(repo, "checkout")) == ([], ["s2:1"])
    assert "quokka" not in stored_text(home)
    assert last_words(caller_in(repo), "s1", talk.path) is None
    with pytest.raises(Usage, match="whole session"):
        forgetting.choose(caller_in(repo), "s2:1", everywhere=False)


def test_last_words_give_the_request_the_closing_words_and_what_is_open(session, repo, home):
    talk = session("s1").prompt("Build the export").say("Started.").wait(9).prompt("Go on")
    for subject in ("Write it", "Test it", "Document it"):
        talk.tool("TaskCreate", {"subject": subject})
    talk.tool("TaskUpdate", {"taskId": "1", "status": "completed"}).say("Two things are left.")
    plan = [{"step": "Read", "status": "completed"}, {"step": "Fix", "status": "in_progress"}]
    Codex(home, "s2", repo.path).prompt("Fix it").tool("update_plan", {"plan": plan}).write()
    caller = caller_in(repo)

    live = last_words(caller, "s1", talk.write())
    catch_up.in_background(caller)
    talk.path.unlink()

    assert (live.request, live.last_request) == ("Build the export", "Go on")
    assert (live.closing_words, live.todos) == ("Two things are left.", ("Test it", "Document it"))
    assert last_words(caller, "s1", talk.path) == live
    assert last_words(caller, "s2").todos == ("Fix",)
    assert last_words(caller, "s3") is None


def test_sessions_travel_only_on_their_own_opt_in_and_forgetting_follows(
    session, repo, home, jouet, tmp_path
):
    personal = Repo.init(tmp_path / "personal.git", "--bare")
    session("s1").prompt("The quokka acquisition").say("Drafted.").write()
    session("s2").prompt("Speed up the checkout").say("Done.").write()
    session("s3", "/another").prompt("Paint the wombat").say("Done.").write()
    second = sealed_environment(tmp_path / "second") | {"GUARD_PATHS": os.environ["GUARD_PATHS"]}
    clone = repo.clone("clone")

    def sent():
        commits = personal.git("rev-list", "--all").split()
        return personal.git("log", "-p", "--text", *commits) if commits else ""

    jouet("sync", "init", personal.path)
    jouet("sync", "enable")
    assert ids(repo, "quokka") == ["s1:1"]
    jouet("sync")
    assert "quokka" not in sent()

    jouet("sync", "enable", "--recall")
    assert "(recall): pushed 2 changes" in jouet("sync").out
    assert "wombat" not in sent()
    for args in (("init", personal.path), ("enable", "--recall"), ()):
        jouet("sync", *args, cwd=clone, env=second)
    assert ids(clone, "quokka", env=second) == ["s1:1"]

    assert forgetting.forget(caller_in(repo), "s1")
    jouet("sync")
    jouet("sync", cwd=clone, env=second)

    assert "quokka" not in sent()
    assert "quokka" not in stored_text(home)
    assert "quokka" not in stored_text(Path(second["HOME"]))
    assert ids(clone, "quokka checkout", env=second) == ["s2:1"]


def test_forgetting_takes_the_request_from_a_turn_that_can_still_be_undone(session, repo, jouet):
    session("s1").prompt("The quokka acquisition").say("Drafted.").write()
    with Agent(repo, "s1").turn("The quokka acquisition") as agent:
        agent.write("draft.txt", "draft\n")

    jouet("recall", "--forget", "s1", "--yes")

    assert "quokka" not in jouet("undo", "--list").out
    jouet("undo", "--yes")
    assert not (repo / "draft.txt").exists()


def test_the_gitleaks_rules_of_a_repository_that_was_edited_from_above_count(repo, home):
    repo.commit({".gitleaks.toml": "[[rules]]\nid = 'acme'\nregex = 'acme-[0-9]{6}'\n"})
    above = Claude(home, "s1", cwd=repo.path.parent)
    above.prompt("Use acme-123456 here").edit(repo / "README.md").say("Done.").write()

    (turn,) = condense(Transcripts("s1", (above.path,))).turns

    assert turn.request == "Use <redacted> here"
