/* Turns an OpCopyMemory into a load and a store, each with the memory operands that speak of its side. */
#include "legalize/legalize.h"

/* Emits one half of a copy, with the first set of memory operands in the spans but for the bit `without`, and moves the
 * spans past that set. */
static Ref emit_half_of_copy(Cursor *cursor, uint32_t op, Ref type, Span operands, Span *ids, Span *literals,
                             uint32_t without) {
  static const uint32_t with_id[] = {MemoryAccessMakePointerAvailable, MemoryAccessMakePointerVisible,
                                     MemoryAccessAliasScopeINTELMask, MemoryAccessNoAliasINTELMask};
  Ir *ir = cursor->ir;
  uint32_t mask = literals->count ? literals->items[0] : 0;
  uint32_t count = MIN(literals->count, mask & MemoryAccessAligned ? 2 : 1);
  uint32_t words[] = {mask & ~without, count == 2 ? literals->items[1] : 0};
  *literals = span_from(*literals, count);
  Words args = {0};
  words_append(ir->scratch, &args, operands.items, operands.count);
  for (size_t i = 0; i < COUNT_OF(with_id); i++) {
    if (!(mask & with_id[i]) || !ids->count) continue;
    if (with_id[i] != without) vec_push(ir->scratch, args, ids->items[0]);
    *ids = span_from(*ids, 1);
  }
  return ir_emit(cursor, op, type, span_of(args), (Span){words, count});
}

Ref split_copy(Ir *ir, Ref copy, Ref type) {
  Ref target = copy_target(ir, copy), source = copy_source(ir, copy);
  Cursor cursor = ir_before(ir, copy);
  Span ids = span_from(ir_args(ir, copy), COPY_SOURCE + 1), literals = ir_literals(ir, copy), load_ids = ids,
       load_literals = literals;
  Ref store =
      emit_half_of_copy(&cursor, OpStore, 0, LIST(target, source), &ids, &literals, MemoryAccessMakePointerVisible);
  if (literals.count) { /* the source has a set of its own */
    load_ids = ids;
    load_literals = literals;
  }
  cursor = ir_before(ir, store);
  Ref load = emit_half_of_copy(&cursor, OpLoad, type, LIST(source), &load_ids, &load_literals,
                               MemoryAccessMakePointerAvailable);
  ir_set_arg(ir, store, STORE_VALUE, load);
  ir_remove(ir, copy);
  return store;
}
