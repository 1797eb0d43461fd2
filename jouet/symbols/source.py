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
MAX_TREE_DEPTH = 2000
SMALL_BYTES = 32 << 10  # Such a file can't cost much, so it is spared those two checks.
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
    large = len(data) > SMALL_BYTES
    if large and not _ends_in_time(parser, data):
        return None
    source = Source(language, data, parser.parse(data).root_node)
    if large and _is_too_deep(source.root):
        return None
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


def _is_too_deep(root: tree_sitter.Node) -> bool:
    """A node's text and its siblings cost more the deeper it lies."""
    level = [root]
    for left in reversed(range(MAX_TREE_DEPTH)):
        level = [
            child for node in level for child in node.children if child.descendant_count > left
        ]
        if not level:
            return False
    return True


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
