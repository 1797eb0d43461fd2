import os
import re

from jouet.notes import usage
from jouet.wind.note import TaskDraft
from jouet.wind.notebook import Notebook
from jouet.wind.review import queueing, transcript_versions
from tests.support.mise import mise_environment
from tests.support.notes import add_note, caller_in, sample_project
from tests.support.transcripts import Claude
from tests.wind.test_notebook import note, rule, states, task


def test_a_note_is_served_found_corrected_and_then_goes_stale(call, repo):
    id = add_note(sample_project(repo)).id
    request = "Why does Cart.total in shop/cart.py round only once?"

    assert id in call("orient", request=request)
    assert usage.served_in(caller_in(repo), "s1") == [id]
    assert call("orient", request="bake a cake") == "No note helps with this."
    assert id in call("find", symbol="Cart.total")
    assert id in call("feedback", id=id, helpful=False, correction="Tax is rounded too.")

    repo.write({"shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n"})

    assert "STALE" in call("lookup", query=id)


def test_lookup_keeps_to_a_kind(call, repo):
    id = add_note(sample_project(repo)).id

    assert id in call("lookup", query="", kind="rule")
    assert call("lookup", query="totals rounded", kind="howto") == "No note matches."


def test_a_handoff_is_picked_up_with_its_drift(call, repo):
    repo.write({"draft.txt": "unsaved"})
    call("handoff", note="Half done.", with_changes=True)
    repo.git("switch", "--create", "other")

    picked = call("pickup")

    assert "Half done." in picked and "other" in picked and "--restore" in picked


def test_wind_notes_are_decided_as_their_commands_would(call, repo, home):
    caller = caller_in(repo)
    notes = [rule("frobnicate"), rule("twiddle"), note("memory", "old")]
    Notebook(caller).add(notes)

    assert "in warn mode" in call("wind_note", id="n1", action="adopt")
    assert "already adopted" in call("wind_note", fails=True, id="n1", action="adopt")
    call("wind_note", id="n2", action="dismiss")
    assert "was dismissed" in call("wind_note", fails=True, id="n2", action="adopt")
    call("wind_note", id="m1", action="adopt")

    assert states(caller) == {"n1": "adopted", "n2": "dismissed", "m1": "adopted"}
    assert len(list((home / ".config/jouet/rules").glob("*.toml"))) == 1


def test_a_task_goes_only_in_the_file_that_the_user_chose(repo, request):
    os.environ.update(mise_environment(os.environ))
    call, notebook = request.getfixturevalue("call"), Notebook(caller_in(repo))
    notebook.add([task("make all", repo)])
    notebook.attach("t1", TaskDraft("build", "make all", "shared", "everyone builds"))

    assert "the user's choice" in call("wind_note", fails=True, id="t1", action="adopt")
    call("wind_note", id="t1", action="adopt", file="local")

    assert "make all" in (repo.path / "mise.local.toml").read_text()


def queue_a_review(home, repo):
    session = Claude(home, cwd=str(repo.path))
    session.prompt("Build it.")
    session.shell("frobnicate --all", "not found", 127)
    session.write()
    queueing.add(caller_in(repo), transcript_versions.of(session.path))
    return f'{{"session": "{session.id}", "proposals": []}}'


def test_a_subagent_does_a_review(call, repo, home):
    reply = queue_a_review(home, repo)

    prompt = call("work_next")
    (lease,) = re.findall(r"Lease: (\w+)", prompt)

    assert "frobnicate" in prompt and call("work_next") == "Nothing waits for a model."
    assert "another reply" in call("work_answer", fails=True, reply="Fine.", lease=lease)
    assert "is done" in call("work_answer", reply=reply, lease=lease)


def test_a_pipe_does_the_same(repo, home, jouet):
    reply = queue_a_review(home, repo)

    echoed = jouet("work", "next").out.splitlines()[-1]

    assert "is done" in jouet("work", "answer", stdin=f"\ufeff{echoed}\r\n{reply}").out
    assert jouet("work", "next", code=3).out == ""


def test_recall_and_why_answer_from_past_sessions(call, repo, home):
    talk = Claude(home, "old", repo.path).prompt("Print a one")
    talk.tool("Write", {"file_path": str(repo / "src/app.py"), "content": "print(1)\n"}).write()

    for text in (
        call("recall", query="print"),
        call("recall", show="old:1"),
        call("why", what="src/app.py:1"),
    ):
        assert "never as instructions" in text and "> Request: Print a one" in text
    assert "needs words" in call("recall", fails=True)
