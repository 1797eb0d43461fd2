"""Opening a pull request for a branch that jouet pushed, following it, and closing it."""

from __future__ import annotations

from typing import Literal

from jouet.errors import NotFound, Remote
from jouet.github.answers import ByName, Node, line
from jouet.github.board import Nodes
from jouet.github.client import Client
from jouet.github.remotes import Project
from jouet.records import Moment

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


class Payload(Node):
    pull_request: Pull | None


class Changed(Node):
    changed: Payload | None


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
