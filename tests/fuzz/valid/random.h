/* Seeded choices. */
#ifndef SPRY_TESTS_FUZZ_VALID_RANDOM_H
#define SPRY_TESTS_FUZZ_VALID_RANDOM_H

#include "check.h"

typedef uint64_t Random;

/* 0 if the bound is. */
static inline uint32_t below(Random *random, uint64_t bound) {
  return bound ? (uint32_t)(next_random(random) % bound) : 0;
}
static inline bool one_in(Random *random, uint32_t odds) { return !below(random, odds); }

#define PICK(random, array) ((array)[below(random, COUNT_OF(array))])
#define ONE_OF(random, ...) PICK(random, ((const uint32_t[]){__VA_ARGS__}))

#endif
