/* The changes that the fuzzer makes to a module. Each may end its attempt, or give an invalid module. */
#ifndef SPRY_TESTS_FUZZ_VALID_MUTATIONS_H
#define SPRY_TESTS_FUZZ_VALID_MUTATIONS_H

#include "editor.h"

typedef void Mutator(Editor *editor);

typedef struct Mutation {
  const char *name;
  Mutator *apply;
  uint32_t weight;
} Mutation;

/* NULL past the end. */
const Mutation *mutation_at(uint32_t number);
const Mutation *random_mutation(Random *random);

/* For the linker: gives each entry point another name. */
void rename_entry_points(Editor *editor);
/* With equal seeds, these two choose the same function and variable of a module. */
void import_symbols(Editor *editor);
void export_symbols(Editor *editor);

#endif
