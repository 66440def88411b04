"""Joins Spry's sources into one file, or writes the header that puts a prefix on their inner symbols.

The files were written to be compiled apart, so two may use one name for different things. All but one of such things
get a number after the name.
"""

from __future__ import annotations

import argparse
import collections
import itertools
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from c_source import Source, load

PUBLIC_PREFIXES = ("spry_", "spv")
PREAMBLE = """\
/* Spry {version}, a SPIR-V toolchain, as one C11 file. It is generated; LICENSE and NOTICE beside it apply.
 *
 * Compile it with this folder on the include path, and without -ffast-math. It holds spry.h's interface and, unless
 * SPRY_NO_PEER_NAMES is defined, that of SPIRV-Tools. */
#define SPRY_VERSION "{version}"
#define SPRY_PEER_RELEASE "{peer_release}"
#ifndef SPIRV_TOOLS_IMPLEMENTATION
#define SPIRV_TOOLS_IMPLEMENTATION
#endif
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif

/* Headers are part of this file now, and each source sees the names of those before it. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#pragma GCC diagnostic ignored "-Wshadow"
#endif

/* Fusing a multiply and an add would make folded floats depend on the host. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif
"""


def with_headers(units: Iterable[Source]) -> list[Source]:
    return list(dict.fromkeys(source for unit in units for source in unit.visible))


def prefix_line(name: str) -> str:
    return f"#define {name} spry_inner_{name}"


class Library:
    def __init__(self, root: Path) -> None:
        self.root = root
        folders = (root / "include", root / "src")
        self.core, self.compat = (
            [load(path, folders) for path in sorted((root / folder).rglob("*.c"))] for folder in ("src", "compat")
        )
        self.sources = with_headers(self.core + self.compat)
        self.macros = {name for source in self.sources for name in source.macros}
        external = {name for source in with_headers(self.core) for name in source.external}
        self.inner = {name for name in external if not name.startswith(PUBLIC_PREFIXES)}

    def is_public(self, source: Source) -> bool:
        return self.root / "include" in source.path.parents

    def name_of(self, source: Source) -> str:
        return source.path.relative_to(self.root).as_posix()

    def prefix_header(self) -> str:
        """A file that has a macro of a symbol's name is spared. The build says which file it is, as SPRY_IN_path."""
        lines = ["/* Keeps Spry's inner symbols from clashing with a client's. */"]
        for name in sorted(self.inner):
            units = self.core if name in self.macros else []
            spared = [unit for unit in units if any(name in source.macros for source in unit.visible)]
            lines += [f"#ifndef SPRY_IN_{re.sub('[^A-Za-z0-9]', '_', self.name_of(unit))}" for unit in spared]
            lines += [prefix_line(name), *["#endif"] * len(spared)]
        return "\n".join([*lines, ""])

    def meanings(self, name: str, declarers: Sequence[Source]) -> list[set[Source]]:
        """Groups the files that mean one thing by the name: those that a compiler or the linker sees together."""
        together = [set(declarers).intersection(unit.visible) for unit in self.core + self.compat]
        together.append({source for source in declarers if name in source.external})
        groups: list[set[Source]] = []
        for group in filter(None, together):
            groups = [each for each in groups if not each & group] + [group.union(*(e for e in groups if e & group))]
        return sorted(groups, key=lambda group: min(map(declarers.index, group)))

    def must_keep(self, name: str, group: set[Source]) -> bool:
        return any(self.is_public(source) or name in source.external for source in group)

    def leaks(self, name: str, group: set[Source]) -> bool:
        """Whether a macro would reach a file that did not ask for it, and has other uses for its name."""
        outside = (source for source in self.sources if group.isdisjoint(source.visible))
        return any(name in source.macros for source in group) and any(name in each.identifiers for each in outside)

    def new_names(self) -> dict[Source, dict[str, str]]:
        declarers = collections.defaultdict(list)
        for source in self.sources:
            for name in sorted(source.declared):
                declarers[name].append(source)
        taken = {name for source in self.sources for name in source.identifiers}
        renames: dict[Source, dict[str, str]] = {source: {} for source in self.sources}
        for name, sources in declarers.items():
            if name.startswith("_") or (len(sources) == 1 and name not in self.macros):
                continue
            groups = self.meanings(name, sources)
            keeper = next((group for group in groups if self.must_keep(name, group)), None)
            keeper = keeper or next((group for group in groups if not self.leaks(name, group)), None)
            free = (each for number in itertools.count(2) if (each := f"{name}_{number}") not in taken)
            for group, new_name in zip((group for group in groups if group is not keeper), free):
                for source in self.sources:
                    if not group.isdisjoint(source.visible):
                        renames[source][name] = new_name
        return renames

    def chunk(self, source: Source, renames: dict[str, str], edited: set[str]) -> str:
        if self.is_public(source):
            return f'#include "{source.path.relative_to(self.root / "include").as_posix()}"\n'
        by_edit, by_macro = renames.keys() & edited, sorted(renames.keys() - edited)
        tokens = [place.token for place in source.places if place.token.text in by_edit and not place.is_member()]
        text = source.text
        for name, start in sorted(tokens, key=lambda token: -token.start):
            text = text[:start] + renames[name] + text[start + len(name) :]
        defines = "".join(f"#define {name} {renames[name]}\n" for name in by_macro)
        undefines = "".join(f"#undef {name}\n" for name in by_macro)
        return f"\n/* ======== {self.name_of(source)} ======== */\n{defines}{text}{undefines}"

    def joined(self) -> str:
        # A macro renames a thing even where ## forms its name. But it cannot rename a macro, and would not spare a
        # struct's member, so those names are edited in the text.
        members = {place.token.text for source in self.sources for place in source.places if place.is_member()}
        edited = self.macros | self.inner | members
        renames, core_count = self.new_names(), len(with_headers(self.core))
        chunks = [self.chunk(source, renames[source], edited) for source in self.sources]
        chunks.insert(core_count, "\n#ifndef SPRY_NO_PEER_NAMES\n")
        return "".join([*(f"{prefix_line(name)}\n" for name in sorted(self.inner)), *chunks, "#endif\n"])


def write_if_changed(path: Path, text: str) -> None:
    """Spares what depends on the file a rebuild."""
    if not path.exists() or path.read_bytes() != text.encode():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path, help="the folder with include, src and compat")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("prefix", help="write the header").add_argument("file", type=Path)
    join = commands.add_parser("join", help="write spry.c, the public headers and the licence")
    join.add_argument("folder", type=Path)
    join.add_argument("version")
    join.add_argument("peer_release")
    options = parser.parse_args()
    library = Library(options.root.resolve())
    if options.command == "prefix":
        write_if_changed(options.file, library.prefix_header())
        return
    shutil.copytree(library.root / "include", options.folder, dirs_exist_ok=True)
    for name in ("LICENSE", "NOTICE"):
        shutil.copy2(library.root / name, options.folder)
    (options.folder / "spry.c").write_bytes((PREAMBLE.format_map(vars(options)) + "\n" + library.joined()).encode())


if __name__ == "__main__":
    main()
