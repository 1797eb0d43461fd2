import pytest

from jouet.agents.gemini.records import MAX_DOCUMENT_BYTES
from jouet.agents.transcript import Tokens
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.sessions import catalog
from jouet.sessions.reading import read
from tests.support.other_transcripts import Gemini

SHELL = "run_shell_command"


def endings(session):
    return [(use.result.ending, use.result.exit_code) for use in session.uses]


@pytest.mark.parametrize("write", [Gemini.write, Gemini.write_document])
def test_a_message_that_is_written_again_counts_once(home, write):
    chat = Gemini(home).prompt("<session_context>\nToday is Friday.")
    chat.prompt("<hook_context>a primer</hook_context>\n\nfix it")
    path = write(chat.shell("make", "boom", exit_code=2).shell("ls", "Exit Code: 9").say("Done."))

    session = read(path)

    assert (session.header.id, session.header.cwd) == (chat.id, "/src/app")
    assert [said.text for said in (*session.prompts, *session.says)] == ["fix it", "Done."]
    assert endings(session) == [("failed", 2), ("ok", 0)]
    make = session.uses[0]
    assert (make.call.command, make.result.output, round(make.seconds)) == ("make", "boom", 2)
    assert session.tokens == Tokens(input=30, cache_read=300, output=21)
    lines = path.read_text().splitlines()
    assert "fix it" in "".join(lines[session.prompts[0].line - 1 :][:8])
    assert (session.lines, session.passed_over) == (len(lines), {})


def test_each_way_that_a_call_ends(home):
    old = "Command: make\nOutput: no\nError: (none)\nExit Code: 2\nSignal: (none)\n"
    old += "Background PIDs: (none)\nProcess Group PGID: 7"
    warned = "Output: no\nExit Code: 1\nProcess Group PGID: 7\n\n<hook_context>hm</hook_context>"
    chat = Gemini(home)
    for status, response in [
        ("error", {"error": "Tool execution blocked: no"}),
        ("cancelled", {"error": "[Operation Cancelled] Reason: User denied execution."}),
        ("cancelled", {"error": "[Operation Cancelled] Reason: Operation cancelled"}),
        ("success", {"output": "Command moved to background (PID: 7)."}),
        ("success", {"output": old}),
        ("success", {"output": warned}),
    ]:
        chat.tool(SHELL, {"command": "make"}, response, status, shown="no")

    assert endings(read(chat.write())) == [
        *[(ending, None) for ending in ("denied", "refused", "cancelled", "unknown")],
        *[("failed", 2), ("failed", 1)],
    ]


def test_what_was_rewound_or_summarised_still_happened(home):
    chat = Gemini(home).prompt("go").shell("make")
    prompt = chat.records[1]
    chat.raw({"$rewindTo": prompt["id"]}, {"$set": {"messages": [prompt]}}, {"new": 1}, b"{")
    chat.prompt("<state_snapshot>so far</state_snapshot>").message("info", "Request cancelled.")

    session = read(chat.write())

    found = (session.prompts, session.uses, session.compactions, session.interrupts)
    assert [len(steps) for steps in found] == [1, 1, 1, 1]
    assert session.passed_over == {"unknown": 1, "invalid": 1}


def test_a_converted_chat_is_listed_once_and_a_subagent_under_its_parent(home):
    chat = Gemini(home).prompt("go")
    chat.write_document()
    paths = {chat.write(): None, Gemini(home, parent=chat.id).shell("ls").write(): chat.id}

    listed = catalog.find(Caller.this_process(), subagents=True)

    assert {each.path: each.header.parent for each in listed} == paths


@pytest.mark.parametrize(("size", "why"), [(300, "damaged"), (MAX_DOCUMENT_BYTES + 9, "32 MiB")])
def test_a_document_that_is_torn_or_too_large_is_refused_by_name(home, size, why):
    path = Gemini(home).prompt("go").shell("make").write_document()
    with path.open("r+") as file:
        file.truncate(size)

    with pytest.raises(Precondition, match=f"{path.name}.*{why}"):
        read(path)
