"""Notes that are typed as a sentence, and decisions that name no code."""

import re

from jouet.notes import adding, editing, serving
from jouet.notes.answer import render
from tests.support.notes import caller_in, checkout_of, sample_project

DECISION = "We chose Postgres over MySQL for the billing database."


def test_a_decision_is_served_with_its_date_and_is_never_fresh(repo, jouet):
    [added] = jouet("notes", "add", "--text", DECISION, "--json").json["notes"]

    served = render(serving.orient(caller_in(repo), "Postgres or MySQL for billing?", via="prompt"))

    assert re.search(r"DECIDED \d{4}-\d\d-\d\d", served) and served.count(DECISION) == 1
    for command in (("check", "--strict"), ("list",), ("confirm", added["id"])):
        assert jouet("notes", *command, "--json").json["notes"][0]["status"] == "dated"


def test_a_decision_can_be_edited_exported_and_added_again(repo, jouet):
    checkout = checkout_of(repo)
    [(note, _)] = adding.add(checkout, adding.of_text(DECISION))
    editing.edit(checkout, note, {"body": "It has transactional schema changes."})

    [(again, outcome)] = adding.add(checkout, adding.read(jouet("notes", "export").out))

    assert (again.body, outcome) == ("It has transactional schema changes.", "unchanged")


def test_a_sentence_that_names_code_rests_on_it(repo):
    sample_project(repo)

    [(note, _)] = adding.add(checkout_of(repo), adding.of_text("shop/cart.py:Cart.total rounds."))

    assert [dep.pointer for dep in note.deps] == ["shop/cart.py:Cart.total"]


def test_text_must_be_given_once_and_not_be_blank(jouet):
    assert "either FILE or --text" in jouet("notes", "add", "-", "--text", "x", code=2).err
    assert "--text is empty" in jouet("notes", "add", "--text", " ", code=4).err
