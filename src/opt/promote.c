/* Turns local variables into values: builds SSA form.
 *
 * Needs: CFG. Keeps: CFG.
 * A variable that is only loaded and stored, whole or by constant indexes, is seen by nothing else. So each load can
 * take the value of the store that reaches it, or of a join where several do. One walk down the dominator tree finds
 * those, and a join becomes a phi only if something reads it.
 *
 * A variable whose type may not go through a phi is "restricted". Its loads are only noted on the walk, and replaced
 * afterwards where every path brings the same value. */
#include "ir/implications.h"
#include "opt/joins.h"
#include "opt/locals.h"

enum {
  MAX_PATH = 16,
  /* A function's phis may have this many entries, which at most doubles its size. */
  ENTRIES_FOR_A_FUNCTION = 2048,
  ENTRIES_FOR_AN_INSTRUCTION = 2,
};

typedef struct Pair {
  uint32_t subject;
  Content content;
} Pair;

typedef struct Promoter {
  Ir *ir;
  Joins joins;
  bool takes_only_misplaced;
  int64_t room; /* for the entries of new phis */
  Vec(Pair) undo, noted_loads, open_records;
  Map noted; /* from a restricted load to its content */
  Words noted_stores, unfilled;
  uint32_t escaped;
  Marks local_of;
} Promoter;

/* ---- Finding the variables ---- */

/* The constant indexes from a variable down to what a pointer names, and a last index into a vector that is not. */
typedef struct Path {
  uint32_t indexes[MAX_PATH], count;
  Ref lane, type;
  Ref vector_type; /* of what `lane` indexes */
} Path;

static bool find_path(const Ir *ir, Ref pointer, Path *path) {
  Ref chains[MAX_PATH];
  uint32_t depth = 0;
  for (; ir_op(ir, pointer) != OpVariable; pointer = chain_base(ir, pointer)) {
    if (depth == MAX_PATH) return false;
    chains[depth++] = pointer;
  }
  path->count = path->lane = 0;
  path->type = ir_pointee(ir, pointer);
  while (depth--) {
    const Node *chain = ir_node(ir, chains[depth]);
    for (uint32_t i = CHAIN_INDEXES; i < chain->arg_count; i++) {
      uint64_t index = 0;
      uint32_t parts = ir_part_count(ir, path->type);
      /* A vector's run-time index may become any constant as other variables are promoted, and must still lead there.
       */
      if (ir_constant_bits(ir, node_arg(ir, chain, i), &index) && index < parts) {
        if (path->count == MAX_PATH || parts > MAX_PROMOTED_PARTS) return false;
        path->indexes[path->count++] = (uint32_t)index;
      } else {
        /* A physical pointer may leave the vector. */
        if (ir_op(ir, path->type) != OpTypeVector || !ir_has_flag(ir, chain->type, TYPE_LOGICAL_POINTER)) return false;
        path->lane = chain->words[i];
        path->vector_type = path->type;
      }
      path->type = ir_part_type(ir, path->type, (uint32_t)index);
    }
  }
  return true;
}

static bool survey_access(Promoter *promoter, const Node *node, Local *local) {
  const Ir *ir = promoter->ir;
  Ref pointer = node->words[ACCESS_POINTER], type = local->type;
  bool is_whole = true;
  if (pointer != local->variable) {
    Path path;
    if (!find_path(ir, pointer, &path)) return false;
    is_whole = !path.count && !path.lane;
    type = path.type;
  }
  if (!is_simple_access(ir, node, type) || (local->is_restricted && !is_whole)) return false;
  local->accesses++;
  if ((node->op == OpLoad || !is_whole) && local->last_defined_in != node->parent &&
      local->last_read_in != node->parent) {
    link_to(&promoter->joins, &local->reads, ir_block(ir, node->parent)->order);
    local->last_read_in = node->parent;
  }
  if (node->op == OpLoad) return true;
  if (is_whole) local->last_defined_in = node->parent;
  if (local->last_stored_in != node->parent)
    link_to(&promoter->joins, &local->stores, ir_block(ir, node->parent)->order);
  local->last_stored_in = node->parent;
  return true;
}

static bool is_lifetime_marker(uint32_t op) { return op == OpLifetimeStart || op == OpLifetimeStop; }

static void survey(Promoter *promoter, Ref inst) {
  Ir *ir = promoter->ir;
  const Node *node = ir_node(ir, inst);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    uint32_t number = pointer_arg_mark(ir, promoter->local_of, node, i);
    if (!number) continue;
    Local *local = &promoter->joins.locals.items[number];
    if (local->escapes) continue;
    if (i == 0 && (node->op == OpLoad || node->op == OpStore)) {
      local->escapes = !survey_access(promoter, node, local);
    } else if (i == 0 && op_extends_pointer(node->op)) {
      set_mark(promoter->local_of, inst, number);
    } else {
      local->escapes = !is_lifetime_marker(node->op);
    }
    promoter->escaped += local->escapes;
  }
}

