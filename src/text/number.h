/* Number literals of every scalar type, to and from text. Neither the locale nor the rounding mode has any effect. */
#ifndef SPRY_TEXT_NUMBER_H
#define SPRY_TEXT_NUMBER_H

#include "base/bits.h"

typedef enum NumberFormat {
  NUMBER_NONE, /* not a scalar number type */
  NUMBER_UNSIGNED,
  NUMBER_SIGNED,
  NUMBER_OPAQUE, /* a width or encoding that has no literal form */
  NUMBER_FLOAT16,
  NUMBER_FLOAT32,
  NUMBER_FLOAT64,
  NUMBER_BFLOAT16,
  NUMBER_E4M3,
  NUMBER_E5M2,
  NUMBER_E2M3,
  NUMBER_E3M2,
  NUMBER_E2M1,
  NUMBER_E8M0,
  NUMBER_MXINT8,
} NumberFormat;

typedef struct NumberType {
  uint8_t format; /* a NumberFormat */
  uint32_t width;
} NumberType;

enum { NUMBER_TEXT_SIZE = 32 };

NumberType number_integer_type(uint32_t width, bool is_signed);
/* The encoding is an FPEncoding, or NULL for IEEE 754. */
NumberType number_float_type(uint32_t width, const uint32_t *encoding);
/* The type that an instruction declares, given its words from the opcode on. */
NumberType number_type_declared(const uint32_t *words);

static inline uint32_t number_word_count(NumberType type) { return (type.width - 1) / 32 + 1; }

/* Parses the whole text. Returns NULL, or the cause of failure as a phrase that can follow the literal, such as "is
 * too large for its type". The literal's words are the low number_word_count() of *bits, with a signed integer's sign
 * extended. */
const char *number_parse(NumberType type, const char *text, size_t length, uint64_t *bits);

/* Each writes at most NUMBER_TEXT_SIZE bytes, unterminated, and returns their end. The type must have a literal form.
 */
char *number_print(char *out, NumberType type, const uint32_t *words);
char *number_print_unsigned(char *out, uint64_t value);

/* The four digits of a value below 10000, one in each byte, in reading order. */
static inline uint32_t spread_digits(uint32_t value) {
  uint32_t pairs = value / 100 | value % 100 << 16, tens = pairs * 103 >> 10 & 0x000F000F;
  return tens | (pairs - tens * 10) << 8;
}

/* For each value below 1000, its digits in reading order, with their count in the top byte. */
extern const uint32_t short_decimals[1000];

/* Ids are most of any text, so this has no loop. */
static inline char *number_print_word(char *out, uint32_t value) {
  if (value < 1000) {
    memcpy(out, &short_decimals[value], 4);
    return out + (short_decimals[value] >> 24);
  }
  if (UNLIKELY(value >= 10000)) return number_print_unsigned(out, value);
  uint32_t digits = spread_digits(value) | 0x30303030;
  memcpy(out, &digits, 4);
  return out + 4;
}

#endif
