"""No store keeps a secret, whether a name, a shape or a gitleaks rule gives it away."""

import json
import os
from pathlib import Path

import pytest

from tests.base.redact.test_gitleaks import rule
from tests.base.redact.test_patterns import SHAPES
from tests.support.hooks import PATIENT, Session
from tests.support.notes import add_note, sample_project
from tests.support.repos import Repo
from tests.support.transcripts import Claude

RULE = rule("acme-[a-z]{6}")
SAID = f"DB_PASSWORD_PROD=Zq1pw42x {SHAPES['github']} acme-sesame"
SECRETS = ("Zq1", SHAPES["github"], "sesame")


def leaks(text):
    return [secret for secret in SECRETS if secret in text]


def all_that_is_stored(home, repo):
    """The text of each object in the repository, and of each file that jouet keeps."""
    folders = (home / ".local", home / ".cache", repo.git_dir / "jouet")
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    stored = {str(path): path.read_bytes().decode(errors="replace") for path in files}
    for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/jouet").split():
        stored[ref] = repo.git("log", "-p", ref)
    return stored


@pytest.mark.parametrize("whose", ["the user's", "the repository's"])
def test_no_store_keeps_a_secret(home, repo, jouet, whose):
    if whose == "the user's":
        Repo(home).write({".config/jouet/gitleaks.toml": RULE})
    else:
        repo.commit({".gitleaks.toml": RULE})
    session = Session(repo, env=PATIENT)
    session.ran('API_KEY_2=Zq1 SSHPASS=Zq1 pytest --pass Zq1 "Server=x;Pwd=Zq1;" acme-sesame')
    session.before("mytool -p --Zq1flagb; acme-sesame; mytool --acme-sesame")
    session.raw("stop", "{}", agent="acme-sesame")
    session.hook("stop")
    job = jouet("job", "start", "--json", "--", "echo", SAID).json["job"]
    jouet("wait", "job", job["id"])
    jouet("handoff", "--no-pr", "--note", SAID)
    jouet("rule", "gap", SAID)
    jouet("record", "own", stdin=json.dumps({"t": "prompt", "text": SAID}))
    transcript = Claude(home, cwd=repo.path).prompt(SAID).shell(f"acme-sesame {SAID}", SAID)
    transcript.say("done").write()
    jouet("wind", "import")
    jouet("context")
    shown = [
        jouet("ledger").out,
        jouet("job", "logs", job["id"]).out,
        jouet("state", "export", "-").out,
        jouet("wind", "digest", transcript.path, cwd=home).out,
    ]

    stored = all_that_is_stored(home, repo)
    assert {name: found for name, text in stored.items() if (found := leaks(text))} == {}
    assert [leaks(text) for text in shown] == [[]] * len(shown)
    assert "API_KEY_2=<redacted>" in stored["refs/jouet/receipts"]
    assert Path(job["log"]).read_text() == "DB_PASSWORD_PROD=<redacted> <redacted> <redacted>\n"


NAMED = [
    "DB_PASSWORD_PROD={}",
    "API_KEY_2={}",
    "SSHPASS={}",
    "--pass {}",
    '"Server=x;Pwd={};"',
    "TOKEN_FOR_DEPLOY={}",
    "TF_VAR_db_password_prod={}",
    "LDAP_BINDPW={}",
    "--db-pass={}",
    "-Ddb.password.prod={}",
]


def test_a_secret_word_counts_wherever_it_stands_in_a_name(home, repo, jouet):
    said = " ".join(form.format("Zq1") for form in NAMED)
    hidden = said.replace("Zq1", "<redacted>")
    session = Session(repo, env=PATIENT)
    session.ran(f"make test {said}")
    session.hook("stop")
    jouet("handoff", "--no-pr", "--note", said)

    handoff = jouet("pickup", "--json").json["handoff"]

    assert handoff["note"] == hidden
    assert [check["command"] for check in handoff["checks"]] == [f"make test {hidden}"]
    assert [name for name, text in all_that_is_stored(home, repo).items() if leaks(text)] == []


def test_no_secret_that_a_job_prints_is_logged_or_shown(repo, jouet):
    repo.write({"printed": "".join(f"({secret})\n" for secret in SHAPES.values())})
    script = 'cat printed; cat printed >&2; echo "$DEPLOY_TOKEN"'
    env = {"DEPLOY_TOKEN": "open sesame"}
    job = jouet("job", "start", "--json", "--", "sh", "-c", script, env=env).json["job"]
    jouet("wait", "job", job["id"])

    shown = jouet("job", "logs", job["id"], "-n", "500", "--json").json["log"]["lines"]

    assert shown == Path(job["log"]).read_text().splitlines()
    assert shown == ["(<redacted>)"] * 2 * len(SHAPES) + ["<redacted>"]


