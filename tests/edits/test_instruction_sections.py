from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jouet.agents.transcript import ToolCall
from jouet.context.rows import call_terms
from jouet.edits import instruction_sections

LINES = [
    "# A",
    "## A",
    "# A (2)",
    "#",
    "text",
    "",
    "===",
    "---",
    "```",
    "a: b",
    "\f",
    "\u2028",
    "\0",
]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("", []),
        ("Just prose.\n", ["(no heading)"]),
        ("Intro\n# One #\n### `Two`\n#hashtag", ["(no heading)", "One", "`Two`"]),
        ("# One\n````sh\n# no\n```\n# no\n````\n~~~\n# no\n~~~\n    # no\n", ["One"]),
        ("# One\n<!--\n# no\n-->\n> # no\n", ["One"]),
        ("One\n===\ntext\n\nTwo\n---\n\n---\n", ["One", "Two"]),
        ("---\npaths: src\n# no\n---\n# One\n", ["One"]),
        ("# Tests\n# Tests\n# Tests (2)\n", ["Tests", "Tests (2)", "Tests (2) (2)"]),
    ],
)
def test_what_is_a_heading(saved, text, titles):
    assert [section.title for section in instruction_sections.split(saved(text))] == titles


@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(["\n", "\r\n", "\r"]))))
def test_sections_tile_the_text_and_have_titles_of_their_own(lines):
    text = "".join(line + end for line, end in lines)
    found = instruction_sections.split(text)

    assert all(one.text == text[one.start : one.end] for one in found)
    assert all(one.end == after.start for one, after in pairwise(found))
    assert len({one.title for one in found}) == len(found)


@pytest.mark.parametrize(
    ("section", "call", "needed"),
    [
        ("Run `make test`.", {"command": "cd x && make -j2 test | tail"}, True),
        ("Run `make release`.", {"command": "make test"}, False),
        ("Run `npm run lint`.", {"command": "npm run build"}, False),
        ("Run `pytest -q <file>`.", {"command": ".venv/bin/pytest tests"}, True),
        ("```sh\n# build\n$ CI=1 cargo build --locked\n```", {"command": "cargo build"}, True),
        ("Run `./scripts/deploy.sh prod`.", {"command": "bash scripts/deploy.sh"}, True),
        ("See docs/release.md.", {"paths": ("/src/app/docs/release.md",)}, True),
        ("See [this](docs/release.md).", {"command": "cat docs/release.md"}, True),
        ("See `docs/release.md`.", {"paths": ("/src/app/docs/other.md",)}, False),
        ("Migrations are in `db/migrations/*.sql`.", {"paths": ("db/migrations/1.sql",)}, True),
        ("Code is in `src/`.", {"paths": ("/src/app/README",)}, False),
        ("Call `parse_config()` first.", {"subject": "def parse_config"}, True),
        ("Use `create_issue`.", {"name": "mcp__tracker__create_issue"}, True),
        ("Make each test short.", {"command": "make test"}, False),
    ],
)
def test_a_call_needs_the_sections_that_name_what_it_touches(section, call, needed):
    named = call_terms.in_section(section)
    touched = call_terms.in_call(
        ToolCall(1, 0, "id", "other", **{"name": "Tool"} | call), "/src/app"
    )

    assert bool((named.targets | named.identifiers) & touched) is needed


@pytest.mark.parametrize(
    ("section", "forbids"),
    [
        ("**Never** run `git push`.", True),
        ("Don\u2019t edit `gen/`.", True),
        ("Do **not** edit `gen/`.", True),
        ("You must\nnot edit `gen/`.", True),
        ("- No `git rebase` on main", True),
        ("Run `ls --color=never` whenever you like.", False),
    ],
)
def test_a_prohibition_is_recognised(section, forbids):
    assert call_terms.in_section(section).forbids is forbids
