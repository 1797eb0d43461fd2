"""Answer git's hooks. Each enters by `git.sh`, which runs this module only if there may be work."""

import os
import sys

SCRIPT = os.path.join(os.path.dirname(__file__), "git.sh")
HOOKS = ("post-checkout", "post-commit", "post-merge", "post-rewrite", "pre-push")
NOTICE_SECONDS = 2  # The longest that a checkout waits for its line.


def main(args: list[str]) -> None:
    """`jouet hook git HOOK [ARGS]`. Even when misused it exits 0, or a push would fail."""
    if not args or args[0] not in HOOKS:
        sys.stderr.write(f"jouet: name one of git's hooks: {', '.join(HOOKS)}\n")
        sys.exit(0)
    os.execv("/bin/sh", ["/bin/sh", SCRIPT, sys.executable, *args])


def answer(hook: str) -> None:
    if hook == "post-checkout":
        import signal

        signal.alarm(NOTICE_SECONDS)
    else:
        # Whoever ran git may be waiting for a pipe that it handed down to close.
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.setsid()

    from jouet.base import hook_log
    from jouet.base.caller import Caller
    from jouet.base.settings import HOOKS as ENABLED

    caller = Caller.this_process().serve()
    try:
        if not (caller.worktree and caller.settings[ENABLED]):
            return
        if hook == "post-checkout":
            from jouet.handoff.session_start import branch_notice

            sys.stdout.write(branch_notice(caller))
        elif hook == "pre-push":
            from jouet.background import runner
            from jouet.sync import opted_in_dir

            if opted_in_dir(caller):
                runner.start(caller, "sync")
        else:
            from jouet.background import runner

            runner.run(caller, "upkeep")
            runner.start_due(caller, "commit")
    except Exception as error:
        hook_log.fault(caller, "git", hook, error)


if __name__ == "__main__":
    answer(sys.argv[1])
