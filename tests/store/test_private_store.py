"""No git command of the user's shows, sends or costs what jouet keeps in its private store."""

import json
import os
import shutil
import stat

import pytest

from jouet.base.places import PRIVATE_STORE
from tests.faults.writers import WRITERS
from tests.promises.user import User
from tests.support.hooks import NO_WORKER, Session, eventually
from tests.support.notes import sample_project, typed_note
from tests.support.repos import Repo
from tests.support.work import checkout, restore_commands, shell

PRIVATE = "words that only the snapshot has"
EVERY_OBJECT = "git cat-file --batch-all-objects --batch"


@pytest.fixture
def user(repo, tmp_path):
    return User(tmp_path)


@pytest.fixture
def remembering(user):
    sample_project(user.repo)
    user("notes add -", json.dumps(typed_note("Totals", "They are rounded once.")))
    user("handoff --no-pr --note 'Tax is next.'")
    return user


@pytest.fixture
def store(repo):
    return Repo(repo.git_dir / PRIVATE_STORE)


def discard(repo, command="git reset --hard"):
    """Run it behind the hook, and return the id of the snapshot."""
    said = Session(repo, env=NO_WORKER).before(command)
    shell(repo, command)
    (restore,) = restore_commands(said.get("additionalContext", "")) or pytest.fail(str(said))
    return restore.split()[-1]


@pytest.mark.parametrize(
    "command",
    [
        f"git push -q --mirror ../hub; cd ../hub; {EVERY_OBJECT}",
        f"git push -q ../hub 'refs/*:refs/*'; cd ../hub; {EVERY_OBJECT}",
        f"git clone -q --mirror . ../copy; cd ../copy; {EVERY_OBJECT}",
        f"git bundle create -q ../all --all; cd ../hub; git bundle unbundle ../all; {EVERY_OBJECT}",
        "git log --all --reflog -p",
        "git fast-export --all",
        EVERY_OBJECT,
    ],
)
def test_no_git_command_sends_or_shows_a_snapshot(repo, user, tmp_path, command):
    Repo.init(tmp_path / "hub", "--bare")
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": PRIVATE, "draft.txt": PRIVATE + " too"})
    user("handoff --no-pr --with-changes")
    id = discard(repo, "git clean -fdx")
    user(f"snapshots restore {id}")

    shown = shell(repo, command).out

    assert "hello" in shown
    assert PRIVATE not in shown
    assert (repo / ".env").read_text() == PRIVATE


def test_only_its_owner_can_read_the_store(remembering, store):
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "command",
    [
        "git clone -q . ../other; git fetch -q -u --prune ../other '+refs/*:refs/*'",
        "git filter-repo --force --path README.md",
        "git filter-repo --force --to-subdirectory-filter lib",
        "git filter-branch -f --index-filter 'git rm -rq --cached .' -- --all",
        "git for-each-ref --format='delete %(refname)' refs/jouet | git update-ref --stdin",
        "git clone -q . ../other; git -C ../other push --prune origin 'refs/jouet/*:refs/jouet/*'",
        "git update-ref refs/jouet/notes HEAD; git update-ref refs/jouet/handoffs HEAD",
        "rm -r .git/refs/jouet",
    ],
)
def test_state_that_a_git_command_destroys_comes_back(repo, remembering, jouet, command):
    had = remembering("state export")["collections"]
    os.environ["FILTER_BRANCH_SQUELCH_WARNING"] = "1"
    shell(repo, f"{command}; git reflog expire --expire=now --all; git gc -q --prune=now")

    first = jouet("state", "export", "--json")

    assert first.json["collections"] == had
    assert "refs/jouet/handoffs, refs/jouet/notes, and jouet has brought back" in first.err
    assert jouet("pickup", "--json", code=None).err == ""
    remembering("handoff --no-pr")
    repo.fsck()


def test_a_text_that_was_replaced_throughout_the_history_stays_out(repo, remembering, store):
    repo.write({"../replace": "rounded==>hidden"})
    shell(repo, "git filter-repo --force --replace-text ../replace")

    assert "They are hidden once." in remembering.text("notes export")
    assert "rounded" not in shell(store, EVERY_OBJECT).out + shell(repo, EVERY_OBJECT).out


