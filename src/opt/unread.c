/* Removes the stores to Private and Workgroup variables that nothing reads.
 *
 * Nothing outside the module sees such a variable, unless a decoration says so or another shares its memory. Any use
 * other than a plain store or a step toward one counts as a read. */
#include "analysis/memory.h"
#include "opt/passes.h"

static bool find_candidates(Ir *ir, Marks is_unread) {
  bool found = false;
  ir_each (ir, ref, ir->globals) {
    if (ir_op(ir, ref) != OpVariable || ir_has_flag(ir, ref, NODE_DECORATED)) continue;
    uint32_t storage_class = variable_storage_class(ir, ref);
    if ((storage_class != StorageClassPrivate && storage_class != StorageClassWorkgroup) || alias_class(ir, ref) != ref)
      continue;
    set_mark(is_unread, ref, true);
    found = true;
  }
  return found;
}

typedef struct Readers {
  Marks is_unread, roots;
  Words stores;
} Readers;

static void note_reads(Ir *ir, Readers *readers, Ref user) {
  const Node *node = ir_node(ir, user);
  bool only_writes = node->op == OpStore && !node->literal_count;
  if (only_writes) vec_push(ir->scratch, readers->stores, user);
  for (uint32_t i = only_writes || op_is_access_chain(node->op); i < node->arg_count; i++)
    set_mark(readers->is_unread, remembered_root(ir, readers->roots, node_arg(ir, node, i)), false);
}

bool drop_unread_stores(Ir *ir) {
  Readers readers = {ir_new_marks(ir), ir_new_marks(ir)};
  if (!find_candidates(ir, readers.is_unread)) return false;
  ir_each (ir, ref, ir->globals)
    if (!set_is_debug_info(ir_set_of(ir, ref))) note_reads(ir, &readers, ref);
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function)) note_reads(ir, &readers, inst);
  bool changed = false;
  vec_each (Ref, store, readers.stores) {
    Ref root = remembered_root(ir, readers.roots, store_pointer(ir, *store));
    if (!mark_of(readers.is_unread, root) || access_is_volatile(ir, *store)) continue;
    ir_remove(ir, *store);
    changed = true;
  }
  return changed;
}
