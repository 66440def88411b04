/* Exact conversion between decimal digits and binary fractions, in integer arithmetic alone. */
#ifndef SPRY_TEXT_DECIMAL_H
#define SPRY_TEXT_DECIMAL_H

#include "base/common.h"

/* The magnitude mantissa * 2^exponent; a little more than that if inexact. */
typedef struct Binary {
  uint64_t mantissa;
  int32_t exponent;
  bool inexact;
} Binary;

/* Converts digits, with at most one point among them, times 10^exponent. An inexact mantissa has over 55 bits. A value
 * far outside the range of a double gives some other such value. */
Binary decimal_to_binary(const char *digits, const char *end, int64_t exponent);

/* Prints a nonzero value in the range of a double as printf's %.*g would, with a precision of at most 17. */
char *decimal_print(char *out, Binary value, int32_t precision);

#endif
