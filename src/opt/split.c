/* Splits struct and array variables into variables for their parts, which promotion can then take one by one.
 *
 * Needs: CFG. Keeps: CFG.
 * A variable is split only where some access chain picks a part by a constant. A part that is indexed at run time, or
 * whose address is used otherwise, stays in one piece, so no pointer can reach from one new variable into another. */
#include "base/bits.h"
#include "ir/passage.h"
#include "opt/locals.h"

enum {
  MAX_SPLIT_DEPTH = 32,
  /* So many parts are looked at in one run. Many large tables that are each read once would cost their product. */
  PARTS_FOR_A_FUNCTION = 2 * MAX_PROMOTED_PARTS,
  PARTS_FOR_AN_INSTRUCTION = 8,
};

typedef struct Part {
  Ref type;
  Ref variable;                      /* a root's own; after the split, a leaf's */
  uint32_t first_child, child_count; /* none unless something picks one */
  uint32_t root, depth;
  uint32_t size, uses, whole_accesses; /* of a root's tree */
  bool is_pinned;
} Part;

typedef struct Splitter {
  Ir *ir;
  Function *function;
  uint32_t limit;
  uint64_t room;   /* for parts */
  Vec(Part) parts; /* from 1; a pointer's mark is its part */
  uint32_t path[MAX_SPLIT_DEPTH];
  Marks part_of;
} Splitter;

static bool is_aggregate(const Ir *ir, Ref type) {
  uint32_t count = ir_part_count(ir, type);
  return (ir_op(ir, type) == OpTypeStruct || ir_op(ir, type) == OpTypeArray) && count && count <= MAX_PROMOTED_PARTS;
}

static bool is_split(const Part *part) { return part->child_count && !part->is_pinned; }

/* 0 if the index does not pick a part that can stand alone. */
static uint32_t pick_child(Splitter *splitter, uint32_t number, Ref index) {
  Ir *ir = splitter->ir;
  Part part = splitter->parts.items[number];
  uint64_t at;
  if (part.is_pinned || part.depth == MAX_SPLIT_DEPTH || !is_aggregate(ir, part.type) ||
      !ir_constant_bits(ir, index, &at) || at >= ir_part_count(ir, part.type) ||
      ir_part_count(ir, part.type) > splitter->limit)
    return 0;
  if (!part.child_count) {
    if (splitter->parts.count + ir_part_count(ir, part.type) > splitter->room) return 0;
    part.first_child = splitter->parts.count;
    part.child_count = ir_part_count(ir, part.type);
    for (uint32_t i = 0; i < part.child_count; i++)
      vec_push(ir->scratch, splitter->parts,
               (Part){.type = ir_part_type(ir, part.type, i), .root = part.root, .depth = part.depth + 1});
    splitter->parts.items[number] = part;
    splitter->parts.items[part.root].size += part.child_count;
  }
  return part.first_child + (uint32_t)at;
}

/* With physical addressing, a pointer to one part can be moved on to its neighbours, by an index too. */
static void pin(Splitter *splitter, Ref pointer) {
  Part *part = &splitter->parts.items[mark_of(splitter->part_of, pointer)];
  part->is_pinned = true;
  if (!ir_has_flag(splitter->ir, ir_type(splitter->ir, pointer), TYPE_LOGICAL_POINTER))
    splitter->parts.items[part->root].is_pinned = true;
}

/* A variable may hold an aggregate of variable pointers, but no instruction may put one together or take it apart. What
 * no variable may hold is for the legalizer, and has to be split all the same. */
static bool holds_variable_pointers(const Ir *ir, Ref type) {
  if (!is_aggregate(ir, type) || !ir_has_flag(ir, type, TYPE_LOGICAL_POINTER) || ir_has_flag(ir, type, TYPE_OPAQUE))
    return false;
  for (uint32_t at = 0; !ir_is_pointer_type(ir, type) && at < ir_arg_count(ir, type);) {
    bool leads_there = ir_has_flag(ir, ir_arg(ir, type, at), TYPE_LOGICAL_POINTER);
    type = leads_there ? ir_arg(ir, type, at) : type;
    at = leads_there ? 0 : at + 1;
  }
  return ir_type_may_pass(ir, type, THROUGH_VARIABLE);
}

