"""guide.py BUILD: holds a build of examples/engine to what docs/guide.md says of it."""

import json
import sys
from pathlib import Path

from drawing import differences, draw, locations
from support import TESTS, output

build = Path(sys.argv[1])
assert (TESTS.parent / "examples/engine/CMakeLists.txt").read_text() in (TESTS.parent / "docs/guide.md").read_text()
for pipeline in ("sea", "sky"):
    compiled, made = (
        [build / top / pipeline / f"surface.{stage}.spv" for stage in ("vert", "frag")]
        for top in ("compiled", "shaders")
    )
    before, after = draw(build / "draw", compiled), draw(build / "draw", made)
    assert len(set(before)) > 100 and not differences(before, after), pipeline
    assert b"OpLine" not in output("spry", "dis", made[0])
    reflections = [json.loads(module.with_suffix(".json").read_text()) for module in made]
    assert locations(reflections) == 1
    assert [each["name"] for each in reflections[1]["descriptors"]] == ["foam" if pipeline == "sea" else "sky"]
print("The guide's shaders draw as they did.")
