"""Whatever a git command destroys is in a snapshot first, or the command is stopped."""

import os
import shutil

import pytest

from tests.support.hooks import NO_WORKER, Session, listening_worker
from tests.support.repos import Repo
from tests.support.work import checkout, marks, restore_commands, saved_marks, shell

SUBMODULE = """
    git init -q ../lib
    (cd ../lib; echo old >s.txt; echo '*.key' >.gitignore; git add .; git commit -qm s)
    git submodule -q add ../lib sub; git commit -qm sub
"""
NESTED = f"""{SUBMODULE}
    git clone -q ../lib ../inner; git -C sub submodule -q add "$PWD/../inner" inner
    git -C sub commit -qm inner; git commit -qam inner
"""
WORKTREE = "git worktree add -q ../w"
OLD_TRACKS_IT = """
    git switch -qc old; echo theirs >.env; git add -f .env; git commit -qm env; git switch -q main
"""
FOLDER_FOR_FILE = "rm b.txt; w b.txt/m"

# What was done before, and the command that destroys some of it.
CHANGED_TYPE = [
    (FOLDER_FOR_FILE, "git reset --hard"),
    (FOLDER_FOR_FILE, "git checkout -- ."),
    (f"{FOLDER_FOR_FILE} a.py", "git reset --hard"),
    (f"{FOLDER_FOR_FILE} b.txt/deep/n; git add b.txt/m", "git restore -SW ."),
    ("rm -r src; w src", "git reset --hard"),
    ("rm -r src; w src", "git checkout HEAD -- src"),
    ("rm a.py; ln -s 'work 99' a.py", "git checkout ."),
    ("rm b.txt; w b.txt/.env", "git checkout -f"),
]
STASHES = [
    ("w a.py", "git stash && git stash clear"),
    ("w a.py; git stash", "git stash drop"),
    ("w a.py; git stash", "git stash clear"),
    ("w a.py new; git stash -u", "git stash drop 'stash@{0}'"),
    ("w a.py; git stash; w b.txt; git stash", "git stash drop 1"),
    (
        "w a.py; git add a.py; w a.py; git stash",
        "git reflog expire --expire=now --all; git stash clear",
    ),
    ("w a.py; git stash", "git update-ref -d refs/stash"),
    ("w a.py; git stash", "git stash pop && git reset --hard"),
    ("w new .env", "git stash --all; git stash drop"),
]
SUBMODULES = [
    (f"{SUBMODULE} w sub/s.txt", "git submodule foreach git reset --hard"),
    (f"{SUBMODULE} w sub/new sub/a.key", "git submodule foreach 'git clean -fdx'"),
    (f"{SUBMODULE} w sub/s.txt", "git reset --hard --recurse-submodules"),
    (f"{SUBMODULE} w sub/s.txt; git config submodule.recurse true", "git checkout -f"),
    (f"{SUBMODULE} w sub/s.txt", "git submodule update --force"),
    (f"{SUBMODULE} w sub/s.txt", "git -C sub checkout ."),
    (f"{SUBMODULE} w sub/s.txt", "(cd sub && git restore s.txt)"),
    (f"{NESTED} w sub/inner/s.txt", "git submodule foreach --recursive git checkout ."),
]
IGNORED_FILES = [
    (f"{WORKTREE}; w ../w/.env ../w/new", "git worktree remove --force ../w"),
    (f"{WORKTREE}; w ../w/.env", "git worktree remove ../w"),
    (f"{OLD_TRACKS_IT} w .env", "git checkout old"),
    (f"{OLD_TRACKS_IT} w .env", "git switch -"),
    (f"{OLD_TRACKS_IT} w .env", "git merge old"),
    (f"{OLD_TRACKS_IT} w .env", "git reset --hard old"),
    (f"{OLD_TRACKS_IT} w .env", "git cherry-pick old"),
    (f"{OLD_TRACKS_IT} w .env", "git rebase old"),
    (f"{OLD_TRACKS_IT} git remote add -f origin .; w .env", "git pull origin old"),
]
OTHER_COMMANDS = [
    ("w a.py; git diff >../p", "git apply -R ../p"),
    ("w a.py", "git diff | git apply --reverse"),
    ("w a.py; git config alias.co checkout", "git co ."),
    ("w a.py", "git -c alias.undo='reset --hard' undo"),
    (
        "w a.py new; git config alias.nuke '!f() { git reset --hard; git clean -fd; }; f'",
        "git nuke",
    ),
    ("w a.py; git config alias.a b; git config alias.b 'restore .'", "git a"),
    ("w a.py", "cd .. && GIT_DIR=repo/.git GIT_WORK_TREE=repo git reset --hard"),
    ("w a.py", "cd .. && git --git-dir=repo/.git --work-tree repo checkout -f"),
    ("w a.py", "export GIT_DIR=$PWD/.git; git reset --hard"),
    ("git update-index --assume-unchanged a.py; w a.py", "git checkout -- a.py"),
]
# These are saved all the same, though one command can't bring the state back.
WITHOUT_ONE_RESTORE = [
    ("w b.txt", "git mv -f a.py b.txt"),
    (f"{SUBMODULE} w sub/s.txt sub/a.key", "git submodule deinit -f sub"),
    (f"{SUBMODULE} w sub/s.txt sub/new", "git rm -f sub"),
    (f"{SUBMODULE} w sub/s.txt", "git submodule foreach 'echo >s.txt'"),
    ("w a.py; git config alias.wipe '!echo >a.py'", "git wipe"),
    ("w src/.env; head -c 2000000 /dev/zero >>src/.env", "git sparse-checkout set other"),
    ("git clone -q . ../w; w a.py ../w/a.py", "for d in ../w; do git -C $d reset --hard; done"),
    ("git clone -q . ../w; w ../w/a.py", 'for d in ../w*/; do git -C "$d" checkout .; done'),
    (
        f"{SUBMODULE} {WORKTREE}; git -C ../w submodule -q update --init; w ../w/sub/s.txt",
        "git -C ../w/sub reset --hard && git worktree remove --force ../w",
    ),
    (
        f"{SUBMODULE} {WORKTREE}; cd ../w; git submodule -q update --init; w sub/s.txt;"
        "git -C sub stash",
        "git worktree remove --force ../w",
    ),
    (
        "w src/.env; for n in {1..60}; do mkdir -p src/$n/build; touch src/$n/build/{1..20}; done",
        "git clean -fdx",
    ),
    ("w src/.env; git sparse-checkout init --no-cone", "git sparse-checkout set --cone other"),
    (
        f"{OLD_TRACKS_IT} git clone -qb old . ../hub; git branch -qD old; w .env",
        "git pull ../hub old",
    ),
]
RENAMES_AND_DELETIONS = [
    ("git rm -q b.txt; git mv a.py z.py; w z.py", "git reset --hard"),
    ("rm b.txt; w a.py", "git checkout ."),
    ("git mv src lib; w lib/app.py; git add .; w lib/app.py", "git reset --hard"),
    ("git rm -q --cached b.txt; w b.txt", "git reset --hard"),
    ("mv a.py z.py; w z.py", "git reset --hard && git clean -fd"),
    ("git mv a.py t; git mv b.txt a.py; git mv t b.txt; w a.py", "git restore -SW ."),
    ("chmod +x b.txt; git rm -rq src; w a.py new", "git checkout -f"),
]


