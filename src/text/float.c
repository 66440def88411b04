#include "text/float.h"

#include "base/bits.h"
#include "text/decimal.h"

typedef struct Layout {
  uint8_t exponent_bits, fraction_bits;
  uint8_t decimal_digits; /* that identify a value; 0 to print in hexadecimal */
  uint8_t largest;        /* the largest finite magnitude, in a format that has no infinity */
} Layout;

static const Layout layouts[] = {
    [NUMBER_FLOAT16] = {5, 10},      [NUMBER_FLOAT32] = {8, 23, 9},   [NUMBER_FLOAT64] = {11, 52, 17},
    [NUMBER_BFLOAT16] = {8, 7},      [NUMBER_E4M3] = {4, 3, 0, 0x7E}, [NUMBER_E5M2] = {5, 2},
    [NUMBER_E2M3] = {2, 3, 0, 0x1F}, [NUMBER_E3M2] = {3, 2, 0, 0x1F}, [NUMBER_E2M1] = {2, 1, 0, 0x7},
};

enum { E8M0_BIAS = 127, MXINT8_FRACTION_BITS = 6, EXPONENT_LIMIT = 100000 };

static int32_t bias(Layout layout) { return (1 << (layout.exponent_bits - 1)) - 1; }
static uint64_t sign_bit(Layout layout) { return (uint64_t)1 << (layout.exponent_bits + layout.fraction_bits); }
static uint64_t infinity(Layout layout) { return low_bits(layout.exponent_bits) << layout.fraction_bits; }
static int32_t leading_exponent(Binary value) { return value.exponent + (int32_t)floor_log2(value.mantissa); }

/* Infinities and NaNs are read as if their exponent were an ordinary one, which is how the text spells them. */
static Binary decode(Layout layout, uint64_t magnitude) {
  int32_t biased = (int32_t)(magnitude >> layout.fraction_bits);
  uint64_t mantissa = (magnitude & low_bits(layout.fraction_bits)) | (uint64_t)(biased != 0) << layout.fraction_bits;
  return (Binary){mantissa, MAX(biased, 1) - bias(layout) - layout.fraction_bits, false};
}

/* Counts the whole multiples of 2^exponent in a value, which must be fewer than 2^64. */
static uint64_t count_units(Binary value, int32_t exponent, bool *inexact) {
  int32_t shift = exponent - value.exponent;
  *inexact = value.inexact || (shift > 0 && value.mantissa & low_bits((uint32_t)shift));
  return shift <= 0 ? value.mantissa << -shift : shift < 64 ? value.mantissa >> shift : 0;
}

typedef enum Rounding { TOWARD_ZERO, AWAY_FROM_ZERO, TO_NEAREST } Rounding;

/* The inverse of decode. What no exponent can hold gives sign_bit() or more. */
static uint64_t encode(Layout layout, Binary value, Rounding rounding) {
  if (!value.mantissa) return 0;
  int32_t biased = MAX(leading_exponent(value) + bias(layout), 1);
  if (biased >> layout.exponent_bits) return sign_bit(layout);
  bool inexact;
  uint64_t halves = count_units(value, biased - bias(layout) - layout.fraction_bits - 1, &inexact);
  bool rounds_up = rounding == TO_NEAREST ? halves & 1 && (inexact || halves & 2)
                                          : rounding == AWAY_FROM_ZERO && (halves & 1 || inexact);
  return ((uint64_t)(biased - 1) << layout.fraction_bits) + halves / 2 + rounds_up;
}

typedef struct Literal {
  bool negative, is_hex;
  Binary value;
} Literal;

static const char *skip_digits(const char *at, const char *end, uint32_t base) {
  while (at != end && digit_value(*at) < base) at++;
  return at;
}

static bool parse_exponent(const char *at, const char *end, int64_t *exponent) {
  bool negative = at != end && *at == '-';
  at += negative || (at != end && *at == '+');
  if (at == end || skip_digits(at, end, 10) != end) return false;
  for (*exponent = 0; at != end; at++) *exponent = MIN(*exponent * 10 + (*at - '0'), (int64_t)1 << 48);
  if (negative) *exponent = -*exponent;
  return true;
}

static Binary hex_to_binary(const char *digits, const char *end, int64_t exponent) {
  Binary value = {0};
  for (bool in_fraction = false; digits != end; digits++) {
    if (*digits == '.') {
      in_fraction = true;
    } else if (value.mantissa >> 60) {
      value.inexact |= *digits != '0';
      exponent += in_fraction ? 0 : 4;
    } else {
      value.mantissa = value.mantissa << 4 | digit_value(*digits);
      exponent -= in_fraction ? 4 : 0;
    }
  }
  value.exponent = (int32_t)MAX(MIN(exponent, EXPONENT_LIMIT), -EXPONENT_LIMIT);
  return value;
}

static const char *parse_literal(const char *at, const char *end, Literal *literal) {
  literal->negative = at != end && *at == '-';
  at += literal->negative || (at != end && *at == '+');
  literal->is_hex = has_hex_prefix(at, end);
  uint32_t base = literal->is_hex ? 16 : 10;
  const char *digits = literal->is_hex ? at + 2 : at;
  at = skip_digits(digits, end, base);
  bool has_point = at != end && *at == '.';
  if (has_point) at = skip_digits(at + 1, end, base);
  int64_t exponent = 0;
  if (literal->is_hex) {
    if (at == end || *at != 'p' || !parse_exponent(at + 1, end, &exponent))
      return "is not a hexadecimal float, which ends in an exponent, as 0x1.8p+3 does";
    literal->value = hex_to_binary(digits, at, exponent);
  } else {
    if (at - digits == has_point || (at != end && ((*at | 0x20) != 'e' || !parse_exponent(at + 1, end, &exponent))))
      return "is not a floating-point number";
    literal->value = decimal_to_binary(digits, at, exponent);
  }
  return NULL;
}

