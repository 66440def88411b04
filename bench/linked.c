/* A program that calls the one tool that TOOL names, to show what linking that adds. Without TOOL it calls nothing. */
#include "spry.h"

int main(void) {
#ifdef TOOL
  static const uint32_t words[5] = {0x07230203};
  SpryContext *context = spry_context_create(NULL);
  SpryStatus status = TOOL(context, NULL, words, 5, NULL);
  spry_context_destroy(context);
  return (int)status;
#else
  return 0;
#endif
}
