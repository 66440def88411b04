"""tools/amalgamate.py, on a small library whose files use the same names for different things."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import TESTS


def header(name, text):
    return f"#ifndef {name}\n#define {name}\n{text}\n#endif\n"


FILES = {
    "LICENSE": "",
    "NOTICE": "",
    "include/spry.h": header("SPRY_H", "typedef struct SpryThing SpryThing;\nint spry_a(void);\nint spry_b(void);"),
    "src/pair.h": header("PAIR_H", "typedef struct Pair { int count, limit; } Pair;\nint shared(void);"),
    "src/a/kind.h": header("A_KIND_H", "typedef enum Kind { KIND_X = 1 } Kind;\n#define TWICE(x) (2 * (x))"),
    "src/b/kind.h": header("B_KIND_H", "typedef struct Kind { int x; } Kind;\n#define TWICE(x) ((x) + (x) + 1)"),
    "src/rows.inc": "ROW(5) ROW(6)\n",
    "src/a/a.c": """#include <stddef.h>
#include "a/kind.h"
#include "pair.h"
#include "spry.h"
#define LIMIT 3
#define depth 100
#define ROW(n) + n
enum { SIZE_SMALL = 10 };
struct SpryThing { int x; };
typedef struct Own { int count; int (*step)(void); char name[LIMIT]; } Own;
static const int count = 7, table[] = {1, 2};
static int step(void) { return "step"[0] == 's' ? 1000 : 0; }
int shared(void) { return 20; }
int exported = 30;
int spry_a(void) {
  Pair pair = {.count = count};
  Own own = {.step = step};
  Kind kind = KIND_X;
  return pair.count + own.step() + TWICE(kind) + SIZE_SMALL + table[1] + depth + (int)offsetof(Own, count)
#include "rows.inc"
  ;
}
""",
    "src/b/b.c": """#include <stddef.h>
#include "b/kind.h"
#include "pair.h"
#include "spry.h"
#define ROW(n) * n
#define SIZE(which) SIZE_##which
enum { LIMIT = 4, SIZE_SMALL = 40 };
typedef struct Own { int before, count; int (*step)(void); } Own;
static int count(const Pair *pair) { return pair->count + (int)offsetof(Own, count) / (int)sizeof(int); }
static int exported(void) { return 500; }
static int (*const step)(void) = exported;
static const char table[] = "table";
int spry_b(void) {
  int depth = 2;
  Kind kind = {3};
  Own own = {.step = step};
  return count(&(Pair){8}) + LIMIT + SIZE(SMALL) + TWICE(kind.x) + shared() + own.step() + (int)sizeof table + depth
#include "rows.inc"
  ;
}
""",
    "src/c.c": "#define shared(x) (x)\nint other(void) { return shared(1); }\n",
}
# The client has the library's inner names too.
CLIENT = """#include <stdio.h>
#include "spry.h"
int shared = 1, exported = 2, other = 3;
int main(void) { printf("%d %d", spry_a(), spry_b()); }
"""
EXPECTED = f"{7 + 1000 + 2 + 10 + 2 + 100 + 5 + 6} {9 + 4 + 40 + 7 + 20 + 500 + 6 + 2 * 5 * 6}"


class Amalgamate(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        for name, text in {**FILES, "client.c": CLIENT}.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def call(self, *command):
        return subprocess.check_output(command, cwd=self.root, text=True)

    def amalgamate(self, *arguments):
        self.call(sys.executable, "-B", TESTS.parent / "tools/amalgamate.py", ".", *arguments)

    def compile(self, *arguments):
        self.call(os.environ.get("SPRY_CC", "cc"), "-Werror", *arguments)

    def test_joined_files_keep_their_meanings(self):
        self.amalgamate("join", "out", "1.0", "2.0")
        self.compile("-Iout", "out/spry.c", "client.c", "-o", "client")
        self.assertEqual(self.call("./client"), EXPECTED)

    def test_prefixed_symbols_do_not_clash_with_a_client(self):
        self.amalgamate("prefix", "names.h")
        for unit in ("src/a/a.c", "src/b/b.c", "src/c.c"):
            which = "-DSPRY_IN_" + unit.replace("/", "_").replace(".", "_")
            self.compile("-Iinclude", "-Isrc", "-include", "names.h", which, "-c", unit)
        self.compile("-Iinclude", "a.o", "b.o", "c.o", "client.c", "-o", "client")
        self.assertEqual(self.call("./client"), EXPECTED)
