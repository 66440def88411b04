"""Runs the commands of docs/running.md, and holds their output against the page. A line of "..." stands for any."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import judge


class Manual(unittest.TestCase):
    def test_the_commands_print_what_the_page_shows(self):
        page = (judge.ROOT / "docs/running.md").read_text()
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for text, name in re.findall(r"```glsl\n(// (\S+)\n.*?)```", page, re.DOTALL):
            (folder / name).write_text(text)
        path = os.pathsep.join([str(judge.BUILD.resolve() / "bin"), str(judge.peer()), os.environ["PATH"]])
        sessions = re.findall(r"```console\n(.*?)```", page, re.DOTALL)
        self.assertGreater(len(sessions), 3)
        for session in sessions:
            lines = session.splitlines()
            script = "\n".join(["exec 2>&1", *(line[2:] for line in lines if line.startswith("$ "))])
            shown = [line for line in lines if not line.startswith("$ ")]
            wanted = "".join("(?:.*\n)+?" if line.strip() == "..." else re.escape(line) + "\n" for line in shown)
            done = subprocess.run(
                ["sh", "-c", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
            )
            self.assertRegex(done.stdout, rf"\A{wanted}\Z")
            self.assertEqual(done.returncode, 0)
        self.assertEqual((folder / "shade.png").read_bytes()[:4], b"\x89PNG")


if __name__ == "__main__":
    unittest.main()