@pytest.fixture
def repo(repo):
    repo.commit({"a.py": "a = 1\n", "b.txt": "b\n", ".gitignore": ".env\nbuild/\n"})
    return repo


def before(cwd, command, **env):
    return Session(cwd, env=NO_WORKER | env).before(command)


def destroy(repo, setup, command):
    """What the agent is told before `command`, and the marks that it then destroys."""
    shell(repo, setup)
    folders = (repo.path, repo.path.parent / "w")
    had, said = marks(*folders), before(repo, command, JOUET_RULES_ALLOWED="git")
    assert "permissionDecision" not in said
    shell(repo, command)
    lost = had.keys() - marks(*folders).keys()
    assert lost
    return said.get("additionalContext", ""), lost


@pytest.mark.parametrize(
    ("setup", "command"), CHANGED_TYPE + STASHES + SUBMODULES + IGNORED_FILES + OTHER_COMMANDS
)
def test_the_command_in_the_warning_brings_back_what_was_destroyed(repo, setup, command):
    message, lost = destroy(repo, setup, command)
    assert "A copy is kept" in message

    if "old" in repo.git("branch"):  # The ignored file is tracked by now.
        shell(repo, "git rm -qf .env; git commit -qm untrack")
    for restore in restore_commands(message):
        shell(repo, restore)

    assert lost <= marks(repo.path).keys()


