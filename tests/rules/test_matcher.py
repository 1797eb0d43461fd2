import pytest

from jouet.agents.events import Call
from tests.rules.asking import DEPLOY, ask, fired, write_rule


def edit(path):
    return Call("edit", "Write", paths=(path,))


# A matcher, calls that it fires on, and calls that it leaves alone.
MATCHERS = [
    (
        'command = "mytool deploy"',
        ["mytool deploy prod", "sudo ./bin/mytool -v deploy", "x=$(mytool deploy)"],
        ["mytool status deploy", "echo mytool deploy", "mytool", edit("mytool")],
    ),
    ('command = ["npm", "./bin/yarn"]', ["npm ci", "yarn"], ["pnpm i"]),
    (
        'command = "git", unless_command = ["git log", "git stash list"]',
        ["git stash", "git checkout log", "git log; git co"],
        ["git log -p", "sudo git -C x stash list"],
    ),
    ('command = "sudo"', ["sudo ls"], ["ls sudo"]),
    (
        'command = "npx prisma"',
        ["npx prisma db push", "sudo npx -y prisma@5"],
        ["prisma db push", "npx tsc prisma", "bunx prisma"],
    ),
    ('command = "uv run"', ["uv run pytest", "uv -q run a.py"], ["uv sync", "uv tool run ruff"]),
    ('command = "uv run", flags = "--with"', ["uv run --with a b"], ["uv run b --with a"]),
    ('command = "uv run", args = "*.py"', ["uv run a.py"], ["uv run pytest"]),
    (
        'command = "sudo rm", flags = "-r", unless_flags = "-i"',
        ["sudo -i rm -r x", "sudo env A=1 rm -r x"],
        ["rm -r x", "sudo rm -ri x"],
    ),
    ('command = "make", with = "npx prisma"', ["npx prisma; make"], ["npx tsc; make"]),
    (
        'command = "terraform apply", flags = ["-auto-approve", "--destroy", "-var=env=prod"]',
        [f"terraform apply {x}" for x in ("--auto-approve", "-destroy", "--var env=prod")],
        ["terraform apply", "terraform apply --var -destroy"],
    ),
    ('command = "git push", flags = "-f"', ["git push -f\nif"], ["echo 'git push -f'\nif"]),
    (
        'command = "rm", flags = ["-r", "--recursive"], unless_flags = "-i"',
        ["rm -fr x", "rm x --recursive"],
        ["rm -ri x", "rm -- -r", "rm x; ls -r"],
    ),
    ('command = "mytool", flags = "--force"', ["mytool --force=x"], ["mytool --forced"]),
    (
        'command = "mytool", flags = "--env=prod*", value_flags = "--env"',
        ["mytool --env=prod", "mytool --env production"],
        ["mytool --env dev", "mytool prod"],
    ),
    (
        'command = "mytool go", flags = "-n", value_flags = "-m"',
        ["mytool -m x go -n"],
        ["mytool go -m -n"],
    ),
    ('command = "rm", flags = "-rf"', ["rm -fr x", "rm -r -f x"], ["rm -r x"]),
    ('command = "find", flags = "-delete"', ["find . -delete"], ["find . -name x"]),
    ('command = "mytool", flags = "-auto-yes"', ["mytool -auto-yes"], ["mytool -auto"]),
    ('command = "ls", exact_flags = "-la"', ["ls -a -l"], ["ls -l"]),
    ('command = "git switch", flags = "-C"', ["git switch -C x"], ["git -C api switch x"]),
    ('command = "git log", flags = "--no-pager"', ["git --no-pager log"], ["git log"]),
    ('command = "ls", exact_flags = ["-l", "-a"]', ["ls -al x"], ["ls -l", "ls -lah"]),
    ('command = "ls", flags = "-l", exact_flags = true', ["ls -l"], ["ls", "ls -la"]),
    ('command = "ls", exact_flags = []', ["ls x"], ["ls -l"]),
    (
        'command = "rm", args = "*.db", unless_args = "/tmp/*"',
        ["rm a data/app.db"],
        ["rm app.dbx", "rm /tmp/app.db"],
    ),
    ('command = "mytool deploy", unless_args = "*"', ["mytool deploy"], ["mytool deploy dev"]),
    (
        "command = 'psql', text = '(?i)drop\\s+table'",
        ["psql -c 'DROP TABLE t'", "psql <<EOF\ndrop table t\nEOF"],
        ["echo drop table", "psql -l"],
    ),
    ('command = "curl", with = ["sh", "bash"]', ["curl x | sudo bash"], ["curl x", "bash x"]),
    ('command = "make", with = "make"', ["make a; make b"], ["make a"]),
    ('check = "test"', ["pytest -q"], ["ls tests"]),
    ('tool = "mcp"', [Call("mcp", "mcp__db__query")], ["ls", edit("a")]),
    ('tool = "mcp__db__*"', [Call("mcp", "mcp__db__query")], [Call("mcp", "mcp__web__get")]),
    (
        'tool = "edit", paths = ["*.lock", "src/**/gen.py"]',
        [edit("a/uv.lock"), edit("src/gen.py"), edit("docs/../src/a/b/gen.py")],
        [edit("lib/src/gen.py"), Call("read", paths=("uv.lock",)), "cat uv.lock"],
    ),
    ('paths = ".env"', [edit("api/.env")], ["echo .env", edit(".envrc")]),
    (
        'tool = "shell", paths = ["secrets/*", "~/.ssh/*"]',
        ["cd secrets && cat key", "echo x > secrets/key", "cat ~/.ssh/config"],
        ["cat key"],
    ),
]