static bool find_locals(Promoter *promoter) {
  Ir *ir = promoter->ir;
  promoter->local_of = ir_new_marks(ir);
  vec_reserve(ir->scratch, promoter->joins.locals, 16);
  vec_push(ir->scratch, promoter->joins.locals, (Local){.escapes = true});
  ir_each_local (ir, variable, promoter->joins.function) {
    Ref type = ir_pointee(ir, variable);
    if (!may_take_apart(ir, variable)) continue;
    bool is_restricted = !ir_type_may_pass(ir, type, THROUGH_PHI);
    if (promoter->takes_only_misplaced && (is_restricted || ir_type_may_pass(ir, type, THROUGH_VARIABLE))) continue;
    set_mark(promoter->local_of, variable, promoter->joins.locals.count);
    vec_push(ir->scratch, promoter->joins.locals,
             (Local){variable, type, variable_initializer(ir, variable), .is_restricted = is_restricted});
  }
  if (promoter->joins.locals.count == 1) return false;
  vec_reserve(ir->scratch, promoter->joins.links, 64);
  promoter->joins.links.count = 1;
  ir_each (ir, block, promoter->joins.function->blocks)
    ir_each_inst (ir, inst, block) {
      if (ir_op(ir, inst) == OpCopyMemory) inst = expand_copy(ir, promoter->local_of, inst);
      survey(promoter, inst);
      promoter->room += ir_op(ir, inst) == OpPhi ? -(int64_t)phi_count(ir, inst) : ENTRIES_FOR_AN_INSTRUCTION;
      if (promoter->escaped == promoter->joins.locals.count - 1) return false;
    }
  return true;
}

/* ---- Renaming ---- */

static Ref value_of(Promoter *promoter, const Local *local, Content content) {
  Ir *ir = promoter->ir;
  if (content < JOIN) return content ? ir_resolve(ir, content) : ir_undef(ir, local->type);
  Join *join = &promoter->joins.list.items[content - JOIN];
  if (!join->phi) {
    join->phi = ir_add_phi(ir, join->block, local->type, NONE);
    inherit(ir, join->phi, local->variable, KIN_PART);
    vec_push(ir->scratch, promoter->unfilled, content - JOIN);
  }
  return join->phi;
}

static void record_content(Promoter *promoter, const Local *local, Ref declare, Ref before) {
  Ir *ir = promoter->ir;
  Ref record = ir_derive_record(ir, declare, ShaderDebugValue, local->content < JOIN ? local->content : 0, NONE);
  ir_add_record(ir, before, record);
  if (local->content >= JOIN) vec_push(ir->scratch, promoter->open_records, (Pair){record, local->content});
}

static void assign(Promoter *promoter, Local *local, Content content, Ref before) {
  const Ir *ir = promoter->ir;
  vec_push(ir->scratch, promoter->undo, (Pair){(uint32_t)(local - promoter->joins.locals.items), local->content});
  local->content = content;
  for (uint32_t at = local->declares; at; at = promoter->joins.links.items[promoter->joins.links.items[at].next].next) {
    Link declare = promoter->joins.links.items[at];
    if (ir_dominates(ir, promoter->joins.links.items[declare.next].value, ir_parent(ir, before)))
      record_content(promoter, local, declare.value, before);
  }
}

static void take_declares(Promoter *promoter, Ref inst) {
  Ir *ir = promoter->ir;
  ir_each_record (ir, record, inst) {
    Ref value = ir_arg(ir, record, RECORD_VALUE);
    Local *local = &promoter->joins.locals.items[mark_of(promoter->local_of, value)];
    if (local->escapes || value != local->variable || ir_is_dead(ir, record) ||
        extended_number(ir, record) != ShaderDebugDeclare)
      continue;
    link_to(&promoter->joins, &local->declares, ir_parent(ir, inst));
    link_to(&promoter->joins, &local->declares, record);
    if (local->content) record_content(promoter, local, record, inst);
    ir_remove(ir, record);
  }
}

