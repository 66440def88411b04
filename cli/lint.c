#include <stdlib.h>

#include "cli.h"

static int run(Invocation *invocation) {
  invocation->show_notes = true;
  if (!invocation->as_peer || invocation->json) return process_inputs(invocation, spry_lint, "checked");
  /* Scripts read spirv-lint's warnings from standard output. */
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return EXIT_FAILURE;
  if (process_module(&report, spry_lint, NULL) && report.text.size) {
    fputs(report.text.data, stdout);
    report.text.data[0] = '\0';
  }
  return report_finish(&report);
}

static bool fail_on_warnings(Invocation *invocation, const Flag *flag, const char *value) {
  (void)flag, (void)value;
  return invocation->warnings_fail = true;
}

static const Flag flags[] = {
    {"--werror", NULL, "Exit with 1 if there is a warning.", .action = fail_on_warnings},
    {0},
};

const Command lint_command = {
    .name = "lint",
    .summary = "warn of derivatives in divergent control flow",
    .usage = "[options] [FILE or FOLDER]...",
    .details =
        "Reads standard input if FILE is - or absent. A folder stands for every .spv file under it.\n"
        "Warnings do not change the exit code, unless --werror is given.",
    .flags = {flags, format_flags, batch_flags},
    .run = run,
};
