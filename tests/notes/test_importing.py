"""`jouet notes import`: notes from the documents that a repository already has."""

import pytest

from jouet.notes import editing, importing, index, serving
from jouet.notes.checking import check_notes
from jouet.notes.project_files import Project
from tests.hook.test_notes import EDITED, edit, hook
from tests.support.notes import caller_in, checkout_of, sample_project
from tests.support.transcripts import Claude

ROUNDING = "Never round a line: `Cart.total` rounds the sum once."
INSTRUCTIONS = f"""\
# Money

- {ROUNDING}
- Be kind in code reviews, and read docs/adr/1.md first.
- Coupons live in shop/coupons.py for now.

```sh
python -c "from shop.cart import round_cents"
```
"""
DECISION = (
    "# Tax\n\nStatus: accepted\n\nUnknown countries pay nothing,\nsee shop/tax.py:tax_rate.\n"
)
ASKED = "why does Cart.total round the sum once"


@pytest.fixture
def shop(repo):
    superseded = "Status: superseded\n\nEveryone is exempt through `is_exempt` for now.\n"
    documents = {"CLAUDE.md": INSTRUCTIONS, "docs/adr/1.md": DECISION, "docs/adr/2.md": superseded}
    sample_project(repo).commit(documents)
    return repo


def imported(repo):
    project = Project.of(checkout_of(repo))
    made = importing.plan(project, importing.documents(project))
    importing.apply(project, made)
    return made


def statuses(repo):
    return sorted(each.status for each in index.using(caller_in(repo), check_notes))


def test_claims_that_name_code_are_shown_and_stored_only_after_a_yes(shop, jouet):
    shown = jouet("notes", "import").out

    assert "Money: Never round a line" in shown and "Nothing was stored" in shown
    assert "CLAUDE.md names shop/coupons.py, which is not here" in shown
    assert index.every_note(caller_in(shop)) == []

    rule, decision = jouet("notes", "import", "--yes", "--json").json["notes"]

    assert (rule["kind"], rule["body"], rule["loaded_by"]) == ("rule", ROUNDING, ["claude"])
    assert decision["source"] == {"type": "doc", "ref": "docs/adr/1.md"}
    assert [dep["symbol"] for dep in decision["deps"]] == ["tax_rate"]
    assert shop.git("status", "--porcelain").strip() == ""
    assert "there is no file" in jouet("notes", "import", "nothing.md", code=4).err


def test_an_agent_is_not_served_what_it_has_loaded(shop):
    imported(shop)

    assert hook(shop, "prompt", prompt=ASKED) == hook(shop, "pre-tool", **edit()) == ""
    assert ROUNDING in hook(shop, "prompt", "codex", session="two", prompt=ASKED)
    assert "pay nothing" in hook(shop, "prompt", prompt="what does tax_rate give")
    inside = caller_in(shop, CLAUDE_CODE_SESSION_ID="three")
    assert serving.orient(inside, ASKED, via="command").miss == "already_loaded"


def test_a_file_that_another_includes_or_links_to_counts_as_loaded(shop):
    shop.write({"AGENTS.md": INSTRUCTIONS, "CLAUDE.md": "@AGENTS.md\n"})
    (shop / "GEMINI.md").symlink_to("AGENTS.md")
    shop.commit()

    (rule,) = (note for note in imported(shop).new if note.body == ROUNDING)

    assert {"claude", "codex", "gemini"} <= set(rule.loaded_by)


def test_a_rewritten_note_is_news_again_and_outlives_its_document(shop):
    rule = imported(shop).new[0]
    editing.edit(checkout_of(shop), rule, {"body": "`Cart.total` rounds the sum once, half up."})
    shop.commit({"CLAUDE.md": "# Money\n"})

    assert imported(shop).outdated == []
    assert "half up" in hook(shop, "prompt", prompt=ASKED)


def test_importing_again_follows_the_document_and_confirms_nothing(shop):
    imported(shop)
    shop.commit(EDITED)

    assert (imported(shop).known, statuses(shop)) == (2, ["fresh", "stale"])
    shop.commit({"CLAUDE.md": "# Money\n"})
    assert (len(imported(shop).outdated), statuses(shop)) == (1, ["fresh"])
    shop.commit({"CLAUDE.md": INSTRUCTIONS})
    assert (len(imported(shop).returned), statuses(shop)) == (1, ["fresh", "stale"])


def test_a_claim_with_a_secret_or_too_long_is_named_and_left_out(shop):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    claims = f"Call `is_exempt` with {secret} as the token.\n\n`is_exempt` is {'so ' * 500}slow.\n"
    shop.commit({".cursor/rules/tax.mdc": claims})

    made = imported(shop)

    assert [each.text.split()[-1] for each in made.skipped] == ["secret", "characters"]
    assert secret not in str(made)


def test_memories_are_read_only_when_asked_for(home, shop, jouet):
    folder = Claude(home, cwd=shop.path).prompt("go").write().parent / "memory"
    folder.mkdir()
    (folder / "vat.md").write_text("---\nname: vat\n---\n`is_exempt` only looks at the number.\n")

    assert "`--memories` also reads 1 memory" in jouet("notes", "import").err
    *_, note = jouet("notes", "import", "--memories", "--json").json["notes"]
    assert (note["source"]["ref"], note["loaded_by"]) == ("claude memory vat.md", ["claude"])
