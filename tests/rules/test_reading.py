import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jouet.rules.reading import read_file
from tests.rules.asking import DEPLOY, write_rule


@pytest.mark.parametrize(
    ("mistake", "line", "said"),
    [
        ('match.comand = "x"', 10, "unknown key `comand`; did you mean `command`?"),
        ('mesage = "x"', 10, "did you mean `message`?"),
        ('mode = "block"', 10, "use one of deny, ask, warn"),
        ('match.command = "x', 10, "not valid TOML"),
        ('why = """never closed', 7, "not valid TOML"),
        ("match.command = 3", 10, "must be text"),
        ('match.command = "git push -f"', 10, "without flags"),
        ('match.flags = "force"', 10, "flags such as"),
        ('match.text = "("', 10, "not a regular expression"),
        ("match = {}", 10, "no condition"),
        ("", 7, "needs a `match` or a `script`"),
        ('script = "gone.lua"', 10, "there is no file"),
        ('script = "../outside.lua"', 10, "beside its rule file"),
        ('match.command = "x"\nexamples.fires = [3]', 11, "an example is"),
    ],
)
def test_a_bad_rule_is_named_with_its_line_and_its_neighbours_load(mistake, line, said):
    bad = f'[[rule]]\nname = "bad"\nmessage = "No."\n{mistake}\n'
    path = write_rule(DEPLOY + bad + DEPLOY.replace('"deploy"', '"later"'))

    rules, (problem,) = read_file(path, "user")

    assert [rule.name for rule in rules] == ["deploy", "later"]
    assert str(problem).startswith(f"{path}:{line}: rule bad: ")
    assert said in problem.message


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('[rule]\nname = "x"', "starts with [[rule]]"),
        ('[[rules]]\nname = "x"', "outside any rule"),
        (DEPLOY.encode("utf-16"), "not UTF-8"),
        ("#" * (2 << 20), "larger than"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(5),
)
def test_a_file_that_holds_no_rules_says_why(content, said):
    rules, (problem,) = read_file(write_rule(content), "user")

    assert rules == []
    assert said in problem.message


def test_a_file_saved_on_windows_reads_the_same():
    plain = read_file(write_rule(DEPLOY + "created = 2026-01-02\n"), "user")
    windows = "\ufeff" + (DEPLOY + "created = 2026-01-02\n").replace("\n", "\r\n")

    assert read_file(write_rule(windows), "user") == plain
    assert plain[0][0].created == "2026-01-02"


def test_a_header_inside_a_string_starts_no_rule():
    text = DEPLOY + 'why = """\n[[rule]]\n"""\n' + DEPLOY.replace('"deploy"', '"later"')

    rules, problems = read_file(write_rule(text), "user")

    assert ([(rule.name, rule.line) for rule in rules], problems) == (
        [("deploy", 1), ("later", 10)],
        [],
    )


@pytest.mark.parametrize("source", ["user", "repository"])
def test_a_script_cannot_be_linked_in_from_elsewhere(tmp_path, source):
    (tmp_path / "outside.lua").write_text("return true")
    path = write_rule(DEPLOY + 'script = "x.lua"')
    path.with_name("x.lua").symlink_to(tmp_path / "outside.lua")

    rules, (problem,) = read_file(path, source)

    assert rules == []
    assert "leaves the rules folder" in problem.message


def test_a_dotfile_manager_may_link_a_rule_together_with_its_script(tmp_path):
    folder = write_rule("").parent
    for name, text in {"x.toml": DEPLOY + 'script = "x.lua"', "x.lua": "return true"}.items():
        (tmp_path / name).write_text(text)
        (folder / name).symlink_to(tmp_path / name)

    assert read_file(folder / "x.toml", "user")[0][0].script == "return true"
    assert read_file(folder / "x.toml", "repository")[0] == []


def test_a_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.toml")

    assert "there is no file" in read_file(tmp_path / "pipe.toml", "user")[1][0].message


SCRAPS = st.sampled_from([*"[]{}=.,'\"#\\\n\0 1", '"""', "[[rule]]", "match", "true", "é"])


@given(st.integers(0, len(DEPLOY)), st.integers(0, 12), st.lists(SCRAPS, max_size=4))
def test_no_slip_of_the_keyboard_costs_the_next_rule(at, deleted, typed):
    mangled = DEPLOY[:at] + "".join(typed) + DEPLOY[at + deleted :]
    path = write_rule(mangled + "\n" + DEPLOY.replace('"deploy"', '"later"'))

    assert read_file(path, "user")[0][-1].name == "later"
