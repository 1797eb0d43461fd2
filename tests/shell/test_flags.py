import pytest

from jouet.shell import parse, reread
from jouet.shell.checks import check_kind


def only(text):
    (command,) = parse(text).commands
    return command


@pytest.mark.parametrize(
    ("text", "flags", "args"),
    [
        ("git push -fu origin", {"-f": None, "-u": None}, ["origin"]),
        ("git push --force=x -of", {"--force": "x", "-o": "f"}, []),
        ("git push --force-w --forc", {"--force-with-lease": None, "--forc": None}, []),
        ("git commit -m -n", {"-m": "-n"}, []),
        ("git commit -anmfoo", {"-a": None, "-n": None, "-m": "foo"}, []),
        ("git commit -uno -S x", {"-u": "no", "-S": None}, ["x"]),
        ("git commit --no-verif --mess -n", {"--no-verify": None, "--message": "-n"}, []),
        ("git reset --har", {"--hard": None}, []),
        ("git add -- -A", {}, ["-A"]),
        ("git clean -fe -n", {"-f": None, "-e": "-n"}, []),
        ("git stash -m pop", {"-m": "pop"}, []),
        ("go test -run -v -race ./...", {"-run": "-v", "-race": None}, ["./..."]),
        ("find . -name -x -delete", {"-name": "-x", "-delete": None}, ["."]),
    ],
)
def test_flags_are_read_as_the_program_reads_them(text, flags, args):
    command = only(text)
    assert (dict(command.flags), list(command.args)) == (flags, args)


def test_global_options_are_told_from_flags():
    command = only("git -C push -c a=b --no-pager stash pop -q")
    assert dict(command.options) == {"-C": "push", "-c": "a=b", "--no-pager": None}
    assert (command.subcommands, dict(command.flags)) == (("stash", "pop"), {"-q": None})


def test_a_rule_can_say_which_flags_take_a_value():
    command = reread(only("mytool -e --all -xey z"), ["-e"])
    assert command.flags == (("-e", "--all"), ("-x", None), ("-e", "y"))
    assert command.args == ("z",)


KINDS = {
    "test": """go test ./...; cargo +nightly nextest run; uv run python -m pytest -q; tox -e py
        npm test; pnpm test; pnpm run test:unit; yarn test; bun test; make -j4 clean test
        just test; mise run test:ci; ./gradlew :app:integrationTest; mvn verify; dotnet test""",
    "lint": """ruff check .; npx eslint .; cargo clippy; go vet; golangci-lint run; mise lint
        tsc --noEmit; cargo fmt --check; npm run typecheck""",
    "build": "make; go build; cargo build; yarn build; mvn install; cmake --build x",
    None: """pytest --help; go help test; cargo --version; make clean; make -n test; test -f x
        npm install jest; echo test; mise run fmt; make clean-tests; ruff format; yarn add test""",
}


@pytest.mark.parametrize("kind", KINDS)
def test_checks_are_recognised(kind):
    found = {command.argv: check_kind(command) for command in parse(KINDS[kind]).commands}
    assert set(found.values()) == {kind}, found
