"""List the programming languages that are parsed.

To add one, write its `Language` and give it a row here.
"""

from __future__ import annotations

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jouet.notes.symbols.language import Language

# A language's name, the module that holds it under that name in capitals, and its files' endings.
LANGUAGES = {
    "python": ("python", ".py .pyi .pyw"),
    "javascript": ("javascript", ".js .jsx .mjs .cjs"),
    "typescript": ("typescript", ".ts .mts .cts"),
    "tsx": ("typescript", ".tsx"),
    "go": ("go", ".go"),
    "rust": ("rust", ".rs"),
    "java": ("java", ".java"),
    "ruby": ("ruby", ".rb .rake .gemspec"),
    "c": ("c", ".c"),
    "cpp": ("c", ".h .cc .cpp .cxx .hh .hpp .hxx"),
}
ENDINGS = {end: name for name, (_, endings) in LANGUAGES.items() for end in endings.split()}


def language_of(path: str) -> str | None:
    return ENDINGS.get(os.path.splitext(path)[1])


def load(name: str) -> Language:
    module = importlib.import_module(f"{__name__}.{LANGUAGES[name][0]}")
    language: Language = getattr(module, name.upper())
    return language
