"""Each skill gets a card, which is served until the code breaks the skill."""

import json
import shutil

import pytest

from jouet.base.errors import Precondition
from jouet.notes import archive, index, serving, store
from jouet.notes.code import Code
from jouet.notes.learning import skills, stale_notes
from jouet.notes.learning.skills import auditing, scanning
from jouet.setup import skill as our_skill
from tests.support.learning import answer, answer_next, claim
from tests.support.notes import TAX, add_note, caller_in, checkout_of, sample_project

TOKEN = "ghp_" + "aB3dE6gH9" * 4
PATH = ".claude/skills/vat/SKILL.md"
SCRIPT = ".claude/skills/vat/scripts/check.sh"
SKILL = """\
---
name: add-vat
description: Add a country's VAT rate.
---
1. Add the country to shop/tax.py:RATES. `tax_rate()` gives 0 for any other.
2. Run scripts/check.sh, and see docs/nowhere.md.
"""
CARD = {
    "title": "Adding a country's VAT rate",
    "body": "Use it when the shop starts to sell in another country.",
    "answers": ["add a VAT rate for a new country"],
}
STRICT = TAX.replace("RATES.get(country, 0)", "RATES[country]")
BROKEN = {"verdict": "broken", "issues": ["Step 1 says 0, and it raises now."]}


@pytest.fixture
def project(repo):
    sample_project(repo).commit({PATH: SKILL, SCRIPT: "pytest\n"})
    return repo


@pytest.fixture
def card(project):
    scan(project)
    answer_next(project, CARD)
    (card,) = store.read(checkout_of(project)).values()
    return card


def scan(repo, **options):
    return [item.subject["path"] for item in skills.scan(checkout_of(repo), **options)]


def statuses(repo):
    return [one.status for one in scanning.skills(checkout_of(repo))]


def served(repo):
    return [
        note.id for note in serving.orient(caller_in(repo), CARD["answers"][0], via="cli").notes
    ]


def audit(repo, reply, tax=STRICT):
    repo.write({"shop/tax.py": tax})
    stale_notes.queue(checkout_of(repo))
    return answer_next(repo, reply, "audit")[0]


def test_a_card_is_served_and_rests_on_the_file_and_the_code_that_it_names(repo, card):
    pointers = {PATH, SCRIPT, "shop/tax.py:RATES", "shop/tax.py:tax_rate"}

    assert {dep.pointer for dep in card.deps} == pointers
    assert card.body.startswith(f'Use the skill "add-vat": invoke it, or read {PATH}.')
    assert (served(repo), scan(repo)) == ([card.id], [])


def test_clones_agree_on_a_cards_id(repo, card):
    clone = repo.clone("clone")
    scan(clone)
    answer_next(clone, CARD)

    assert list(store.read(checkout_of(clone))) == [card.id]


def test_copies_and_links_get_one_card_and_jouets_own_skill_none(project):
    project.write(
        {
            ".agents/skills/vat/SKILL.md": SKILL.replace("\n", "\r\n"),
            f".codex/skills/{our_skill.NAME}/SKILL.md": our_skill.text(),
            ".gemini/skills/blank/SKILL.md": "\n",
            "skills/web/deploy/SKILL.md": "Deploy the site.",
            "docs/SKILL.md": "Not a skill.",
        }
    )
    (project / "skills/vat").symlink_to("../.claude/skills/vat")

    assert scan(project, limit=1, dry_run=True) == [PATH]
    assert claim(project) is None
    assert scan(project) == [PATH, "skills/web/deploy/SKILL.md"]
    assert statuses(project) == ["new", "copy", "new"]


def test_a_card_is_archived_with_its_file_and_comes_back_without_a_model(repo, card):
    shutil.rmtree(repo / ".claude")
    assert scanning.run(checkout_of(repo), dry_run=True).archived
    assert not store.get(checkout_of(repo), card.id).archived
    scan(repo)
    assert store.get(checkout_of(repo), card.id).archived.why == scanning.GONE

    repo.git("restore", ".claude")

    assert (scan(repo), served(repo)) == ([], [card.id])


def test_a_card_that_a_person_archived_stays_so(repo, card):
    archive.archive(checkout_of(repo), [card.id], "not wanted")
    repo.write({PATH: SKILL + "3. Commit.\n"})

    assert (scan(repo), statuses(repo)) == ([], ["archived"])


