"""The settings that name a rule, as rules come and go."""

NEW = ("rule", "new", "no-deploy", "--command", "deploy", "--message", "Ask first.")


def test_a_removed_rule_leaves_no_setting_for_the_next_of_its_name(jouet):
    jouet(*NEW)
    jouet("rule", "disable", "force-push")
    jouet("rule", "disable", "no-deploy")
    jouet("rule", "rm", "no-deploy")

    assert "in warn mode" in jouet(*NEW).out
    assert "warn no-deploy" in jouet("explain", "deploy").out
    assert "(built-in, off)" in jouet("rule", "show", "force-push").out


def test_a_setting_that_outlived_its_rule_is_named(home, repo, jouet):
    jouet(*NEW)
    assert "no-deploy is unproven" in jouet("rule", "mode", "no-deploy", "deny").err
    file = home / ".config/jouet/rules/no-deploy.toml"
    repo.write({".jouet/rules/no-deploy.toml": file.read_text()})
    file.unlink()

    assert "# no-deploy (repository, deny)" in jouet("rule", "trust", code=4).out
    (repo.path / ".jouet/rules/no-deploy.toml").unlink()
    said = jouet(*NEW).out
    assert "in deny mode, because the setting rules.deny" in said and "warn" not in said


def test_a_rule_without_options_is_said_to_be_a_template(jouet):
    assert "only a template, so edit it" in jouet("rule", "new", "blank").out


def test_a_removed_rule_leaves_both_settings_files(home, jouet):
    jouet(*NEW)
    synced, local = (home / ".config/jouet" / name for name in ("config.toml", "config.local.toml"))
    synced.write_text('[rules]\ndisabled = ["no-deploy", "force-push"]\nask = ["no-deploy"]\n')
    local.write_text('[rules]\ndisabled = ["no-deploy"]\nask = []\n')

    jouet("rule", "rm", "no-deploy")

    assert synced.read_text() == '[rules]\ndisabled = ["force-push"]\nask = []\n'
    assert local.read_text() == "[rules]\ndisabled = []\nask = []\n"
