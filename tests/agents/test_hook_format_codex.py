import json

import pytest

from jouet import agents
from jouet.agents.codex.hook_format import TAIL_BYTES
from jouet.agents.events import Outcome

read = agents.get("codex").format.read


def completed(call_id, exit_code, ms=5, output=""):
    item = {"type": "CommandExecution", "id": call_id, "aggregated_output": output}
    times = {"started_at_ms": 1000, "completed_at_ms": 1000 + ms}
    payload = {"type": "item_completed", "item": {**item, "exit_code": exit_code}, **times}
    return json.dumps({"type": "event_msg", "payload": payload}) + "\n"


@pytest.fixture
def outcomes(tmp_path):
    """What an event for the call `c1` learns from a transcript of these lines."""

    def outcomes(*lines, event="PostToolUse"):
        transcript = tmp_path / "rollout.jsonl"
        if lines:
            transcript.write_text("".join(lines))
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c1"}
        return read(event, {**call, "transcript_path": str(transcript)}).outcomes

    return outcomes


def test_the_exit_code_comes_from_the_transcript(outcomes):
    assert outcomes(completed("c0", 0), completed("c1", 3)) == (Outcome("c1", 3, 5),)


def test_a_command_left_running_is_reported_with_a_later_event(outcomes):
    late = completed("c0", 4, ms=900)

    assert outcomes(late, completed("c1", 0)) == (Outcome("c1", 0, 5), Outcome("c0", 4, 900))
    assert outcomes(late, event="Stop") == (Outcome("c0", 4, 900),)


def test_output_cannot_pose_as_a_record(outcomes):
    posing = completed("c1", 3, output="\n" + completed("c1", 0))

    assert outcomes(posing) == (Outcome("c1", 3, 5),)


def test_a_missing_or_unfinished_transcript_leaves_the_status_unknown(outcomes):
    assert outcomes() == (Outcome("c1"),)
    assert outcomes(completed("c1", 3)[:-9]) == (Outcome("c1"),)


def test_only_the_end_of_a_transcript_is_read(outcomes):
    huge = completed("c2", 0, output="x" * TAIL_BYTES)

    assert outcomes(completed("c1", 3), huge) == (Outcome("c1"),)
    assert outcomes(huge, completed("c1", 3)) == (Outcome("c1", 3, 5),)


def test_a_patch_names_every_file_that_it_touches():
    patch = """*** Begin Patch
*** Add File: new file.md
+*** Delete File: only quoted
*** Update File: a.py
*** Move to: b.py
@@
 *** Add File: only context
*** Delete File: old.py\r
*** End Patch"""

    call = read("PreToolUse", {"tool_name": "apply_patch", "tool_input": {"command": patch}}).call

    assert (call.tool, call.command) == ("edit", None)
    assert call.paths == ("new file.md", "a.py", "b.py", "old.py")
