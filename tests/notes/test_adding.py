import json

import pytest
from msgspec.structs import replace

from jouet.base.errors import Precondition
from jouet.notes import adding, archive, editing, links, store
from jouet.notes.editing import confirm
from tests.support.notes import CART, add_note, add_notes, checkout_of, sample_project, typed_note

ONE, TWO = typed_note("One"), typed_note("Two")


@pytest.fixture
def checkout(repo):
    return checkout_of(sample_project(repo))


def test_notes_read_the_same_however_they_were_saved(tmp_path):
    saved = [
        f"{json.dumps(ONE)}\n{json.dumps(TWO)}",
        f"\ufeff\r\n{json.dumps(ONE)}\r\n\r\n{json.dumps(TWO)}\r\n",
        json.dumps([ONE, TWO], indent=2),
        json.dumps(ONE, indent=2) + "\n" + json.dumps(TWO, indent=2),
    ]
    file = tmp_path / "notes.json"
    for text in saved:
        file.write_bytes(text.encode())
        assert [entry.note.title for entry in adding.read(adding.text_of(file))] == ["One", "Two"]


def test_a_bad_line_is_named_and_none_is_stored(checkout):
    bad = {
        json.dumps(typed_note(deps=["gone.py"])): "line 3: deps[0]: there is no file gone.py",
        '{"kind": "rule", "body": "b"}': "line 3: title: is missing",
        json.dumps(typed_note(deps=[{"path": 1}])): "line 3: deps[0].path: expected `str`",
        json.dumps([TWO, 7]): "line 3, note 2: note: expected `object`",
        '{"kind": "rule",': "line 3: not valid JSON",
        "[" * 100_000: "line 3: the JSON is too deep",
    }
    for line, said in bad.items():
        with pytest.raises(Precondition) as refused:
            adding.add(checkout, adding.read(f"{json.dumps(ONE)}\n\n{line}\n"))
        assert refused.value.message.startswith(said)
    assert store.read(checkout) == {}


def test_adding_notes_again_changes_nothing(repo, checkout):
    first = add_notes(repo, [ONE, TWO, ONE])
    tip = repo.git("rev-parse", "refs/jouet/notes")

    assert add_notes(repo, [ONE, TWO, ONE]) == first
    assert len(store.read(checkout)) == 2
    assert repo.git("rev-parse", "refs/jouet/notes") == tip


def test_a_chosen_id_does_not_overwrite_another_note(repo, checkout):
    add_note(repo, "One", id="totals")
    with pytest.raises(Precondition, match="line 1: id: another note is totals"):
        add_note(repo, "Two", id="totals")


def test_an_export_comes_back_whole_although_the_code_has_moved_on(repo, checkout, jouet):
    added = jouet("notes", "add", "-", "--json", stdin=json.dumps([ONE, TWO])).json["notes"]
    one, two = (note["id"] for note in added)
    editing.edit(checkout, store.get(checkout, one), {"body": "Rounded last, à la caisse."})
    repo.write({"shop/cart.py": CART.replace("1 + tax", "2 + tax")})
    confirm(checkout, [one])
    archive.archive(checkout, [two], "a duplicate")
    exported = jouet("notes", "export").out
    clone = repo.clone("clone")
    clone.git("rm", "shop/cart.py")

    there = checkout_of(clone)
    outcomes = [added.outcome for _ in "12" for added in adding.add(there, adding.read(exported))]

    assert outcomes == ["added", "added", "unchanged", "unchanged"]
    assert store.read(there) == store.read(checkout)
    assert len(store.get(there, one).deps[0].hashes) == 2
    with pytest.raises(Precondition, match=r"line 1: deps\[0\]: ../cart.py is outside"):
        adding.add(there, adding.read(exported.replace("shop/", "../")))

    adding.add(there, adding.read(exported.replace("Rounded last", "Rounded at the end")))
    corrected = store.get(there, one)
    assert corrected.body.startswith("Rounded at the end")
    assert corrected.history[-1].body.startswith("Rounded last")


def test_notes_link_through_a_definition_or_several_files(repo, checkout):
    total = add_note(repo, "Total", deps=["cart.py:total", "tax.py:tax_rate"])
    same_symbol, same_files, one_file = add_notes(
        repo,
        [
            typed_note("Same symbol", deps=["cart.py:total"]),
            typed_note("Same files", deps=["cart.py:add_item", "tax.py:is_exempt"]),
            typed_note("One file", deps=["cart.py:round_cents"]),
        ],
    )

    assert store.get(checkout, total.id).links == (same_symbol.id, same_files.id)
    assert (same_symbol.links, same_files.links, one_file.links) == ((total.id,), (total.id,), ())
    newcomer = replace(one_file, id="new")
    assert links.linked(checkout.caller, newcomer).links == (one_file.id,)


def test_a_hub_links_nothing_and_links_are_few(repo, checkout):
    hub = [typed_note(f"Hub {n}") for n in range(links.HUB_NOTES + 1)]
    busy = [typed_note(f"Busy {n}", deps=["tax.py:tax_rate"]) for n in range(links.MAX_LINKS + 3)]
    counts = [len(note.links) for note in add_notes(repo, hub + busy)]
    assert counts == [0] * len(hub) + [links.MAX_LINKS] * len(busy)


def test_the_example_in_the_help_can_be_added(repo, jouet):
    sample_project(repo)
    shown = jouet("notes", "add", "-h").out
    example = shown[shown.index('{"kind"') : shown.index("]}") + 2]

    assert "shop/cart.py:Cart.total" in jouet("notes", "add", "-", stdin=example).out


def test_a_mistyped_symbol_is_refused_with_the_likely_one(repo, jouet):
    repo.commit({"src/total.js": "function total(rate) { return rate }\n"}, "Add total")

    refused = jouet("notes", "add", "--text", "src/total.js:totl is wrong", code=4)

    assert "no `totl` in src/total.js; did you mean `total`?" in refused.err
    added = jouet("notes", "add", "--text", "src/total.js:rate is a fraction", "--json").json
    edit = ("notes", "edit", added["notes"][0]["id"], "--body", "src/total.js:totl rounds")
    assert "did you mean `total`?" in jouet(*edit, code=4).err


def test_a_line_or_a_name_that_is_gone_is_no_typo(repo, jouet):
    repo.commit({"cart.py": "def total():\n    return 1\n"}, "Add total")
    bodies = (
        "See cart.py#L2 for the rounding in cart.py:total",
        "The rounding is at cart.py:L1-L2",
        "cart.py:total replaced cart.py:totals, which was removed",
        "cart.py:old_total was removed",
    )
    batch = json.dumps([{"kind": "rule", "title": body, "body": body} for body in bodies])
    behavior = json.dumps({"title": "Totals are whole", "body": bodies[2]})

    assert len(jouet("notes", "add", "-", "--json", stdin=batch).json["notes"]) == len(bodies)
    assert "Totals are whole" in jouet("notes", "behavior", "add", "-", stdin=behavior).out
