"""Which notes a request gets, through the real index."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from jouet.notes import search, store
from jouet.notes.index import Index
from jouet.notes.index_update import erase
from jouet.notes.record import Archival
from jouet.notes.semantic import Meaning
from jouet.search.english import stem
from jouet.search.terms import terms
from tests.support.notes import add_notes, caller_in, checkout_of, sample_project, typed_note

LEDGER = """\
def post(entry, period):
    if period.locked:
        raise ValueError(f"cannot book {entry.id} because the quarter {period} has been sealed")
    journal_buffer.append(entry)
"""
ROUNDING = "Totals are rounded once"
RETRIES = "A failed fetch is sent a second time"
RATES = "Countries without a rate pay no tax"
BOOKING = "Accounting periods close for good"
EXEMPTION = "Businesses are exempt"
NOTES = [
    typed_note(ROUNDING, answers=["Why is the checkout price a cent off?"]),
    typed_note(RETRIES, "There is no backoff.", ["web/client.ts:retryRequest"], "map"),
    typed_note(RATES, "The lookup falls back to zero.", ["shop/tax.py:tax_rate"]),
    typed_note(BOOKING, "Reverse it in the next one.", ["shop/ledger.py:post"]),
    typed_note(EXEMPTION, "A VAT number is all it takes.", ["shop/tax.py:is_exempt"]),
]
ERROR = "ValueError: cannot book 8841 because the quarter 2031-Q2 has been sealed"


@pytest.fixture
def shop(repo):
    repo.write({"shop/ledger.py": LEDGER})
    add_notes(sample_project(repo), NOTES)
    return repo


def found(repo, request, by=search.relevant, **options):
    with Index.open(caller_in(repo)) as index:
        return [match.note.title for match in by(index, request, **options)]


def listed(repo, query, limit=8, **options):
    return found(repo, query, search.wide, limit=limit, **options)


def change(repo, title, /, **fields):
    (note,) = (note for note in store.read(checkout_of(repo)).values() if note.title == title)
    store.change(checkout_of(repo), lambda _: {note.id: replace(note, **fields)}, "change")


def meaning(repo, cosines):
    with Index.open(caller_in(repo)) as index:
        notes = index.db.execute("SELECT row, json FROM notes")
        rows = {json.loads(note)["title"]: row for row, note in notes}
    return Meaning({rows[title]: cosine for title, cosine in cosines.items()}, 0.1, 0.1)


def expect_the_usual_answers(shop):
    assert found(shop, "the checkout prices are off by a cent") == [ROUNDING]
    assert found(shop, "can retry_request wait a bit?") == [RETRIES]
    assert found(shop, "look at shop/ledger.py") == [BOOKING]
    assert found(shop, f"the import dies with\n{ERROR}") == [BOOKING]
    for chat in ("", "yes", "continue", "commit this", "fix the failing test", "wait a second"):
        assert found(shop, chat) == []


def test_a_note_is_served_for_its_subject_its_symbol_its_file_or_its_error(shop):
    expect_the_usual_answers(shop)


def test_a_note_is_served_for_its_own_question_however_little_that_says(repo):
    add_notes(sample_project(repo), [typed_note(ROUNDING, answers=["Why is it off?"])])

    assert found(repo, "why is it off") == [ROUNDING]
    assert found(repo, "switch it off") == []


@pytest.mark.parametrize("others", [2, 60])
def test_a_note_comes_first_for_its_own_title_however_common_the_words(repo, others):
    rivals = [typed_note(f"Run the tests, run test {n}", "Run the tests.") for n in range(others)]
    own = [typed_note(title, "With make.", ["Makefile"]) for title in ("Run the tests", "Do it")]
    add_notes(sample_project(repo), rivals + own)

    assert found(repo, "run the tests!")[0] == "Run the tests"
    assert found(repo, "do it") == ["Do it"]


def test_the_cross_encoder_may_turn_a_note_down_unless_that_is_rescued(shop):
    def reranked(request, score, **options):
        reranker = search.Reranker(lambda notes: score and [score] * len(notes), **options)
        return found(shop, request, reranker=reranker)

    request = "can retry_request wait a bit?"
    assert reranked(request, 0.1) == reranked(request, None) == [RETRIES]
    assert reranked(request, -100) == []
    assert reranked(request, -100, rescue=True) == reranked(RETRIES, -100) == [RETRIES]
    assert reranked("wait a second", -100, rescue=True) == []


def test_a_first_note_is_served_for_a_request_that_is_all_about_it(repo):
    add_notes(sample_project(repo), [typed_note(ROUNDING)])

    assert found(repo, "how are totals rounded") == [ROUNDING]
    assert found(repo, "show the total in the invoice mail") == []


def test_hundreds_of_other_notes_change_no_answer(shop):
    things = ["test", "commit", "price", "request", "import", "second", "wait"]
    others = [
        typed_note(f"The {things[n % 7]} of widget{n}", f"Fix the {things[n % 5]}.", ["Makefile"])
        for n in range(300)
    ]
    add_notes(shop, others)
    expect_the_usual_answers(shop)


def test_the_point_of_a_long_log_is_found_wherever_it_is(shop):
    noise = "INFO worker heartbeat ok\n" * 2000
    assert found(shop, noise) == []
    assert found(shop, f"{noise}{ERROR}\n{noise}") == [BOOKING]
    assert found(shop, f"{noise}and why is the checkout price a cent off?") == [ROUNDING]


def test_a_name_counts_in_a_request_that_says_much_else(shop):
    plan = " ".join(f"then widget{n}" for n in range(60))
    assert found(shop, f"add backoff to retryRequest, {plan}") == [RETRIES]
    assert found(shop, f"add backoff, {plan}") == []


def test_the_frames_of_a_stack_trace_bring_no_notes(shop):
    python = '  File "shop/tax.py", line 5, in tax_rate\n    is_exempt(customer)\n'
    node = "    at retryRequest (web/client.ts:8:3)\n"
    assert found(shop, f"Traceback (most recent call last):\n{python}{node}{ERROR}") == [BOOKING]


def test_a_second_note_needs_evidence_of_its_own(shop):
    assert found(shop, "what does tax_rate give for other countries?") == [RATES]
    both = found(shop, "call is_exempt first, then add backoff to retryRequest")
    assert sorted(both) == [RETRIES, EXEMPTION]


def test_notes_that_match_alike_are_all_returned_since_one_may_be_stale(shop):
    twin = "A failed fetch is repeated"
    add_notes(shop, [typed_note(twin, "With no backoff.", ["web/client.ts:retryRequest"], "map")])
    assert sorted(found(shop, "add backoff to retryRequest")) == [twin, RETRIES]
    change(shop, twin, confidence=0.4)
    assert found(shop, "add backoff to retryRequest") == [RETRIES]


def test_a_wide_search_lists_what_the_gate_holds_back(shop):
    assert found(shop, "journal") == []
    assert listed(shop, "journal") == [BOOKING]
    assert sorted(listed(shop, "tax fetch")) == [RETRIES, EXEMPTION, RATES, ROUNDING]
    assert listed(shop, "tax fetch", kind="map") == [RETRIES]
    assert len(listed(shop, "tax fetch", limit=2)) == 2
    assert listed(shop, "giraffe") == []
    with Index.open(caller_in(shop)) as index:
        assert search.overlaps(index, "the journal")
        assert not search.overlaps(index, "the giraffe")


def test_a_note_is_found_by_a_synonym_but_after_one_that_has_the_word(shop):
    add_notes(shop, [typed_note("The cache directory is shared", "By all.", ["Makefile"])])
    assert listed(shop, "folders") == ["The cache directory is shared"]
    assert found(shop, "folders") == []
    add_notes(shop, [typed_note("The upload folder is private", "To each.", ["Makefile"])])
    assert listed(shop, "folders")[0] == "The upload folder is private"


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("mail.py", '# Zebras.\n\ndef send():\n    """Bounces are quarantined."""\n'),
        ("mail.go", "package mail\n// Zebras.\n\n// Bounces are quarantined.\nfunc send() {}\n"),
        ("mail.ts", "// Zebras.\n\n/**\n * Bounces are quarantined.\n */\nfunction send() {}\n"),
    ],
)
def test_a_note_is_found_by_the_documentation_of_its_symbol(repo, path, source):
    repo.write({path: source})
    add_notes(repo, [typed_note("Mail goes out at night", "Always.", [f"{path}:send"])])
    assert listed(repo, "quarantine") == ["Mail goes out at night"]
    assert listed(repo, "zebra") == []


def test_a_brief_request_about_something_else_gets_nothing(shop):
    assert found(shop, "why is the checkout price off?") == [ROUNDING]
    assert found(shop, "pin the checkout action in jenkins") == []


def test_an_edited_or_archived_note_is_not_found_by_its_old_words(shop):
    assert listed(shop, "reverse") == [BOOKING]
    change(shop, BOOKING, body="Amend it in the next one.")
    assert (listed(shop, "reverse"), listed(shop, "amend")) == ([], [BOOKING])
    change(shop, BOOKING, archived=Archival(at=datetime.now(UTC), why="unused"))
    assert listed(shop, "amend") == []


def test_meaning_admits_a_note_that_shares_few_words_and_spares_a_quoted_error(shop):
    request = "the server gets every order twice"
    assert found(shop, request) == []
    assert found(shop, request, meaning=meaning(shop, {RETRIES: 0.75, RATES: 0.1})) == [RETRIES]

    faint = meaning(shop, {RETRIES: 0.3, BOOKING: 0.0})
    assert found(shop, request, meaning=faint) == []
    assert listed(shop, request, meaning=faint) == [RETRIES]
    assert listed(shop, request, meaning=faint, kind="rule") == []
    assert found(shop, ERROR, meaning=faint) == [BOOKING]


def test_meaning_decides_between_notes_that_words_would_both_serve(shop):
    request = "call is_exempt first, then add backoff to retryRequest"
    for near, far in ((RETRIES, EXEMPTION), (EXEMPTION, RETRIES)):
        assert found(shop, request, meaning=meaning(shop, {near: 0.4, far: 0.1}))[0] == near


@pytest.mark.parametrize("literal", ["-h", "--", "~", "depth=-1"])
def test_a_token_that_is_mostly_punctuation_is_searched_for(shop, literal):
    titles = [f"What {each} does" for each in ("-h", "-H", "--", "~", "depth=-1", "depth=1")]
    add_notes(shop, [typed_note(title, "Little.", ["Makefile"]) for title in titles])
    assert listed(shop, f"and {literal}?")[0] == f"What {literal} does"
    assert found(shop, "thanks -- that took ~ an hour") == []


def test_a_rebuilt_index_has_the_words_of_code_that_was_renamed(shop):
    shop.git("mv", "shop/ledger.py", "shop/daybook.py")
    erase(caller_in(shop))
    assert found(shop, ERROR) == [BOOKING]
    assert listed(shop, "daybook") == listed(shop, "ledger") == [BOOKING]


def test_any_text_is_just_text(shop):
    add_notes(shop, [typed_note("发票号码不能重复", "每年从一开始。", ["Makefile"])])
    assert found(shop, "为什么发票号码不能重复") == ["发票号码不能重复"]
    assert found(shop, "请修改retryRequest") == [RETRIES]
    assert found(shop, 'subject: NEAR("retryRequest* AND \0 \udcff ^(backoff') == [RETRIES]
    assert found(shop, "x" * 100_000) == found(shop, "a." * 50_000) == []

    with Index.open(caller_in(shop)) as index:

        @settings(max_examples=60)
        @given(st.text(st.characters() | st.sampled_from("\"*:^(){}-+'.\0\ud800İß²_ ")))
        def never_fails(noise):
            titles = [m.note.title for m in search.wide(index, f"{noise} , backoff", limit=8)]
            assert RETRIES in titles

        never_fails()


def test_prose_and_each_style_of_identifier_meet_in_one_term():
    for text in ("exit codes", "exit_code", "ExitCode", "EXIT_CODE", "--exit-code", "exit.code"):
        words, compounds, _ = terms(text)
        assert (words, set(compounds)) == (["exit", "cod"], {"exitcod"})


@pytest.mark.parametrize(
    "forms",
    ["retry retries retried retrying", "stop stops stopped", "validate validated validation"],
)
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1
