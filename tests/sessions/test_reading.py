import pytest

from jouet.agents import json_lines
from jouet.base.errors import Precondition
from jouet.base.redact import redact
from jouet.sessions import reading
from jouet.sessions.reading import read
from jouet.shell import parse
from tests.support.transcripts import TOKENS, Claude, Codex


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_bad_lines_are_passed_over_and_counted(home, agent):
    bad = (b"{oops", b'{"type": "\xff"}', {"type": "novel"}, {"text": "x" * 10_000_000})
    path = agent(home).prompt("go").raw(*bad).shell("ls").write(home / "any.name")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b'{"type": "us')

    session = read(path)

    assert session.passed_over == {"invalid": 2, "unknown": 1, "too long": 1, "unfinished": 1}
    assert (session.prompts[0].text, session.uses[0].call.command) == ("go", "ls")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b'{"type": "user"}\n', "is not a transcript"),
        (b'{"type": "thread.started"}\n', "Codex event stream"),
        (json_lines.ZSTD_MAGIC + b"\xff" * 99, "is damaged"),
    ],
)
def test_what_is_no_transcript_is_refused_by_name(home, content, cause):
    (home / "odd.jsonl").write_bytes(content)

    with pytest.raises(Precondition, match=rf"odd\.jsonl.*{cause}"):
        read(home / "odd.jsonl")


def test_unpacking_has_a_limit(home, monkeypatch):
    path = Codex(home).say("x" * 2_000_000).write(home / "rollout.jsonl.zst")
    assert read(path).tokens.total == sum(TOKENS)
    monkeypatch.setattr(json_lines, "MAX_UNPACKED_BYTES", 1 << 20)

    with pytest.raises(Precondition, match="more than 1 MiB"):
        read(path)


def test_a_session_too_large_to_hold_says_so_and_keeps_its_total(home, monkeypatch):
    monkeypatch.setattr(reading, "ROOMY_BYTES", 5_000)
    monkeypatch.setattr(reading, "FULL_BYTES", 20_000)
    claude = Claude(home)
    for _ in range(100):
        claude.shell(f"git commit -m '{'word ' * 100}'")

    session = read(claude.write())

    assert session.tokens.total == 100 * sum(TOKENS)
    assert set(session.passed_over) == {"kept in part", "past the memory limit"}
    assert session.uses[-1].call.shortened
    assert parse(session.uses[-1].call.command).commands


@pytest.mark.parametrize(
    "secret",
    ["https://me:QQzz@host/x", 'password = "QQzz and QQzz"', "Authorization: Bearer QQzz123"],
)
def test_no_cut_hides_a_secret_from_redaction(secret):
    text = f"some words {secret} more\nother words {secret} end\nlast"

    for most in range(2 * len(text)):
        assert "QQ" not in redact(reading.ends(text, most))
        assert "QQ" not in redact(reading.beginning(text, most))
