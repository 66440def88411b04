/* Bit sets of a fixed size, and arithmetic on bits. */
#ifndef SPRY_BASE_BITS_H
#define SPRY_BASE_BITS_H

#include "base/arena.h"

#define BITS_WORDS(count) (((count) + 63) / 64)

static inline uint64_t *bits_new(Arena *arena, uint64_t count) {
  return arena_zeroed_array(arena, uint64_t, BITS_WORDS(count));
}
static inline bool bits_has(const uint64_t *bits, uint32_t at) { return bits[at / 64] >> at % 64 & 1; }
static inline void bits_remove(uint64_t *bits, uint32_t at) { bits[at / 64] &= ~((uint64_t)1 << at % 64); }

/* Returns whether the bit is new. */
static inline bool bits_add(uint64_t *bits, uint32_t at) {
  bool is_new = !bits_has(bits, at);
  bits[at / 64] |= (uint64_t)1 << at % 64;
  return is_new;
}

static inline bool is_power_of_two(uint64_t value) { return value && !(value & (value - 1)); }
static inline uint64_t low_bits(uint32_t width) { return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1; }

static inline uint32_t count_ones(uint64_t value) {
  uint32_t count = 0;
  for (; value; value &= value - 1) count++;
  return count;
}

/* The position of the highest set bit; 0 for 0. */
static inline uint32_t floor_log2(uint64_t value) {
  uint32_t log = 0;
  for (uint32_t step = 32; step; step /= 2)
    if (value >> (log + step)) log += step;
  return log;
}

/* The value must not be 0. */
static inline uint32_t trailing_zeros(uint64_t value) {
#ifdef __GNUC__
  return (uint32_t)__builtin_ctzll(value);
#else
  return floor_log2(value & (0 - value));
#endif
}

/* The width is from 1 to 64. */
static inline int64_t sign_extend(uint64_t value, uint32_t width) {
  uint64_t sign = (uint64_t)1 << (width - 1);
  return (int64_t)(((value & low_bits(width)) ^ sign) - sign);
}

#endif
