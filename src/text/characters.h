/* Scans of text, many characters at a time. Each may read up to TEXT_PADDING bytes past what it looks for. */
#ifndef SPRY_TEXT_CHARACTERS_H
#define SPRY_TEXT_CHARACTERS_H

#include "base/bits.h"
#include "grammar/grammar.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { TEXT_PADDING = 16 };

/* What may follow the % of an id: letters, digits and the underscore. */
extern const bool id_characters[256];

#define EACH_BYTE(byte) (0x0101010101010101u * (uint8_t)(byte))

#ifdef __SSE2__

static inline __m128i load_sixteen(const char *at) { return _mm_loadu_si128((const void *)at); }

/* Finds the first blank, control character or byte beyond ASCII. */
static inline const char *find_gap(const char *at) {
  for (;; at += 16) {
    uint32_t found = (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(load_sixteen(at), _mm_set1_epi8(' '))) ^ 0xFFFF;
    if (found) return at + trailing_zeros(found);
  }
}

static inline const char *skip_spaces(const char *at) {
  for (;; at += 16) {
    uint32_t found = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(load_sixteen(at), _mm_set1_epi8(' '))) ^ 0xFFFF;
    if (found) return at + trailing_zeros(found);
  }
}

static inline __m128i are_in_range(__m128i bytes, char first, char last) {
  return _mm_cmpgt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8((char)(INT8_MAX - last))),
                        _mm_set1_epi8((char)(INT8_MAX - 1 - (last - first))));
}

static inline const char *skip_id_characters(const char *at) {
  for (;; at += 16) {
    __m128i bytes = load_sixteen(at), letters = are_in_range(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), 'a', 'z');
    __m128i others = _mm_or_si128(are_in_range(bytes, '0', '9'), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('_')));
    uint32_t found = (uint32_t)_mm_movemask_epi8(_mm_or_si128(letters, others)) ^ 0xFFFF;
    if (found) return at + trailing_zeros(found);
  }
}

#else

static inline const char *find_gap(const char *at) {
  for (;; at += 8) {
    uint64_t bytes = load_bytes(at), found = ((bytes - EACH_BYTE('!')) | bytes) & EACH_BYTE(0x80);
    if (found) return at + trailing_zeros(found) / 8;
  }
}

static inline const char *skip_spaces(const char *at) {
  while (load_bytes(at) == EACH_BYTE(' ')) at += 8;
  return at + trailing_zeros(load_bytes(at) ^ EACH_BYTE(' ')) / 8;
}

static inline const char *skip_id_characters(const char *at) {
  while (id_characters[(unsigned char)*at]) at++;
  return at;
}

#endif

static inline bool is_id_name(const char *name, size_t length) {
  return length && skip_id_characters(name) == name + length;
}

#endif
