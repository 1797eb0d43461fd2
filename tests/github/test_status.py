from datetime import UTC, datetime

import pytest

from jouet.base.errors import Precondition, Remote
from jouet.github import checks, status
from jouet.github.check_results import Checks
from tests.support.github import ACTIONS, check_run, commit_status, review, ruleset, suite

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
HOSTILE = f"x\n## Drift\r\n\x1b[2J\u202e <!-- ` {SECRET}"


def needs(checkout):
    return {item.code: item.message for item in status.of_branch(checkout).attention}


def protected(*contexts):
    return {"requiredStatusCheckContexts": contexts}


def test_a_ready_pull_request_takes_two_requests(github, jouet):
    github.pull_request("main", checks={"test": "SUCCESS", "docs": "SKIPPED"})

    assert jouet("pr", "status").out.splitlines() == [
        "acme/widgets#1 (open) https://github.com/acme/widgets/pull/1: Add widgets",
        "Nothing needs attention.",
    ]
    assert len(github.requests) == 2


def test_all_eight_codes_and_still_exit_0(github, jouet):
    github.pull_request(
        "main",
        checks={"lint": "FAILURE", "test": "QUEUED"},
        base={"rules": [ruleset("lint", "test", "e2e")]},
        latestOpinionatedReviews=[review("reviewer", "CHANGES_REQUESTED")],
        reviewThreads=[github.thread("why?"), github.thread("ok", isResolved=True)],
        isDraft=True,
        mergeable="CONFLICTING",
    )
    github.pull_request("other", mergeable="UNKNOWN", mergeStateStatus="BEHIND")

    first, second = (jouet("pr", "status", which, "--json").json for which in "12")

    assert first["pending"] == ["test"]
    assert first["attention"] + second["attention"] == [
        {"code": "conflict", "message": "conflicts with main"},
        {"code": "checks_failing", "message": "1 failing: lint"},
        {"code": "checks_missing", "message": "1 required check never reported: e2e"},
        {"code": "changes_requested", "message": "changes requested by reviewer"},
        {"code": "unresolved_threads", "message": "1 unresolved review thread"},
        {"code": "draft", "message": "not marked ready for review"},
        {"code": "behind_base", "message": "must be brought up to date with main"},
        {"code": "mergeable_unknown", "message": "GitHub is still working out if it merges"},
    ]


@pytest.mark.parametrize("state", ["CLOSED", "MERGED"])
def test_an_ended_pull_request_needs_nothing(github, here, state):
    github.pull_request("feature", state=state, mergeable="UNKNOWN", checks={"lint": "FAILURE"})

    found = status.of_branch(here())

    assert (found.state, found.attention) == (state.lower(), ())


def test_a_rerun_counts_once_but_a_namesake_in_another_workflow_counts_too(github, here):
    runs = [
        *(check_run("flaky", "SUCCESS", id=9), check_run("flaky", "FAILURE", id=1)),
        *(check_run("slow", "TIMED_OUT", id=2), check_run("slow", "QUEUED", id=8)),
        *(check_run("build", "CANCELLED", id=3), check_run("build", "SUCCESS", 7, "Docs")),
        *(commit_status("deploy", "ERROR"), commit_status("cla", "EXPECTED")),
    ]
    head = github.pull_request("feature", checks=runs)["headRefOid"]

    assert checks.checks(here(), None) == Checks(
        head, ("build", "flaky"), ("build", "deploy"), ("slow",), ("cla",)
    )


@pytest.mark.parametrize("rule", ["refUpdateRule", "branchProtectionRule"])
def test_branch_protection_names_the_required_checks(github, here, rule):
    github.pull_request("feature", base={rule: protected("test")})

    assert needs(here()) == {"checks_missing": "1 required check never reported: test"}


def test_required_checks_need_no_admin_rights(github, here):
    github.pull_request("feature", base={"refUpdateRule": protected("test")})
    github.forbidden.add("branchProtectionRule")

    found = status.of_branch(here())

    assert ([item.code for item in found.attention], found.notes) == (["checks_missing"], ())


