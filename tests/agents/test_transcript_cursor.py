from jouet.agents.transcript import epoch
from jouet.base.caller import Caller
from jouet.sessions import catalog
from jouet.sessions.reading import read
from tests.support.other_transcripts import Cursor


def test_a_session_has_prompts_and_calls_but_no_results(home, tmp_path):
    folder = tmp_path / "my.app" / "web-site"
    folder.mkdir(parents=True)
    (tmp_path / "my").mkdir()
    chat = Cursor(home, cwd=folder).prompt("fix it").shell("make").tool("Read", {"path": "a.py"})
    chat.tool("ApplyPatch", "*** Begin Patch\n*** Update File: b.py\n").say("Done.").say("")
    chat.raw({"type": "turn_ended", "status": "error", "error": "User aborted request"})

    session = read(chat.write())

    header = session.header
    assert (header.id, header.harness, header.cwd) == (chat.id, "cursor", str(folder))
    assert header.started == epoch("2026-01-02T07:41:00Z")
    assert [said.text for said in (*session.prompts, *session.says)] == ["fix it", "Done."]
    calls = [(use.call.tool, use.call.command or use.call.paths[0]) for use in session.uses]
    assert calls == [("shell", "make"), ("read", "a.py"), ("edit", "b.py")]
    assert {use.result.ending for use in session.uses} == {"unknown"}
    assert (len(session.interrupts), session.passed_over) == (1, {})


def test_a_folder_that_is_gone_and_a_time_that_makes_no_sense_are_unknown(home):
    Cursor(home, cwd="/no/such", parent="p").prompt("look", "Friday, Smarch 1 (UTC)").write()

    (listed,) = catalog.find(Caller.this_process(), subagents=True)

    assert (listed.header.cwd, listed.header.started, listed.header.parent) == (None, None, "p")
