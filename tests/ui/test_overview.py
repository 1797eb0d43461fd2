"""Handoffs and wind notes on the page."""

import shutil

from jouet.wind.notebook import Notebook
from tests.support.hooks import NO_WORKER, Session
from tests.support.notes import caller_in
from tests.ui.conftest import words
from tests.ui.scenes import handoff, wind_note


def test_each_worktree_is_compared_with_its_own_newest_handoff(page, repo):
    feature, removed = repo.add_worktree("feature"), repo.add_worktree("removed")
    handoff(repo)
    handoff(feature, "An older note")
    handoff(feature, "Halfway through")
    handoff(removed)
    feature.commit({"new.py": ""})
    repo.remove_worktree(removed)

    seen = words(page.get("overview"))

    assert "main no drift" in seen
    assert "feature drifted" in seen
    assert "removed worktree is gone" in seen
    assert "Halfway through" in seen
    assert "An older note" not in seen
    assert "and 1 earlier" in seen


def test_another_repository_at_a_handoffs_path_is_left_alone(page, repo):
    feature = repo.add_worktree("feature")
    handoff(feature)
    shutil.rmtree(feature.path)
    repo.clone("feature")

    assert "feature worktree is gone" in words(page.get("overview"))


def test_handoffs_that_cannot_be_read_do_not_hide_the_wind_notes(page, repo):
    wind_note(repo)
    repo.git("update-ref", "refs/jouet/handoffs", "HEAD")

    seen = page.get("overview")

    assert 'role="alert"' in seen.text
    assert "pip failed 5 times" in words(seen)


def test_other_projects_notes_need_all(open_page, repo):
    wind_note(repo, repository="/elsewhere")

    assert "No notes are pending" in words(open_page(repo).get("overview"))
    assert "pip failed" in words(open_page(repo, everywhere=True).get("overview"))


def test_a_note_that_changed_since_its_preview_is_not_adopted(page, repo):
    wind_note(repo, "memory")
    Notebook(caller_in(repo)).decide("m1", "dismissed")

    refused = page.post("overview/m1/adopt", data={"revision": "0"})

    assert refused.status_code == 409
    assert Notebook(caller_in(repo)).get("m1").state == "dismissed"


def test_a_features_error_is_shown_with_its_hint(page):
    missing = page.post("overview/n9/dismiss")

    assert missing.status_code == 404
    assert "There is no note n9. jouet wind --all lists them." in words(missing)


def test_a_review_names_the_command_that_starts_it(page, repo):
    wind_note(repo, "review")

    seen = page.get("overview/r1")

    assert "jouet wind review session-1" in words(seen)
    assert ">Adopt<" not in seen.text


def test_a_moved_worktree_shows_what_pickup_says_there(page, repo, jouet):
    feature, moved = repo.add_worktree("feature"), repo.path.with_name("moved")
    feature.write({"draft.py": "x = 1\n"})
    jouet("handoff", "--note", "Halfway through", "--with-changes", cwd=feature)
    feature.commit()
    Session(feature, env=NO_WORKER).hook("session-end")
    repo.git("worktree", "move", feature.path, moved)

    seen = words(page.get("overview"))

    assert "worktree is gone" not in seen
    assert "This note is carried over from handoff" in seen
    picked = jouet("pickup", "--json", cwd=moved, code=1).json
    assert all(line.replace("`", "") in seen for line in picked.get("see_also", ()))
    assert picked["handoff"]["id"] in seen


def test_a_task_is_not_offered_without_mise(page, repo):
    wind_note(repo, "task")

    assert "No notes are pending" in words(page.get("overview"))