def test_the_ledger_shows_no_value_that_is_spelled_like_a_flag(home, repo, jouet):
    shapes = {
        "mytool -p --Zq1flagb": "mytool -p <arg>",
        "mytool -P --sesame": "mytool -P <arg>",
        "mytool --pin --Zq1flagb": "mytool --pin <arg>",
        "mytool --pass --sesame": "mytool --pass <arg>",
        "mytool --db-password-prod --sesame": "mytool --db-password-prod <arg>",
        "sudo mytool -a --Zq1flagb=x": "sudo mytool -a <arg>",
    }
    session = Session(repo, env=PATIENT)
    for command in shapes:
        session.before(command)

    shown = jouet("ledger").out

    assert [shape for shape in shapes.values() if shape not in shown] == []
    assert [name for name, text in all_that_is_stored(home, repo).items() if leaks(text)] == []


def test_a_record_that_was_stored_in_clear_leaves_only_once_redacted(home, repo, jouet, tmp_path):
    personal = Repo.init(tmp_path / "personal.git", "--bare")
    jouet("handoff", "--no-pr", "--note", "use acme-sesame")
    jouet("handoff", "--no-pr", "--note", "harmless")
    Repo(home).write({"rules.toml": RULE})
    os.environ["GITLEAKS_CONFIG"] = str(home / "rules.toml")
    jouet("sync", "init", personal.path)
    jouet("sync", "enable")

    assert "holds a secret; to redact it, run `jouet state export" in jouet("sync", code=1).out
    jouet("state", "compact", "--yes", code=1)
    sent = personal.git("log", "-p", "--all")
    assert ("harmless" in sent, leaks(sent)) == (True, [])
    assert leaks(jouet("handoff", "--list").out) == []

    jouet("state", "export", tmp_path / "state.json")
    jouet("state", "import", "--replace", tmp_path / "state.json")
    jouet("sync")
    sent = personal.git("log", "-p", "--all")
    assert ("use <redacted>" in sent, leaks(sent)) == (True, [])


def test_a_job_log_that_was_written_in_clear_is_shown_redacted(jouet):
    job = jouet("job", "start", "--json", "--", "true").json["job"]
    jouet("wait", "job", job["id"])
    Path(job["log"]).write_text(f"first\n{SHAPES['private key']}\nAPI_KEY_2=Zq1\n")

    log = jouet("job", "logs", job["id"], "-n", "2", "--json").json["log"]

    assert log == {"lines": ["<redacted>", "API_KEY_2=<redacted>"], "earlier_lines": 1}


def test_saved_changes_that_a_rule_finds_stay_here(repo, jouet, tmp_path):
    repo.commit({".gitleaks.toml": RULE})
    jouet("sync", "init", Repo.init(tmp_path / "personal.git", "--bare").path)
    jouet("sync", "enable")
    repo.write({"notes.txt": "acme-sesame"})
    jouet("handoff", "--no-pr", "--with-changes")

    assert "holds a secret in notes.txt" in jouet("sync", code=1).out


def test_a_broken_config_costs_no_handoff_and_lets_none_leave(repo, jouet, tmp_path):
    personal = Repo.init(tmp_path / "personal.git", "--bare")
    jouet("sync", "init", personal.path)
    jouet("sync", "enable")
    repo.write({".gitleaks.toml": "[[rules"})
    cause = ".gitleaks.toml is not valid TOML"

    assert cause in jouet("handoff", "--no-pr", "--note", "kept").err
    assert "kept" in jouet("pickup").out
    assert cause in jouet("sync", code=1).err
    assert "handoffs" not in personal.git("for-each-ref")
    assert cause in jouet("doctor", code=1).out


def test_rules_that_grow_cause_no_drift(home, repo, jouet):
    repo.git("switch", "-c", "acme-branch")
    repo.write({"acme-sesame.txt": "x"})
    jouet("handoff", "--no-pr", "--note", "use acme-sesame")
    Repo(home).write({".config/jouet/gitleaks.toml": RULE})

    for picked in (jouet("pickup", "--json"), jouet("pickup", "--json", "--from", "acme-branch")):
        assert picked.json["accurate"]
        assert leaks(picked.out) == []


def test_a_rule_that_matches_everything_leaves_records_readable(repo, jouet):
    sample_project(repo)
    note = add_note(repo)
    repo.write({".gitleaks.toml": rule(".+"), "README.md": "edited"})
    session = Session(repo, env=PATIENT)
    session.ran("pytest")
    session.hook("stop")
    jouet("wait", "job", jouet("job", "start", "--json", "--", "true").json["job"]["id"])
    jouet("handoff", "--no-pr", "--with-changes")

    handoff = jouet("pickup", "--json").json["handoff"]
    exported = jouet("state", "export", "-").json["collections"]

    assert handoff["head"]["commit"] == repo.git("rev-parse", "HEAD").strip()
    assert [check["result"] for check in handoff["checks"]] == ["passed"]
    assert exported["notes"][note.id]["deps"][0]["hashes"] == list(note.deps[0].hashes)
