#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const char blanks[] = " \t\r\n\v\f";

/* Splits at blanks, except between double quotes. A word that starts with # comments out the rest of its line. */
static bool split_config(Report *report, const char *at, Strings *words) {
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
  const char *start = read_text_file(&report, path, &text);
  if (start) split_config(&report, start, &words);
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

static char *debug_path;

static bool set_debug_path(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation;
  free(debug_path);
  debug_path = new_string("%s", value);
  return *value || fail("%s needs a file name, not an empty one", flag->name);
}

static const Flag flags[] = {
    {"--split-debug", "FILE", "Write the module with its debug information to FILE, and without it to the output.",
     .action = set_debug_path},
    {"-Oconfig", "FILE", "Take more flags from FILE, as if they stood here; # starts a comment.",
     .action = read_config},
    {0},
};

/* The passes have been checked by now, and the stripped module differs in nothing that a rule is about. */
static SpryStatus strip_to_build_id(const Invocation *invocation, const SpryResult *whole, SpryResult **stripped) {
  SpryOptions *options = must_have(spry_options_create(invocation->context));
  spry_options_set(options, SPRY_OPTION_SKIP_VALIDATION, 1);
  spry_options_set(options, SPRY_OPTION_MAX_ID_BOUND, UINT32_MAX);
  if (spry_options_add_pass(options, "--strip-debug-except=build-id") != SPRY_OK) must_have(NULL);
  size_t count;
  const uint32_t *words = spry_result_words(whole, &count);
  SpryStatus status = spry_optimize(invocation->context, options, words, count, stripped);
  spry_options_destroy(options);
  return status;
}

static int split_debug(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path || !add_pass(invocation, "--add-build-id")) return EXIT_FAILURE;
  Module module;
  if (!strcmp(debug_path, invocation->output)) {
    report_error(&report, "--split-debug and -o name the same file");
  } else if (read_module(&report, report.path, &module)) {
    SpryResult *whole, *stripped = NULL;
    SpryStatus status =
        spry_optimize(invocation->context, invocation->options, module.words, module.word_count, &whole);
    bool ok = report_result(&report, status, whole);
    if (ok) status = strip_to_build_id(invocation, whole, &stripped);
    if (ok && report_result(&report, status, stripped) && write_result(&report, debug_path, whole))
      write_result(&report, invocation->output, stripped);
    spry_result_destroy(stripped);
    spry_result_destroy(whole);
    free(module.words);
  }
  return report_finish(&report);
}

static int run(Invocation *invocation) {
  if (!invocation->output) {
    fail("-o is required: name the output file, or - for standard output");
    return EXIT_FAILURE;
  }
  return debug_path ? split_debug(invocation) : process_inputs(invocation, spry_optimize, "optimized");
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
