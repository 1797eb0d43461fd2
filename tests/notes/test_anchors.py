import re

import pytest

from jouet.base.errors import Precondition
from jouet.notes import validate
from jouet.notes.draft import Draft, convert
from jouet.notes.project_files import Project
from jouet.notes.record import Source
from tests.support.notes import checkout_of, sample_project, typed_note

TOKEN = "ghp_" + "aB3dE6gH9" * 4
TOTAL = "shop/cart.py:Cart.total"


@pytest.fixture
def prepare(repo):
    checkout = checkout_of(sample_project(repo))

    def prepare(**fields):
        draft = convert(typed_note(**fields), Draft)
        return validate.prepare(Project.of(checkout), draft, Source("human"))

    return prepare


@pytest.fixture
def rests_on(prepare):
    return lambda body, *deps: [dep.pointer for dep in prepare(body=body, deps=deps).deps]


@pytest.fixture
def refusal(prepare):
    def refusal(**fields):
        with pytest.raises(Precondition) as refused:
            prepare(**fields)
        return refused.value.message

    return refusal


def test_every_way_to_point_at_code_makes_a_dep(rests_on):
    ways = {
        "See shop/cart.py:Cart.total.": TOTAL,
        "See `cart.py:total()`.": TOTAL,
        "See (shop/cart.py::Cart::total)": TOTAL,
        "Cart.total rounds.": TOTAL,
        "Cart#total rounds.": TOTAL,
        "It asks tax.tax_rate first.": "shop/tax.py:tax_rate",
        "It asks shop.tax.tax_rate first.": "shop/tax.py:tax_rate",
        "`retryRequest` tries twice.": "web/client.ts:retryRequest",
        "Run Makefile:test.": "Makefile",
        "The Makefile stops at the first failure.": "Makefile",
    }
    assert {body: rests_on(body) for body in ways} == {body: [dep] for body, dep in ways.items()}


def test_prose_and_doubtful_names_make_none(repo, rests_on):
    repo.write({"old/cart.py": "class Cart:\n    def add_item(self): pass\n"})
    body = (
        "The total, e.g. of a cart, is at https://example.com:8080/a. See os.path.join, "
        "Cart.add_item, cart.py:round_cents, shop/tax.py:gone, tax.py:12, ../x.py:f, Makefile."
    )
    assert rests_on(body, "shop/tax.py:tax_rate") == ["shop/tax.py:tax_rate"]


def test_a_name_means_what_it_means_in_the_notes_own_files(repo, rests_on):
    repo.write({"old/cart.py": "class Cart:\n    def add_item(self): pass\n"})
    found = rests_on("A `Cart` is filled by Cart.add_item.", TOTAL)
    assert found == [TOTAL, "shop/cart.py:Cart.add_item"]


def test_a_code_file_narrows_to_what_the_body_names_and_a_config_stays_whole(rests_on):
    body = "`total` ends with round_cents, and the test target checks it."
    found = rests_on(body, "shop/cart.py", "shop/tax.py", "Makefile")
    assert found == ["shop/tax.py", "Makefile", TOTAL, "shop/cart.py:round_cents"]
    assert rests_on("Rounded once.", "shop/cart.py", TOTAL) == [TOTAL]


def test_a_dep_is_stored_under_its_real_path(repo, rests_on):
    (repo / "alias").symlink_to("shop")
    for path in ("./shop/cart.py", repo / "shop/cart.py", "alias/cart.py", "web/../shop/cart.py"):
        assert rests_on("Rounded once.", f"{path}:total") == [TOTAL]


def test_build_output_is_no_anchor_and_the_agents_config_is(repo, refusal, rests_on):
    output = [
        "node_modules/a/a.js",
        "web/dist/a.js",
        "coverage/lcov.info",
        "__pycache__/a",
        "a.log",
    ]
    repo.commit(dict.fromkeys([*output, "coverage/report.py"], "x = 1\n"))
    repo.write({".gitignore": "out/\n.claude/\n", "out/a.js": "", ".claude/settings.json": "{}"})

    for path in [*output, "out/a.js"]:
        assert re.fullmatch(rf"deps\[0\]: {path} .*build output.*", refusal(deps=[path]))
    assert "git's own" in refusal(deps=[".git/config"])
    allowed = [".claude/settings.json", "coverage/report.py"]
    assert rests_on("Both count.", *allowed) == allowed


def test_a_dep_that_leads_nowhere_is_refused_even_beside_a_good_one(repo, tmp_path, refusal):
    (tmp_path / "outside.py").write_text("def f(): pass\n")
    (repo / "link.py").symlink_to(tmp_path / "outside.py")
    (repo / "up").symlink_to(tmp_path)
    repo.write({"two.py": "class A:\n def f(s): 1\nclass B:\n def f(s): 2\n", "old/tax.py": ""})
    problems = {
        "../outside.py": "outside the repository",
        str(tmp_path / "outside.py"): "outside the repository",
        "link.py:f": "outside the repository",
        "up/outside.py": "outside the repository",
        "shop": "not a file",
        "": "not a file",
        "gone.py": "there is no file gone.py",
        "tax.py": "ambiguous: it may be",
        "two.py:f": "ambiguous in two.py: it may be A.f, B.f",
        "shop/cart.py:Cart.totl": "doesn't define Cart.totl; try Cart.total",
        "Makefile:deploy": "doesn't mention deploy",
    }
    for dep, problem in problems.items():
        message = refusal(deps=[TOTAL, dep])
        assert message.startswith("deps[1]: ") and problem in message
    assert refusal(deps=[]) == "deps: the note names no code that jouet can find"


def test_a_secret_is_refused_by_field_and_not_repeated(refusal):
    places = {
        "title": {"title": f"Use {TOKEN}"},
        "body": {"body": f"Log in with {TOKEN}."},
        "answers[1]": {"answers": ["How?", TOKEN]},
        "deps[0].symbol": {"deps": [{"path": "shop/cart.py", "symbol": TOKEN}]},
        "source.ref": {"source": {"type": "pr", "ref": TOKEN}},
    }
    for field, fields in places.items():
        assert refusal(**fields) == f"{field}: holds a secret"


def test_a_malformed_field_is_named(refusal):
    malformed = [
        ("title", " "),
        ("title", "x " * 200),
        ("body", "x " * 5000),
        ("body", "a\0b"),
        ("body", "\ud800"),
        ("body", 7),
        ("kind", "idea"),
        ("answers", [f"Why {n}?" for n in range(21)]),
        ("deps", [TOTAL] * 51),
        ("confidence", float("nan")),
        ("id", "../a"),
        ("dep", []),
    ]
    for field, value in malformed:
        assert refusal(**{field: value}).startswith(f"{field}: ")


def test_the_eleven_former_kinds_read_as_the_four(prepare):
    former = {
        "map": "location callpath overview",
        "rule": "invariant convention gotcha rationale fix cochange",
        "howto": "howto",
        "behavior": "behavior",
    }
    for kind, names in former.items():
        assert {prepare(kind=name).kind for name in names.split()} == {kind}
