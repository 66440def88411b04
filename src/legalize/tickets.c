/* Makes local variables hold tickets in place of handles. Each becomes one variable of the same shape for every word of
 * a ticket; the first holds the candidate's number, and also whatever in the variable was no handle.
 *
 * Needs the form that spill.c leaves. A candidate is the recipe of a handle: the instructions that derive it from a
 * descriptor, with each run-time index replaced by a word of the ticket. Descriptors do not change while a shader runs,
 * so the recipe gives the same handle wherever it is followed. */
#include "analysis/memory.h"
#include "legalize/choice.h"
#include "opt/gpu.h"

typedef struct Cell {
  Ref variable;
  Words accesses; /* loads and stores */
  Words chains;
  Words copied_to; /* the cells that get a handle straight from this one */
  bool must_wait;
} Cell;

typedef struct Issuer {
  Ir *ir;
  Function *function;
  Handles handles;
  Candidates *candidates;
  Vec(Cell) cells;
  Map cell_of;        /* from a variable, or a pointer into it, to its cell's number from 1 */
  Words slot_types;   /* the first is that of the candidate's number */
  Map recipes;        /* from a hash of the contents */
  Map numbers;        /* from a candidate's type and recipe */
  Map lowered_types;  /* from a type and that of a slot */
  Map ticket_of;      /* from a store and a handle that it may store to its ticket's number from 1 */
  Vec(Words) tickets; /* a word for each slot, or 0 where the candidate does not use it */
  Marks first_counterpart;
} Issuer;

static Cell *cell_of(const Issuer *issuer, Ref pointer) {
  uint32_t number = map_get(&issuer->cell_of, pointer);
  return number ? &issuer->cells.items[number - 1] : NULL;
}

/* ---- Which variables are ready ---- */

static bool is_fixed(const Ir *ir, Ref value) { return !ir_is_in_block(ir, value) || ir_op(ir, value) == OpVariable; }

/* Whether the handle can be made anew anywhere, given its indexes. */
static bool is_known(const Issuer *issuer, Ref value, uint32_t *budget) {
  const Ir *ir = issuer->ir;
  if (is_fixed(ir, value)) return true;
  if (!*budget || !derives_handle(&issuer->handles, value)) return false;
  --*budget;
  for (uint32_t i = 0; i < ir_arg_count(ir, value); i++) {
    Ref arg = ir_arg(ir, value, i);
    bool is_index = ir_type_allows_constant(ir, ir_type(ir, arg));
    if (!is_index && !is_known(issuer, arg, budget)) return false;
  }
  return true;
}

static Cell *source_cell(const Issuer *issuer, Ref value) {
  return ir_op(issuer->ir, value) == OpLoad ? cell_of(issuer, load_pointer(issuer->ir, value)) : NULL;
}

/* The handles that a store may store: its value, or the two sides of a select that has been spilled. */
static Span stored_handles(const Issuer *issuer, Ref store) {
  const Ir *ir = issuer->ir;
  Ref value = store_value(ir, store);
  if (ir_op(ir, value) == OpSelect && is_handle(&issuer->handles, ir_type(ir, value)))
    return span_from(ir_args(ir, value), SELECT_IF_TRUE);
  return (Span){ir_args(ir, store).items + STORE_VALUE, 1};
}

static void note_access(Issuer *issuer, Cell *cell, Ref access) {
  Ir *ir = issuer->ir;
  Ref type = ir_pointee(ir, access_pointer(ir, access));
  vec_push(ir->scratch, cell->accesses, access);
  if (!holds_handle(&issuer->handles, type)) return;
  cell->must_wait |= !is_handle(&issuer->handles, type);
  Span handles = ir_op(ir, access) == OpStore ? stored_handles(issuer, access) : NONE;
  for (uint32_t i = 0; i < handles.count; i++) {
    Cell *source = source_cell(issuer, handles.items[i]);
    uint32_t budget = MAX_HANDLE_DEPTH;
    if (source) {
      vec_push(ir->scratch, source->copied_to, (uint32_t)(cell - issuer->cells.items));
    } else {
      cell->must_wait |= !is_known(issuer, handles.items[i], &budget);
    }
  }
}

