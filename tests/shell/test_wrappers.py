"""Seeing through programs that run another command, from the parser to everything that uses it."""

import shutil
import subprocess

import pytest

from jouet.base import user_wrappers
from jouet.checks.find_in_command import checks_in
from jouet.sessions import call_categories, parallel
from jouet.shell import parse, replayable
from tests.rules.asking import caller, fired, write_rule
from tests.support.hooks import NO_WORKER, Session, listening_worker
from tests.support.transcripts import Claude

# In these, `%` stands for the command that the wrapper runs.
PASS_THE_STATUS_ON = """
    rtk % | rtk -v --ultra-compact % | rtk proxy % | rtk proxy '%' | direnv exec . %
    op run -- % | op --account work run --env-file .env --no-masking -- %
    doppler run -p shop -c dev -- % | doppler run --newer value -- % | infisical run --env=dev -- %
    dotenv % | dotenv -e .env.ci -- % | dotenv -c production -- % | dotenv -f .env run %
    dotenvx run -f .env -- % | npx cross-env CI=1 % | aws-vault exec prod -- %
    aws-vault exec -n prod -- % | aws-vault exec prod --duration 1h -- % | aws-vault exec -n prod %
    chamber exec api db -- % | nix develop -c % | nix develop .#ci --command %
    nix --extra-experimental-features flakes shell nixpkgs#git nixpkgs#jq -c %
    devbox run -- % | pixi run -e ci % | conda run -n base --no-capture-output %
    mamba run -p ./env % | hatch run % | hatch run ci:% | hatch -e ci run % | rye run %
    asdf exec % | pyenv exec % | rbenv exec % | fnm exec --using 20 -- % | volta run --node 20 %
    rustup run nightly % | flock lock % | setsid -w % | ionice -c3 % | ionice -c 2 -n 7 %
    chrt -o 0 % | taskset -c 0 % | unbuffer % | strace -f -o trace % | xvfb-run -a -s '-ac' %
    runuser -u me -- % | proxychains4 -q -f conf % | chronic % | busybox % | fakeroot %
    sudo rtk proxy direnv exec . op run -- %
"""
RUN_A_SCRIPT = """
    rtk run -c '%' | doppler run --command '%' | infisical run --command='%'
    sops exec-env secrets.yaml '%' | nix-shell -p git jq --run '%' | pixi run '%'
    flock lock -c '%' | script -qec '%' /dev/null | su -c '%'
    sg docker -c '%' | busybox ash -c '%'
"""
LOSE_THE_STATUS_OR_FOLDER = """
    rtk err % | rtk test % | rtk summary '%' | setsid % | setsid -f % | watch -n 5 % | watch -d '%'
    script -qc '%' /dev/null | script -q /dev/null % | script /dev/null -qc '%' | unbuffer -p %
    flock -n -E 0 lock % | sops exec-env --background secrets.yaml '%' | parallel -j 2 %
    parallel ::: true '%' | entr -r % | micromamba run -d % | su - me -c '%' | runuser -l me -c '%'
"""


def forms(*tables):
    return [
        form.strip() for row in "".join(tables).splitlines() for form in row.split(" | ") if row
    ]


EVERY_FORM = forms(PASS_THE_STATUS_ON, RUN_A_SCRIPT, LOSE_THE_STATUS_OR_FOLDER)


def results(repo, text):
    (check,) = checks_in(parse(text), caller(repo))
    return check.result(0)[0], check.result(1)[0]


def test_rules_and_the_audit_see_the_command_behind_each_wrapper(repo):
    lines = [form.replace("%", "git push -f") for form in EVERY_FORM]

    assert [line for line in lines if fired(repo, line) != {"force-push": "deny"}] == []
    assert [line for line in lines if parse(line).commands[-1].argv != ("git", "push", "-f")] == []
    assert {line for line in lines if call_categories.of_line(line) != "git"} == {
        "watch -n 5 git push -f",
        "watch -d 'git push -f'",
    }


def test_a_shape_replays_as_the_same_command_and_shows_no_value():
    for form in forms(PASS_THE_STATUS_ON):
        line = parse(form.replace("%", "git push -f"))
        if "'%'" not in form:
            assert parse(replayable(line.shape)).commands[-1].shape == "git push -f", form
        assert not {"prod", "work", "value", "shop", "me"} & set(line.shape.split()), form


@pytest.mark.parametrize(
    ("text", "shape", "argv"),
    [
        ("hub -C api push -f", "hub -C <arg> push -f", "git -C api push -f"),
        ("rtk read .env", "rtk read <arg>", "cat .env"),
        ("parallel git rm {} -q ::: a b", "parallel git rm <arg>… -q", "git rm a b -q"),
        ("dotenv git checkout -- .", "dotenv git checkout -- <arg>", "git checkout -- ."),
        ("rtk gain --history", "rtk gain --history", "rtk gain --history"),
        ("op read git", "op <arg>…", "op read git"),
        ("direnv allow .", "direnv <arg>…", "direnv allow ."),
        ("taskset -p 3 42", "taskset -p <arg>…", "taskset -p 3 42"),
        ("flock -u 9", "flock -u <arg>", "flock -u 9"),
        ("su git", "su <arg>", "su git"),
        ("nix shell nixpkgs#git", "nix shell <arg>", "nix shell nixpkgs#git"),
        ("pixi run test", "pixi run <arg>", "pixi run test"),
    ],
)
def test_a_wrapper_is_read_as_it_reads_itself(text, shape, argv):
    line = parse(text)
    assert (line.shape, [" ".join(each.argv) for each in line.commands]) == (shape, [argv])


