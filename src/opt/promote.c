/* Builds SSA form: joins at iterated dominance frontiers, then one walk down the dominator tree. A join becomes a phi
 * only if something reads it.
 *
 * A variable whose type may not go through a phi is "restricted". Its loads are only noted on the walk, and replaced
 * afterwards where every path brings the same value. */
#include "opt/locals.h"

/* What a variable holds: 0 for nothing yet, a Ref, or JOIN + the number of a join. */
typedef uint32_t Content;
enum { JOIN = IR_MAX_NODES, MAX_PATH = 16 };

typedef struct Local {
  Ref variable, type;
  Content content;
  uint32_t stores;   /* a list, in Promoter.links, of the blocks that store to it */
  uint32_t declares; /* a list of its DebugDeclare records, each followed by its block */
  Ref last_stored_in, last_defined_in;
  bool escapes, crosses_blocks, is_restricted, keeps_a_load;
} Local;

typedef struct Join {
  uint32_t local, next_in_block;
  Ref block, phi;
  Content *incoming; /* one for each predecessor */
  Ref only_value;    /* for a restricted variable: 0 while nothing is known, and JOIN if there is more than one */
} Join;

typedef struct Link {
  uint32_t value, next;
} Link;

typedef struct Pair {
  uint32_t subject;
  Content content;
} Pair;

typedef struct Promoter {
  Ir *ir;
  Function *function;
  Vec(Local) locals;    /* from 1; a pointer's mark is its local */
  Vec(Link) links;      /* from 1 */
  Vec(Join) joins;      /* from 1 */
  uint32_t *first_join; /* by block order */
  Vec(Pair) undo, noted_loads, open_records;
  Map noted; /* from a restricted load to its content */
  Words noted_stores, unfilled;
  uint32_t escaped;
  Marks local_of;
} Promoter;

