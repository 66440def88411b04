/* Copies a template's code into a variant, as far as it can run.
 *
 * Blocks are taken in their order, but only those that a live edge leads to, so a dead block is never looked at. An
 * instruction whose operands are known is folded instead of copied, and that decides branches. A block with one live
 * way in is appended to the one before it, so a feature that is switched off leaves nothing behind. What is left is an
 * ordinary module, and small: the passes do the rest. */
#include "analysis/floats.h"
#include "eval/lanes.h"
#include "ir/module.h"
#include "opt/fold.h"
#include "opt/passes.h"
#include "prepare/template.h"

enum { PAGE_NODES = 256 };

/* Marks a note that holds a value's bits. Most conditions are needed as nothing more, and so never get a node. */
#define NOTED_BITS (UINT64_C(1) << 32)

/* A block of the template that a live edge or a live header names. */
typedef struct Visit {
  Ref block;
  Ref label;        /* of the variant's block that holds its code; 0 while it has not been copied */
  Ref only_target;  /* where it goes, if that is decided */
  uint32_t edges;   /* the live ones that lead to it, back edges aside */
  uint32_t from;    /* the visit that the last of those comes from */
  bool is_named;    /* by a header that stays one */
  bool is_header;   /* stays one */
  bool is_extended; /* its only target was appended to it */
} Visit;

/* An instruction of the template, and its copy, whose operands are filled in at the function's end. */
typedef struct Unfinished {
  Ref original, copy;
} Unfinished;

typedef struct Copier {
  Ir *ir;
  const Ir *code;
  const Template *source;
  FloatControls controls;
  /* For a value of the template, what stands for it; for a block, its visit; for a function, whether it is wanted. A
   * page is made when it is first set, since most of a large template is never touched. */
  uint64_t **pages;
  Map places;
  Words functions; /* that are wanted */
  Function *function;
  Vec(Visit) visits; /* from 1 */
  Words due;         /* a heap of visits, the first in order on top */
  Vec(Unfinished) phis, records;
  Words entries;
} Copier;

static uint64_t whole_note(const Copier *copier, Ref original) {
  const uint64_t *page = copier->pages[original / PAGE_NODES];
  return page ? page[original % PAGE_NODES] : 0;
}

static uint32_t noted(const Copier *copier, Ref original) { return (uint32_t)whole_note(copier, original); }

static uint32_t note_for(Copier *copier, Ref original, uint64_t value) {
  uint64_t **page = &copier->pages[original / PAGE_NODES];
  if (!*page) *page = arena_zeroed_array(copier->ir->scratch, uint64_t, PAGE_NODES);
  (*page)[original % PAGE_NODES] = value;
  return (uint32_t)value;
}

/* ---- Values ---- */

static Ref copy_node(Copier *copier, Ref original);

static void want_function(Copier *copier, Ref function) {
  if (noted(copier, function)) return;
  note_for(copier, function, true);
  vec_push(copier->ir->scratch, copier->functions, function);
}

/* 0 for an instruction that has not been copied. It recurses only through a plain constant's parts. */
static Ref counterpart(Copier *copier, Ref original) {
  Ir *ir = copier->ir;
  Ref found = copier->source->in_frame[original];
  if (found) return ir_resolve(ir, found);
  uint64_t note = whole_note(copier, original);
  found = (Ref)note;
  if (note & NOTED_BITS) return ir_constant(ir, counterpart(copier, ir_type(copier->code, original)), found);

  if (found || !original || ir_parent(copier->code, original)) return found;
  found = copy_node(copier, original);
  if (!ir_has_flag(copier->code, original, NODE_INTERNED)) return note_for(copier, original, found); /* a line */
  return note_for(copier, original,
                  ir_intern(ir, ir_op(ir, found), ir_type(ir, found), ir_args(ir, found), ir_literals(ir, found)));
}

static Ref copy_node(Copier *copier, Ref original) {
  Ir *ir = copier->ir;
  const Node *node = ir_node(copier->code, original);
  Ref copy =
      ir_make(ir, node->op, counterpart(copier, node->type), (Span){node->words, node->arg_count}, node_literals(node));
  for (uint32_t i = 0; i < node->arg_count; i++) ir_set_arg(ir, copy, i, counterpart(copier, node->words[i]));
  return copy;
}

