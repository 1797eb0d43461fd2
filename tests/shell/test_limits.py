import random

import pytest

from jouet.shell import bashlex_parser, parse, tree_sitter_parser
from jouet.shell.line_state import Place, Shell
from jouet.shell.parser_workarounds import Mask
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
        ("if", "not valid shell syntax"),
    ],
    ids=range(8),
)
def test_an_unreadable_line_says_why(text, reason):
    assert parse(text) == (text, "<unparsed>", (), reason)


@pytest.mark.parametrize(
    ("text", "programs"),
    [
        ("git push -f\nif", "git"),
        ("for f in *.go(N); do echo $f; done; git push -f", "echo git"),
        ("ls *.go(N) && git push -f", "git"),
        ("a |\n b $(c)\necho 'x\ngit push -f", "a c b"),
        ("echo 'a; git push -f' \"\nb\" # ; c\nfi", "echo"),
        ("cat <<E; a\ngit push -f\nE\nfi", "cat a"),
        ("cat <<E; echo $(\ngit push -f\nE", "cat"),
        ("sh <<E\ngit push -f\nE\nfi", "git"),
    ],
)
def test_a_syntax_error_hides_no_command_that_can_be_read(text, programs):
    line = parse(text)

    assert (line.shape, bool(line.unparsed)) == ("<unparsed>", True)
    assert [command.program for command in line.commands] == programs.split()
    assert not any(command.owns_success or command.owns_failure for command in line.commands)


def test_an_invalid_inner_script_gives_its_commands_without_credit():
    (git,) = parse("bash -c 'git push -f\nif'").commands
    assert (git.program, git.owns_success, git.owns_failure) == ("git", False, False)


def test_a_folder_is_unknown_after_a_cd_that_an_error_puts_in_doubt():
    commands = parse("cd a; b; if c *.go(N); then cd d; fi; e").commands
    assert (commands[1].directory, commands[-1].directory) == ("a", None)


@pytest.mark.parametrize(
    "text", ['sh -c "$(x)"', "sh -c '$(x)'", 'eval "a `x`"', "sh <<E\na $(x)\nE"]
)
def test_a_substitution_in_an_inner_script_is_listed_once(text):
    assert [command.program for command in parse(text).commands].count("x") == 1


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

    assert reading(bashlex_parser) == reading(tree_sitter_parser)
