/* The floating-point half of number.h. */
#ifndef SPRY_TEXT_FLOAT_H
#define SPRY_TEXT_FLOAT_H

#include "text/number.h"

#define OUT_OF_RANGE "is out of its type's range"

/* 16 or more for what is not a hexadecimal digit. */
static inline uint32_t digit_value(char character) {
  uint32_t digit = (uint32_t)character - '0', letter = ((uint32_t)character | 0x20) - 'a';
  return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

static inline bool has_hex_prefix(const char *at, const char *end) {
  return end - at >= 2 && at[0] == '0' && (at[1] | 0x20) == 'x';
}

const char *float_parse(NumberFormat format, const char *text, const char *end, uint64_t *bits);
char *float_print(char *out, NumberFormat format, uint64_t bits);

#endif
