#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* An id may also end at a colon, as it does for SPIRV-Tools. */
static bool set_value(Invocation *invocation, const Flag *flag, const char *setting) {
  size_t digits = strspn(setting, "0123456789"),
         length = digits && setting[digits] == ':' ? digits : strcspn(setting, "=");
  if (!length || !setting[length])
    return fail("%s takes NAME=VALUE or ID=VALUE, such as 3=0.5, not '%s'", flag->name, setting);
  const char *value = setting + length + 1;
  /* What follows a blank is more settings, in SPIRV-Tools' form. */
  char *pass = digits == length && strpbrk(value, " \t")
                   ? new_string("--set-spec-const-default-value=%.*s:%s", (int)length, setting, value)
                   : new_string("--set-spec-const=%.*s=%s", (int)length, setting, value);
  bool ok = add_pass(invocation, pass);
  free(pass);
  return ok;
}

static const Flag flags[] = {
    {"--set", "NAME=VALUE", "Give the constant with this name or SpecId a value: a number, true or false.",
     .action = set_value},
    {0},
};

static int run(Invocation *invocation) {
  if (!invocation->output) {
    fail("-o is required: name the output file, or - for standard output");
    return EXIT_FAILURE;
  }
  if (!add_pass(invocation, "--freeze-spec-const") || !add_pass(invocation, "-O")) return EXIT_FAILURE;
  for (size_t i = 0; i < invocation->passes.count; i++)
    if (!add_pass(invocation, invocation->passes.items[i])) return EXIT_FAILURE;
  return process_inputs(invocation, spry_optimize, "specialized");
}

const Command specialize_command = {
    .name = "specialize",
    .summary = "fix the specialization constants, and optimize",
    .usage = "[--set NAME=VALUE]... [options] [passes] [FILE or FOLDER]... -o OUTPUT",
    .details = "Constants that are not set keep their defaults. Any passes run afterwards, after -O.",
    .flags = {flags, output_flags, target_flags, optimizer_flags, batch_flags, validator_flags},
    .takes_passes = true,
    .defers_passes = true,
    .run = run,
};
