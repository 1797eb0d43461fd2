import os
import re
import shutil
import time
from pathlib import Path

import pytest

from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.rules import script
from jouet.rules.verdict import Case
from jouet.shell import parse, reread
from jouet.snapshots import store
from jouet.snapshots.line_losses import Survey
from jouet.store.checkout import Checkout
from tests.support.sandbox import PROJECT, run

SOURCE = (PROJECT / "jouet/rules/builtin/discard-work.lua").read_text()
DAY = 86400


def caller(cwd, later=0):
    return Caller(Path(cwd), dict(os.environ), os.getpid(), lambda: time.time() + later)


def warning(cwd, text, *, live=True, later=0, given=None):
    line = parse(text)
    case = Case(caller(cwd, later), Call("shell", command=text), line, live)
    answer = script.run(
        SOURCE, name="discard-work", case=case, commands=line.commands, trusted=True, given=given
    )
    assert answer.fault is None
    return answer.message


def id_in(message):
    return re.search(r"jouet snapshots restore (\w+)", message)[1]


def saved(repo):
    return list(Checkout.of(caller(repo)).snapshots().list())


def work_in(repo):
    """The paths of the marked contents that the files, the index and the stash hold."""
    files = [p for p in repo.path.rglob("*") if p.is_file() and ".git" not in p.parts]
    texts = [path.read_text() for path in files]
    texts.append(repo.git("grep", "--cached", "-h", "work in", code=None))
    texts.append(repo.git("grep", "-h", "work in", "stash", "stash^2", "--", code=None))
    texts.append(repo.git("grep", "-h", "work in", "stash^3", "--", code=None))
    return set(re.findall(r"(\w+) work in (.+)", "\n".join(texts)))


@pytest.fixture
def busy(repo):
    """Work of every kind. Each content names its path, so that its loss can be seen."""

    def write(version, *paths):
        repo.write({path: f"{version} work in {path}\n" for path in paths})

    tracked = dict.fromkeys(["edited", "staged", "both", "gone", "src/edited.py"], "old\n")
    repo.commit({".gitignore": "*.log\nbuild/\n", **tracked})
    repo.git("switch", "-c", "other")
    repo.commit({"theirs": "other\n", "staged": "other\n"})
    repo.git("switch", "main")
    write("staged", "staged", "both", "added")
    repo.git("add", ".")
    write("unstaged", "edited", "both", "src/edited.py", "intended", "theirs", "loose", "né w")
    write("unstaged", "src/loose.py", "new/deep/file", "debug.log", "build/out", "new/x.log")
    repo.git("add", "--intent-to-add", "intended")
    (repo / "gone").unlink()
    return repo


@pytest.mark.parametrize(
    "text",
    [
        *("git reset --hard", "git reset --har other", "git reset", "git reset HEAD both"),
        *("git reset --soft HEAD~", "git reset -- edited", "git reset staged"),
        *("git checkout .", "git checkout -- edited", "git checkout gone", "git checkout staged"),
        *("git checkout HEAD -- .", "git checkout other theirs", "git checkout other -- src"),
        *("git checkout -f", "git checkout -f other", "git checkout -fb new", "git checkout -b x"),
        *("git checkout other", "git checkout -f edited", "git checkout -- '*.py'"),
        *("git switch -f other", "git switch --discard-changes main", "git switch -c x"),
        *("git restore .", "git restore --staged .", "git restore -SW .", "git restore README.md"),
        *("git restore -s other staged theirs", "git restore . ':!edited'"),
        *("cd src && git restore .", "git -C src checkout -- ../edited", "cd src; git clean -f"),
        *("git clean -f", "git clean -fd", "git clean -fdx", "git clean -fX", "git clean -fdX"),
        *("git clean -fd -e loose", "git clean -f new", "git clean -fdn", "git clean -d"),
        *("git rm -f edited staged", "git rm -rf src", "git rm --cached -f both staged"),
        *("git rm edited", "git read-tree --reset -u HEAD", "git checkout-index -f edited"),
        *("cd nowhere && git reset --hard", "git restore ../outside"),
        "git rm -q --cached intended -f; git stash -u && git clean -fdx",
        *("git restore --staged staged && git restore staged", "git reset && git restore src"),
        *("git reset HEAD staged && git checkout -- staged", "git add -A && git reset --hard"),
        *("git reset staged && git restore edited", "git add -f debug.log; git reset --hard"),
        *("git rm --cached added && git clean -f", "git reset && git clean -fd"),
        *("git reset && git checkout . && git clean -fd", "git add loose && git rm -f loose"),
        *("git mv edited moved && git rm -f moved", "git add -u && git reset --hard"),
        "git add loose && git commit --no-such-flag; git reset --hard",
        "git reset && git stash && git clean -fd",
        *("cd nowhere; git reset --hard", "cd nowhere; git restore edited"),
        *("cd src; cd nowhere; git clean -f", "mkdir made && cd made && git reset --hard"),
        *("git -C nowhere reset --hard", "git merge --abort", "git add loose; git am --skip"),
    ],
)
def test_the_loss_foreseen_is_what_git_destroys(busy, text):
    before = work_in(busy)
    commands = parse(text).commands
    survey = Survey(caller(busy), commands)
    foreseen = {path for c in commands for loss in survey.losses(c) for path in loss.paths}
    assert bool(warning(busy, text, live=False)) == bool(foreseen)

    run("sh", "-c", text, cwd=busy, code=None)

    assert foreseen == {path for _, path in before - work_in(busy)}
    assert saved(busy) == []


