"""The running proxy passes calls on as they are, and steps aside when it is in the way."""

import http.client
import json
import threading
from pathlib import Path

import psutil
import pytest

from jouet.base import proxy_files
from jouet.context.clearing import usage
from jouet.proxy.editing import zstd
from jouet.setup.proxy import state, switching
from tests.rig.prompt_cache import BETA
from tests.support.hooks import eventually
from tests.support.notes import add_note, sample_project
from tests.support.proxy import KEY, caller, install_hooks, messages, post, responses, send, turn_on
from tests.support.transcripts import Claude

EVENTS = "text/event-stream"


def test_only_an_agent_gets_through_and_what_is_not_understood_is_untouched(urls, upstream):
    url, token = f"{urls['claude']}/v1/messages", state.load(caller()).token
    strangers = [{"Origin": "https://page.example"}, {"Sec-Fetch-Site": "none"}, {"Host": "a.test"}]

    assert [post(url, b"{}", headers).status for headers in strangers] == [403] * 3
    assert post(url.replace(token, "guess"), b"{}").status == 403
    assert post(url, b"", {"Upgrade": "websocket"}).status == 426
    assert upstream.received == []
    server = psutil.Process(int((proxy_files.folder(caller()) / "process.lock").read_text()))
    assert {one.laddr.ip for one in server.net_connections()} == {"127.0.0.1"}

    own_edit = messages(40) | {"context_management": {"edits": [{"type": "clear_tool_uses_1"}]}}
    odd = [b"", b"\xff{", b"[]", b'{"messages": 3}', b"[" * 9999, json.dumps(own_edit).encode()]
    for body in odd:
        assert post(f"{url}?beta=true&a=%2F", body).status == 200
    post(f"{url}/count_tokens", long := json.dumps(messages(40)).encode()).read()

    assert [one.body for one in upstream.received] == [*odd, long]
    first = upstream.received[0]
    assert first.path == "/ANTHROPIC/v1/messages?beta=true&a=%2F"
    assert first.headers["X-Api-Key"] == KEY["X-Api-Key"] and "User-Agent" not in first.headers


def test_an_answer_streams_and_either_side_can_hang_up(urls, upstream):
    url, hung_up = f"{urls['claude']}/v1/messages", threading.Event()

    def wait_for_hang_up(handler, received):
        send(handler, 200, b"data: first\n\n", EVENTS, length=999)
        handler.rfile.read(1)
        hung_up.set()

    upstream.answer = wait_for_hang_up
    answer = post(url, messages(1))
    assert answer.readline() == b"data: first\n" and not hung_up.is_set()
    answer.close()
    assert hung_up.wait(30)

    upstream.answer = lambda handler, _: send(handler, 200, b"data: half", EVENTS, length=999)
    with pytest.raises(http.client.IncompleteRead):
        post(url, messages(1)).read()

    upstream.answer = lambda handler, _: None
    answer = post(url, messages(1))
    assert answer.status == 502 and b"no answer from 127.0.0.1" in answer.read()


def test_status_and_the_report_count_what_was_cleared_and_nothing_said_is_stored(
    urls, upstream, home, jouet
):
    used = {"input_tokens": 100, "cache_read_input_tokens": 900}
    edits = {"applied_edits": [{"cleared_input_tokens": 70_000, "cleared_tool_uses": 29}]}
    events = [{"message": {"usage": used}}, {"context_management": edits}]
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    upstream.answer = lambda handler, _: send(handler, 200, stream, EVENTS)
    assert post(f"{urls['claude']}/v1/messages", messages(40)).read() == stream

    whole = b'{"usage": {"input_tokens": 50,\n "input_tokens_details": {"cached_tokens": 5}}}'
    upstream.answer = lambda handler, _: send(handler, 200, whole)
    packed = zstd.compress(json.dumps(responses(40)).encode())
    signed_in = {"Content-Encoding": "zstd", "ChatGPT-Account-Id": "me"}
    post(f"{urls['codex']}/responses", packed, signed_in).read()

    to_claude, to_codex = upstream.received
    assert to_claude.headers["anthropic-beta"] == BETA
    assert to_codex.path == "/CHATGPT/responses" and b"cleared" in to_codex.body
    assert "Content-Encoding" not in to_codex.headers
    eventually(lambda: len(usage.totals(caller())) == 2)
    claude, codex = jouet("proxy", "status", "--json").json["usage"]
    assert (claude["input"], claude["cleared"], claude.get("estimated")) == (1000, 70_000, None)
    assert (codex["input"], codex["cache_read"], codex["estimated"]) == (50, 5, True)
    Claude(home).say("hello").write()
    report = jouet("report").out
    assert "kept 70.0k more out of them, as the API reported" in report and "kept ~" in report
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert not any(word in stored for word in (b"sk-ant", b"private wish", b"toolu_a"))


