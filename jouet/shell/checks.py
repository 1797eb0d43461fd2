"""Recognise commands that run tests, linters or builds."""

from __future__ import annotations

import re
from typing import Literal

from jouet.shell.model import Command

Kind = Literal["test", "lint", "build"]


def _table(test: str, lint: str, build: str) -> dict[str, Kind]:
    rows: dict[Kind, str] = {"test": test, "lint": lint, "build": build}
    return {name.strip(): kind for kind, names in rows.items() for name in names.split(",")}


_COMMANDS = _table(
    test="""pytest, py.test, unittest, tox, nox, jest, vitest, mocha, ava, karma, rspec, phpunit,
        pest, ctest, bats, gotestsum, ginkgo, go test, cargo test, cargo t, cargo nextest,
        npm test, npm t, bun test, deno test, dotnet test, swift test, mix test, zig test,
        playwright test, cypress run, bazel test, dart test, flutter test, rails test""",
    lint="""ruff check, flake8, pylint, mypy, pyright, basedpyright, ty check, lint-imports, eslint,
        oxlint, stylelint, biome check, biome lint, biome ci, golangci-lint run, staticcheck,
        go vet, cargo clippy, cargo check, rubocop, shellcheck, hadolint, actionlint, yamllint,
        markdownlint, swiftlint, ktlint, phpstan, clang-tidy, deno lint, deno check,
        pre-commit run, terraform validate, mix credo, dart analyze, flutter analyze""",
    build="""go build, cargo build, cargo b, tsc, dotnet build, swift build, zig build, bazel build,
        docker build, docker compose build, docker buildx build, uv build, poetry build, build,
        vite build, next build, webpack, bun build, mix compile, flutter build, ninja""",
)
_TASK_WORDS = _table(
    test="test, tests, spec, e2e, verify, coverage, pytest, jest, vitest",
    lint="lint, check, typecheck, clippy, vet, mypy, eslint, ruff, tsc",
    build="build, compile, assemble, package, all",
)
_RUNNERS = frozenset(
    {"make", "gmake", "just", "task", "rake", "mise", "mise run", "mise r", "npm run", "pnpm"}
    | {"npm run-script", "pnpm run", "yarn", "yarn run", "bun run", "deno task", "turbo", "sbt"}
    | {"turbo run", "gradle", "gradlew", "mvn", "mvnw", "composer", "xcodebuild"}
    | {"pixi run", "hatch run", "hatch env run", "rye run", "devbox run"}
)
_SEVERAL_TASKS = frozenset({"make", "gmake", "gradle", "gradlew", "mvn", "mvnw", "sbt", "rake"})
_FORMATTERS = frozenset({"prettier", "black", "isort", "ruff format", "cargo fmt", "rustfmt"})
_BY_FLAG: dict[tuple[str, str], Kind] = {
    ("tsc", "--noEmit"): "lint",
    ("cmake", "--build"): "build",
    ("node", "--test"): "test",
    **{(formatter, "--check"): "lint" for formatter in _FORMATTERS},
}
_NOT_RUNS = frozenset(
    {"--help", "-help", "-h", "--version", "-version", "-V", "--list", "-list", "--listTests"}
    | {"--collect-only", "--co", "--dry-run", "--fixtures", "--markers", "--setup-plan", "--init"}
    | {"--showConfig", "--print-config", "--show-settings", "--show-files"}
)
# With one of these, a test command only compiles.
_SKIPS_TESTS = re.compile(r"--no-run|-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?")
_IGNORE_FAILURE = {"make": "-i", "gmake": "-i"}


def always_succeeds(command: Command) -> bool:
    """Whether it was told to exit 0 whatever it finds."""
    telling = {
        "--exit-zero",
        "--ignore-errors",
        "--fail-never",
        _IGNORE_FAILURE.get(command.program),
    }
    return any(flag.name in telling for flag in command.options + command.flags)


def check_kind(command: Command) -> Kind | None:
    kind = None if command.elsewhere else _kind(command)
    if kind == "test" and any(map(_SKIPS_TESTS.fullmatch, command.argv)):
        return "build"
    return None if command.program == "ninja" and "-t" in command.argv else kind


def _kind(command: Command) -> Kind | None:
    flags = {flag.name for flag in command.options + command.flags}
    if flags & _NOT_RUNS or command.args[:1] in (("help",), ("version",), ("list",)):
        return None
    name = " ".join((command.program, *command.subcommands))
    for flag in flags:
        if kind := _BY_FLAG.get((name, flag)):
            return kind
    if name in ("pnpm test", "yarn test"):
        return "test"
    if name in _RUNNERS:
        return _of_runner(name, command.args, flags)
    return _COMMANDS.get(name) or _COMMANDS.get(" ".join((name, *command.args[:1])))


def _of_runner(name: str, args: tuple[str, ...], flags: set[str]) -> Kind | None:
    tasks = [arg for arg in args if "=" not in arg]
    if name in ("make", "gmake") and ("-n" in flags or not tasks):
        return None if flags & {"-n", "-v"} else "build"
    if name in ("mvn", "mvnw") and "install" in tasks:
        tasks.append("build")
    kinds = {_of_task(task) for task in (tasks if name in _SEVERAL_TASKS else tasks[:1])}
    order: tuple[Kind, ...] = ("test", "lint", "build")
    return next((kind for kind in order if kind in kinds), None)


def _of_task(task: str) -> Kind | None:
    """`test:unit` and `integrationTest` are tests, and `clean-tests` is not."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+", task)]
    if not words or words[0] in ("clean", "install", "setup", "update", "generate", "deploy"):
        return None
    kinds = (_TASK_WORDS.get(word) for word in words if word != "all" or len(words) == 1)
    return next(filter(None, kinds), None)
