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

SpryStatus spry_options_set(SpryOptions *options, SpryOption option, uint32_t value) {
  if (!options || (uint32_t)option >= OPTION_COUNT) return SPRY_ERROR_ARGUMENT;
  if (option == SPRY_OPTION_TARGET && value >= TARGET_COUNT) return SPRY_ERROR_ARGUMENT;
  if (option == SPRY_OPTION_MAX_ERRORS && !value) return SPRY_ERROR_ARGUMENT;
  options->values[option] = value;
  return SPRY_OK;
}

SpryStatus spry_options_add_pass(SpryOptions *options, const char *flag) {
  if (!options || !flag) return SPRY_ERROR_ARGUMENT;
  PassFlag *pass = options->allocator.allocate(options->allocator.user, pass_flag_size(flag));
  if (!pass) return SPRY_ERROR_MEMORY;
  if (!pass_flag_init(pass, flag, NULL)) {
    options->allocator.release(options->allocator.user, pass, pass_flag_size(flag));
    return SPRY_ERROR_ARGUMENT;
  }
  *(options->last_pass ? &options->last_pass->next : &options->first_pass) = pass;
  options->last_pass = pass;
  return SPRY_OK;
}
