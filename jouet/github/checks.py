"""Sort a commit's check runs and statuses into passed, failing, pending and missing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from jouet.base.errors import Precondition, Remote
from jouet.base.records import Record
from jouet.github import queries
from jouet.github.answers import ById, ByName, Listing, Node, Page, Problem, line
from jouet.github.client import Client
from jouet.github.find_pull_request import Found, Lookup, repository
from jouet.github.remotes import Host
from jouet.store.checkout import Checkout

PASSING = ("SUCCESS", "NEUTRAL", "SKIPPED")
STATUS_OUTCOMES = {"SUCCESS": "passed", "PENDING": "pending", "EXPECTED": "missing"}


class Checks(Record, frozen=True):
    """The names of a commit's checks. A `missing` one is required, and has never reported."""

    commit: str
    passed: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Workflow(Node):
    name: str


class WorkflowRun(Node):
    event: str
    workflow: Workflow


class App(Node):
    slug: str


class Suite(Node):
    app: App | None
    workflow_run: WorkflowRun | None


class CheckRun(Node, tag_field="__typename", tag=True):
    database_id: int | None
    name: str
    status: str
    conclusion: str | None
    check_suite: Suite


class StatusContext(Node, tag_field="__typename", tag=True):
    context: str
    state: str


Context = CheckRun | StatusContext


class Rollup(Node):
    id: str
    contexts: Page[Context]


class Commit(Node):
    oid: str
    status_check_rollup: Rollup | None


class Required(Node):
    context: str


class Parameters(Node):
    required_status_checks: tuple[Required, ...] = ()


class Rule(Node):
    parameters: Parameters | None


class Protection(Node):
    required_status_check_contexts: list[str | None] | None


class Base(Node):
    id: str
    rules: Page[Rule] | None
    ref_update_rule: Protection | None
    branch_protection_rule: Protection | None


class Committed(Node):
    commit: Commit


class Commits(Node):
    nodes: list[Committed | None] | None


class Checked(Node):
    """The parts of a pull request that its checks are read from."""

    commits: Commits
    base_ref: Base | None

    @property
    def head(self) -> Commit | None:
        return next((node.commit for node in self.commits.nodes or () if node), None)


def read(
    client: Client, host: Host, head: Commit | None, base: Base | None, problems: Sequence[Problem]
) -> tuple[Checks, bool]:
    """The checks, and whether those are all. If not, none can be called missing."""
    client.note(*(p for p in problems if "branchProtectionRule" not in (p.path or ())))
    if head and (rollup := head.status_check_rollup):
        contexts: Listing[Context] = client.read_on(
            host,
            rollup.contexts,
            queries.MORE_CONTEXTS,
            Context,  # type: ignore[arg-type]
            what="checks",
            id=rollup.id,
        )
    else:
        withheld = any("commits" in (problem.path or ()) for problem in problems)
        contexts = Listing([], whole=not withheld)
    names: dict[str, list[str]] = defaultdict(list)
    reported = set()
    for name, outcome in _outcomes(contexts.items):
        names[outcome].append(line(name))
        reported.add(name)
    if base and contexts.whole:
        names["missing"] += map(line, set(_required(client, host, base)) - reported)
    by_outcome = {outcome: tuple(sorted(found)) for outcome, found in names.items()}
    commit = line(head.oid) if head else ""
    return Checks(commit, notes=tuple(client.notes), **by_outcome), contexts.whole


def _outcomes(contexts: list[Context]) -> Iterator[tuple[str, str]]:
    # A re-run has a higher id, even while it is queued and has no start time.
    runs = sorted(
        (c for c in contexts if isinstance(c, CheckRun)), key=lambda c: c.database_id or 0
    )
    for run in {(run.name, msgspec.json.encode(run.check_suite)): run for run in runs}.values():
        if run.status != "COMPLETED":
            yield run.name, "pending"
        else:
            yield run.name, "passed" if run.conclusion in PASSING else "failing"
    for status in contexts:
        if isinstance(status, StatusContext):
            yield status.context, STATUS_OUTCOMES.get(status.state, "failing")


def _required(client: Client, host: Host, base: Base) -> Iterator[str]:
    for protection in filter(None, (base.ref_update_rule, base.branch_protection_rule)):
        yield from filter(None, protection.required_status_check_contexts or ())
    rules = client.read_on(host, base.rules, queries.MORE_RULES, Rule, what="rules", id=base.id)
    for rule in rules.items:
        if rule.parameters:
            yield from (check.context for check in rule.parameters.required_status_checks)


__all__ = ["Checks", "checks"]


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