static inline bool known_bits(Copier *copier, Ref original, uint64_t *bits) {
  uint64_t note = whole_note(copier, original);
  *bits = (uint32_t)note;
  if (note & NOTED_BITS) return true;
  if (!ir_constant_bits(copier->code, original, bits) &&
      !ir_constant_bits(copier->ir, counterpart(copier, original), bits))
    return false;
  if (copier->source->settled_widths[original] && !ir_parent(copier->code, original))
    note_for(copier, original, NOTED_BITS | *bits);
  return true;
}

/* Returns false where an operand is not known after all, or the result is undefined. */
static bool compute_settled(Copier *copier, Ref inst) {
  const uint8_t *widths = copier->source->settled_widths;
  const Node *node = ir_node(copier->code, inst);
  Lane lane = {.width = widths[inst]};
  for (uint32_t i = 0; i < node->arg_count; i++) {
    lane.widths[i] = widths[node->words[i]];
    if (!known_bits(copier, node->words[i], &lane.in[i])) return false;
  }
  uint64_t bits = eval_integer_lane(node->op, &lane) & low_bits(lane.width);
  if (!lane.undefined) note_for(copier, inst, NOTED_BITS | bits);
  return !lane.undefined;
}

static uint32_t copy_place(Copier *copier, Ref original) {
  uint32_t number = ir_node(copier->code, original)->place, known = number ? map_get(&copier->places, number) : 0;
  if (known || !number) return known;
  Place place = ir_place(copier->code, original), copy;
  copy.line = counterpart(copier, place.line);
  copy.debug_line = counterpart(copier, place.debug_line);
  copy.scope = counterpart(copier, place.scope);
  copy.inlined_at = counterpart(copier, place.inlined_at);
  known = ir_add_place(copier->ir, copy);
  map_put(copier->ir->scratch, &copier->places, number, known);
  return known;
}

/* All that a node has besides its operands. */
static void copy_riders(Copier *copier, Ref copy, Ref original) {
  const Node *from = ir_node(copier->code, original);
  Node *node = ir_node(copier->ir, copy);
  node->flags |= from->flags & (NODE_DECORATION_FLAGS | RECORD_GIVEN);
  node->run_time_args = from->run_time_args;
  node->place = copy_place(copier, original);
  ir_each_attribute (copier->code, each, original) ir_attach(copier->ir, copy, copy_node(copier, each));
}

static void copy_records(Copier *copier, Ref inst, Ref label) {
  ir_each_record (copier->code, record, inst) {
    Ref copy = copy_node(copier, record);
    copy_riders(copier, copy, record);
    ir_add_record(copier->ir, label, copy);
    vec_push(copier->ir->scratch, copier->records, (Unfinished){record, copy});
  }
}

static void copy_inst(Copier *copier, Ref inst, const Cursor *cursor) {
  if (copier->source->settled_widths[inst] && compute_settled(copier, inst)) return;
  Ir *ir = copier->ir;
  Ref copy = copy_node(copier, inst);
  copy_riders(copier, copy, inst);
  Node *node = ir_node(ir, copy);
  Ref constant = node->type ? fold_constants(ir, copier->controls, copy) : 0;
  note_for(copier, inst, constant ? constant : copy);
  if (constant) return;
  /* Its two types may have merged. */
  if (node->op == OpCopyLogical && ir_type(ir, unary_operand(ir, copy)) == node->type) node->op = OpCopyObject;
  ir_insert(cursor, copy);
  for (uint32_t i = 0; op_may_name_function(node->op) && i < node->arg_count; i++)
    if (ir_op(ir, node->words[i]) == OpFunction) want_function(copier, ir_arg(copier->code, inst, i));
}

/* ---- Blocks ---- */

static uint32_t visit_for(Copier *copier, Ref block) {
  if (noted(copier, block)) return noted(copier, block);
  vec_push(copier->ir->scratch, copier->visits, (Visit){block});
  return note_for(copier, block, copier->visits.count - 1);
}

static uint32_t order_in_heap(const Copier *copier, uint32_t at) {
  return ir_block(copier->code, copier->visits.items[copier->due.items[at]].block)->order;
}

static void swap_in_heap(Copier *copier, uint32_t a, uint32_t b) {
  uint32_t held = copier->due.items[a];
  copier->due.items[a] = copier->due.items[b];
  copier->due.items[b] = held;
}

static void push_due(Copier *copier, uint32_t visit) {
  vec_push(copier->ir->scratch, copier->due, visit);
  for (uint32_t at = copier->due.count - 1; at && order_in_heap(copier, at) < order_in_heap(copier, (at - 1) / 2);
       at = (at - 1) / 2)
    swap_in_heap(copier, at, (at - 1) / 2);
}

