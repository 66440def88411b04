#include <stdlib.h>

#include "cli.h"

static bool refuse_variants(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation, (void)value;
  return fail("%s is not supported: Spry does not build modules with SPV_INTEL_function_variants", flag->name);
}

static int run(Invocation *invocation) {
  if (!invocation->inputs.count) {
    fail("name the files to link");
    return EXIT_FAILURE;
  }
  Report report = {invocation, invocation->inputs.items[0], .spans_files = true};
  SpryLinkInput *inputs = read_all_modules(&report);
  if (inputs) {
    SpryResult *result;
    SpryStatus status = spry_link(invocation->context, invocation->options, inputs, invocation->inputs.count, &result);
    if (report_result(&report, status, result))
      write_result(&report, invocation->output ? invocation->output : "out.spv", result);
    spry_result_destroy(result);
  }
  free_all_modules(invocation, inputs);
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--create-library", NULL, "Keep the exports, so that the output can be linked again.",
     SPRY_OPTION_LINK_CREATE_LIBRARY},
    {"--allow-partial-linkage", NULL, "Keep the imports that no input exports.", SPRY_OPTION_LINK_ALLOW_PARTIAL},
    {"--allow-pointer-mismatch", NULL, "Cast pointer arguments to the types that the definition takes.",
     SPRY_OPTION_LINK_ALLOW_POINTER_MISMATCH},
    {"--use-highest-version", NULL, "Take inputs of different SPIR-V versions, and give the output the highest.",
     SPRY_OPTION_LINK_USE_HIGHEST_VERSION},
    {"--verify-ids", NULL, "Check that each id of the output has one definition.", SPRY_OPTION_LINK_VERIFY_IDS},
    {"--fnvar-targets", "FILE", "Not supported.", .action = refuse_variants},
    {"--fnvar-architectures", "FILE", "Not supported.", .action = refuse_variants},
    {"--fnvar-capabilities", NULL, "Not supported.", .action = refuse_variants},
    {0},
};

const Command link_command = {
    .name = "link",
    .summary = "join modules, and resolve their imports",
    .usage = "[options] FILE... [-o OUTPUT]",
    .details = "The output is out.spv unless -o names another. If the inputs are valid, so is the output.",
    .flags = {output_flags, flags, target_flags},
    .run = run,
};
