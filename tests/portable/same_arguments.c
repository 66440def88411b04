/* Succeeds if it gets these arguments and one more. Windows passes them as one line, where they need care. */
#include <string.h>

static const char *const expected[] = {"two words", "", "a\"quote", "back\\slash", "ends in\\", "\\\\\"", "&%PATH%*"};

int main(int count, char **arguments) {
  if (count != 2 + (int)(sizeof expected / sizeof *expected)) return 1;
  for (int i = 1; i < count - 1; i++) {
    if (strcmp(arguments[i], expected[i - 1]) != 0) return 1;
  }
  return 0;
}
