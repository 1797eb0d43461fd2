import io
import json

import pytest

from jouet.agents.transcript import Tokens, epoch
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.sessions import catalog, recording
from jouet.sessions.reading import read
from tests.store.test_config_repo import TOKEN

PROMPT = {"t": "prompt", "text": "fix it"}


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def record(text, session="mine"):
    data = text.encode() if isinstance(text, str) else text
    return recording.record(Caller.this_process(), session, io.BytesIO(data))


def recorded():
    return [read(each.path) for each in catalog.find(Caller.this_process())]


def test_a_session_recorded_in_two_calls_is_listed_digested_and_imported(jouet, repo):
    failed = {"t": "tool", "name": "Bash", "input": {"command": "make"}, "result": "boom"}
    first = jouet("record", "mine", stdin=lines(PROMPT | {"mood": "calm"}))
    jouet("record", "mine", stdin=lines(failed | {"exit_code": 2, "duration_ms": 40}))

    (listed,) = jouet("sessions", "--json").json["sessions"]
    (digest,) = jouet("wind", "digest", "mine", "--json").json["sessions"]
    jouet("wind", "import")
    (entry,) = jouet("ledger", "--project", "--json").json["entries"]

    assert "mood" in first.err
    assert (listed["id"], listed["harness"]) == ("mine", "recorded")
    assert (digest["prompts"], digest["calls"], len(digest["failures"])) == (1, 1, 1)
    assert (entry["shape"], entry["exit_code"], entry["duration_ms"]) == ("make", 2, 40)


def test_times_tokens_and_a_file_saved_on_windows():
    said = {"t": "say", "text": "ok", "at": 1767225660, "tokens": {"input": 7, "output": 2}}
    tools = [{"t": "tool", "name": name, "input": "x"} for name in ("read_file", "Edit", "jira")]
    text = lines(PROMPT | {"at": "2026-01-01T00:00:00Z"}, said, *tools)
    record("\ufeff" + text.replace("\n", "\r\n\r\n"))

    (session,) = recorded()

    assert session.header.started == epoch("2026-01-01T00:00:00Z") == session.says[0].at - 60
    assert session.tokens == Tokens(input=7, output=2)
    assert [use.call.tool for use in session.uses] == ["read", "edit", "other"]


def test_secrets_never_reach_the_disk():
    argv = {"command": ["deploy", "--password", "hunter2hunter2"]}
    tool = {"t": "tool", "name": "shell", "input": argv, "result": {"api_key": "opensesame99"}}

    with open(record(lines(PROMPT | {"text": f"use {TOKEN}"}, tool)).path) as file:
        stored = file.read()

    assert "deploy" in stored
    assert not [secret for secret in (TOKEN, "hunter2", "opensesame") if secret in stored]


def test_the_users_gitleaks_rules_apply_too(home):
    config = home / ".config/jouet/gitleaks.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("[[rules]]\nregex = 'acme-[0-9]{4}'\n")
    tool = {"t": "tool", "name": "vault", "result": {"acme-1111": [7, "acme-2222"]}}

    with open(record(lines(PROMPT | {"text": f"use acme-3333 or {TOKEN}"}, tool)).path) as file:
        stored = file.read()

    assert "use <redacted> or <redacted>" in stored
    assert '{"<redacted>":[7,"<redacted>"]}' in stored
    config.write_text("[[rules")
    Caller.this_process().serve()
    with pytest.raises(Precondition, match=r"gitleaks\.toml"):
        record(lines(PROMPT), "another")
    assert len(recorded()) == 1


@pytest.mark.parametrize(
    "bad",
    [
        b"{",
        b"[]",
        b'{"t": "shout"}',
        b'{"t": "say"}',
        b'{"t": "say", "text": "\xff"}',
        b'{"t": "say", "text": "", "at": "noon"}',
        b'{"t": "say", "text": "", "tokens": {"input": -1}}',
        b'{"t": "tool", "name": "sh", "exit_code": "1"}',
        b'{"t": "tool", "name": "sh", "input": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    ],
    ids=lambda bad: repr(bad[:45]),
)
def test_one_bad_line_stores_nothing(bad):
    record(lines(PROMPT))

    with pytest.raises(Usage, match="line 2"):
        record(lines(PROMPT).encode() + bad)

    assert len(recorded()[0].prompts) == 1


def test_no_events_too_many_and_a_name_that_is_a_path_are_refused():
    with pytest.raises(Usage, match="no events"):
        record("\n")
    with pytest.raises(Precondition, match="16 MiB"):
        record(b" " * (recording.MAX_INPUT_BYTES + 1))
    with pytest.raises(Usage, match="SESSION"):
        record(lines(PROMPT), "../mine")
    assert not recorded()


def test_a_line_that_a_killed_writer_tore_costs_no_later_one():
    with open(record(lines(PROMPT)).path, "a") as file:
        file.write('{"t": "sa')
    record(lines(PROMPT))

    (session,) = recorded()

    assert (len(session.prompts), session.passed_over) == (2, {"invalid": 1})
