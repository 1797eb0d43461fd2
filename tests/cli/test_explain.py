import json

from tests.rules.asking import DEPLOY, write_rule


def test_it_shows_the_shape_the_commands_and_the_rules(jouet):
    shown = jouet("explain", "cd api && sudo git push -f", "--json").json

    assert shown["shape"].startswith("cd <arg> && ")
    assert shown["commands"] == [
        {"program": "cd", "argv": ["cd", "api"]},
        {"program": "git", "argv": ["git", "push", "-f"]},
    ]
    (rule,) = shown["rules"]
    assert (rule["name"], rule["mode"]) == ("force-push", "deny")
    assert "--force-with-lease" in rule["message"]


def test_a_person_reads_the_same_in_plain_lines(jouet):
    assert jouet("explain", "ls x").out == "shape: ls <arg>\nruns: ls x\nno rule fires\n"
    overridden = jouet("explain", "JOUET_ALLOW=force-push git push -f").out
    assert "ask force-push: " in overridden


def test_it_changes_nothing(jouet, repo, tmp_path):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    repo.write({"README.md": "edited\n"})
    before = everything()

    shown = jouet("explain", "git reset --hard", "--json").json

    assert [rule["name"] for rule in shown["rules"]] == ["discard-work"]
    assert everything() == before


def test_a_batch_answers_every_line_and_goes_on_past_bad_ones(jouet, repo):
    lines = [
        b'\xef\xbb\xbf{"command": "git add -A"}',
        b"{oops",
        b'{"command": 3}',
        b'"\xff"',
        b'{"command": "echo \'open"}',
        b'{"command": "echo \\ud800"}',
    ]
    repo.write({"batch.jsonl": b"\r\n".join(lines) + b"\r\n\r\n"})

    out = jouet("explain", "--batch", "batch.jsonl", code=1).out
    first, *errors, unparsed, last = map(json.loads, out.splitlines())

    assert first["rules"][0]["name"] == "git-add-all"
    assert [each["error"]["message"][:7] for each in errors] == ["line 2:", "line 3:", "line 4:"]
    assert unparsed["unparsed"]
    assert "error" not in last


def test_a_batch_can_be_piped_in(jouet):
    assert jouet("explain", "--batch", "-", stdin='{"command": "ls"}').json["shape"] == "ls"


def test_it_says_which_rules_it_had_to_leave_out(jouet, repo):
    write_rule('[[rule]]\nname = "bad"\nmach = 1')
    repo.write({".jouet/rules/a.toml": DEPLOY})

    said = jouet("explain", "mytool deploy").err

    assert "mine.toml:3: rule bad: unknown key `mach`; did you mean `match`?" in said
    assert "1 untrusted rule" in said


def test_it_needs_one_command_or_one_file(jouet):
    assert "COMMAND or --batch" in jouet("explain", code=2).err
    assert "COMMAND or --batch" in jouet("explain", "ls", "--batch", "x", code=2).err
    assert "no file gone" in jouet("explain", "--batch", "gone", code=3).err