static void note_inst(Issuer *issuer, Ref inst) {
  Ir *ir = issuer->ir;
  uint32_t op = ir_op(ir, inst);
  if (op == OpVariable && holds_handle(&issuer->handles, ir_pointee(ir, inst))) {
    vec_push(ir->scratch, issuer->cells, (Cell){.variable = inst});
    map_put(ir->scratch, &issuer->cell_of, inst, issuer->cells.count);
  }
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Cell *cell = cell_of(issuer, ir_arg(ir, inst, i));
    if (!cell) continue;
    if (i == CHAIN_BASE && (op_is_access_chain(op) || op == OpCopyObject)) {
      vec_push(ir->scratch, cell->chains, inst);
      map_put(ir->scratch, &issuer->cell_of, inst, map_get(&issuer->cell_of, cell->variable));
    } else if (i == ACCESS_POINTER && (op == OpLoad || op == OpStore)) {
      note_access(issuer, cell, inst);
    } else {
      cell->must_wait = true;
    }
  }
}

static void spread_waiting(Issuer *issuer) {
  Words stack = {0};
  for (uint32_t i = 0; i < issuer->cells.count; i++)
    if (issuer->cells.items[i].must_wait) vec_push(issuer->ir->scratch, stack, i);
  while (stack.count) {
    Words targets = issuer->cells.items[vec_pop(stack)].copied_to;
    vec_each (uint32_t, target, targets) {
      if (!issuer->cells.items[*target].must_wait) vec_push(issuer->ir->scratch, stack, *target);
      issuer->cells.items[*target].must_wait = true;
    }
  }
}

/* ---- Candidates ---- */

/* The making of one ticket. */
typedef struct Maker {
  Issuer *issuer;
  Ref variable;
  Cursor cursor;
  Words words;
  Map pinned; /* from an index to the constant that it is taken to be */
  Ref unpinned, unpinned_chain;
  uint32_t unpinned_length; /* of the array that it indexes; 0 if that is unknown */
  uint32_t copies;
} Maker;

/* A pointer that stands for a buffer, as one from a heap does, bears these in place of a variable. */
static const uint16_t memory_qualifiers[] = {DecorationCoherent,    DecorationVolatile, DecorationNonWritable,
                                             DecorationNonReadable, DecorationRestrict, DecorationAliased};

static uint32_t qualifiers_of(const Ir *ir, Ref value) {
  uint32_t qualifiers = 0;
  for (uint32_t bit = 0; bit < COUNT_OF(memory_qualifiers); bit++)
    qualifiers |= (uint32_t)ir_has_decoration(ir, value, memory_qualifiers[bit]) << bit;
  return qualifiers;
}

/* One instruction of a recipe. */
typedef struct RecipeStep {
  uint32_t op;
  Ref type;
  Span args, literals;
  uint32_t flags;
  uint32_t qualifiers; /* a bit for each of memory_qualifiers */
} RecipeStep;

static bool same_step(const Ir *ir, Ref node, const RecipeStep *step) {
  return ir_op(ir, node) == step->op && ir_type(ir, node) == step->type &&
         (ir_node(ir, node)->flags & KIN_VALUE) == step->flags && qualifiers_of(ir, node) == step->qualifiers &&
         span_equal(ir_args(ir, node), step->args) && span_equal(ir_literals(ir, node), step->literals);
}

static Ref intern_step(Issuer *issuer, RecipeStep step) {
  Ir *ir = issuer->ir;
  uint64_t key = hash_words(map_key(step.op, step.type), step.args.items, step.args.count);
  key = hash_words(key, step.literals.items, step.literals.count);
  Ref node;
  while ((node = map_get(&issuer->recipes, key)) && !same_step(ir, node, &step)) key++;
  if (node) return node;
  node = ir_make(ir, step.op, step.type, step.args, step.literals);
  ir_node(ir, node)->flags = step.flags;
  for (uint32_t bit = 0; bit < COUNT_OF(memory_qualifiers); bit++)
    if (step.qualifiers >> bit & 1) ir_decorate(ir, node, memory_qualifiers[bit], NONE);
  map_put(ir->scratch, &issuer->recipes, key, node);
  return node;
}

