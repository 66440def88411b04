/* What the transforms share: reading, remaking and refusing global variables, and following pointers into them. */
#ifndef SPRY_TRANSFORM_VARIABLES_H
#define SPRY_TRANSFORM_VARIABLES_H

#include "analysis/memory.h"
#include "ir/uses.h"
#include "opt/passes.h"

enum { MAX_RESOURCE_DEPTH = 64 };

typedef struct DescriptorSlot {
  uint32_t set, binding;
} DescriptorSlot;

/* False unless it is a variable with both decorations. */
bool read_descriptor_slot(const Ir *ir, Ref variable, DescriptorSlot *slot);
/* For a transform that has moved a descriptor. */
void warn_of_stale_reflection(Ir *ir);

static inline Ref behind_copies(const Ir *ir, Ref value) {
  while (ir_op(ir, value) == OpCopyObject) value = unary_operand(ir, value);
  return value;
}
/* Whether the instruction is a chain or a copy that starts from this pointer. */
static inline bool extends_pointer(const Ir *ir, Ref inst, Ref pointer) {
  return (op_is_access_chain(ir_op(ir, inst)) || ir_op(ir, inst) == OpCopyObject) && chain_base(ir, inst) == pointer;
}

/* What a variable of either kind holds; 0 if an untyped one does not say. */
static inline Ref held_type(const Ir *ir, Ref variable) {
  return ir_op(ir, variable) == OpUntypedVariableKHR ? untyped_variable_data_type(ir, variable)
                                                     : ir_pointee(ir, variable);
}
static inline bool has_linkage(const Ir *ir, Ref symbol) {
  return ir_has_decoration(ir, symbol, DecorationLinkageAttributes);
}

/* Fails the job past MAX_RESOURCE_DEPTH. */
void check_resource_depth(Ir *ir, uint32_t depth);
/* The same pointer and arrays around another element. */
Ref with_element(Ir *ir, Ref type, Ref element);

/* The instructions of every function, each after those that dominate it. */
Words instructions_in_order(Ir *ir);

/* For an extended instruction that becomes a core one. Any of the former may have these, but few of the latter. */
static inline void drop_no_wrap(Ir *ir, Ref inst) {
  ir_undecorate(ir, inst, DecorationNoSignedWrap);
  ir_undecorate(ir, inst, DecorationNoUnsignedWrap);
}

/* Modf and Frexp write their second result through a typed pointer, and take no memory operands. This turns one into
 * its Struct form and a store, which it returns. */
Ref store_second_result(Ir *ir, Ref inst);

/* A global variable with the storage class, name and decorations of `model`, whose place it takes. That
 * is refused if another module knows the model by name. */
Ref add_variable_like(Ir *ir, Ref model, Ref pointee);
/* Adds to the value of a decoration, if the variable has it. */
void advance_decoration(Ir *ir, Ref variable, uint32_t decoration, uint64_t amount);

/* The variables that take the place of others. A zeroed one is empty. */
typedef struct Heirs {
  Map list_of;
  Vec(Words) lists;
} Heirs;

void add_heir(Ir *ir, Heirs *heirs, Ref variable, Ref heir);
/* Makes entry points list the heirs instead. */
void list_heirs(Ir *ir, const Heirs *heirs);

/* Makes each DebugGlobalVariable of a key of the map say that it is optimized out. */
void hide_from_debugger(Ir *ir, const Map *variables);

/* Fails the job with "cannot ACTION 'name': REASON". */
_Noreturn void refuse_to(Ir *ir, const char *action, Ref subject, const char *reason);

/* These read from a flag's value, and move past what they read. */
bool take_decimal(const char **text, uint32_t *number);
bool take_decimal_pair(const char **text, uint32_t *first, uint32_t *second);
/* Returns whether anything follows the blanks. */
bool take_blanks(const char **text);

#endif
