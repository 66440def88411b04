/* What is known of a 32-bit integer: its bounds under both readings, and its bits. A boolean is 0 or 1.
 *
 * No result relies on an operand keeping a promise. Where an operation may give poison or have undefined behaviour, as
 * a shift by 32 or a division by 0 does, nothing is known of it. So a range also holds on a device that goes on with
 * some value, and a clamp that guards memory may be dropped on its word. */
#ifndef SPRY_ANALYSIS_RANGE_H
#define SPRY_ANALYSIS_RANGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Range {
  uint32_t low, high;
  int32_t signed_low, signed_high;
  uint32_t sure, maybe; /* the bits that are set in every value, and in some */
} Range;

#define FULL_RANGE ((Range){0, UINT32_MAX, INT32_MIN, INT32_MAX, 0, UINT32_MAX})
#define EMPTY_RANGE ((Range){UINT32_MAX, 0, INT32_MAX, INT32_MIN, UINT32_MAX, 0})

static inline bool range_is_empty(Range range) { return range.low > range.high; }
static inline bool range_is_single(Range range) { return range.low == range.high; }
static inline Range single_range(uint32_t value) {
  return (Range){value, value, (int32_t)value, (int32_t)value, value, value};
}
/* The low 32 bits of the integers from `low` to `high`. */
Range range_between(int64_t low, int64_t high);
/* What is in either, and what is in both. */
Range range_union(Range a, Range b);
Range range_intersection(Range a, Range b);
/* Takes a range that has grown, and lets each bound that moved go as far as the limit's. */
Range range_widened(Range before, Range after, Range limit);

enum { SIGN_LESS = 1, SIGN_EQUAL = 2, SIGN_GREATER = 4, SIGN_ANY = 7 };

/* Holds where the left operand minus the right has one of these signs. */
typedef struct Relation {
  uint8_t signs;
  bool is_signed;
} Relation;

/* It has no signs unless the operation compares integers. */
Relation relation_of(uint32_t op);
static inline Relation relation_negated(Relation relation) {
  return (Relation){relation.signs ^ SIGN_ANY, relation.is_signed};
}
/* The same with the operands swapped. */
static inline Relation relation_mirrored(Relation relation) {
  bool is_symmetric = !(relation.signs & SIGN_LESS) == !(relation.signs & SIGN_GREATER);
  return (Relation){is_symmetric ? relation.signs : relation.signs ^ (SIGN_LESS | SIGN_GREATER), relation.is_signed};
}
/* Those of the left values that stand in the relation to some right one. */
Range range_where(Range left, Relation relation, Range right);

enum { MAX_RANGE_OPERANDS = 3 };

/* How many operands range_of_operation looks at; 0 if it knows nothing of the operation. */
uint32_t range_operand_count(uint32_t op);
/* No operand may be empty. */
Range range_of_operation(uint32_t op, const Range *operands);

#endif
