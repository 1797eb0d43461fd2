"""Asking a model for a shorter section. Its reply is only kept: `actions` changes the file."""

from jouet.context.shortening.work import KIND, queue, ready, shorter_than

__all__ = ["KIND", "queue", "ready", "shorter_than"]
