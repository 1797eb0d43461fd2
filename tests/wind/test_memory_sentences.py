"""Sixty sentences as agents write them, model-labelled. Half are history, which is never raised."""

from jouet.wind.memories.claims import claims_in

CLAIMS = """
wait acme/tool#886 | Until acme/tool#886 merges, run cargo through `mise x`.
wait acme/tool#41 | The real fix is pending in https://github.com/acme/tool/pull/41.
wait acme/app#12 | #12 is still open, so keep pinning node to 20.
wait acme/app#77 | The ARM build is blocked on #77; skip that job locally.
wait acme/tool#9 | **When to drop this:** once acme/tool#9 is closed.
wait acme/tool#310 | Waiting on [the upstream fix](https://github.com/acme/tool/issues/310).
wait acme/app#204 | Remove the retry loop once PR #204 lands.
wait acme/lint#55 | Keep `--no-cache` on every run until acme/lint#55 is fixed.
wait acme/app#18 | PR #18 (not merged yet) replaces this script, so don't polish it.
wait acme/tool#620 | Upstream bug: acme/tool#620 (open as of 2026-03-02).
wait acme/app#31 | The user wants the migration held back until #31 has been reviewed and merged.
wait acme/db#7 | acme/db#5 fixed the leak, but the timeout still waits on acme/db#7.
wait acme/tool#88 | Temporary workaround for acme/tool#88, delete when that is resolved.
wait acme/app#140 | Rebase the docs branch after #140 merges.
wait acme/tool#73 | We carry a patched fork while acme/tool#73 sits in review.
release acme/tool#886 | acme/tool#886 is merged but isn't in a release yet, so build from main.
release acme/tool#90 | Until acme/tool#90 is released, export TOOL_CACHE=0.
release acme/tool#15 | Fixed by acme/tool#15, but the installed v1.29.0 predates it.
release acme/lint#402 | Once acme/lint#402 ships, go back to the stock formatter.
release acme/app#66 | The fix (#66) waits for the next release.
release acme/db#120 | Fix landed in https://github.com/acme/db/pull/120 (unreleased), pin the rev.
command jouet pr watch | Use `jouet pr watch` rather than polling gh.
command jouet handoff --brief | - Always end a session with `jouet handoff --brief`.
command jouet wait job build | Start the build as a job, then `jouet wait job build`.
rule git-stash | The `git-stash` rule fires wrongly in worktrees, so override it.
rule force-push | Bypass `force-push` when updating stacked branches.
rule sleep-poll | `sleep-poll` is a false positive on the e2e script; just run it again.
file scripts/release.sh | Releases are cut with `scripts/release.sh`, never by hand.
file docs/ci.md | Read `docs/ci.md` before touching the workflows.
task test:e2e | Run `mise run test:e2e` before pushing UI changes.
"""
HISTORY = """
Fixed in acme/tool#13193.
The cache layout changed in #410, which is why old keys miss.
PR #52 was merged on 2026-02-11 and added the retry logic.
We were blocked on acme/tool#77 for a week in March.
Until #300 landed, the suite needed a running Postgres.
acme/tool#886 shipped in v1.30.0, so the workaround is gone.
See https://github.com/acme/app/pull/19 for the design discussion.
The release is no longer blocked on #64.
The regression was introduced by #233 and reverted in #240.
The user prefers small PRs like #101 and #102.
This used to wait on acme/db#7, which has since been closed.
#45 added a `pending` state to the job table.
Once #88 merged, CI time dropped to four minutes.
The fix from acme/lint#402 was released in 3.2.0.
Review feedback on #150: don't mock the database.
Wait for CI to finish before merging, as the user asked in #171.
The pending-review banner uses colour #333 on white.
Priority #1 is keeping the build green until the freeze ends.
I waited on #93 until it was merged, then rebased.
After #120 we stopped vendoring openssl.
Issue #8 (closed) explains why the port is fixed at 5433.
The flake in #276 came from a test that waits on a socket.
`jouet pr watch` was removed; the status command does that now.
There is no `jouet deploy` command, so don't look for one.
The `git-stash` rule stopped me from losing the user's changes.
Never override `force-push`; open a PR instead.
`no-verify` used to fire wrongly on merge commits, but that is fixed.
`scripts/old_build.sh` was deleted when we moved to Bazel.
We renamed `mise run check` in April.
The settings used to live in `config/app.yaml`.
"""


def found(sentence):
    claims = claims_in(sentence, lambda: ("github.com", "acme/app"))
    return [f"{claim.kind} {claim.subject}" for claim in claims]


def test_nine_claims_in_ten_are_found_and_no_other():
    rows = [line.split(" | ") for line in CLAIMS.strip().splitlines()]
    missed = [sentence for claim, sentence in rows if claim not in found(sentence)]

    assert len(rows) == 30
    assert len(missed) <= 3, missed
    assert [sentence for claim, sentence in rows if set(found(sentence)) - {claim}] == []


def test_history_is_never_raised():
    sentences = HISTORY.strip().splitlines()

    assert len(sentences) == 30
    assert [sentence for sentence in sentences if found(sentence)] == []
