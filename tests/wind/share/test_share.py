import os

import pytest

from jouet import ledger
from jouet.base import hook_log
from jouet.base.errors import Precondition, Remote, Usage
from jouet.base.text import shorten
from jouet.cli import app
from jouet.ledger import Fired
from jouet.rules import authoring, missing_features
from jouet.wind import own_faults, session_start_lines
from jouet.wind.share import anonymity, posting, ready, suggestion
from tests.support.github import Reply, github  # noqa: F401
from tests.support.hooks import NO_WORKER, Session, eventually
from tests.support.transcripts import Claude
from tests.wind.ledgers import Ledger

DAY = 86400
RULE = """[[rule]]
why = "Zebulon Quux (zquux, zq@mail.planted.org) broke skunkworks on buildbox7 with frobnicator."
message = "Ask rulewriter before deploying plantedcorp's moonshot: /srv/hidden/notes.txt"
match = { command = "terraform", flags = ["--auto-approve"] }
[rule.examples]
fires = ["terraform apply --auto-approve -var h=db.cellar.internal"]
quiet = ["terraform plan vault/main.tf"]
"""
PLANTED = (
    "zebulon quux zq@ planted skunkworks buildbox7 frobnicator rulewriter moonshot /srv hidden"
    " cellar vault"
)


@pytest.fixture
def board(github):  # noqa: F811
    """The project that takes the posts. `older` are those that only a search finds."""
    os.environ["JOUET_SHARE_REPO"] = "makers/jouet"
    project = github.project("makers/jouet")
    project |= {"issues": [], "discussions": [], "older": []}
    project["discussionCategories"] = [{"id": "C_1", "name": "Rules & ideas"}]

    def creator(kind):
        def create(input):
            url = f"https://github.com/makers/jouet/{kind}s/{next(github.ids)}"
            project[f"{kind}s"].append(input | {"url": url})
            return {kind: project[f"{kind}s"][-1]}

        return create

    github.root["createIssue"] = creator("issue")
    github.root["createDiscussion"] = creator("discussion")
    github.root["search"] = lambda query, type: project["older"] * (type == "ISSUE")
    github.posts = project
    return github


def write_rule(past):
    authoring.create(past.caller, "no-auto", RULE, beside=past.caller.cwd, author="rulewriter")


def fire(past, times, *, overridden=False, name="no-auto"):
    rules = [Fired(name, "deny", overridden)]
    for _ in range(times):
        past.start("terraform apply --auto-approve", rules=rules, repository="/src/skunkworks")


def wish(past, text):
    missing_features.wish(past.caller, text)
    return posting.draft(past.caller, next(i for i in ready.ideas(past.caller) if text in i.title))


def keys(past):
    return {idea.key: idea.goes_to for idea in ready.ideas(past.caller)}


def test_a_draft_sends_nothing_and_names_nobody_and_is_what_gets_posted(home, repo, board, jouet):
    os.environ.update(USER="zquux", HOSTNAME="buildbox7.planted.org")
    repo.git("config", "user.name", "Zebulon Quux")
    repo.git("config", "remote.origin.url", "git@github.com:plantedcorp/moonshot.git")
    past = Ledger(home)
    past.now = 1_700_000_000.0
    write_rule(past)
    authoring.promote(past.caller, "no-auto")
    fire(past, 10)
    command = ("share", "no-auto", "--redact", "Frobnicator")

    shown = jouet(*command).out
    assert board.requests == []

    jouet(*command, "--yes")
    (post,) = board.posts["discussions"]
    assert shown.startswith(f"Title: {post['title']}\n\n{post['body']}\n\nAnonymizing changed:\n")
    assert '\n-author = "rulewriter"\n' in shown
    assert [word for word in PLANTED.split() if word in str(board.requests).lower()] == []
    assert "terraform apply --auto-approve" in post["body"]
    assert post["body"].endswith(posting.DISCLOSURE)
    assert not any("no-auto" in request["query"] for request in board.requests)
    assert post["url"] in jouet(*command, code=4).err


