"""This package answers the hooks that agents and git call. It skips the command-line framework.

The launcher runs `client`. That asks the warm `worker`, or else calls `respond` itself, which runs
the `handlers`. Nothing on a shell call's way may import a git library, msgspec, dataclasses or
subprocess. Serving a note needs msgspec, but none of the others.
"""
