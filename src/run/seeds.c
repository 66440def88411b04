/* What a place holds before a shader runs: a function of the place, the seed and the type that is read. */
#include "run/run.h"

#include "base/bits.h"

/* Small integers keep indexes in range and loops short. The wild styles are for shaders that treat integers as data,
 * or read floats from arrays of integers. */
typedef struct Style {
  uint32_t lowest_integer, integers; /* 0 integers: the bits of a float */
  double lowest_float, float_span;
} Style;

static const Style styles[SEED_STYLES] = {
    {1, 3, 0.0625, 2},         {0, 8, -2, 4},    {0, 2, 0, 1},   {0, 0, -4, 8}, {0, 4, 0.25, 0.5},
    {0, UINT32_MAX, -64, 128}, {0, 1, 0.125, 4}, {1, 40, 1, 16},
};

enum { FINE_STYLE = 4 };

uint64_t hash_place(uint32_t seed, HostPlace place) {
  uint64_t hash = hash_mix(map_key(seed, place.space) + 0x5EED5EED5EED5EEDu, 1);
  hash = hash_mix(hash_mix(hash, map_key(place.group, place.number)), place.element);
  return hash_mix(hash_mix(hash, place.offset), 1);
}

int compare_places(const HostPlace *a, const HostPlace *b) {
  uint64_t left[] = {a->space, a->group, a->number, a->element, a->offset};
  uint64_t right[] = {b->space, b->group, b->number, b->element, b->offset};
  for (uint32_t i = 0; i < COUNT_OF(left); i++)
    if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
  return 0;
}

Scalar seeded_scalar(const Trial *trial, HostPlace place, uint32_t kind, uint32_t width) {
  const Style *style = &styles[trial->seed % SEED_STYLES];
  uint64_t hash = hash_place(trial->seed, place), bits;
  /* Floats of few digits make most arithmetic exact, but cannot show that digits were lost. */
  bool uses_all_digits = trial->is_strict && trial->seed % SEED_STYLES == FINE_STYLE;
  double fraction = uses_all_digits ? (double)(hash >> 11) * 0x1p-53 : (double)(hash >> 56) / 256;
  double real = style->lowest_float + style->float_span * fraction;
  if (kind == SEEDED_ADDRESS)
    bits = (hash >> 44 | 1) << 24;
  else if (kind == EVAL_BOOL)
    bits = hash >> 63;
  else if (kind == EVAL_FLOAT || (!style->integers && width > 8))
    bits = eval_float_bits(real, width);
  else
    bits = style->integers % UINT32_MAX ? style->lowest_integer + (hash >> 8) % style->integers : hash;
  return (Scalar){bits & low_bits(width), (uint8_t)(kind == SEEDED_ADDRESS ? EVAL_INT : kind), (uint8_t)width};
}
