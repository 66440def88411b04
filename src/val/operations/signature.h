/* Patterns say what type an operand may have, and a signature is a row of them: the result type's first, if the
 * instruction has one, and then one for each word after the result. The same pattern checks the operand and words the
 * message. */
#ifndef SPRY_VAL_OPERATIONS_SIGNATURE_H
#define SPRY_VAL_OPERATIONS_SIGNATURE_H

#include "val/validator.h"

/* Parts are joined with |. A field that is left out allows anything. The lowest bits are FORM_ flags. */
typedef uint64_t Pattern;

enum { SCALARS_AT = 11, WIDTHS_AT = 15, COUNT_AT = 19, OPCODE_AT = 32, LENGTH_AT = 48, STORAGE_AT = 51 };
#define PATTERN_BIT(at) ((Pattern)1 << (at))

#define ANYTHING ((Pattern)0)
#define MADE_OF(scalars) ((Pattern)(scalars) << SCALARS_AT)
#define BITS(widths) ((Pattern)(widths) / 8 << WIDTHS_AT) /* any of 8 | 16 | 32 | 64 */
#define VECTOR_OF(count) (FORM_VECTOR | (Pattern)(count) << COUNT_AT)
#define TYPE(opcode) ((Pattern)(opcode) << OPCODE_AT)
#define SIZE_T (INT | PATTERN_BIT(22)) /* as wide as a pointer */

/* Relations to the result type or, with AS_FIRST, to the type of the first operand. */
#define SAME PATTERN_BIT(23)
#define SAME_COUNT PATTERN_BIT(24) /* for cooperative matrices, the same scope, size and use */
#define SAME_WIDTH PATTERN_BIT(25)
#define SAME_COMPONENT PATTERN_BIT(26)
#define AS_FIRST PATTERN_BIT(27)
#define SAME_SIZE (SAME_COUNT | SAME_WIDTH)

/* With these, the parts above describe the pointee or the element. An untyped pointer has no pointee to check. */
#define POINTER PATTERN_BIT(28)
#define ARRAY_OF(length) ((Pattern)(length) << LENGTH_AT)
#define INTO(storage) PATTERN_BIT(STORAGE_AT + StorageClass##storage) /* a POINTER; up to StorageBuffer */

#define CONSTANT PATTERN_BIT(29)
#define EXECUTION_SCOPE PATTERN_BIT(30)
#define PRESENT PATTERN_BIT(31) /* an optional operand that may be left out only with the one before it */

#define OF_BOOL MADE_OF(SCALAR_BOOL)
#define OF_INT MADE_OF(SCALAR_INT)
#define OF_UINT MADE_OF(SCALAR_UNSIGNED)
#define OF_FLOAT MADE_OF(SCALAR_FLOAT)
#define OF_NUMBER MADE_OF(SCALAR_NUMBER)

/* The singular is a scalar, and the plural a scalar or a vector. */
#define BOOL (FORM_SCALAR | OF_BOOL)
#define INT (FORM_SCALAR | OF_INT)
#define UINT (FORM_SCALAR | OF_UINT)
#define FLOAT (FORM_SCALAR | OF_FLOAT)
#define NUMBER (FORM_SCALAR | OF_NUMBER)
#define BOOLS (FORM_VECTOR | BOOL)
#define INTS (FORM_VECTOR | INT)
#define UINTS (FORM_VECTOR | UINT)
#define FLOATS (FORM_VECTOR | FLOAT)
#define NUMBERS (FORM_VECTOR | NUMBER)
#define VALUES (NUMBERS | OF_BOOL)
#define I32 (INT | BITS(32))
#define U32 (UINT | BITS(32))
#define F32 (FLOAT | BITS(32))
#define I32_VECTOR(count) (VECTOR_OF(count) | OF_INT | BITS(32))
#define U32_VECTOR(count) (VECTOR_OF(count) | OF_UINT | BITS(32))
#define F32_VECTOR(count) (VECTOR_OF(count) | OF_FLOAT | BITS(32))

/* All of these are about the instruction in hand, whose word 1 is its result type if it has one. */

static inline const Shape *result_type(const Validator *v) { return val_type(v, v->inst->type); }
static inline const Shape *operand_type(const Validator *v, uint32_t word) {
  return val_type_of(v, inst_word(v->inst, word));
}

/* Either of those. */
static inline const Shape *type_at(const Validator *v, uint32_t word) {
  return word == 1 && v->inst->type ? result_type(v) : operand_type(v, word);
}

void val_check_signature(Validator *v, const Pattern *patterns, uint32_t count);
#define SIGNATURE(v, ...) \
  val_check_signature(v, (const Pattern[]){__VA_ARGS__}, COUNT_OF(((const Pattern[]){__VA_ARGS__})))
/* For a table that is indexed by opcode or instruction number. */
#define INDEXED_SIGNATURE(v, table, at) \
  ((at) < COUNT_OF(table) ? val_check_signature(v, (table)[at], COUNT_OF((table)[0])) : (void)0)

/* For a table of scattered opcodes. Each row is an opcode, perhaps | ONLY_IN(models), and then its signature. Returns
 * whether the table has the instruction. */
#define ONLY_IN(models) ((Pattern)(models) << 32)
bool val_check_listed(Validator *v, const Pattern *rows, size_t row_count, uint32_t row_size);
#define LISTED_SIGNATURE(v, table) val_check_listed(v, (const Pattern *)(table), COUNT_OF(table), COUNT_OF((table)[0]))

/* One operand, which passes if it is absent; or the result type, as word 1. */
void val_expect(Validator *v, uint32_t word, Pattern pattern);
/* The same under another name than the grammar's. */
void val_expect_named(Validator *v, uint32_t word, Pattern pattern, const char *name);
/* A type that is no operand's own, such as a member's. Relations are to the result type. */
void val_expect_type(Validator *v, const Shape *type, Pattern pattern, const char *name);
bool val_type_fits(const Validator *v, const Shape *type, Pattern pattern);

/* Fails with "NAME must be WHAT, but ..." and the operand's type. */
COLD _Noreturn void val_fail_on_operand(Validator *v, uint32_t word, const char *what);
#define require_operand(v, word, condition, what) \
  (UNLIKELY(!(condition)) ? val_fail_on_operand(v, word, what) : (void)0)

/* An operand, or the result type, must have the given type. `role` says where that comes from. */
COLD _Noreturn void val_fail_on_type(Validator *v, uint32_t word, const Shape *expected, const char *role);
static inline void require_type(Validator *v, uint32_t word, const Shape *expected, const char *role) {
  if (UNLIKELY(type_at(v, word) != expected)) val_fail_on_type(v, word, expected, role);
}

/* The operand must point into one of the storage classes. */
void val_expect_storage(Validator *v, uint32_t word, const char *vuid, const uint32_t *classes, uint32_t count);
#define EXPECT_STORAGE(v, word, vuid, ...) \
  val_expect_storage(v, word, vuid, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

/* A count that a specialization constant gives is 0, and may turn out to be anything. */
static inline bool counts_agree(uint64_t a, uint64_t b) { return a == b || !a || !b; }
/* False only if both ids are known, and differ. */
bool val_constants_agree(const Validator *v, uint32_t a, uint32_t b);

#endif
