"""The committed tables are those that the rules compile to."""

import subprocess
import sys
import unittest

from support import TESTS


class GeneratedRules(unittest.TestCase):
    def test_tables_are_current(self):
        subprocess.run([sys.executable, TESTS.parent / "gen/rules.py", "--check"], check=True)
