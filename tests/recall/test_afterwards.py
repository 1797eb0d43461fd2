"""What happens to a remembered session later: it is forgotten, or one of its turns is undone."""

import time

import pytest

from jouet.llm.queue import Queue
from jouet.wind.review import queueing, transcript_versions
from tests.recall.conftest import search
from tests.support.notes import caller_in
from tests.undo.turns import Agent, undo


def test_a_forgotten_session_is_never_given_to_a_model(session, repo, jouet):
    path = session("s1").prompt("Plan the takeover").edit(repo.path / "README.md").say("Ok").write()
    jouet("notes", "distill", "s1")
    queueing.add(caller_in(repo), transcript_versions.of(path))
    queue = Queue(caller_in(repo))
    items = queue.waiting()
    assert [item.kind for item in items] == ["distill", "review"]

    jouet("recall", "--forget", "s1", "--yes")

    assert queue.waiting() == []
    assert "--forget" in jouet("notes", "distill", "s1", code=3).err
    assert "--forget" in jouet("wind", "review", "s1", code=3).err
    for item in items:  # As if a hook had queued them at the same moment.
        queue.add(item.kind, "again", item.subject, project=item.project)
    assert "takeover" not in jouet("work", "next", code=3).out


def test_a_forgotten_session_leaves_the_wind_notes_that_quote_it(session, home, jouet):
    for number in (1, 2):
        session(f"s{number}").wait(number).prompt("never mention the takeover").say("Ok").write()
    assert "takeover" in jouet("wind").out

    jouet("recall", "--forget", "s2", "--yes")

    assert "i1\twithdrawn" in jouet("wind", "--all").out
    kept = (path for path in (home / ".local/state").rglob("*") if path.is_file())
    assert not [path for path in kept if b"takeover" in path.read_bytes()]


def test_an_undone_turn_is_marked_until_the_undo_is_taken_back(session, repo, jouet):
    session("s1", at=time.time() - 60).prompt("Tidy up").say("Tidied.").write()
    with Agent(repo, "s1", JOUET_RECALL_BACKGROUND="0").turn("Tidy up") as agent:
        agent.write("a.txt", "a\n")
        agent.write("b.txt", "b\n")
    assert [hit.undone for hit in search(repo, "tidy")] == [""]

    first = undo(repo, None, "a.txt")
    assert [hit.undone for hit in search(repo, "tidy")] == ["partly"]
    second = undo(repo)
    assert "has since wholly taken back" in jouet("recall", "tidy").out

    undo(repo, second.id)
    undo(repo, first.id)
    assert [hit.undone for hit in search(repo, "tidy")] == [""]


@pytest.mark.parametrize("verb", ["asks", "needs the user's consent"])
def test_a_call_that_jouet_stopped_is_not_said_to_have_run(session, jouet, verb):
    said = f"jouet {verb} (files.delete-outside): that is outside the project"
    stopped = (
        session("s1").prompt("Clean").tool("Bash", {"command": "rm -r ../x"}, said, error=True)
    )
    stopped.shell("make", "no rule", 2).write()

    shown = jouet("recall", "--show", "s1").out

    assert "> Stopped (denied): rm -r ../x" in shown and "> Ran (failed): make" in shown
