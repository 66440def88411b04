/* What an operation is, whatever its operands: one row of operations.table. analysis/effects.h adds what they change.
 */
#ifndef SPRY_IR_OPERATIONS_H
#define SPRY_IR_OPERATIONS_H

#include "ir/generated/forms.h"

/* What an instruction does besides giving its result. Each bit is independent of the others. With none of them it is a
 * function of its operands, and may run where it did not. */
enum {
  OP_GUARDED = 1 << 0,  /* has undefined behaviour for some operands, or needs a valid descriptor */
  OP_QUAD = 1 << 1,     /* depends on the other invocations of its quad */
  OP_SUBGROUP = 1 << 2, /* depends on which invocations run it together */
  OP_READS = 1 << 3,    /* depends on memory or state */
  OP_WRITES = 1 << 4,   /* writes through its first arg */
  OP_CLOBBERS = 1 << 5, /* may write or synchronize anything, or never finish */
  OP_STAYS = 1 << 6,    /* must run, though it changes no memory */
  OP_OPAQUE = (1 << 7) - 1,
};

/* What kind of operation it is. */
enum {
  OP_POISONS = 1 << 7,  /* gives poison or an undefined value for some operands that are neither */
  OP_COMMUTES = 1 << 8, /* its two operands may be swapped */
  /* Each lane of the result depends on the same lane of its vector operands alone, and no lane can be harmful. */
  OP_LANEWISE = 1 << 9,
  OP_MOVES = 1 << 10,      /* only picks or arranges values */
  OP_FLOAT_MATH = 1 << 11, /* float arithmetic that works alike at any width */
  OP_COMPARES_INTEGERS = 1 << 12,
  OP_COMPARES_FLOATS = 1 << 13,
  OP_RESIZES = 1 << 14,     /* converts to another width of the same kind of number */
  OP_DECLARES = 1 << 15,    /* a variable */
  OP_WALKS = 1 << 16,       /* an access chain of any form; its fixed args are followed by its indexes */
  OP_ACCESSES = 1 << 17,    /* reaches memory or a descriptor through its first arg */
  OP_READS_TEXEL = 1 << 18, /* its literal is a mask of image operands, which follow its fixed args */
  OP_CHOOSES = 1 << 19,     /* a branch with a selector */
  OP_VARIES = 1 << 20,      /* may differ between invocations though its operands do not */
  OP_UNITES = 1 << 21,      /* is the same throughout a subgroup, whatever its operands */
  OP_UNITES_QUAD = 1 << 22, /* or throughout a quad */
  OP_REDUCES = 1 << 23,     /* unites where its group operation is Reduce */
  OP_SHIFTS = 1 << 24,      /* by its right operand */
};

/* A row that was never set is all zeros, and must read as opaque. So those traits are stored inverted. */
enum { OP_UNLISTED = OP_OPAQUE | OP_POISONS | OP_VARIES };
#define ROW(traits, cost, form, fixed_args) \
  { (traits) ^ OP_UNLISTED, cost, form, fixed_args }

typedef struct OperationRow {
  uint32_t inverted_traits;
  uint8_t cost;
  uint8_t form;       /* an OperandForm */
  uint8_t fixed_args; /* those that the form names one by one */
} OperationRow;

/* The rows of the core opcodes, of each extended set, and of the opcodes that extensions add. */
enum {
  CORE_OPCODE_END = 416,
  FIRST_EXTENSION_OPCODE = 4096,
  ROW_GLSL = CORE_OPCODE_END,
  ROW_AMD_MINMAX = ROW_GLSL + GlslNClamp,
  ROW_AMD_GCN = ROW_AMD_MINMAX + AmdSMid3AMD,
  ROW_AMD_BALLOT = ROW_AMD_GCN + AmdTimeAMD,
  ROW_AMD_VERTEX = ROW_AMD_BALLOT + AmdMbcntAMD,
  ROW_OPENCL = ROW_AMD_VERTEX + AmdInterpolateAtVertexAMD + 1,
  ROW_NON_SEMANTIC,
  ROW_EXTENSIONS,
  ROW_COUNT = ROW_EXTENSIONS + OPCODE_LIMIT - FIRST_EXTENSION_OPCODE,
};
#define ROW_OF_OPCODE(op) ((int)(op) < CORE_OPCODE_END ? (op) : (op) + ROW_EXTENSIONS - FIRST_EXTENSION_OPCODE)

extern const OperationRow operation_rows[ROW_COUNT];

/* Takes a node's op. OpNop has no row, and stands for all that have none. */
static inline const OperationRow *op_row(uint32_t op) {
  if (op < CORE_OPCODE_END) return &operation_rows[op];
  if (op - OP_GLSL <= GlslNClamp) return &operation_rows[op - OP_GLSL + ROW_GLSL];
  return &operation_rows[op >= FIRST_EXTENSION_OPCODE && op < OPCODE_LIMIT ? ROW_OF_OPCODE(op) : OpNop];
}
static inline uint32_t row_traits(const OperationRow *row) { return row->inverted_traits ^ OP_UNLISTED; }
/* Whether it has any of them. */
static inline bool op_has(uint32_t op, uint32_t traits) { return row_traits(op_row(op)) & traits; }
static inline OperandForm op_form(uint32_t op) { return (OperandForm)op_row(op)->form; }

/* The same for an instruction, which also finds the row of an OpExtInst. */
const OperationRow *extended_row(const Ir *ir, Ref inst);
static inline const OperationRow *ir_row(const Ir *ir, Ref inst) {
  return UNLIKELY(ir_is_extended(ir, inst)) ? extended_row(ir, inst) : op_row(ir_op(ir, inst));
}
static inline bool ir_is(const Ir *ir, Ref inst, uint32_t traits) { return row_traits(ir_row(ir, inst)) & traits; }

/* Among the instructions of a block, only an opaque one may. The verifier holds the others to that. */
static inline bool op_may_name_function(uint32_t op) { return op_has(op, OP_CLOBBERS); }

/* A phi's args are pairs. */
static inline uint32_t phi_count(const Ir *ir, Ref phi) { return ir_arg_count(ir, phi) / 2; }
static inline Ref phi_value_at(const Ir *ir, Ref phi, uint32_t entry) { return ir_arg(ir, phi, 2 * entry); }
static inline Ref phi_pred_at(const Ir *ir, Ref phi, uint32_t entry) { return ir_arg(ir, phi, 2 * entry + 1); }

#endif