/* Puts the value in the first free slot of its type. Candidates that differ in `identity` are never merged. */
static Ref carry(Maker *maker, Ref value, Ref identity) {
  Issuer *issuer = maker->issuer;
  Ir *ir = issuer->ir;
  Ref type = ir_type(ir, value);
  uint32_t slot = 1;
  for (; slot < issuer->slot_types.count; slot++) {
    Ref held = slot < maker->words.count ? maker->words.items[slot] : 0;
    if (issuer->slot_types.items[slot] == type && !held) break;
  }
  if (slot == issuer->slot_types.count) vec_push(ir->scratch, issuer->slot_types, type);
  while (maker->words.count <= slot) vec_push(ir->scratch, maker->words, 0);
  maker->words.items[slot] = value;
  return intern_step(issuer, (RecipeStep){OP_SLOT, type, NONE, LIST(slot, identity)});
}

/* In a heap, or with the capability, all elements of an array are one candidate. Otherwise each case of a switch must
 * have an index that all invocations share, so different indexes stay apart, and one that a loop varies is pinned to
 * each element in turn: invocations may come from different trips. */
static Ref uniform_index(Maker *maker, Ref chain, uint32_t at, uint32_t *flags) {
  Ir *ir = maker->issuer->ir;
  Ref index = ir_arg(ir, chain, at);
  if (points_into_heap(ir, chain)) return carry(maker, emit_as_uint(&maker->cursor, index), 0);
  uint32_t capability = non_uniform_capability(ir, chain);
  if (capability && ir_has_capability(ir, capability)) {
    *flags |= NODE_NON_UNIFORM;
    ir->has_non_uniform = true;
    return carry(maker, emit_as_uint(&maker->cursor, index), 0);
  }
  if (is_fixed(ir, index)) return index;
  Ref pinned = map_get(&maker->pinned, index);
  if (ir_is_constant(ir, pinned)) return pinned;
  if (ir_block(ir, ir_parent(ir, index))->loop && !ir_has_flag(ir, chain, NODE_NON_UNIFORM)) {
    maker->unpinned = index;
    maker->unpinned_chain = chain;
    maker->unpinned_length = ir_part_count(ir, array_indexed_at(ir, chain, at));
  }
  return carry(maker, index, index);
}

/* is_known has bounded the depth. */
static Ref recipe_of(Maker *maker, Ref value) {
  Ir *ir = maker->issuer->ir;
  const Node *node = ir_node(ir, value);
  if (is_local_variable(ir, value)) ir_emit(&maker->cursor, OP_KEEP, 0, LIST(value), NONE);
  if (is_fixed(ir, value)) return value;
  if (ir_type_allows_constant(ir, node->type)) return carry(maker, value, 0);
  if (node->op == OpCopyObject && !(node->flags & NODE_NON_UNIFORM)) return recipe_of(maker, unary_operand(ir, value));
  uint32_t flags = node->flags & KIN_VALUE;
  Ref *args = arena_array(ir->scratch, Ref, node->arg_count);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    args[i] = is_uniform_index(ir, value, i) ? uniform_index(maker, value, i, &flags)
                                             : recipe_of(maker, node_arg(ir, node, i));
    flags |= ir_node(ir, args[i])->flags & KIN_DERIVED;
  }
  RecipeStep step = {
      node->op, node->type, {args, node->arg_count}, node_literals(node), flags, qualifiers_of(ir, value)};
  return intern_step(maker->issuer, step);
}

static Ref number_of(Issuer *issuer, Ref type, Ref recipe) {
  Ir *ir = issuer->ir;
  uint32_t number = map_get(&issuer->numbers, map_key(type, recipe));
  if (!number) {
    vec_push(ir->scratch, *issuer->candidates, (Candidate){type, recipe});
    map_put(ir->scratch, &issuer->numbers, map_key(type, recipe), number = issuer->candidates->count);
  }
  return ir_uint(ir, number);
}

static _Noreturn void refuse_long_array(const Maker *maker) {
  Ir *ir = maker->issuer->ir;
  uint32_t capability = non_uniform_capability(ir, maker->unpinned_chain);
  if (!capability)
    refuse_variable(ir, maker->variable, maker->cursor.before, "a loop picks it from an array too long to branch over");
  refuse_variable(ir, maker->variable, maker->cursor.before,
                  "a loop picks it from a descriptor array too long to branch over; that needs the capability %s",
                  grammar_name(KindCapability, capability));
}

