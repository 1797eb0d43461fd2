from tests.bench import SCALE
from tests.bench.timing import command, ratio
from tests.support.repos import Repo

RULES = 20 * SCALE
BASELINE = "(git ls-remote + jouet --version)"


def measure(folder):
    remote = Repo.init(folder / "personal.git", "--bare").path
    repo = Repo.init(folder / "project")
    repo.commit({"app.py": "print(1)\n"})

    def jouet(*args):
        return command("jouet", *args, cwd=repo)

    listing, version = command("git", "ls-remote", remote, cwd=repo), jouet("--version")

    def baseline():
        listing()
        version()

    rules = folder / "home/.config/jouet/rules"
    rules.mkdir(parents=True)
    for n in range(RULES):
        (rules / f"rule-{n}.toml").write_text(
            f'[[rule]]\nname = "rule-{n}"\nwhy = "A test."\nmessage = "No."\n'
            f'[[rule.match]]\ncommand = "tool{n}"\n'
        )
    jouet("sync", "init", remote)()
    yield ratio(
        f"idle sync, {RULES} rules / {BASELINE}", jouet("sync"), baseline, target=1.5, rounds=41
    )

    jouet("sync", "enable")()
    repo.write({"app.py": "print(2)\n"})
    jouet("handoff", "--no-pr", "--with-changes")()
    yield ratio(
        f"the same and a repository's state / {BASELINE}",
        jouet("sync"),
        baseline,
        target=1.5,
        rounds=41,
    )
