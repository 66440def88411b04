#include <stdlib.h>
#include <string.h>

#include "cli.h"

static Strings default_flags;
static char *variants_path;

/* An id may also end at a colon, as it does for SPIRV-Tools. */
static bool set_value(Invocation *invocation, const Flag *flag, const char *setting) {
  (void)invocation;
  size_t digits = strspn(setting, "0123456789"),
         length = digits && setting[digits] == ':' ? digits : strcspn(setting, "=");
  if (!length || !setting[length])
    return fail("%s takes NAME=VALUE or ID=VALUE, such as 3=0.5, not '%s'", flag->name, setting);
  const char *value = setting + length + 1;
  /* What follows a blank is more settings, in SPIRV-Tools' form. */
  char *pass = digits == length && strpbrk(value, " \t")
                   ? new_string("--set-spec-const-default-value=%.*s:%s", (int)length, setting, value)
                   : new_string("--set-spec-const=%.*s=%s", (int)length, setting, value);
  strings_add(&default_flags, pass);
  return true;
}

static bool set_variants(Invocation *invocation, const Flag *flag, const char *path) {
  (void)invocation;
  if (variants_path) return fail("%s may be given once", flag->name);
  variants_path = new_string("%s", path);
  return true;
}

static const Flag flags[] = {
    {"--set", "NAME=VALUE", "Give the constant with this name or SpecId a value: a number, true or false.",
     .action = set_value},
    {"--variants", "FILE", "Make a variant for each line, NAME and its settings, as NAME.spv in the output folder.",
     .action = set_variants},
    {0},
};

static bool add_passes(Invocation *invocation, const Strings *flags_to_add) {
  for (size_t i = 0; i < flags_to_add->count; i++)
    if (!add_pass(invocation, flags_to_add->items[i])) return false;
  return true;
}

static int specialize(Invocation *invocation) {
  if (!invocation->output) {
    fail(variants_path ? "-o is required: name the folder for the variants"
                       : "-o is required: name the output file, or - for standard output");
    return EXIT_FAILURE;
  }
  if (!variants_path && (!add_passes(invocation, &default_flags) || !add_pass(invocation, "--freeze-spec-const")))
    return EXIT_FAILURE;
  if (!add_pass(invocation, "-O") || !add_passes(invocation, &invocation->passes)) return EXIT_FAILURE;
  return variants_path ? make_variants(invocation, variants_path, &default_flags)
                       : process_inputs(invocation, spry_optimize, "specialized");
}

static int run(Invocation *invocation) {
  int code = specialize(invocation);
  strings_free(&default_flags);
  free(variants_path);
  return code;
}

const Command specialize_command = {
    .name = "specialize",
    .summary = "fix the specialization constants, and optimize",
    .usage = "[--set NAME=VALUE]... [--variants FILE] [options] [passes] [FILE or FOLDER]... -o OUTPUT",
    .details = "Constants that are not set keep their defaults. Any passes run afterwards, after -O.",
    .flags = {flags, output_flags, target_flags, optimizer_flags, batch_flags, validator_flags},
    .takes_passes = true,
    .defers_passes = true,
    .run = run,
};
