#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool color_chosen;

static bool choose_color(Invocation *invocation, const Flag *flag, const char *value) {
  (void)value;
  color_chosen = true;
  return set_option(invocation, flag->option, !strcmp(flag->name, "--color"));
}

/* What can be read of a damaged module goes to standard output, but never replaces a file. */
static void disassemble_file(Report *report, const char *output) {
  Module module;
  if (!read_damaged_module(report, report->path, &module)) return;
  SpryResult *result;
  SpryStatus status = spry_disassemble(report->invocation->context, report->invocation->options, module.words,
                                       module.word_count, &result);
  report_result(report, status, result);
  if (spry_result_text(result, NULL) && (!report->failed || !strcmp(output, "-"))) write_result(report, output, result);
  spry_result_destroy(result);
  free(module.words);
}

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return EXIT_FAILURE;
  const char *output = invocation->output ? invocation->output : "-";
  if (!color_chosen) set_option(invocation, SPRY_OPTION_COLOR, !strcmp(output, "-") && wants_color(stdout));
  set_option(invocation, SPRY_OPTION_SHOW_DAMAGED, true);
  disassemble_file(&report, output);
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--color", NULL, "Use colour; the default on a terminal.", SPRY_OPTION_COLOR, choose_color},
    {"--no-color", NULL, "Use no colour.", SPRY_OPTION_COLOR, choose_color},
    {"--no-indent", NULL, "Do not line up the instructions.", SPRY_OPTION_NO_INDENT},
    {"--no-header", NULL, "Leave out the comments that describe the header.", SPRY_OPTION_NO_HEADER},
    {"--raw-id", NULL, "Show ids as numbers, not as names.", SPRY_OPTION_RAW_IDS},
    {"--nested-indent", NULL, "Indent blocks by their nesting in control flow.", SPRY_OPTION_NESTED_INDENT},
    {"--reorder-blocks", NULL, "Show blocks in structured order, not in the module's.", SPRY_OPTION_REORDER_BLOCKS},
    {"--offsets", NULL, "Show the byte offset of each instruction.", SPRY_OPTION_OFFSETS},
    {"--comment", NULL, "Add comments on sections, names and decorations.", SPRY_OPTION_COMMENTS},
    {"--handle-unknown-opcodes", NULL, "Show an unknown instruction as OpUnknown, which assembles again.",
     SPRY_OPTION_UNKNOWN_OPCODES},
    {0},
};

const Command dis_command = {
    .name = "dis",
    .summary = "disassemble a SPIR-V module into text",
    .usage = "[options] [FILE]",
    .details =
        "FILE is a binary module, or a dump of its words or bytes in hex; standard input if it is - or absent.\n"
        "Writes to standard output, unless -o says otherwise. A damaged module is shown as far as it can be read.",
    .flags = {output_flags, flags},
    .run = run,
};
