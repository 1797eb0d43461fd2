"""Checks, jobs and daemons, as a handoff records them and a pickup finds them."""

import json
import shutil

import pytest

from tests.support.hooks import PATIENT, Session
from tests.support.pitchfork import daemon

QUICK = {"JOUET_PITCHFORK_TIMEOUT_MS": "300"}


@pytest.fixture
def job(jouet):
    jouet("job", "start", "--name", "serve", "--", "sh", "-c", "sleep 60 & wait")
    yield jouet("handoff", "--json").json["handoff"]["jobs"][0]
    jouet("job", "stop", "serve", code=None)


def test_the_last_checks_say_whether_they_describe_this_tree(repo, jouet):
    session = Session(repo, "mine", PATIENT)
    session.ran("pytest", exit_code=1)
    session.ran("ruff check . | tail")
    Session(repo, "theirs", PATIENT).ran("cargo build")

    printed = jouet("handoff", "--session", "mine").out

    assert "test failed (exit 1): `pytest`; it ran on this very tree" in printed
    assert "lint ran, result unknown" in printed
    assert "cargo" not in printed
    repo.commit({"src/app.py": "print(2)\n"})
    picked = jouet("pickup", "--json", code=1).json
    assert [check["tree"] for check in picked["handoff"]["checks"]] == ["same", "same"]
    assert [check["tree"] for check in picked["checks"]] == ["changed"] * 3
    assert "`pytest`; the tree has changed since" in jouet("pickup", code=1).out
    assert "pytest" in repo.git("log", "-p", "refs/jouet/receipts")


def test_what_happened_after_the_handoff_is_not_hidden_by_it(repo, jouet):
    session = Session(repo, env=PATIENT)
    session.ran("pytest")
    jouet("handoff")
    session.ran("pytest", exit_code=1)
    jouet("job", "start", "--name", "late", "--", "true")

    picked = jouet("pickup").out

    assert "test failed" in picked and "test passed" not in picked
    assert "(late) began after the handoff" in picked


def test_the_handoffs_own_file_does_not_change_the_tree(repo, jouet):
    jouet("handoff", "-o", "H.md")
    Session(repo, env=PATIENT).ran("pytest")

    assert "this very tree" in jouet("handoff", "-o", "H.md").out
    assert "this very tree" in jouet("pickup", "H.md").out


@pytest.mark.parametrize(
    ("command", "recorded"),
    [
        ("cargo test --no-run", [("build", "passed")]),
        ("make -i test", [("test", "unknown")]),
        ("ruff check --exit-zero", [("lint", "unknown")]),
        ("jouet job start -- pytest", []),
        ("pytest --fixtures", []),
        ("pytest ../other/src", []),
        ("cargo test --manifest-path ../other/Cargo.toml", []),
    ],
)
def test_exit_0_is_not_always_a_passed_test_of_this_tree(repo, jouet, command, recorded):
    repo.add_worktree("other")
    Session(repo, env=PATIENT).ran(command)

    checks = jouet("handoff", "--json").json["handoff"].get("checks", [])

    assert [(check["kind"], check["result"]) for check in checks] == recorded


def test_a_job_gives_a_checks_result_when_it_ends(repo, jouet):
    repo.commit({"pytest": "#!/bin/sh\nexit 1\n"})
    (repo.path / "pytest").chmod(0o755)
    Session(repo, env=PATIENT).ran("pytest")
    jouet("job", "start", "--", "./missing/pytest", code=4)
    printed = jouet("handoff", "-m", "Half done").out
    assert "test passed" in printed and "Half done" in printed and "gathered" not in printed

    jouet("job", "start", "--name", "t", "--", "./pytest", env=PATIENT)
    jouet("wait", "job", "t", code=1)

    assert "test failed (exit 1): `./pytest`; it ran on this very tree" in jouet("handoff").out


def test_a_running_job_is_listed_once(jouet, job):
    picked = jouet("pickup", "--json").json

    assert "processes" not in picked["handoff"]
    assert picked["jobs"] == [{"id": job["id"], "then": "running", "now": "running"}]
    assert f"read with `jouet job logs {job['id']}`" in jouet("pickup").out


def test_a_job_that_was_stopped_or_is_gone(repo, jouet, drift, job):
    jouet("job", "stop", "serve")
    assert drift() == {"job_ended": f"job {job['id']} (serve) was stopped"}
    assert f"## Jobs now\n\n- {job['id']} was stopped" in jouet("pickup", code=1).out

    shutil.rmtree(repo.git_dir / "jouet/jobs")
    assert drift()["job_ended"].endswith("is gone")