def test_every_list_is_read_past_its_first_page(github, here):
    github.pull_request(
        "feature",
        checks={f"job {n}": "SUCCESS" for n in range(230)} | {"last": "FAILURE"},
        base={"rules": [ruleset("job 229")] * 100 + [ruleset("e2e")]},
        reviewThreads=[github.thread("hm", isResolved=n < 110) for n in range(150)],
        latestOpinionatedReviews=[review(f"u{n}", "APPROVED") for n in range(100)]
        + [review("late", "CHANGES_REQUESTED")],
    )

    assert needs(here()) == {
        "checks_failing": "1 failing: last",
        "checks_missing": "1 required check never reported: e2e",
        "changes_requested": "changes requested by late",
        "unresolved_threads": "40 unresolved review threads",
    }


def test_a_cut_is_stated_and_nothing_is_concluded_from_it(github, here):
    github.pull_request(
        "feature",
        checks=[commit_status(f"job {n}", "SUCCESS") for n in range(1001)],
        base={"rules": [ruleset("job 1000")]},
        reviewThreads=[github.thread("hm")] * 1001,
    )

    found = status.of_branch(here())

    assert [item.message for item in found.attention] == ["at least 1000 unresolved review threads"]
    assert found.notes[0] == "only the first 1000 checks were read"
    with pytest.raises(Remote, match="only the first 1000 checks"):
        checks.checks(here(), None)


@pytest.mark.parametrize("field", ["statusCheckRollup", "checkSuite"])
def test_withheld_checks_are_neither_missing_nor_passed(github, here, jouet, field):
    github.pull_request(
        "feature", checks={"test": "FAILURE"}, base={"rules": [ruleset("test")]}, isDraft=True
    )
    github.forbidden.add(field)

    assert jouet("pr", "status").out.splitlines()[1:] == [
        "- `draft`: not marked ready for review",
        f"- incomplete: GitHub withheld {field}: Resource not accessible by personal access token",
    ]
    with pytest.raises(Remote, match="can't read all of the checks"):
        checks.checks(here(), None)


def test_without_an_open_pull_request_the_checks_are_those_of_head(github, here, repo):
    github.pull_request("feature", state="MERGED", checks={"old": "SUCCESS"})
    head = repo.commit()
    with pytest.raises(Precondition, match="doesn't have commit"):
        checks.checks(here(), None)

    github.commit(head, {"test": "IN_PROGRESS"})

    assert checks.checks(here(), None) == Checks(head, pending=("test",))
    assert checks.checks(here(), "1").passed == ("old",)


def test_threads_show_the_unresolved_conversation(github, jouet):
    threads = [
        github.thread(
            "Why?\r\n\r\nSee above.", "Fixed.", line=None, originalLine=7, isOutdated=True
        ),
        github.thread("Nit", isResolved=True),
    ]
    threads[0]["comments"][1]["author"] = None
    github.pull_request("main", reviewThreads=threads)

    assert jouet("pr", "threads").out.splitlines() == [
        "acme/widgets#1: 1 unresolved thread",
        "",
        "## `src/app.py:7` (outdated)",
        "- reviewer, https://github.com/acme/widgets/pull/1#discussion_r1",
        "  > Why?",
        "  >",
        "  > See above.",
        "- ghost, https://github.com/acme/widgets/pull/1#discussion_r2",
        "  > Fixed.",
    ]
    assert jouet("pr", "threads", "--all", "--json").json["threads"][1]["resolved"]


def test_long_reviews_are_read_to_the_end(github, jouet):
    long = github.thread(*map(str, range(120)))
    github.pull_request("main", reviewThreads=[github.thread("hm")] * 130 + [long])

    threads = jouet("pr", "threads", "--json").json["threads"]

    assert len(threads) == 131
    assert [comment["body"] for comment in threads[-1]["comments"]] == list(map(str, range(120)))


