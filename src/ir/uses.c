#include "ir/uses.h"

#include "ir/edit.h"
#include "ir/marks.h"
#include "ir/operations.h"
#include "ir/types.h"

typedef struct UseFinder {
  const Ir *ir;
  Uses uses;
  Ref *last_user;
} UseFinder;

/* Counts on the first walk, and fills in on the second. */
static void note_uses(UseFinder *finder, Ref user) {
  Span args = ir_args(finder->ir, user);
  for (uint32_t i = 0; i < args.count; i++) {
    Ref used = args.items[i];
    if (finder->last_user[used] == user) continue;
    finder->last_user[used] = user;
    if (finder->uses.users) {
      finder->uses.users[finder->uses.starts[used + 1]++] = user;
    } else {
      finder->uses.starts[used + 2]++;
    }
  }
}

static void walk_users(UseFinder *finder) {
  const Ir *ir = finder->ir;
  memset(finder->last_user, 0, ir->node_count * sizeof(Ref));
  ir_each (ir, global, ir->globals)
    if (!set_is_debug_info(ir_set_of(ir, global))) note_uses(finder, global);
  ir_each (ir, function, ir->functions)
    ir_each (ir, block, ir_function(ir, function)->blocks)
      ir_each_inst (ir, inst, block) note_uses(finder, inst);
}

Uses ir_find_uses(const Ir *ir, Arena *arena) {
  uint32_t count = ir->node_count, *starts = arena_zeroed_array(arena, uint32_t, count + 2);
  UseFinder finder = {ir, {count, starts, NULL}, arena_array(arena, Ref, count)};
  walk_users(&finder);
  for (uint32_t i = 2; i < count + 2; i++) starts[i] += starts[i - 1];
  finder.uses.users = arena_array(arena, Ref, starts[count + 1]);
  walk_users(&finder);
  return finder.uses;
}

Words ir_call_order(Ir *ir, Arena *arena, Span roots) {
  enum { ENTERED = 1, LISTED };
  Words order = {0}, stack = {0};
  Marks states = ir_new_marks(ir);
  for (uint32_t i = roots.count; i--;) vec_push(arena, stack, roots.items[i]);
  while (stack.count) {
    Ref function = vec_last(stack);
    if (mark_of(states, function)) {
      if (mark_of(states, function) == ENTERED) vec_push(arena, order, function);
      set_mark(states, vec_pop(stack), LISTED);
      continue;
    }
    set_mark(states, function, ENTERED);
    ir_each (ir, block, ir_function(ir, function)->blocks) {
      ir_each_inst (ir, inst, block) {
        const Node *node = ir_node(ir, inst);
        if (!op_may_name_function(node->op)) continue;
        for (uint32_t i = 0; i < node->arg_count; i++) {
          Ref arg = node_arg(ir, node, i);
          if (ir_op(ir, arg) == OpFunction && !mark_of(states, arg)) vec_push(arena, stack, arg);
        }
      }
    }
  }
  release_last_marks(ir);
  return order;
}