def test_a_bad_or_late_card_changes_nothing(project):
    project.write({PATH: f"{SKILL}Sign in with {TOKEN}.\n"})
    scan(project)
    asked = claim(project)
    assert TOKEN not in asked.prompt
    refused = [
        ({"body": f"Use {TOKEN}."}, "body: holds a secret"),
        ({"body": "See shop/tax.py:vat_for."}, "doesn't define vat_for"),
        ({"body": "word " * 300}, "body: is longer"),
        ({"body": ""}, "body: is empty"),
        ({"kind": "rule"}, "unknown field `kind`"),
    ]
    for fields, complaint in refused:
        with pytest.raises(Precondition, match=complaint):
            answer(project, asked, CARD | fields)
    project.write({PATH: SKILL})

    assert answer(project, asked, CARD).result == "dropped"
    assert store.read(checkout_of(project)) == {}


def test_a_skill_that_holds_is_served_again(repo, card):
    prompt = audit(repo, {"verdict": "holds"}, TAX.replace("country, 0", "country, 0.0"))

    assert prompt.count("2. Run scripts/check.sh") == 1
    assert "+    return RATES.get(country, 0.0)" in prompt
    assert served(repo) == [card.id]


def test_a_skill_may_hold_without_code_that_is_gone(repo, card):
    audit(repo, {"verdict": "holds"}, TAX.replace("tax_rate", "rate"))

    assert statuses(repo) == ["fresh"]


def test_a_broken_skill_stays_so_until_its_file_changes_and_is_scanned(repo, card):
    audit(repo, BROKEN)
    repo.write({"shop/tax.py": TAX})

    assert scanning.skills(checkout_of(repo))[0].why == BROKEN["issues"][0]
    assert (statuses(repo), served(repo), scan(repo)) == (["broken"], [], [])

    repo.write({PATH: SKILL.replace("gives 0", "raises"), "shop/tax.py": STRICT})
    assert (stale_notes.queue(checkout_of(repo)).items, served(repo)) == ([], [])
    scan(repo)
    answer_next(repo, CARD)
    assert served(repo) == [card.id]


def test_an_audit_must_agree_with_itself_and_hold_no_secret(repo, card):
    repo.write({"shop/tax.py": STRICT})
    stale_notes.queue(checkout_of(repo), [card.id])
    asked = claim(repo)

    for fields in ({"issues": []}, {"verdict": "holds"}, {"issues": [f"It needs {TOKEN}."]}):
        with pytest.raises(Precondition, match=r"^(issues|verdict)"):
            answer(repo, asked, BROKEN | fields)

    assert statuses(repo) == ["stale"]


def test_a_card_whose_own_file_changed_is_left_to_the_scan(repo, card):
    repo.write({PATH: SKILL + "3. Commit.\n", "shop/tax.py": STRICT})

    assert "skills scan" in stale_notes.queue(checkout_of(repo)).skipped[0][1]
    with pytest.raises(Precondition, match="has changed"):
        auditing.review(checkout_of(repo), card.id)
    assert (statuses(repo), scan(repo)) == (["changed"], [PATH])


def test_a_card_is_found_by_any_name_that_a_session_has_for_its_skill(repo, card):
    names = ["add-vat", "vat", "shop:add-vat", PATH, f"{repo.path}/.claude/skills/vat/", "add", ""]

    with index.Index.open(caller_in(repo)) as mirror:
        found = [skills.cards.named(mirror, [name]) for name in names]

    assert found == [[card]] * 5 + [[], []]


def test_only_a_card_can_be_reviewed(project):
    with pytest.raises(Precondition, match="not a skill's card"):
        auditing.review(checkout_of(project), add_note(project).id)


def test_a_person_scans_and_overrules_a_verdict(project, jouet):
    prompt = jouet("notes", "skills", "scan", "--prompt").out
    jouet("work", "answer", stdin=f"{prompt.splitlines()[-1]}\n{json.dumps(CARD)}")
    checkout = checkout_of(project)
    (card,) = store.read(checkout).values()
    marked = auditing.broken(card, Code(checkout.caller), checkout.now(), "Step 2 failed.")
    store.change(checkout, lambda _: {card.id: marked}, "Break a skill")

    listed = jouet("notes", "skills", "list").out
    jouet("notes", "skills", "review", "add-vat")

    assert listed == f"{card.id}\tbroken\tadd-vat\t{PATH}\tStep 2 failed.\n"
    assert served(project) == [card.id]
