import os
import sys

import pytest

from jouet.base.errors import Precondition, Remote
from jouet.github import hosts, status
from jouet.github.remotes import Remotes
from tests.support.github import TOKEN, GitHub, Reply
from tests.support.sandbox import run

ENTERPRISE = "https://git.example.invalid"


def token_for(name, checkout):
    return hosts.token(hosts.known(checkout.caller)[name], checkout.caller, 10)


def test_the_order_of_tokens(here, program):
    program("gh", 'echo "gh-$4"')
    env = {"JOUET_GITHUB_TOKEN": "first", "GH_TOKEN": "second", "GITHUB_TOKEN": "third"}

    for variable, expected in dict(env).items():
        assert token_for("github.com", here(**env)) == expected
        env[variable] = ""
    assert token_for("github.com", here(**env)) == "gh-github.com"


def test_each_token_keeps_to_its_host(here, program):
    program("gh", 'echo "${GH_TOKEN:-gh-$4}"')
    os.environ["JOUET_GITHUB_API_URL"] = ENTERPRISE
    both = here(JOUET_GITHUB_TOKEN="company", GH_TOKEN="public")
    actions = here(GITHUB_SERVER_URL=ENTERPRISE, GH_TOKEN="job")

    assert token_for("git.example.invalid", both) == "company"
    assert token_for("github.com", both) == "public"
    assert token_for("git.example.invalid", here(GH_TOKEN="public")) == "gh-git.example.invalid"
    assert token_for("git.example.invalid", actions) == "job"
    assert token_for("github.com", actions) == "gh-github.com"


@pytest.mark.parametrize(
    ("url", "endpoint"),
    [
        *((ENTERPRISE + path, f"{ENTERPRISE}/api/graphql") for path in ("", "/api/", "/api/v3")),
        (f"{ENTERPRISE}/api/graphql", f"{ENTERPRISE}/api/graphql"),
        ("https://api.git.example.invalid", "https://api.git.example.invalid/graphql"),
    ],
)
def test_an_enterprise_remote_uses_the_configured_api(here, repo, url, endpoint):
    repo.git("remote", "add", "origin", "git@git.example.invalid:acme/widgets.git")

    assert Remotes(here(JOUET_GITHUB_API_URL=url)).bases()[0].host.endpoint == endpoint


@pytest.mark.parametrize(
    "url", ["http://example.invalid", "https://u:p@example.invalid", "example.invalid", "http://["]
)
def test_an_unsafe_api_url_is_refused(here, url):
    with pytest.raises(Precondition, match="must be an https URL"):
        hosts.known(here(JOUET_GITHUB_API_URL=url).caller)


def test_the_url_may_end_in_graphql(github, here):
    assert status.of_branch(here(JOUET_GITHUB_API_URL=f"{github.url}/graphql")) is None
    assert github.requests[0]["path"] == "/graphql"


def test_neither_a_redirect_nor_a_proxy_gets_the_token(github, here, home):
    other = GitHub()
    os.environ["http_proxy"] = other.url
    (home / ".netrc").write_text("default login someone password other\n")
    github.script = [Reply(307, headers={"Location": f"{other.url}/graphql"})]

    with pytest.raises(Remote, match="redirect"):
        status.of_branch(here())
    other.close()

    assert other.requests == []
    assert [request["authorization"] for request in github.requests] == [f"Bearer {TOKEN}"]


def test_a_malformed_token_is_not_quoted(github, jouet):
    said = jouet("pr", "status", env={"JOUET_GITHUB_TOKEN": "open\nsesame"}, code=4).err

    assert "JOUET_GITHUB_TOKEN is not a token" in said
    assert "sesame" not in said


def test_no_token_is_found_out_without_loading_gql(github, repo, program):
    program("gh", "echo 'not logged in' >&2; exit 1")
    del os.environ["JOUET_GITHUB_TOKEN"]

    said = run(sys.executable, "-v", "-m", "jouet", "pr", "status", cwd=repo, code=4).err

    assert "no GitHub token for github.com" in said
    assert "import 'jouet.github.client'" in said
    assert "import 'gql'" not in said


@pytest.mark.parametrize("named_by", ["GH_HOST", "GH_REPO", "hosts.yml"])
@pytest.mark.parametrize(
    ("host", "endpoint", "token"),
    [
        ("git.example.invalid", "https://git.example.invalid/api/graphql", "company"),
        ("acme.ghe.com", "https://api.acme.ghe.com/graphql", "public"),
    ],
)
def test_a_host_that_gh_knows_is_known(here, repo, home, named_by, host, endpoint, token):
    repo.git("remote", "add", "origin", f"https://{host}/acme/widgets.git")
    env = {"GH_TOKEN": "public", "GH_ENTERPRISE_TOKEN": "company"}
    with pytest.raises(Precondition, match="no GitHub remote"):
        Remotes(here(**env)).bases()
    if named_by == "hosts.yml":
        (home / "hosts.yml").write_text(f"github.com:\n    user: me\n{host}:\n    user: me\n")
    values = {"GH_HOST": host, "GH_REPO": f"{host}/acme/widgets"}
    env |= {named_by: values[named_by]} if named_by in values else {"GH_CONFIG_DIR": str(home)}

    assert Remotes(here(**env)).bases()[0].host.endpoint == endpoint
    assert token_for(host, here(**env)) == token


def test_gh_repo_names_the_repository_of_a_number(github, jouet):
    github.pull_request("main", into="acme/other")

    said = jouet("pr", "status", "1", env={"GH_REPO": "acme/other"}).out

    assert said.startswith("acme/other#1 (open)")
    assert "GH_REPO is not" in jouet("pr", "status", env={"GH_REPO": "other"}, code=4).err
