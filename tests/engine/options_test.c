/* What the library says of a flag that it refuses, and of a status. */
#include <string.h>

#include "check.h"
#include "spry.h"

int main(void) {
  SpryContext *context = spry_context_create(NULL);
  SpryOptions *options = spry_options_create(context);
  CHECK(spry_options_add_pass(options, "-O") == SPRY_OK && !*spry_options_refusal(options));
  CHECK(spry_options_add_pass(options, "--strip") == SPRY_ERROR_ARGUMENT);
  CHECK(!strcmp(spry_options_refusal(options), "unknown flag '--strip'"));
  CHECK(spry_options_add_pass(options, "--loop-fusion=many") == SPRY_ERROR_ARGUMENT);
  CHECK(strstr(spry_options_refusal(options), "wrong or missing value in '--loop-fusion=many'"));
  CHECK(spry_options_set(options, SPRY_OPTION_TARGET, 999) == SPRY_ERROR_ARGUMENT);
  CHECK(strstr(spry_options_refusal(options), "no target number 999"));
  CHECK(!strcmp(spry_status_name(SPRY_OK), "SPRY_OK"));
  CHECK(!strcmp(spry_status_name(SPRY_ERROR_INTERNAL), "SPRY_ERROR_INTERNAL"));
  CHECK(!strcmp(spry_status_name((SpryStatus)15), "unknown"));
  spry_options_destroy(options);
  spry_context_destroy(context);
  return 0;
}
