/* The rewrites of single instructions that simplify tries.
 *
 * Each returns the value that replaces the instruction; the instruction itself, if it changed it in place; or 0. It may
 * emit instructions just before this one, which are simplified in their turn. Operands are already simplified. */
#ifndef SPRY_OPT_FOLD_H
#define SPRY_OPT_FOLD_H

#include "analysis/floats.h"
#include "eval/eval.h"
#include "ir/implications.h"
#include "opt/passes.h"

/* Scalars, vectors and matrices that the evaluator can hold. */
bool eval_type_of(const Ir *ir, Ref type, EvalType *out);
/* A known constant, without undefined parts. */
bool eval_value_of(const Ir *ir, Ref constant, EvalValue *out);
Ref constant_of(Ir *ir, Ref type, const EvalValue *value);

/* Whether no decoration chooses a rounding, saturates, or means something unknown, and the result is not a precise one,
 * which must match what the device computes elsewhere. */
static inline bool has_plain_arithmetic(const Ir *ir, Ref inst) {
  return !ir_has_flag(ir, inst, NODE_NO_CONTRACTION) && !ir_must_stay_whole(ir, inst);
}

/* The constant that the operation gives on these operands, or 0 if one is no known constant, the result is undefined,
 * or the float controls could make it another. */
Ref fold_operation(Ir *ir, FloatControls controls, uint32_t operation, Ref type, Span operands);
/* Whether a float constant and its reciprocal are normal numbers at the instruction's precision. A factor that stands
 * for two must not overflow or vanish where those would not have. */
bool is_moderate_for(const Ir *ir, Ref inst, Ref constant);
enum { MAX_FOLDED_OPERANDS = 4 };
/* The constant that the instruction gives if its operands are these, each a known constant or 0 for any value; else 0.
 * Every pass that computes at compile time does so through this. */
Ref fold_with(Ir *ir, FloatControls controls, Ref inst, Span constants);
/* The same, with the operands that it has. */
Ref fold_constants(Ir *ir, FloatControls controls, Ref inst);

/* Whether a construct of this type lists its parts one by one. That of a vector may list vectors, even of one lane. */
bool are_parts_of(const Ir *ir, Ref type, Span constituents);
/* The scalar of which a vector is constructed throughout, or 0. */
Ref splatted_scalar(const Ir *ir, Ref value);

/* Extracts, inserts, constructs, shuffles, copies and access chains. */
static inline bool op_moves_parts(uint32_t op) { return op_has(op, OP_MOVES | OP_WALKS) || op == OpImage; }
Ref fold_composite(Ir *ir, Ref inst);

/* The algebraic rules. */
Ref apply_rules(Ir *ir, FloatControls controls, Ref inst);

#endif
