import json

from jouet.base.caller import Caller
from jouet.rules import missing_features
from tests.cli.test_rule import PUBLISH
from tests.store.test_config_repo import TOKEN


def agent_runs(jouet, repo, *commands):
    for number, command in enumerate(commands):
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": "s",
            "cwd": str(repo.path),
            "tool_name": "Bash",
            "tool_use_id": f"call-{number}",
            "tool_input": {"command": command},
        }
        env = {"JOUET_HOOKS_WORKER": "0"}
        jouet("hook", "claude", "pre-tool", stdin=json.dumps(payload), env=env)


def test_a_replay_lists_what_fires_and_the_near_misses(jouet, repo):
    jouet("rule", "new", "no-publish", *PUBLISH)
    assert "fires on nothing" in jouet("rule", "test", "no-publish", "--replay", code=1).out
    agent_runs(
        jouet, repo, "npm publish a", "npm publish b", "npm publish --dry-run", "npm ci", "ls"
    )

    (tried,) = jouet("rule", "test", "no-publish", "--replay", "--json").json["rules"]

    replay = tried["replay"]
    assert (replay["fired"], replay["calls"]) == (2, 5)
    assert replay["fires"] == [{"shape": "npm publish <arg>", "calls": 2}]
    assert [seen["shape"] for seen in replay["near_misses"]] == ["npm publish --dry-run", "npm ci"]


def test_gaps_are_counted_and_redacted(jouet, repo):
    jouet("rule", "new", "wish", "--command", "ls", "--script", "return jouet.weather()")
    agent_runs(jouet, repo, "ls")
    for _ in range(2):
        jouet("rule", "gap", f"can't tell {TOKEN} from \udcff")

    missing, wished = jouet("rule", "gap", "--json").json["gaps"]

    assert "weather" in missing["text"]
    assert (missing["rules"], missing["count"], wished["count"]) == (["wish"], 1, 2)
    assert TOKEN not in wished["text"]
    jouet("rule", "gap", "x" * (missing_features.MAX_TEXT + 1), code=2)


def test_rare_gaps_make_room_for_new_ones():
    caller = Caller.this_process()
    for primitive in ("often", "often", *map(str, range(missing_features.MAX_GAPS))):
        missing_features.record(caller, "rule", primitive)

    known = missing_features.read(caller)

    assert (len(known.gaps), known.dropped, known.gaps[0].text) == (
        missing_features.MAX_GAPS,
        1,
        "often",
    )
