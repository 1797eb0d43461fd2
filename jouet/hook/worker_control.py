"""Starting and stopping workers."""

from __future__ import annotations

from collections.abc import Mapping

from jouet.base import socket_servers
from jouet.hook import client

MODULE = "jouet.hook.worker"


def start(env: dict[str, str]) -> None:
    """Start a worker unless one is starting or running. One that was suspended is replaced."""
    socket_servers.start(client.address(env), env, MODULE)


def stop_all(env: dict[str, str]) -> None:
    """End this user's workers and the model's process, of every install."""
    import shutil

    for address in socket_servers.addresses(env):
        socket_servers.stop(address)
        shutil.rmtree(f"{address}.stage", ignore_errors=True)


def stop_workers(env: Mapping[str, str]) -> None:
    stop_all(dict(env))