@pytest.mark.parametrize(
    "text",
    ["git reset && git checkout .", "git rm --cached intended -f; git stash && git reset --hard"],
)
def test_a_file_that_may_still_be_tracked_is_saved_to_be_safe(busy, text):
    before = work_in(busy)

    warning(busy, text)
    run("sh", "-c", text, cwd=busy)

    assert {*saved(busy)[0].at_risk} - {"gone"} == {
        "intended",
        *(p for _, p in before - work_in(busy)),
    }


def test_one_snapshot_brings_back_all_that_a_line_destroys(busy):
    text = "git reset --hard && git clean -fdx -e hunter2"
    before = work_in(busy)

    message = warning(busy, text)
    run("sh", "-c", text, cwd=busy)
    assert work_in(busy) == set()
    store.restore(Checkout.of(caller(busy)), id_in(message))

    assert work_in(busy) == before
    assert [one.label for one in saved(busy)] == ["before git reset, git clean"]


@pytest.mark.parametrize(
    "text", ['git restore "$F"', "ls | xargs git checkout --", 'cd "$D" && git restore app.py']
)
def test_a_path_that_cannot_be_read_may_be_any(repo, text):
    assert warning(repo, text) is None
    repo.write({"src/app.py": "edited\n"})
    assert "src/app.py" in warning(repo, text)


def test_a_conflict_is_work_only_once_it_is_edited(repo, reftable_git):
    repo.git("switch", "-c", "other")
    repo.commit({"README.md": "theirs\n"})
    repo.git("switch", "main")
    repo.commit({"README.md": "ours\n"})
    repo.git("merge", "other", code=1)

    assert warning(repo, "git checkout --theirs README.md") is None
    repo.write({"README.md": "resolved by hand\n"})
    assert "README.md" in warning(repo, "git checkout --theirs README.md")


def test_a_removed_worktrees_work_is_restored_in_another(repo):
    feature = repo.add_worktree("feature")
    assert warning(repo, "git worktree remove --force ../feature") is None
    feature.write({"new.txt": "mine\n"})

    message = warning(repo, "git worktree remove -f feature")
    repo.remove_worktree(feature)
    store.restore(Checkout.of(caller(repo)), id_in(message))

    assert (repo / "new.txt").read_text() == "mine\n"
    assert "cd " not in message


def test_work_in_another_repository_is_restored_there(repo):
    other = repo.clone("other")
    other.write({"README.md": "edited\n"})

    assert f"`cd {other.path} && jouet snapshots" in warning(repo, "git -C ../other reset --hard")
    assert (len(saved(other)), saved(repo)) == (1, [])


def test_the_same_work_is_saved_once_and_old_snapshots_expire(repo):
    repo.write({"README.md": "edited\n"})
    first = id_in(warning(repo, "git restore ."))
    assert id_in(warning(repo, "git restore .", later=60)) == first
    repo.write({"README.md": "edited again\n"})
    second = id_in(warning(repo, "git restore .", later=120))
    assert [one.id for one in saved(repo)] == [second, first]

    last = id_in(warning(repo, "git restore .", later=15 * DAY))

    assert [one.id for one in saved(repo)] == [last]


def test_the_largest_files_are_left_out_until_the_rest_fits(repo):
    os.environ["JOUET_SNAPSHOTS_MAX_MB"] = "1"
    repo.commit({".gitignore": ".env\nlog\ndeps/\n"})
    sizes = {"huge": 2_000_000, "big": 700_000, "fair": 600_000, "log": 500_000, ".env": 9}
    repo.write({name: "x" * size for name, size in sizes.items()})
    repo.write({f"deps/{n}": "" for n in range(1001)})

    message = warning(repo, "git clean -fdx")

    assert "huge, big, log would take" in message
    assert "too many ignored files are in deps" in message
    assert [one.paths for one in saved(repo)] == [(".env", "fair")]