/* Each level of recursion pins one more index of the recipe. */
static Ref emit_number(Maker *maker, Ref type, Ref value) {
  Ir *ir = maker->issuer->ir;
  maker->unpinned = maker->words.count = 0;
  Ref recipe = recipe_of(maker, value), index = maker->unpinned, number = 0;
  if (!index) return number_of(maker->issuer, type, recipe);
  uint32_t length = maker->unpinned_length;
  if (!length || length > MAX_COPIES - maker->copies) refuse_long_array(maker);
  maker->copies += length;
  for (uint32_t i = 0; i < length; i++) {
    Ref constant = ir_constant(ir, ir_type(ir, index), i);
    map_put(ir->scratch, &maker->pinned, index, constant);
    Ref each = emit_number(maker, type, value);
    Ref is_this = i ? ir_emit(&maker->cursor, OpIEqual, ir_bool_type(ir), LIST(index, constant), NONE) : 0;
    number = i ? ir_emit(&maker->cursor, OpSelect, ir_type(ir, each), LIST(is_this, each, number), NONE) : each;
  }
  map_put(ir->scratch, &maker->pinned, index, index);
  return number;
}

static void make_ticket(Issuer *issuer, const Cell *cell, Ref store, Ref value) {
  Ir *ir = issuer->ir;
  Ref type = ir_pointee(ir, store_pointer(ir, store));
  bool is_nothing = ir_op(ir, value) == OpUndef || ir_op(ir, value) == OpConstantNull;
  if (!is_handle(&issuer->handles, type) || source_cell(issuer, value) || is_nothing) return;
  Maker maker = {issuer, cell->variable, ir_before(ir, store)};
  Ref number = emit_number(&maker, type, value);
  if (!maker.words.count) vec_push(ir->scratch, maker.words, 0);
  maker.words.items[0] = number;
  vec_push(ir->scratch, issuer->tickets, maker.words);
  map_put(ir->scratch, &issuer->ticket_of, map_key(store, value), issuer->tickets.count);
}

static void make_tickets(Issuer *issuer, const Cell *cell) {
  vec_each (Ref, access, cell->accesses) {
    Span handles = ir_op(issuer->ir, *access) == OpStore ? stored_handles(issuer, *access) : NONE;
    for (uint32_t i = handles.count; i--;) make_ticket(issuer, cell, *access, handles.items[i]);
  }
}

/* ---- The rewrite ---- */

/* Recurses no deeper than holds_handle allows. */
static Ref lowered_type(Issuer *issuer, Ref type, Ref word) {
  Ir *ir = issuer->ir;
  if (is_handle(&issuer->handles, type)) return word;
  if (!holds_handle(&issuer->handles, type)) return type;
  Ref lowered = map_get(&issuer->lowered_types, map_key(type, word));
  if (lowered) return lowered;
  uint32_t op = ir_op(ir, type), count = ir_arg_count(ir, type);
  Ref *args = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) args[i] = lowered_type(issuer, ir_arg(ir, type, i), word);
  lowered = (op == OpTypeArray ? ir_intern : ir_add_global)(ir, op, 0, (Span){args, count}, NONE);
  map_put(ir->scratch, &issuer->lowered_types, map_key(type, word), lowered);
  return lowered;
}

/* Marks the variable and each pointer into it with where their counterparts begin in the list, from 1. */
static void add_counterparts(Issuer *issuer, const Cell *cell, Words *counterparts) {
  Ir *ir = issuer->ir;
  set_mark(issuer->first_counterpart, cell->variable, counterparts->count + 1);
  vec_each (Ref, word, issuer->slot_types) {
    Ref variable = ir_add_local(ir, issuer->function, lowered_type(issuer, ir_pointee(ir, cell->variable), *word));
    vec_push(ir->scratch, *counterparts, variable);
  }
  vec_each (Ref, chain, cell->chains) {
    Cursor cursor = ir_before(ir, *chain);
    uint32_t base = mark_of(issuer->first_counterpart, chain_base(ir, *chain)) - 1;
    set_mark(issuer->first_counterpart, *chain, counterparts->count + 1);
    for (uint32_t slot = 0; slot < issuer->slot_types.count; slot++) {
      Ref pointee = lowered_type(issuer, ir_pointee(ir, *chain), issuer->slot_types.items[slot]);
      Ref type = ir_pointer_type(ir, StorageClassFunction, pointee);
      Ref copy = ir_emit(&cursor, ir_op(ir, *chain), type, ir_args(ir, *chain), NONE);
      ir_set_arg(ir, copy, CHAIN_BASE, counterparts->items[base + slot]);
      vec_push(ir->scratch, *counterparts, copy);
    }
  }
}

