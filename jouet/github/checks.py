"""Ask GitHub for the checks of a pull request, or of the commit that is checked out."""

from __future__ import annotations

from jouet.base.errors import Precondition, Remote
from jouet.github import queries
from jouet.github.answers import ById, ByName, Node
from jouet.github.check_results import Checked, Checks, Commit, read
from jouet.github.find_pull_request import Found, Lookup, repository
from jouet.store.checkout import Checkout


class WithCommit(Node):
    object: Commit | None


def checks(checkout: Checkout, which: str | None) -> Checks:
    """All of the checks or an error, since some of them could pass for a green run."""
    lookup = Lookup(checkout)
    if which:
        result, whole = _of_pull_request(lookup, lookup.find(which))
    else:
        branch = lookup.remotes.current_branch()
        head = checkout.repository.git("rev-parse", "--verify", "HEAD").decode().strip()
        found = lookup.of_branch(branch)
        is_open = found and found.pull_request.state == "open"
        if found and is_open and (pushed := _pushed_beyond(checkout, found.pull_request.head)):
            return Checks(pushed)
        # A branch that has moved on since its pull request ended is no longer described by it.
        if found and (is_open or found.pull_request.head == head):
            result, whole = _of_pull_request(lookup, found)
        else:
            result, whole = _of_commit(lookup, branch, head)
    if not whole:
        raise Remote("; ".join(["can't read all of the checks", *lookup.client.notes]))
    return result


def _pushed_beyond(checkout: Checkout, known: str) -> str | None:
    """For a moment after a push, GitHub still shows the previous commit and its checks."""
    pushed = checkout.repository.resolve("@{push}")
    if pushed is None or pushed == known:
        return None
    done = checkout.repository.attempt("merge-base", "--is-ancestor", "--", known, pushed)
    return None if done.returncode else pushed


def _of_pull_request(lookup: Lookup, found: Found) -> tuple[Checks, bool]:
    answer = lookup.client.ask(found.host, queries.CHECKS, ById[Checked], id=found.id)
    node = answer.data.node
    if node is None:
        lookup.client.note(*answer.problems)
        return Checks(found.pull_request.head), False
    base = node.base_ref if found.pull_request.state == "open" else None
    return read(lookup.client, found.host, node.head, base, answer.problems)


def _of_commit(lookup: Lookup, branch: str | None, oid: str) -> tuple[Checks, bool]:
    project = lookup.remotes.push_target(branch)
    answer = lookup.client.ask(
        project.host, queries.COMMIT_CHECKS, ByName[WithCommit], oid=oid, **project.variables
    )
    commit = repository(project, answer).object
    if commit is None:
        raise Precondition(f"{project} doesn't have commit {oid[:12]}", hint="push it first")
    return read(lookup.client, project.host, commit, None, answer.problems)
