#include <stdlib.h>

#include "cli.h"

static int run(Invocation *invocation) {
  if (invocation->output) return process_inputs(invocation, spry_legalize, "legalized");
  fail("-o is required: name the output file, or - for standard output");
  return EXIT_FAILURE;
}

const Command legalize_command = {
    .name = "legalize",
    .summary = "make the raw output of an HLSL or Slang compiler valid for Vulkan",
    .usage = "[options] [passes] [FILE or FOLDER]... -o OUTPUT",
    .details =
        "Removes resources from local variables, structs and function results, also where they are chosen at run "
        "time.\n"
        "Any passes, such as -O, run afterwards.",
    .flags = {output_flags, target_flags, optimizer_flags, batch_flags, validator_flags},
    .takes_passes = true,
    .run = run,
};
