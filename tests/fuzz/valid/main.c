/* The fuzzer of valid modules. docs/testing.md describes it. */
#include "case.h"

static Counters edge_counters;

/* Code that clang builds with -fsanitize-coverage=inline-8bit-counters calls this before main. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses the name */
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end);
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end) {
  edge_counters.items = start;
  edge_counters.count = (size_t)(end - start);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int usage(void) {
  fputs(
      "usage: fuzz_valid [--guided] [--seed N] [--first N] [--runs N] [--seconds N] [--findings FOLDER] FILE or "
      "FOLDER...\n",
      stderr);
  return 2;
}

static bool set_option(Hunt *hunt, const char *name, const char *value) {
  if (!value) return false;
  if (!strcmp(name, "--findings")) {
    hunt->folder = value;
    return true;
  }
  uint64_t *number = !strcmp(name, "--seed")      ? &hunt->seed
                     : !strcmp(name, "--first")   ? &hunt->first_run
                     : !strcmp(name, "--runs")    ? &hunt->runs
                     : !strcmp(name, "--seconds") ? &hunt->seconds
                                                  : NULL;
  if (!number || !*value || value[strspn(value, "0123456789")]) return false;
  *number = strtoull(value, NULL, 10);
  return true;
}

static int run(Seeds *seeds, char **arguments) {
  Hunt hunt = {seeds, judge_case, "findings", .seed = 1, .runs = UINT64_MAX, .seconds = UINT64_MAX};
  for (char **argument = arguments; *argument; argument++) {
    if (!strcmp(*argument, "--guided")) {
      hunt.counters = edge_counters;
      if (hunt.counters.count) continue;
      fputs("error: --guided needs a build that counts edges, such as that of 'make hunt'\n", stderr);
      return 2;
    }
    if (**argument == '-') {
      if (!set_option(&hunt, argument[0], argument[1])) return usage();
      argument++;
    } else if (!seeds_add(seeds, *argument)) {
      fprintf(stderr, "error: cannot read '%s'\n", *argument);
      return 2;
    }
  }
  if (!seeds->count) {
    fputs("error: there is no valid module to start from\n", stderr);
    return usage();
  }
  if (hunt.runs == UINT64_MAX && hunt.seconds == UINT64_MAX) hunt.seconds = 60;
  return hunt_for_faults(&hunt) != 0;
}

int main(int count, char **arguments) {
  Seeds seeds = {0};
  int status = count > 1 ? run(&seeds, arguments + 1) : usage();
  seeds_free(&seeds);
  return status;
}