def test_a_rule_is_told_what_it_lacks(home):
    past = Ledger(home)
    write_rule(past)

    def lacks(pattern):
        with pytest.raises(Precondition, match=pattern):
            ready.idea(past.caller, "no-auto")

    lacks("fires on nothing in the ledger; .*rule promote no-auto.*; it has fired 0 of 10 times$")
    authoring.promote(past.caller, "no-auto")
    fire(past, 8)
    fire(past, 2, overridden=True)
    past.now += 6 * DAY
    lacks("share: it has denied, as it is now, for 6 of 7 days; it was overridden in 2 of 10")
    past.now += DAY
    fire(past, 10)
    assert ready.idea(past.caller, "no-auto").title == "Rule: no-auto"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("see https://wiki.acme.io/a?b=c.", "see <url>."),
        ("clone git@forge:team/app.git", "clone <email>"),
        (r"cat ~/a/b C:\Users\al\x ../c", "cat <path> <path> <path>"),
        ("ssh db.acme.de 10.1.2.3:22 fd00::1", "ssh <host> <host>:22 <host>"),
        (r'"db\\.acme\\.com"', '"<host>"'),
        ("Al's al_2 also MyWidgets", "<user>'s <user>_2 also My<repo>"),
        ("Widgets Pro, at db.frob.io", "<redacted>, at <host>"),
        ("/home/x/jouet/base/text.py", "<path>"),
        (r"C:\Users\Some One\f \\nas01\share\payroll is", "<path> <path> is"),
        (r'"C:\\Users\\Some One" "\\\\nas01\\share" src\pay\x.txt', '"<path>" "<path>" <path>'),
        ("db.prod.bigcorp.network. buildbox01:22 db.prod:5432", "<host>. <host>:22 <host>:5432"),
        ("ask @octocat or tq+a@163.com", "ask @<user> or <email>"),
        ("zebra_pay ZebraPay zebra.pay wid-gets", "<repo> <repo> <repo> <repo>"),
        ("jouet.command.args file.py:41 app.test.tsx 1.2.3 12:30 localhost:3000 @{u}", None),
        ("local c = jouet.command; for _, a in ipairs(c.env.names) do f(a.b.name)", None),
        (r'pattern = "\\bgit\\s+push\\b" why = "one\ntwo\nthree" match.flags.any = 1', None),
        ("jouet/base/text.py:3 **/*.lock app.py cmd.program > /dev/null", None),
    ],
)
def test_what_is_replaced(text, left):
    names = {"al": "user", "widgets": "repo", "text": "repo", "zebra-pay": "repo"}
    assert anonymity.anonymous(text, names, ["widgets pro", "frob"]) == (left or text)


def test_an_idea_hides_the_project_it_came_from_wherever_it_is_shared(home, repo, jouet):
    repo.git("init", "-q", str(project := home / "moonshot"))
    repo.git("-C", str(project), "remote", "add", "origin", "git@github.com:secretorg/lunar.git")
    repo.git("-C", str(project), "config", "user.email", "tq@eng.bigcorp.co.uk")
    (project / "inner").mkdir()
    caller, text = Ledger(home).caller, "secretorg's lunar, at BigCorp"
    own_faults.record(caller, title="In moonshot", text=text, source="", project=f"{project}/inner")

    draft = posting.draft(caller, ready.choose(caller, None))

    assert draft.title == "In <repo>"
    assert "\n<repo>'s <repo>, at <host>\n" in draft.text
    assert "moonshot" not in jouet("share", "--idea").out.partition("Anonymizing changed")[0]


def test_a_secret_is_refused_until_it_is_redacted(home):
    past, token = Ledger(home), "ghp_" + "a1B2c3D4e5F6" * 3
    idea = ready.Idea("key", "Discussion", "Title", f"use {token}", 1)

    with pytest.raises(Precondition, match="looks like a secret"):
        posting.draft(past.caller, idea)
    assert posting.draft(past.caller, idea, [token]).text.startswith("use <redacted>\n")


def test_nothing_is_posted_without_a_repository(home, board, jouet):
    del os.environ["JOUET_SHARE_REPO"]
    wish(Ledger(home), "catch a sleep in a loop")

    assert "share.repo is not set" in jouet("share", "--idea", "--yes", code=4).err
    assert board.requests == []


def test_three_posts_a_week_and_none_twice(home, board):
    os.environ["JOUET_SHARE_REPLY_FOOTER"] = "Written by a model."
    past = Ledger(home)
    first, *others, last = (wish(past, f"wish {number}") for number in range(5))
    board.posts["older"].append({"__typename": "Issue", "title": first.title, "url": "there"})
    with pytest.raises(Usage, match="needs the KEY"):
        ready.choose(past.caller, None, to_post=True)

    assert posting.post(past.caller, first).url == "there"
    for draft in others:
        posting.post(past.caller, draft)
    with pytest.raises(Precondition, match="3 a week"):
        posting.post(past.caller, last)
    assert list(keys(past)) == [last.key]

    past.now += 7 * DAY
    posting.post(past.caller, last)
    bodies = [post["body"] for post in board.posts["discussions"]]
    assert [body.splitlines()[-1] for body in bodies] == ["Written by a model."] * 4


