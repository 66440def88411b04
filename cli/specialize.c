#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool set_value(Invocation *invocation, const Flag *flag, const char *setting) {
  size_t id_length = strspn(setting, "0123456789");
  if (!id_length || !setting[id_length] || !strchr("=:", setting[id_length]))
    return fail("%s takes ID=VALUE, such as 3=0.5, not '%s'", flag->name, setting);
  char *pass = new_string("--set-spec-const-default-value=%.*s:%s", (int)id_length, setting, setting + id_length + 1);
  bool ok = add_pass(invocation, pass);
  free(pass);
  return ok;
}

static const Flag flags[] = {
    {"--set", "ID=VALUE", "Give the constant with this SpecId a value: a number, true or false.", .action = set_value},
    {0},
};

static int run(Invocation *invocation) {
  if (!invocation->output) {
    fail("-o is required: name the output file, or - for standard output");
    return EXIT_FAILURE;
  }
  if (!add_pass(invocation, "--freeze-spec-const") || !add_pass(invocation, "-O")) return EXIT_FAILURE;
  return process_inputs(invocation, spry_optimize, "specialized");
}

const Command specialize_command = {
    .name = "specialize",
    .summary = "fix the specialization constants, and optimize",
    .usage = "[--set ID=VALUE]... [options] [FILE or FOLDER]... -o OUTPUT",
    .details = "Constants that are not set keep their defaults. An ID that the module lacks is ignored, as in Vulkan.",
    .flags = {flags, output_flags, target_flags, optimizer_flags, batch_flags, validator_flags},
    .run = run,
};
