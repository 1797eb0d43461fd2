"""`jouet setup --git` where husky, lefthook or pre-commit owns the hooks."""

import os
import shlex

import pytest
from ruamel.yaml import YAML

from jouet.hook import git
from jouet.setup import git_hooks
from jouet.setup.git_hooks.scripts import portable
from jouet.setup.launcher import HARMLESS
from tests.setup.homes import tree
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
# What 0.2.0 added to those.
RUN = "jouet hook git post-checkout"
OLD = {
    LEFTHOOK: THEIRS[LEFTHOOK]
    + f"post-checkout:  # jouet\n  commands:  # jouet\n    jouet:  # jouet\n      run: {RUN}\n",
    PRE_COMMIT: THEIRS[PRE_COMMIT].replace(
        "\n\nfail",
        "\n-   repo: local\n    hooks:  # jouet\n    - id: jouet-post-checkout\n      name: jouet\n"
        f"      entry: {RUN}\n      language: system\n      stages: [post-checkout]\n\nfail",
    ),
}
ACTIVATE = {LEFTHOOK: "lefthook install", PRE_COMMIT: "pre-commit install -t post-commit"}
EVERY_STAGE = """\
repos:
- repo: local
  hooks:
  - {id: no-commit-to-branch, name: not on main, entry: "false", language: system, always_run: true}
"""


@pytest.mark.parametrize("name", THEIRS)
def test_our_hooks_run_beside_the_real_manager(repo, jouet, name, tmp_path):
    repo.commit({name: THEIRS[name]})
    run(*shlex.split(ACTIVATE[name]), cwd=repo)
    jouet("setup", "--git", "--yes")
    assert repo.git("status", "--porcelain") == ""
    assert jouet("setup", "--git").err == ""
    assert "Git hooks: installed" in jouet("doctor").out
    jouet("handoff", "--no-pr")
    save_expired(repo)

    said = run("git", "switch", "--quiet", "main", cwd=repo)
    assert "main has a handoff" in said.err and (said.out + said.err).count("\n") == 1
    assert "handoff" not in run("git", "checkout", "--", "README.md", cwd=repo).err
    repo.commit()
    eventually(lambda: not has_snapshots(repo))
    assert (repo / ".git/ran").exists()

    teammate = {"PATH": os.environ["PATH"].partition(os.pathsep)[2]}
    remote = Repo.init(tmp_path / "remote", "--bare")
    assert "not found" not in run("git", "push", remote.path, "main", cwd=repo, env=teammate).err


def test_a_pre_commit_hook_that_names_no_stage_runs_only_at_commits(repo, jouet):
    repo.commit({PRE_COMMIT: EVERY_STAGE})
    run("pre-commit", "install", cwd=repo)
    jouet("setup", "--git", "--yes")
    repo.write({"README.md": "unstaged\n"})

    done = run("git", "checkout", "--quiet", "main", cwd=repo)

    assert done.out + done.err == ""
    assert "not on main" in run("git", "commit", "-am", "x", cwd=repo, code=1).err


def test_our_hook_outlives_a_new_pre_commit_install_and_leaves_no_trace(repo, jouet):
    repo.commit({PRE_COMMIT: THEIRS[PRE_COMMIT]})
    run(*shlex.split(ACTIVATE[PRE_COMMIT]), cwd=repo)
    before = tree(repo / ".git/hooks")
    install(repo)

    run(*shlex.split(ACTIVATE[PRE_COMMIT]), cwd=repo)

    assert git_hooks.plan_install(caller_in(repo)).changes == []
    uninstall(repo)
    assert tree(repo / ".git/hooks") == before


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("step", [install, uninstall])
def test_the_entries_of_an_earlier_version_are_taken_out(repo, name, bom, newline, step):
    repo.write({name: bom + OLD[name].replace("\n", newline)})
    assert [problem.code for problem in git_hooks.examine(caller_in(repo))[1]] == ["outdated"]

    step(repo)

    assert (repo / name).read_bytes().decode() == bom + THEIRS[name].replace("\n", newline)
    assert git_hooks.examine(caller_in(repo))[1] == []


def test_setup_says_how_to_stop_the_stages_that_an_earlier_version_asked_for(repo, jouet):
    repo.commit({PRE_COMMIT: OLD[PRE_COMMIT]})
    run("pre-commit", "install", "-t", "post-checkout", cwd=repo)

    advice = jouet("setup", "--git", "--yes").err.split("`")[1]
    run(*shlex.split(advice), cwd=repo)

    script = (repo / ".git/hooks/post-checkout").read_text()
    assert "hook git post-checkout" in script and "pre-commit" not in script


def test_a_command_added_beside_ours_stays(repo):
    repo.write({LEFTHOOK: OLD[LEFTHOOK] + "    lint:\n      run: make\n"})

    uninstall(repo)

    assert YAML().load(repo / LEFTHOOK)["post-checkout"] == {"commands": {"lint": {"run": "make"}}}


def test_hooks_that_share_an_anchor_are_left_to_the_user(repo, jouet):
    text = f"post-merge: &both\n  commands:\n    jouet:\n      run: {RUN}\npost-checkout: *both\n"
    repo.write({LEFTHOOK: text})

    assert "post-merge can't be edited safely" in jouet("setup", "--git", "--yes").err
    assert (repo / LEFTHOOK).read_text() == text


@pytest.mark.parametrize(
    ("name", "text"), [(LEFTHOOK, "a: 1\nb: c: d\n"), (PRE_COMMIT, "a: 1\nrepos: none\n")]
)
def test_broken_yaml_is_left_alone(repo, jouet, name, text):
    repo.write({name: f"{text}# {RUN}\n"})
    assert f"{name}:2: " in jouet("setup", "--git", "--yes", code=4).err
    assert (repo / name).read_text() == f"{text}# {RUN}\n"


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


def test_the_manifest_is_valid_and_offers_each_hook(repo):
    manifest = PROJECT / ".pre-commit-hooks.yaml"
    run("pre-commit", "validate-manifest", manifest, cwd=repo)
    offered = [(hook["id"], hook["stages"], hook["entry"]) for hook in YAML().load(manifest)]
    assert offered == [
        (f"jouet-{hook}", [hook], f"sh -c '{portable(hook)} {HARMLESS}'") for hook in git.HOOKS
    ]