static void rename_partial_access(Promoter *promoter, Local *local, Ref inst, const Path *path) {
  Ir *ir = promoter->ir;
  Cursor cursor = ir_before(ir, inst);
  Span indexes = {path->indexes, path->count};
  Ref whole = value_of(promoter, local, local->content), vector = whole, model = local->variable;
  if (path->lane && indexes.count)
    vector = emit_like(&cursor, model, KIN_PART, OpCompositeExtract, path->vector_type, LIST(whole), indexes);
  if (ir_op(ir, inst) == OpLoad) {
    if (path->lane) {
      ir_rewrite(ir, inst, OpVectorExtractDynamic, LIST(vector, path->lane), NONE);
    } else {
      ir_rewrite(ir, inst, OpCompositeExtract, LIST(whole), indexes);
    }
    return;
  }
  Ref value = store_value(ir, inst);
  if (path->lane)
    value = emit_like(&cursor, model, KIN_PART, OpVectorInsertDynamic, path->vector_type,
                      LIST(vector, value, path->lane), NONE);
  if (indexes.count)
    value = emit_like(&cursor, model, KIN_PART, OpCompositeInsert, local->type, LIST(value, whole), indexes);
  assign(promoter, local, value, inst);
  ir_remove(ir, inst);
}

static void rename_access(Promoter *promoter, Local *local, Ref inst) {
  Ir *ir = promoter->ir;
  const Node *node = ir_node(ir, inst);
  Path path;
  if (node->words[ACCESS_POINTER] != local->variable && find_path(ir, node->words[ACCESS_POINTER], &path) &&
      (path.count || path.lane)) {
    rename_partial_access(promoter, local, inst, &path);
  } else if (node->op == OpStore) {
    Ref value = node_arg(ir, node, STORE_VALUE);
    Content noted = local->is_restricted ? map_get(&promoter->noted, value) : 0;
    assign(promoter, local, noted && noted < JOIN ? noted : value, inst);
    if (local->is_restricted) {
      vec_push(ir->scratch, promoter->noted_stores, inst);
    } else {
      ir_remove(ir, inst);
    }
  } else if (local->is_restricted) {
    vec_push(ir->scratch, promoter->noted_loads, (Pair){inst, local->content});
    if (local->content) map_put(ir->scratch, &promoter->noted, inst, local->content);
  } else {
    ir_replace(ir, inst, value_of(promoter, local, local->content));
  }
}