@pytest.mark.parametrize(("setup", "command"), WITHOUT_ONE_RESTORE)
def test_work_is_saved_even_where_its_loss_cannot_be_foreseen(repo, setup, command):
    _, lost = destroy(repo, setup, command)

    assert lost <= saved_marks(repo.path.parent)


@pytest.mark.parametrize(("setup", "command"), RENAMES_AND_DELETIONS + CHANGED_TYPE)
def test_after_a_restore_the_status_is_as_it_was(repo, setup, command):
    def state():
        return shell(repo, "git status --porcelain=v2 -uall --ignored; git diff HEAD").out

    shell(repo, setup)
    was, message = state(), before(repo, command)["additionalContext"]
    shell(repo, command)
    assert state() != was

    shell(repo, *restore_commands(message))

    assert state() == was


def test_a_worktree_of_a_bare_repository_is_saved_before_it_is_removed(repo, tmp_path):
    bare, command = repo.clone("bare.git", "--bare"), "git worktree remove --force ../w"
    shell(bare, "git worktree add -q ../w; w ../w/a.py")

    message = before(bare, command)["additionalContext"]
    shell(bare, command)
    shell(bare, *restore_commands(message))

    assert (tmp_path / "w/a.py").read_text() == "work 1\n"


def test_a_folder_that_cannot_be_told_is_not_taken_for_this_one(repo):
    shell(repo, "w a.py")

    said = before(repo, 'git -C "$(cat where)" reset --hard')["additionalContext"]

    assert "can't tell which folder this runs in" in said


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        (
            "git switch -qc x; w new a.py; git add .; git commit -qm x; git switch -q main; "
            "w a.py; git commit -qam y; git merge x || true",
            "git reset --hard",
        ),
        ("w a.py; git stash", "git stash pop && git restore b.txt"),
        ("w a.py; git stash", "git stash pop && git clean -fd"),
        ("w new", "git stash save -u wip && git clean -fd"),
        ("w src/.env .env", "git sparse-checkout set src"),
    ],
)
def test_a_command_that_destroys_no_work_is_not_warned_of(repo, reftable_git, setup, command):
    shell(repo, setup)

    assert before(repo, command) == {}


def test_a_restore_leaves_what_was_only_saved_in_case_unless_asked(repo, jouet):
    message, _ = destroy(repo, "w a.py b.txt", "git restore a.py")
    shell(repo, "git restore b.txt")
    id = restore_commands(message)[0].split()[-1]

    restored = jouet("snapshots", "restore", id, "--json").json
    assert (restored["written"], restored["not_restored"]) == (["a.py"], ["b.txt"])
    assert jouet("snapshots", "restore", id, "--all", "--json").json["written"] == ["b.txt"]


@pytest.mark.parametrize("command", ["git checkout -b x", "git stash list", "git clean -n"])
def test_a_command_that_can_discard_nothing_saves_nothing(repo, command):
    shell(repo, "w a.py new")

    assert before(repo, command) == {}
    assert not checkout(repo).private_store.exists()


@pytest.mark.parametrize(
    ("setup", "command", "env", "reason"),
    [
        ("head -c 2000000 /dev/zero >a.py", "git reset --hard", {}, "a.py would take"),
        ("head -c 2000000 /dev/zero >new", "git clean -f", {}, "new would take"),
        ("head -c 2000000 /dev/zero >a.py; git stash", "git stash drop", {}, "a.py would take"),
        ("git clone -q . nested; w nested/mine", "git clean -ffd", {}, "can't hold nested"),
        ("w a.py .git/jouet", "git checkout .", {}, "jouet"),
        ("w new", "git clean -fd", {"JOUET_SNAPSHOTS_TIMEOUT_MS": "1"}, "saving took more than"),
    ],
)
def test_a_command_is_stopped_if_its_work_cannot_be_saved(repo, setup, command, env, reason):
    shell(repo, setup)
    env = {"JOUET_SNAPSHOTS_MAX_MB": "1", **env}

    said = before(repo, command, **env)

    assert said["permissionDecision"] == "deny"
    assert reason in said["permissionDecisionReason"].partition("can't be saved first")[2]
    assert "A copy" not in said["permissionDecisionReason"]
    env["JOUET_RULES_ALLOWED"] = "discard-work"
    assert "permissionDecision" not in before(repo, f"JOUET_ALLOW=discard-work {command}", **env)


