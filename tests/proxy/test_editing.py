"""What the proxy does to a growing conversation, judged by a simulated prompt cache."""

import asyncio
import json
import time

import pytest
from multidict import CIMultiDict

from jouet.base import proxy_files
from jouet.proxy.editing import Editor
from jouet.proxy.meter import AppliedEdit, Reading
from jouet.setup.proxy.state import State, Target
from tests.rig.prompt_cache import PromptCache, edited
from tests.support.proxy import caller, messages, responses

CLAUDE = Target("anthropic", "claude"), "/v1/messages"
CODEX = Target("openai", "codex"), "/responses"
BOTH = pytest.mark.parametrize(("door", "talk"), [(CLAUDE, messages), (CODEX, responses)])


def through(door, request, *, later=0, applied=None, **choices):
    """Each call gets a new editor, as if the proxy had been restarted."""
    who = caller()
    who.clock = lambda: time.time() + later
    proxy_files.folder(who).mkdir(parents=True, exist_ok=True)
    editor, body = Editor(who), json.dumps(request).encode()
    change = asyncio.run(editor.edit(State(1, "t", True, **choices), *door, CIMultiDict(), body))
    if change and applied:
        editor.record(door[0], change[0], Reading(applied=[AppliedEdit(1, applied)]))
    return json.loads(change[2]) if change else request


@BOTH
def test_the_prefix_holds_between_rare_clearings_for_a_session_and_its_subagent(door, talk):
    cache, uses = PromptCache(), {"main": [], "subagent": []}
    for calls in range(1, 61):
        uses["main"].append(cache.use(through(door, talk(calls, name="main"))))
        if calls > 20:
            request = talk(calls - 20, name="subagent")
            uses["subagent"].append(cache.use(through(door, request)))

    for name, made in uses.items():
        shrank = [at for at in range(1, len(made)) if made[at].input < made[at - 1].input]
        assert 1 <= len(shrank) <= 4, name
        assert [at for at in range(1, len(made)) if not made[at].extends] == shrank
    assert uses["main"][-1].input < PromptCache().use(talk(60)).input / 2


@BOTH
def test_a_small_clearing_waits_for_a_cold_cache_and_a_rewind_is_before_it(door, talk):
    assert through(door, talk(14)) == talk(14)
    assert through(door, talk(15), later=200) == talk(15)
    assert through(door, talk(16), later=4000) != talk(16)
    assert through(door, talk(17), later=4001) != talk(17)
    assert through(door, talk(15), later=4002) == talk(15)


def test_a_cache_that_was_bought_for_an_hour_is_warm_for_an_hour():
    request = messages(16)
    request["messages"][-1]["content"][0]["cache_control"] = {"type": "ephemeral", "ttl": "1h"}

    assert through(CLAUDE, request) == through(CLAUDE, request, later=3000) == request
    assert through(CLAUDE, request, later=7000) != request


def test_anthropic_gets_the_same_messages_and_is_asked_to_keep_the_recent_ones():
    sent = through(CLAUDE, messages(40))
    _, (thinking, tools) = edited(sent)

    assert sent["messages"] == messages(40)["messages"]
    assert (thinking["cleared_thinking_turns"], tools["cleared_tool_uses"]) == (5, 29)
    assert sent["context_management"]["edits"][1]["exclude_tools"] == ["AskUserQuestion"]

    plain = through(CLAUDE, messages(40, name="b"), clear_inputs=False, clear_thinking=False)
    thinking, tools = plain["context_management"]["edits"]
    assert (thinking["keep"], tools["clear_tool_inputs"]) == ("all", False)


def test_openai_keeps_recent_calls_skills_and_every_pair_of_call_and_result():
    whole, sent = responses(40)["input"], through(CODEX, responses(40))["input"]
    results = [item["output"] for item in sent if "output" in item]

    assert [n for n, text in enumerate(results) if "cleared" not in text] == [3, *range(30, 40)]
    assert [item["id"] for item in sent if "id" in item][:2] == ["rs_35", "fc_35"]
    assert sum(item.get("arguments") == "{}" for item in sent) == 29
    assert [one for one in sent if "role" in one] == [one for one in whole if "role" in one]

    request = responses(40, name="b")
    plain = through(CODEX, request, clear_inputs=False, clear_thinking=False)["input"]
    assert [one for one in plain if "output" not in one] == [
        one for one in request["input"] if "output" not in one
    ]
    stored = responses(40, name="c") | {"previous_response_id": "resp_1"}
    assert through(CODEX, stored) == stored


def test_it_gives_up_on_a_conversation_whose_boundary_the_api_keeps_moving():
    sent = [through(CLAUDE, messages(calls), applied=calls) for calls in range(40, 44)]

    assert [len(one["context_management"]["edits"]) for one in sent] == [2, 2, 2, 1]
