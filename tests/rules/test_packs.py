"""What the built-in packs make of a real disk. The commands are only judged, never run."""

import shutil

import pytest

from jouet.agents.events import Call
from tests.rules.asking import fired
from tests.support.hooks import PATIENT, Session
from tests.support.repos import Repo

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def test_a_path_is_resolved_from_where_the_command_runs(repo, home, tmp_path):
    (home / "Documents").mkdir()
    (repo / "papers").symlink_to(home / "Documents")
    Repo.init(tmp_path / "other")
    wanted = {
        "rm papers": [],
        "rm -rf papers/": ["files.delete-outside"],
        "cd papers && rm -rf old": ["files.delete-outside"],
        "cd src && rm -rf ../.git": ["files.delete-outside"],
        "D=~/Doc; rm -r ${D}*": ["files.delete-outside"],
        "rm -rf ~/not-there-yet": ["files.delete-outside"],
        f"rm -rf {tmp_path}/other": ["files.delete-outside"],
        f"rm -rf {tmp_path}/scratch": [],
        "rsync -a --remove-source-files ~/Documents/ out/": ["files.delete-outside"],
    }

    assert {command: list(fired(repo, command)) for command in wanted} == wanted


def test_what_is_deleted_in_the_worktree_is_saved_quietly(repo, jouet):
    repo.commit({".gitignore": "*.local\nnode_modules/\n"})
    work = {"docs/draft.md": "an hour\n", "docs/keys.local": "mine\n"}
    repo.write(work | {"node_modules/a/index.js": ""})

    assert Session(repo.path, env=PATIENT).before("rm -rf docs node_modules") == {}
    shutil.rmtree(repo / "docs")
    shutil.rmtree(repo / "node_modules")

    (saved,) = jouet("snapshots", "--json").json["snapshots"]
    jouet("snapshots", "restore", saved["id"])
    assert {path: (repo / path).read_text() for path in work} == work
    assert not (repo / "node_modules").exists()


def test_outside_git_the_starting_folder_is_saved(home, jouet):
    folder = home / "letters"
    folder.mkdir()
    (folder / "draft.txt").write_text("Dear\n")

    assert Session(folder, env=PATIENT).before("rm draft.txt") == {}
    (folder / "draft.txt").unlink()

    (saved,) = jouet("snapshots", "--json", cwd=folder).json["snapshots"]
    jouet("snapshots", "restore", saved["id"], cwd=folder)
    assert [path.name for path in folder.iterdir()] == ["draft.txt"]


def test_it_asks_where_work_cant_be_saved_unless_that_is_build_output(repo):
    for folder in ("data", "dist"):
        repo.write({f"{folder}/big.bin": "x" * 2_000_000})
    small = {"JOUET_SNAPSHOTS_MAX_MB": "1"}

    assert fired(repo, "rm -r data", **small) == {"files.delete-unsaved": "ask"}
    assert fired(repo, "rm -r dist", **small) == {}


def test_a_git_alias_is_seen_through(repo):
    repo.git("config", "alias.pf", "push --force")
    repo.git("config", "alias.nuke", "!rm -rf ~")

    assert fired(repo, "git pf origin main") == {"force-push": "deny"}
    assert fired(repo, "git pf --no-force origin main") == {}
    assert fired(repo, "git nuke") == {"files.delete-everything": "deny"}


@pytest.mark.parametrize("files", [{".env": "A=1\n"}, {"client.py": f'key = "{TOKEN}"\n'}])
def test_committing_a_secret_asks(repo, files):
    repo.write(files)
    assert "secrets.commit" not in fired(repo, "git commit -m other")
    assert "secrets.commit" in fired(repo, "git add -A && git commit -m all")

    repo.git("add", "--force", *files)

    assert fired(repo, "git commit -m staged") == {"secrets.commit": "ask"}


def test_a_file_tool_is_asked_about_credentials_behind_a_link(repo):
    repo.write({".env": "A=1\n", ".env.example": "A=\n"})
    (repo / "settings").symlink_to(".env")

    def reading(path):
        return fired(repo, Call("read", "Read", paths=(path,)))

    assert reading(".env") == reading("settings") == {"secrets.reveal-file": "ask"}
    assert reading(".env.example") == {}


def test_a_warning_is_given_once_a_session_unless_it_says_what_was_saved(repo):
    session = Session(repo.path, env=PATIENT)
    repo.write({"draft.txt": "work\n"})

    assert "git-add-all" in str(session.before("git add -A"))
    assert session.before("git add .") == {}
    assert "git-add-all" in str(Session(repo.path, "another", PATIENT).before("git add ."))
    assert all("is kept" in str(session.before("git clean -f")) for _ in range(2))


def test_cut_checks_speaks_only_after_a_failure_that_the_pipe_hid(repo):
    session = Session(repo.path, env=PATIENT)

    def told(printed):
        call = session.call("pytest | tail -1")
        assert session.hook("pre-tool", **call) == {}
        return session.hook("post-tool", **call, tool_response={"stdout": printed})

    assert told("3 passed in 0.1s") == {}
    assert "cut-checks" in str(told("1 failed, 2 passed in 0.1s"))
