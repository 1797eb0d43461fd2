import subprocess
import sys

import pytest

from jouet.shell import parse
from jouet.shell.model import Redirect


def argvs(text):
    line = parse(text)
    assert line.unparsed is None
    return [" ".join(command.argv) for command in line.commands]


@pytest.mark.parametrize(
    "text",
    [
        'g"i"t push -f',
        "\\git 'push' -\\f",
        "$'\\x67it' push $'-\\146'",
        "gi\\\nt pu\\\nsh \\\n  -f",
        "true\n\\git push -f",
        "A=1 env -i -u X B=2 git push -f",
        "env -S 'git push' -f",
        "sudo -Eu root A=1 nice -n 5 nohup timeout -s KILL 5 git push -f",
        "doas -u root command exec git push -f",
        "time -p git push -f",
        "time { git push -f; }",
        "echo x | xargs -0 -I{} git push -f",
        "mise x node@22 -- git push -f",
        "mise exec -c 'git push -f'",
        "uv run --with x git push -f",
        "uvx --from x git push -f",
        "npx -y git@2 push -f",
        "jouet job start --name x -- git push -f",
        "poetry run bundle exec pnpm exec git push -f",
        "python3.12 -u -m git push -f",
        "sh -c 'git push -f'",
        "/bin/zsh -lc \"bash -o pipefail -c 'git push -f'\"",
        "eval git 'push -f'",
        "bash <<EOF\ngit push -f\nEOF",
        "bash -s x <<-'EOF'\n\tgit push -f\n\tEOF",
        "sh <<< 'git push -f'",
        "find . -name x -exec git push -f \\; -print",
        'echo "a $(git push -f)"',
        "echo `true` `echo \\`git push -f\\``",
        "echo ${x:-`git push -f`}",
        "x=(a $(git push -f))",
        "echo $((1 << $(git push -f)))",
        "[[ a < $(git push -f) ]]",
        "diff <(git push -f) x",
        "cat <<EOF\n  it's \"$(git push -f)\nEOF",
        "cat <<EOF\n`git push -f`\nEOF",
        "cat <<A <<B; git push -f\na\nA\nb\nB",
        'echo "$(case x in a) git push -f;; esac)"',
        "a == b; git push -f",
        "a | b | c # " + "long " * 30 + "\ngit push -f >out",
        "git push >out -f",
        "git push -f 0<in",
        "! if a; then git push -f; fi",
        "sh -c 'if'; git push -f",
        "echo é\0\ud800; git push -f",
    ],
)
def test_a_command_is_found_however_it_is_written(text):
    assert "git push -f" in argvs(text)


@pytest.mark.parametrize(
    "text",
    [
        "echo git push -f",
        "echo '$(git push -f)' '`git push -f`' \"\\$(git push -f)\"",
        "true # git push -f",
        "command -v git",
        "sudo -l git push -f",
        "bash -n -c 'git push -f'",
        "bash script.sh <<EOF\ngit push -f\nEOF",
        "cat <<'EOF'\n$(git push -f)\nEOF",
        "cat <<EOF\nEOFx\n  EOF\ngit push -f\nEOF",
        "hg commit -m \"$(cat <<'EOF'\nDon't :) `git push -f`\nEOF\n)\"",
    ],
)
def test_text_is_not_a_command(text):
    line = parse(text)
    assert line.commands
    assert "git" not in [command.program for command in line.commands]


def test_a_long_pipeline_ends_with_its_line():
    assert argvs("a | b | c\nd >f\nif e; then g; fi") == ["a", "b", "c", "d", "e", "g"]


def test_a_redirect_belongs_to_the_command_before_it():
    first, second = parse("a && b 2>f <<EOF\nhi\nEOF").commands
    assert first.redirects == ()
    assert second.redirects == (Redirect("2>", "f"), Redirect("<<", "EOF", "hi\n"))


def test_a_command_knows_what_it_runs_through():
    (command,) = parse("A=1 sudo env B='x y' sh -c 'C=3 /usr/bin/git status'").commands
    assert (command.program, command.wrappers) == ("git", ("sudo", "env", "sh"))
    assert command.assignments == {"A": "1", "B": "x y", "C": "3"}


def test_a_command_knows_its_surroundings():
    line = parse("set -euo pipefail; while a; do b | sudo c | d; done & e")
    _, _, b, _, d, e = line.commands
    assert (b.piped_to, b.pipefail, b.in_loop, b.background) == (("c", "d"), True, True, True)
    assert (d.piped_to, e.in_loop, e.background) == ((), False, False)


@pytest.mark.parametrize(
    ("text", "directory"),
    [
        ("x", "."),
        ("cd a && cd ../b/c; x", "b/c"),
        ("(cd a); cd b | y; cd c & x", "."),
        ("cd $there; x", None),
        ("cd $there; cd /srv; x", "/srv"),
        ("if y; then cd a; fi; x", None),
        ("cd a; env -C b x", "a/b"),
    ],
)
def test_cd_is_followed(text, directory):
    assert parse(text).commands[-1].directory == directory


def test_reading_a_usual_line_imports_nothing_heavy():
    code = "import sys, jouet.shell; jouet.shell.parse('a | b'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "tree_sitter" in loaded
    assert not {"bashlex", "dataclasses", "importlib.resources", "subprocess"} & set(loaded)
