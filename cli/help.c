/* Help, versions and suggestions. The man pages and the shell completions are made from the help's layout. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum { HELP_COLUMN = 36, HELP_WIDTH = 100, LONGEST_FLAG = 80 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Counts insertions, deletions, replacements, and swaps of neighbours. */
static size_t edit_distance(const char *word, size_t word_length, const char *other, size_t other_length) {
  size_t steps[LONGEST_FLAG + 1][LONGEST_FLAG + 1];
  for (size_t i = 0; i <= word_length; i++) {
    for (size_t j = 0; j <= other_length; j++) {
      steps[i][j] = i + j;
      if (!i || !j) continue;
      size_t replaced = steps[i - 1][j - 1] + (word[i - 1] != other[j - 1]);
      steps[i][j] = smaller(replaced, smaller(steps[i - 1][j], steps[i][j - 1]) + 1);
      bool swapped = i > 1 && j > 1 && word[i - 1] == other[j - 2] && word[i - 2] == other[j - 1];
      if (swapped) steps[i][j] = smaller(steps[i][j], steps[i - 2][j - 2] + 1);
    }
  }
  return steps[word_length][other_length];
}

void consider_candidate(Nearest *nearest, const char *candidate) {
  size_t word_length = smaller(flag_name_length(nearest->word), LONGEST_FLAG);
  size_t length = smaller(flag_name_length(candidate), LONGEST_FLAG);
  size_t distance = edit_distance(nearest->word, word_length, candidate, length);
  size_t shared = smaller(word_length, length);
  bool extends = shared > 2 && candidate[shared - 1] != '-' && !memcmp(nearest->word, candidate, shared);
  if (!extends && 2 * distance > word_length) return;
  if (nearest->best && distance >= nearest->distance) return;
  nearest->best = candidate;
  nearest->distance = distance;
}

/* Prints a flag, and its help wrapped in a column beside it. */
static void print_entry(const char *name, const char *value, const char *help) {
  int column = printf("  %s%s%s", name, value ? " " : "", value ? value : "");
  for (bool first = true; *help; first = false) {
    int length = (int)strcspn(help, " ");
    if (first ? column + 2 > HELP_COLUMN : column + 1 + length > HELP_WIDTH) {
      putchar('\n');
      column = 0;
    }
    column += printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, help);
    help += length + (help[length] == ' ');
  }
  putchar('\n');
}

void print_help(const Invocation *invocation) {
  const Command *command = invocation->command;
  const char *prefix = invocation->as_peer ? "spirv-" : "spry ";
  printf("%s%s: %s\n\nUsage: %s%s %s\n\n", prefix, command->name, command->summary, prefix, command->name,
         command->usage);
  if (command->details) printf("%s\n\n", command->details);
  puts("Options:");
  const Flag *flag;
  for (size_t i = 0; (flag = command_flag(command, i)); i++) print_entry(flag->name, flag->value, flag->help);
  if (!command->takes_passes) return;
  puts("\nPasses:");
  const char *pass, *summary;
  for (size_t i = 0; (pass = spry_pass_flag(i, &summary)); i++) print_entry(pass, NULL, summary);
}

void print_version(bool as_peer) {
  if (as_peer) {
    printf("SPIRV-Tools v" SPRY_PEER_RELEASE " (Spry %s)\n", spry_version());
  } else {
    printf("Spry %s\n", spry_version());
  }
}
