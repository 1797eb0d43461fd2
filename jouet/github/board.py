"""Opening an Issue or a Discussion."""

from __future__ import annotations

import re
from typing import Generic, TypeVar

from jouet.errors import NotFound, Precondition, Remote
from jouet.github.answers import Node, line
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
