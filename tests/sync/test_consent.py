"""Slips that must not send anything anywhere, or erase it everywhere."""

import shutil

from tests.support.repos import Repo
from tests.sync.machines import RULE, Machine


def test_a_projects_own_remote_is_not_joined_by_accident(repo, tmp_path):
    machine = Machine(tmp_path / "laptop", repo)
    machine.config.write({"rules/no-publish.toml": RULE})

    refused = machine.jouet("sync", "init", f"{repo.path}/", code=4)

    assert "this project's own remote" in refused.err
    assert repo.git("rev-list", "--count", "--all") == "1"


def test_a_yes_for_one_address_is_no_yes_for_another(repo, jouet, tmp_path):
    team, public = (Repo.init(tmp_path / name, "--bare") for name in ("team.git", "public.git"))
    repo.git("remote", "add", "origin", team.path)
    jouet("sync", "enable", "--remote", "origin", "--with", "handoffs")
    jouet("handoff", "--no-pr")
    repo.git("remote", "set-url", "origin", public.path)

    assert "points somewhere new" in jouet("sync", code=1).err
    assert public.git("for-each-ref") == ""


def test_a_secret_in_utf_16_stays_here(repo, jouet, tmp_path):
    jouet("sync", "init", Repo.init(tmp_path / "personal.git", "--bare").path)
    jouet("sync", "enable")
    repo.write({"token.txt": ("ghp" + "_" + "aB3" * 12).encode("utf-16")})
    jouet("handoff", "--no-pr", "--with-changes")

    assert "holds a secret in token.txt" in jouet("sync", code=1).out


def test_a_lost_folder_is_restored_and_a_removal_is_called_one(jouet, home, tmp_path):
    config = Repo(home / ".config/jouet")
    config.write({f"rules/{name}.toml": RULE.replace("no-publish", name) for name in "abc"})
    jouet("sync", "init", Repo.init(tmp_path / "personal.git", "--bare").path)
    shutil.rmtree(config.path)
    config.write({"rules/new.toml": RULE})

    jouet("sync")

    assert len(list((config / "rules").iterdir())) == 4
    (config / "rules/a.toml").unlink()
    assert "pushed the removal of rules/a.toml" in jouet("sync").out