@pytest.mark.parametrize(("match", "fires", "quiet"), MATCHERS, ids=[row[0] for row in MATCHERS])
def test_a_matcher_fires_only_where_it_says(repo, match, fires, quiet):
    write_rule(f'[[rule]]\nname = "mine"\nmessage = "No."\nmatch = {{ {match} }}')

    assert [call for call in (*fires, *quiet, *fires) if "mine" in fired(repo, call)] == fires * 2


def test_a_path_is_read_from_the_root_of_the_worktree(repo):
    write_rule('[[rule]]\nname = "mine"\nmessage = "No."\nmatch.paths = "src/*.py"')

    assert fired(repo / "src", edit("app.py"))
    assert fired(repo, edit(str(repo / "src/app.py")))


def test_a_pattern_that_would_never_end_is_a_fault_and_stops_no_other_rule(repo):
    write_rule('[[rule]]\nname = "slow"\nmessage = "No."\nmatch.text = "(a+)+$"\n' + DEPLOY)

    verdict = ask(repo, "mytool deploy " + "a" * 60 + "b")

    assert [firing.name for firing in verdict.firings] == ["deploy"]
    assert "mine.toml:1: rule slow: `text` took more than" in verdict.faults[0]


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("JOUET_ALLOW=force-push git push -f", "overridden"),
        ("cd x && JOUET_ALLOW=other,force-push sudo git push -f", "overridden"),
        ("env JOUET_ALLOW=force-push git push -f", "overridden"),
        ("JOUET_ALLOW=force git push -f", "deny"),
        ("JOUET_ALLOW=force-push git fetch && git push -f", "deny"),
        ("JOUET_ALLOW=force-push git push -f a; git push -f b", "deny"),
        ("export JOUET_ALLOW=force-push; git push -f", "deny"),
    ],
)
def test_an_override_covers_only_the_command_that_it_stands_before(repo, command, outcome):
    assert fired(repo, command, JOUET_ALLOW="force-push") == {"force-push": outcome}


@pytest.mark.parametrize(
    "how", ["match.text = 'deploy'", "script = 'return jouet.command.args[1] == \"deploy\"'"]
)
def test_a_rule_that_names_no_command_is_overridden_at_the_one_that_fired(repo, how):
    write_rule(DEPLOY.replace('match.command = "mytool deploy"', how))

    assert fired(repo, "ls; JOUET_ALLOW=deploy mytool deploy") == {"deploy": "overridden"}
    assert fired(repo, "JOUET_ALLOW=deploy ls; mytool deploy") == {"deploy": "deny"}


def test_a_version_in_a_program_s_name_does_not_hide_its_subcommand(repo):
    rule = '[[rule]]\nname = "{}"\nmessage = "m"\nmatch.command = "{}"\n'
    write_rule(rule.format("install", "pip install") + rule.format("missing", "python"))

    for line in ("pip3 install a", "pip3.12 install a", "python3 -m pip install a"):
        assert fired(repo, line) == {"install": "warn"}
    assert fired(repo, "pip3 list; pipx install a; python3 a.py") == {}
