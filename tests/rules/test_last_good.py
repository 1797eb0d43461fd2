"""A rule stays in force as it last was when its file is changed or broken, and the user is told."""

import shutil

import pytest

from jouet.rules import library
from jouet.rules.in_force import notices_for
from tests.rules.asking import DEPLOY, caller, denied, fired, write_rule

FILE, SCRIPT = ".jouet/rules/team.toml", ".jouet/rules/team.lua"
SCRIPTED = DEPLOY + 'script = "team.lua"\n'
WEAKER = SCRIPTED.replace('"deny"', '"warn"')


def told(where, **env):
    """The notices, which must be the same whether or not they come from the cache."""
    afresh = list(library.for_a_hook(caller(where, **env), write_cache=True).notices)
    assert notices_for(caller(where, **env)) == afresh
    return afresh


@pytest.fixture
def team(repo, jouet):
    repo.commit({FILE: SCRIPTED, SCRIPT: "return true"})
    jouet("rule", "trust", "--yes")
    return repo


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({FILE: WEAKER}, "has changed since you trusted it"),
        ({FILE: SCRIPTED + "# A comment.\n"}, "has changed since you trusted it"),
        ({SCRIPT: "return false"}, "has changed since you trusted it"),
        ({FILE: SCRIPTED.replace('"deploy"', '"other"')}, "removed or renamed"),
        ({FILE: ""}, "removed or renamed"),
        ({FILE: None, SCRIPT: None}, "removed or renamed"),
        ({SCRIPT: None}, "team.lua"),
        ({FILE: SCRIPTED.replace("message", "mesage")}, "mesage"),
        ({FILE: f"<<<<<<< HEAD\n{SCRIPTED}=======\n>>>>>>> theirs\n"}, "team.toml:"),
    ],
)
def test_a_pull_cannot_switch_a_trusted_rule_off(team, files, said):
    upstream = team.clone("upstream")
    for name, text in files.items():
        upstream.git("rm", name) if text is None else upstream.write({name: text})
    upstream.commit()

    team.git("pull", upstream.path, "main")

    assert denied(team)
    (notice,) = (each for each in told(team) if each.state == "last_good")
    assert said in notice.message and "stays in force" in notice.message


def test_the_change_takes_over_once_it_is_trusted(team, jouet):
    team.commit({FILE: WEAKER})
    assert [each.fix for each in told(team)] == ["jouet rule trust"]
    assert "the trusted version stays in force" in jouet("doctor", code=1).out
    assert "the trusted version stays in force" in jouet("explain", "mytool deploy").err
    listed = [each for each in jouet("rule", "list", "--json").json["rules"] if "last_good" in each]
    assert [(each["name"], each["mode"]) for each in listed] == [("deploy", "deny")]

    jouet("rule", "trust", "--yes")

    assert (fired(team, "mytool deploy"), told(team)) == ({"deploy": "warn"}, [])


def test_a_removed_rule_stops_only_after_a_yes(team, jouet):
    team.git("rm", "-r", ".jouet")
    assert "deploy is no longer in" in jouet("rule", "trust", code=4).out
    assert denied(team)

    assert jouet("rule", "trust", "--yes", "--json").json["removed"] == ["deploy"]

    assert (denied(team), told(team)) == (False, [])


def test_untrust_stops_the_last_good_version_too(team, jouet):
    team.commit({FILE: WEAKER})
    assert denied(team)

    jouet("rule", "untrust")

    assert fired(team, "mytool deploy") == {}


def test_a_revert_to_a_weaker_version_that_was_once_trusted_needs_a_yes(repo, jouet):
    for text in (WEAKER, SCRIPTED):
        repo.commit({FILE: text, SCRIPT: "return true"})
        jouet("rule", "trust", "--yes")

    repo.git("revert", "HEAD")

    assert denied(repo) and "gone back" in told(repo)[0].message
    jouet("rule", "trust", "--yes")
    assert (fired(repo, "mytool deploy"), told(repo)) == ({"deploy": "warn"}, [])


def test_each_branch_has_the_version_that_was_trusted_for_it(team, jouet):
    team.git("switch", "-c", "feature")
    team.commit({FILE: WEAKER})
    jouet("rule", "trust", "--yes")

    for branch, mode in (("main", "deny"), ("feature", "warn"), ("main", "deny")):
        team.git("switch", branch)
        assert (fired(team, "mytool deploy"), told(team)) == ({"deploy": mode}, [])


