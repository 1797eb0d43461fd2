import os

import pytest

from jouet.agents.transcript import Tokens
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.context.prices import Prices, provider

MILLION_EACH = Tokens(*[1_000_000] * 4)


def caller(home, **files):
    for name, text in files.items():
        path = home / ".config/jouet" / f"{name.replace('_', '.')}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Caller(home, dict(os.environ), os.getpid())


def test_each_type_of_token_has_its_price_and_an_hour_of_cache_costs_more(home):
    prices = Prices(caller(home))

    assert prices.cost("claude-opus-4-7", MILLION_EACH) == (5, 0.5, 6.25, 25)
    assert prices.cost("claude-opus-4-7", MILLION_EACH, 400_000).cache_write == 7.75


@pytest.mark.parametrize(
    ("spelled", "model"),
    [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
        ("claude-opus-4-20250514", "claude-opus-4"),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", "claude-opus-4-1"),
        ("bedrock/global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("anthropic/claude-opus-4.6", "claude-opus-4-6"),
        ("claude-opus-4-8[1m]", "claude-opus-4-8"),
        ("openai/GPT-5.4-2026-03-05", "gpt-5.4"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
    ],
)
def test_a_dated_or_prefixed_id_finds_its_price(home, spelled, model):
    prices = Prices(caller(home))

    assert prices.of(spelled) is prices.of(model) is not None
    assert provider(spelled) != "Other"


@pytest.mark.parametrize("model", ["claude-opus-4-99", "gpt-5.99", "gpt-5.4-ultra", "opus", ""])
def test_a_new_model_never_takes_an_older_ones_price(home, model):
    assert Prices(caller(home)).cost(model, MILLION_EACH) is None


def test_settings_add_a_model_and_change_one_price_of_another(home):
    mine = caller(
        home,
        config='[prices."local-1.5"]\ninput = 2\noutput = 0\n',
        config_local='[prices."claude-opus-4-1"]\noutput = 1.5\n',
    )

    assert Prices(mine).cost("local-1.5", MILLION_EACH) == (2, 2, 2, 0)
    assert Prices(mine).cost("claude-opus-4-1-20250805", MILLION_EACH) == (15, 1.5, 18.75, 1.5)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("input = 1", "output"),
        ("input = -1\noutput = 1", "input"),
        ("input = nan\noutput = 1", "input"),
        ("input = 1\noutput = 1\ncached = 1", "cached"),
    ],
)
def test_a_wrong_price_is_named(home, table, cause):
    with pytest.raises(Precondition, match=f'"mine".*{cause}'):
        Prices(caller(home, config=f'[prices."mine"]\n{table}\n'))


@pytest.mark.parametrize("text", ["prices = 3", "[prices]\nmine = 3", '[prices.a]\ninput = "$3"'])
def test_prices_that_are_no_tables_of_numbers_are_refused(home, text):
    (error,) = caller(home, config=text).settings.errors

    assert "prices must be tables of numbers" in error


def test_a_repository_cannot_set_prices(repo):
    repo.commit({".jouet/config.toml": '[prices."gpt-5"]\ninput = 0\n'}, "free")

    assert Prices(Caller(repo.path, dict(os.environ), 1)).of("gpt-5").input == 1.25
