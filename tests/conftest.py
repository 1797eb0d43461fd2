"""Every test runs in a throwaway home with a cleared environment."""

import os
import re
import signal
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

import tests.support.guard.sitecustomize  # noqa: F401  (guards this process too)
from jouet.base import user_wrappers
from jouet.base.caller import Caller
from jouet.base.socket_servers import stop_all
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


@pytest.fixture(autouse=True)
def home(tmp_path):
    env = sealed_environment(tmp_path)
    with mock.patch.dict(os.environ, env, clear=True):
        Caller(tmp_path, os.environ, os.getpid()).serve()
        yield Path(env["HOME"])
    stop_all(env)
    user_wrappers.use(())
    log = Path(env["GUARD_LOG"])
    assert not log.exists(), f"the test touched the real home:\n{log.read_text()}"


@pytest.fixture
def repo(tmp_path):
    """A repository with one commit."""
    repo = Repo.init(tmp_path / "repo")
    repo.commit({"README.md": "hello\n", "src/app.py": "print(1)\n"}, "first commit")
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