static uint32_t pop_due(Copier *copier) {
  swap_in_heap(copier, 0, copier->due.count - 1);
  uint32_t first = vec_pop(copier->due);
  for (uint32_t at = 0, child; (child = 2 * at + 1) < copier->due.count; at = child) {
    child += child + 1 < copier->due.count && order_in_heap(copier, child + 1) < order_in_heap(copier, child);
    if (order_in_heap(copier, at) < order_in_heap(copier, child)) break;
    swap_in_heap(copier, at, child);
  }
  return first;
}

static void take_live_edge(Copier *copier, uint32_t from, Ref target) {
  uint32_t number = visit_for(copier, target);
  Visit *visit = &copier->visits.items[number];
  if (visit->label || visit->from == from) return;
  visit->from = from;
  if (!visit->edges++) push_due(copier, number);
}

/* Whether nothing in the selection leaves for its merge block early, so that it needs no header once it is decided. */
static bool ends_plainly(const Ir *code, Ref header) {
  const Block *merge = ir_block(code, ir_block(code, header)->merge);
  if (ir_op(code, ir_terminator(code, header)) != OpBranchConditional || ir_is_loop(code, header)) return false;
  for (uint32_t i = 0; i < merge->pred_count; i++) {
    const Block *pred = ir_block(code, merge->preds[i]);
    if (merge->preds[i] == header || pred->order >= merge->order) continue;
    if (pred->header != header || pred->merge || ir_op(code, pred->last) != OpBranch) return false;
  }
  return true;
}

/* A loop keeps its back edge for as long as it is one. */
static Ref decide_branch(Copier *copier, Ref block) {
  const Ir *code = copier->code;
  Ref branch = ir_terminator(code, block), loop = ir_block(code, block)->loop;
  if (ir_op(code, branch) == OpBranch) return jump_target(code, branch);
  uint64_t bits;
  if (!op_has(ir_op(code, branch), OP_CHOOSES) || !known_bits(copier, branch_selector(code, branch), &bits)) return 0;
  Ref target = ir_target_for_bits(code, branch, bits);
  return loop && target != loop && ir_loop_latch(code, loop) == block ? 0 : target;
}

static void follow_edges(Copier *copier, uint32_t number) {
  const Ir *code = copier->code;
  Ref label = copier->visits.items[number].block, only_target = decide_branch(copier, label);
  const Block *block = ir_block(code, label);
  bool is_header = block->merge && !(only_target && ends_plainly(code, label));
  copier->visits.items[number].only_target = only_target;
  copier->visits.items[number].is_header = is_header;
  Ref named[] = {block->merge, block->continue_target};
  for (size_t i = 0; is_header && i < COUNT_OF(named) && named[i]; i++) {
    uint32_t visit = visit_for(copier, named[i]);
    copier->visits.items[visit].is_named = true;
  }
  Span targets = only_target ? (Span){&only_target, 1} : ir_successors(code, label);
  for (uint32_t i = 0; i < targets.count; i++) take_live_edge(copier, number, targets.items[i]);
}

static void copy_block(Copier *copier, uint32_t number) {
  Ir *ir = copier->ir;
  const Ir *code = copier->code;
  Visit *visit = &copier->visits.items[number], *from = &copier->visits.items[visit->from];
  bool has_one_way_in = visit->edges == 1 && !ir_is_loop(code, visit->block);
  from->is_extended |= has_one_way_in && from->only_target && !from->is_header && !visit->is_named;
  visit->label = from->is_extended ? from->label : ir_add_block(ir, copier->function);
  Cursor cursor = ir_at_end(ir, visit->label);
  ir_each_inst (code, inst, visit->block) {
    if (ir_node(code, inst)->records) copy_records(copier, inst, visit->label);
    if (inst == ir_terminator(code, visit->block)) break;
    if (ir_op(code, inst) != OpPhi) {
      copy_inst(copier, inst, &cursor);
    } else if (has_one_way_in) {
      Ref value = note_for(copier, inst, counterpart(copier, ir_phi_value(code, inst, from->block)));
      ir_pass_non_uniform(ir, ir_node(code, inst), value);
    } else {
      Ref phi = note_for(copier, inst, ir_emit(&cursor, OpPhi, counterpart(copier, ir_type(code, inst)), NONE, NONE));
      copy_riders(copier, phi, inst);
      vec_push(ir->scratch, copier->phis, (Unfinished){inst, phi});
    }
  }
  follow_edges(copier, number);
}

