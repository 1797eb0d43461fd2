"""What each prompt used and carried, as the transcripts tell it."""

import os
import re
import time
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jouet.agents.transcript import Tokens
from jouet.base.caller import Caller
from jouet.context import measuring
from jouet.sessions import audit, store
from tests.support.context import ROOMY, Claude, Codex, Gemini, definition
from tests.support.other_transcripts import Cursor

NOON = datetime(2026, 3, 2, 12).timestamp()
DAY = 86400


def measured(since=None, **options):
    return measuring.sessions(Caller.this_process(), since=since, **options)


def parts(session):
    """Writes a session of one day, and gives what it carried."""
    session.write()
    ((day,),) = [one.days for one in measured() if one.id == session.id]
    return {(part.kind, part.name): part for part in day.carried}


def each(part):
    return part.characters // part.prompts, part.prompts, part.needed


def test_a_loaded_part_costs_its_size_in_every_prompt(home, tmp_path):
    (rules := tmp_path / "CLAUDE.md").write_text("x" * 4000)
    session = Claude(home, at=NOON).instructions(rules).tools(Bash=800).servers(db=2000, idle=3000)
    session.skills(brew="Makes tea.\nOnly when asked.", **{"kit:plan": "Plans.", "kit:go": "Goes."})

    found = parts(session.work(2).use_server("db").use_skill("kit:plan"))

    file = found["instructions", str(rules)]
    assert each(file) == (4000, 4, 0) and file.exact and file.size == file.tokens == 4 * 1440
    assert each(found["tool", "Bash"]) == (800, 4, 2)
    assert each(found["server", "db"]) == (2000, 4, 1)
    assert each(found["server", "idle"]) == (3000, 4, 0)
    assert each(found["skill", "brew"]) == (36, 4, 0)
    assert found["skill", "brew"].about == "Makes tea."
    assert each(found["plugin", "kit"]) == (34, 4, 1)
    assert each(found["output", "mcp:db"]) == (6, 1, 1)


def test_a_deferred_tool_costs_its_name_until_it_is_found(home):
    session = Claude(home, at=NOON).deferred("mcp__db__ask", "mcp__gone__ask").work(2)
    session.attach("deferred_tools_record", entries=[definition("mcp__db__ask", 900)])

    found = parts(session.deferred(removed=["mcp__gone__ask"]).use_server("db"))

    assert found["server", "db"].characters == 3 * 13 + 900
    assert each(found["server", "gone"]) == (15, 2, 0)


def test_a_tool_that_is_no_longer_sent_costs_no_more(home):
    session = Claude(home, at=NOON).tools(Bash=500, Workflow=900).work(2)
    found = parts(session.shape(definition("Bash", 500)).work(3))
    assert (found["tool", "Workflow"].prompts, found["tool", "Bash"].prompts) == (2, 5)


def test_tools_that_a_snapshot_records_late_were_in_the_first_prompt_too(home):
    session = Claude(home, at=NOON).attach("prompt_snapshot", systemPrompt=["Be good."]).work(1)
    tools = [{"name": "Workflow", "schema": definition("Workflow", 900)}]
    session.attach("prompt_snapshot", systemPrompt=["Be good."], tools=tools)
    assert each(parts(session.work(1))["tool", "Workflow"]) == (900, 2, 0)


def test_a_skill_that_the_user_typed_was_needed(home):
    session = Claude(home, at=NOON).skills(brew="Makes tea.")
    session.prompt("<command-name>/brew</command-name>")
    assert parts(session.work(3))["skill", "brew"].needed == 1


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_conversation_is_read_again_until_a_compaction(home, agent):
    session = agent(home, at=NOON).skills(brew="Makes tea.").prompt("u" * 100)
    session.say("a" * 50, tokens=ROOMY).shell("git log", "o" * 4000, tokens=ROOMY).work(3)

    found = parts(session.compact().work(4))

    assert each(found["user", ""]) == (100, 5, 0)
    assert found["agent", ""].characters - 4 * 50 in (0, 4 * len("The conversation so far."))
    assert each(found["output", "git"]) == (pytest.approx(4000, abs=100), 3, 1)
    assert found["skill", "brew"].prompts == 9


def test_an_output_is_needed_until_its_file_is_last_named(home):
    session = Claude(home, at=NOON).read("/src/app/cart.py", "x" * 1000).work(2)
    session.shell("git add cart.py").work(5).compact().edit("/src/app/cart.py")
    assert each(parts(session)["output", "reads"]) == (1000, 8, 3)


def test_codex_lists_skills_and_servers_in_its_first_messages(home):
    session = Codex(home, at=NOON, meta={"base_instructions": {"text": "b" * 400}})
    session.message("developer", "b" * 400).skills(brew="Makes tea.", idle="Waits.")
    session.deferred(my_db="Asks.").instructions("p" * 700)

    found = parts(session.use_skill("brew").use_server("my-db"))

    assert (found["skill", "brew"].needed, found["skill", "idle"].needed) == (1, 0)
    assert each(found["server", "my_db"]) == (20, 2, 1)
    assert found["instructions", "/src/app/AGENTS.md"].size == 2 * 175
    assert ("attachments", "") not in found