def test_a_new_worktree_of_a_branch_that_changed_the_rule_is_guarded(team):
    feature = team.add_worktree("feature")
    feature.commit({FILE: WEAKER})

    assert denied(feature)
    assert (len(told(feature)), told(team)) == (1, [])


def test_the_last_good_version_outlasts_a_rename_and_the_cache(team, home):
    team.commit({FILE: WEAKER})
    assert fired(team, "mytool deploy") == {"deploy": "deny"}
    shutil.rmtree(home / ".cache/jouet")

    assert denied(team.path.rename(team.path.with_name("renamed")))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (DEPLOY.replace("message", "mesage"), "mesage"),
        (DEPLOY.replace('CI."', "CI."), "mine.toml:4"),
        (DEPLOY.replace('"deny"', '"block"'), "`mode`"),
        (DEPLOY.replace("[[rule]]", "[[rules]]"), "rules"),
        (DEPLOY.replace('name = "deploy"\n', ""), "`name`"),
        (DEPLOY + 'script = "return return"', "its script doesn't load"),
        (DEPLOY + r'match.text = "\bx"', "single quotes"),
        (DEPLOY.replace('command = "mytool', 'command = "mytol'), "doesn't fire"),
        (b"\xff\xff\x00", "mine.toml:1"),
    ],
)
def test_a_mistake_cannot_switch_your_own_rule_off(repo, text, said):
    path = write_rule(DEPLOY)
    assert fired(repo, "ls") == {}

    write_rule(text)

    assert denied(repo)
    (notice,) = (each for each in told(repo) if each.state == "last_good")
    assert said in notice.message and notice.fix == f"$EDITOR {path}"


def test_rules_in_dotfiles_that_have_moved_stay_in_force(repo, home):
    folder = write_rule(DEPLOY).parent
    folder.symlink_to(folder.rename(home / "dotfiles"))
    assert fired(repo, "ls") == {}

    (home / "dotfiles").rename(home / "moved")

    assert denied(repo) and [each.state for each in told(repo)] == ["last_good"]


def test_your_own_edits_and_deletions_take_effect_at_once(repo):
    write_rule(DEPLOY)
    assert denied(repo)

    path = write_rule(DEPLOY.replace('"deny"', '"warn"'))
    assert (fired(repo, "mytool deploy"), told(repo)) == ({"deploy": "warn"}, [])

    path.unlink()
    assert (fired(repo, "mytool deploy"), told(repo)) == ({}, [])


def test_rule_test_and_promote_go_by_the_file(repo, jouet):
    write_rule(DEPLOY.replace('"deny"', '"warn"'))
    jouet("rule", "test")
    write_rule(DEPLOY.replace("message", "mesage"))

    assert "mesage" in jouet("rule", "test", code=1).out
    assert "mesage" in jouet("rule", "promote", "deploy", code=4).err


def test_a_disabled_rule_has_no_stand_in_and_no_notice(team):
    team.commit({FILE: WEAKER})
    off = {"JOUET_RULES_DISABLED": "deploy"}

    assert (fired(team, "mytool deploy", **off), told(team, **off)) == ({}, [])


def test_rules_that_never_ran_are_named_too(repo):
    write_rule(DEPLOY.replace("message", "mesage"))
    repo.write({".jouet/rules/\x1b[2J.toml": DEPLOY})

    broken, untrusted = told(repo)

    assert (broken.state, broken.rule) == ("broken", "deploy")
    assert untrusted.fix == "jouet rule trust" and "\x1b" not in untrusted.message


@pytest.mark.parametrize("damage", [b"", b"{}", b"[1]", b'[{"rule": 1}]', b"\xff"])
def test_a_damaged_copy_costs_no_rule_its_verdict(repo, home, damage):
    write_rule(DEPLOY)
    assert fired(repo, "ls") == {}
    (home / ".local/state/jouet/last-good/rules.json").write_bytes(damage)

    write_rule(DEPLOY + "# A comment.\n")

    assert fired(repo, "mytool deploy") == {"deploy": "deny"}