@pytest.mark.parametrize("first", ["git reset --hard", "git stash", "git restore .gitignore"])
def test_a_file_that_the_line_stops_ignoring_is_saved(repo, first):
    repo.commit({".gitignore": "*.log\n"})
    repo.write({".gitignore": "*.log\n.env\n", ".env": "mine\n"})
    text = f"{first} && git clean -fd"

    message = warning(repo, text)
    run("sh", "-c", text, cwd=repo)
    assert not (repo / ".env").exists()
    store.restore(Checkout.of(caller(repo)), id_in(message))

    assert (repo / ".env").read_text() == "mine\n"


@pytest.mark.parametrize(
    ("first", "lost"),
    [
        ("git add -A && git commit -m x", set()),
        ("git add . && git commit -m x", set()),
        ("git commit -am x", {"new"}),
        ("git add new && git commit -m x", {"README.md"}),
        ("git add -A && git reset new && git commit -m x", {"new"}),
        ("F=new; git add $F && git commit -m x", {"README.md"}),
    ],
)
def test_what_the_line_commits_first_is_safe(repo, first, lost):
    repo.write({"README.md": "my work in README.md\n", "new": "my work in new\n"})
    text, before = f"{first} && git reset --hard && git clean -f", work_in(repo)

    assert bool(warning(repo, text)) == bool(lost)
    run("sh", "-c", text, cwd=repo)

    assert {path for _, path in before - work_in(repo)} == lost
    assert lost <= {path for one in saved(repo) for path in one.paths}


def test_a_folder_that_cannot_be_read_may_be_another_worktree(repo):
    feature = repo.add_worktree("feature")
    feature.write({"README.md": "mine\n"})
    text = 'W=../feature; git -C "$W" reset --hard'

    message = warning(repo, text)
    run("sh", "-c", text, cwd=repo)

    assert f"`cd {feature.path} && jouet snapshots" in message
    assert store.restore(Checkout.of(caller(feature)), id_in(message)).written == ("README.md",)


def test_build_output_and_nested_repositories_do_not_cost_the_rest_its_copy(repo):
    os.environ["JOUET_SNAPSHOTS_MAX_MB"] = "1"
    repo.commit({".gitignore": "build/\n"})
    shutil.move(repo.clone("nested").path, repo.path)
    repo.write({"build/out": "x" * 2_000_000, "notes.txt": "mine\n"})

    message = warning(repo, "git clean -ffdx")

    assert "build/out would take" in message
    assert "can't hold nested" in message
    assert [one.paths for one in saved(repo)] == [("notes.txt",)]


def test_a_command_that_a_rule_reads_its_own_way_loses_the_same(repo):
    repo.write({"README.md": "edited\n"})
    commands = parse("git reset --hard").commands

    [loss] = Survey(caller(repo), commands).losses(reread(commands[0], ("--reason",)))

    assert loss.paths == {"README.md"}


def test_an_example_runs_no_git(repo):
    repo.write({"README.md": "edited\n"})
    os.environ["PATH"] = ""

    assert warning(repo, "git reset --hard", given={}) is None
    assert "src/a.py." in warning(repo, "git restore src", given={"uncommitted": ["src/a.py", "b"]})


def stop_in_a_conflict(repo, operation):
    repo.commit({"aside": "old\n", "staged": "old\n"})
    repo.git("switch", "-c", "other")
    repo.commit({"README.md": "theirs\n", "merged": "theirs\n"})
    repo.git("switch", "main")
    repo.commit({"README.md": "ours\n"})
    repo.git(operation, "other", code=1)


@pytest.mark.parametrize(
    ("operation", "text"),
    [
        ("merge", "git merge --abort"),
        ("merge", "git reset --merge"),
        ("merge", "git add aside && git merge --abort"),
        ("cherry-pick", "git cherry-pick --skip"),
        ("rebase", "git rebase --abort"),
    ],
)
def test_giving_up_an_operation_saves_what_was_done_by_hand(repo, operation, text):
    stop_in_a_conflict(repo, operation)
    assert warning(repo, text) is None
    repo.write({path: f"some work in {path}\n" for path in ("README.md", "aside", "staged")})
    repo.git("add", "staged")
    before, message = work_in(repo), warning(repo, text)

    run("sh", "-c", text, cwd=repo)

    lost = sorted(path for _, path in before - work_in(repo))
    assert f"work in {', '.join(lost)}. " in message
    assert sorted(saved(repo)[0].at_risk) == lost
    if operation != "rebase":  # Its abort moves HEAD, so the resolution would be a conflict again.
        store.restore(Checkout.of(caller(repo)), id_in(message))
        assert work_in(repo) == before
