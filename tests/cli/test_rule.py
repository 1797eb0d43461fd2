"""Writing, promoting and trusting rules, and the log that tells of it."""

import tomllib

import pytest

from tests.store.test_config_repo import TOKEN, save

PUBLISH = (
    *("--command", "npm publish", "--unless-flags", "--dry-run", "--message", "CI publishes."),
    *("--fires", "npm publish", "--quiet", "npm publish --dry-run"),
)
BY_HAND = """\
# Ours since the outage.
[[rule]]
name = "no-destroy"  # Keep it short.
message = "Ask first."
match.command = "terraform destroy"

[rule.examples]
fires = ["terraform destroy"]  # What happened.
quiet = ["terraform plan"]
"""


@pytest.fixture
def rules(home):
    return home / ".config/jouet/rules"


def listed(jouet):
    return {rule.get("name"): rule for rule in jouet("rule", "list", "--json").json["rules"]}


def log(jouet, *name):
    changes = jouet("rule", "log", *name, "--json").json["changes"]
    return [(change["rule"], change["action"]) for change in reversed(changes)]


def test_a_rule_warns_until_it_is_promoted_and_the_log_says_who_and_why(jouet):
    jouet("rule", "new", "no-publish", *PUBLISH, "--why", "A bad release", "--author", "agent")
    assert listed(jouet)["no-publish"]["mode"] == "warn"
    assert jouet("rule", "test").out == "ok    no-publish: 2 examples\n"

    jouet("rule", "promote", "no-publish", "--why", f"Leaked {TOKEN}", env={"USER": "me"})
    assert "commit" not in jouet("rule", "promote", "no-publish", "--json").json

    shown = jouet("rule", "show", "no-publish", "--json").json
    assert shown["mode"] == "deny"
    assert shown["match"] == [{"command": ["npm publish"], "unless_flags": ["--dry-run"]}]
    promoted, created = (line.split("\t")[1:5] for line in jouet("rule", "log").out.splitlines())
    assert created == ["no-publish", "created", "agent", "A bad release"]
    assert promoted[:3] == ["no-publish", "promoted", "me"]
    assert TOKEN not in promoted[3]


def test_any_text_stays_text(jouet, rules):
    text = '"""\n[[rule]]\nmode = "deny" \\e \\ \'\'\' \x1b[31m \x7f é'

    jouet("rule", "new", "odd", "--command", "x", "--message", text, "--why", text, "--fires", text)

    (rule,) = tomllib.loads((rules / "odd.toml").read_text())["rule"]
    assert (rule["message"], rule["why"], rule["examples"]["fires"]) == (text, text, [text])
    assert rule["mode"] == "warn"
    assert "\x1b" not in jouet("rule", "show", "odd").out + jouet("rule", "log").out


def test_the_template_loads_and_cannot_be_promoted(jouet, rules):
    jouet("rule", "new", "idea")

    assert "# flags" in (rules / "idea.toml").read_text()
    assert "examples of both kinds" in jouet("rule", "test", "idea").out
    assert "examples of both kinds" in jouet("rule", "promote", "idea", code=4).err


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["../up"], 2, "can't name a rule"),
        (["force-push"], 4, "built-in"),
        (["no-destroy"], 4, "ours.toml"),
        (["ours"], 4, "exists"),
        (["x", "--text", "(", "--message", "m"], 2, "not a regular expression"),
        (["x", "--command", "ls"], 2, "needs a `message`"),
        (["x", "--script", "return ((("], 2, "doesn't load"),
        (["x", "--file", "README.md"], 2, "line 1"),
        (["x", "--file", "-"], 2, "named no-destroy"),
    ],
)
def test_a_refused_rule_writes_nothing(jouet, rules, args, code, cause):
    save(rules, {"ours.toml": BY_HAND})

    assert cause in jouet("rule", "new", *args, stdin=BY_HAND, code=code).err
    assert {path.name: path.read_text() for path in rules.iterdir()} == {"ours.toml": BY_HAND}


