"""Hooks keep working as jouet is reinstalled, and say so when it is really gone."""

import os
import shutil

import pytest

from tests.setup.homes import LAUNCHER
from tests.setup.installs import Install, denies, fire
from tests.support.hooks import WITH_OWN_FORMAT
from tests.support.sandbox import run

ELSEWHERE = ("/opt/homebrew/bin/jouet", "/usr/local/bin/jouet")
needs_no_other_install = pytest.mark.skipif(
    any(map(os.path.exists, ELSEWHERE)), reason="the launcher would find this machine's jouet"
)


@pytest.fixture
def install(tmp_path, no_agents_on_path):
    os.environ["PATH"] = os.environ["PATH"].partition(os.pathsep)[2]
    (tmp_path / "tools/grep").symlink_to(shutil.which("grep", path=os.defpath))
    return Install(tmp_path / "a user's venv")


def another_python(install, home):
    """The same environment, whose packages now lie in another folder."""
    (install.site / "jouet").unlink()
    install.put_package_in(install.folder / "lib/newer")


def on_the_path(install, home):
    install.remove()
    os.environ["PATH"] += f"{os.pathsep}{Install(home / 'other').program.parent}"


def moved_to(folder):
    def move(install, home):
        install.remove()
        Install(home / folder)

    return move


def python_was_removed(install, home):
    install.python.unlink()
    install.python.symlink_to(home / "gone")
    Install(home / ".local")


def libraries_were_removed(install, home):
    (install.site / "paths.pth").unlink()
    (install.site / "jouet").unlink()
    (install.site / "jouet/hook").mkdir(parents=True)
    new = Install(home / ".local")
    for name in ("client.py", "git.sh"):
        shutil.copy(new.site / "jouet/hook" / name, install.site / "jouet/hook")


REINSTALLS = {
    "another-python": another_python,
    "path": on_the_path,
    "pipx": moved_to(".local/share/pipx/venvs/jouet"),
    "uv": moved_to(".local/share/uv/tools/jouet"),
    "python-removed": python_was_removed,
    "half-removed": libraries_were_removed,
}


@pytest.mark.parametrize("how", REINSTALLS)
def test_the_first_call_after_a_reinstall_is_guarded(install, home, repo, how):
    install("setup", "claude", "--yes")
    settings, launcher = home / ".claude/settings.json", home / LAUNCHER
    before = settings.read_text(), launcher.read_text()

    REINSTALLS[how](install, home)

    assert denies(repo.path)
    assert settings.read_text() == before[0] and launcher.read_text() != before[1]
    assert "Nothing needs attention" in run(launcher, "doctor", cwd=repo).out


@needs_no_other_install
def test_an_install_that_is_gone_is_named_once_a_session(install, repo):
    install("setup", *WITH_OWN_FORMAT, "--yes")
    install.remove()

    for agent in WITH_OWN_FORMAT:
        field = "additional_context" if agent == "cursor" else "systemMessage"
        told = fire("session-start", repo.path, agent)[field]
        assert f"{install.folder} is gone" in told and "`jouet setup`" in told
        for kind in ("session-start", "prompt", "pre-tool", "stop"):
            assert fire(kind, repo.path, agent) == {}
    assert "is gone" in fire("stop", repo.path, session="began-earlier")["systemMessage"]
    assert fire("session-start", repo.path, session="off", env={"JOUET_HOOKS": "0"}) == {}


@needs_no_other_install
def test_the_command_in_that_notice_silences_it(install, repo):
    install("setup", "claude", "--yes")
    install.remove()
    command = fire("session-start", repo.path)["systemMessage"].split("`")[-2]

    run("sh", "-c", command, cwd=repo, env={"PATH": os.defpath})

    assert fire("session-start", repo.path, session="two") == {}


@needs_no_other_install
def test_a_repositorys_own_jouet_is_never_run(install, repo):
    install("setup", "claude", "--yes")
    install.remove()
    repo.write({"jouet": "#!/bin/sh\necho >ran\n"})
    (repo / "jouet").chmod(0o755)

    fire("session-start", repo.path, env={"PATH": f".::{os.environ['PATH']}"})

    assert not (repo / "ran").exists()


def test_a_missing_launcher_is_named_and_setup_puts_it_back(install, home, repo):
    install("setup", "claude", "--yes")
    (home / LAUNCHER).unlink()

    assert "`jouet setup` puts it back" in fire("session-start", repo.path)["systemMessage"]
    assert fire("session-start", repo.path, source="compact") == {}
    install("setup", "claude", "--yes")
    assert denies(repo.path)


def test_a_projects_hooks_find_the_launcher_and_are_silent_without_jouet(install, home, repo):
    shared = ("codex", "gemini", "cursor")
    install("setup", *shared, "--project", "--yes", cwd=repo)
    assert denies(repo.path, agent="codex", project=repo.path)

    (home / LAUNCHER).unlink()

    for agent in shared:
        for kind in ("session-start", "pre-tool", "stop"):
            assert fire(kind, repo.path, agent, project=repo.path) == {}
