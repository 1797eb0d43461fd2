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

_SUITE = "databaseId app { databaseId slug } workflowRun { event workflow { name } }"
_CONTEXTS = f"""contexts(first: 100) {{
  nodes {{
    __typename
    ... on StatusContext {{ context state }}
    ... on CheckRun {{
      databaseId name status conclusion startedAt completedAt checkSuite {{ {_SUITE} }}
    }}
  }}
  {_MORE}
}}"""
_SUITES = f"checkSuites(first: 100) {{ nodes {{ {_SUITE} status conclusion createdAt }} {_MORE} }}"
_COMMIT = f"id oid statusCheckRollup {{ id {_CONTEXTS} }} {_SUITES}"
_RULES = f"""rules(first: 100) {{
  nodes {{
    type
    parameters {{
      ... on RequiredStatusChecksParameters {{ requiredStatusChecks {{ context integrationId }} }}
    }}
  }}
  {_MORE}
}}"""
_MERGE_QUEUE = """mergeQueueEntry { position state }
  timelineItems(last: 1, itemTypes: [
    ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT, PULL_REQUEST_COMMIT,
    HEAD_REF_FORCE_PUSHED_EVENT
  ]) { nodes { __typename ... on RemovedFromMergeQueueEvent { reason } } }"""
_REVIEWS = f"""latestOpinionatedReviews(first: 100, writersOnly: true) {{
  nodes {{ state author {{ login }} }} {_MORE}
}}"""
_THREAD_STATES = f"reviewThreads(first: 100) {{ nodes {{ isResolved }} {_MORE} }}"
# Only an admin can read branchProtectionRule, and refUpdateRule can be null for one.
_CHECKS = f"""commits(last: 1) {{ nodes {{ commit {{ {_COMMIT} }} }} }}
  baseRef {{
    id {_RULES}
    refUpdateRule {{ requiredStatusCheckContexts }}
    branchProtectionRule {{
      requiredStatusCheckContexts requiredStatusChecks {{ context app {{ databaseId slug }} }}
    }}
  }}"""

STATUS = f"""query($id: ID!) {{
  node(id: $id) {{
    ... on PullRequest {{
      isDraft mergeable mergeStateStatus reviewDecision {_REVIEWS} {_THREAD_STATES} {_CHECKS}
      {_MERGE_QUEUE}
    }}
  }}
}}"""
CHECKS = f"query($id: ID!) {{ node(id: $id) {{ ... on PullRequest {{ {_CHECKS} }} }} }}"
COMMIT_CHECKS = f"""query($owner: String!, $name: String!, $oid: GitObjectID!) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{ {_COMMIT} }} }} }}
}}"""
MORE_CONTEXTS = _later_pages("StatusCheckRollup", _CONTEXTS)
MORE_SUITES = _later_pages("Commit", _SUITES)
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
