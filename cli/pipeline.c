#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool checks_only;

static bool ask_for_check(Invocation *invocation, const Flag *flag, const char *value) {
  (void)value;
  checks_only = true;
  return set_option(invocation, flag->option, 1);
}

/* Assembly gives a binary, which must not take its source's place. */
static char *output_path(const char *folder, const char *input) {
  const char *name = base_name(input), *dot = strrchr(name, '.');
  int length = (int)strlen(name) - (dot && !strcmp(dot, ".spvasm") ? (int)strlen("asm") : 0);
  return new_string("%s%s%.*s", folder, *base_name(folder) ? "/" : "", length, name);
}

static bool name_outputs(const Invocation *invocation, Strings *paths) {
  const char *folder = invocation->output;
  if (!folder || !strcmp(folder, "-")) return fail("-o must name a folder for the outputs, unless --check is given");
  for (size_t i = 0; i < invocation->inputs.count; i++) {
    if (!strcmp(invocation->inputs.items[i], "-")) return fail("a stage needs a file name, so it cannot be -");
    strings_add(paths, output_path(folder, invocation->inputs.items[i]));
    for (size_t other = 0; other < i; other++)
      if (!strcmp(paths->items[other], paths->items[i]))
        return fail("two inputs would be written to '%s'", paths->items[i]);
  }
  return true;
}

static void write_stages(Report *report, const SpryResult *result, const Strings *paths) {
  for (size_t i = 0, count; i < paths->count; i++) {
    const uint32_t *words = spry_result_stage(result, i, &count);
    if (!make_parent_folders(report, paths->items[i]) ||
        !update_file(report, paths->items[i], words, count * sizeof *words))
      return;
  }
}

static int run(Invocation *invocation) {
  Strings paths = {0};
  if (!invocation->inputs.count ? !fail("name the file of each stage")
                                : !checks_only && !name_outputs(invocation, &paths)) {
    strings_free(&paths);
    return EXIT_FAILURE;
  }
  Report report = {invocation, invocation->inputs.items[0], .spans_files = true};
  SpryLinkInput *stages = read_all_modules(&report);
  if (stages) {
    SpryResult *result;
    SpryStatus status =
        spry_pipeline(invocation->context, invocation->options, stages, invocation->inputs.count, &result);
    if (report_result(&report, status, result)) write_stages(&report, result, &paths);
    spry_result_destroy(result);
  }
  free_all_modules(invocation, stages);
  strings_free(&paths);
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--check", NULL, "Only check that the stages fit; write nothing.", SPRY_OPTION_PIPELINE_CHECK_ONLY, ask_for_check},
    {"--preserve-interface", NULL, "Keep every input and output where it is.", SPRY_OPTION_PRESERVE_INTERFACE},
    {"--skip-validation", NULL, "Validate neither the inputs nor the outputs.", SPRY_OPTION_SKIP_VALIDATION},
    {0},
};

const Command pipeline_command = {
    .name = "pipeline",
    .summary = "check that the stages of a pipeline fit, and optimize across them",
    .usage = "[options] [passes] FILE... -o FOLDER",
    .details =
        "Each FILE is one stage, in any order. Optimizes as -O does, removes what the next stage does not read, runs\n"
        "any passes, and writes each stage into FOLDER under its own name.",
    .flags = {output_flags, flags, target_flags, format_flags, validator_flags},
    .takes_passes = true,
    .run = run,
};
