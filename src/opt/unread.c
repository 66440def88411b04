/* Removes the stores to Private and Workgroup variables that nothing reads. */
#include "analysis/memory.h"
#include "opt/passes.h"

enum { UNREAD = 1 };

static bool find_candidates(Ir *ir, Marks unread) {
  bool found = false;

  ir_each (ir, ref, ir->globals) {
    const Node *node = ir_node(ir, ref);
    bool is_own = node_literal(node, 0) == StorageClassPrivate || node_literal(node, 0) == StorageClassWorkgroup;
    if (node->op != OpVariable || !is_own || node->flags & NODE_DECORATED || alias_class(ir, ref) != ref) continue;
    set_mark(unread, ref, UNREAD);
    found = true;
  }
  return found;
}

static void note_reads(Ir *ir, Marks unread, Ref user, Words *stores) {
  const Node *node = ir_node(ir, user);
  bool only_writes = node->op == OpStore && !node->literal_count;
  if (only_writes && mark_of(unread, pointer_root(ir, node_arg(ir, node, 0)))) vec_push(ir->scratch, *stores, user);
  for (uint32_t i = only_writes || op_is_access_chain(node->op); i < node->arg_count; i++) {
    Ref root = pointer_root(ir, node_arg(ir, node, i));
    if (mark_of(unread, root)) set_mark(unread, root, 0);
  }
}

bool drop_unread_stores(Ir *ir) {
  Marks unread = ir_new_marks(ir);
  if (!find_candidates(ir, unread)) return false;
  Words stores = {0};
  ir_each (ir, ref, ir->globals)
    if (!set_is_debug_info(ir_set_of(ir, ref))) note_reads(ir, unread, ref, &stores);
  ir_each (ir, function, ir->functions)
    ir_each (ir, block, ir_function(ir, function)->blocks)
      ir_each_inst (ir, inst, block) note_reads(ir, unread, inst, &stores);
  bool changed = false;
  vec_each (Ref, store, stores) {
    if (!mark_of(unread, pointer_root(ir, ir_arg(ir, *store, 0))) || access_is_volatile(ir, *store)) continue;
    ir_remove(ir, *store);
    changed = true;
  }
  return changed;
}
