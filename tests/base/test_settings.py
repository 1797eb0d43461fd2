import pytest

from jouet.base.settings import ALL
from tests.support.sandbox import PROJECT


@pytest.fixture
def config(home):
    folder = home / ".config/jouet"
    folder.mkdir(parents=True)
    return folder


def keep_days(jouet, **options):
    rows = jouet("settings", "--json", **options).json["settings"]
    return next(row["value"] for row in rows if row["key"] == "handoff.keep_days")


def test_later_sources_win(jouet, config):
    assert keep_days(jouet) == 30
    (config / "config.toml").write_bytes(b"\xef\xbb\xbf[handoff]\r\nkeep_days = 40\r\n")
    assert keep_days(jouet) == 40
    (config / "config.local.toml").write_text("handoff.keep_days = 50")
    assert keep_days(jouet) == 50
    assert keep_days(jouet, env={"JOUET_HANDOFF_KEEP_DAYS": "60"}) == 60


def test_a_repository_cannot_set_what_would_lose_data(jouet, repo):
    repo.write({".jouet/config.toml": "[handoff]\nkeep_days = 1\n"})

    assert keep_days(jouet) == 30
    assert "handoff.keep_days can't be set here" in jouet("settings").err


def test_an_unknown_key_only_warns(jouet, config):
    (config / "config.toml").write_text("[handoff]\nkeep_day = 1\n")

    assert "there is no setting handoff.keep_day" in jouet("settings").err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[handoff]\nkeep_days = 'x'", "handoff.keep_days must be a whole number"),
        ("[handoff]\nkeep_days = true", "handoff.keep_days must be a whole number"),
        ("[handoff]\nkeep_days = 0", "handoff.keep_days must be a whole number"),
        ("\n[handoff\n", "line 2"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(jouet, config, text, said):
    (config / "config.toml").write_text(text)

    error = jouet("handoff", code=4).err
    assert "config.toml" in error
    assert said in error


def test_every_setting_is_documented():
    page = (PROJECT / "docs/reference/settings.md").read_text()
    assert [key for key in ALL if f"`{key}`" not in page] == []
