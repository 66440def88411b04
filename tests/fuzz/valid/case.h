/* One run of the fuzzer: valid modules, and a command to give them. It holds no pointer, so processes can share it. */
#ifndef SPRY_TESTS_FUZZ_VALID_CASE_H
#define SPRY_TESTS_FUZZ_VALID_CASE_H

#include "binary/index.h"
#include "mutations.h"

enum { MOST_WORDS = 1 << 14, MOST_SEED_WORDS = MOST_WORDS / 2, MOST_FLAGS = 12, FLAG_SIZE = 128 };

typedef struct Module {
  uint32_t count, words[MOST_WORDS];
} Module;

typedef struct Case {
  Module modules[2]; /* the second is empty unless the command links */
  SpryTarget target;
  uint32_t switches; /* a bit for each of case_switches */
  uint32_t flag_count;
  char flags[MOST_FLAGS][FLAG_SIZE];
  char variant[FLAG_SIZE]; /* values, if the command makes a variant of the prepared module */
} Case;

typedef struct Switch {
  const char *flag;
  SpryOption option;
} Switch;

enum { SCALAR_LAYOUT, FIRST_OPTIMIZER_SWITCH, FIRST_LINKER_SWITCH = 5, SWITCH_COUNT = 9 };
extern const Switch case_switches[SWITCH_COUNT];

static inline bool case_links(const Case *subject) { return subject->modules[1].count; }

/* ---- seeds.c ---- */

typedef struct Seeds {
  Span *items;
  uint32_t count;
} Seeds;

/* Adds a module or a .spvasm file, or all those under a folder in the order of their names. What is too large, or
 * valid for no target, is left out. Returns false if something cannot be read. */
bool seeds_add(Seeds *seeds, const char *path);
void seeds_free(Seeds *seeds);

/* ---- make.c ---- */

/* Sets the strictest target that takes the first module, from a given one on, and returns whether there is one. */
bool choose_target(Case *subject, uint32_t first);
bool set_module(Module *module, const uint32_t *words, size_t count);
/* Changes one of the modules and returns true, if the result is valid. */
bool try_mutation(Case *subject, uint32_t which, Mutator *mutator, Random *random);
/* The same seeds and random state give the same case. */
void make_case(Case *subject, const Seeds *seeds, Random random);
/* Mutates a case a little more, and may change its command. */
void vary_case(Case *subject, Random *random);

/* ---- flags.c ---- */

void add_flag(Case *subject, const char *flag);
/* A flag that needs a value and has no row in the table of values, or NULL. */
const char *flag_without_values(void);
/* Any flags of the optimizer, with values that suit the module. */
void add_random_flags(Case *subject, Random *random);
/* Values for the specialization constants, mostly followed by freezing them. */
void add_specialization(Case *subject, Random *random);
/* Values for some of the specialization constants; it may pick none. */
void choose_variant(Case *subject, Random *random);

/* ---- judge.c ---- */

typedef struct Judgement {
  bool is_verified; /* outputs were compared, and agreed */
  uint32_t fault;   /* 0 for none; equal for failures that look alike */
  char text[2048];
} Judgement;

typedef void Judge(const Case *subject, Judgement *judgement);

/* Runs the command, and fails it for a bug that Spry reports, an invalid or changed module, or a lack of memory. */
void judge_case(const Case *subject, Judgement *judgement);
/* Runs the body on the decoded module, under the case's target. */
bool with_module(const Case *subject, const Module *module, void (*body)(Job *, const Index *, void *), void *argument);
bool is_valid(const Case *subject, const Module *module);
/* Replaces the first module by what the flags make of it, where they succeed. */
bool apply_flags(Case *subject);
/* Like spry_reduce(), on one of the modules. */
bool next_smaller(Case *subject, uint32_t which, uint64_t *number);

/* ---- guide.c ---- */

/* How often each edge of the code was taken, as the compiler counts it. */
typedef struct Counters {
  uint8_t *items;
  size_t count;
} Counters;

/* Child processes share it. */
typedef struct Guide Guide;

Guide *guide_create(Counters counters);
void guide_destroy(Guide *guide);
uint32_t guide_feature_count(const Guide *guide);
/* Gives an earlier case that reached rare code, if there is one yet. */
bool guide_recall(Guide *guide, Case *subject, Random *random);
/* These go before and after the judging of a case. */
void guide_begin_run(Guide *guide);
void guide_end_run(Guide *guide, const Case *subject, Random *random);

/* ---- hunt.c ---- */

/* Zeroed memory that child processes share; munmap frees it. */
void *share_memory(size_t size);

typedef struct Hunt {
  const Seeds *seeds;
  Judge *judge;
  const char *folder; /* for findings */
  uint64_t seed, first_run, runs, seconds;
  Counters counters; /* if there are any, they guide it */
} Hunt;

/* Judges one case after another, reduces and saves those that fail, and returns how many failed. */
uint64_t hunt_for_faults(const Hunt *hunt);

#endif
