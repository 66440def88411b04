#include <stdlib.h>

#include "cli.h"

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation), .text_input = true};
  if (!report.path) return EXIT_FAILURE;
  Buffer text;
  if (read_file(&report, report.path, &text)) {
    SpryResult *result;
    SpryStatus status = spry_assemble(invocation->context, invocation->options, text.data, text.size, &result);
    if (report_result(&report, status, result))
      write_result(&report, invocation->output ? invocation->output : "out.spv", result);
    spry_result_destroy(result);
    free(text.data);
  }
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--preserve-numeric-ids", NULL, "Give an id such as %42 that number; named ids fill the gaps.",
     SPRY_OPTION_PRESERVE_NUMERIC_IDS},
    {0},
};

const Command as_command = {
    .name = "as",
    .summary = "assemble text into a SPIR-V module",
    .usage = "[options] [FILE]",
    .details = "Reads standard input if FILE is - or absent. Writes out.spv, unless -o says otherwise.",
    .flags = {output_flags, target_flags, flags},
    .run = run,
};
