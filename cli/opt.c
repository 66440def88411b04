#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const char blanks[] = " \t\r\n\v\f";

/* Splits at blanks, except between double quotes. A word that starts with # comments out the rest of its line. */
static bool split_config(Report *report, const char *at, Strings *words) {
  if (!strncmp(at, "\xEF\xBB\xBF", 3)) at += 3;
  while (*(at += strspn(at, blanks))) {
    if (*at == '#') {
      at += strcspn(at, "\n");
      continue;
    }
    Buffer word = {0};
    bool quoted = false;
    for (; *at && (quoted || !strchr(blanks, *at)); at++) {
      quoted ^= *at == '"';
      buffer_append(&word, at, *at != '"');
    }
    strings_add(words, word.data);
    if (quoted) return report_error(report, "a quote in '%s' is never closed", report->path);
    if (!strncmp(word.data, "-Oconfig", 8))
      return report_error(report, "'%s' may not use -Oconfig itself", report->path);
  }
  return true;
}

static bool read_config(Invocation *invocation, const Flag *flag, const char *path) {
  (void)flag;
  Report report = {invocation, path};
  Buffer text;
  Strings words = {0};
  if (read_file(&report, path, &text)) {
    if (strlen(text.data) == text.size) {
      split_config(&report, text.data, &words);
    } else {
      report_error(&report, "'%s' is UTF-16 or binary; flags must be saved as UTF-8", path);
    }
  }
  bool ok = !report_finish(&report) && parse_arguments(invocation, words.items, words.count);
  strings_free(&words);
  free(text.data);
  return ok;
}

/* The library returns what these flags ask for as notes. */
static bool ask_for_notes(Invocation *invocation, const Flag *flag, const char *value) {
  (void)value;
  invocation->show_notes = true;
  return set_option(invocation, flag->option, 1);
}

const Flag optimizer_flags[] = {
    {"--skip-validation", NULL, "Validate neither the input nor the output.", SPRY_OPTION_SKIP_VALIDATION},
    {"--validate-after-all", NULL, "Validate after every pass.", SPRY_OPTION_VALIDATE_AFTER_ALL},
    {"--verify", NULL, "Run the module before and after in the interpreter, and fail if the results differ.",
     SPRY_OPTION_VERIFY},
    {"--preserve-bindings", NULL, "Keep every descriptor binding, used or not.", SPRY_OPTION_PRESERVE_BINDINGS},
    {"--preserve-interface", NULL, "Keep every input and output variable, used or not.",
     SPRY_OPTION_PRESERVE_INTERFACE},
    {"--preserve-spec-constants", NULL, "Keep every specialization constant, used or not.",
     SPRY_OPTION_PRESERVE_SPEC_CONSTANTS},
    {"--print-all", NULL, "Print the module to standard error before each pass and after the last.",
     SPRY_OPTION_PRINT_ALL, ask_for_notes},
    {"--time-report", NULL, "Print the time that each pass takes to standard error.", SPRY_OPTION_TIME_REPORT,
     ask_for_notes},
    {0},
};

static const Flag flags[] = {
    {"-Oconfig", "FILE", "Take more flags from FILE, as if they stood here; # starts a comment.",
     .action = read_config},
    {0},
};

static int run(Invocation *invocation) {
  if (invocation->output) return process_inputs(invocation, spry_optimize, "optimized");
  fail("-o is required: name the output file, or - for standard output");
  return EXIT_FAILURE;
}

const Command opt_command = {
    .name = "opt",
    .summary = "optimize and transform SPIR-V modules",
    .usage = "[options] [passes] [FILE or FOLDER]... -o OUTPUT",
    .details =
        "Runs the passes in the order given; -O is the usual choice. Reads standard input if FILE is - or absent.\n"
        "A folder stands for every .spv file under it. With many inputs, OUTPUT is a folder.",
    .flags = {output_flags, target_flags, flags, optimizer_flags, batch_flags, validator_flags},
    .takes_passes = true,
    .run = run,
};
