"""Repositories and pull requests on a local GitHub. Import the `github` fixture to get one.

`github.pull_request("main", checks={"lint": "FAILURE"})` gives `repo`'s branch a pull request.
"""

import os
from itertools import count

import pytest

from tests.support.github_server import SCHEMA, Refusal, Reply, Server

__all__ = ["Reply", "github"]

TOKEN = "sesame-for-tests"
PROJECT = "acme/widgets"
ACTIONS = {"databaseId": 15368, "slug": "github-actions"}
RUNNING = ("QUEUED", "IN_PROGRESS")


def suite(result="SUCCESS", id=1, workflow="CI", app=ACTIONS, created="2026-01-01T00:00:00Z"):
    run = {"event": "pull_request", "workflow": {"name": workflow}}
    return {
        "databaseId": id,
        "app": app,
        "workflowRun": run if app is ACTIONS else None,
        "createdAt": created,
        **_progress(result),
    }


def check_run(name, result, id=1, workflow="CI", app=ACTIONS, minutes=None, in_suite=1):
    start, end = [f"2026-01-01T00:{n:02}:00Z" for n in minutes] if minutes else (None, None)
    return {
        "__typename": "CheckRun",
        "databaseId": id,
        "name": name,
        "startedAt": start,
        "completedAt": end,
        "checkSuite": suite(id=in_suite, workflow=workflow, app=app),
        **_progress(result),
    }


def _progress(result):
    running = result in RUNNING
    return {"status": result if running else "COMPLETED", "conclusion": None if running else result}


def commit_status(context, state):
    return {"__typename": "StatusContext", "context": context, "state": state}


def ruleset(*contexts, app=None):
    checks = [{"context": context, "integrationId": app} for context in contexts]
    parameters = {"__typename": "RequiredStatusChecksParameters", "requiredStatusChecks": checks}
    return {"type": "REQUIRED_STATUS_CHECKS", "parameters": parameters}


def review(login, state):
    return {"author": {"__typename": "User", "login": login}, "state": state}


def found(value, what):
    if value is None:
        raise Refusal("NOT_FOUND", f"Could not resolve to a {what}.")
    return value


class GitHub(Server):
    def __init__(self):
        self.nodes = {}
        self.projects = {}
        self.pulls = []
        self.commits = {}
        self.deleted_branches = set()
        self.ids = count(1)
        root = {
            "node": lambda id: found(self.nodes.get(id), "node"),
            "repository": lambda owner, name, **_: found(
                self.projects.get(f"{owner}/{name}".lower()), "Repository"
            ),
        }
        super().__init__(root, TOKEN)

    def node(self, type, **fields):
        id = f"N_{next(self.ids)}"
        self.nodes[id] = {"__typename": type, "id": id, **fields}
        return self.nodes[id]

    def project(self, name, parent=None):
        def pulls(side, branch=None, **_):
            mine = [pr for pr in reversed(self.pulls) if pr[side]["nameWithOwner"] == name]
            return [pr for pr in mine if branch in (None, pr["headRefName"])]

        def numbered(number):
            matches = (pr for pr in pulls("repository") if pr["number"] == number)
            return found(next(matches, None), "PullRequest")

        def ref(qualifiedName):
            branch = qualifiedName.removeprefix("refs/heads/")
            own = pulls("headRepository", branch)
            exists = branch not in self.deleted_branches and (own or branch == "main")
            return {"associatedPullRequests": own} if exists else None

        if name not in self.projects:
            self.projects[name] = self.node(
                "Repository",
                nameWithOwner=name,
                parent=parent and self.project(parent),
                defaultBranchRef={"name": "main"},
                pullRequests=lambda headRefName, **_: pulls("repository", headRefName),
                pullRequest=numbered,
                ref=ref,
                object=lambda oid: self.commits.get(oid),
            )
        return self.projects[name]

    def commit(self, oid, checks=(), suites=()):
        """Push a commit or replace its checks: `{name: result}`, or a list of nodes."""
        if isinstance(checks, dict):
            checks = [check_run(name, result) for name, result in checks.items()]
        rollup = self.node("StatusCheckRollup", contexts=checks) if checks else None
        commit = self.commits.setdefault(oid, self.node("Commit", oid=oid))
        commit.update(statusCheckRollup=rollup, checkSuites=list(suites))
        return commit

    def thread(self, *bodies, **fields):
        comments = [
            {
                "author": {"__typename": "User", "login": "reviewer"},
                "body": body,
                "url": f"https://github.com/{PROJECT}/pull/1#discussion_r{number}",
                "createdAt": "2026-01-02T00:00:00Z",
            }
            for number, body in enumerate(bodies, 1)
        ]
        usual = {"path": "src/app.py", "line": 1, "isResolved": False, "isOutdated": False}
        return self.node("PullRequestReviewThread", comments=comments, **usual | fields)

    def pull_request(
        self, branch, *, into=PROJECT, fork=None, head=None, checks=(), base=None, **fields
    ):
        """Open one. `fields` are those of GitHub's PullRequest, and `base` those of its Ref."""
        number = len(self.pulls) + 1
        head = head or f"{number:040x}"
        usual = {
            "number": number,
            "state": "OPEN",
            "title": "Add widgets",
            "url": f"https://github.com/{into}/pull/{number}",
            "createdAt": f"{2000 + number}-01-01T00:00:00Z",
            "repository": self.project(into),
            "headRepository": self.project(fork, parent=into) if fork else self.project(into),
            "headRefName": branch,
            "headRefOid": head,
            "baseRefName": "main",
            "baseRef": self.node("Ref", **base or {}),
            "commits": [{"commit": self.commit(head, checks)}],
            "isDraft": False,
            "mergeable": "MERGEABLE",
            "mergeStateStatus": "CLEAN",
        }
        self.pulls.append(self.node("PullRequest", **usual | fields))
        return self.pulls[-1]


@pytest.fixture
def github(repo, home):
    """The GitHub that has `repo`'s origin, acme/widgets, with a token for it in the environment."""
    if not SCHEMA.exists():
        pytest.skip("needs GitHub's schema, which `make test` fetches where there is npm")
    server = GitHub()
    server.project(PROJECT)
    repo.git("config", "remote.origin.url", f"https://github.com/{PROJECT}.git")
    repo.git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    os.environ.update(JOUET_GITHUB_API_URL=server.url, JOUET_GITHUB_TOKEN=TOKEN)
    yield server
    server.close()
