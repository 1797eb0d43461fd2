import pytest

from tests.support.github import github  # noqa: F401
from tests.support.pitchfork import pitchfork  # noqa: F401


@pytest.fixture
def start(jouet):
    """Starts a shell script as a job, and stops whatever is left when the test ends."""
    started = []

    def start(script, *options, **how):
        job = jouet("job", "start", "--json", *options, "--", "sh", "-c", script, **how).json["job"]
        started.append(job["id"])
        return job

    yield start
    for id in started:
        jouet("job", "stop", id, code=None)
