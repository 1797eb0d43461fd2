"""Changing settings, and switching rules, by a command."""

from tests.rules.asking import DEPLOY, fired, write_rule


def test_a_setting_is_set_and_unset_and_the_file_keeps_its_form(jouet, home):
    file = home / ".config/jouet/config.toml"
    file.parent.mkdir(parents=True)
    file.write_bytes(before := b"\xef\xbb\xbf# Mine.\r\n[handoff]\r\nauto = false  # Why.\r\n")

    jouet("settings", "set", "handoff.keep_days", "7")

    assert file.read_bytes() == before + b"keep_days = 7\r\n"
    assert "handoff.keep_days\t7\t" in jouet("settings").out
    jouet("settings", "unset", "handoff.keep_days")
    assert file.read_bytes() == before


def test_a_setting_goes_where_it_takes_effect(jouet):
    def put(*args):
        return jouet("settings", "set", *args, "--json").json["path"].rpartition("/")[2]

    assert put("work.model", "haiku") == "config.local.toml"
    assert put("context.days", "7", "--local") == put("context.days", "9") == "config.local.toml"


def test_a_wrong_key_or_value_changes_nothing(jouet, home):
    assert "did you mean context.days" in jouet("settings", "set", "context.day", "7", code=3).err
    assert "a whole number" in jouet("settings", "set", "context.days", "soon", code=2).err
    assert not (home / ".config/jouet").exists()


def test_a_rule_is_disabled_enabled_and_removed(jouet, repo):
    path = write_rule(DEPLOY)

    jouet("rule", "disable", "deploy")
    assert fired(repo, "mytool deploy") == {}
    jouet("rule", "enable", "deploy")
    assert fired(repo, "mytool deploy") == {"deploy": "deny"}
    jouet("rule", "rm", "deploy")

    assert fired(repo, "mytool deploy") == {}
    assert (path.parent / "retired/deploy.toml").read_text() == DEPLOY
    assert "rule disable force-push" in jouet("rule", "rm", "force-push", code=4).err
    jouet("rule", "disable", "no-such-rule", code=3)
