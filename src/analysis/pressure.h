/* What values cost in registers. */
#ifndef SPRY_ANALYSIS_PRESSURE_H
#define SPRY_ANALYSIS_PRESSURE_H

#include "ir/types.h"

/* An estimate, in registers of 32 bits. A handle or a logical pointer takes none, since drivers work it out where it is
 * used. The members of a struct and the elements of an array count as vectors. */
static inline uint32_t registers_for(const Ir *ir, Ref type) {
  enum { MAX_COUNTED_PARTS = 1024 };
  if (ir_has_flag(ir, type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER)) return 0;
  if (ir_op(ir, type) == OpTypeStruct || ir_op(ir, type) == OpTypeArray)
    return 4 * MIN(ir_part_count(ir, type), MAX_COUNTED_PARTS);
  uint32_t columns = ir_op(ir, type) == OpTypeMatrix ? matrix_type_count(ir, type) : 0;
  uint32_t lanes = columns ? columns * ir_lane_count(ir, matrix_type_column(ir, type)) : ir_lane_count(ir, type);
  Ref scalar = ir_scalar_type(ir, type);
  return ir_is_pointer_type(ir, scalar) || number_type_width(ir, scalar) == 64 ? 2 * lanes : lanes;
}

#endif
