#include "cli.h"

static int run(Invocation *invocation) { return process_inputs(invocation, spry_validate, "valid"); }

const Command val_command = {
    .name = "val",
    .summary = "check SPIR-V modules against the specifications",
    .usage = "[options] [FILE or FOLDER]...",
    .details = "Reads standard input if FILE is - or absent. A folder stands for every .spv file under it.",
    .flags = {target_flags, format_flags, batch_flags, validator_flags},
    .run = run,
};
