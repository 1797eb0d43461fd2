"""Start the `jouet` command."""

import gc
import os
import sys
from contextlib import suppress

# Imports make many objects and no garbage, so looking for some as often as usual only costs time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
# A thread that runs git waits this long at each system call, while another is busy with imports.
THREAD_SWITCH_SECONDS = 0.0002
CHANGE_NOTHING_UNASKED = {"setup", "doctor", "--dry-run", "--help", "-h"}
HOOK_USAGE = (
    "jouet: usage: jouet hook AGENT EVENT, with the agent's JSON on standard input;"
    " agents run this once `jouet setup` has installed it, and `jouet hook --help` says more\n"
)


def main() -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        if is_typed_by_hand(sys.argv[2:]):
            sys.stderr.write(HOOK_USAGE)
            return 0  # An agent would take a usage error's 2 for a denial.
        if sys.argv[2:3] == ["git"]:
            from jouet.hook import git

            git.main(sys.argv[3:])
        from jouet.hook import client

        client.main(sys.argv[2:] if "--own" in sys.argv else [*sys.argv[2:], "--portable"])
    if sys.argv[1:2] == ["--repair-launcher"]:
        return repair_launcher(sys.argv[2])
    from jouet.base.places import Places

    places = Places.of(os.environ)
    places.keep_private()
    refresh_setup(sys.argv[1:])
    if sys.argv[1:] == ["mcp"]:
        return serve_mcp()
    from jouet.cli.app import run

    code = run(sys.argv[1:])
    pack_private_store()
    places.keep_private()  # git or SQLite may have made a folder meanwhile.
    gc.freeze()  # Spares the collection at exit.
    return code


def is_typed_by_hand(args: list[str]) -> bool:
    """An installed hook names an agent and an event, and only git leaves it the terminal."""
    words = [arg for arg in args if not arg.startswith("-")]
    return len(words) < 2 or (words[0] != "git" and os.isatty(0))


def serve_mcp() -> int:
    """Skip the command-line framework, since an agent waits only a moment for the server."""
    from jouet.cli.mcp import mcp

    try:
        mcp()
    except (Exception, KeyboardInterrupt) as error:
        from jouet.cli import failures

        return failures.report(error)
    return 0


def repair_launcher(path: str) -> int:
    """A launcher whose install has failed asks this of each one that it finds. 0 means it works."""
    from pathlib import Path

    import jouet.hook.respond  # noqa: F401  (fails if this install can't answer a hook either)
    from jouet.base.caller import Caller
    from jouet.setup import launcher

    with suppress(OSError):  # The launcher then looks again at each call, which only costs time.
        launcher.write(Caller(Path("/"), dict(os.environ), os.getpid()), Path(path))
    return 0


def refresh_setup(args: list[str]) -> None:
    """Hooks that died with the old install can't refresh themselves, so a command does it too."""
    if not args or args[0].startswith("-") or CHANGE_NOTHING_UNASKED & set(args):
        return
    from jouet.base.caller import Caller
    from jouet.setup import refresh

    with suppress(Exception):  # The next session's start tries again, and logs the fault.
        caller = Caller.this_process()
        if refresh.if_due(caller) and sys.stderr.isatty():
            from jouet.hook import notices

            sys.stderr.write(notices.of_refresh(caller))


def pack_private_store() -> None:
    """Someone who has installed no hooks needs this background task too."""
    from jouet.base.caller import Caller
    from jouet.store import private_store

    with suppress(OSError):
        if private_store.needs_packing(caller := Caller.this_process()):
            from jouet.background import runner

            runner.start_if_due(caller, "pack")


if __name__ == "__main__":
    sys.exit(main())
