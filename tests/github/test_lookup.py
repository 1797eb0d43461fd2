import shutil

import pytest

from jouet.base.errors import NotFound, Precondition, Remote
from jouet.github import status


def number(checkout):
    found = status.of_branch(checkout)
    return found and found.number


def track(repo, remote, ref):
    repo.git("config", "branch.feature.remote", remote)
    repo.git("config", "branch.feature.merge", ref)


@pytest.mark.parametrize(
    "url",
    [
        "https://user:password@GitHub.com/Acme/Widgets/",
        "git@github.com:acme/widgets.git",
        "github.com:/acme/widgets",
        "ssh://git@ssh.github.com:443/acme/widgets.git",
        "hub:acme/widgets",
        "https://github.com/acme/widgets.git",
    ],
)
def test_each_way_to_write_a_remote(github, here, repo, url):
    github.pull_request("feature")
    repo.git("config", "url.git@github.com:.insteadOf", "hub:")
    repo.git("config", "url./mirror/.insteadOf", "https://github.com/")
    repo.git("config", "remote.origin.url", url)

    assert number(here()) == 1


def test_an_ssh_alias(github, here, repo, home):
    if not shutil.which("ssh"):
        pytest.skip("needs ssh")
    github.pull_request("feature")
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host work\n  HostName github.com\n")
    repo.git("config", "remote.origin.url", "work:acme/widgets.git")

    assert number(here()) == 1


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com.example.invalid/acme/widgets",
        "https://github.com@example.invalid/acme/widgets",
        "git@example.invalid:acme/widgets",
        "../github.com/acme/widgets",
    ],
)
def test_other_hosts_are_not_github(github, here, repo, url):
    repo.git("config", "remote.origin.url", url)

    with pytest.raises(Precondition, match="no GitHub remote"):
        number(here())
    assert github.requests == []


def test_the_open_one_else_the_newest(github, here):
    assert number(here()) is None
    first = github.pull_request("feature")
    github.pull_request("feature", state="CLOSED")
    assert number(here()) == 1

    first["state"] = "MERGED"
    github.deleted_branches.add("feature")

    assert number(here()) == 2


@pytest.mark.parametrize("deleted", [False, True])
def test_a_forks_pull_request_is_in_its_parent_among_namesakes(github, here, repo, deleted):
    github.pull_request("feature", fork="me/widgets", state="MERGED")
    for _ in range(120):
        github.pull_request("feature", fork="stranger/widgets")
    github.deleted_branches.update(["feature"] if deleted else [])
    assert number(here()) is None

    repo.git("config", "remote.origin.url", "git@github.com:me/widgets.git")

    assert status.of_branch(here()).name == "acme/widgets#1"
    assert status.find(here(), "2").name == "acme/widgets#2"


def test_too_many_namesakes_is_not_the_same_as_no_pull_request(github, here):
    github.pull_request("feature", fork="stranger/widgets")
    github.pulls *= 1001

    with pytest.raises(Remote, match="only the first 1000 pull requests"):
        number(here())


def test_upstream_need_not_be_the_parent(github, here, repo):
    github.project("me/widgets", parent="between/widgets")
    github.pull_request("feature", fork="me/widgets", state="MERGED")
    github.deleted_branches.add("feature")
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "add", "origin", "git@github.com:me/widgets.git")
    track(repo, "upstream", "refs/heads/main")

    assert number(here()) == 1


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("remote.origin.gh-resolved", "base", "me/widgets#2"),
        ("remote.origin.gh-resolved", "other/widgets", "other/widgets#3"),
        ("remote.github.url", "git@github.com:other/widgets.git", "other/widgets#3"),
    ],
)
def test_a_number_is_looked_up_where_gh_would(github, here, repo, key, value, meant):
    github.pull_request("feature", fork="me/widgets")
    for project in ("me/widgets", "other/widgets"):
        github.pull_request("fix", into=project)
    repo.git("config", "remote.origin.url", "git@github.com:me/widgets.git")
    repo.git("config", key, value)

    assert status.find(here(), meant[-1]).name == meant


@pytest.mark.parametrize("key", ["remote.pushDefault", "branch.feature.pushRemote"])
def test_a_branch_that_is_pushed_to_another_remote(github, here, repo, key):
    github.pull_request("feature", fork="me/widgets")
    repo.git("remote", "add", "mine", "git@github.com:me/widgets.git")
    repo.git("config", key, "mine")

    assert number(here()) == 1


def test_an_upstream_of_another_name_counts_unless_it_is_the_default_branch(github, here, repo):
    github.pull_request("main")
    github.pull_request("long-name")

    track(repo, "origin", "refs/heads/main")
    assert number(here()) is None
    track(repo, "origin", "refs/heads/long-name")
    assert number(here()) == 2


@pytest.mark.parametrize(
    "tracked",
    [("origin", "refs/pull/1/head"), ("git@github.com:guest/widgets.git", "refs/heads/main")],
)
def test_a_branch_from_gh_pr_checkout(github, here, repo, tracked):
    github.pull_request("main", fork="guest/widgets")
    github.pull_request("feature")
    track(repo, *tracked)

    assert number(here()) == 1


@pytest.mark.parametrize(
    "which",
    ["2", "#2", "acme/widgets#2", "https://github.com/acme/widgets/pull/2/files?w=1", 'a"}'],
)
def test_each_way_to_name_one(github, here, which):
    github.pull_request("feature")
    github.pull_request('a"}')

    assert status.find(here(), which).number == 2
    assert not any('"' in request["query"] for request in github.requests)


@pytest.mark.parametrize(
    ("which", "code", "message"),
    [
        ("7", 3, "acme/widgets has no pull request #7"),
        ("no/such#1", 3, "no repository no/such"),
        ("topic", 3, "branch topic has no pull request"),
        ("99999999999", 2, "not the number of a pull request"),
        ("https://github.com/acme/widgets/issues/1", 2, "not the URL of a pull request"),
        ("https://example.invalid/acme/widgets/pull/1", 4, "not a GitHub host"),
    ],
)
def test_naming_none(github, jouet, which, code, message):
    assert message in jouet("pr", "status", which, code=code).err


def test_a_detached_head_has_none(github, here, repo):
    repo.git("switch", "--detach")

    assert number(here()) is None
    with pytest.raises(NotFound, match="detached HEAD"):
        status.find(here(), None)
