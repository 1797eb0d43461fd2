"""One short session in six formats, cut down from what the real programs wrote."""

import json
import sqlite3
from contextlib import closing

import pytest

from jouet.agents.transcript import Tokens
from jouet.base.errors import Precondition
from jouet.sessions import catalog, reading
from tests.setup.homes import save
from tests.support.notes import caller_in

NOW, MS = "2026-01-02T03:04:05.000Z", 1767323045000
MAKE = {"command": "make"}
ODD = {"type": "user", "message": 3, "data": []}


def jsonl(path, *records):
    save(path, "".join(json.dumps({"timestamp": NOW} | one) + "\n" for one in (*records, ODD)))


def qwen(home):
    def record(kind, *parts, **more):
        return {"sessionId": "s1", "cwd": "/app", "type": kind, "message": {"parts": parts}} | more

    added = {"text": "<qwen:user-prompt-submit-context>\nnotes"}
    call = {"functionCall": {"id": "c1", "name": "run_shell_command", "args": MAKE}}
    used = {"promptTokenCount": 30, "cachedContentTokenCount": 20, "candidatesTokenCount": 5}
    answer = {"functionResponse": {"id": "c1", "response": {"error": "Exit Code: 2"}}}
    shown = {"resultDisplay": {"exitCode": 2, "output": "no rule"}}
    jsonl(
        home / ".qwen/projects/-app/chats/s1.jsonl",
        record("user", {"text": "Build it."}, added, uuid="u1", parentUuid=None),
        record("assistant", call, usageMetadata=used),
        record("tool_result", answer, toolCallResult=shown),
    )


def copilot(home):
    used = {"inputTokens": 30, "cacheReadTokens": 20, "outputTokens": 5}
    ended = {"success": True, "shellExecution": {"exitCode": 2}, "result": {"content": "no rule"}}
    events = {
        "session.start": {"sessionId": "s1", "context": {"cwd": "/app"}},
        "user.message": {"content": "Build it."},
        "session.usage_record": {"usage": used},
        "tool.execution_start": {"toolCallId": "c1", "toolName": "bash", "arguments": MAKE},
        "tool.execution_complete": {"toolCallId": "c1"} | ended,
    }
    records = ({"type": kind, "data": data} for kind, data in events.items())
    jsonl(home / ".copilot/session-state/s1/events.jsonl", *records)


def pi(home):
    call = {"type": "toolCall", "id": "c1", "name": "bash", "arguments": MAKE}
    printed = [{"type": "text", "text": "no rule\n\nCommand exited with code 2"}]
    ended = {"toolCallId": "c1", "toolName": "bash", "content": printed, "isError": True}
    messages = [
        {"role": "user", "content": "Build it."},
        {
            "role": "assistant",
            "content": [call],
            "usage": {"input": 10, "cacheRead": 20, "output": 5},
        },
        {"role": "toolResult"} | ended,
    ]
    jsonl(
        home / ".pi/agent/sessions/--app--/1_s1.jsonl",
        {"type": "session", "version": 3, "id": "s1", "cwd": "/app"},
        *({"type": "message", "message": message} for message in messages),
    )


def cline(home):
    typed = {"type": "text", "text": '<user_input mode="act">Build it.</user_input>'}
    call = {"type": "tool_use", "id": "c1", "name": "run_commands", "input": {"commands": ["make"]}}
    ended = [{"result": "no rule", "error": "Command exited with code 2", "success": False}]
    result = {"type": "tool_result", "tool_use_id": "c1", "name": "run_commands", "content": ended}
    used = {"inputTokens": 30, "cacheReadTokens": 20, "outputTokens": 5}
    messages = [
        {"role": "user", "content": [typed], "ts": MS},
        {"role": "assistant", "content": [call], "metrics": used},
        {"role": "user", "content": [result]},
        3,
    ]
    save(home / ".cline/data/sessions/s1/s1.json", {"cwd": "/app", "started_at": NOW})
    document = {"version": 1, "agent": "lead", "sessionId": "s1", "messages": messages}
    return save(home / ".cline/data/sessions/s1/s1.messages.json", document)


def opencode(home, name="opencode"):
    state = {"status": "completed", "input": MAKE, "output": "no rule", "metadata": {"exit": 2}}
    parts = [
        ("m1", {"type": "text", "text": "Build it."}),
        ("m1", {"type": "text", "text": "notes", "synthetic": True}),
        ("m2", {"type": "tool", "tool": "bash", "callID": "c1", "state": state}),
        (
            "m2",
            {"type": "step-finish", "tokens": {"input": 10, "output": 5, "cache": {"read": 20}}},
        ),
        ("m2", None),
    ]
    path = save(home / f".local/share/{name}/{name}.db", "")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"""
            create table session(id, directory, parent_id, version, time_created, time_updated);
            create table message(id, session_id, time_created, time_updated, data);
            create table part(id, message_id, session_id, time_created, data);
            insert into session values ('s1', '/app', null, '1', {MS}, {MS});
            insert into message values ('m1', 's1', 1, 1, '{{"role": "user"}}'),
                ('m2', 's1', 2, 2, '{{"role": "assistant"}}');""")
        rows = [(n, message, MS, json.dumps(part)) for n, (message, part) in enumerate(parts)]
        database.executemany("insert into part values (?, ?, 's1', ?, ?)", rows)
        database.commit()
    return path


def kilo(home):
    opencode(home, "kilo")


@pytest.mark.parametrize("write", [qwen, copilot, pi, cline, opencode, kilo])
def test_a_session_is_found_and_read(repo, home, write):
    write(home)

    (listed,) = catalog.find(caller_in(repo))
    session = reading.read(listed.path)

    header, (use,) = session.header, session.uses
    assert (header.id, header.harness, header.cwd) == ("s1", write.__name__, "/app")
    assert [prompt.text for prompt in session.prompts] == ["Build it."]
    assert (use.call.command, use.result.ending, use.result.exit_code) == ("make", "failed", 2)
    assert use.result.output.startswith("no rule")
    assert [request.tokens for request in session.requests] == [Tokens(10, 20, 0, 5)]


def test_a_session_in_a_database_is_not_copied_and_follows_its_row(repo, home):
    path = opencode(home)
    (listed,) = catalog.find(caller_in(repo))
    assert listed.modified == MS / 1000 and "Build" not in listed.path.read_text()

    with closing(sqlite3.connect(path)) as database:
        database.executescript("delete from session")

    assert catalog.find(caller_in(repo)) == []


def test_damage_is_named(repo, home):
    database, document = opencode(home), cline(home)
    found = catalog.find(caller_in(repo))
    database.write_text("no database" * 100)
    document.write_text(document.read_text()[:-20])

    assert len(found) == 2
    for listed in found:
        with pytest.raises(Precondition, match=r"opencode\.db|s1\.messages\.json is damaged"):
            reading.read(listed.path)
