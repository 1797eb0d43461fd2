"""The policy that clears old tool calls, and its replay of past sessions."""

import pytest

from jouet.context.clearing.estimate import estimate
from jouet.context.clearing.policy import ANTHROPIC, Cache, Choices, Cleared, Conversation, decide
from jouet.context.prices import Price
from tests.support.proxy import caller
from tests.support.transcripts import Claude

FIXED, RESULT = 10_000, 1000
# The test model has no price, so it gets the stand-in's, in dollars for each token.
READ, WRITE = 0.3e-6, 3.75e-6


def test_a_warm_cache_is_broken_only_where_the_ratios_say_that_it_pays():
    long = Conversation([2000] * 60, [500] * 4, 125_000, 60)
    cheap_reads = Cache.of("anthropic", Price(input=10, output=50, cache_read=0.05), False)

    assert decide(long, Cleared(), ANTHROPIC, 1) == Cleared(50, 3)
    assert decide(long._replace(model_calls=4), Cleared(), ANTHROPIC, 1) == Cleared()
    assert decide(long, Cleared(), cheap_reads, 1) == Cleared()
    assert decide(long, Cleared(45, 3), ANTHROPIC, 1) == Cleared(45, 3)
    assert decide(long, Cleared(45, 3), ANTHROPIC, 301) == Cleared(50, 3)
    assert decide(long, Cleared(49, 3), ANTHROPIC, 301) == Cleared(49, 3)


def after_a_pause(home, cached=0, **options):
    """Sixteen reads, a pause, and a call that finds `cached` tokens in the cache."""
    session = Claude(home, **options)
    for n in range(16):
        before = FIXED + (n - 1) * RESULT if n else 0
        tokens = (0, before, FIXED + n * RESULT - before, 0)
        session.read(f"/src/app/f{n}.py", "x" * 4000, tokens=tokens)
    return session.wait(600).say("Back.", tokens=(0, cached, FIXED + 16 * RESULT - cached, 0))


def test_a_clearing_saves_a_write_when_the_cache_was_cold_and_costs_one_when_it_was_not(home):
    after_a_pause(home).write()
    after_a_pause(home, cached=FIXED + 15 * RESULT, parent="main").write()

    cold, warm = estimate(caller(), Choices()).groups

    cleared = 6 * (RESULT - 15)
    assert (cold.subagents, cold.clearings, cold.dearer_sessions) == (False, 1, 0)
    assert cold.saved == pytest.approx(cleared * WRITE)
    assert (warm.subagents, warm.dearer_sessions) == (True, 1)
    assert warm.saved == pytest.approx(cleared * WRITE - 15 * RESULT * (WRITE - READ))


def test_editing_a_cleared_file_is_charged_a_read_and_a_fork_counts_once(home, jouet):
    session, tokens = after_a_pause(home), (0, FIXED + 16 * RESULT, 10, 0)
    session.edit("/src/app/f15.py", tokens=tokens).write()
    before = estimate(caller(), Choices())
    session.write(session.path.with_name("fork.jsonl"))
    assert estimate(caller(), Choices()) == before

    session.edit("/src/app/f0.py", tokens=tokens).write()
    found = jouet("proxy", "estimate", "--json").json

    assert (before.groups[0].files_read_again, found["groups"][0]["files_read_again"]) == (0, 1)
    assert found["saved"] < before.saved and found["unpriced"] == ["claude-test"]
    assert "not a bill" in jouet("proxy", "estimate").out