@pytest.mark.parametrize("packing", ["true", "git pack-refs --all"])
def test_snapshots_leave_the_projects_refs_as_a_session_starts(repo, user, packing):
    WRITERS["move"]().prepare(repo, "old")
    shell(repo, packing)

    user.hook("session-start")

    assert repo.git("for-each-ref", "refs/jouet/snapshots") == ""
    assert [one["label"] for one in user("snapshots")["snapshots"]] == ["old"]


def test_erasing_a_record_erases_its_spare_copy(remembering, store):
    assert "rounded once" in shell(store, EVERY_OBJECT).out
    (note,) = remembering("notes list")["notes"]

    remembering(f"notes rm {note['id']}")
    remembering("state compact --yes")

    assert "rounded once" not in shell(store, EVERY_OBJECT).out
    assert "Tax is next." in shell(store, EVERY_OBJECT).out


def test_dropping_a_snapshot_erases_it(repo, user, store):
    repo.write({"README.md": PRIVATE})

    user(f"snapshots drop {discard(repo)}")

    assert PRIVATE not in shell(store, EVERY_OBJECT).out


def test_after_a_purge_nothing_comes_back(repo, remembering, store):
    remembering("state purge --yes")

    assert remembering("state export").get("collections", {}) == {}
    assert not store.path.exists()


def test_a_restore_can_merge_after_its_base_is_gone_from_the_project(repo, user):
    poem = "".join(f"line {n}\n" for n in range(9))
    repo.commit({"poem": poem})
    repo.write({"poem": poem.replace("line 0", "mine")})
    id = discard(repo)
    repo.write({"poem": poem.replace("line 8", "amended")})
    shell(repo, "git commit -qa --amend -m x; git reflog expire --expire=now --all")
    shell(repo, "git gc -q --prune=now")

    assert user(f"snapshots restore {id}")["merged"] == ["poem"]
    assert (repo / "poem").read_text() == poem.replace("line 0", "mine").replace(
        "line 8", "amended"
    )


def test_the_store_packs_itself(repo, user, store, jouet):
    for n in range(22):
        repo.write({f"d/{name}": f"{n} {name}" for name in range(120)})
        user("handoff --no-pr --with-changes")
    jouet("snapshots")

    eventually(lambda: not checkout(repo).private_store.needs_packing())

    assert len(user("snapshots")["snapshots"]) >= 1
    assert checkout(repo).private_store.damage() is None


def truncate_objects(folder):
    for path in filter(lambda path: path.is_file(), (folder / "objects").rglob("*")):
        path.chmod(0o600)
        path.write_bytes(path.read_bytes()[:20])


def spoil_refs(folder):
    for path in filter(lambda path: path.is_file(), (folder / "refs").rglob("*")):
        path.write_bytes(b"\0" * 41)


DAMAGE = {
    "objects cut short": truncate_objects,
    "objects gone": lambda folder: shutil.rmtree(folder / "objects"),
    "refs of zeros": spoil_refs,
    "no HEAD": lambda folder: (folder / "HEAD").unlink(),
    "a broken config": lambda folder: (folder / "config").write_text("[core"),
    "a file in its place": lambda folder: shutil.rmtree(folder) or folder.write_text(""),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_named_and_blocks_nothing(repo, remembering, store, damage):
    repo.write({"README.md": "earlier\n"})
    discard(repo)
    DAMAGE[damage](store.path)

    repo.commit({"more": "more\n"})
    repo.fsck()
    assert "jouet state repair" in remembering.text("doctor", code=1)
    assert remembering("handoff --no-pr --note Later")["handoff"]["note"] == "Later"
    repo.write({"README.md": PRIVATE})
    remembering(f"snapshots restore {discard(repo)}")
    assert (repo / "README.md").read_text() == PRIVATE

    remembering("state repair")
    assert checkout(repo).private_store.damage() is None
    shutil.rmtree(repo.git_dir / "refs/jouet")
    assert "rounded once" in remembering.text("notes export")