def test_parts_never_add_up_to_more_than_was_reported_but_keep_their_size(home):
    session = Claude(home, at=NOON).servers(db=40_000).say("Hello.", tokens=(10, 90, 0, 5))
    found = parts(session)
    assert found["server", "db"].size == 14_400
    assert 95 < sum(part.tokens for part in found.values()) <= 100


def test_prompts_are_told_apart_by_day_and_model_and_kept_to_the_period(home):
    session = Claude(home, at=NOON).servers(db=1000).work(2).say("Hi.", model="claude-other")
    session.wait(DAY).work(4).write()

    (whole,), (late,), (early,) = measured(), measured(NOON + 60), measured(until=NOON + 60)

    assert [(day.date.day, day.model, day.prompts) for day in whole.days] == [
        (2, "claude-other", 1),
        (2, "claude-test", 2),
        (3, "claude-test", 4),
    ]
    assert early.days + late.days == whole.days
    assert measured(until=NOON - 1) == measured(project=home) == []


def test_a_resumed_session_counts_only_its_own_prompts_but_carries_the_past(home):
    first = Claude(home, at=NOON).shell("git log", "o" * 1000).work(2)
    first.write()
    resumed = Claude(home, at=NOON + 600).raw(*first.records).work(3)

    assert each(parts(resumed)["output", "git"]) == (1000, 3, 0)
    assert [day.prompts for session in measured() for day in session.days] == [3, 3]


def test_a_subagent_in_its_parents_file_carries_none_of_its_parts(home):
    session = Claude(home, at=NOON).servers(db=1000).work(1).say("Looking.")
    session.records[-1]["isSidechain"] = True
    assert parts(session.work(1))["server", "db"].prompts == 2
    assert measured()[0].days[0].prompts == 3


def test_writes_that_last_an_hour_are_counted_once_for_a_request(home):
    session = Claude(home, at=NOON)
    for _ in range(2):
        session.say("Hi.", id="msg", tokens=(1, 0, 500, 1))
        session.records[-1]["message"]["usage"]["cache_creation"] = {
            "ephemeral_1h_input_tokens": 300
        }
    session.write()
    assert measured()[0].days[0].cache_write_1h == 300


def test_cursor_has_no_days_and_a_bad_file_is_named(home):
    Cursor(home).prompt("Hi.").say("Hello.").write()
    bad = Claude(home).raw(b"not json").write()
    Claude(home).attach("skill_listing", content=[1]).attach("instructions", files=7).work(
        1
    ).write()
    problems = []

    found = measured(unreadable=problems.append)

    assert {(one.agent, len(one.days)) for one in found} == {("cursor", 0), ("claude", 1)}
    assert len(problems) == 1 and str(bad) in problems[0]


def test_only_a_transcript_that_grew_is_read_again(home):
    caller, read = Caller.this_process(), []
    grows = Claude(home).work(1)
    grows.write()
    Gemini(home).work(1).write()

    def count(answers, total):
        read.append(total)
        return answers

    cold, before = measured(progress=count), store.transcripts_stamp(caller)
    assert measured(progress=count) == cold and store.transcripts_stamp(caller) == before
    grows.work(1).write()

    assert sum(day.prompts for one in measured(progress=count) for day in one.days) == 3
    assert read == [2, 0, 1] and store.transcripts_stamp(caller) != before


def test_days_follow_the_time_zone_in_spite_of_the_cache(home):
    Claude(home, at=datetime.fromisoformat("2026-03-02T20:00Z").timestamp()).work(1).write()
    days = []
    try:
        for os.environ["TZ"] in ("UTC0", "JST-9"):
            time.tzset()
            days.append(measured()[0].days[0].date.day)
    finally:
        del os.environ["TZ"]
        time.tzset()
    assert days == [2, 3]


def test_a_secret_in_a_description_is_not_stored(home):
    secret = "ghp_" + "a1B2" * 9
    parts(Claude(home, at=NOON).skills(brew=f"Uses {secret}").work(1))
    assert secret.encode() not in (Caller.this_process().places.cache / "measured").read_bytes()


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["compact", "tomorrow", 0, 10, 4000]), max_size=20))
def test_the_sums_equal_the_audits_and_those_of_a_plain_replay(home, steps):
    session, held, reread = Claude(home, id="replayed", at=NOON), 0, 0
    for step in steps:
        if step == "compact":
            session.compact()
            held = 0
        elif step == "tomorrow":
            session.wait(DAY)
        else:
            session.shell("git log", "o" * step)
            reread, held = reread + held, held + step
    session.write()

    days = [day for one in measured() for day in one.days]

    assert sum((day.tokens for day in days), Tokens()) == audit.run(Caller.this_process()).tokens
    assert sum(p.characters for day in days for p in day.carried if p.kind == "output") == reread
    for day in days:
        assert sum(part.tokens for part in day.carried) <= day.tokens.total - day.tokens.output


def test_a_request_dated_in_the_year_one_is_still_measured(home):
    path = Claude(home).work(1).write()
    path.write_text(
        re.sub(r'"timestamp": "[^"]*"', '"timestamp": "0001-01-01T00:00:00Z"', path.read_text())
    )
    problems = []

    (found,) = measured(unreadable=problems.append)

    assert (problems, [day.prompts for day in found.days]) == ([], [1])