static void link_to(Promoter *promoter, uint32_t *list, uint32_t value) {
  vec_push(promoter->ir->scratch, promoter->links, (Link){value, *list});
  *list = promoter->links.count - 1;
}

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
  for (; ir_op(ir, pointer) != OpVariable; pointer = ir_arg(ir, pointer, 0)) {
    if (depth == MAX_PATH) return false;
    chains[depth++] = pointer;
  }
  path->count = path->lane = 0;
  path->type = ir_pointee(ir, pointer);
  while (depth--) {
    const Node *chain = ir_node(ir, chains[depth]);
    for (uint32_t i = 1; i < chain->arg_count; i++) {
      uint64_t index = 0;
      if (ir_constant_bits(ir, node_arg(ir, chain, i), &index)) {
        uint32_t parts = ir_part_count(ir, path->type);
        if (path->count == MAX_PATH || index >= parts || parts > MAX_PROMOTED_PARTS) return false;
        path->indexes[path->count++] = (uint32_t)index;
      } else {
        if (ir_op(ir, path->type) != OpTypeVector) return false;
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
  Ref pointer = node->words[0], type = local->type;
  bool is_whole = true;
  if (pointer != local->variable) {
    Path path;
    if (!find_path(ir, pointer, &path)) return false;
    is_whole = !path.count && !path.lane;
    type = path.type;
  }
  if (!is_simple_access(ir, node, type) || (local->is_restricted && !is_whole)) return false;
  if (node->op == OpLoad || !is_whole) local->crosses_blocks |= local->last_defined_in != node->parent;
  if (node->op == OpLoad) return true;
  if (is_whole) local->last_defined_in = node->parent;
  if (local->last_stored_in != node->parent) link_to(promoter, &local->stores, ir_block(ir, node->parent)->order);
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
    Local *local = &promoter->locals.items[number];
    if (local->escapes) continue;
    if (i == 0 && (node->op == OpLoad || node->op == OpStore)) {
      local->escapes = !survey_access(promoter, node, local);
    } else if (i == 0 && (op_is_access_chain(node->op) || node->op == OpCopyObject)) {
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
  vec_reserve(ir->scratch, promoter->locals, 16);
  vec_push(ir->scratch, promoter->locals, (Local){.escapes = true});
  ir_each_local (ir, variable, promoter->function) {
    Ref type = ir_pointee(ir, variable);
    if (!type || ir_op(ir, variable) != OpVariable ||
        (ir_node(ir, variable)->flags | ir_node(ir, type)->flags) & NODE_VOLATILE)
      continue;
    set_mark(promoter->local_of, variable, promoter->locals.count);
    vec_push(ir->scratch, promoter->locals,
             (Local){variable, type, ir_arg(ir, variable, 0), .is_restricted = !ir_type_allows_phi(ir, type)});
  }
  if (promoter->locals.count == 1) return false;
  vec_reserve(ir->scratch, promoter->links, 64);
  promoter->links.count = 1;
  ir_each (ir, block, promoter->function->blocks)
    ir_each_inst (ir, inst, block) {
      if (ir_op(ir, inst) == OpCopyMemory) inst = expand_copy(ir, promoter->local_of, inst);
      survey(promoter, inst);
      if (promoter->escaped == promoter->locals.count - 1) return false;
    }
  return true;
}

/* ---- Placing joins ---- */

static uint32_t *find_frontiers(Promoter *promoter) {
  const Ir *ir = promoter->ir;
  uint32_t *frontiers = arena_zeroed_array(ir->scratch, uint32_t, promoter->function->blocks.count);
  vec_each (Ref, ref, promoter->function->blocks) {
    const Block *block = ir_block(ir, *ref);
    for (uint32_t i = 0; block->pred_count > 1 && i < block->pred_count; i++) {
      for (Ref runner = block->preds[i]; runner != block->idom && runner && ir_block(ir, runner)->reachable;
           runner = ir_block(ir, runner)->idom) {
        uint32_t *list = &frontiers[ir_block(ir, runner)->order];
        if (*list && promoter->links.items[*list].value == block->order) break;
        link_to(promoter, list, block->order);
      }
    }
  }
  return frontiers;
}

static void place_joins(Promoter *promoter) {
  Ir *ir = promoter->ir;
  const Words *blocks = &promoter->function->blocks;
  promoter->first_join = arena_zeroed_array(ir->scratch, uint32_t, blocks->count);
  vec_push(ir->scratch, promoter->joins, (Join){0});
  if (blocks->count == 1) return;
  uint32_t *frontiers = find_frontiers(promoter);
  Words work = {0};
  for (uint32_t number = 1; number < promoter->locals.count; number++) {
    const Local *local = &promoter->locals.items[number];
    /* A debugger must learn of every join, read or not. */
    if (local->escapes || (!local->crosses_blocks && !ir->has_records)) continue;
    for (uint32_t at = local->stores; at; at = promoter->links.items[at].next)
      vec_push(ir->scratch, work, promoter->links.items[at].value);
    while (work.count) {
      for (uint32_t at = frontiers[vec_pop(work)]; at; at = promoter->links.items[at].next) {
        uint32_t order = promoter->links.items[at].value, *first = &promoter->first_join[order];
        if (promoter->joins.items[*first].local == number) continue;
        Ref block = blocks->items[order];
        Content *incoming = arena_zeroed_array(ir->scratch, Content, ir_block(ir, block)->pred_count);
        vec_push(ir->scratch, promoter->joins, (Join){number, *first, block, 0, incoming, 0});
        *first = promoter->joins.count - 1;
        vec_push(ir->scratch, work, order);
      }
    }
  }
}

/* ---- Renaming ---- */

static Ref value_of(Promoter *promoter, const Local *local, Content content) {
  Ir *ir = promoter->ir;
  if (content < JOIN) return content ? ir_resolve(ir, content) : ir_undef(ir, local->type);
  Join *join = &promoter->joins.items[content - JOIN];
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
  vec_push(ir->scratch, promoter->undo, (Pair){(uint32_t)(local - promoter->locals.items), local->content});
  local->content = content;
  for (uint32_t at = local->declares; at; at = promoter->links.items[promoter->links.items[at].next].next) {
    Link declare = promoter->links.items[at];
    if (ir_dominates(ir, promoter->links.items[declare.next].value, ir_parent(ir, before)))
      record_content(promoter, local, declare.value, before);
  }
}

static void take_declares(Promoter *promoter, Ref inst) {
  Ir *ir = promoter->ir;
  ir_each_record (ir, record, inst) {
    Ref value = ir_arg(ir, record, RECORD_VALUE);
    Local *local = &promoter->locals.items[mark_of(promoter->local_of, value)];
    if (local->escapes || value != local->variable || ir_is_dead(ir, record) ||
        ir_literal(ir, record, 0) != ShaderDebugDeclare)
      continue;
    link_to(promoter, &local->declares, ir_parent(ir, inst));
    link_to(promoter, &local->declares, record);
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
  Ref value = ir_arg(ir, inst, 1);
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
  if (node->words[0] != local->variable && find_path(ir, node->words[0], &path) && (path.count || path.lane)) {
    rename_partial_access(promoter, local, inst, &path);
  } else if (node->op == OpStore) {
    Ref value = node_arg(ir, node, 1);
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
  const Join *joins = promoter->joins.items;
  for (uint32_t at = promoter->first_join[ir_block(ir, ref)->order]; at; at = joins[at].next_in_block)
    assign(promoter, &promoter->locals.items[joins[at].local], JOIN + at, ir_block(ir, ref)->first);
  ir_each_inst (ir, inst, ref) {
    const Node *node = ir_node(ir, inst);
    if (node->records) take_declares(promoter, inst);
    Local *local = &promoter->locals.items[mark_of(promoter->local_of, node_arg(ir, node, 0))];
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
    uint32_t at = promoter->first_join[successor->order], number = at ? pred_number(ir, successor, ref) : 0;
    for (; at; at = joins[at].next_in_block)
      joins[at].incoming[number] = promoter->locals.items[joins[at].local].content;
  }
}

static void rename_all(Promoter *promoter) {
  Ir *ir = promoter->ir;
  uint32_t count = ir_block(ir, ir_entry_block(promoter->function))->dominated_count, depth = 0;
  Ref *preorder = arena_array(ir->scratch, Ref, count);
  struct Scope {
    uint32_t end, undo_count;
  } *scopes = arena_array(ir->scratch, struct Scope, count);
  vec_each (Ref, ref, promoter->function->blocks)
    if (ir_block(ir, *ref)->reachable) preorder[ir_block(ir, *ref)->dominator_rank] = *ref;
  vec_reserve(ir->scratch, promoter->undo, 64);
  for (uint32_t rank = 0; rank < count; rank++) {
    for (; depth && scopes[depth - 1].end <= rank; depth--) {
      while (promoter->undo.count > scopes[depth - 1].undo_count) {
        Pair undo = vec_pop(promoter->undo);
        promoter->locals.items[undo.subject].content = undo.content;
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
    const Join *join = &promoter->joins.items[vec_pop(promoter->unfilled)];
    const Block *block = ir_block(ir, join->block);
    args.count = 0;
    for (uint32_t i = 0; i < block->pred_count; i++) {
      bool is_taken = ir_block(ir, block->preds[i])->reachable;
      Ref value = is_taken ? value_of(promoter, &promoter->locals.items[join->local], join->incoming[i]) : join->phi;
      words_append(ir->scratch, &args, (Ref[]){value, block->preds[i]}, 2);
    }
    ir_rewrite(ir, join->phi, OpPhi, span_of(args), NONE);
  }
}

/* ---- Restricted variables ---- */

/* 0 if nothing is known to reach the content, and JOIN if several values do. */
static Ref only_value(const Promoter *promoter, Content content) {
  if (content >= JOIN) return promoter->joins.items[content - JOIN].only_value;
  Content noted = content ? map_get(&promoter->noted, content) : 0;
  if (noted < JOIN) return ir_resolve(promoter->ir, noted ? noted : content);
  Ref value = promoter->joins.items[noted - JOIN].only_value;
  return value == JOIN ? content : value;
}

static void settle_restricted(Promoter *promoter) {
  Ir *ir = promoter->ir;
  for (bool changed = true; changed;) {
    changed = false;
    vec_each (Join, join, promoter->joins) {
      if (!promoter->locals.items[join->local].is_restricted || join->only_value == JOIN) continue;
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
      promoter->locals.items[mark_of(promoter->local_of, ir_arg(ir, load->subject, 0))].keeps_a_load = true;
    }
  }
}

bool promote_variables(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Promoter promoter = {ir, function};
  if (!find_locals(&promoter)) return false;
  place_joins(&promoter);
  rename_all(&promoter);
  fill_phis(&promoter);
  if (promoter.noted_loads.count) settle_restricted(&promoter);
  vec_each (Ref, store, promoter.noted_stores)
    if (!promoter.locals.items[mark_of(promoter.local_of, ir_arg(ir, *store, 0))].keeps_a_load) ir_remove(ir, *store);
  vec_each (Pair, open, promoter.open_records) {
    const Join *join = &promoter.joins.items[open->content - JOIN];
    ir_set_arg(ir, open->subject, RECORD_VALUE,
               join->only_value && join->only_value != JOIN ? join->only_value : join->phi);
  }
  bool changed = false;
  vec_each (Local, local, promoter.locals) {
    if (local->escapes || local->keeps_a_load) continue;
    ir_remove(ir, local->variable);
    changed = true;
  }
  return changed;
}