static void survey(Splitter *splitter, Ref inst) {
  Ir *ir = splitter->ir;
  const Node *node = ir_node(ir, inst);
  uint32_t number = mark_of(splitter->part_of, node_arg(ir, node, ACCESS_POINTER)), handled = 0;
  if (number && op_extends_pointer(node->op)) {
    splitter->parts.items[splitter->parts.items[number].root].uses++;
    for (handled = 1; handled < node->arg_count; handled++) {
      uint32_t child = pick_child(splitter, number, node_arg(ir, node, handled));
      if (!child) break;
      number = child;
    }
    /* What lies past the part belongs to it, and is marked as it is so that its escape can pin the root. */
    set_mark(splitter->part_of, inst, number);
    if (handled < node->arg_count) pin(splitter, inst);
  } else if (number && (node->op == OpLoad || node->op == OpStore)) {
    Part *part = &splitter->parts.items[number];
    handled = part->is_pinned || (is_simple_access(ir, node, part->type) && !holds_variable_pointers(ir, part->type));
    splitter->parts.items[part->root].uses++;
    splitter->parts.items[part->root].whole_accesses += is_aggregate(ir, part->type);
  }
  for (uint32_t i = handled; i < node->arg_count; i++)
    if (mark_of(splitter->part_of, node_arg(ir, node, i))) pin(splitter, node->words[i]);
}

static void make_leaves(Splitter *splitter, uint32_t number, Ref initializer, bool is_relaxed) {
  Ir *ir = splitter->ir;
  Part *part = &splitter->parts.items[number];
  if (is_split(part) && initializer && !ir_constant_part(ir, initializer, 0)) part->is_pinned = true;
  if (!is_split(part)) {
    if (!part->depth) return;
    part->variable = ir_add_local(ir, splitter->function, part->type);
    if (is_relaxed) ir_decorate(ir, part->variable, DecorationRelaxedPrecision, NONE);
    uint32_t alignment;
    if (ir_decoration_value(ir, splitter->parts.items[part->root].variable, DecorationAlignment, &alignment))
      ir_decorate(ir, part->variable, DecorationAlignment, LIST(alignment));
    /* The legalizer's messages name what holds a resource. */
    if (ir_has_flag(ir, part->type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER)) {
      const char *name = ir_name(ir, splitter->parts.items[part->root].variable);
      if (name) ir_set_name(ir, part->variable, name);
    }
    if (initializer && !ir_is_undef_or_poison(ir, initializer))
      ir_rewrite(ir, part->variable, OpVariable, LIST(initializer), LIST(StorageClassFunction));
    return;
  }
  uint64_t *relaxed = bits_new(ir->scratch, part->child_count);
  ir_each_attribute (ir, each, part->type) {
    uint32_t member = (uint32_t)ir_attribute_member(ir, each);
    if (member < part->child_count && ir_attribute_decoration(ir, each) == DecorationRelaxedPrecision)
      bits_add(relaxed, member);
  }
  for (uint32_t i = part->child_count; i--;)
    make_leaves(splitter, part->first_child + i, ir_constant_part(ir, initializer, i),
                is_relaxed || bits_has(relaxed, i));
}

static Ref load_part(Splitter *splitter, Cursor *cursor, const Part *part, Ref load) {
  Ir *ir = splitter->ir;
  Ref value;
  if (is_split(part)) {
    Ref *values = arena_array(ir->scratch, Ref, part->child_count);
    for (uint32_t i = 0; i < part->child_count; i++)
      values[i] = load_part(splitter, cursor, &splitter->parts.items[part->first_child + i], load);
    value = ir_emit(cursor, OpCompositeConstruct, part->type, (Span){values, part->child_count}, NONE);
  } else {
    value = ir_emit(cursor, OpLoad, part->type, LIST(part->variable), NONE);
  }
  inherit(ir, value, load, KIN_DERIVED);
  return value;
}

static void store_part(Splitter *splitter, Cursor *cursor, const Part *part, Ref value) {
  Ir *ir = splitter->ir;
  if (!is_split(part)) ir_emit(cursor, OpStore, 0, LIST(part->variable, value), NONE);
  for (uint32_t i = 0; is_split(part) && i < part->child_count; i++) {
    const Part *child = &splitter->parts.items[part->first_child + i];
    Ref piece = ir_op(ir, value) == OpCompositeConstruct ? ir_arg(ir, value, i) : ir_constant_part(ir, value, i);
    if (!piece) {
      piece = ir_emit(cursor, OpCompositeExtract, child->type, LIST(value), LIST(i));
      inherit(ir, piece, child->variable, KIN_PART);
    }
    store_part(splitter, cursor, child, piece);
  }
}

static void declare_part(Splitter *splitter, Ref inst, Ref record, const Part *part, uint32_t depth) {
  Ir *ir = splitter->ir;
  if (!is_split(part))
    ir_add_record(ir, inst,
                  ir_derive_record(ir, record, ShaderDebugDeclare, part->variable, (Span){splitter->path, depth}));
  for (uint32_t i = 0; is_split(part) && i < part->child_count; i++) {
    splitter->path[depth] = i;
    declare_part(splitter, inst, record, &splitter->parts.items[part->first_child + i], depth + 1);
  }
}