/* A merge block or a continue target that nothing leads to is left empty. */
static Ref label_of(Copier *copier, Ref block) {
  Visit *visit = &copier->visits.items[noted(copier, block)];
  if (block && !visit->label) visit->label = ir_add_dead_end(copier->ir, copier->function);
  return visit->label;
}

static void end_block(Copier *copier, Visit visit) {
  Ir *ir = copier->ir;
  const Ir *code = copier->code;
  const Block *block = ir_block(code, visit.block);
  const Node *node = ir_node(code, block->last);
  Span args = visit.only_target ? (Span){&visit.only_target, 1} : ir_args(code, block->last);
  Cursor cursor = {ir, visit.label, 0, copy_place(copier, block->last)};
  Ref branch = ir_emit(&cursor, visit.only_target ? OpBranch : node->op, 0, args,
                       visit.only_target ? NONE : node_literals(node));
  for (uint32_t i = 0; i < args.count; i++)
    ir_set_arg(ir, branch, i, (ir_op(code, args.items[i]) == OpLabel ? label_of : counterpart)(copier, args.items[i]));
  if (!visit.is_header) return;
  Block *header = ir_block(ir, visit.label);
  header->merge = label_of(copier, block->merge);
  header->continue_target = label_of(copier, block->continue_target);
  header->control = block->control;
}

static void fill_phi(Copier *copier, Unfinished phi) {
  const Ir *code = copier->code;
  copier->entries.count = 0;
  for (uint32_t i = 0; i < phi_count(code, phi.original); i++) {
    Visit pred = copier->visits.items[noted(copier, phi_pred_at(code, phi.original, i))];
    if (!pred.edges || (pred.only_target && pred.only_target != ir_parent(code, phi.original))) continue;
    Ref entry[] = {counterpart(copier, phi_value_at(code, phi.original, i)), pred.label};
    words_append(copier->ir->scratch, &copier->entries, entry, 2);
  }
  ir_rewrite(copier->ir, phi.copy, OpPhi, span_of(copier->entries), NONE);
}

static void copy_function(Copier *copier, const Function *original) {
  Ir *ir = copier->ir;
  copier->function = ir_function(ir, counterpart(copier, original->ref));
  copier->visits.count = copier->phis.count = copier->records.count = 0;
  vec_push(ir->scratch, copier->visits, (Visit){0});
  uint32_t entry = visit_for(copier, ir_entry_block(original));
  copier->visits.items[entry].edges = 1;
  for (push_due(copier, entry); copier->due.count;) copy_block(copier, pop_due(copier));
  vec_each (Visit, visit, copier->visits)
    if (visit->edges && !visit->is_extended) end_block(copier, *visit);
  vec_each (Unfinished, phi, copier->phis) fill_phi(copier, *phi);
  vec_each (Unfinished, record, copier->records)
    ir_set_arg(ir, record->copy, RECORD_VALUE,
               counterpart(copier, ir_arg(copier->code, record->original, RECORD_VALUE)));
  if (original->definition) {
    copier->function->definition = copy_node(copier, original->definition);
    copy_riders(copier, copier->function->definition, original->definition);
  }
  run_on(ir, copier->function, tidy_cfg);
}

Ir *begin_variant(Job *job, const Template *source) {
  const Ir *code = source->code;
  Arena *arena = job_new_arena(job);
  Ir *ir = ir_create(job, code->node_count);
  ir_read(ir, index_read(job, arena, source->frame.items, source->frame.count, 0));
  arena_clear(arena);
  ir->has_scopes = code->has_scopes;
  ir->has_non_uniform = code->has_non_uniform;
  ir->had_opaque_choice = code->had_opaque_choice;
  ir->had_undef = code->had_undef;
  return ir;
}

void fill_variant(Ir *ir, const Template *source) {
  const Ir *code = source->code;
  Scratch scratch = begin_scratch(ir);
  Copier copier = {ir, code, source, float_controls(ir),
                   arena_zeroed_array(ir->scratch, uint64_t *, code->node_count / PAGE_NODES + 1)};
  vec_each (Ref, root, source->roots) want_function(&copier, *root);
  for (uint32_t i = 0; i < copier.functions.count; i++) {
    const Function *function = ir_function(code, copier.functions.items[i]);
    if (function->blocks.count) copy_function(&copier, function);
  }
  ir_each (code, function, code->functions)
    if (!noted(&copier, function)) ir_remove(ir, counterpart(&copier, function));
  end_scratch(ir, scratch);
}
