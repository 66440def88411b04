"""The modules to measure: a folder of the user's, the public test data, or samples made here."""

from __future__ import annotations

import base64
import json
import lzma
import subprocess
from pathlib import Path
from typing import NamedTuple

import shapes

ROOT = Path(__file__).resolve().parent.parent
LARGE_SIZE = 50_000


class Module(NamedTuple):
    path: Path
    env: str = "vulkan1.3"
    scalar_layout: bool = False

    def flags(self) -> list[str]:
        return [f"--target-env={self.env}", *["--scalar-block-layout"] * self.scalar_layout]


Sets = dict[str, list[Module]]


def by_size(modules: list[Module]) -> Sets:
    sets: Sets = {"typical": [], "large": []}
    for module in modules:
        sets["large" if module.path.stat().st_size >= LARGE_SIZE else "typical"].append(module)
    return sets


def place(work: Path, name: str, data: bytes) -> Path:
    """Inputs are copied, since their assembly is written beside them."""
    path = work / name
    if not path.exists() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return path


def from_folder(folder: Path, env: str, work: Path) -> Sets:
    paths = sorted(path for path in folder.rglob("*.spv") if path.is_file())
    return by_size([Module(place(work, str(path.relative_to(folder)), path.read_bytes()), env) for path in paths])


def from_test_data(folder: Path, work: Path) -> Sets:
    sets: Sets = {"typical": [], "large": []}
    with lzma.open(folder / "data/modules.jsonl.xz") as rows:
        for row in map(json.loads, rows):
            path = place(work, f"{row['name']}.spv", base64.b64decode(row["module"]))
            module = Module(path, row["env"], "--scalar-block-layout" in row["relax"])
            sets["large" if row["name"].startswith("large/") else "typical"].append(module)
    return sets


def assemble(spry: str, text: str, work: Path, name: str) -> Module:
    command = [spry, "as", "--target-env=vulkan1.3", "-", "-o", "-"]
    return Module(place(work, f"{name}.spv", subprocess.check_output(command, input=text.encode())))


def samples(spry: str, work: Path) -> Sets:
    """The example, and three sizes of each shape that is not a product."""
    texts = {"tint": (ROOT / "examples/tint.spvasm").read_text()}
    for shape in (shape for shape in shapes.SHAPES if "-by-" not in shape):
        texts.update({f"{shape}-{size}": shapes.generate(shape, size) for size in (4, 20, 600)})
    return by_size([assemble(spry, text, work, name) for name, text in texts.items()])
