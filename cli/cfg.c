#include <stdlib.h>

#include "cli.h"

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return EXIT_FAILURE;
  process_module(&report, spry_cfg, invocation->output ? invocation->output : "-");
  return report_finish(&report);
}

const Command cfg_command = {
    .name = "cfg",
    .summary = "draw a module's control flow, for Graphviz",
    .usage = "[options] [FILE]",
    .details = "Reads standard input if FILE is - or absent. Writes DOT to standard output, unless -o says otherwise.",
    .flags = {output_flags},
    .run = run,
};
