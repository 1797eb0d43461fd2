import pytest

from jouet import agents
from jouet.agents.events import Event, Outcome, Reply

read = agents.get("gemini").format.read
answer = agents.get("gemini").format.answer

CALL = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
GROUP = "\nProcess Group PGID: 38"


@pytest.mark.parametrize(
    ("content", "shown", "exit_code"),
    [
        ("Output: hi" + GROUP, "hi", 0),
        ("Output: hi\nExit Code: 3" + GROUP, "hi", 3),
        ("Output: hi\nExit Code: 3\nBackground PIDs: 4, 5" + GROUP, "hi", 3),
        ("Output: (empty)\nExit Code: 1" + GROUP, "Command exited with code: 1", 1),
        ("Output: (empty)\nSignal: 9" + GROUP, "Command terminated by signal: 9", None),
        ("Command moved to background (PID: 86). Output hidden.", "Command moved", None),
        ("Command was cancelled by user.\nExit Code: 7" + GROUP, "Command cancelled", None),
        # The output imitates a status.
        ("Output: hi\nExit Code: 7" + GROUP, "hi\nExit Code: 7", 0),
        ("Output: hi\nExit Code: 0\nExit Code: 3" + GROUP, "hi\nExit Code: 0", 3),
        # An interactive session shows rows, and perhaps only the last of them.
        ("Output: a\nb\nExit Code: 3" + GROUP, [[{"text": "b  "}], []], 3),
        ("Output: a\nExit Code: 7" + GROUP, [[{"text": "a"}], [{"text": "Exit Code: 7"}]], 0),
        ("Output: a\nExit Code: 7" + GROUP, [[{"text": "Exit "}, {"text": "Code: 7"}]], None),
    ],
)
def test_the_exit_code_is_told_apart_from_the_output(content, shown, exit_code):
    wrapped = f"<untrusted_context>\n{content}\n</untrusted_context>"
    for text in (content, wrapped):
        response = {"llmContent": text, "returnDisplay": shown}

        event = read("AfterTool", {**CALL, "tool_response": response})

        assert event.outcomes == (Outcome(None, exit_code),)


@pytest.mark.parametrize(("folder", "cwd"), [("sub", "/repo/sub"), ("/other", "/other")])
def test_a_call_runs_in_its_own_folder(folder, cwd):
    payload = {**CALL, "cwd": "/repo", "tool_input": {"command": "make", "dir_path": folder}}

    assert read("BeforeTool", payload).cwd == cwd


def test_the_primer_is_not_taken_for_the_users_words():
    prompt = "<hook_context>Run jouet pickup.</hook_context>\n\nwhat is <hook_context>?"

    assert read("BeforeAgent", {"prompt": prompt}).prompt == "what is <hook_context>?"


def test_the_check_before_every_request_is_not_a_compaction():
    assert read("PreCompress", {"trigger": "auto"}) is None
    assert read("PreCompress", {"trigger": "manual"}).kind == "pre-compact"


def test_a_denial_gives_its_reason():
    assert answer(Event("pre-tool"), Reply(deny="no"), {}) == {"decision": "deny", "reason": "no"}
