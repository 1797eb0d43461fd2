import json

from jouet.agents.transcript import Tokens
from jouet.sessions.reading import read
from tests.support.transcripts import TOKENS, Codex


def endings(codex):
    uses = read(codex.write()).uses
    return [(use.call.command, use.result.ending, use.result.exit_code) for use in uses]


def cell(codex, source, *ended, output="Script completed\nOutput:\nexit_code 9"):
    id = f"call_{len(codex.records)}"
    codex.tool("exec", source, None, id=id)
    for command, exit_code in ended:
        completed(codex, command, exit_code)
    return codex.item("custom_tool_call_output", call_id=id, output=output)


def completed(codex, command, exit_code):
    item = {"type": "CommandExecution", "id": f"exec-{len(codex.records)}", "exit_code": exit_code}
    return codex.event("item_completed", item=item | {"command": ["/bin/bash", "-lc", command]})


def test_every_form_of_shell_call_is_read(home):
    old = json.dumps({"output": "", "metadata": {"exit_code": 1}})
    codex = Codex(home).tool("shell", {"command": ["bash", "-lc", "a"]}, old)
    codex.tool("shell_command", {"command": "b"}, "Exit code: 2\nWall time: 1 seconds\nOutput:\n")
    codex.shell("c", "Process exited with code 7\n").refuse("d")

    assert endings(codex) == [
        ("a", "failed", 1),
        ("b", "failed", 2),
        ("c", "ok", 0),
        ("d", "refused", None),
    ]


def test_a_command_ends_in_a_later_poll(home):
    codex = Codex(home).shell("make", running=7).poll(7, seconds=30).poll(7, "boom", exit_code=2)

    make, *polls = read(codex.write()).uses

    assert (make.result.exit_code, make.result.output, make.seconds) == (2, "boom", 32)
    assert [(poll.call.purpose, poll.result.ending) for poll in polls] == [("wait", "ok")] * 2


def test_a_cells_commands_end_only_as_their_own_events_say(home):
    codex = cell(
        Codex(home), "for (const cmd of all) tools.exec_command({cmd})", ("a", 0), ("b", 3)
    )
    cell(codex, 'tools.exec_command({cmd: "slow"})')
    cell(codex, 'tools.exec_command({cmd: "silent"})', output="Script failed\n")
    blocked = "Script failed\nScript error:\nCommand blocked by PreToolUse hook: no"
    cell(codex, 'tools.exec_command({"cmd": "rm x"})', output=blocked)

    assert endings(completed(codex, "slow", 1)) == [
        ("a", "ok", 0),
        ("b", "failed", 3),
        ("slow", "failed", 1),
        ("silent", "unknown", None),
        ("rm x", "denied", None),
    ]


def test_repeated_counts_and_headers_add_nothing(home):
    codex = Codex(home).event("token_count", info=None).say("a")
    codex.raw(codex.records[-1], codex.records[0]).say("b")

    assert [request.tokens for request in read(codex.write()).requests] == [Tokens(*TOKENS)] * 2


def test_only_what_the_user_typed_is_a_prompt(home):
    codex = Codex(home).message("user", "# AGENTS.md instructions for /src/app")
    codex.message("user", "<environment_context></environment_context>")

    session = read(codex.prompt("go").interrupt().prompt("go").write())

    assert ([prompt.text for prompt in session.prompts], len(session.interrupts)) == (["go"] * 2, 1)
    assert read(Codex(home, parent=codex.id).prompt("your task").write()).prompts == []


def test_a_fork_leaves_out_its_parents_records(home):
    parent = Codex(home, "01900000-0000-7000-8000-000000000000")
    parent.event("task_started", turn_id="01900000-0001-7000-8000-000000000000").shell("theirs")
    fork = Codex(home, "01900000-0002-7000-8000-000000000000", meta={"forked_from_id": parent.id})
    fork.raw(*parent.records).total = parent.total
    fork.event("task_started", turn_id="01900000-0003-7000-8000-000000000000").shell("ours")

    assert endings(fork) == [("ours", "ok", 0)]
    assert read(fork.path).tokens == Tokens(*TOKENS)
