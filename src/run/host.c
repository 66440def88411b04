/* The host's memory. Only what the shader writes is kept; the rest is a function of its place and the seed. */
#include "run/machine.h"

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

enum { TAG_SIZE = 15, TAG_FLOAT = 16, TAG_UNDEFINED = 32, TAG_FIRST = 64, TAG_MARKS_SHIFT = 8 };

/* NULL if it was never written to, unless it is to be made. */
static Granule *granule_at(Machine *machine, uint32_t region, uint64_t offset, bool makes) {
  offset -= offset % 8;
  uint64_t key = hash_mix(offset, map_key(region, 1));
  for (uint32_t found; (found = map_get(&machine->granule_numbers, key)); key++) {
    Granule *granule = &machine->granules.items[found - 1];
    if (granule->region == region && granule->offset == offset) return granule;
  }
  if (!makes) return NULL;
  spend(machine, 4);
  vec_push(machine->arena, machine->granules, (Granule){offset, region});
  map_put(machine->arena, &machine->granule_numbers, key, machine->granules.count);
  return &vec_last(machine->granules);
}

static HostPlace place_in(const Machine *machine, uint32_t region, uint64_t offset) {
  HostPlace place = machine->regions.items[region];
  place.offset = offset;
  return place;
}

Scalar host_read(Machine *machine, uint32_t region, uint64_t offset, uint32_t kind, uint32_t width) {
  Scalar value = seeded_scalar(&machine->trial, place_in(machine, region, offset), kind, width);
  const Granule *granule = NULL;
  for (uint32_t i = 0; i < width / 8; i++) {
    uint32_t at = (offset + i) % 8;
    if (!i || !at) granule = granule_at(machine, region, offset + i, false);
    if (!granule || !granule->tags[at]) continue;
    value.bits = (value.bits & ~((uint64_t)0xFF << 8 * i)) | (uint64_t)granule->bytes[at] << 8 * i;
    value.undefined |= (granule->tags[at] & TAG_UNDEFINED) != 0;
    value.marks |= (uint8_t)(granule->tags[at] >> TAG_MARKS_SHIFT);
  }
  return value;
}

void host_write(Machine *machine, uint32_t region, uint64_t offset, Scalar value) {
  uint32_t tag = value.width / 8u | (value.kind == EVAL_FLOAT ? TAG_FLOAT : 0) | (value.undefined ? TAG_UNDEFINED : 0);
  tag |= (uint32_t)value.marks << TAG_MARKS_SHIFT;
  Granule *granule = NULL;
  for (uint32_t i = 0; i < value.width / 8u; i++) {
    uint32_t at = (offset + i) % 8;
    if (!i || !at) granule = granule_at(machine, region, offset + i, true);
    granule->bytes[at] = (uint8_t)(value.bits >> 8 * i);
    granule->tags[at] = (uint16_t)(i ? tag : tag | TAG_FIRST);
  }
}

/* What is left of a scalar that was partly overwritten, or that straddles two granules, counts as single bytes. */
static uint32_t whole_size(const Granule *granule, uint32_t at) {
  uint32_t tag = granule->tags[at], size = tag & TAG_SIZE;
  if (!(tag & TAG_FIRST) || at + size > 8) return 1;
  for (uint32_t i = 1; i < size; i++)
    if (granule->tags[at + i] != (tag ^ TAG_FIRST)) return 1;
  return size;
}

void observe_host_memory(Machine *machine) {
  vec_each (Granule, granule, machine->granules) {
    for (uint32_t at = 0, size; at < 8; at += size) {
      size = whole_size(granule, at);
      uint32_t tag = granule->tags[at];
      if (!tag) continue;
      Scalar value = {0, tag & TAG_FLOAT && size > 1 ? EVAL_FLOAT : EVAL_INT, (uint8_t)(size * 8),
                      (tag & TAG_UNDEFINED) != 0, (uint8_t)(tag >> TAG_MARKS_SHIFT)};
      memcpy(&value.bits, granule->bytes + at, size);
      vec_push(machine->arena, machine->outcome.outputs,
               (Output){place_in(machine, granule->region, granule->offset + at), value});
    }
  }
}
