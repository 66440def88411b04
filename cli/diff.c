#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool color_forced, color_refused, reports_difference;

enum { EXIT_DIFFERENT = 1, EXIT_TROUBLE = 2 };

static bool ask_for_exit_code(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation, (void)flag, (void)value;
  return reports_difference = true;
}

/* A line starts with its mark, or with the colour that only a mark has. */
static bool has_marked_line(const char *listing) {
  for (const char *line = listing; *line; line = strchr(line, '\n') + 1)
    if (strchr("-+\033", *line)) return true;
  return false;
}

static bool choose_color(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation, (void)value;
  *(!strcmp(flag->name, "--color") ? &color_forced : &color_refused) = true;
  return true;
}

static bool assemble_file(Report *report, Module *module) {
  Buffer text;
  if (!read_file(report, report->path, &text)) return false;
  SpryResult *result;
  SpryStatus status =
      spry_assemble(report->invocation->context, report->invocation->options, text.data, text.size, &result);
  bool ok = report_result(report, status, result);
  if (ok) {
    const uint32_t *words = spry_result_words(result, &module->word_count);
    module->words =
        memcpy(must_have(malloc(module->word_count * sizeof *words)), words, module->word_count * sizeof *words);
  }
  spry_result_destroy(result);
  free(text.data);
  return ok;
}

static bool load(const Invocation *invocation, const char *path, Module *module) {
  const char *extension = strrchr(path, '.');
  Report report = {invocation, path, .names_file = true, .text_input = extension && !strcmp(extension, ".spvasm")};
  Module loaded;
  if (report.text_input ? assemble_file(&report, &loaded) : read_module(&report, path, &loaded)) *module = loaded;
  return report_finish(&report) == 0;
}

static int compare_files(Invocation *invocation, bool *differ) {
  if (invocation->inputs.count != 2) {
    fail("two files are needed, but %zu were given", invocation->inputs.count);
    return EXIT_FAILURE;
  }
  const char *output = invocation->output ? invocation->output : "-";
  set_option(invocation, SPRY_OPTION_COLOR,
             !color_refused && (color_forced || (!strcmp(output, "-") && wants_color(stdout))));
  set_option(invocation, SPRY_OPTION_PRESERVE_NUMERIC_IDS, 1);
  Module source = {0}, destination = {0};
  int code = EXIT_FAILURE;
  if (load(invocation, invocation->inputs.items[0], &source) &&
      load(invocation, invocation->inputs.items[1], &destination)) {
    Report report = {invocation, invocation->inputs.items[0]};
    SpryResult *result;
    SpryStatus status = spry_diff(invocation->context, invocation->options, source.words, source.word_count,
                                  destination.words, destination.word_count, &result);
    if (report_result(&report, status, result)) write_result(&report, output, result);
    *differ = status == SPRY_OK && has_marked_line(spry_result_text(result, NULL));
    spry_result_destroy(result);
    code = report_finish(&report);
  }
  free(source.words);
  free(destination.words);
  return code;
}

static int run(Invocation *invocation) {
  bool differ = false;
  int code = compare_files(invocation, &differ);
  if (!reports_difference) return code;
  return code ? EXIT_TROUBLE : differ ? EXIT_DIFFERENT : 0;
}

static const Flag flags[] = {
    {"--context", "N", "Show only the changes, and N lines around each.", SPRY_OPTION_DIFF_CONTEXT},
    {"-U", "N", "The same as --context.", SPRY_OPTION_DIFF_CONTEXT},
    {"--exit-code", NULL, "Exit with 1 if the modules differ, and with 2 if they cannot be compared.",
     .action = ask_for_exit_code},
    {"--color", NULL, "Use colour; the default on a terminal.", SPRY_OPTION_COLOR, choose_color},
    {"--no-color", NULL, "Use no colour, even with --color.", SPRY_OPTION_COLOR, choose_color},
    {"--no-indent", NULL, "Do not line up the instructions.", SPRY_OPTION_NO_INDENT},
    {"--no-header", NULL, "Leave out the comments that describe the header.", SPRY_OPTION_NO_HEADER},
    {"--with-id-map", NULL, "Also list which ids were paired.", SPRY_OPTION_DIFF_ID_MAP},
    {"--ignore-set-binding", NULL, "Do not pair variables by descriptor set and binding.",
     SPRY_OPTION_DIFF_IGNORE_SET_BINDING},
    {"--ignore-location", NULL, "Do not pair variables by location.", SPRY_OPTION_DIFF_IGNORE_LOCATION},
    {0},
};

const Command diff_command = {
    .name = "diff",
    .summary = "compare two modules, whatever their ids",
    .usage = "[options] SOURCE DESTINATION",
    .details = "A file whose name ends in .spvasm is read as assembly. The listing uses the ids of SOURCE.",
    .flags = {output_flags, flags},
    .run = run,
};
