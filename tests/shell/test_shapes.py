import pytest

from jouet.shell import parse, replayable

SHAPES = {
    "cd /repo && for pr in 101 102; do gh pr checks $pr; done": (
        "cd <arg> && for <arg> in <arg>…; do gh pr checks <arg>; done"
    ),
    "while true; do sleep 5; done": "while true; do sleep <arg>; done",
    "if ! cargo test; then echo failed; fi": "if ! cargo test; then echo <arg>; fi",
    'case "$e" in deploy-prod) make ship;; esac': "case <arg> in <arg>) make <arg>;; esac",
    "(cd x && make) || echo failed": "( cd <arg> && make ) || echo <arg>",
    'git commit -m "fix it"': "git commit -m <arg>",
    "mytool sync --all": "mytool <arg> --all",
    "cargo build && cargo test -p core": "cargo build && cargo test -p <arg>",
    "cargo test 2>&1 | tail -20": "cargo test 2>&1 | tail -<n>",
    "rm -rf a b c": "rm -rf <arg>…",
    "ship() { a & b; }": "<arg>() { a & b; }",
    "mytool -p --Zq1flagb": "mytool -p <arg>",
    "mytool --pin --Zq1flagb --frob --no-nicate": "mytool --pin <arg> --frob --no-nicate",
    "mytool -v --verbose -q -x": "mytool -v --verbose -q -x",
    "docker run --label-x --Zq1flagb": "docker run --label-x <arg>",
    "A=1 timeout 5 /usr/bin/git push >log": "timeout <arg> git push > <arg>",
}


@pytest.mark.parametrize(("text", "shape"), SHAPES.items())
def test_shapes(text, shape):
    assert parse(text).shape == shape


def test_a_token_that_was_pasted_as_a_command_is_not_shown():
    assert parse("gh" + "p_" + "aBc" * 12).shape == "<arg>"


@pytest.mark.parametrize(
    "template",
    [
        "mysql -p@",
        "docker login -p@",
        "tool -p@secret -p@-key",
        "tool --flag=@ -x=@ -- --@",
        "echo ---@--- --@ -@",
        "@=@ env @=@ tool; @=@; export @=@",
        "tool >@ 2>>@ <@ >&@ <<<@",
        "cat <<@\n@ x\n@",
        "$@; ${@}x; $(echo @) @; /@/tool",
        "git @; gh pr @; npm run @; make @",
        "git commit -m --@ -S@",
        "mytool -p --@; mytool -P --@=x; mytool -k -@; mytool -v -w --@-x; sudo mytool -a --@",
        "tool --pass --@ --db-password-prod --@ --apiKey2 --@ --pwd --@ -pass --@",
        "tool --password --@ --api-key --@ -token --@",
        "uv run @.py; poetry run bin/@; npx ./@.js; uv run --script @",
        "go test -run -@ -x=@",
        "for @ in @; do :; done; case @ in @) ;; esac; @() { :; }",
        "[[ -n @ ]]; ((@)); [ x = -@ ]",
        "grep '--@ x' -e -@",
    ],
)
@pytest.mark.parametrize("secret", ["SECRET", "hunter"])
def test_a_shape_holds_no_value(template, secret):
    line = parse(template.replace("@", secret))
    assert line.unparsed is None
    assert secret[1:] not in " ".join([line.shape, *(command.shape for command in line.commands)])


@pytest.mark.parametrize("text", SHAPES)
def test_a_replayed_shape_has_the_same_programs_and_subcommands(text):
    def calls(line):
        return [(command.program, command.subcommands) for command in line.commands]

    line = parse(text)
    assert calls(parse(replayable(line.shape))) == calls(line)


@pytest.mark.parametrize(
    "text", ["uv run pytest", "python -m http.server", "tool --no-password --force"]
)
def test_a_name_that_is_no_value_stays(text):
    assert parse(text).shape == text


def test_a_value_is_replayed_as_a_word():
    assert replayable("git commit -m <arg> <arg>…") == "git commit -m ARG ARG"
