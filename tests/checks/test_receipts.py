"""Checks as the installed hook records them."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jouet.base.caller import Caller
from jouet.checks import fingerprint, receipts, unstored_runs
from jouet.hook import client
from jouet.store.checkout import Checkout
from tests.support.hooks import NO_WORKER, PATIENT, Session, eventually
from tests.support.sandbox import run


@pytest.fixture
def session(repo):
    return Session(repo.path, env=PATIENT)


def checkout(repo, clock=time.time):
    return Checkout.of(Caller(repo.path, dict(os.environ), os.getpid(), clock))


def latest(repo, session=None):
    return receipts.latest(checkout(repo), session)


def tree(repo):
    return fingerprint.of(checkout(repo).repository)


def stored(repo):
    return dict(checkout(repo).collection("receipts", dict).read())


@pytest.mark.parametrize(
    ("line", "code", "command", "result"),
    [
        ("pytest -k 'a b' tests/*.py >log 2>&1", 0, "pytest -k 'a b' tests/*.py", "passed"),
        ("ls; CI=1 uv run --frozen pytest", 1, "CI=1 uv run --frozen pytest", "failed"),
        ("cd src && timeout 60 go test", 1, "cd src && timeout 60 go test", "failed"),
        ("(cd ~/../repo/src && npm test)", 1, "cd src && npm test", "failed"),
        ("bash -c 'cd src && uv run pytest'", 0, "bash -c 'cd src && uv run pytest'", "passed"),
        ("API_TOKEN=hunter2hunter2 make test", 0, "API_TOKEN=<redacted> make test", "passed"),
        ("set -o pipefail; pytest | tail", 0, "pytest", "passed"),
        ("timeout 5 pytest", 124, "timeout 5 pytest", "timeout"),
        ("pytest | tail -5", 0, "pytest", "a pipe to tail"),
        ("pytest &", 0, "pytest", "background"),
        ("pytest || true", 0, "pytest", "another command's"),
        ("uv sync && pytest", 1, "pytest", "another command's"),
        ("[[ -f x ]] && pytest", 1, "pytest", "another command's"),
        ("cd $THERE && pytest", 0, "pytest", "folder"),
    ],
)
def test_the_command_is_the_checks_own_and_so_is_the_result(
    repo, session, line, code, command, result
):
    session.ran(line, code)

    [check] = latest(repo)
    assert check.command == command
    if result in ("passed", "failed"):
        assert (check.result, check.exit_code, check.why_unknown) == (result, code, None)
    else:
        assert (check.result, check.exit_code) == ("unknown", None)
        assert result in check.why_unknown


def test_the_last_of_each_kind_is_kept_for_each_session(repo, session):
    session.ran("pytest", 1)
    session.ran("ruff check && pytest -x")
    Session(repo.path, "other", PATIENT).ran("pytest -q")

    assert [c.command for c in latest(repo, session.id)] == ["pytest -x", "ruff check"]
    assert [c.command for c in latest(repo)] == ["pytest -q", "ruff check"]


@pytest.mark.parametrize("line", ["pytest && git push --force", "cd nowhere && pytest", "ls"])
def test_what_was_denied_or_never_reached_is_no_run(repo, session, line):
    session.ran(line, 1)

    assert latest(repo) == []


def test_a_check_belongs_to_the_worktree_that_it_ran_in(repo, session):
    other = repo.add_worktree("other")
    other.write({"new.py": ""})

    session.ran("cd ../other && pytest && make -C ../repo lint")

    [test], [lint] = latest(other), latest(repo)
    assert (test.command, test.worktree, test.fingerprint) == (
        "pytest",
        str(other.path),
        tree(other),
    )
    assert (lint.kind, lint.fingerprint) == ("lint", tree(repo))


@pytest.mark.parametrize(
    ("line", "written", "claim"),
    [
        ("pytest", {".coverage": "again", "report.xml": "", "dist/app.js": ""}, "after"),
        ("uv sync && pytest | tail", {}, "after"),
        ("pytest && git stash", {"src/app.py": "stashed"}, "before"),
        ("sed -i s/1/2/ src/app.py && pytest", {"src/app.py": "edited"}, None),
        ("git stash && pytest && git stash pop", {}, None),
        ("ruff check --fix && pytest && git stash", {"src/app.py": "stashed"}, None),
        ("ruff check --fix", {"src/app.py": "fixed"}, None),
        ("pytest", {"README.md": "edited meanwhile"}, None),
        ("pytest", {"src/written_meanwhile.py": ""}, None),
    ],
)
def test_the_fingerprint_is_of_the_tree_that_it_ran_on(repo, session, line, written, claim):
    repo.write({".coverage": "from an earlier run"})
    before = tree(repo)

    session.ran(line, meanwhile=lambda: repo.write(written))

    check = latest(repo)[0]
    assert check.fingerprint == {"before": before, "after": tree(repo), None: None}[claim]


def test_a_slow_git_is_killed_and_costs_only_the_fingerprint(repo, tmp_path):
    pids = tmp_path / "pids"
    repo.git("config", "filter.slow.clean", f"echo $$ >>{pids}; exec sleep 300")
    repo.write({".gitattributes": "*.bin filter=slow\n", "a.bin": "x"})

    Session(repo.path, env=NO_WORKER | {"JOUET_HOOKS_BUDGET_MS": "2500"}).ran("pytest")

    [check] = latest(repo)
    assert (check.result, check.fingerprint) == ("passed", None)
    pid = int(pids.read_text())
    eventually(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


def test_geminis_calls_have_no_id_and_a_folder_of_their_own(repo, session):
    call = {
        "tool_name": "run_shell_command",
        "tool_input": {"command": "pytest", "dir_path": "src"},
    }
    response = {"llmContent": "Output: no\nExit Code: 2", "returnDisplay": "no"}

    session.raw("pre-tool", session.payload(**call), agent="gemini")
    session.raw("post-tool", session.payload(**call, tool_response=response), agent="gemini")

    [check] = latest(repo)
    assert (check.command, check.exit_code, check.fingerprint) == (
        "cd src && pytest",
        2,
        tree(repo),
    )


def test_a_status_that_codex_gives_late_replaces_the_unknown(repo, session, tmp_path):
    transcript, call = tmp_path / "rollout.jsonl", session.call("pytest")
    for kind in ("pre-tool", "post-tool", "stop"):
        session.raw(kind, session.payload(**call, transcript_path=str(transcript)), agent="codex")
    assert latest(repo)[0].why_unknown == "the agent reported no exit status"

    item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": 1}
    transcript.write_text(json.dumps({"payload": {"type": "item_completed", "item": item}}))
    session.raw("stop", session.payload(transcript_path=str(transcript)), agent="codex")

    assert [(c.result, c.fingerprint) for c in latest(repo)] == [("failed", tree(repo))]
    assert [receipt["result"] for receipt in stored(repo).values()] == ["failed"]


def test_parallel_and_repeated_hooks_store_each_run_once_at_the_turns_end(repo, session):
    calls = [session.call(f"pytest test_{number}.py") for number in range(3)]
    with ThreadPoolExecutor(6) as pool:
        for kind in ("pre-tool", "post-tool"):
            list(pool.map(lambda call, kind=kind: session.hook(kind, **call), calls * 2))
    assert stored(repo) == {}

    session.hook("stop")

    commands = sorted((r["type"], r["command"]) for r in stored(repo).values())
    assert commands == [("check", f"pytest test_{number}.py") for number in range(3)]
    assert len(latest(repo)) == 1


def test_retention_removes_old_checks_and_nothing_else(repo, session):
    foreign = {"task-1": {"type": "task", "at": "2001-01-01T00:00:00Z"}, "bad": {"type": "check"}}
    checkout(repo).collection("receipts", dict).update(lambda _: foreign, "Others")
    session.ran("pytest")
    session.hook("session-end")
    assert len(stored(repo)) == 3
    (repo.git_dir / unstored_runs.NEW / "torn.1.test.a.b").write_text("{")

    receipts.flush(checkout(repo, clock=lambda: time.time() + 31 * 86400))

    assert stored(repo) == foreign


def test_the_local_record_is_bounded(tmp_path):
    for number in range(unstored_runs.KEPT + 2):
        unstored_runs.add(tmp_path, unstored_runs.Name(f"{number:04}", "1", "test", "w", "s"), {})

    assert [int(n.run) for n in unstored_runs.names(tmp_path / unstored_runs.NEW)] == [
        *range(2, unstored_runs.KEPT + 2)
    ]


def test_hooks_load_only_what_the_call_needs(repo, session):
    def loaded(kind, **fields):
        argv = (sys.executable, "-X", "importtime", "-EPS", client.__file__, "claude", kind)
        # A turn's checkpoint needs git, and has tests of its own.
        env = PATIENT | {"JOUET_WIND": "0", "JOUET_UNDO": "0"}
        done = run(*argv, cwd=repo, stdin=session.payload(**fields), env=env)
        return {line.split("|")[-1].strip() for line in done.err.splitlines()}

    session.before("ls")  # Fills the cache of rules.
    other, check = session.call("ls"), session.call("pytest")

    assert "jouet.checks" not in loaded("pre-tool", **other)
    assert not loaded("post-tool", **other) & {"jouet.checks", "tree_sitter"}
    assert not loaded("stop") & {"gitstate", "msgspec"}
    assert not (loaded("pre-tool", **check) | loaded("post-tool", **check)) & {"dulwich", "msgspec"}
    assert latest(repo)[0].fingerprint == tree(repo)