def test_without_the_category_only_a_bug_is_posted(home, board):
    past = Ledger(home)
    board.posts["discussionCategories"].clear()
    past.ran("jouet pickup", 9, "a")

    with pytest.raises(Precondition, match='no Discussions category "Rules & ideas"'):
        posting.post(past.caller, wish(past, "anything"))
    posting.post(past.caller, posting.draft(past.caller, ready.choose(past.caller, None)))

    assert board.posts["discussions"] == []
    assert "1x jouet pickup  # exited 9" in board.posts["issues"][0]["body"]


def test_a_post_that_fails_is_not_sent_again_unasked(home, board):
    past = Ledger(home)
    draft = wish(past, "anything")
    board.script += [None, Reply(502)]

    with pytest.raises(Remote):
        posting.post(past.caller, draft)

    assert len(board.requests) == 2
    assert draft.key in keys(past)


def test_each_signal_of_the_ledger_waits_for_its_threshold(home):
    past = Ledger(home)

    def happen(sessions, script_sessions, overrides):
        past.ran("jouet wind digest --nope", 2, sessions)
        for session in sessions:
            past.ran("jouet pr status", 0, session)
            past.ran("gh pr view 1", 0, session)
            slow = ledger.slow_hook("pre-tool", 900, 500)
            past.journal.append(slow | {"at": past.now, "agent": "claude"})
        past.ran("for f in a b; do wc $f; done", 0, script_sessions)
        fire(past, overrides, overridden=True, name="force-push")

    fire(past, 7, name="force-push")
    past.ran("jouet pickup", 127)
    happen("ab", "abcd", 2)
    assert keys(past) == {}

    happen("b", "e", 1)
    found = keys(past)
    assert [found.pop(key) for key in list(found) if key.startswith("script-")] == ["Discussion"]
    assert found == {
        "slow-pre-tool": "Issue",
        "usage-wind-digest": "Discussion",
        "dropped-pr-status": "Discussion",
        "overridden-force-push": "Discussion",
    }
    fire(past, 4, overridden=True, name="force-push")
    assert keys(past)["overridden-force-push"] == "Issue"


def test_a_digest_counts_once_and_keeps_only_shapes(home, jouet):
    past = Ledger(home)
    session = Claude(home).prompt("go").shell("jouet pickup --from private --json", "hello")
    session.shell("jouet handoff", "", 9)
    for place in ("handoff/write.py:7", "private/code.py:1"):
        session.shell("jouet handoff", f"jouet: this is a bug in jouet: private (at {place})", 1)
    session.write()
    past.ran("jouet handoff", 9, [session.id])

    jouet("wind", "digest", "--last")
    jouet("wind", "digest", "--last")

    found = ready.ideas(past.caller)
    counts = {idea.key: idea.count for idea in found}
    assert counts == {"crash-handoff-write-7": 1, "exit-handoff": 1, "json-pickup": 1}
    assert "private" not in str(found)


def test_a_crash_is_kept_by_its_place_alone(home, monkeypatch):
    past = Ledger(home)
    monkeypatch.chdir(home)
    with monkeypatch.context() as broken:
        broken.setattr(ready, "ideas", lambda _: int("private"))
        assert app.run(["share", "--list"]) == 1
    assert app.run(["share"]) == 2
    for fail in (lambda: shorten(None, 1), lambda: missing_features.wish(past.caller, "")):
        with pytest.raises((TypeError, Usage)) as raised:
            fail()
        hook_log.fault(past.caller, "claude", "stop", raised.value)

    found = ready.ideas(past.caller)

    places = [idea.title.partition(":")[0] for idea in found]
    assert places == ["Crash at jouet/base/text.py", "Crash at jouet/cli/share.py"]
    assert "private" not in str(found)


def test_a_session_is_told_three_times_if_there_is_room(home, repo):
    os.environ["JOUET_SHARE_CONTRIBUTE"] = "1"
    past = Ledger(home)
    own_faults.record(past.caller, title="Say more", text="Please.", source="a review")

    def start(**env):
        told = Session(repo, env=NO_WORKER | env).hook("session-start", source="startup")
        return "jouet share --idea idea-" in told.get("additionalContext", "")

    assert not start()
    eventually((past.caller.places.state / "share/suggestions.json").exists)
    assert not start(JOUET_SHARE_CONTRIBUTE="0")
    assert start()
    session_start_lines.post(
        past.caller.places, [session_start_lines.Line(id, None, "a note") for id in ("n1", "n2")]
    )
    assert not start()
    assert [len(suggestion.tell(past.caller)) for _ in range(3)] == [1, 1, 0]


def test_the_skill_waits_for_approval(jouet):
    skill = jouet("skill", "--contribute", "--json").json

    assert f"name: {skill['name']}\n" in skill["text"]
    assert "Only when they have approved" in skill["text"]
