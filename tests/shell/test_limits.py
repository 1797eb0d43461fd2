import random

import pytest

from jouet.shell import fallback, parse, treesitter
from jouet.shell.context import Place, Shell
from jouet.shell.mask import Mask
from jouet.shell.walk import Walk
from tests.shell.test_shapes import SHAPES

WORDS = """' " ` \\ $ $( $(( ${ ( ) (( )) { } [[ ]] ; ;; & && | || < > << <<- <<< >& 2>&1 <( # ! =
    $' x= if then else fi for in do done while case esac time function git push -f -- - a EOF é \0
    env -S sh -c eval sudo find -exec python -m mise x xargs cd set -o npx '' timeout"""
PIECES = [*WORDS.split(), *[" "] * 30, *["\n"] * 5, "\\\n"]


def garbage(rng):
    noise = rng.choice(["", " "]).join(rng.choices(PIECES, k=rng.randrange(1, 16)))
    text = rng.choice([*SHAPES, "", "", "", ""])
    at = rng.randrange(len(text) + 1)
    return text[:at] + noise + text[at + rng.randrange(3) :]


def test_no_input_crashes_the_reader(cases=3000):
    rng = random.Random(7)
    for _ in range(cases):
        line = parse(garbage(rng))
        assert "internal" not in (line.unparsed or ""), line.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a" * 300_000, "longer than 256,000 characters"),
        ("a;" * 3_000, "more than 5,000 words and operators"),
        ("$(" * 40 + "a" + ")" * 40, "nested more than 32 deep"),
        ("{ " * 40 + "a" + "; }" * 40, "nested more than 32 deep"),
        ("eval " * 40 + "a", "nested more than 32 deep"),
        ("echo " + "`a` " * 300, "more than 200 scripts inside it"),
        ("echo 'a", "a quote is never closed"),
        ("if a; then", "not valid shell syntax"),
    ],
    ids=range(8),
)
def test_an_unreadable_line_says_why(text, reason):
    assert parse(text) == (text, "<unparsed>", (), reason)


def test_a_large_heredoc_is_read():
    body = "it's (a line) of | text\n" * 10_000
    cat, _ = parse(f"cat <<'EOF'\n{body}EOF\nls").commands
    assert cat.redirects[0].body == body


@pytest.mark.parametrize(
    "text",
    [text for text in SHAPES if "case" not in text] + ["a <<'E' >f -l | b $(c)\nx\nE\nd 0<&-"],
)
def test_the_two_grammars_agree(text):
    def reading(grammar):
        walk = Walk(lambda inner, body: grammar.read(Mask(inner, heredoc_body=body)))
        return walk.script(grammar.read(Mask(text)), Place({}), Shell()), walk.commands()

    assert reading(fallback) == reading(treesitter)
