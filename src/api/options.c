#include <stdio.h>

#include "api/call.h"
#include "grammar/target.h"
#include "pipeline/flags.h"

SpryStatus spry_target_from_name(const char *name, SpryTarget *target) {
  return name && target && target_from_name(name, target) ? SPRY_OK : SPRY_ERROR_ARGUMENT;
}

SpryOptions *spry_options_create(const SpryContext *context) {
  SpryOptions *options = context ? context->allocator.allocate(context->allocator.user, sizeof *options) : NULL;
  if (!options) return NULL;
  *options = default_options;
  options->allocator = context->allocator;
  return options;
}

void spry_options_destroy(SpryOptions *options) {
  if (!options) return;
  SpryAllocator allocator = options->allocator;
  for (PassFlag *pass = options->first_pass, *next; pass; pass = next) {
    next = pass->next;
    allocator.release(allocator.user, pass, pass_flag_size(pass->text));
  }
  allocator.release(allocator.user, options, sizeof *options);
}

PRINTF_LIKE(2, 3) static SpryStatus refuse_option(SpryOptions *options, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (options) vsnprintf(options->refusal, sizeof options->refusal, format, arguments);
  va_end(arguments);
  return SPRY_ERROR_ARGUMENT;
}

const char *spry_options_refusal(const SpryOptions *options) { return options ? options->refusal : ""; }

SpryStatus spry_options_set(SpryOptions *options, SpryOption option, uint32_t value) {
  if (!options || (uint32_t)option >= OPTION_COUNT)
    return refuse_option(options, "this release has no option number %u", (uint32_t)option);
  if (option == SPRY_OPTION_TARGET && value >= TARGET_COUNT)
    return refuse_option(options, "this release has no target number %u", value);
  if (option == SPRY_OPTION_MAX_ERRORS && !value) return refuse_option(options, "the most errors must be at least 1");
  options->values[option] = value;
  return SPRY_OK;
}

static SpryStatus refuse_pass(SpryOptions *options, const char *flag) {
  size_t length = strcspn(flag, "=");
  const PassFlagRow *row;
  for (size_t i = 0; (row = pass_flag_row(i)); i++)
    if (strlen(row->name) == length && !memcmp(row->name, flag, length))
      return refuse_option(options, "wrong or missing value in '%.80s'; %s: %s", flag, row->name, row->summary);
  return refuse_option(options, "unknown flag '%.80s'", flag);
}

SpryStatus spry_options_add_pass(SpryOptions *options, const char *flag) {
  if (!options || !flag) return refuse_option(options, "the flag is NULL");
  PassFlag *pass = options->allocator.allocate(options->allocator.user, pass_flag_size(flag));
  if (!pass) return SPRY_ERROR_MEMORY;
  if (!pass_flag_init(pass, flag, NULL)) {
    options->allocator.release(options->allocator.user, pass, pass_flag_size(flag));
    return refuse_pass(options, flag);
  }
  *(options->last_pass ? &options->last_pass->next : &options->first_pass) = pass;
  options->last_pass = pass;
  return SPRY_OK;
}
