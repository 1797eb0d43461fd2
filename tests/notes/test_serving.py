import os
import subprocess
import sys

import pytest

from jouet.notes import answer as block
from jouet.notes import serving, usage
from jouet.notes.usage_report import report
from tests.support.notes import CART, add_note, caller_in, sample_project
from tests.support.readonly import read_only
from tests.support.sandbox import BIN, run

ASKED = "why are cart totals rounded once in Cart.total"


@pytest.fixture
def note(repo):
    return add_note(sample_project(repo), answers=["Why are cart totals rounded once?"])


def orient(repo, request=ASKED, via="command", **options):
    return serving.orient(caller_in(repo), request, via=via, **options)


def break_total(repo):
    repo.write({"shop/cart.py": CART.replace("1 + tax_rate", "2 + tax_rate")})


def test_orient_gives_the_note_that_helps_or_nothing(note, jouet):
    (found,) = jouet("orient", *ASKED.split(), "--json").json["notes"]

    assert (found["id"], found["status"], found["kind"]) == (note.id, "fresh", "rule")
    assert (found["title"], found["body"]) == (note.title, note.body)
    assert note.body in jouet("orient", "-", stdin=b"\xef\xbb\xbf\xff " + ASKED.encode()).out
    assert jouet("orient", "bake a sourdough loaf").out == ""
    assert jouet("orient", "bake a sourdough loaf", "--json").json["notes"] == []
    assert jouet("orient", "-", stdin="a " * 2**20, code=4).out == ""


def test_only_a_person_is_told_why_orient_has_nothing(repo, note, jouet):
    ours, theirs = os.openpty()
    with open(ours), open(theirs) as terminal:
        asked = [BIN / "jouet", "orient", "bake a sourdough loaf"]
        done = subprocess.run(asked, cwd=repo, stdout=terminal, stderr=subprocess.PIPE, check=True)

    assert done.stderr == b"jouet: no note matches that\n"
    assert jouet("orient", "bake a sourdough loaf").err == ""


def test_a_budget_says_what_it_left_out(repo, note):
    answer = orient(repo, budget=20)

    assert answer.notes == ()
    assert f"1 note left out for the token budget: {note.id}" in block.render(answer)


def test_a_stale_note_is_withheld_wanted_and_found_by_lookup(repo, note, jouet):
    break_total(repo)

    assert orient(repo).miss == "only_stale"
    assert usage.demand(caller_in(repo))[note.id].wanted == 1
    shown = jouet("lookup", "rounded", "--kind", "rule").out
    assert "STALE" in shown and "shop/cart.py:Cart.total (changed)" in shown
    assert serving.lookup(caller_in(repo), "rounded", kind="howto").notes == ()


def test_a_note_follows_its_file_and_says_where(repo, note):
    repo.git("mv", "shop/cart.py", "shop/basket.py")

    assert "moved to shop/basket.py:Cart.total" in block.render(orient(repo, via="prompt"))


def test_an_archived_note_is_found_only_by_its_id(repo, note, jouet):
    jouet("notes", "archive", note.id)

    assert orient(repo).notes == serving.lookup(caller_in(repo), "rounded").notes == ()
    assert "ARCHIVED" in block.render(serving.lookup(caller_in(repo), note.id[:6]))
    assert serving.lookup(caller_in(repo), note.id[:2]).notes == ()


def test_a_lookup_says_when_it_passed_its_limit(repo, note):
    add_note(repo, "Cents are rounded half to even", "As banks do.", ["shop/cart.py:round_cents"])

    answer = serving.lookup(caller_in(repo), "rounded", limit=1)

    assert len(answer.notes) == 1
    assert "More notes match" in block.render(answer)


@pytest.mark.parametrize("text", ['" OR NEAR(* ^title: -', "\ud800\x00", ""])
def test_any_request_is_just_text(repo, note, text):
    assert orient(repo, text).notes == serving.lookup(caller_in(repo), text).notes == ()


def test_orient_loads_no_git_library(repo, note):
    done = run(sys.executable, "-X", "importtime", "-m", "jouet", "orient", ASKED, cwd=repo)

    assert note.id in done.out
    loaded = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert not loaded & {"dulwich", "jouet.store.checkout"}


def test_a_sandbox_that_cannot_write_still_gets_notes(repo, note, tmp_path):
    assert note.id in run(*read_only(tmp_path), BIN / "jouet", "orient", ASKED, cwd=repo).out


def test_usage_explains_each_miss_and_keeps_no_request(repo, note, jouet):
    orient(repo, via="prompt", session="one")
    orient(repo, via="prompt", session="one")
    orient(repo, "bake a sourdough loaf")
    orient(repo, "bake a sourdough loaf with a rounded crust and sesame seeds")
    orient(repo, budget=1)
    break_total(repo)
    orient(repo)
    (journal,) = (repo.git_dir / "jouet/notes-usage").iterdir()
    journal.write_text(journal.read_text() + '{"kind":"serving","at":"x"}\n{"torn')

    found = jouet("notes", "usage", "--json").json

    assert (found["requests"], found["hits"], found["hit_rate"]) == (6, 1, 0.167)
    reasons = ("already_served", "no_match", "below_gate", "over_budget", "only_stale")
    assert found["misses"] == dict.fromkeys(reasons, 1)
    tally = {"id": note.id, "title": note.title, "times": 1}
    assert found["most_served"] == found["most_wanted"] == [tally]
    assert "sourdough" not in journal.read_text()
    assert usage.served_in(caller_in(repo), "one") == [note.id]
    assert "saving" not in jouet("notes", "usage").out


def test_usage_gives_what_was_served_and_claims_no_saving(repo, note):
    caller = caller_in(repo)
    spent = sum(block.tokens(orient(repo, session=id)) for id in ("one", "one", "two"))

    assert report(caller, 1).served_tokens == spent > 0
    later = caller.clock() + 2 * 86400
    caller.clock = lambda: later
    assert (report(caller, 1).requests, report(caller, 3).requests) == (0, 3)
