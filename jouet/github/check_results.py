"""Sort a commit's check runs and statuses into passed, failing, pending and missing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jouet.base.records import Moment, Record
from jouet.github import queries
from jouet.github.answers import Listing, Node, Page, Problem, line
from jouet.github.client import Client
from jouet.github.hosts import Host

# GitHub queues a suite for every app that may run checks, and many apps never start theirs.
APP_START_SECONDS = 120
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
    database_id: int | None
    slug: str


class Suite(Node):
    """What one app, or one run of a workflow, does for a commit."""

    database_id: int | None
    app: App | None
    workflow_run: WorkflowRun | None

    @property
    def name(self) -> str:
        if self.workflow_run:
            return self.workflow_run.workflow.name
        return self.app.slug if self.app else "an unnamed app"

    @property
    def source(self) -> tuple[str, str]:
        """A later suite from the same source replaces an earlier one."""
        return self.name, self.workflow_run.event if self.workflow_run else ""


class SuiteState(Suite):
    status: str
    conclusion: str | None
    created_at: Moment


class CheckRun(Node, tag_field="__typename", tag=True):
    database_id: int | None
    name: str
    status: str
    conclusion: str | None
    started_at: Moment | None
    completed_at: Moment | None
    check_suite: Suite

    @property
    def outcome(self) -> str:
        if self.status != "COMPLETED":
            return "pending"
        return "passed" if self.conclusion in PASSING else "failing"

    def replaces(self, earlier: CheckRun) -> bool:
        """Two jobs of one suite that ran at the same time only share a name."""
        if self.check_suite.database_id != earlier.check_suite.database_id:
            return True
        began, ended = self.started_at, earlier.completed_at
        return earlier.status == "COMPLETED" and not (began and ended and began < ended)


class StatusContext(Node, tag_field="__typename", tag=True):
    context: str
    state: str


Context = CheckRun | StatusContext


class Rollup(Node):
    id: str
    contexts: Page[Context]


class Commit(Node):
    id: str
    oid: str
    status_check_rollup: Rollup | None
    check_suites: Page[SuiteState] | None


class Required(Node):
    """A ruleset gives the app that must report the check by id, and branch protection as `app`."""

    context: str
    integration_id: int | None = None
    app: App | None = None

    def met_by(self, report: Context) -> bool:
        if isinstance(report, StatusContext):  # A status doesn't say which app sent it.
            return report.context == self.context
        wanted = self.app.database_id if self.app else self.integration_id
        app = report.check_suite.app
        return report.name == self.context and wanted in (None, app and app.database_id)


class Parameters(Node):
    required_status_checks: tuple[Required, ...] = ()


class Rule(Node):
    type: str
    parameters: Parameters | None


class Protection(Node):
    required_status_check_contexts: list[str | None] | None
    required_status_checks: list[Required] | None = None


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
    suites: Listing[SuiteState] = Listing([], whole=True)
    if head:
        first = head.check_suites
        suites = client.read_on(
            host, first, queries.MORE_SUITES, SuiteState, what="check suites", id=head.id
        )
    names: dict[str, list[str]] = defaultdict(list)
    for name, outcome in _outcomes(contexts.items, suites.items, client.caller.clock()):
        names[outcome].append(line(name))
    if base and contexts.whole:
        required = _required(client, host, base)
        unmet = {one.context for one in required if not any(map(one.met_by, contexts.items))}
        names["missing"] += map(line, unmet)
    by_outcome = {outcome: tuple(sorted(found)) for outcome, found in names.items()}
    commit = line(head.oid) if head else ""
    return Checks(commit, notes=tuple(client.notes), **by_outcome), contexts.whole and suites.whole


def _outcomes(
    contexts: list[Context], suites: list[SuiteState], now: float
) -> Iterator[tuple[str, str]]:
    runs = [context for context in contexts if isinstance(context, CheckRun)]
    current = _current(runs)
    yield from ((run.name, run.outcome) for run in current)
    for status in contexts:
        if isinstance(status, StatusContext):
            yield status.context, STATUS_OUTCOMES.get(status.state, "failing")
    # A suite knows of jobs that have not started, and of failures that no current run shows.
    for suite in {one.source: one for one in sorted(suites, key=_age)}.values():
        shown = {run.outcome for run in current if run.check_suite.source == suite.source}
        if suite.status != "COMPLETED":
            is_new = now - suite.created_at.timestamp() < APP_START_SECONDS
            if "pending" not in shown and (suite.workflow_run or (is_new and not shown)):
                yield suite.name, "pending"
        elif suite.workflow_run and suite.conclusion not in PASSING and "failing" not in shown:
            yield suite.name, "failing"


def _current(runs: list[CheckRun]) -> list[CheckRun]:
    """Leave out the runs that were run again."""
    namesakes: dict[object, list[CheckRun]] = defaultdict(list)
    for run in sorted(runs, key=_age):
        kept = namesakes[run.name, run.check_suite.source]
        kept[:] = [*(earlier for earlier in kept if not run.replaces(earlier)), run]
    return [run for kept in namesakes.values() for run in kept]


def _age(node: CheckRun | Suite) -> int:
    """A later one has a higher id, even while it is queued and has no start time."""
    return node.database_id or 0


def _required(client: Client, host: Host, base: Base) -> Iterator[Required]:
    for protection in filter(None, (base.ref_update_rule, base.branch_protection_rule)):
        yield from map(Required, filter(None, protection.required_status_check_contexts or ()))
        yield from protection.required_status_checks or ()
    rules = client.read_on(host, base.rules, queries.MORE_RULES, Rule, what="rules", id=base.id)
    for rule in rules.items:
        if rule.parameters:
            yield from rule.parameters.required_status_checks
