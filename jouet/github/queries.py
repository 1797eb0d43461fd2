"""Hold every GraphQL query that jouet sends.

They are constants: values travel only in variables.
"""

_MORE = "pageInfo { hasNextPage endCursor }"


def _later_pages(owner: str, connection: str, variables: str = "") -> str:
    """The query that `Client.read_on` takes, for a connection that a first query began."""
    connection = connection.replace("(", "(after: $after, ", 1)
    return f"""query($id: ID!, $after: String{variables}) {{
      node(id: $id) {{ ... on {owner} {{ page: {connection} }} }}
    }}"""


_SUMMARY = """id number state url title createdAt headRefOid headRefName baseRefName
  repository { nameWithOwner } headRepository { nameWithOwner }"""
_NEWEST = "first: 100, orderBy: {field: CREATED_AT, direction: DESC}"
_NAMESAKES = f"pullRequests(headRefName: $branch, {_NEWEST}) {{ nodes {{ {_SUMMARY} }} {_MORE} }}"

BY_NUMBER = f"""query($owner: String!, $name: String!, $number: Int!, $orParent: Boolean!) {{
  repository(owner: $owner, name: $name) {{
    pullRequest(number: $number) {{ {_SUMMARY} }}
    parent @include(if: $orParent) {{ pullRequest(number: $number) {{ {_SUMMARY} }} }}
  }}
}}"""
BY_BRANCH = f"""query($owner: String!, $name: String!, $branch: String!, $ref: String!) {{
  repository(owner: $owner, name: $name) {{
    id nameWithOwner {_NAMESAKES}
    parent {{ id nameWithOwner {_NAMESAKES} }}
    defaultBranchRef {{ name }}
    ref(qualifiedName: $ref) {{
      associatedPullRequests({_NEWEST}) {{ nodes {{ {_SUMMARY} }} {_MORE} }}
    }}
  }}
}}"""
MORE_BY_BRANCH = _later_pages("Repository", _NAMESAKES, ", $branch: String!")

_CONTEXTS = f"""contexts(first: 100) {{
  nodes {{
    __typename
    ... on StatusContext {{ context state }}
    ... on CheckRun {{
      databaseId name status conclusion
      checkSuite {{ app {{ slug }} workflowRun {{ event workflow {{ name }} }} }}
    }}
  }}
  {_MORE}
}}"""
_COMMIT = f"oid statusCheckRollup {{ id {_CONTEXTS} }}"
_RULES = f"""rules(first: 100) {{
  nodes {{
    parameters {{ ... on RequiredStatusChecksParameters {{ requiredStatusChecks {{ context }} }} }}
  }}
  {_MORE}
}}"""
_REVIEWS = f"""latestOpinionatedReviews(first: 100, writersOnly: true) {{
  nodes {{ state author {{ login }} }} {_MORE}
}}"""
_THREAD_STATES = f"reviewThreads(first: 100) {{ nodes {{ isResolved }} {_MORE} }}"
# Only an admin can read branchProtectionRule, and refUpdateRule can be null for one.
_CHECKS = f"""commits(last: 1) {{ nodes {{ commit {{ {_COMMIT} }} }} }}
  baseRef {{
    id {_RULES}
    refUpdateRule {{ requiredStatusCheckContexts }}
    branchProtectionRule {{ requiredStatusCheckContexts }}
  }}"""

STATUS = f"""query($id: ID!) {{
  node(id: $id) {{
    ... on PullRequest {{
      isDraft mergeable mergeStateStatus reviewDecision {_REVIEWS} {_THREAD_STATES} {_CHECKS}
    }}
  }}
}}"""
CHECKS = f"query($id: ID!) {{ node(id: $id) {{ ... on PullRequest {{ {_CHECKS} }} }} }}"
COMMIT_CHECKS = f"""query($owner: String!, $name: String!, $oid: GitObjectID!) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{ {_COMMIT} }} }} }}
}}"""
MORE_CONTEXTS = _later_pages("StatusCheckRollup", _CONTEXTS)
MORE_RULES = _later_pages("Ref", _RULES)
MORE_REVIEWS = _later_pages("PullRequest", _REVIEWS)
MORE_THREAD_STATES = _later_pages("PullRequest", _THREAD_STATES)

_COMMENTS = f"comments(first: 50) {{ nodes {{ author {{ login }} body url createdAt }} {_MORE} }}"
THREADS = _later_pages(
    "PullRequest",
    f"""reviewThreads(first: 100) {{
      nodes {{ id isResolved isOutdated path line originalLine {_COMMENTS} }} {_MORE}
    }}""",
)
MORE_COMMENTS = _later_pages("PullRequestReviewThread", _COMMENTS)