@pytest.mark.parametrize("command", ["status", "threads"])
def test_hostile_text_stays_text(github, jouet, command):
    github.pull_request(
        "main",
        title=HOSTILE,
        baseRefName=HOSTILE,
        mergeable="CONFLICTING",
        checks={HOSTILE: "FAILURE"},
        reviewThreads=[github.thread(HOSTILE, path=HOSTILE)],
    )

    text, data = jouet("pr", command).out, jouet("pr", command, "--json").out

    assert "Drift" in text
    assert all(line.isprintable() and not line.startswith("## Drift") for line in text.split("\n"))
    assert SECRET not in text + data
    assert "\\u001b" not in data


def test_a_merge_that_github_blocks_is_never_called_fine(github, jouet):
    rules = [{"type": "REQUIRED_SIGNATURES"}]
    github.pull_request("main", mergeStateStatus="BLOCKED", base={"rules": rules})

    said = jouet("pr", "status").out

    assert "`blocked`: GitHub blocks the merge" in said
    assert "required signatures" in said
    assert "Nothing needs" not in said


def test_the_merge_queue_is_read(github, jouet):
    removed = {"__typename": "RemovedFromMergeQueueEvent", "reason": "failed_checks"}
    pushed = {"__typename": "PullRequestCommit"}
    waiting = {"position": 2, "state": "QUEUED"}
    github.pull_request("a", mergeStateStatus="BLOCKED", mergeQueueEntry=waiting)
    github.pull_request("b", mergeQueueEntry={"position": 1, "state": "UNMERGEABLE"})
    github.pull_request("c", timelineItems=[removed])
    github.pull_request("d", timelineItems=[removed, pushed])

    said = [jouet("pr", "status", which).out.splitlines()[1] for which in "1234"]

    assert said == [
        "- in the merge queue, at position 2",
        "- `merge_queue`: it can't merge from the queue",
        "- `merge_queue`: it was taken out of the merge queue: failed checks",
        "Nothing needs attention.",
    ]


def with_checks(github, here, runs, suites=(), **fields):
    github.commit(github.pull_request("feature", **fields)["headRefOid"], runs, suites)
    return checks.checks(here(), None)


def test_a_suite_that_has_not_started_is_waited_for(github, here, jouet):
    now = datetime.now(UTC).isoformat()
    suites = [
        suite("QUEUED"),
        suite("QUEUED", 2, app={"databaseId": 2, "slug": "starting"}, created=now),
        suite("QUEUED", 3, app={"databaseId": 3, "slug": "dormant"}),
    ]

    found = with_checks(github, here, [commit_status("cla", "SUCCESS")], suites)

    assert (found.passed, found.pending) == (("cla",), ("CI", "starting"))
    jouet("wait", "ci", "--timeout", "0", code=124)


@pytest.mark.parametrize(
    ("second", "suites", "failing"),
    [
        ({"minutes": (1, 9)}, [], ("test",)),
        ({"minutes": (6, 9)}, [suite("FAILURE")], ("CI",)),
        ({"minutes": (6, 9)}, [suite("SUCCESS")], ()),
        ({"minutes": (1, 9), "in_suite": 2}, [suite("FAILURE"), suite("SUCCESS", 2)], ()),
    ],
    ids=["side by side", "one after the other", "run again", "a new run of the workflow"],
)
def test_a_failed_job_is_not_hidden_by_a_namesake(github, here, second, suites, failing):
    runs = [check_run("test", "FAILURE", minutes=(0, 5)), check_run("test", "SUCCESS", 2, **second)]

    assert with_checks(github, here, runs, suites).failing == failing


def test_a_workflow_that_could_not_start_has_failed(github, here):
    runs = [commit_status("cla", "SUCCESS")]

    assert with_checks(github, here, runs, [suite("STARTUP_FAILURE")]).failing == ("CI",)


@pytest.mark.parametrize(
    "base",
    [
        {"rules": [ruleset("test", "lint", app=ACTIONS["databaseId"])]},
        {"branchProtectionRule": {"requiredStatusChecks": [{"context": "test", "app": ACTIONS}]}},
    ],
)
def test_a_required_check_must_come_from_its_app(github, here, base):
    other = {"databaseId": 7, "slug": "other"}
    runs = [check_run("test", "SUCCESS", app=other), check_run("lint", "SUCCESS")]

    assert with_checks(github, here, runs, base=base).missing == ("test",)
