/* What the sample clients share. Each takes the path of examples/tint.spvasm, and exits with 0 if all is well. */
#ifndef SPRY_TESTS_CLIENT_H
#define SPRY_TESTS_CLIENT_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_that(condition, #condition, __LINE__)

static inline void check_that(bool holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: failed: %s\n", line, condition);
  exit(1);
}

static inline const char *read_shader(int count, char **arguments) {
  static char text[1 << 16];
  CHECK(count == 2);
  FILE *file = fopen(arguments[1], "rb");
  CHECK(file && fread(text, 1, sizeof text - 1, file) && !fclose(file));
  return text;
}

#endif