static void convert_load(Issuer *issuer, const Cell *cell, Ref load, const Ref *pointers) {
  Ir *ir = issuer->ir;
  Cursor cursor = ir_before(ir, load);
  Span types = span_of(issuer->slot_types);
  Ref *words = arena_array(ir->scratch, Ref, types.count);
  for (uint32_t i = 0; i < types.count; i++)
    words[i] = ir_emit(&cursor, OpLoad, types.items[i], LIST(pointers[i]), NONE);
  ir_rewrite(ir, load, OP_REDEEM, (Span){words, types.count}, LIST(cell->variable));
}

/* 0 where the handle's ticket does not use the slot. */
static Ref ticket_word(const Issuer *issuer, Ref store, Ref handle, uint32_t slot) {
  uint32_t ticket = map_get(&issuer->ticket_of, map_key(store, handle));
  Span words = ticket ? span_of(issuer->tickets.items[ticket - 1]) : ir_args(issuer->ir, handle);
  return slot < words.count ? words.items[slot] : 0;
}

static void convert_store(const Issuer *issuer, Ref store, const Ref *pointers) {
  Ir *ir = issuer->ir;
  Cursor cursor = ir_before(ir, store);
  Span handles = stored_handles(issuer, store);
  for (uint32_t slot = 0; slot < issuer->slot_types.count; slot++) {
    Ref word = ticket_word(issuer, store, handles.items[0], slot);
    Ref other = ticket_word(issuer, store, handles.items[handles.count - 1], slot);
    if (word && other && word != other) {
      Ref condition = emit_condition_for(&cursor, select_condition(ir, store_value(ir, store)), ir_type(ir, word));
      word = ir_emit(&cursor, OpSelect, ir_type(ir, word), LIST(condition, word, other), NONE);
    }
    if (word || other) ir_emit(&cursor, OpStore, 0, LIST(pointers[slot], word ? word : other), NONE);
  }
  if (handles.count > 1) ir_remove(ir, store_value(ir, store));
  ir_remove(ir, store);
}

static void convert_accesses(Issuer *issuer, const Words *counterparts, uint32_t op) {
  Ir *ir = issuer->ir;
  vec_each (Cell, cell, issuer->cells) {
    vec_each (Ref, access, cell->accesses) {
      if (ir_op(ir, *access) != op) continue;
      Ref pointer = access_pointer(ir, *access);
      const Ref *pointers = &counterparts->items[mark_of(issuer->first_counterpart, pointer) - 1];
      if (!is_handle(&issuer->handles, ir_pointee(ir, pointer))) {
        ir_set_arg(ir, *access, ACCESS_POINTER, pointers[0]);
      } else if (op == OpLoad) {
        convert_load(issuer, cell, *access, pointers);
      } else {
        convert_store(issuer, *access, pointers);
      }
    }
  }
}

bool issue_tickets(Ir *ir, Function *function, Candidates *candidates) {
  Issuer issuer = {ir, function, begin_handles(ir), candidates};
  ir_each_inst_of (ir, inst, function) note_inst(&issuer, inst);
  spread_waiting(&issuer);
  vec_push(ir->scratch, issuer.slot_types, ir_int_type(ir, 32, false));
  vec_each (Cell, cell, issuer.cells)
    if (!cell->must_wait) make_tickets(&issuer, cell);
  uint32_t ready = 0;
  vec_each (Cell, cell, issuer.cells)
    if (!cell->must_wait) issuer.cells.items[ready++] = *cell;
  issuer.cells.count = ready;
  Words counterparts = {0};
  issuer.first_counterpart = ir_new_marks(ir);
  vec_each (Cell, cell, issuer.cells) add_counterparts(&issuer, cell, &counterparts);
  convert_accesses(&issuer, &counterparts, OpLoad);
  convert_accesses(&issuer, &counterparts, OpStore);
  vec_each (Cell, cell, issuer.cells) {
    vec_each (Ref, chain, cell->chains) ir_remove(ir, *chain);
    ir_remove(ir, cell->variable);
  }
  return ready;
}
