import os
import time

import gitstate
from jouet.base.caller import Caller
from jouet.handoff.store import KEPT_PER_BRANCH
from jouet.handoff.write import Request, hand_off
from jouet.store.checkout import Checkout
from tests.support.readonly import read_only
from tests.support.sandbox import run

DAY = 86400


def hand_off_at(repo, moment, **request):
    caller = Caller(repo.path, dict(os.environ), os.getpid(), clock=lambda: moment)
    return hand_off(Checkout.of(caller), Request(**request)).handoff.id


def ids(jouet):
    return [row["id"] for row in jouet("handoff", "--list", "--json").json.get("handoffs", [])]


def test_a_handoff_outlives_its_worktree(repo, jouet, drift):
    feature = repo.add_worktree("feature")
    jouet("handoff", "--no-pr", cwd=feature)
    repo.remove_worktree(feature)
    elsewhere = repo.add_worktree("feature", at="elsewhere")

    assert list(drift(cwd=elsewhere)) == ["worktree"]
    assert "the newest for feature" in jouet("pickup", cwd=elsewhere, code=1).out
    assert "--list" in jouet("pickup", code=3).err


def test_any_handoff_can_be_read_by_id_branch_or_path(repo, jouet):
    feature = repo.add_worktree("feature", at="work")
    older = jouet("handoff", "--json", cwd=feature).json["handoff"]["id"]
    newer = jouet("handoff", "--json", cwd=feature).json["handoff"]["id"]
    jouet("handoff")

    def picked(source):
        return jouet("pickup", "--from", source, "--json", code=1).json["handoff"]["id"]

    assert picked(older[:5]) == older
    assert picked("feature") == picked("../work/src") == newer
    repo.remove_worktree(feature)
    assert picked(feature.path) == newer
    assert ids(jouet)[1:] == [newer, older]
    jouet("pickup", "--from", "nothing", code=3)


def test_forgetting_removes_the_record_its_file_and_its_changes(repo, jouet):
    repo.write({"new.txt": "work"})
    id = jouet("handoff", "--with-changes", "--json").json["handoff"]["id"]

    jouet("handoff", "--forget", id, cwd=repo.add_worktree("other"))

    assert ids(jouet) == []
    assert repo.git("for-each-ref", "refs/jouet/snapshots") == ""
    jouet("pickup", code=3)
    jouet("handoff", "--forget", id, code=3)


def test_old_handoffs_expire_with_their_changes(repo, jouet):
    repo.write({"new.txt": "work"})
    hand_off_at(repo, time.time() - 31 * DAY, with_changes=True)
    kept = hand_off_at(repo, time.time() - 29 * DAY)

    assert "Removed 1 old handoff." in jouet("handoff").out
    assert ids(jouet)[1:] == [kept]
    assert repo.git("for-each-ref", "refs/jouet/snapshots") == ""


def test_many_plain_handoffs_never_push_out_a_note(repo, jouet):
    noted = hand_off_at(repo, time.time(), note="the plan")
    plain = [hand_off_at(repo, time.time()) for _ in range(KEPT_PER_BRANCH + 2)]

    assert ids(jouet) == [*reversed(plain[2:]), noted]


def test_a_damaged_record_is_named_and_the_rest_are_read(repo, jouet):
    good = jouet("handoff", "--json").json["handoff"]["id"]
    records = gitstate.Collection(gitstate.Repository.find(repo), "refs/jouet/handoffs", dict)
    records.update(lambda _: {"deadbeef": {"branch": 7}}, "Damage")

    assert "record deadbeef is damaged" in jouet("handoff", "--list").err
    assert ids(jouet) == [good]
    assert "deadbeef" in jouet("pickup", "--from", "deadbeef", code=4).err
    jouet("handoff", "--forget", "deadbeef")
    assert jouet("handoff").err == ""


def test_a_read_only_git_dir_names_the_way_round(repo, jouet, tmp_path):
    jouet("handoff")
    sandboxed = [*read_only(repo.git_dir), "jouet"]

    assert "-o FILE" in run(*sandboxed, "handoff", cwd=repo, code=4).err
    run(*sandboxed, "handoff", "-o", tmp_path / "handoff.md", cwd=repo)
    run(*sandboxed, "pickup", tmp_path / "handoff.md", cwd=repo)
    run(*sandboxed, "pickup", "--from", "main", cwd=repo)


def test_outside_a_repository(jouet, home):
    assert "is not in a git repository" in jouet("handoff", cwd=home, code=4).err
    assert "is not in a git repository" in jouet("pickup", cwd=home, code=4).err


def test_saved_changes_are_kept_as_long_as_was_promised(repo, jouet):
    repo.write({"new.txt": "work"})
    env = {"JOUET_HANDOFF_KEEP_DAYS": "365"}
    id = jouet("handoff", "--with-changes", "--json", env=env).json["handoff"]["id"]

    hand_off_at(repo, time.time() + 40 * DAY)

    assert id in ids(jouet)
