import pytest

from tests.support.repos import Repo
from tests.sync.machines import Machine


@pytest.fixture
def origin(repo):
    """The project's own remote."""
    return repo.clone("origin.git", "--bare")


@pytest.fixture
def personal(tmp_path):
    return Repo.init(tmp_path / "personal.git", "--bare")


@pytest.fixture
def laptop(tmp_path, origin):
    return Machine(tmp_path / "laptop", origin)


@pytest.fixture
def desktop(tmp_path, origin):
    return Machine(tmp_path / "desktop", origin)
