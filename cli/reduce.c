/* The search for a small module that a command still finds interesting. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static uint32_t step_limit = 2500;
static char *temporary_prefix;

typedef struct Reduction {
  Report *report;
  char **command;    /* ends with a place for the file's name, and NULL */
  size_t word_count; /* of the command, without those two */
  uint32_t steps;
  Module best;
  char *best_file; /* stays until the output is written, so that an interrupted run leaves it */
} Reduction;

static void remove_temporary(char *path) {
  if (path) remove_file(path);
  free(path);
}

/* Returns whether the module is interesting; it is then the best so far. */
static bool try_module(Reduction *reduction, const uint32_t *words, size_t count) {
  size_t size = count * sizeof *words;
  char *path =
      new_string("%s%04lu.spv", temporary_prefix ? temporary_prefix : "temp_", (unsigned long)reduction->steps);
  bool existing = path_kind(path) != PATH_ABSENT;
  if (existing) report_error(reduction->report, "'%s' is in the way\nhint: remove it, or use --temp-file-prefix", path);
  if (existing || !write_file(reduction->report, path, words, size)) {
    free(path);
    return false;
  }
  bool is_interesting = false;
  reduction->command[reduction->word_count] = path;
  int error = run_process(reduction->command, &is_interesting);
  if (error) report_error(reduction->report, "cannot run '%s': %s", reduction->command[0], strerror(error));
  if (error || !is_interesting) {
    remove_temporary(path);
    return false;
  }
  remove_temporary(reduction->best_file);
  reduction->best_file = path;
  free(reduction->best.words);
  reduction->best = (Module){memcpy(must_have(malloc(size)), words, size), count};
  return true;
}

/* Tries each candidate once, and returns whether any was interesting. */
static bool run_round(Reduction *reduction) {
  const Invocation *invocation = reduction->report->invocation;
  bool shrank = false;
  for (uint64_t number = 0; reduction->steps < step_limit && !reduction->report->failed;) {
    SpryResult *result;
    SpryStatus status = spry_reduce(invocation->context, invocation->options, reduction->best.words,
                                    reduction->best.word_count, &number, &result);
    size_t count;
    const uint32_t *words = spry_result_words(result, &count);
    bool found = report_result(reduction->report, status, result) && words;
    reduction->steps += found;
    bool is_interesting = found && try_module(reduction, words, count);
    spry_result_destroy(result);
    if (!found) break;
    shrank |= is_interesting;
    number += !is_interesting;
  }
  return shrank;
}

static void reduce(Reduction *reduction, Module input) {
  Report *report = reduction->report;
  const Invocation *invocation = report->invocation;
  SpryResult *result;
  uint64_t past_the_end = UINT64_MAX; /* only checks the input */
  SpryStatus status =
      spry_reduce(invocation->context, invocation->options, input.words, input.word_count, &past_the_end, &result);
  if (report_result(report, status, result) && !try_module(reduction, input.words, input.word_count) && !report->failed)
    report_error(report, "'%s' is not interesting to begin with: the command must exit with 0 on it", report->path);
  spry_result_destroy(result);
  while (run_round(reduction)) {
  }
  Module best = reduction->best;
  if (report->failed || !write_file(report, invocation->output ? invocation->output : "output.spv", best.words,
                                    best.word_count * sizeof *best.words)) {
    if (reduction->best_file) report_error(report, "the smallest module so far is in '%s'", reduction->best_file);
    return;
  }
  if (!invocation->output || strcmp(invocation->output, reduction->best_file) != 0) remove_file(reduction->best_file);
  if (reduction->steps >= step_limit) fputs("warning: the reduction stopped at the step limit\n", stderr);
  if (!invocation->as_peer)
    fprintf(stderr, "%zu words reduced to %zu in %lu steps\n", input.word_count, best.word_count,
            (unsigned long)reduction->steps);
}

static int run(Invocation *invocation) {
  const Strings *inputs = &invocation->inputs;
  if (inputs->count < 2) {
    fail("name a module, and then a command that exits with 0 on an interesting one");
    return EXIT_FAILURE;
  }
  Report report = {invocation, inputs->items[0]};
  Reduction reduction = {&report, must_have(calloc(inputs->count + 1, sizeof(char *))), inputs->count - 1};
  for (size_t i = 1; i < inputs->count; i++) reduction.command[i - 1] = inputs->items[i];
  Module input;
  if (read_module(&report, report.path, &input)) reduce(&reduction, input);
  free(input.words);
  free(reduction.best.words);
  free(reduction.best_file);
  free((void *)reduction.command);
  return report_finish(&report);
}

static bool set_step_limit(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation;
  return parse_number(flag, value, &step_limit);
}

static bool set_prefix(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation, (void)flag;
  free(temporary_prefix);
  temporary_prefix = new_string("%s", value);
  return true;
}

static const Flag flags[] = {
    {"--step-limit", "N", "Try at most this many candidates; 2500 by default.", .action = set_step_limit},
    {"--target-function", "ID", "Change only the function with this id.", SPRY_OPTION_REDUCE_FUNCTION},
    {"--temp-file-prefix", "PREFIX", "Name candidates PREFIX0001.spv and so on; temp_ by default.",
     .action = set_prefix},
    {"--fail-on-validation-error", NULL, "Stop if a step that should keep the module valid does not.",
     SPRY_OPTION_REDUCE_FAIL_ON_INVALID},
    {0},
};

const Command reduce_command = {
    .name = "reduce",
    .summary = "shrink a module while a command still finds it interesting",
    .usage = "[options] FILE [-o OUTPUT] -- COMMAND [ARGUMENT]...",
    .details =
        "The command gets a candidate's file as its last argument, and exits with 0 if that is interesting. "
        "The output is output.spv unless -o names another.",
    .flags = {output_flags, flags, target_flags, validator_flags},
    .run = run,
};