def test_a_whole_rule_comes_with_its_comments_and_script_but_only_warns(jouet, rules, tmp_path):
    text = BY_HAND.replace("message", 'mode = "deny"\nscript = "check.lua"\nmessage')
    save(tmp_path, {"draft.toml": "\ufeff" + text, "check.lua": "return true\n"})

    made = jouet("rule", "new", "no-destroy", "--file", tmp_path / "draft.toml")

    assert "only warns" in made.err
    assert "# Keep it short." in (rules / "no-destroy.toml").read_text()
    assert listed(jouet)["no-destroy"]["mode"] == "warn"
    save(rules, {"no-destroy.lua": "return false\n"})
    assert log(jouet) == [("no-destroy", "created"), ("no-destroy", "edited")]
    assert "doesn't fire" in jouet("rule", "test", code=1).out


@pytest.mark.parametrize(
    ("before", "after"),
    [("", 'mode = "deny"\n'), ('mode = "warn"  # For now.\n', 'mode = "deny"  # For now.\n')],
)
def test_promoting_changes_one_line_of_a_file_as_it_was_saved(jouet, rules, before, after):
    def saved(mode):
        return "\ufeff" + BY_HAND.replace("\n\n", f"\n{mode}\n").replace("\n", "\r\n")

    save(rules, {"ours.toml": saved(before)})

    jouet("rule", "promote", "no-destroy")

    assert (rules / "ours.toml").read_bytes().decode() == saved(after)
    assert listed(jouet)["no-destroy"]["mode"] == "deny"


def test_only_your_own_rules_are_promoted(jouet):
    assert "built-in" in jouet("rule", "promote", "git-add-all", code=4).err
    assert "did you mean git-add-all" in jouet("rule", "promote", "git-addall", code=3).err


def test_the_log_tells_of_hand_edits(jouet, rules):
    denying = BY_HAND.replace("message", 'mode = "deny"\nmessage')
    for text in (BY_HAND, BY_HAND + "oops", denying):
        save(rules, {"ours.toml": text})
        jouet("rule", "log")
    (rules / "ours.toml").rename(rules / "moved.toml")
    jouet("rule", "new", "other")
    (rules / "moved.toml").unlink()

    actions = [action for _, action in log(jouet, "no-destroy")]
    assert actions == ["created", "edited", "promoted", "removed"]
    assert "removed by hand" in jouet("rule", "log").out
    jouet("rule", "log", "never", code=3)


def test_the_list_says_why_a_rule_does_less_than_its_file_asks(jouet, rules):
    failing = BY_HAND.replace("message", 'mode = "deny"\nmessage').replace("plan", "destroy -x")
    save(rules, {"ours.toml": failing, "bad.toml": "[[rule]]\nname = \n"})
    save(rules.parent, {"config.toml": 'rules.disabled = ["git-stash"]\n'})

    found = listed(jouet)

    assert found["no-destroy"]["mode"] == "warn"
    assert "`terraform destroy -x` fires" in found["no-destroy"]["note"]
    assert found["git-stash"]["status"] == "disabled"
    assert [found[None][key] for key in ("status", "source", "line")] == ["broken", "user", 2]
    assert "bad.toml:2" in jouet("rule", "test", "bad", code=1).out


def test_the_built_in_rules_pass_their_examples(jouet):
    assert "ok    force-push" in jouet("rule", "test", "--all").out


def test_a_repositorys_rules_are_shown_and_need_a_yes(jouet, repo):
    repo.commit({".jouet/rules/team.toml": BY_HAND}, "add a rule")

    assert "terraform destroy" in jouet("rule", "trust", code=4).out
    assert jouet("rule", "trust", "--json", code=4).json["rules"][0]["name"] == "no-destroy"
    assert listed(jouet)["no-destroy"]["status"] == "untrusted"
    assert jouet("rule", "trust", "--yes", "--json").json == {"trusted": ["no-destroy"]}
    assert listed(jouet)["no-destroy"]["status"] == "active"
    jouet("rule", "untrust")
    assert listed(jouet)["no-destroy"]["status"] == "untrusted"


@pytest.mark.parametrize(
    ("match", "fires", "quiet"),
    [
        ("--tool edit --paths uv.lock", "uv.lock", "README.md"),
        ("--paths *.pem", "keys/a.pem", "cat a.pem"),
        ("--tool mcp__db__*", "mcp__db__query", "mcp__docs__search"),
    ],
)
def test_an_example_may_be_a_path_or_a_tool(jouet, match, fires, quiet):
    jouet("rule", "new", "r", *match.split(), "--message", "M", "--fires", fires, "--quiet", quiet)

    assert jouet("rule", "promote", "r").out == "r denies.\n"
