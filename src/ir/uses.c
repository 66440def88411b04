#include "ir/uses.h"

#include "ir/edit.h"
#include "ir/implications.h"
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

static bool belongs_in_interface(const Ir *ir, Ref ref) {
  if (ir_parent(ir, ref) || (ir_op(ir, ref) != OpVariable && ir_op(ir, ref) != OpUntypedVariableKHR)) return false;
  uint32_t storage_class = ir_storage_class(ir, ref);
  return ir->version >= 0x10400 || storage_class == StorageClassInput || storage_class == StorageClassOutput;
}

static bool stays_listed(const Ir *ir, Ref variable, UnusedListed unused) {
  return unused == LIST_ALL_UNUSED || ir_has_hidden_use(ir, variable) ||
         (unused == LIST_UNUSED_OUTPUTS && ir_storage_class(ir, variable) == StorageClassOutput);
}

static void update_interface(Ir *ir, Ref entry_point, UnusedListed unused) {
  enum { USED = 1, LISTED };
  Marks states = ir_new_marks(ir);
  Words functions = ir_call_order(ir, ir->scratch, LIST(ir_arg(ir, entry_point, 0))), used = {0}, args = {0};
  ir_each (ir, function, functions) {
    ir_each (ir, block, ir_function(ir, function)->blocks) {
      ir_each_inst (ir, inst, block) {
        /* Follows initializers too: one variable may point at another. */
        for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
          for (Ref arg = ir_arg(ir, inst, i); belongs_in_interface(ir, arg) && !mark_of(states, arg);
               arg = ir_arg(ir, arg, 0)) {
            set_mark(states, arg, USED);
            vec_push(ir->scratch, used, arg);
          }
        }
      }
    }
  }
  vec_push(ir->scratch, args, ir_arg(ir, entry_point, 0));
  for (uint32_t i = 1; i < ir_arg_count(ir, entry_point); i++) {
    Ref listed = ir_arg(ir, entry_point, i);
    if (ir_is_dead(ir, listed) || !belongs_in_interface(ir, listed) || mark_of(states, listed) == LISTED) continue;
    if (!mark_of(states, listed) && !stays_listed(ir, listed, unused)) continue;
    set_mark(states, listed, LISTED);
    vec_push(ir->scratch, args, listed);
  }
  vec_each (Ref, variable, used)
    if (mark_of(states, *variable) == USED) vec_push(ir->scratch, args, *variable);
  ir_rewrite(ir, entry_point, OpEntryPoint, span_of(args), ir_literals(ir, entry_point));
}

void ir_update_interfaces(Ir *ir, UnusedListed unused) {
  if (ir_modes_use_interfaces(ir)) unused = LIST_ALL_UNUSED;
  ir_each (ir, entry_point, ir->entry_points) {
    Scratch scratch = begin_scratch(ir);
    update_interface(ir, entry_point, unused);
    end_scratch(ir, scratch);
  }
}