static uint32_t pred_number(const Ir *ir, const Block *block, Ref pred) {
  uint32_t low = 0, high = block->pred_count - 1, order = ir_block(ir, pred)->order;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (ir_block(ir, block->preds[middle])->order < order) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void rename_in_block(Promoter *promoter, Ref ref) {
  Ir *ir = promoter->ir;
  const Join *joins = promoter->joins.list.items;
  for (uint32_t at = promoter->joins.first[ir_block(ir, ref)->order]; at; at = joins[at].next_in_block)
    assign(promoter, &promoter->joins.locals.items[joins[at].local], JOIN + at, ir_block(ir, ref)->first);
  for (uint32_t at = ir->has_records ? promoter->joins.first_unread[ir_block(ir, ref)->order] : 0; at;
       at = joins[at].next_in_block)
    assign(promoter, &promoter->joins.locals.items[joins[at].local], JOIN + at, ir_block(ir, ref)->first);
  ir_each_inst (ir, inst, ref) {
    const Node *node = ir_node(ir, inst);
    if (node->records) take_declares(promoter, inst);
    Local *local = &promoter->joins.locals.items[mark_of(promoter->local_of, node_arg(ir, node, ACCESS_POINTER))];
    if (local->escapes) continue;
    if (node->op == OpLoad || node->op == OpStore) {
      rename_access(promoter, local, inst);
    } else if (!local->is_restricted || is_lifetime_marker(node->op)) {
      ir_remove(ir, inst);
    } else {
      vec_push(ir->scratch, promoter->noted_stores, inst);
    }
  }
  Span successors = ir_successors(ir, ref);
  for (uint32_t i = 0; i < successors.count; i++) {
    const Block *successor = ir_block(ir, successors.items[i]);
    uint32_t at = promoter->joins.first[successor->order], number = at ? pred_number(ir, successor, ref) : 0;
    for (; at; at = joins[at].next_in_block)
      joins[at].incoming[number] = promoter->joins.locals.items[joins[at].local].content;
  }
}

static void rename_all(Promoter *promoter) {
  Ir *ir = promoter->ir;
  uint32_t count = ir_block(ir, ir_entry_block(promoter->joins.function))->dominated_count, depth = 0;
  Ref *preorder = arena_array(ir->scratch, Ref, count);
  struct Scope {
    uint32_t end, undo_count;
  } *scopes = arena_array(ir->scratch, struct Scope, count);
  vec_each (Ref, ref, promoter->joins.function->blocks)
    if (ir_block(ir, *ref)->reachable) preorder[ir_block(ir, *ref)->dominator_rank] = *ref;
  vec_reserve(ir->scratch, promoter->undo, 64);
  for (uint32_t rank = 0; rank < count; rank++) {
    for (; depth && scopes[depth - 1].end <= rank; depth--) {
      while (promoter->undo.count > scopes[depth - 1].undo_count) {
        Pair undo = vec_pop(promoter->undo);
        promoter->joins.locals.items[undo.subject].content = undo.content;
      }
    }
    scopes[depth++] = (struct Scope){rank + ir_block(ir, preorder[rank])->dominated_count, promoter->undo.count};
    rename_in_block(promoter, preorder[rank]);
  }
}

static void fill_phis(Promoter *promoter) {
  Ir *ir = promoter->ir;
  Words args = {0};
  while (promoter->unfilled.count) {
    const Join *join = &promoter->joins.list.items[vec_pop(promoter->unfilled)];
    const Block *block = ir_block(ir, join->block);
    args.count = 0;
    for (uint32_t i = 0; i < block->pred_count; i++) {
      bool is_taken = ir_block(ir, block->preds[i])->reachable;
      Ref value =
          is_taken ? value_of(promoter, &promoter->joins.locals.items[join->local], join->incoming[i]) : join->phi;
      words_append(ir->scratch, &args, (Ref[]){value, block->preds[i]}, 2);
    }
    ir_rewrite(ir, join->phi, OpPhi, span_of(args), NONE);
  }
}

/* ---- Restricted variables ---- */

/* 0 if nothing is known to reach the content, and JOIN if several values do. */
static Ref only_value(const Promoter *promoter, Content content) {
  if (content >= JOIN) return promoter->joins.list.items[content - JOIN].only_value;
  Content noted = content ? map_get(&promoter->noted, content) : 0;
  if (noted < JOIN) return ir_resolve(promoter->ir, noted ? noted : content);
  Ref value = promoter->joins.list.items[noted - JOIN].only_value;
  return value == JOIN ? content : value;
}

static void settle_restricted(Promoter *promoter) {
  Ir *ir = promoter->ir;
  for (bool changed = true; changed;) {
    changed = false;
    vec_each (Join, join, promoter->joins.list) {
      if (!join->incoming || !promoter->joins.locals.items[join->local].is_restricted || join->only_value == JOIN)
        continue;
      for (uint32_t i = 0; i < ir_block(ir, join->block)->pred_count && join->only_value != JOIN; i++) {
        Ref value = only_value(promoter, join->incoming[i]);
        if (!value || value == join->only_value) continue;
        join->only_value = join->only_value || value == JOIN || !ir_is_available(ir, value, join->block) ? JOIN : value;
        changed = true;
      }
    }
  }
  vec_each (Pair, load, promoter->noted_loads) {
    Ref value = only_value(promoter, load->content);
    if (value && value != JOIN && ir_resolve(ir, value) != load->subject) {
      ir_replace(ir, load->subject, value);
    } else {
      promoter->joins.locals.items[mark_of(promoter->local_of, load_pointer(ir, load->subject))].keeps_a_load = true;
    }
  }
}

static bool promote_locals(Ir *ir, Function *function, bool takes_only_misplaced) {
  keep_analyses(function, ANALYSIS_CFG);
  Promoter promoter = {ir, {ir, function}, takes_only_misplaced, ENTRIES_FOR_A_FUNCTION};
  if (!find_locals(&promoter)) return false;
  place_joins(&promoter.joins, takes_only_misplaced ? INT32_MAX : MAX(promoter.room, 0));
  rename_all(&promoter);
  fill_phis(&promoter);
  if (promoter.noted_loads.count) settle_restricted(&promoter);
  vec_each (Ref, store, promoter.noted_stores)
    if (!promoter.joins.locals.items[mark_of(promoter.local_of, access_pointer(ir, *store))].keeps_a_load)
      ir_remove(ir, *store);
  vec_each (Pair, open, promoter.open_records) {
    const Join *join = &promoter.joins.list.items[open->content - JOIN];
    ir_set_arg(ir, open->subject, RECORD_VALUE,
               join->only_value && join->only_value != JOIN ? join->only_value : join->phi);
  }
  bool changed = false;
  vec_each (Local, local, promoter.joins.locals) {
    if (local->escapes || local->keeps_a_load) continue;
    ir_remove(ir, local->variable);
    changed = true;
  }
  if (changed) spread_non_uniform(ir, function);
  return changed;
}

bool promote_variables(Ir *ir, Function *function) { return promote_locals(ir, function, false); }
bool promote_misplaced(Ir *ir, Function *function) { return promote_locals(ir, function, true); }
