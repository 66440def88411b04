#include "text/number.h"

#include "base/bits.h"
#include "grammar/grammar.h"
#include "text/float.h"

NumberType number_integer_type(uint32_t width, bool is_signed) {
  if (!width || width > 64) return (NumberType){NUMBER_OPAQUE, width};
  return (NumberType){is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED, width};
}

NumberType number_float_type(uint32_t width, const uint32_t *encoding) {
  static const struct {
    uint16_t encoding;
    uint8_t width, format;
  } encodings[] = {
      {FPEncodingBFloat16KHR, 16, NUMBER_BFLOAT16}, {FPEncodingFloat8E4M3EXT, 8, NUMBER_E4M3},
      {FPEncodingFloat8E5M2EXT, 8, NUMBER_E5M2},    {FPEncodingFloat6E2M3EXT, 6, NUMBER_E2M3},
      {FPEncodingFloat6E3M2EXT, 6, NUMBER_E3M2},    {FPEncodingFloat4E2M1EXT, 4, NUMBER_E2M1},
      {FPEncodingMXInt8EXT, 8, NUMBER_MXINT8},      {FPEncodingFloat8UnsignedE8M0EXT, 8, NUMBER_E8M0},
  };
  if (encoding) {
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
      if (encodings[i].encoding == *encoding && encodings[i].width == width)
        return (NumberType){encodings[i].format, width};
    return (NumberType){NUMBER_OPAQUE, width};
  }
  switch (width) {
    case 16: return (NumberType){NUMBER_FLOAT16, width};
    case 32: return (NumberType){NUMBER_FLOAT32, width};
    case 64: return (NumberType){NUMBER_FLOAT64, width};
    default: return (NumberType){NUMBER_OPAQUE, width};
  }
}

NumberType number_type_declared(const uint32_t *words) {
  uint32_t opcode = words[0] & 0xFFFF, count = words[0] >> 16;
  if (opcode == OpTypeInt && count == 4) return number_integer_type(words[2], words[3]);
  if (opcode == OpTypeFloat && count == 3) return number_float_type(words[2], NULL);
  if (opcode == OpTypeFloat && count == 4) return number_float_type(words[2], &words[3]);
  /* An unknown encoding may have operands of its own. */
  if (opcode == OpTypeFloat && count > 4) return (NumberType){NUMBER_OPAQUE, words[2]};
  return (NumberType){NUMBER_NONE, 0};
}

/* As in C: decimal, octal after 0, or hexadecimal after 0x. */
static const char *parse_magnitude(const char *at, const char *end, uint64_t *magnitude) {
  bool is_hex = has_hex_prefix(at, end);
  uint32_t base = is_hex ? 16 : at != end && *at == '0' ? 8 : 10;
  if (is_hex) at += 2;
  if (at == end) return "is not an integer";
  bool overflows = false;
  uint64_t value = 0;
  for (; at != end; at++) {
    uint32_t digit = digit_value(*at);
    if (digit >= base) return base == 8 && digit < 10 ? "is not octal, as its leading 0 says" : "is not an integer";
    overflows |= value >> 59 && value > (UINT64_MAX - digit) / base;
    value = value * base + digit;
  }
  *magnitude = value;
  return overflows ? OUT_OF_RANGE : NULL;
}

static const char *parse_integer(NumberType type, const char *text, const char *end, uint64_t *bits) {
  bool negative = text != end && *text == '-', has_sign = negative || (text != end && *text == '+');
  const char *cause = parse_magnitude(text + has_sign, end, bits);
  if (cause) return cause;
  uint64_t largest = low_bits(type.width);
  if (type.format == NUMBER_UNSIGNED)
    return negative ? "is negative, but its type is unsigned" : *bits > largest ? OUT_OF_RANGE : NULL;
  /* Hexadecimal without a sign gives the bits themselves, the sign bit among them. */
  if (*bits > (has_hex_prefix(text, end) ? largest : largest / 2 + negative)) return OUT_OF_RANGE;
  *bits = (uint64_t)sign_extend(negative ? 0 - *bits : *bits, type.width);
  return NULL;
}

const char *number_parse(NumberType type, const char *text, size_t length, uint64_t *bits) {
  switch (type.format) {
    case NUMBER_NONE: return "has a type that is not an integer or a float";
    case NUMBER_OPAQUE: return "has a type whose width has no literal form";
    case NUMBER_UNSIGNED:
    case NUMBER_SIGNED: return parse_integer(type, text, text + length, bits);
    default: return float_parse(type.format, text, text + length, bits);
  }
}

#define DECIMAL_DIGIT(n, place) ('0' + (n) / (place) % 10u)
#define DECIMAL_1(n)                                                        \
  ((n) < 10    ? DECIMAL_DIGIT(n, 1) | 1u << 24                             \
   : (n) < 100 ? DECIMAL_DIGIT(n, 10) | DECIMAL_DIGIT(n, 1) << 8 | 2u << 24 \
               : DECIMAL_DIGIT(n, 100) | DECIMAL_DIGIT(n, 10) << 8 | DECIMAL_DIGIT(n, 1) << 16 | 3u << 24)
#define DECIMAL_5(n) DECIMAL_1(n), DECIMAL_1((n) + 1), DECIMAL_1((n) + 2), DECIMAL_1((n) + 3), DECIMAL_1((n) + 4)
#define DECIMAL_25(n) DECIMAL_5(n), DECIMAL_5((n) + 5), DECIMAL_5((n) + 10), DECIMAL_5((n) + 15), DECIMAL_5((n) + 20)
#define DECIMAL_100(n) DECIMAL_25(n), DECIMAL_25((n) + 25), DECIMAL_25((n) + 50), DECIMAL_25((n) + 75)

const uint32_t short_decimals[1000] = {DECIMAL_100(0),   DECIMAL_100(100), DECIMAL_100(200), DECIMAL_100(300),
                                       DECIMAL_100(400), DECIMAL_100(500), DECIMAL_100(600), DECIMAL_100(700),
                                       DECIMAL_100(800), DECIMAL_100(900)};

char *number_print_unsigned(char *out, uint64_t value) {
  if (value < 10000) return number_print_word(out, (uint32_t)value);
  out = number_print_unsigned(out, value / 10000);
  uint32_t digits = spread_digits((uint32_t)(value % 10000)) | 0x30303030;
  memcpy(out, &digits, 4);
  return out + 4;
}

char *number_print(char *out, NumberType type, const uint32_t *words) {
  uint64_t bits = type.width > 32 ? (uint64_t)words[1] << 32 | words[0] : words[0];
  if (type.format == NUMBER_UNSIGNED) return number_print_unsigned(out, bits);
  if (type.format != NUMBER_SIGNED) return float_print(out, type.format, bits);
  int64_t value = sign_extend(bits, type.width > 32 ? 64 : 32);
  if (value < 0) *out++ = '-';
  return number_print_unsigned(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}
