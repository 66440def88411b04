/* Runs each file given, named TARGET-anything, through that target. The files in findings/ are what fuzzing found. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets.h"

void on_internal_error(const SpryResult *result) {
  print_messages(result);
  exit(1);
}

int main(int count, char **arguments) {
  static uint8_t data[1 << 20];
  for (int i = 1; i < count; i++) {
    const char *slash = strrchr(arguments[i], '/'), *name = slash ? slash + 1 : arguments[i];
    const Target *target = find_target(name, strcspn(name, "-"));
    fprintf(stderr, "%s\n", name);
    FILE *file = target ? fopen(arguments[i], "rb") : NULL;
    if (!file) return 1;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    run_target(target, data, size);
  }
  return count < 2;
}
