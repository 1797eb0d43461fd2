"""Parsing a file, if it is code of a size and kind that can be parsed."""

from __future__ import annotations

import codecs
import time
from functools import cache
from typing import NamedTuple

import tree_sitter

from jouet.symbols import languages
from jouet.symbols.language import Language

MAX_BYTES = 1024 * 1024
MAX_SECONDS = 3  # Of processor time. The largest file of ordinary code takes a fraction of that.
TIMED_FROM_BYTES = 32 << 10
CHUNK_BYTES = 1024


class Source(NamedTuple):
    language: Language
    data: bytes
    root: tree_sitter.Node


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def plain(data: bytes) -> bytes:
    """The same bytes whichever editor saved them."""
    return data if is_binary(data) else data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def parse(path: str, data: bytes) -> Source | None:
    name, data = languages.language_of(path), plain(data)
    if name is None or len(data) > MAX_BYTES or is_binary(data):
        return None
    language = languages.load(name)
    if language.too_much(data):
        return None
    parser = tree_sitter.Parser(grammar(name))
    if len(data) > TIMED_FROM_BYTES and not _ends_in_time(parser, data):
        return None
    source = Source(language, data, parser.parse(data).root_node)
    if source.root.has_error and language.trips_on_comments:
        blanked = without_comments(source)
        root = parser.parse(blanked).root_node
        if not root.has_error:
            return Source(language, blanked, root)
    return source


def _ends_in_time(parser: tree_sitter.Parser, data: bytes) -> bool:
    """Some runs cost a grammar the square of their length, such as Python's comment lines.

    Only a parser that is fed in pieces can be stopped, and its tree is slow to give a node's text.
    """
    deadline = time.thread_time() + MAX_SECONDS

    def read(start: int, _: tree_sitter.Point) -> bytes:
        return data[start : start + CHUNK_BYTES] if time.thread_time() < deadline else b""

    parser.parse(read)
    return time.thread_time() < deadline


def without_comments(source: Source) -> bytes:
    blanked = bytearray(source.data)
    pending = [source.root]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type in source.language.comments:
            blanked[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return bytes(blanked)


@cache
def grammar(name: str) -> tree_sitter.Language:
    return tree_sitter.Language(languages.load(name).grammar())
