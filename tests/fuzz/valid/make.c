/* Makes a case: a seed, some mutations that each leave it valid, and a command. */
#include "case.h"
#include "grammar/target.h"
#include "val/validate.h"

enum { VULKAN, LATEST_VULKAN, OPENCL, UNIVERSAL, BEFORE_LEGALIZATION, RULE_SETS };

bool set_module(Module *module, const uint32_t *words, size_t count) {
  if (!words || count > MOST_WORDS) return false;
  module->count = (uint32_t)count;
  memcpy(module->words, words, count * sizeof *words);
  return true;
}

bool choose_target(Case *subject, uint32_t first) {
  SpryTarget oldest = SPRY_TARGET_VULKAN_1_0;
  while (oldest < SPRY_TARGET_VULKAN_1_4 &&
         targets[oldest].spirv_version < version_from_word(subject->modules[0].words[1]))
    oldest++;
  const SpryTarget choices[RULE_SETS] = {oldest, SPRY_TARGET_VULKAN_1_4, SPRY_TARGET_OPENCL_2_2, SPRY_TARGET_ANY,
                                         SPRY_TARGET_VULKAN_1_4};
  for (uint32_t rules = first; rules < RULE_SETS; rules++) {
    subject->target = choices[rules];
    subject->switches = (uint32_t)(rules == LATEST_VULKAN) << SCALAR_LAYOUT;
    subject->flag_count = 0;
    if (rules == BEFORE_LEGALIZATION) add_flag(subject, "--legalize-hlsl");
    if (is_valid(subject, &subject->modules[0])) return true;
  }
  return false;
}

typedef struct Attempt {
  Module *module;
  Mutator *mutator;
  Random *random;
} Attempt;

static void attempt_mutation(Job *job, const Index *index, void *argument) {
  const Attempt *attempt = argument;
  Editor editor = edit_begin(job, index, attempt->random);
  attempt->mutator(&editor);
  Words words = edit_finish(&editor);
  edit_require(&editor, !span_equal(span_of(words), (Span){index->words, index->word_count}));
  edit_require(&editor, validate_module(job, index_read(job, editor.arena, words.items, words.count, 0)));
  edit_require(&editor, set_module(attempt->module, words.items, words.count));
}

bool try_mutation(Case *subject, uint32_t which, Mutator *mutator, Random *random) {
  Module *module = &subject->modules[which];
  return with_module(subject, module, attempt_mutation, &(Attempt){module, mutator, random});
}

/* Passes give shapes that no compiler does, for the later mutations and the command to meet. If they fail, their flags
 * stay, and are the command. */
static bool run_passes(Case *subject, Random *random) {
  static const char *const shaping[] = {"--ssa-rewrite",  "--ssa-rewrite", "-O", "--inline-entry-points-exhaustive",
                                        "--merge-blocks", "--merge-return"};
  if (one_in(random, 4)) {
    add_specialization(subject, random);
  } else {
    add_flag(subject, PICK(random, shaping));
  }
  bool succeeded = apply_flags(subject);
  if (succeeded) subject->flag_count = 0;
  return succeeded;
}

static void mutate(Case *subject, uint32_t which, uint32_t wanted, Random *random) {
  for (uint32_t tries = 4 * wanted; tries && wanted; tries--)
    wanted -= try_mutation(subject, which, random_mutation(random)->apply, random);
}

static void take_seed(Module *module, const Seeds *seeds, Random *random) {
  /* The smaller of two: as many faults show in small modules, at less cost. */
  Span seed = seeds->items[below(random, seeds->count)], other = seeds->items[below(random, seeds->count)];
  if (other.count < seed.count && one_in(random, 2)) seed = other;
  set_module(module, seed.items, seed.count);
}

/* The second module is another seed, a twin of the first, or the half that defines what the first imports. */
static bool add_second_module(Case *subject, const Seeds *seeds, Random *random) {
  Module *modules = subject->modules;
  set_module(&modules[1], modules[0].words, modules[0].count);
  Random first = *random, second = *random;
  if (one_in(random, 2) && try_mutation(subject, 1, export_symbols, &first) &&
      try_mutation(subject, 0, import_symbols, &second))
    return true;
  for (uint32_t tries = one_in(random, 4) ? 0 : 8; tries; tries--) {
    take_seed(&modules[1], seeds, random);
    if (is_valid(subject, &modules[1])) break;
  }
  try_mutation(subject, 1, rename_entry_points, random);
  return is_valid(subject, &modules[1]);
}

static void add_switches(Case *subject, uint32_t first, uint32_t end, uint32_t odds, Random *random) {
  for (uint32_t bit = first; bit < end; bit++) subject->switches |= (uint32_t)one_in(random, odds) << bit;
}

void make_case(Case *subject, const Seeds *seeds, Random random) {
  bool links = one_in(&random, 12);
  subject->modules[1].count = 0;
  *subject->variant = '\0';
  take_seed(&subject->modules[0], seeds, &random);
  uint32_t first = ONE_OF(&random, VULKAN, VULKAN, LATEST_VULKAN, LATEST_VULKAN, UNIVERSAL);
  if (!choose_target(subject, links ? ONE_OF(&random, LATEST_VULKAN, UNIVERSAL) : first))
    choose_target(subject, VULKAN);
  bool is_legal = !subject->flag_count;
  mutate(subject, 0, ONE_OF(&random, 0, 1, 2, 3, 4, 6, 8), &random);
  if (is_legal && one_in(&random, 3)) {
    if (!run_passes(subject, &random)) return;
    mutate(subject, 0, ONE_OF(&random, 1, 2, 4), &random);
  }
  if (links && is_legal && add_second_module(subject, seeds, &random)) {
    mutate(subject, 1, below(&random, 3), &random);
    add_switches(subject, FIRST_LINKER_SWITCH, SWITCH_COUNT, 2, &random);
    return;
  }
  subject->modules[1].count = 0;
  add_switches(subject, FIRST_OPTIMIZER_SWITCH, FIRST_LINKER_SWITCH, 8, &random);
  if (is_legal && one_in(&random, 2)) choose_variant(subject, &random);
  if (!*subject->variant || one_in(&random, 4)) add_random_flags(subject, &random);
}

/* A module that only legalization makes valid needs that to stay its first flag. */
static void vary_command(Case *subject, Random *random) {
  uint32_t fixed = subject->flag_count && !strcmp(subject->flags[0], "--legalize-hlsl");
  subject->switches &= (1u << FIRST_OPTIMIZER_SWITCH) - 1;
  add_switches(subject, FIRST_OPTIMIZER_SWITCH, FIRST_LINKER_SWITCH, 8, random);
  if (!fixed && one_in(random, 8)) choose_variant(subject, random);
  uint32_t kept = fixed + below(random, MIN(subject->flag_count - fixed, 3) + 1);
  subject->flag_count = kept;
  add_random_flags(subject, random);
  if (kept == fixed || one_in(random, 2)) return;
  char *first = subject->flags[fixed], *last = subject->flags[subject->flag_count - 1], moved[FLAG_SIZE];
  memcpy(moved, last, FLAG_SIZE);
  memmove(subject->flags[fixed + 1], first, (size_t)(last - first));
  memcpy(first, moved, FLAG_SIZE);
}

void vary_case(Case *subject, Random *random) {
  mutate(subject, case_links(subject) && one_in(random, 2), ONE_OF(random, 1, 1, 2, 3, 5), random);
  if (!case_links(subject) && one_in(random, 3)) vary_command(subject, random);
}