def test_ignored_files_that_do_not_fit_are_named_and_stop_nothing(repo):
    shell(repo, "w new; mkdir build; head -c 2000000 /dev/zero >build/out")

    said = before(repo, "git clean -fdx", JOUET_SNAPSHOTS_MAX_MB="1")["additionalContext"]

    assert "Not all of it was saved: build/out would take" in said
    assert "A copy of the rest is kept" in said


def test_work_that_is_slow_to_save_is_saved_once(repo, tmp_path):
    slow, calls = tmp_path / "bin/git", tmp_path / "calls"
    slow.parent.mkdir()
    slow.write_text(
        f'#!/bin/sh\ncase "$*" in *status*) echo >>{calls}; sleep 3.5;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    slow.chmod(0o755)
    Session(repo).before("true")
    listening_worker()
    shell(repo, "w new")

    env = {"PATH": f"{slow.parent}:{os.environ['PATH']}", "JOUET_UNDO": "0"}
    said = Session(repo, env=env).before("git clean -f")

    assert "A copy is kept" in said["additionalContext"]
    assert (calls.read_text(), len(checkout(repo).snapshots().list())) == ("\n", 1)


@pytest.mark.parametrize("how", ["variables", "core.worktree"])
def test_jouet_finds_a_worktree_whose_git_dir_is_elsewhere(tmp_path, jouet, how):
    files, git_dir = tmp_path / "files", Repo.init(tmp_path / "dotfiles.git", "--bare")
    files.mkdir()
    if how == "variables":
        os.environ.update(GIT_DIR=str(git_dir.path), GIT_WORK_TREE=str(files))
        cwd = files
    else:
        shell(git_dir, f"git config core.bare false; git config core.worktree {files}")
        cwd = tmp_path / "elsewhere"
        Repo(cwd).write({".git": f"gitdir: {git_dir.path}\n"})
    shell(cwd, f"echo old >{files}/rc; git add :/; git commit -qm rc; w {files}/rc")

    message = before(cwd, "git reset --hard")["additionalContext"]
    shell(cwd, "git reset --hard")
    shell(cwd, *restore_commands(message))

    assert (files / "rc").read_text() == "work 1\n"
    assert jouet("handoff", "--no-pr", "--json", cwd=cwd).json["handoff"]["worktree"] == str(files)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".jouet/config.toml", "<<<<<<< HEAD\n"),
        (".jouet/config.toml", "[snapshots]\nmax_mb = 'many'\n"),
        (".jouet/config.toml", b"\xff\xfe\x00"),
        ("../home/.config/jouet/config.toml", "enabled=True\n"),
        ("../home/.config/jouet/config.toml", "[handoff]\nkeep_days = -1\n"),
        ("../home/.config/jouet/config.local.toml", "[hooks\n"),
    ],
)
def test_saving_work_and_getting_it_back_need_no_settings(repo, jouet, file, text):
    repo.write({file: text})

    message, lost = destroy(repo, "w a.py", "git restore a.py")
    assert len(jouet("snapshots", "--json").json["snapshots"]) == 1
    shell(repo, *restore_commands(message))

    assert lost <= marks(repo.path).keys()


def test_the_warning_and_the_list_name_what_the_whole_line_destroys(repo, jouet):
    repo.commit({".gitignore": ".env\n"})
    repo.write({"README.md": "edited\n", "notes.txt": "n\n", ".env": "A=1\n"})

    told = str(Session(repo, env=NO_WORKER).before("git reset --hard && git clean -fd"))

    assert "uncommitted work in README.md, and `git clean` in notes.txt." in told
    id, *_, named, _ = jouet("snapshots", "list").out.split("\t")
    assert named == "README.md, notes.txt"
    repo.git("clean", "-fd")
    assert "Restored 1 file: notes.txt" in jouet("snapshots", "restore").out
    assert jouet("snapshots", "restore", id[:6], "--json").json["id"] == id
    assert id in jouet("snapshots", "drop", id[:4]).out