def test_a_job_that_exited(jouet, drift, tmp_path):
    go = tmp_path / "go"
    jouet(
        "job",
        "start",
        "--name",
        "j",
        "--",
        "sh",
        "-c",
        f"until [ -e {go} ]; do sleep .1; done; exit 3",
    )
    jouet("handoff")
    go.touch()
    jouet("wait", "job", "j", code=1)

    assert drift()["job_ended"].endswith("exited 3")
    jouet("handoff")
    assert drift() == {}


def test_daemons_worth_knowing_are_recorded(jouet, drift, pitchfork):
    pitchfork.lists(
        daemon("repo/api", pid=4242, active_port=3000),
        daemon("repo/db", "errored", error="no disk"),
        daemon("repo/old", "stopped"),
        daemon("global/other", pid=7),
    )

    printed = jouet("handoff").out

    assert printed.split("**pitchfork daemons (2):**\n")[1].splitlines()[:2] == [
        "  - repo/api running on port 3000: read with `pitchfork logs repo/api -n 50`,"
        " wait with `jouet wait daemon repo/api`",
        "  - repo/db errored (no disk): read with `pitchfork logs repo/db -n 50`",
    ]
    assert drift() == {}


@pytest.mark.parametrize(
    ("rows", "code", "now"),
    [
        ([daemon("repo/api", "stopped")], "daemon_stopped", {"now": "stopped"}),
        ([daemon("repo/api", "failed")], "daemon_failed", {"now": "failed"}),
        (
            [daemon("repo/api", "errored", error="x")],
            "daemon_failed",
            {"now": "errored", "error": "x"},
        ),
        ([daemon("repo/api", pid=2)], "daemon_restarted", {"now": "running", "pid": 2}),
        ([daemon("repo/api", "restarting")], "daemon_restarted", {"now": "restarting"}),
        ([], "daemon_gone", {"now": "gone"}),
    ],
)
def test_a_daemon_drifts(jouet, drift, pitchfork, rows, code, now):
    pitchfork.lists(daemon("repo/api", pid=4242))
    jouet("handoff")
    pitchfork.lists(*rows)

    assert list(drift()) == [code]
    daemons = jouet("pickup", "--json", code=1).json["daemons"]
    assert daemons == [{"id": "repo/api", "then": "running", **now}]
    assert "## pitchfork daemons now" in jouet("pickup", code=1).out


def test_a_daemon_is_not_called_gone_because_its_config_is(repo, jouet, drift, pitchfork):
    pitchfork.lists(daemon("repo/api", "restarting"))
    jouet("handoff", "--no-pr")
    (repo / "pitchfork.toml").unlink()

    assert "no pitchfork.toml" in drift()["daemons_unknown"]


@pytest.mark.parametrize("fault", ["hangs", "fails", "uninstall", "garbles"])
def test_a_pitchfork_that_cannot_be_asked(jouet, drift, pitchfork, fault):
    pitchfork.lists(daemon("repo/api", pid=4242))
    jouet("handoff")
    pitchfork.prints("<html>") if fault == "garbles" else getattr(pitchfork, fault)()

    assert list(drift(env=QUICK)) == ["daemons_unknown"]
    missing = jouet("handoff", "--json", env=QUICK).json["handoff"]["not_gathered"]
    assert len([line for line in missing if line.startswith("daemons: ")]) == 1


def test_what_runs_on_another_machine_has_not_ended(jouet, job, tmp_path):
    handoff = jouet("handoff", "-o", "-", "--json").json["handoff"]
    process = {"pid": 2**30, "started_after_boot": 1, "command": "serve", "attach": ""}
    changes = {"snapshot": "0123456789ab", "paths": 1, "expires": "2999-01-01T00:00:00Z"}
    handoff |= {"machine": "far-away", "processes": [process], "changes": changes}
    handoff["jobs"][0]["id"] = "far"
    (tmp_path / "h.json").write_text(json.dumps(handoff))

    picked = jouet("pickup", tmp_path / "h.json")

    assert "` on far-away." in picked.out
    assert "- far is on another machine" in picked.out
    assert "processes are on another machine" in picked.err
    assert "saved changes aren't here" in picked.err
