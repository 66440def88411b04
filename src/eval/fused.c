/* A multiply and an add with one rounding. It is done in integers, since MinGW's fma is not fused. */
#include <math.h>

#include "eval/lanes.h"

/* A number whose value is (high * 2^64 + low) * 2^exponent. */
typedef struct WideReal {
  uint64_t high, low;
  int exponent;
  bool is_negative;
} WideReal;

static uint64_t significand_of(double x, int *exponent) { return (uint64_t)ldexp(frexp(fabs(x), exponent), 53); }

/* The two significands are placed so that the product has its top bit at 124 or 125. */
static WideReal wide_product(double a, double b) {
  int of_a, of_b;
  WideReal product = {.is_negative = (a < 0) != (b < 0)};
  uint64_t first = significand_of(a, &of_a) << 10, second = significand_of(b, &of_b) << 10;
  product.low = eval_extended_lane(OpUMulExtended, first, second, 64, &product.high);
  product.exponent = of_a + of_b - 126;
  return product;
}

/* Shifts the bits down to suit a higher exponent. The lowest bit tells whether any that were lost was set. */
static void raise_exponent(WideReal *x, int exponent) {
  for (; x->exponent < exponent && (x->high || x->low > 1); x->exponent++) {
    x->low = x->high << 63 | x->low >> 1 | (x->low & 1);
    x->high >>= 1;
  }
  x->exponent = exponent;
}

static WideReal wide_sum(WideReal x, WideReal y) {
  int exponent = MAX(x.exponent, y.exponent);
  raise_exponent(&x, exponent);
  raise_exponent(&y, exponent);
  if (x.is_negative == y.is_negative)
    return (WideReal){x.high + y.high + (x.low + y.low < x.low), x.low + y.low, exponent, x.is_negative};
  bool x_is_larger = x.high != y.high ? x.high > y.high : x.low > y.low;
  WideReal large = x_is_larger ? x : y, small = x_is_larger ? y : x;
  return (WideReal){large.high - small.high - (large.low < small.low), large.low - small.low, exponent,
                    large.is_negative};
}

double eval_fused_multiply_add(double a, double b, double c, uint32_t width) {
  if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0) return a * b + c;
  if (!isfinite(c)) return c;
  if (c == 0) return a * b;
  WideReal sum = wide_sum(wide_product(a, b), wide_product(c, 1));
  if (!sum.high && !sum.low) return 0;
  /* Keep 53 bits, or fewer for a subnormal, and two more to round by. */
  while (!sum.high && !(sum.low >> 54)) sum.low <<= 1, sum.exponent--;
  while (sum.high || sum.low >> 55) raise_exponent(&sum, sum.exponent + 1);
  raise_exponent(&sum, MAX(sum.exponent, -1076));
  uint64_t kept = sum.low >> 2, rest = sum.low & 3;
  /* A narrower result is rounded again later. Marking an inexact one as odd keeps that from going wrong. */
  kept = width < 64 ? kept | (rest != 0) : kept + (rest + (kept & 1) > 2);
  return ldexp(sum.is_negative ? -(double)kept : (double)kept, sum.exponent + 2);
}
