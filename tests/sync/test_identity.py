import os
import re
import shutil

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.store import repository_id
from jouet.store.checkout import Checkout
from jouet.sync import opt_in
from tests.support.repos import Repo

URL = "https://github.com/acme/app.git"


def id_of(repo):
    id = repository_id.of(Checkout.of(Caller(repo.path, dict(os.environ), os.getpid())))
    assert re.match(opt_in.ID, id)
    return id


def id_with(repo, url):
    repo.git("config", "remote.origin.url", url)
    return id_of(repo)


def test_every_spelling_of_a_url_gives_one_readable_id(repo):
    repo.git("config", "url.git@github.com:.insteadOf", "gh:")
    spellings = [
        URL,
        "https://github.com/acme/app",
        "HTTPS://GitHub.com/Acme/App.GIT/",
        "https://me:hunter2@github.com:443/acme/app.git?token=hunter2",
        "http://www.github.com//acme/%61pp/",
        "git://github.com/acme/app",
        "git@github.com:acme/app.git",
        "github.com:/acme/app",
        "ssh://git@github.com:22/acme/app.git",
        "git+ssh://git@ssh.github.com:443/acme/app.git",
        "gh:acme/app",
    ]

    (id,) = {id_with(repo, url) for url in spellings}

    assert re.fullmatch(r"github\.com-acme-app-[0-9a-f]{8}", id)


def test_a_mirror_on_one_machine_does_not_change_it(repo):
    before = id_with(repo, URL)
    repo.git("config", "url./srv/mirror/.insteadOf", "https://github.com/")

    assert id_of(repo) == before


@pytest.mark.skipif(not shutil.which("ssh", path=os.defpath), reason="needs ssh")
def test_an_ssh_alias_stands_for_its_host(repo, home):
    Repo(home).write({".ssh/config": "Host work\n  HostName github.com\n"})

    assert id_with(repo, "git@work:acme/app.git") == id_with(repo, URL)


def test_different_repositories_differ_and_any_url_makes_a_ref(repo):
    paths = ["a/b-c", "a-b/c", "a/b/c", "日本/語", "日本/人", "x.lock", "a..b", "deep/" * 60 + "x"]
    urls = [f"https://example.com/{path}" for path in paths] + ["ssh://[::1]:2222/a/b-c"]

    assert len({id_with(repo, url) for url in urls}) == len(urls)


def test_clones_of_clones_worktrees_and_other_remote_names_agree(repo):
    expected = id_with(repo, URL)
    shallow = repo.clone("shallow", "--depth=1", "--origin=source")
    shallow.git("remote", "add", "another", "https://example.com/fork")
    second = shallow.clone("second")

    assert {id_of(one) for one in (shallow, second, second.add_worktree("topic"))} == {expected}


def test_every_path_to_a_bare_repository_agrees(repo, tmp_path):
    hub = repo.clone("the hub.git", "--bare").path
    (tmp_path / "link").symlink_to(hub)
    other = Repo(hub).clone("other")
    paths = [str(hub), f"{hub}/", hub.as_uri(), "../the hub.git", "../the hub", "../link"]

    ids = {id_with(repo, path) for path in paths} | {id_of(other)}
    repo.git("config", "remote.origin.url", "../link")
    ids.add(id_of(repo.add_worktree("topic", at="far/away")))

    (id,) = ids
    assert id.startswith("local-the-hub-")


def test_with_no_remote_the_first_commit_names_it(repo):
    first = repo.git("rev-parse", "HEAD")
    repo.commit()
    pages = repo.add_worktree("topic")
    pages.git("checkout", "--orphan", "pages")
    pages.commit()

    ids = {id_of(one) for one in (repo, pages, repo.clone("shallow", "--depth=1"))}

    assert ids == {f"first-commit-{first[:12]}"}


def test_an_empty_repository_must_be_given_a_name(tmp_path):
    with pytest.raises(Precondition, match="no remote and no first commit"):
        id_of(Repo.init(tmp_path / "empty"))
