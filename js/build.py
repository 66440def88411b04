"""Builds the JavaScript package's WebAssembly, and the TypeScript that describes it. npm runs this."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bind import Header

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build/js"
# Without Emscripten's loader, whose needs differ from release to release. At -O1 the link runs no second optimizer.
LINK = "-O1 --no-entry -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH -sTOTAL_STACK=1MB -sWARN_ON_UNDEFINED_SYMBOLS=0"
# The default longjmp goes through that loader.
LONGJMP = "-sSUPPORT_LONGJMP=wasm"


def run(*command: str | Path) -> None:
    """stdout is left to 'npm pack', which prints the file's name there."""
    subprocess.run(command, cwd=WORK, stdout=sys.stderr, check=True)


def main() -> None:
    if not shutil.which("emcc"):
        sys.exit("error: emcc is missing; install it, as with: apt install emscripten")
    header = Header((ROOT / "include/spry.h").read_text(encoding="utf-8"))
    generated, output = ROOT / "js/src/generated/header.ts", ROOT / "js/dist/spry.wasm"
    for folder in (WORK, generated.parent, output.parent):
        folder.mkdir(parents=True, exist_ok=True)
    generated.write_text(header.typescript(), encoding="utf-8")

    version = json.loads((ROOT / "package.json").read_bytes())["version"]
    run(sys.executable, "-B", ROOT / "tools/amalgamate.py", ROOT, "join", ".", version, "none")
    level = os.environ.get("SPRY_WASM_LEVEL", "-O2")
    compiled, built_from = WORK / "spry.o", WORK / "built-from"
    source = f"{level} {LONGJMP}".encode() + (WORK / "spry.h").read_bytes() + (WORK / "spry.c").read_bytes()
    if not (compiled.exists() and built_from.exists() and built_from.read_bytes() == source):
        built_from.unlink(missing_ok=True)
        run("emcc", "-std=c11", level, LONGJMP, "-DSPRY_NO_PEER_NAMES", "-I.", "-c", "spry.c", "-o", compiled.name)
        built_from.write_bytes(source)
    exported = ",".join(f"_{name}" for name in ("malloc", "free", *header.functions))
    run("emcc", *LINK.split(), LONGJMP, f"-sEXPORTED_FUNCTIONS={exported}", compiled, ROOT / "js/glue.c", "-o", output)


if __name__ == "__main__":
    main()
