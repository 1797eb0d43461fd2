import os
import time
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jouet.agents.transcript import Tokens
from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.context import report
from jouet.context.measuring import Carried, Day, Kind, Measured
from jouet.context.prices import Prices, provider
from jouet.context.report import thresholds
from jouet.context.report.weeks import by_week
from jouet.sessions import audit
from jouet.sessions.catalog import Headcount
from jouet.wind import importing
from tests.support.transcripts import Claude, Codex

MONDAY = date(2026, 3, 2)
OPUS = "claude-opus-4-7"
MODELS = (OPUS, "claude-haiku-4-5", "gpt-5.4", "unheard-of")


def at(day, hour=12, minute=0):
    return datetime(2026, 3, day, hour, minute).timestamp()


@pytest.fixture
def caller(home):
    return Caller(home, dict(os.environ), os.getpid(), lambda: at(11))


def session(home, when, *fresh, model=OPUS, **options):
    """A prompt for each number of fresh input tokens."""
    transcript = Claude(home, at=when, **options).prompt("go")
    for tokens in fresh:
        transcript.say("done", tokens=(tokens, 0, 0, 0), model=model)
    transcript.write()
    return transcript


def texts(line):
    return [cell.text for cell in line.cells]


@st.composite
def days(draw):
    tokens = Tokens(*draw(st.tuples(*[st.integers(0, 10**9)] * 4)))
    kinds = draw(st.lists(st.sampled_from(get_args(Kind)), max_size=5))
    most = st.integers(0, (tokens.total - tokens.output) // 5)
    return Day(
        MONDAY + timedelta(days=draw(st.integers(0, 20))),
        draw(st.sampled_from(MODELS)),
        draw(st.integers(1, 500)),
        tokens,
        draw(st.integers(0, tokens.cache_write)),
        [Carried(kind, "", 1, draw(most)) for kind in kinds],
    )


@settings(max_examples=60)
@given(st.lists(days(), max_size=8), st.booleans(), st.booleans())
def test_the_three_tables_add_up_to_the_same_total(caller, used, total, tokens):
    measured = Measured("a", "claude", None, Path(), 0, 0, None, used)
    weeks = by_week([measured], Prices(caller), MONDAY, 3)
    providers = {model: provider(model) for model in MODELS}
    made = report.Report(weeks, MONDAY, datetime.now().astimezone(), MONDAY, providers=providers)

    for name in ("parts", "models", "types"):
        counted = sum(one.tokens for week in weeks for one in getattr(week, name).values())
        assert counted == sum(day.tokens.total for day in used)
    for table in report.view(made, total=total, tokens=tokens).tables:
        groups = [(line, line.inside) for line in table.lines if line.inside]
        for whole, lines in [(table.total, table.lines), *groups]:
            for column, cell in enumerate(whole.cells):
                added = sum(line.cells[column].value or 0 for line in lines)
                exact = total and tokens
                assert added == pytest.approx(cell.value or 0, rel=0 if exact else 1e-9)


def test_a_figure_is_a_ratio_of_sums_and_not_a_mean_of_sessions(home, caller):
    session(home, at(3), 10_000)
    session(home, at(10), 2000, 2000, 2000)
    made = report.current(caller, weeks=2)

    assert texts(report.view(made, tokens=True).tables[0].total) == ["10.0k", "2.0k", "4.0k"]
    assert texts(report.view(made).tables[1].total) == ["$0.0500", "$0.0100", "$0.0200"]
    assert texts(report.view(made, total=True).tables[2].total) == ["$0.05", "$0.03", "$0.08"]


def test_weeks_turn_at_local_midnight_on_monday(home, caller):
    os.environ["TZ"] = "EAST-13"
    time.tzset()
    try:
        session(home, at(8, 23, 59), 1).wait(120).say("on", tokens=(20, 0, 0, 0)).write()
        weeks = report.current(caller, weeks=2).weeks
    finally:
        del os.environ["TZ"]
        time.tzset()

    assert [(week.start.day, week.total.tokens) for week in weeks] == [(2, 1), (9, 20)]


def test_an_unpriced_model_is_named_and_left_out_of_the_average(home, caller):
    session(home, at(10), 2000)
    session(home, at(10), 6000, model="unheard-of")
    made = report.current(caller, weeks=1)
    models = report.view(made).tables[1]

    assert {line.label: line.cells[0].text for line in models.lines} == {
        "Anthropic": "$0.0100",
        "Other": "3.0k tok",
    }
    assert models.total.cells[0].text == "$0.0100"
    assert any("unheard-of" in note and "1 model call" in note for note in report.view(made).notes)
    shares = report.view(made, share=True, tokens=True).tables[1]
    assert [line.cells[0].text for line in (*shares.lines, shares.total)] == ["75%", "25%", "4.0k"]


def test_a_resumed_session_is_counted_once_as_audit_counts_it(home, caller):
    first = session(home, at(9), 100, 200)
    resumed = Claude(home, at=at(10)).raw(*first.records)
    resumed.say("more", tokens=(1, 2, 3, 4), model=OPUS).write()

    (week,) = report.current(caller, weeks=1).weeks

    assert week.total.tokens == audit.run(caller).tokens.total == 310


def test_the_kept_report_is_used_until_a_session_or_a_price_changes(home, caller):
    going = session(home, at(10), 1_000_000)
    assert report.kept(caller) is None
    first = report.current(caller)
    caller.clock = lambda: at(11, 13)
    assert report.current(caller).made_at == first.made_at
    assert report.current(caller, refresh=True).made_at > first.made_at

    going.say("more", tokens=(1_000_000, 0, 0, 0), model=OPUS).write()
    assert report.kept(caller).weeks[-1].total.dollars == 5
    assert report.current(caller).weeks[-1].total.dollars == 10

    caller.places.config.mkdir(parents=True, exist_ok=True)
    (caller.places.config / "config.toml").write_text(f'[prices."{OPUS}"]\ninput = 1\n')
    assert report.current(caller.at(home)).weeks[-1].total.dollars == 2


def test_a_damaged_kept_report_is_made_again(home, caller):
    session(home, at(10), 5)
    report.current(caller)
    for path in caller.places.cache.glob("kept/report-*"):
        path.write_bytes(path.read_bytes()[:-9] + b"\xff")

    assert report.kept(caller) is None
    assert report.current(caller).sessions == 1


def test_a_project_and_a_last_day_narrow_it(home, caller):
    session(home, at(3), 1, cwd=home / "app/src")
    session(home, at(4), 20, cwd=home / "app")
    session(home, at(3), 300, cwd=home / "apple")

    made = report.current(caller, project=Path("app"), weeks=1, until=date(2026, 3, 3))

    assert made.weeks[0].total.tokens == 1


def test_an_empty_window_says_how_to_see_sessions(home, caller):
    assert "No sessions yet" in report.current(caller).advice

    session(home, datetime(2025, 12, 31, 12).timestamp(), 5)
    advice = report.current(caller).advice

    assert "--until 2025-12-31" in advice
    assert "--weeks 11" in advice
    assert [report.current(caller, weeks=weeks).sessions for weeks in (10, 11)] == [0, 1]


@pytest.mark.parametrize("window", [{"weeks": 0}, {"weeks": 10**9}, {"until": date.max}])
def test_an_impossible_window_is_refused(caller, window):
    with pytest.raises(Usage):
        report.current(caller, **window)


def test_the_command_prints_the_tables_and_marks_what_is_estimated(home, jouet):
    Claude(home, at=at(10)).prompt("go " * 400).say(
        "ok", tokens=(2000, 0, 0, 400), model=OPUS
    ).write()

    lines = jouet("report", "--until", "2026-03-11", "--weeks", "1").out.splitlines()

    assert lines[0].startswith(
        "Spent $0.02 at list prices: 2.4k tokens in 1 model call, by 1 session"
    )
    assert "Week of\tMar 9\tAll" in lines
    assert "  Other input ~\t$0.0100\t$0.0100" in lines
    assert "  Model's output\t$0.0100\t$0.0100" in lines
    assert lines.count("  Average call\t$0.0200\t$0.0200") == 3
    assert "`soon` is not a date" in jouet("report", "--until", "soon", code=2).err


def test_a_providers_calibration_scales_the_estimates_and_is_named(home, caller):
    Claude(home, at=at(10)).prompt("word " * 800).say(
        "done", tokens=(9000, 0, 0, 0), model=OPUS
    ).write()
    doubled = caller.env | {"JOUET_CALIBRATION_ANTHROPIC_PERCENT": "288"}

    usual = report.current(caller)
    scaled = report.current(Caller(home, doubled, os.getpid(), caller.clock))

    before, after = (made.weeks[-1].parts["user"].tokens for made in (usual, scaled))
    assert after == pytest.approx(2 * before, abs=1)
    assert scaled.weeks[-1].total == usual.weeks[-1].total
    assert "times 2.88 for Anthropic." in report.view(scaled).notes[1]


def test_each_write_to_the_cache_has_a_cause(home, caller):
    transcript = Claude(home, at=at(10)).prompt("go")

    def writes(tokens, pause=0, model=OPUS):
        transcript.at += pause
        transcript.say("done", tokens=(1, 0, tokens, 1), model=model)

    writes(1)
    writes(2)
    writes(3, pause=600)
    writes(4, pause=4000)
    transcript.compact()
    writes(5)
    writes(6, model="claude-haiku-4-5")
    transcript.write()

    causes = ("first_call", "other", "short_pause", "long_pause", "compaction", "model_change")
    assert report.current(caller).weeks[-1].rewrites == {c: n for n, c in enumerate(causes, 1)}


def spent(caller):
    return report.current(caller, weeks=1).weeks[0].total.dollars


def test_an_advisor_is_paid_for_at_its_own_price_and_once(home, caller):
    transcript = Claude(home, at=at(10))
    own = {"type": "message", "input_tokens": 1000, "output_tokens": 100}
    advisor = {"type": "advisor_message", "model": "claude-opus-4-6"}
    advisor |= {"input_tokens": 100_000, "output_tokens": 2000}
    for _ in range(2):
        transcript.say("done", id="one", tokens=(1000, 0, 0, 100), model="claude-sonnet-4-5")
        transcript.records[-1]["message"]["usage"]["iterations"] = [own, advisor]
    transcript.write()

    assert spent(caller) == pytest.approx(0.5545)
    assert audit.run(caller).tokens == Tokens(101_000, 0, 0, 2100)


@pytest.mark.parametrize(
    ("model", "speed", "dollars"),
    [
        ("claude-opus-4-6", "standard", 0.55),
        ("claude-opus-4-6", "fast", 3.3),
        ("claude-opus-4-8", "fast", 1.1),
        ("claude-haiku-4-5", "fast", None),
    ],
)
def test_fast_mode_has_its_own_price_or_none(home, caller, model, speed, dollars):
    transcript = Claude(home, at=at(10)).say("done", tokens=(100_000, 0, 0, 2000), model=model)
    transcript.records[-1]["message"]["usage"]["speed"] = speed
    transcript.write()

    assert spent(caller) == pytest.approx(dollars)
    assert report.current(caller).unpriced == (() if dollars else (f"{model} (fast)",))


def test_codex_pays_more_for_priority_and_for_a_long_context(home, caller):
    transcript = Codex(home, at=at(10)).record("turn_context", model="gpt-5.5")
    transcript.say("$1.36", (272_000, 0, 0, 0)).say(
        "$1.50 + $0.15 + $0.45", (150_000, 150_000, 0, 10_000)
    )
    for tier in ("priority", "default"):
        transcript.event("thread_settings_applied", thread_settings={"service_tier": tier})
        transcript.say("$1.25, then $0.50", (100_000, 0, 0, 0))
    transcript.write()

    assert spent(caller) == pytest.approx(1.36 + 2.1 + 1.25 + 0.5)


def test_without_any_price_the_report_is_in_tokens(home, jouet):
    session(home, time.time() - 60, 6000, model="unheard-of")

    said = jouet("report", "--weeks", "2").out

    assert said.startswith("Used 6.0k tokens in 1 model call")
    assert "Tokens per model call" in said and "No price is known for unheard-of" in said
    assert "$" not in said and "prompt" not in said


def test_audit_setup_and_report_count_alike(home, jouet):
    now = time.time() - 60
    parent = session(home, now, 10, 20)
    session(home, now, 30, parent=parent.id)
    session(home, now)

    offered = importing.worth_offering(Caller.this_process(), None)
    counted = str(Headcount.of([one.header for one in offered]))

    assert counted == "2 sessions and 1 subagent"
    for answer in (jouet("audit"), jouet("report")):
        assert counted in answer.out and "in 3 model calls" in answer.out


@pytest.mark.parametrize(
    ("good", "bad", "verdict"), [(0.05, 1, "good"), (0.01, 0.1, "fair"), (0, 0.04, "bad")]
)
def test_a_cost_is_judged_against_its_thresholds(home, caller, good, bad, verdict):
    session(home, at(10), 9000)
    caller.places.config.mkdir(parents=True, exist_ok=True)
    (caller.places.config / "config.toml").write_text(f"[thresholds.total]\n{good=}\n{bad=}\n")

    *_, total = thresholds.judge(caller, report.current(caller))

    assert (total.key, total.dollars, total.verdict) == ("total", pytest.approx(0.045), verdict)


def test_the_report_shows_the_thresholds_and_names_a_wrong_one(home, caller, jouet):
    transcript = Claude(home).prompt("go").shell("ls", "a.py\n" * 500)
    transcript.say("done", tokens=(9000, 0, 0, 0), model=OPUS).write()

    assert "\t$0.0240\t$0.0576\tgood\n" in jouet("report").out
    assert "thresholds" not in jouet("report", "--tokens").out
    caller.places.config.mkdir(parents=True, exist_ok=True)
    (caller.places.config / "config.toml").write_text("[thresholds.output]\ngood = 1\n")
    assert "[thresholds.output] takes `good` and `bad`" in jouet("report", code=4).err
