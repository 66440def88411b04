/* Both directions only ever multiply a decimal number: halving it is multiplying by 5 and moving the point. */
#include "text/decimal.h"

#include "text/number.h"

enum {
  LIMB_DIGITS = 9,
  LIMB_BASE = 1000000000,
  KEPT_DIGITS = 800,   /* a value halfway between two doubles has at most 768 */
  MAX_MAGNITUDE = 350, /* as a power of ten, either way */
  MAX_LIMBS = 184,     /* the kept digits, times 5^1100 and 10^8 */
};

/* The value of the limbs, least significant first, times 10^exponent. */
typedef struct Decimal {
  uint32_t limbs[MAX_LIMBS];
  int32_t count, exponent;
} Decimal;

static void multiply_add(Decimal *number, uint32_t factor, uint64_t carry) {
  for (int32_t i = 0; i < number->count; i++) {
    carry += (uint64_t)number->limbs[i] * factor;
    number->limbs[i] = (uint32_t)(carry % LIMB_BASE);
    carry /= LIMB_BASE;
  }
  for (; carry; carry /= LIMB_BASE) number->limbs[number->count++] = (uint32_t)(carry % LIMB_BASE);
}

static uint32_t power(uint32_t base, int32_t exponent) {
  uint32_t result = 1;
  while (exponent--) result *= base;
  return result;
}

static void scale_by_power_of_two(Decimal *number, int32_t exponent) {
  for (int32_t left = exponent; left > 0; left -= 31) multiply_add(number, 1u << MIN(left, 31), 0);
  for (int32_t left = -exponent; left > 0; left -= 13) multiply_add(number, power(5, MIN(left, 13)), 0);
  number->exponent += MIN(exponent, 0);
}

Binary decimal_to_binary(const char *digits, const char *end, int64_t exponent) {
  Decimal number;
  number.count = 0;
  Binary value = {0};
  int32_t kept = 0;
  uint32_t group = 0, group_scale = 1;
  for (bool in_fraction = false; digits != end; digits++) {
    if (*digits == '.') {
      in_fraction = true;
    } else if (kept == KEPT_DIGITS) {
      value.inexact |= *digits != '0';
      exponent += !in_fraction;
    } else {
      exponent -= in_fraction;
      if (!kept && *digits == '0') continue;
      kept++;
      group = group * 10 + (uint32_t)(*digits - '0');
      group_scale *= 10;
      if (group_scale < LIMB_BASE) continue;
      multiply_add(&number, group_scale, group);
      group = 0;
      group_scale = 1;
    }
  }
  if (!kept) return value;
  multiply_add(&number, group_scale, group);

  /* The value is below 10^magnitude, and at least a tenth of that. Scale its whole part to between 2^57 and 2^64. */
  int32_t magnitude = (int32_t)MAX(MIN(exponent + kept, MAX_MAGNITUDE), -MAX_MAGNITUDE);
  number.exponent = magnitude - kept;
  value.exponent = magnitude * 33219 / 10000 - 62;
  scale_by_power_of_two(&number, -value.exponent);
  int32_t misalignment = (number.exponent % LIMB_DIGITS + LIMB_DIGITS) % LIMB_DIGITS;
  multiply_add(&number, power(10, misalignment), 0);
  int32_t first_whole = (misalignment - number.exponent) / LIMB_DIGITS;
  for (int32_t i = number.count - 1; i >= first_whole; i--)
    value.mantissa = value.mantissa * LIMB_BASE + (i >= 0 ? number.limbs[i] : 0);
  for (int32_t i = 0; i < first_whole; i++) value.inexact |= number.limbs[i] != 0;
  return value;
}

typedef struct Digits {
  char text[4 * LIMB_DIGITS];
  int32_t count;
  int32_t exponent; /* of the first digit */
} Digits;

/* Rounds to nearest, ties to even, and drops trailing zeros. */
static Digits leading_digits(const Decimal *number, int32_t precision) {
  Digits digits;
  int32_t limb = number->count - 1;
  digits.count = (int32_t)(number_print_word(digits.text, number->limbs[limb]) - digits.text);
  digits.exponent = digits.count - 1 + limb * LIMB_DIGITS + number->exponent;
  for (; limb && digits.count <= precision; digits.count += LIMB_DIGITS) {
    uint32_t rest = number->limbs[--limb];
    for (int32_t i = LIMB_DIGITS - 1; i >= 0; i--, rest /= 10) digits.text[digits.count + i] = (char)('0' + rest % 10);
  }
  if (digits.count > precision) {
    bool breaks_tie = digits.text[precision - 1] & 1;
    for (int32_t i = precision + 1; i < digits.count; i++) breaks_tie |= digits.text[i] != '0';
    while (limb) breaks_tie |= number->limbs[--limb] != 0;
    digits.count = precision;
    if (digits.text[precision] + breaks_tie > '5') {
      while (digits.count && digits.text[digits.count - 1] == '9') digits.count--;
      if (!digits.count) return (Digits){"1", 1, digits.exponent + 1};
      digits.text[digits.count - 1]++;
    }
  }
  while (digits.text[digits.count - 1] == '0') digits.count--;
  return digits;
}

char *decimal_print(char *out, Binary value, int32_t precision) {
  for (; !(value.mantissa & 0xF); value.mantissa >>= 4) value.exponent += 4;
  Decimal number;
  number.count = number.exponent = 0;
  multiply_add(&number, 1, value.mantissa);
  scale_by_power_of_two(&number, value.exponent);
  Digits digits = leading_digits(&number, precision);

  bool scientific = digits.exponent < -4 || digits.exponent >= precision;
  int32_t units = scientific ? 0 : digits.exponent; /* the digit that the point follows */
  for (int32_t i = MIN(units, 0); i < MAX(digits.count, units + 1); i++) {
    if (i == units + 1) *out++ = '.';
    *out++ = (char)(i >= 0 && i < digits.count ? digits.text[i] : '0');
  }
  if (!scientific) return out;
  uint32_t size = (uint32_t)MAX(digits.exponent, -digits.exponent);
  *out++ = 'e';
  *out++ = digits.exponent < 0 ? '-' : '+';
  if (size < 10) *out++ = '0';
  return number_print_word(out, size);
}
