"""Reads C files far enough to tell which names they declare at file scope, and where a name is a struct's member."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

TOKEN = re.compile(
    r"""(?: [^\S\n] | \\\n | /\*.*?\*/ | //[^\n]* )*
        ( \d[\w.]* | \w+ | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | <[\w/]+\.h> | -> | \.\.\. | . )""",
    re.VERBOSE | re.DOTALL,
)
INCLUDE = re.compile(r'^#include "([^"]+)".*\n', re.MULTILINE)
GUARD = re.compile(r"^#ifndef (\w+)\n#define \1\n", re.MULTILINE)
TAGS = ("struct", "union", "enum")
CLOSERS = (")", "]", "}")


class Token(NamedTuple):
    text: str
    start: int


def split_tokens(text: str) -> tuple[list[Token], list[list[Token]]]:
    """The tokens of the code, and those of each preprocessor directive. Numbers are left out."""
    code: list[Token] = []
    directives: list[list[Token]] = []
    line = code
    for match in TOKEN.finditer(text):
        token = match[1]
        if token == "\n":
            line = code
        elif token == "#" and line is code:
            line = []
            directives.append(line)
        elif not token[0].isdigit():
            line.append(Token(token, match.start(1)))
    return code, directives


class Place(NamedTuple):
    """An identifier or a mark, with its neighbours."""

    token: Token
    before: tuple[str, ...]  # the two tokens before it
    after: tuple[str, ...]  # the two tokens after it
    within: Sequence[str]  # the open brackets, outermost first; a brace is "body", "initializer" or the kind of its tag

    def is_declarator(self, scope: Sequence[str]) -> bool:
        """Whether a declaration directly in that scope gives this name to something."""
        if self.within == [*scope, "(*"]:
            return self.after[0] in (")", "[")
        return self.within == scope and self.after[0] in ("(", "[", "=", ",", ";", ":") and self.after != ("(", "*")

    def is_member(self) -> bool:
        if self.before[1] in (".", "->") or (self.within[-1:] == ["offsetof"] and self.before[1] == ","):
            return True
        scope = self.within[:-1] if self.within[-1:] == ["(*"] else self.within
        return scope[-1:] in (["struct"], ["union"]) and self.is_declarator(scope) and self.after[0] != "("


def walk(tokens: Sequence[Token]) -> Iterator[Place]:
    texts = ("", "", *(token.text for token in tokens), "", "")
    within: list[str] = []
    for at, token in enumerate(tokens):
        if token.text == "," and within:
            continue
        before = texts[at : at + 2]
        if token.text.isidentifier() or not within or (len(within) == 1 and token.text == "}"):
            yield Place(token, before, texts[at + 3 : at + 5], within)
        if token.text == "{":
            tag = next((text for text in before if text in TAGS), None)
            within = [*within, tag or ("body" if before[1] == ")" else "initializer")]
        elif token.text == "(" and texts[at + 3] == "*":
            within = [*within, "(*"]
        elif token.text in ("(", "["):
            within = [*within, "offsetof" if before[1] == "offsetof" else token.text]
        elif token.text in CLOSERS:
            within = within[:-1]


class Source:
    """A C file or a header. Its text lacks the includes of the project's headers."""

    def __init__(self, path: Path, folders: tuple[Path, ...]) -> None:
        self.path = path
        self.includes: list[Source] = []
        self.text = self.read(path, folders)
        self.code, self.directives = split_tokens(self.text)
        self.macros = {line[1].text for line in self.directives if line and line[0].text == "define"}
        self.declared = set(self.macros)  # all names at file scope
        self.external: set[str] = set()  # functions and variables that the linker sees
        self.find_declarations()
        self.external.difference_update(*(source.macros for source in self.visible))

    def read(self, path: Path, folders: tuple[Path, ...]) -> str:
        def include(match: re.Match[str]) -> str:
            found = next(each for folder in (path.parent, *folders) if (each := folder / match[1]).exists())
            if not GUARD.search(found.read_text(encoding="utf-8")):
                return self.read(found, folders)  # a table that is meant to be included many times
            self.includes.append(load(found.resolve(), folders))
            return ""

        return INCLUDE.sub(include, path.read_text(encoding="utf-8"))

    def find_declarations(self) -> None:
        is_private = in_initializer = False
        for place in walk(self.code):
            name = place.token.text
            if name == ";" or (name == "}" and place.within == ["body"]):
                is_private = in_initializer = False
            elif name in ("=", ","):
                in_initializer = name == "="
            elif in_initializer or "body" in place.within or not name.isidentifier() or name.startswith("_"):
                continue
            elif name in ("static", "typedef"):
                is_private = True
            elif place.before[1] in TAGS or (place.within[-1:] == ["enum"] and place.before[1] in ("{", ",")):
                self.declared.add(name)
            elif place.is_declarator([]):
                self.declared.add(name)
                if not is_private:
                    self.external.add(name)

    @functools.cached_property
    def places(self) -> list[Place]:
        return [place for line in [self.code, *self.directives] for place in walk(line)]

    @functools.cached_property
    def identifiers(self) -> set[str]:
        return {place.token.text for place in self.places}

    @functools.cached_property
    def visible(self) -> list[Source]:
        """The headers that it includes, directly or not, each after its own; and last, itself."""
        return list(dict.fromkeys([*(each for header in self.includes for each in header.visible), self]))


@functools.cache
def load(path: Path, folders: tuple[Path, ...]) -> Source:
    return Source(path, folders)
