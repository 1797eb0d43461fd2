"""A model's shorter section is checked and kept, and the file changes only after a yes."""

import json

import pytest

from jouet.background import work_kinds
from jouet.base.errors import Precondition
from jouet.context import actions, shortening
from jouet.context.rows import Row
from jouet.llm import leasing
from jouet.llm.queue import Queue
from tests.support.notes import caller_in

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
LONG = (
    "## Tests\n\nWe would really like you to run `make test` before each and every commit, and"
    " please never push to `main`, whatever happens.\n\n```sh\nmake lint\n```\n\n"
)
SHORT = "## Tests\n\nRun `make test` and `make lint` before a commit. Never push to `main`."
REST = "## Style\n\nPlain words.\n"


@pytest.fixture
def caller(repo):
    repo.write({"AGENTS.md": LONG + REST})
    return caller_in(repo)


@pytest.fixture
def row(repo):
    return Row("abc123", "section", "Tests", project=str(repo.path), path=str(repo / "AGENTS.md"))


def ask(caller, row):
    shortening.queue(caller, row)
    return leasing.assign(caller, work_kinds.kinds(), "shorten")


def reply(caller, asked, text):
    return leasing.answer(caller, work_kinds.kinds(), json.dumps({"section": text}), asked.lease)


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_reply_is_kept_until_its_diff_is_applied(repo, caller, row, mark, newline):
    saved = (mark + LONG + REST).replace("\n", newline).encode()
    repo.write({"AGENTS.md": saved})
    asked = ask(caller, row)
    assert LONG.strip() in asked.prompt and "Plain words" not in asked.prompt

    assert "jouet context apply abc123 --shorten" in str(reply(caller, asked, SHORT))
    assert (repo / "AGENTS.md").read_bytes() == saved

    actions.apply(caller, actions.preview(caller, [row], "shorten"), via="command")
    wanted = f"{mark}{SHORT}\n\n{REST}".replace("\n", newline)
    assert (repo / "AGENTS.md").read_bytes() == wanted.encode()
    assert shortening.ready(caller, row) is None


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (" ", "is empty"),
        (LONG, "is not shorter"),
        (SHORT.replace("Tests", "Testing"), "its heading"),
        (SHORT.replace("##", "#"), "its heading"),
        (SHORT + "\n\n## More", "its heading"),
        ("Hi.\n\n" + SHORT, "its heading"),
        ("## Tests", "nothing but its heading"),
        (f"{SHORT} {TOKEN}", "holds a secret"),
        (SHORT + "\u202e", "invisible"),
        (SHORT + "\n\n```", "block open"),
        (SHORT.replace("`main`", "main"), "drops `main`"),
        (SHORT.replace(" and `make lint`", ""), "drops `make lint`"),
    ],
)
def test_a_bad_reply_is_refused_and_a_good_one_may_follow(caller, row, text, complaint):
    asked = ask(caller, row)

    with pytest.raises(Precondition, match=complaint):
        reply(caller, asked, text)

    assert shortening.ready(caller, row) is None
    reply(caller, asked, SHORT)
    assert shortening.ready(caller, row) == SHORT


def test_a_section_with_a_secret_is_never_sent(repo, caller, row):
    shortening.queue(caller, row)
    repo.write({"AGENTS.md": f"{LONG}Log in with {TOKEN}.\n"})

    with pytest.raises(Precondition, match="not sent"):
        shortening.queue(caller, row)
    assert leasing.assign(caller, work_kinds.kinds()) is None
    assert Queue(caller).waiting() == []


def test_a_reply_is_dropped_if_the_section_was_edited_meanwhile(repo, caller, row):
    asked = ask(caller, row)
    repo.write({"AGENTS.md": LONG + "Never skip one.\n"})

    assert "has changed" in str(reply(caller, asked, SHORT))
    assert shortening.ready(caller, row) is None
