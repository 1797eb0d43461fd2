from tests.bench import SCALE
from tests.bench.timing import command, growing, ratio
from tests.support.notes import add_notes, typed_note
from tests.support.repos import Repo
from tests.support.verdicts import settle

NOTES = 300 * SCALE
FILES = 100 * SCALE
FUNCTIONS = 30


def module(file, functions=range(FUNCTIONS)):
    return "".join(
        f"def step_{file}_{n}(order):\n    return order.total * {n} + fee(order, {file})\n\n\n"
        for n in functions
    )


def pointer(n):
    return f"pkg{n % 10}/mod{n % FILES}.py:step_{n % FILES}_{n // FILES}"


def measure(folder):
    repo = Repo.init(folder / "noted")
    repo.commit({f"pkg{n % 10}/mod{n}.py": module(n) for n in range(FILES)})
    body = "The fee is added after the total is scaled, and never before. " * 5
    deps = [[pointer(n), pointer(NOTES + 7 * n)] for n in range(NOTES)]
    add_notes(repo, [typed_note(f"Step {n}", f"{n}. {body}", deps[n]) for n in range(NOTES)])
    check = command("jouet", "notes", "check", "--json", cwd=repo)
    version = command("jouet", "--version", cwd=repo)

    settle()
    yield ratio(
        f"notes check, {NOTES:,} notes / jouet --version", check, version, target=growing(1.5)
    )

    repo.git("mv", "pkg0", "renamed")
    repo.write({f"pkg1/mod{n}.py": module(n, [FUNCTIONS]) for n in range(1, FILES, 10)})
    settle()
    yield ratio(
        "the same with a tenth moved and a tenth removed", check, version, target=growing(1.5)
    )
