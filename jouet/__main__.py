"""The `jouet` command."""

import gc
import sys

# Imports make many objects and no garbage, so looking for some as often as usual only costs time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        if sys.argv[2:3] == ["git"]:
            from jouet.hook import git

            git.main(sys.argv[3:])
        from jouet.hook import client

        client.main([*sys.argv[2:], client.PORTABLE])
    from jouet.cli.app import run

    code = run(sys.argv[1:])
    gc.freeze()  # Spares the collection at exit.
    return code


if __name__ == "__main__":
    sys.exit(main())
