"""What the git hooks do, once installed."""

import fcntl
import os
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from jouet.background import runner
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.places import PRIVATE_STORE
from jouet.setup import git_hooks, launcher
from jouet.store.checkout import Checkout
from tests.support.hooks import NO_WORKER, Session
from tests.support.repos import Repo
from tests.support.sandbox import run


@pytest.fixture(autouse=True)
def usual_tools(no_agents_on_path):
    os.environ["PATH"] += os.pathsep + os.defpath


def caller_in(repo):
    return Caller(repo.path, dict(os.environ), os.getpid())


def install(repo, python=sys.executable):
    plan = git_hooks.plan_install(caller_in(repo))
    plan.apply(plan.changes)
    script = launcher.path(caller_in(repo))
    script.write_text(script.read_text().replace(sys.executable, str(python)))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def save_expired(repo):
    repo.write({"draft.txt": "unsaved\n"})
    then = datetime.now(UTC) - timedelta(days=2)
    store = Checkout.of(caller_in(repo)).snapshots()
    store.save(label="old", now=then, keep_for=timedelta(days=1), max_bytes=1 << 20)
    (repo / "draft.txt").unlink()


def has_snapshots(repo):
    return bool(
        repo.git("-C", repo.git_dir / PRIVATE_STORE, "for-each-ref", "refs/jouet/snapshots")
    )


@pytest.fixture
def starts(repo, tmp_path):
    """Installs the hooks with a recorder in Python's place, and lists the starts so far."""
    log, recorder = tmp_path / "starts", tmp_path / "recorder"
    log.touch()
    recorder.write_text(f'#!/bin/sh\necho "$3$GIT_INDEX_FILE$GIT_AUTHOR_DATE" >>{log}\n')
    recorder.chmod(0o755)
    install(repo, recorder)

    def starts(*git_args, env=None):
        log.write_text("")
        # Whatever the hooks start inherits this pipe, so its end says that all of it is over.
        run("sh", "-c", 'git "$@" 9>&1 | cat', "sh", *git_args, cwd=repo, env=env)
        return log.read_text().split()

    return starts


def test_a_checkout_says_when_the_branch_has_a_handoff(repo, jouet, tmp_path):
    jouet("setup", "--git", "--yes")
    repo.git("switch", "-c", "feature")
    jouet("handoff", "--no-pr")

    def said(*args, **options):
        return run("git", *args, cwd=repo, **options).err

    assert said("switch", "-q", "main") == said("switch", "-qc", "feat") == ""
    (line,) = said("switch", "-q", "feature").splitlines()
    assert line.startswith("jouet: feature has a handoff, written just now")
    assert "feature" in jouet(*line.split("`")[1].split()[1:]).out
    assert said("checkout", "-q", "--", "README.md") == said("switch", "-q", "--detach") == ""
    assert said("switch", "-q", "feature", env={"JOUET_HOOKS": "0"}) == ""
    repo.git("switch", "main")
    assert said("worktree", "add", "-q", tmp_path / "other", "feature") == f"{line}\n"


def test_a_commit_stores_receipts_and_expires_snapshots_in_its_turn(repo):
    install(repo)
    Session(repo, env=NO_WORKER).ran("pytest")
    save_expired(repo)

    with (repo.git_dir / "jouet/upkeep.lock").open("a") as running:
        fcntl.flock(running, fcntl.LOCK_EX)
        # This returns, and so do its pipes, although upkeep can't end yet.
        run("sh", "-c", "git commit --allow-empty -m x 9>&1", cwd=repo)
        assert has_snapshots(repo)

    eventually(lambda: not has_snapshots(repo))
    assert repo.git("for-each-ref", "refs/jouet/receipts")


def test_a_step_that_fails_is_logged_and_the_rest_go_on(repo):
    save_expired(repo)
    repo.write({".git/jouet/checks/new": "not a folder"})
    caller = caller_in(repo)

    runner.run(caller, "upkeep")

    assert not has_snapshots(repo)
    assert [fault.agent for fault in hook_log.faults(caller.places)] == ["git"]


def test_python_starts_only_when_there_may_be_work(repo, starts):
    commit = ("commit", "--allow-empty", "-m", "x")
    assert starts(*commit) == starts("switch", "-c", "feature") == []
    assert starts(*commit, env={"JOUET_SYNC_BACKGROUND": "1"}) == ["post-commit"]
    save_expired(repo)
    assert starts(*commit) == ["post-commit"]
    assert starts(*commit, env={"JOUET_HOOKS": "0"}) == []


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_starts_upkeep_once(repo, starts, backend):
    with pytest.MonkeyPatch.context() as quiet:
        quiet.setenv("JOUET_HOOKS", "0")
        repo.git("branch", "feature")
        repo.commit({"main.txt": "x"})
        repo.git("switch", "feature")
        for name in "abc":
            repo.commit({name: name})
    save_expired(repo)

    assert starts("rebase", backend, "main") == ["post-rewrite"]
    repo.git("switch", "main")
    assert starts("merge", "feature") == ["post-merge"]


def test_a_push_syncs_where_that_is_enabled_unless_it_pushes_state(repo, starts, tmp_path):
    remote = Repo.init(tmp_path / "remote", "--bare")
    assert starts("push", remote.path, "main") == []
    repo.write({".git/jouet/sync.json": "{}"})
    assert starts("push", remote.path, "main:refs/jouet/notes") == []
    assert starts("push", remote.path, "main:refs/heads/other") == ["pre-push"]


@pytest.mark.parametrize("gone", ["install", "launcher"])
def test_the_hooks_are_harmless_once_jouet_is_gone(repo, tmp_path, gone):
    install(repo, tmp_path / "gone/python")
    os.environ["PATH"] = os.environ["PATH"].partition(os.pathsep)[2]
    if gone == "launcher":
        launcher.path(caller_in(repo)).unlink()
    remote = Repo.init(tmp_path / "remote", "--bare")

    for args in ("commit --allow-empty -qm x", "switch -qc new", f"push -q {remote.path} new"):
        assert run("git", *args.split(), cwd=repo).err == ""


def test_an_unknown_hook_is_named_and_fails_nothing(jouet):
    assert "post-checkout" in jouet("hook", "git", "pre-lunch").err


def test_a_handoff_travels_with_a_push(repo, jouet, tmp_path):
    origin, personal = (Repo.init(tmp_path / name, "--bare") for name in ("origin", "personal"))
    repo.git("remote", "add", "origin", origin.path)
    jouet("sync", "init", personal.path)
    jouet("sync", "enable")
    jouet("handoff", "--no-pr")
    install(repo)

    repo.git("push", "origin", "main")

    eventually(lambda: "handoffs" in personal.git("for-each-ref"))