def test_a_wrapper_may_change_the_folder():
    lines = ("conda run --cwd api x", "direnv exec api x", "su - me -c x")
    assert [parse(line).commands[0].directory for line in lines] == ["api", ".", None]


def test_a_check_gets_only_the_status_that_its_wrapper_passes_on(repo):
    for form in forms(PASS_THE_STATUS_ON):
        assert results(repo, form.replace("%", "pytest -q"))[0] == "passed", form
    for form in forms(RUN_A_SCRIPT):
        assert results(repo, form.replace("%", "prepare && pytest")) == ("passed", "unknown"), form
    for form in forms(LOSE_THE_STATUS_OR_FOLDER):
        assert results(repo, form.replace("%", "pytest -q")) == ("unknown", "unknown"), form
    assert results(repo, "rtk pytest") == results(repo, "pixi run test") == ("passed", "failed")


def test_the_installed_wrappers_agree_about_the_status(tmp_path):
    local = ("flock", "setsid", "ionice", "script", "chronic", "unbuffer", "fakeroot")
    here = [form for form in forms(PASS_THE_STATUS_ON, RUN_A_SCRIPT) if form.startswith(local)]
    here = [form for form in here if shutil.which(form.split()[0])]
    if not (here and shutil.which("flock")):
        pytest.skip("needs util-linux")
    for form in here:
        text = form.replace("%", "false")
        done = subprocess.run(["sh", "-c", text], cwd=tmp_path, input=b"", capture_output=True)
        assert (done.returncode, done.stderr) == (1, b""), form


@pytest.mark.parametrize(
    ("match", "fires", "quiet"),
    [
        ('command = "aws-vault exec prod"', "aws-vault exec prod -- ls", "aws-vault exec dev ls"),
        (
            'command = "aws-vault exec", args = "prod"',
            "aws-vault exec prod ls",
            "aws-vault exec a b",
        ),
        ('command = "direnv exec . make"', "direnv exec . make", "direnv exec . ls"),
        ('command = "rtk git push"', "rtk git push", "git push"),
        ('command = "hub sync"', "hub sync", "hub status"),
        ('command = "op run", flags = "--no-masking"', "op run --no-masking ls", "op run -- ls"),
    ],
)
def test_a_rule_can_still_be_about_the_wrapper(repo, match, fires, quiet):
    write_rule(f'[[rule]]\nname = "mine"\nmessage = "No."\nmatch = {{ {match} }}')

    assert (fired(repo, fires), fired(repo, quiet)) == ({"mine": "warn"}, {})


def test_work_is_saved_behind_a_wrapper(repo):
    repo.write({"README.md": "edited\n"})

    said = Session(repo, env=NO_WORKER).before("rtk git reset --hard")["additionalContext"]

    assert "README.md" in said and "snapshots restore" in said


@pytest.mark.parametrize(
    ("entry", "form"),
    [
        ("corp", "./bin/corp --quiet %"),
        ("corp", "corp --region eu %"),
        ("~/bin/corp", "corp '%'"),
        ("corp exec", "corp exec -- %"),
        ("with-env *", "with-env staging %"),
        ("vpn --profile", "vpn --profile git %"),
        ("secrets run --", "secrets run db api -- %"),
        ("just in *", "just in prod %"),
    ],
)
def test_the_user_names_more_wrappers(repo, entry, form):
    assert parse(form.replace("%", "git push -f")).commands[0].program != "git"

    user_wrappers.use([entry])

    assert fired(repo, form.replace("%", "git push -f")) == {"force-push": "deny"}
    assert results(repo, form.replace("%", "pytest")) == ("unknown", "unknown")


def test_hooks_and_explain_follow_the_users_setting_and_no_repositorys(repo, home, jouet):
    setting, line = '[shell]\nwrappers = ["corp exec"]\n', "corp exec git push -f"
    session = Session(repo)
    repo.write({".jouet/config.toml": setting})
    assert session.before(line) == {}
    listening_worker()

    (home / ".config/jouet").mkdir(parents=True, exist_ok=True)
    (home / ".config/jouet/config.toml").write_text(setting)

    assert session.before(line)["permissionDecision"] == "deny"
    assert "runs: git push -f (through corp)" in jouet("explain", line).out
    assert "no rule fires" in jouet("explain", line, env={"JOUET_SHELL_WRAPPERS": "a b, c"}).out
    refused = jouet("explain", line, env={"JOUET_SHELL_WRAPPERS": "corp * exec"}, code=4)
    assert "must be a list of wrappers" in refused.err


def test_the_audit_counts_again_when_the_setting_changes(home, jouet):
    Claude(home).prompt("ship").shell("corp exec git push").write()

    def spent(**env):
        found = jouet("audit", "--json", env=env).json["categories"]
        return [each["name"] for each in found if each.get("calls")]

    assert spent() == ["other"]
    assert spent(JOUET_SHELL_WRAPPERS="corp exec") == ["git"]


def test_workers_that_are_not_forked_get_the_setting_too(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    user_wrappers.use(["corp"])

    assert set(parallel.each(call_categories.of_line, ["corp git push"] * 8)) == {"git"}
