/* Removes the stores to Private and Workgroup variables, or to their members, that nothing reads.
 *
 * Nothing outside the module sees such a variable, unless a decoration says so or another shares its memory. Any use
 * other than a plain load or store, or a step toward one, counts as a read of the whole.
 *
 * A variable's mark has a bit for each unread part. Parts that are 32 apart share one. */
#include "analysis/memory.h"
#include "opt/passes.h"

static bool find_candidates(Ir *ir, Marks unread_parts) {
  bool found = false;
  ir_each (ir, ref, ir->globals) {
    if (ir_op(ir, ref) != OpVariable || ir_has_flag(ir, ref, NODE_DECORATED)) continue;
    uint32_t storage_class = variable_storage_class(ir, ref);
    if ((storage_class != StorageClassPrivate && storage_class != StorageClassWorkgroup) || alias_class(ir, ref) != ref)
      continue;
    set_mark(unread_parts, ref, UINT32_MAX);
    found = true;
  }
  return found;
}

typedef struct Readers {
  Marks unread_parts, roots;
  Words stores;
} Readers;

/* With physical addresses an index may run on into the next part. */
static uint32_t parts_reached(const Ir *ir, Ref pointer, Ref root) {
  uint64_t part;
  bool picks_part = op_is_access_chain(ir_op(ir, pointer)) && chain_base(ir, pointer) == root &&
                    ir_has_flag(ir, ir_type(ir, root), TYPE_LOGICAL_POINTER) &&
                    ir_constant_bits(ir, ir_arg(ir, pointer, CHAIN_INDEXES), &part);
  return picks_part ? 1u << part % 32 : UINT32_MAX;
}

static void note_reads(Ir *ir, Readers *readers, Ref user) {
  const Node *node = ir_node(ir, user);
  bool only_writes = node->op == OpStore && !node->literal_count;
  if (only_writes) vec_push(ir->scratch, readers->stores, user);
  for (uint32_t i = only_writes || op_is_access_chain(node->op); i < node->arg_count; i++) {
    Ref pointer = node_arg(ir, node, i), root = remembered_root(ir, readers->roots, pointer);
    uint32_t unread = mark_of(readers->unread_parts, root);
    if (unread)
      set_mark(readers->unread_parts, root, node->op == OpLoad ? unread & ~parts_reached(ir, pointer, root) : 0);
  }
}

bool drop_unread_stores(Ir *ir) {
  Readers readers = {ir_new_marks(ir), ir_new_marks(ir)};
  if (!find_candidates(ir, readers.unread_parts)) return false;
  ir_each (ir, ref, ir->globals)
    if (!set_is_debug_info(ir_set_of(ir, ref))) note_reads(ir, &readers, ref);
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function)) note_reads(ir, &readers, inst);
  bool changed = false;
  vec_each (Ref, store, readers.stores) {
    Ref pointer = store_pointer(ir, *store), root = remembered_root(ir, readers.roots, pointer);
    if (parts_reached(ir, pointer, root) & ~mark_of(readers.unread_parts, root) || access_is_volatile(ir, *store))
      continue;
    ir_remove(ir, *store);
    changed = true;
  }
  return changed;
}
