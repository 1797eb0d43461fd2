"""Writing out a syntax tree so that every layout of the same code reads the same.

The form is the tokens, with a bracket around each node of more than one piece. The brackets hold
precedence and nesting, which is why parentheses, commas and indentation can then be left out.
"""

from __future__ import annotations

from tree_sitter import Node

from jouet.symbols.language import Piece, text
from jouet.symbols.source import Source

OPEN, CLOSE, SEPARATOR = b"\1", b"\2", b"\0"


class Canonical:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.written: dict[int, bytes] = {}

    def of(self, piece: Piece) -> bytes:
        """Asking for inner nodes before outer ones means that none is visited twice."""
        if isinstance(piece, bytes):
            return piece
        if piece.id not in self.written:
            lexer = self.source.language.lexer
            tokens = lexer(text(piece)) if lexer else self.tokens(piece)
            self.written[piece.id] = SEPARATOR.join(tokens)
        return self.written[piece.id]

    def tokens(self, top: Node) -> list[bytes]:
        language, data, root = self.source
        rewrites, written, directives = language.rewrites, self.written, language.directives
        ignored = {*language.ignored, *language.comments}
        tokens: list[bytes] = []
        pending: list[Piece] = [top]
        while pending:
            node = pending.pop()
            if isinstance(node, bytes):
                tokens.append(node)
                continue
            rewrite = rewrites.get(node.type)
            if not (rewrite or node.child_count) or (node.has_error and node != root):
                tokens.append(data[node.start_byte : node.end_byte])
            elif node.id in written:
                tokens.append(written[node.id])
            else:
                children = [
                    child
                    for child in node.children
                    if child.type not in ignored
                    or (directives and data.startswith(directives, child.start_byte))
                ]
                pieces = rewrite(node, children) if rewrite else children
                if len(pieces) == 1:
                    pending.append(pieces[0])
                else:
                    tokens.append(OPEN)
                    pending.append(CLOSE)
                    pending.extend(reversed(pieces))
        return tokens
