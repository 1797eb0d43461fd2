"""`jouet setup --git` where husky, lefthook or pre-commit owns the hooks."""

import os
import shlex

import pytest
from ruamel.yaml import YAML

from jouet.hook import git
from jouet.setup import git_hooks
from jouet.setup.git_hooks.managers import pre_commit_hook
from tests.setup.test_git_hooks import (
    caller_in,
    eventually,
    has_snapshots,
    install,
    save_expired,
    usual_tools,  # noqa: F401
)
from tests.setup.test_git_setup import uninstall
from tests.support.repos import Repo
from tests.support.sandbox import PROJECT, run

LEFTHOOK, PRE_COMMIT = "lefthook.yml", ".pre-commit-config.yaml"
THEIRS = {
    LEFTHOOK: """\
# Our hooks
post-commit:
    commands:
        mine:   {run: 'touch .git/ran'}  # keep this

pre-push:
    jobs:
    - run: |
        true
        # part of the script
# The end
""",
    PRE_COMMIT: """\
# Our hooks
repos:
-   repo: local
    hooks:
    -   id: mine   # keep this
        name: "mine"
        entry: touch .git/ran
        language: system
        always_run: true
        stages: [post-commit]

fail_fast: false
""",
}
LAYOUTS = [
    *THEIRS.items(),
    *((name, "\ufeff" + text.replace("\n", "\r\n")) for name, text in THEIRS.items()),
    (LEFTHOOK, ""),
    (LEFTHOOK, "# Only a comment\n"),
    (LEFTHOOK, "---\npre-commit:\n  jobs:\n    - run: |\n        true"),
    (LEFTHOOK, "post-commit:\npre-push:\n  commands:\npost-merge: {}\n...\n"),
    (LEFTHOOK, "{pre-push: {commands: {a: {run: b}}}}\n"),
    (PRE_COMMIT, "repos: []\n"),
    (PRE_COMMIT, "repos:  # none yet\n"),
    (PRE_COMMIT, "repos: [{repo: meta, hooks: [{id: identity}]}]\n"),
    (PRE_COMMIT, "repos:\n  - repo: meta\n    hooks:\n      - id: identity\n      # - id: x"),
]


@pytest.mark.parametrize("name", THEIRS)
def test_the_real_manager_runs_our_hooks_and_the_teams(repo, jouet, name, tmp_path):
    repo.commit({name: THEIRS[name]})
    advice = jouet("setup", "--git", "--yes").err.split("`")[1]
    repo.commit()
    assert advice in jouet("doctor", code=1).out
    run(*shlex.split(advice), cwd=repo)
    assert jouet("setup", "--git").err == ""
    jouet("handoff", "--no-pr")
    save_expired(repo)

    assert "main has a handoff" in run("git", "switch", "main", cwd=repo).err
    assert "handoff" not in run("git", "checkout", "--", "README.md", cwd=repo).err
    repo.commit()
    eventually(lambda: not has_snapshots(repo))
    assert (repo / ".git/ran").exists()

    teammate = {"PATH": os.environ["PATH"].partition(os.pathsep)[2]}
    remote = Repo.init(tmp_path / "remote", "--bare")
    assert "not found" not in run("git", "push", remote.path, "main", cwd=repo, env=teammate).err


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_yaml_keeps_its_layout_and_comes_back_whole(repo, name, text):
    repo.write({name: text})
    install(repo)

    edited = (repo / name).read_bytes().decode()
    assert all(f"jouet hook git {hook}" in str(YAML().load(edited)) for hook in git.HOOKS)
    rest = iter(edited)
    assert all(char in rest for char in text)
    assert git_hooks.plan_install(caller_in(repo)).changes == []
    uninstall(repo)
    assert (repo / name).read_bytes().decode() == text


def test_a_command_added_beside_ours_stays(repo):
    repo.write({LEFTHOOK: "colors: false\n"})
    install(repo)
    repo.write({LEFTHOOK: (repo / LEFTHOOK).read_text() + "    lint:\n      run: make\n"})

    uninstall(repo)

    left = {"colors": False, "pre-push": {"commands": {"lint": {"run": "make"}}}}
    assert YAML().load(repo / LEFTHOOK) == left


def test_hooks_that_share_an_anchor_are_left_to_the_user(repo, jouet):
    text = "post-merge: &both\n  commands:\n    a:\n      run: b\npost-checkout: *both\n"
    repo.write({LEFTHOOK: text})

    assert "post-merge can't be edited safely" in jouet("setup", "--git", "--yes").err
    assert (repo / LEFTHOOK).read_text().startswith(text)


@pytest.mark.parametrize(
    ("name", "text"), [(LEFTHOOK, "a: 1\nb: c: d\n"), (PRE_COMMIT, "a: 1\nrepos: none\n")]
)
def test_broken_yaml_is_left_alone(repo, jouet, name, text):
    repo.write({name: text})
    assert f"{name}:2: " in jouet("setup", "--git", "--yes", code=4).err
    assert (repo / name).read_text() == text


def test_husky_scripts_take_our_lines_and_its_stubs_are_left_alone(repo, jouet):
    theirs = "touch .git/ran\nexit 0"
    repo.commit({".husky/post-checkout": theirs})
    repo.git("config", "core.hooksPath", ".husky/_")
    assert "npx husky" in jouet("setup", "--git", "--yes").err
    jouet("handoff", "--no-pr")

    said = run("sh", "-e", ".husky/post-checkout", "a", "b", "1", cwd=repo).out

    assert "has a handoff" in said and (repo / ".git/ran").exists()
    assert not (repo / ".husky/_").exists()
    uninstall(repo)
    assert repo.git("status", "--porcelain") == ""


def test_the_manifest_is_valid_and_offers_what_setup_writes(repo):
    manifest = PROJECT / ".pre-commit-hooks.yaml"
    run("pre-commit", "validate-manifest", manifest, cwd=repo)
    assert YAML().load(manifest) == [pre_commit_hook(hook) for hook in git.HOOKS]
