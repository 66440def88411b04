#include <stdlib.h>

#include "cli.h"

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return EXIT_FAILURE;
  process_module(&report, spry_cfg, invocation->output ? invocation->output : "-");
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--code", NULL, "Show the instructions of each block.", SPRY_OPTION_CFG_CODE},
    {"--lines", NULL, "Show the source lines that each block comes from, with their text if the module has it.",
     SPRY_OPTION_CFG_LINES},
    {0},
};

const Command cfg_command = {
    .name = "cfg",
    .summary = "draw a module's control flow, for Graphviz",
    .usage = "[options] [FILE]",
    .details = "Reads standard input if FILE is - or absent. Writes DOT to standard output, unless -o says otherwise.",
    .flags = {output_flags, flags},
    .run = run,
};