/* Hexadecimal is cut to fit, and reaches the NaNs; past those it is infinity. */
static const char *encode_hex(Layout layout, Binary value, uint64_t *magnitude) {
  *magnitude = encode(layout, value, TOWARD_ZERO);
  if (*magnitude < sign_bit(layout)) return NULL;
  *magnitude = infinity(layout);
  return layout.largest ? OUT_OF_RANGE : NULL;
}

/* A narrow format takes the nearest 32-bit float and cuts that to fit, so that existing text keeps its words. */
static const char *encode_decimal(NumberFormat format, Binary value, uint64_t *magnitude) {
  Layout layout = layouts[format], wide = layouts[format == NUMBER_FLOAT64 ? NUMBER_FLOAT64 : NUMBER_FLOAT32];
  *magnitude = encode(wide, value, TO_NEAREST);
  if (*magnitude >= infinity(wide)) return OUT_OF_RANGE;
  if (layout.decimal_digits) return NULL;
  value = decode(wide, *magnitude);
  *magnitude = encode(layout, value, TOWARD_ZERO);
  bool fits = layout.largest ? encode(layout, value, AWAY_FROM_ZERO) <= layout.largest : *magnitude < infinity(layout);
  return fits ? NULL : OUT_OF_RANGE;
}

/* E8M0 and MXInt8 are not rounded to. Decimal text need only be as near as a double can tell. */
static const char *encode_exactly(NumberFormat format, Literal literal, uint64_t *bits) {
  Layout wide = layouts[NUMBER_FLOAT64];
  Binary value = decode(wide, encode(wide, literal.value, TO_NEAREST));
  int32_t exponent = leading_exponent(value);
  if (format == NUMBER_E8M0) {
    if (literal.negative || !is_power_of_two(value.mantissa)) return "is not a power of two, as its type requires";
    *bits = (uint64_t)(int64_t)(exponent + E8M0_BIAS);
    return *bits > UINT8_MAX ? OUT_OF_RANGE : NULL;
  }
  if (exponent > 1) return OUT_OF_RANGE;
  bool inexact;
  uint64_t units = count_units(value, -MXINT8_FRACTION_BITS, &inexact);
  *bits = (literal.negative ? 0 - units : units) & UINT8_MAX;
  if (units > (uint64_t)INT8_MAX + literal.negative) return OUT_OF_RANGE;
  return inexact ? "is not a multiple of 1/64, as its type requires" : NULL;
}

const char *float_parse(NumberFormat format, const char *text, const char *end, uint64_t *bits) {
  Literal literal;
  const char *cause = parse_literal(text, end, &literal);
  if (cause) return cause;
  if (format == NUMBER_E8M0 || format == NUMBER_MXINT8) return encode_exactly(format, literal, bits);
  cause =
      literal.is_hex ? encode_hex(layouts[format], literal.value, bits) : encode_decimal(format, literal.value, bits);
  if (literal.negative) *bits |= sign_bit(layouts[format]);
  return cause;
}

static char *print_hex(char *out, Binary value) {
  int32_t exponent = value.mantissa ? leading_exponent(value) : 0;
  uint64_t fraction = value.mantissa << (63 - floor_log2(value.mantissa)) << 1;
  *out++ = '0';
  *out++ = 'x';
  *out++ = value.mantissa ? '1' : '0';
  if (fraction) *out++ = '.';
  for (; fraction; fraction <<= 4) *out++ = "0123456789abcdef"[fraction >> 60];
  *out++ = 'p';
  *out++ = exponent < 0 ? '-' : '+';
  return number_print_word(out, (uint32_t)MAX(exponent, -exponent));
}

char *float_print(char *out, NumberFormat format, uint64_t bits) {
  if (format == NUMBER_E8M0) return print_hex(out, (Binary){1, (int32_t)(bits & UINT8_MAX) - E8M0_BIAS, false});
  if (format == NUMBER_MXINT8) {
    int64_t units = sign_extend(bits, 8);
    if (units < 0) *out++ = '-';
    return print_hex(out, (Binary){(uint64_t)MAX(units, -units), -MXINT8_FRACTION_BITS, false});
  }
  Layout layout = layouts[format];
  uint64_t magnitude = bits & (sign_bit(layout) - 1);
  if (bits & sign_bit(layout)) *out++ = '-';
  if (layout.decimal_digits && !magnitude) return number_print_word(out, 0);
  bool is_normal = magnitude >> layout.fraction_bits && magnitude < infinity(layout);
  Binary value = decode(layout, magnitude);
  /* Most constants are small whole numbers. */
  uint32_t fraction_bits = (uint32_t)-value.exponent;
  if (layout.decimal_digits && is_normal && fraction_bits < 64 && !(value.mantissa & low_bits(fraction_bits)) &&
      value.mantissa >> fraction_bits < 10000)
    return number_print_word(out, (uint32_t)(value.mantissa >> fraction_bits));
  return layout.decimal_digits && is_normal ? decimal_print(out, value, layout.decimal_digits) : print_hex(out, value);
}
