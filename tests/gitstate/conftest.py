import pytest

from tests.gitstate.replicas import Replica
from tests.gitstate.stories import collection
from tests.support.repos import Repo

FORMATS = {
    "files": (),
    "sha256": ("--object-format=sha256",),
    "reftable": ("--ref-format=reftable",),
}


@pytest.fixture
def notes(repo):
    return collection(repo)


@pytest.fixture(params=FORMATS)
def any_repo(request, tmp_path):
    """A repository in each format that git can create."""
    if request.param == "reftable":
        request.getfixturevalue("reftable_git")
    repo = Repo.init(tmp_path / request.param, *FORMATS[request.param])
    repo.commit({"README.md": "hello\n"}, "first commit")
    return repo


@pytest.fixture
def hub(tmp_path):
    """An empty bare remote."""
    return Repo.init(tmp_path / "hub.git", "--bare")


@pytest.fixture
def laptop(tmp_path, hub):
    return Replica(Repo.init(tmp_path / "laptop"), hub)


@pytest.fixture
def desktop(tmp_path, hub):
    return Replica(Repo.init(tmp_path / "desktop"), hub)


@pytest.fixture
def server(tmp_path, hub):
    return Replica(Repo.init(tmp_path / "server"), hub)
