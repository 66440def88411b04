#include "ir/operations.h"

#include "ir/types.h"

static bool takes_pointer(const Ir *ir, Ref inst) {
  Span operands = extended_operands(ir, inst);
  for (uint32_t i = 0; i < operands.count; i++)
    if (ir_is_pointer_type(ir, ir_type(ir, operands.items[i]))) return true;
  return false;
}

static uint32_t extended_slot(const Ir *ir, Ref inst) {
  ExtSet set = ir_set_of(ir, inst);
  uint32_t number = extended_number(ir, inst);
  if (set_is_non_semantic(set) || set_is_debug_info(set)) return ROW_NON_SEMANTIC;
  if (!grammar_find(grammar_set_table(set), number)) return OpNop;
  switch (set) {
    case SET_AMD_MINMAX: return ROW_AMD_MINMAX + number;
    case SET_AMD_GCN: return ROW_AMD_GCN + number;
    case SET_AMD_BALLOT: return ROW_AMD_BALLOT + number;
    case SET_AMD_VERTEX: return ROW_AMD_VERTEX + number;
    case SET_OPENCL: return takes_pointer(ir, inst) ? OpNop : ROW_OPENCL;
    default: return OpNop;
  }
}

const OperationRow *extended_row(const Ir *ir, Ref inst) { return &operation_rows[extended_slot(ir, inst)]; }
