"""Find the pull request that a number, a URL or a branch stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from jouet.base.errors import NotFound, Precondition, Remote, Usage
from jouet.base.records import Moment
from jouet.github import queries
from jouet.github.answers import Answer, ByName, Node, Page, line
from jouet.github.client import Client
from jouet.github.hosts import HOW_TO_ADD, Host, default
from jouet.github.pull_request import PullRequest, State
from jouet.github.remotes import OWNER_AND_NAME, Head, Project, Remotes
from jouet.store.checkout import Checkout

NUMBER = r"(?P<number>[0-9]+)"
LINK = rf"https?://(?P<host>[\w.-]+)(?::\d+)?/{OWNER_AND_NAME}/pull/{NUMBER}(?:[/?#].*)?"
MAX_NUMBER = 2**31 - 1
STATES: dict[str, State] = {"OPEN": "open", "CLOSED": "closed", "MERGED": "merged"}

T = TypeVar("T")


class Named(Node):
    name_with_owner: str


class Summary(Node):
    id: str
    number: int
    state: Literal["OPEN", "CLOSED", "MERGED"]
    url: str
    title: str
    created_at: Moment
    head_ref_oid: str
    head_ref_name: str
    base_ref_name: str
    repository: Named
    head_repository: Named | None


class WithNumber(Node):
    pull_request: Summary | None
    parent: WithNumber | None = None


class Ref(Node):
    name: str = ""
    associated_pull_requests: Page[Summary] | None = None


class WithBranch(Named):
    id: str
    pull_requests: Page[Summary]
    parent: WithBranch | None = None
    default_branch_ref: Ref | None = None
    ref: Ref | None = None


@dataclass(frozen=True, slots=True)
class Found:
    host: Host
    id: str
    pull_request: PullRequest

    @classmethod
    def of(cls, host: Host, node: Summary) -> Found:
        record = PullRequest(
            repository=line(node.repository.name_with_owner),
            number=node.number,
            state=STATES[node.state],
            url=line(node.url),
            title=line(node.title),
            head=line(node.head_ref_oid),
            branch=line(node.head_ref_name),
            base=line(node.base_ref_name),
        )
        return cls(host, node.id, record)


class Lookup:
    def __init__(self, checkout: Checkout) -> None:
        self.client = Client(checkout.caller)
        self.remotes = Remotes(checkout)

    def find(self, which: str | None) -> Found:
        if which and (found := self._by_reference(which)):
            return found
        branch = which or self.remotes.current_branch()
        if found := self.of_branch(branch):
            return found
        what = f"branch {line(branch)}" if branch else "a detached HEAD"
        raise NotFound(f"{what} has no pull request", hint="name one by its number or URL")

    def of_branch(self, branch: str | None) -> Found | None:
        self.remotes.require()
        if branch is None:
            return None
        project, ref = self.remotes.tracked(branch)
        if project and (match := re.fullmatch(rf"refs/pull/{NUMBER}/head", ref)):
            return self._by_number(project, match["number"])
        return next(filter(None, map(self._of_head, self.remotes.heads(branch))), None)

    def _by_reference(self, which: str) -> Found | None:
        remotes = self.remotes
        if match := re.fullmatch(f"#?{NUMBER}", which):
            or_parent = not remotes.chosen_base()
            return self._by_number(remotes.bases()[0], match["number"], or_parent)
        if match := re.fullmatch(f"{OWNER_AND_NAME}#{NUMBER}", which):
            host = remotes.bases()[0].host if remotes.fetched else default(remotes.checkout.caller)
        elif match := re.fullmatch(LINK, which):
            if (name := match["host"].lower()) not in remotes.hosts:
                raise Precondition(f"{name} is not a GitHub host that jouet knows", hint=HOW_TO_ADD)
            host = remotes.hosts[name]
        elif "://" in which:
            raise Usage(f"{line(which)} is not the URL of a pull request")
        else:
            return None
        return self._by_number(Project(host, match["owner"], match["name"]), match["number"])

    def _by_number(self, project: Project, digits: str, or_parent: bool = False) -> Found:
        if not 0 < float(digits) <= MAX_NUMBER:
            raise Usage(f"{line(digits)} is not the number of a pull request")
        variables = {"number": int(digits), "orParent": or_parent, **project.variables}
        answer = self.client.ask(project.host, queries.BY_NUMBER, ByName[WithNumber], **variables)
        own = repository(project, answer)
        if node := (own.parent and own.parent.pull_request) or own.pull_request:
            return Found.of(project.host, node)
        raise NotFound(f"{project} has no pull request #{digits}")

    def _of_head(self, head: Head) -> Found | None:
        own = self._with_branch(head.project, head.branch)
        if head.may_be_base and own.default_branch_ref == Ref(head.branch):
            return None

        def ours(node: Summary) -> bool:
            return node.head_repository == Named(own.name_with_owner)

        associated = own.ref and own.ref.associated_pull_requests
        nodes = list(filter(None, associated.nodes or ())) if associated else []
        whole = True
        for base in self._bases(head, own):
            # Forks send thousands of pull requests from names like `main`. While the branch
            # exists it knows its own, so those need no paging through.
            listing = self.client.read_on(
                head.project.host,
                base.pull_requests,
                queries.MORE_BY_BRANCH,
                Summary,
                what="pull requests from branches of this name",
                until=lambda node: bool(associated) or ours(node),
                id=base.id,
                branch=head.branch,
            )
            nodes += filter(ours, listing.items)
            whole &= listing.whole
        if nodes:
            best = max(nodes, key=lambda node: (node.state == "OPEN", node.created_at, node.number))
            return Found.of(head.project.host, best)
        if not whole:
            why = "; ".join(self.client.notes) or "GitHub withheld some"
            raise Remote(f"can't tell if {line(head.branch)} has a pull request: {why}")
        return None

    def _bases(self, head: Head, own: WithBranch) -> Iterator[WithBranch]:
        family = list(filter(None, (own, own.parent)))
        yield from family
        seen = {str(head.project).lower(), *(base.name_with_owner.lower() for base in family)}
        for project in self.remotes.bases():
            if project.host == head.project.host and str(project).lower() not in seen:
                try:
                    yield self._with_branch(project, head.branch)
                except NotFound as error:
                    self.client.notes.append(error.message)

    def _with_branch(self, project: Project, branch: str) -> WithBranch:
        variables = {"branch": branch, "ref": f"refs/heads/{branch}", **project.variables}
        answer = self.client.ask(project.host, queries.BY_BRANCH, ByName[WithBranch], **variables)
        return repository(project, answer)


def repository(project: Project, answer: Answer[ByName[T]]) -> T:
    """The repository of an answer that is of no use in part."""
    for problem in answer.problems:
        if problem.type != "NOT_FOUND":
            raise Remote(f"{project.host.name} answered: {problem.message}")
    if answer.data.repository is None:
        raise NotFound(f"{project.host.name} has no repository {project} that this token can see")
    return answer.data.repository
