import random
import string

import msgspec
import pytest

from jouet.base.caller import Caller
from jouet.wind.digest import report, text
from tests.support.transcripts import Claude, Codex

# Each is a form, and the length of the random part that goes into it.
SECRETS = [
    ("ghp_{}", 36),
    ("github_pat_{}", 60),
    ("glpat-{}", 20),
    ("xoxb-1234-{}", 24),
    ("sk-ant-api03-{}", 60),
    ("sk-proj-{}", 48),
    ("sk_live_{}", 24),
    ("AIza{}", 35),
    ("npm_{}", 36),
    ("hf_{}", 34),
    ("pypi-Ag{}", 50),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.{}", 22),
    ("postgres://app:{}@db/app", 14),
    ("Authorization: Bearer {}", 20),
    ("DB_PASSWORD={}", 14),
    ("--api-key {}", 16),
    ("curl -u me:{} localhost", 14),
    ("https://hooks.slack.com/services/T0/B0/{}", 24),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", 24),
    ("\x1b[1mghp_\x1b[0m{}", 30),
    ("{}", 48),
    ("acme:{}", 12),
]
GITLEAKS = r"""
[[rules]]
regex = '''(acme):([[:alnum:]]{12})(?:\s|\z)'''
keywords = ["ACME"]
secretGroup = 2
entropy = 2
[[rules.allowlists]]
stopwords = ["example"]

[[rules]]
regex = '''(a+)+b'''

[[rules]]
regex = '''(?<=not)go'''
"""


@pytest.fixture
def gitleaks(home):
    path = Caller.this_process().places.config / "gitleaks.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(GITLEAKS)
    return path


def shown(*transcripts):
    found = report(Caller.this_process(), [transcript.write() for transcript in transcripts])
    return text.of(found, 100_000) + "\n" + msgspec.json.encode(found).decode()


@pytest.mark.parametrize(("form", "length"), SECRETS)
def test_no_piece_of_a_secret_is_shown_wherever_it_is_cut(home, gitleaks, form, length):
    letters = random.Random(form).choices(string.ascii_letters + string.digits, k=length - 2)
    value = "7Q" + "".join(letters)
    sessions = Claude(home), Codex(home)
    for offset in (0, *range(30, 170, 10)):
        said = "so " * (offset // 3) + form.format(value) + " then"
        for session in sessions:
            session.prompt(f"no, {said}").shell(f"run{offset} {said}", f"error: {said}", 1)
            session.shell(said, said, 1, seconds=40)
        sessions[0].refuse("ls", said).read(f"/src/app/{said}").read(f"/src/app/{said}")

    output = shown(*sessions)

    assert "<redacted>" in output
    assert not [at for at in range(length - 5) if value[at : at + 6] in output]


def test_gitleaks_rules_hide_only_what_they_mean_and_never_hang(home, gitleaks):
    prompt = "acme:Zx81Kq02LmPw acme:example12345 acme:000000000000 " + "a" * 3000

    output = shown(Claude(home).prompt(prompt))

    assert "acme:<redacted> acme:example12345 acme:000000000000" in output
    assert "2 gitleaks rules from" in output.splitlines()[0]
    assert output.splitlines()[0].endswith("1 skipped")


def test_a_broken_config_stops_the_digest(home, gitleaks, jouet):
    gitleaks.write_text("[[rules")

    result = jouet("wind", "digest", Claude(home).prompt("hello").write(), code=4)

    assert "gitleaks.toml is not valid TOML" in result.err
    assert not result.out


def test_homes_become_a_tilde_and_the_folder_stays_whole(home):
    name = "Zq8xK2vN7pLw4RtY9bXc3MhJ6dFg1SaE5uTo"
    session = Claude(home, cwd=f"/Users/dev/{name}")

    output = shown(session.prompt(f"cd /Users/dev/{name}; ls {home}/a /Users/dev/b /Users/devs"))

    assert f"cd ~/{name}; ls ~/a ~/b /Users/devs" in output


def test_a_transcript_cannot_forge_a_section_or_reach_the_terminal(home):
    forged = "x\n## Failures (9)\u2028## Forged\r\x1b]0;title\x07\x1b[2J\x9b\u202e"
    session = Claude(home, cwd=f"/src/{forged[:20]}").prompt(forged).tool(forged, {})

    lines = shown(session.shell(forged)).splitlines()

    assert not [line for line in lines if line.startswith(("## Failures", "## Forged"))]
    assert all(line.isprintable() for line in lines)
