"""Open an issue, a discussion or a pull request, and follow or close that pull request."""

from __future__ import annotations

import re
from typing import Generic, Literal, TypeVar

from jouet.base.errors import NotFound, Precondition, Remote
from jouet.base.records import Moment
from jouet.github.answers import ByName, Node, line
from jouet.github.client import Client
from jouet.github.remotes import Project

SEARCH_WORDS = 12

# Search lags behind new posts, so the newest are read as well.
_NEWEST = "first: 50, orderBy: {field: CREATED_AT, direction: DESC}"
SURVEY = f"""query($owner: String!, $name: String!, $search: String!, $searchIssues: String!) {{
  repository(owner: $owner, name: $name) {{
    id
    discussionCategories(first: 100) {{ nodes {{ id name }} }}
    issues({_NEWEST}) {{ nodes {{ title url }} }}
    discussions({_NEWEST}) {{ nodes {{ title url }} }}
  }}
  issues: search(query: $searchIssues, type: ISSUE, first: 100) {{
    nodes {{ ... on Issue {{ title url }} }}
  }}
  discussions: search(query: $search, type: DISCUSSION, first: 100) {{
    nodes {{ ... on Discussion {{ title url }} }}
  }}
}}"""
REPORT = """mutation($input: CreateIssueInput!) {
  created: createIssue(input: $input) { post: issue { title url } }
}"""
DISCUSS = """mutation($input: CreateDiscussionInput!) {
  created: createDiscussion(input: $input) { post: discussion { title url } }
}"""

T = TypeVar("T")


class Nodes(Node, Generic[T]):
    nodes: list[T | None] | None


class Topic(Node):
    title: str = ""
    url: str = ""


class Category(Node):
    id: str
    name: str


class Repository(Node):
    id: str
    discussion_categories: Nodes[Category]
    issues: Nodes[Topic]
    discussions: Nodes[Topic]


class Survey(Node):
    repository: Repository | None
    issues: Nodes[Topic]
    discussions: Nodes[Topic]


class Payload(Node):
    post: Topic | None


class Created(Node):
    created: Payload | None


class Board:
    """A project's Issues and Discussions, as they bear on one title."""

    def __init__(self, client: Client, project: Project, title: str) -> None:
        self._client, self._project, self._title = client, project, title
        # Only words are searched for, in quotes, so that no title can act as a qualifier.
        words = " ".join(re.findall(r"\w+", title)[:SEARCH_WORDS])
        search = f'repo:{project} in:title "{words}"'
        searches = {"search": search, "searchIssues": f"{search} is:issue"}
        answer = client.ask(project.host, SURVEY, Survey, **project.variables, **searches)
        if refusal := next((p for p in answer.problems if p.type != "NOT_FOUND"), None):
            raise Remote(f"nothing was posted: GitHub answered: {line(refusal.message)}")
        if (repository := answer.data.repository) is None:
            raise NotFound(f"nothing was posted: there is no repository {project}")
        self._repository = repository
        found = answer.data
        lists = (repository.issues, repository.discussions, found.issues, found.discussions)
        topics = (topic for each in lists for topic in each.nodes or () if topic)
        same = (line(t.url) for t in topics if t.title.casefold() == title.casefold())
        self.namesake = next(same, None)
        """The address of a post that has the title."""

    def category(self, name: str) -> Category:
        for category in self._repository.discussion_categories.nodes or ():
            if category and category.name.casefold() == name.casefold():
                return category
        raise Precondition(
            f'nothing was posted: {self._project} has no Discussions category "{name}"'
        )

    def report(self, body: str) -> str:
        return self._create(REPORT, body=body)

    def discuss(self, category: Category, body: str) -> str:
        return self._create(DISCUSS, body=body, categoryId=category.id)

    def _create(self, mutation: str, **fields: str) -> str:
        fields |= {"repositoryId": self._repository.id, "title": self._title}
        answer = self._client.ask(self._project.host, mutation, Created, input=fields)
        if answer.data.created and answer.data.created.post:
            return line(answer.data.created.post.url)
        reason = line(answer.problems[0].message) if answer.problems else "it gave no reason"
        raise Remote(f"GitHub refused the post: {reason}")


_FIELDS = "id url state mergedAt"
REPOSITORY = """query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { id }
}"""
# The oldest is ours, since nobody knew the branch's name before it was pushed.
OF_BRANCH = f"""query($owner: String!, $name: String!, $branch: String!) {{
  repository(owner: $owner, name: $name) {{
    pullRequests(headRefName: $branch, first: 1, orderBy: {{field: CREATED_AT, direction: ASC}}) {{
      nodes {{ {_FIELDS} }}
    }}
  }}
}}"""
OPEN = f"""mutation($input: CreatePullRequestInput!) {{
  changed: createPullRequest(input: $input) {{ pullRequest {{ {_FIELDS} }} }}
}}"""
CLOSE = f"""mutation($input: ClosePullRequestInput!) {{
  changed: closePullRequest(input: $input) {{ pullRequest {{ {_FIELDS} }} }}
}}"""


class Pull(Node):
    id: str
    url: str
    state: Literal["OPEN", "CLOSED", "MERGED"]
    merged_at: Moment | None


class Identified(Node):
    id: str


class Pulls(Node):
    pull_requests: Nodes[Pull]


class Proposed(Node):
    pull_request: Pull | None


class Changed(Node):
    changed: Proposed | None


def repository_id(client: Client, project: Project) -> str:
    answer = client.ask(project.host, REPOSITORY, ByName[Identified], **project.variables)
    if answer.data.repository is None:
        raise _unseen(project)
    return answer.data.repository.id


def of_branch(client: Client, project: Project, branch: str) -> Pull | None:
    answer = client.ask(project.host, OF_BRANCH, ByName[Pulls], branch=branch, **project.variables)
    if answer.data.repository is None:
        raise _unseen(project)
    return next(filter(None, answer.data.repository.pull_requests.nodes or ()), None)


def create(
    client: Client, project: Project, *, base: str, head: str, title: str, body: str
) -> Pull:
    """`head` is a branch, or `owner:branch` in a fork."""
    where = {"repositoryId": repository_id(client, project), "baseRefName": base}
    return _change(client, project, OPEN, **where, headRefName=head, title=title, body=body)


def close(client: Client, project: Project, pull: Pull) -> Pull:
    return _change(client, project, CLOSE, pullRequestId=pull.id)


def _change(client: Client, project: Project, mutation: str, **fields: str) -> Pull:
    answer = client.ask(project.host, mutation, Changed, input=fields)
    if answer.data.changed and answer.data.changed.pull_request:
        return answer.data.changed.pull_request
    reason = line(answer.problems[0].message) if answer.problems else "it gave no reason"
    raise Remote(f"GitHub refused: {reason}")


def _unseen(project: Project) -> NotFound:
    return NotFound(f"{project.host.name} has no repository {project} that this token can see")
