from tests.store.test_config_repo import TOKEN
from tests.support.transcripts import Claude, Codex


def tried(jouet, name, *options, code=0):
    result = jouet("rule", "test", name, "--transcripts", "--json", *options, code=code)
    return result.json["rules"][0]


def test_a_rule_is_tried_on_real_values_which_are_shown_redacted(home, jouet):
    first = Claude(home).prompt("ship").shell("git push origin main")
    first.shell(f"GH_TOKEN={TOKEN} git push origin +main").write()
    Claude(home, at=first.at).raw(*first.records).write()
    Codex(home).shell("JOUET_ALLOW=force-push git push -f").write(modified=1000)

    past = tried(jouet, "force-push")["transcripts"]
    text = jouet("rule", "test", "force-push", "--transcripts", "--since", "1d").out

    assert (past["transcripts"], past["calls"], past["fired"]) == (3, 3, 2)
    assert [hit["verdict"] for hit in past["fires"]] == ["deny", "overridden"]
    assert "1 of 2 calls" in text
    assert f"{first.id}:4  deny  GH_TOKEN=" in text and "origin +main" in text
    assert TOKEN not in text + str(past)


def test_a_gitleaks_config_hides_more(home, jouet):
    config = home / "gitleaks.toml"
    config.write_text("[[rules]]\nid = 'ours'\nregex = 'acme-[0-9]{4}'\n")
    Claude(home).shell("git push --force acme-1234").write()

    env = {"JOUET_WIND_GITLEAKS": str(config)}
    text = jouet("rule", "test", "force-push", "--transcripts", env=env).out

    assert "git push --force" in text and "acme" not in text


def test_scripts_see_no_checkout_and_nothing_is_saved(home, repo, jouet):
    (repo.path / "README.md").write_text("unsaved work\n")
    for _ in range(8):
        Claude(home, cwd=repo.path).shell("git reset --hard").write()
    jouet("rule", "test", "discard-work")  # This fills the cache of compiled rules.
    before = set(home.parent.rglob("*"))

    past = tried(jouet, "discard-work")["transcripts"]

    assert (past["calls"], past["fired"]) == (8, 0)
    assert set(home.parent.rglob("*")) == before


def test_a_script_that_breaks_on_a_real_command_fails_the_test(home, jouet):
    jouet("rule", "new", "fragile", "--command", "ls", "--script", "error('no')")
    past = Claude(home).shell("ls")
    past.write()

    assert f"on {past.id}:1" in tried(jouet, "fragile", code=1)["failures"][0]


def test_the_selectors_need_the_flag_and_the_flag_a_name(jouet):
    jouet("rule", "test", "force-push", "--since", "1d", code=2)
    jouet("rule", "test", "--transcripts", code=2)
