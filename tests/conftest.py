"""Every test runs in a throwaway home with a cleared environment."""

import os
import re
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

import tests.support.guard.sitecustomize  # noqa: F401  (guards this process too)
from jouet.base import user_wrappers
from jouet.base.caller import Caller
from jouet.base.socket_servers import stop_all
from jouet.sessions.parallel import cores
from tests.support.repos import Repo
from tests.support.sandbox import BIN, GIT_BIN, PROJECT, run, sealed_environment

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores interrupts, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


IN_MEMORY = "/dev/shm"
ROOM_BYTES = 4 << 30


def pytest_configure():
    """Keep the tests' files in memory where there is room, since they run git so many times."""
    with suppress(OSError, AttributeError):
        found = os.statvfs(IN_MEMORY)
        if found.f_bavail * found.f_frsize > ROOM_BYTES and not found.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", IN_MEMORY)


def pytest_xdist_auto_num_workers():
    """Some tests wait for a timeout, and another can use their core meanwhile."""
    return cores() + 1


@pytest.fixture(autouse=True)
def home(tmp_path):
    env = sealed_environment(tmp_path)
    # tempfile remembers the first TMPDIR that it sees, and each test has its own.
    with mock.patch.dict(os.environ, env, clear=True), mock.patch.object(tempfile, "tempdir", None):
        Caller(tmp_path, os.environ, os.getpid()).serve()
        yield Path(env["HOME"])
    stop_all(env)
    user_wrappers.use(())
    log = Path(env["GUARD_LOG"])
    assert not log.exists(), f"the test touched the real home:\n{log.read_text()}"


@pytest.fixture(scope="session")
def repo_files(tmp_path_factory):
    """The content of each file of `repo`, and None for each folder."""
    folder = tmp_path_factory.mktemp("first")
    with mock.patch.dict(os.environ, sealed_environment(folder), clear=True):
        repo = Repo.init(folder / "repo")
        repo.commit({"README.md": "hello\n", "src/app.py": "print(1)\n"}, "first commit")
    paths = sorted(path for path in repo.path.rglob("*") if path.suffix != ".sample")
    return {
        str(path.relative_to(repo.path)): None if path.is_dir() else path.read_bytes()
        for path in paths
    }


@pytest.fixture
def repo(tmp_path, repo_files):
    """A repository with one commit."""
    repo = Repo(tmp_path / "repo")
    repo.path.mkdir()
    for name, content in repo_files.items():
        if content is None:
            os.mkdir(f"{repo.path}/{name}")
        else:
            with open(f"{repo.path}/{name}", "wb", buffering=0) as file:
                file.write(content)
    repo.git("update-index", "--refresh")
    return repo


@pytest.fixture
def jouet(repo):
    """The installed command, run in `repo` unless `cwd` says otherwise."""

    def jouet(*args, cwd=repo, **options):
        result = run(BIN / "jouet", *args, cwd=cwd, **options)
        assert "Traceback" not in result.err
        return result

    return jouet


@pytest.fixture
def reftable_git(home):
    """Puts a git that knows reftable on PATH: the user's, or the one that `.ci/run` installs."""
    for folder in (GIT_BIN, PROJECT / ".tools/git/bin"):
        if (folder / "git").exists():
            version = re.findall(r"\d+", run(folder / "git", "--version", cwd=home).out)
            if tuple(map(int, version[:2])) >= (2, 45):
                os.environ["PATH"] = os.pathsep.join([str(folder), os.environ["PATH"]])
                return
    pytest.skip("needs git 2.45 or later")