def test_a_gateway_that_refuses_the_edit_is_asked_once_more_without_it(upstream, home):
    install_hooks("claude")
    settings = json.loads((file := home / ".claude/settings.json").read_text())
    own = {"ANTHROPIC_BASE_URL": f"{upstream.url}/mine", "ANTHROPIC_AUTH_TOKEN": "minted"}
    file.write_text(before := json.dumps(settings | {"env": own}))
    url = turn_on(gateway=True)["claude"] + "/v1/messages"
    body, minted = json.dumps(messages(40)).encode(), {"Authorization": "Bearer minted"}

    upstream.answer = lambda handler, _: send(handler, 400, b"no such model")
    assert post(url, body, minted).read() == b"no such model" and len(upstream.received) == 1

    def refuse_edits(handler, received):
        refuses = b"clear_tool_uses" in received.body
        send(handler, *((400, b"context_management: unknown") if refuses else (200, b"{}")))

    upstream.answer = refuse_edits
    assert [post(url, body, minted).status for _ in range(2)] == [200, 200]
    assert [one.body == body for one in upstream.received] == [False, False, True, True]
    assert {one.path for one in upstream.received} == {"/mine/v1/messages"}
    assert state.load(caller()).on and b"minted" not in state.path(caller()).read_bytes()
    switching.turn_off(caller())
    assert file.read_text() == before


def test_it_stands_down_when_credentials_are_refused_or_foreign(urls, upstream, home):
    def refuse_model_calls(handler, received):
        send(handler, 401 if received.path.endswith("/messages") else 200, b"the API's words")

    upstream.answer = refuse_model_calls
    for _ in range(3):
        assert state.load(caller()).on
        post(f"{urls['claude']}/v1/models", b"").read()
        assert post(f"{urls['claude']}/v1/messages", messages(1)).read() == b"the API's words"

    assert "3 times in a row" in state.load(caller()).stood_down
    assert "127.0.0.1" not in (home / ".codex/config.toml").read_text()
    post(f"{urls['claude']}/v1/messages", long := json.dumps(messages(40)).encode()).read()
    assert upstream.received[-1].body == long

    assert turn_on() == urls
    post(f"{urls['claude']}/v1/messages", messages(1), {"Authorization": "Bearer minted"}).read()
    assert "not Anthropic's" in state.load(caller()).stood_down


def test_notes_are_added_at_the_same_turn_of_every_later_request(upstream, repo):
    sample_project(repo)
    title = "Where the tax rate of a country is looked up"
    add_note(repo, title, "Rates are fractions.", ["shop/tax.py:tax_rate"], "map")
    url = turn_on(notes=True, cwd=repo.path)["openai"] + "/chat/completions"
    said = [{"role": "user", "content": "Where is the tax rate of a country looked up? tax_rate"}]

    post(url, {"messages": said}).read()
    Path(repo / "shop/tax.py").write_text("")
    said += [{"role": "assistant", "content": "There."}, {"role": "user", "content": "Thanks"}]
    post(url, {"messages": said}).read()

    first, second = (json.loads(one.body)["messages"] for one in upstream.received)
    assert title in first[0]["content"]
    assert second == [first[0], *said[1:]]
