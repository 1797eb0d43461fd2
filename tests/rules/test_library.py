import pytest

from jouet.base.errors import Precondition
from jouet.rules import examples, library
from jouet.rules.trusting import trust, untrust
from tests.rules.asking import DEPLOY, caller, fired, write_rule

SCRIPTED = {".jouet/rules/a.toml": DEPLOY + 'script = "a.lua"', ".jouet/rules/a.lua": "return true"}


def problems(repo):
    return [str(problem) for problem in library.load(caller(repo)).problems]


def test_every_built_in_rule_passes_examples_of_both_kinds(repo):
    found = library.load(caller(repo))

    assert found.problems == ()
    in_packs = {rule.name: rule.enforced for rule in found.rules if "." in rule.name}
    catastrophes = {"files.delete-everything": "deny", "files.erase-disk": "deny"}
    assert in_packs == dict.fromkeys(in_packs, "ask") | catastrophes
    assert {rule.name: rule.enforced for rule in found.rules if rule.name not in in_packs} == {
        "force-push": "deny",
        "no-verify": "deny",
        "cut-checks": "warn",
        "discard-work": "warn",
        "git-add-all": "warn",
        "git-stash": "warn",
        "sleep-poll": "warn",
    }
    results = [examples.check(rule, caller(repo)) for rule in found.rules]
    assert [result for each in results for result in each if not result.passed] == []
    assert not any(map(examples.shortfall, results))


def test_stashing_draws_a_warning_once_a_second_worktree_shares_the_stash(repo):
    assert fired(repo, "git stash") == {}
    repo.add_worktree("feature")
    assert fired(repo, "git stash") == {"git-stash": "warn"}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (', quiet = "mytool status"', "", "both kinds"),
        ("mytool status", "mytool deploy now", "`mytool deploy now` fires"),
        ('fires = "mytool deploy"', 'fires = "ls"', "`ls` doesn't fire"),
    ],
)
def test_a_rule_without_passing_examples_can_only_warn(repo, old, new, said):
    write_rule(DEPLOY.replace(old, new))

    assert fired(repo, "mytool deploy") == {"deploy": "warn"}
    assert said in problems(repo)[0]


def test_a_script_that_does_not_load_is_named_and_stops_no_other_rule(repo):
    write_rule('[[rule]]\nname = "bad"\nscript = "return return"\n' + DEPLOY)

    assert fired(repo, "mytool deploy") == {"deploy": "deny"}
    assert "mine.toml:1: rule bad: its script doesn't load" in problems(repo)[0]


def test_no_rule_takes_the_place_of_one_from_an_earlier_source(repo):
    write_rule(DEPLOY + DEPLOY.replace('"deploy"', '"force-push"'))
    repo.write({".jouet/rules/a.toml": DEPLOY.replace('"deny"', '"warn"')})
    trust(caller(repo))

    assert fired(repo, "git push -f; mytool deploy") == {"force-push": "deny", "deploy": "deny"}
    built_in, users = problems(repo)
    assert "a built-in rule has that name" in built_in
    assert "mine.toml:1 has that name" in users


def test_the_user_can_switch_a_rule_off_and_a_repository_cannot(repo, home):
    setting = '[rules]\ndisabled = ["force-push"]'
    repo.write({".jouet/config.toml": setting})
    assert fired(repo, "git push -f") == {"force-push": "deny"}

    (home / ".config/jouet").mkdir(parents=True)
    (home / ".config/jouet/config.toml").write_text(setting)

    assert fired(repo, "git push -f") == {}
    assert [rule.name for rule in library.load(caller(repo)).disabled] == ["force-push"]


def test_trust_holds_in_every_worktree_but_no_clone_until_it_is_withdrawn(repo):
    repo.commit(SCRIPTED)
    feature, clone = repo.add_worktree("feature"), repo.clone("clone")
    assert fired(feature, "mytool deploy") == {}

    assert [rule.name for rule in trust(caller(repo))] == ["deploy"]
    assert fired(feature, "mytool deploy") == {"deploy": "deny"}
    assert fired(clone, "mytool deploy") == {}

    assert untrust(caller(repo))
    assert fired(feature, "mytool deploy") == {}
    assert not untrust(caller(repo))


@pytest.mark.parametrize("name", SCRIPTED)
def test_any_edit_to_a_rule_or_its_script_waits_for_trust(repo, name):
    repo.write(SCRIPTED)
    trust(caller(repo))
    assert fired(repo, "mytool deploy")

    repo.write({name: SCRIPTED[name].replace('"deny"', '"warn"').replace("true", "false")})

    assert fired(repo, "mytool deploy") == {"deploy": "deny"}
    assert [rule.name for rule in library.load(caller(repo)).untrusted] == ["deploy"]


def test_only_what_the_user_was_shown_is_trusted(repo):
    repo.write(SCRIPTED)
    shown = library.load(caller(repo)).untrusted
    repo.write({".jouet/rules/a.lua": "return 'something else'"})

    trust(caller(repo), shown)

    assert fired(repo, "mytool deploy") == {}


def test_an_untrusted_script_does_not_run_even_for_its_examples(repo):
    repo.write(SCRIPTED)
    (rule,) = library.load(caller(repo)).untrusted

    results = examples.check(rule, caller(repo))

    assert [(each.fired, "not trusted" in each.fault) for each in results] == [(False, True)] * 2


def test_there_is_nothing_to_trust_outside_a_repository(home):
    with pytest.raises(Precondition, match="not in a git repository"):
        trust(caller(home))