static void split_records(Splitter *splitter, Ref inst) {
  Ir *ir = splitter->ir;
  ir_each_record (ir, record, inst) {
    uint32_t number = mark_of(splitter->part_of, ir_arg(ir, record, RECORD_VALUE));
    if (!number || ir_is_dead(ir, record) || extended_number(ir, record) != ShaderDebugDeclare) continue;
    declare_part(splitter, inst, record, &splitter->parts.items[number], 0);
    ir_remove(ir, record);
  }
}

/* On this walk only pointers to split parts are marked. */
static void rewrite(Splitter *splitter, Ref inst, uint32_t number) {
  Ir *ir = splitter->ir;
  const Node *node = ir_node(ir, inst);
  const Part *part = &splitter->parts.items[number];
  Cursor cursor = ir_before(ir, inst);
  if (node->op == OpLoad) {
    ir_replace(ir, inst, load_part(splitter, &cursor, part, inst));
    return;
  }
  if (node->op == OpStore) store_part(splitter, &cursor, part, node_arg(ir, node, STORE_VALUE));
  uint32_t used = 0;
  while (node->op != OpStore && is_split(part) && used + 1 < node->arg_count)
    part = &splitter->parts.items[number = pick_child(splitter, number, node_arg(ir, node, ++used))];
  if (is_split(part)) {
    set_mark(splitter->part_of, inst, number);
    ir_remove(ir, inst);
  } else if (used + 1 == node->arg_count && node->type == ir_type(ir, part->variable)) {
    ir_node(ir, inst)->flags &= ~NODE_NON_UNIFORM;
    ir_replace(ir, inst, part->variable);
  } else {
    ir_set_arg(ir, inst, used, part->variable);
    ir_rewrite(ir, inst, node->op, span_from(node_args(ir, node), used), NONE);
  }
}

/* Each access to the whole becomes one for each part; that must not swamp the function. */
static bool is_worth_splitting(const Part *root) {
  return is_split(root) && (uint64_t)root->size * (root->whole_accesses + 1) <= 1024 + 64 * (uint64_t)root->uses;
}

bool split_aggregates(Ir *ir, Function *function) { return split_aggregates_up_to(ir, function, 0); }

bool split_aggregates_up_to(Ir *ir, Function *function, uint32_t limit) {
  keep_analyses(function, ANALYSIS_CFG);
  Splitter splitter = {ir, function, limit ? limit : UINT32_MAX, PARTS_FOR_A_FUNCTION};
  splitter.part_of = ir_new_marks(ir);
  ir_each_local (ir, variable, function) {
    Ref type = ir_pointee(ir, variable);
    if (!is_aggregate(ir, type) || !may_take_apart(ir, variable)) continue;
    if (!splitter.parts.count) vec_push(ir->scratch, splitter.parts, (Part){0});
    set_mark(splitter.part_of, variable, splitter.parts.count);
    vec_push(ir->scratch, splitter.parts, (Part){.type = type, .variable = variable, .root = splitter.parts.count});
  }
  uint32_t roots_end = splitter.parts.count;
  if (!roots_end) return false;
  Words phis = {0};
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      if (ir_op(ir, inst) == OpCopyMemory) inst = expand_copy(ir, splitter.part_of, inst);
      if (ir_op(ir, inst) == OpPhi) vec_push(ir->scratch, phis, inst);
      splitter.room += PARTS_FOR_AN_INSTRUCTION;
      survey(&splitter, inst);
    }
  }
  vec_each (Ref, phi, phis) survey(&splitter, *phi); /* they may use what is defined further on */
  bool changed = false;
  clear_marks(ir, &splitter.part_of);
  for (uint32_t number = 1; number < roots_end; number++) {
    Part *root = &splitter.parts.items[number];
    if (!is_worth_splitting(root)) continue;
    make_leaves(&splitter, number, variable_initializer(ir, root->variable),
                ir_has_flag(ir, root->variable, NODE_RELAXED));
    if (!is_split(root)) continue;
    set_mark(splitter.part_of, root->variable, number);
    ir_remove(ir, root->variable);
    changed = true;
  }
  if (!changed) return false;
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      if (ir_node(ir, inst)->records) split_records(&splitter, inst);
      uint32_t number = mark_of(splitter.part_of, access_pointer(ir, inst));
      if (number) rewrite(&splitter, inst, number);
    }
  }
  return true;
}
