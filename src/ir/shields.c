#include "ir/shields.h"

#include "base/bits.h"
#include "ir/types.h"

enum { VERTEX_COUNT = 0, PRIMITIVE_COUNT = 1, TRACE_FLAGS = 1, QUERY_FLAGS = 2 };

uint32_t picky_args(uint32_t op) {
  switch (op) {
    case OpCopyMemorySized: return 1 << SIZED_COPY_SIZE;
    case OpSetMeshOutputsEXT: return 1 << VERTEX_COUNT | 1 << PRIMITIVE_COUNT;
    case OpTraceRayKHR: return 1 << TRACE_FLAGS;
    case OpRayQueryInitializeKHR: return 1 << QUERY_FLAGS;
    default: return 0;
  }
}

static bool is_negative(const Ir *ir, Ref constant, uint64_t bits) {
  Ref type = ir_type(ir, constant);
  uint32_t width = number_type_width(ir, type);
  return ir_op(ir, type) == OpTypeInt && number_type_signedness(ir, type) && width - 1 < 64 && bits >> (width - 1);
}

/* A logical pointer takes no negative index, and one to a block no element but 0. */
static bool chain_refuses(const Ir *ir, Ref chain, uint32_t at, uint64_t bits) {
  const OperationRow *row = ir_row(ir, chain);
  if (!ir_has_flag(ir, ir_type(ir, chain), TYPE_LOGICAL_POINTER)) return false;
  if (at >= row->fixed_args) return is_negative(ir, ir_arg(ir, chain, at), bits);
  Ref stepped = row->form == FORM_ELEMENT_CHAIN ? ir_pointee(ir, element_chain_base(ir, chain))
                                                : untyped_element_chain_base_type(ir, chain);
  return bits && ir_has_flag(ir, stepped, NODE_BLOCK | NODE_BUFFER_BLOCK);
}

static bool exceeds_mode(const Ir *ir, uint32_t kind, uint64_t count) {
  ir_each (ir, mode, ir->modes)
    if (mode_kind(ir, mode) == kind && count > ir_literal(ir, mode, MODE_KIND + 1)) return true;
  return false;
}

bool needs_shield(const Ir *ir, Ref inst, uint32_t at) {
  const Node *node = ir_node(ir, inst);
  Ref operand = node_arg(ir, node, at);
  uint64_t bits;
  if (ir_op(ir, operand) == OpUndef)
    return ir_has_flag(ir, ir_type(ir, operand), TYPE_LOGICAL_POINTER) &&
           (node->op == OpCopyMemory || node->op == OpCopyMemorySized || (!at && op_has(node->op, OP_ACCESSES)));
  if (!ir_constant_bits(ir, operand, &bits)) return false;
  if (op_has(node->op, OP_WALKS)) return chain_refuses(ir, inst, at, bits);
  if (at >= 16 || !(node->run_time_args >> at & 1)) return false;
  switch (node->op) {
    case OpCopyMemorySized:
      return !bits || is_negative(ir, operand, bits) || (bits % 4 && ir_has_capability(ir, CapabilityShader));
    case OpSetMeshOutputsEXT:
      return exceeds_mode(ir, at == VERTEX_COUNT ? ExecutionModeOutputVertices : ExecutionModeOutputPrimitivesEXT,
                          bits);
    case OpTraceRayKHR:
    case OpRayQueryInitializeKHR: return bits & RayFlagsForceOpacityMicromap2StateKHR;
    /* Which scopes and semantics go together depends on the client. A shader's must be constants, and DXC relies on the
     * optimizer to make them so. */
    default: return !ir_has_capability(ir, CapabilityShader);
  }
}
