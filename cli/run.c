#include <stdlib.h>

#include "cli.h"

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return EXIT_FAILURE;
  process_module(&report, spry_run, invocation->output ? invocation->output : "-");
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--seed", "NUMBER", "Pick the inputs; 0 by default.", SPRY_OPTION_SEED},
    {0},
};

const Command run_entry_command = {
    .name = "run",
    .summary = "run a shader in the interpreter, and print its outputs",
    .usage = "[options] [FILE]",
    .details =
        "Runs each vertex, fragment and compute entry point on inputs, buffers and images made from the seed.\n"
        "Reads standard input if FILE is - or absent. Writes to standard output, unless -o says otherwise.",
    .flags = {output_flags, target_flags, flags, validator_flags},
    .run = run,
};
