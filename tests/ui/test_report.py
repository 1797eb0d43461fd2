"""The Report tab shows the figures of `jouet report`, and draws them to scale."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jouet.cli.failures import classify
from jouet.ui import cost_tabs
from jouet.ui.request import Visit
from jouet.ui.tabs import report
from tests.support.notes import caller_in
from tests.support.transcripts import Claude
from tests.ui.conftest import words
from tests.ui.costs import DAY, PRICED, table, work


def rows_of(line):
    yield [
        line["label"] + " ~" * line.get("estimated", 0),
        *(c.get("text", "") for c in line["cells"]),
    ]
    for inner in line.get("inside", ()):
        yield from rows_of(inner)


@pytest.mark.parametrize("modes", [(), ("total", "tokens"), ("share",)])
def test_the_figures_are_the_commands(page, repo, home, jouet, modes):
    work(repo, home)
    Claude(home, cwd="/elsewhere").say("done", model=PRICED).write()

    shown = page.get("report", params=dict.fromkeys(("fresh", *modes), 1))
    flags = [f"--{mode}" for mode in modes]
    view = jouet("report", "--json", "--refresh", *flags).json["view"]

    for one in view["tables"]:
        lines = [*one["lines"], one["total"], *[view["prompts"]] * (one["key"] == "parts")]
        rows = [row for line in lines for row in rows_of(line)]
        assert table(shown, one["title"]) == [["Week of", *view["columns"]], *rows]
    assert all(note in words(shown) for note in view["notes"])
    assert "Model calls 16 in 6 sessions" in words(shown)
    assert "Model calls 15 in 5 sessions" in words(page.get("report?fresh=1&scope=here"))


def test_bars_are_drawn_to_the_scale_of_the_axis(page, repo, home):
    for days, tokens in ((7, 100_000), (0, 400_000)):
        session = Claude(home, cwd=repo.path, at=time.time() - days * DAY - 1)
        session.say("done", tokens=(tokens, 0, 0, 0), model=PRICED).write()

    parts, models, _ = page.get("report?fresh=1&total=1&tokens=1").text.split("<figure")[1:]

    assert re.findall(r'dy="4">(.*?)<', models) == ["0", "100k", "200k", "300k", "400k"]
    assert re.findall(r'height="(.*?)%"', models) == ["25.000", "100.000"]
    assert "#hatching" in parts and "#hatching" not in models


@given(st.floats(1e-7, 1e13))
def test_an_axis_reaches_the_highest_bar_in_a_few_steps(highest):
    marks = report.scale(highest)

    assert marks[0] == 0 and marks[-2] < highest <= marks[-1] * (1 + 1e-8)
    assert 2 <= len(marks) - 1 <= report.MOST_STEPS


def test_models_without_a_price_are_named_and_drawn_in_tokens(page, repo, home):
    for number in range(report.COLOURS + 2):
        Claude(home, cwd=repo.path).say("done", model=f"unheard-of-{number}").write()

    shown = page.get("report?fresh=1")

    assert "No price is known for unheard-of-0" in words(shown) and "$0" not in words(shown)
    assert shown.text.count("<figure") == 3 and "2 others" in words(shown)


def test_only_the_first_visit_waits(page, open_page, repo, home):
    work(repo, home, sessions=1)
    assert "Reading your sessions" in words(page.get("report"))
    assert "up to date" in words(page.get("report?fresh=1"))
    Claude(home, cwd=repo.path).say("done").write()

    later = open_page(repo, clock=lambda: time.time() + 7300)

    kept = later.get("report")
    assert "Model calls 3 in 1 session" in words(kept) and "data-refresh" in kept.text
    assert re.search(r"as of 2 ?h\w* ago", words(kept))
    assert "Model calls 4 in 2 sessions" in words(later.get("report?fresh=1"))


def test_refreshes_that_come_together_read_the_transcripts_once(repo):
    made, asked = [], threading.Barrier(4)
    caller, firsts = caller_in(repo), threading.local()

    def clock():
        now = time.time()
        if not vars(firsts):
            firsts.seen = asked.wait()
        return now

    def current():
        time.sleep(0.01)
        made.append(SimpleNamespace(made_at=datetime.now(UTC)))
        time.sleep(0.01)
        return made[-1]

    caller.clock = clock
    visit = Visit(caller, {"fresh": ["1"]}, False, classify)
    with ThreadPoolExecutor(4) as pool:
        ask = [visit, lambda: made[-1] if made else None, current]
        answers = [pool.submit(cost_tabs.latest, *ask) for _ in range(4)]

    assert [answer.result() for answer in answers] == made * 4


def test_a_long_window_and_one_in_the_past(page, repo, home):
    Claude(home, cwd=repo.path, at=datetime(2025, 3, 5, 12).timestamp()).say("done").write()

    assert "--until 2025-03-05" in words(page.get("report?fresh=1"))
    past = page.get("report?fresh=1&until=2025-03-31&weeks=26&tokens=1")

    assert table(past, "By model")[0] == ["Week of", "Mar 3", "All"]
    assert "leave out weeks with no model calls" in words(past)


@pytest.mark.parametrize("tab", ["report", "savings", "activity"])
def test_with_no_sessions_a_tab_says_how_to_get_some(open_page, tmp_path, tab):
    assert "Claude Code, Codex or Gemini CLI" in words(open_page(tmp_path).get(f"{tab}?fresh=1"))


@pytest.mark.parametrize("query", ["weeks=0", "weeks=six", "weeks=5000", "until=soon", "scope=x"])
def test_a_bad_field_is_named(page, query):
    refused = page.get(f"report?fresh=1&{query}")

    assert refused.status_code == 400 and query.partition("=")[2] in words(refused)
