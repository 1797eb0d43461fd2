"""What uninstalling needs of the hook."""

from __future__ import annotations

from collections.abc import Mapping

from jouet.hook import workers


def stop_workers(env: Mapping[str, str]) -> None:
    workers.stop_all(dict(env))
