/* Removes local variables that are written once, with a copy of read-only memory: their loads read the original
 * instead. One that is written once with a constant gets it as its initializer.
 *
 * Needs: CFG, and UNIFORMITY for some copies. Keeps: CFG.
 * The store dominates every use, and the original never changes, so both hold the same wherever the copy is read. But a
 * copy may be there to make an index legal, and the original must not be given one that diverges. */
#include "analysis/uniformity.h"
#include "opt/locals.h"

enum { MAX_DEPTH = 8 };

/* A part of what one load gave. */
typedef struct Origin {
  Ref load;
  uint32_t path[MAX_DEPTH], count;
} Origin;

typedef struct Copy {
  Ref variable, store;
  Words uses; /* its access chains and loads, in order */
  bool is_spoiled;
} Copy;

/* Front ends change a layout by taking an aggregate apart and building it again. */
static bool find_origin(const Ir *ir, Ref value, uint32_t depth, Origin *origin) {
  const Node *node = ir_node(ir, value);
  if (node->op == OpLoad) {
    *origin = (Origin){.load = value};
    return loads_read_only(ir, value);
  }
  if (depth == MAX_DEPTH ||
      (node->op != OpCopyLogical && node->op != OpCompositeExtract && node->op != OpCompositeConstruct) ||
      !find_origin(ir, node_arg(ir, node, EXTRACT_COMPOSITE), depth + 1, origin) ||
      origin->count + node->literal_count > MAX_DEPTH)
    return false;
  for (uint32_t i = 0; i < node->literal_count; i++) origin->path[origin->count++] = node_literal(node, i);
  if (node->op != OpCompositeConstruct) return true;
  if (!origin->count || origin->path[origin->count - 1] || node->arg_count != ir_part_count(ir, node->type))
    return false;
  for (uint32_t i = 1; i < node->arg_count; i++) {
    Origin part;
    origin->path[origin->count - 1] = i;
    if (!find_origin(ir, node_arg(ir, node, i), depth + 1, &part) || part.load != origin->load ||
        !span_equal((Span){part.path, part.count}, (Span){origin->path, origin->count}))
      return false;
  }
  origin->count--;
  return true;
}

/* Returns how many copies the instruction spoils. */
static uint32_t survey(Ir *ir, Marks copy_of, Copy *copies, Ref inst) {
  uint32_t spoiled = 0;
  const Node *node = ir_node(ir, inst);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    uint32_t number = pointer_arg_mark(ir, copy_of, node, i);
    if (!number) continue;
    Copy *copy = &copies[number - 1];
    if (node->op == OpStore && !i && node->words[STORE_POINTER] == copy->variable && !copy->store &&
        !copy->uses.count) {
      copy->store = inst;
    } else if (!i && (op_is_access_chain(node->op) || (node->op == OpLoad && !node->literal_count)) && copy->store &&
               ir_dominates(ir, ir_parent(ir, copy->store), node->parent)) {
      if (node->op != OpLoad) set_mark(copy_of, inst, number);
      vec_push(ir->scratch, copy->uses, inst);
    } else {
      spoiled += !copy->is_spoiled;
      copy->is_spoiled = true;
    }
  }
  return spoiled;
}

static Ref type_after(const Ir *ir, Ref type, const Node *chain) {
  for (uint32_t i = CHAIN_INDEXES; i < chain->arg_count; i++) {
    uint64_t index = 0;
    bool is_constant = ir_constant_bits(ir, node_arg(ir, chain, i), &index);
    /* An array may have been filled from a struct, whose members only 32-bit constants can pick. */
    if (ir_op(ir, type) == OpTypeStruct && (!is_constant || ir_op(ir, chain->words[i]) != OpConstant ||
                                            number_type_width(ir, ir_type(ir, chain->words[i])) != 32))
      return 0;
    type = ir_part_type(ir, type, (uint32_t)index);
  }
  return type;
}

static bool is_array_of_buffers(const Ir *ir, Ref type, uint32_t storage_class) {
  if (!ir_is_array_type(ir, type) || storage_class == StorageClassInput) return false;
  return ir_has_flag(ir, innermost_element(ir, type), NODE_BLOCK | NODE_BUFFER_BLOCK);
}

/* The load moves to each use, where other invocations may run it. Push constants take no index but a uniform one
 * (VUID-StandaloneSpirv-None-04745), and an array of buffers needs a capability even for that. A local array of images
 * is not legal in any case. */
static bool keeps_indexes_uniform(Ir *ir, const Copy *copy, Ref load, Ref copied_type) {
  Ref source = load_pointer(ir, load), loop = ir_block(ir, ir_parent(ir, load))->loop;
  bool is_push_constant = ir_storage_class(ir, source) == StorageClassPushConstant;
  bool picks_buffers = is_array_of_buffers(ir, copied_type, ir_storage_class(ir, source));
  bool must_stay_in_loop = loop && needs_uniform_index(ir, load);
  vec_each (Ref, use, copy->uses) {
    if (must_stay_in_loop && !ir_construct_contains(ir, loop, ir_parent(ir, *use))) return false;
    if (!(is_push_constant || picks_buffers) || ir_op(ir, *use) != OpLoad ||
        has_constant_place(ir, load_pointer(ir, *use)))
      continue;
    if (picks_buffers || uniformity_of(ir, ir_function_of_block(ir, ir_parent(ir, load)), *use) != UNIFORM_IN_DRAW)
      return false;
  }
  return true;
}

static bool read_from_origin(Ir *ir, const Copy *copy, const Origin *origin) {
  Ref source = load_pointer(ir, origin->load), type = ir_type(ir, origin->load);
  if (type != ir_pointee(ir, source)) return false;
  for (uint32_t i = 0; i < origin->count; i++) type = ir_part_type(ir, type, origin->path[i]);
  if (!type || !keeps_indexes_uniform(ir, copy, origin->load, type)) return false;
  /* The original may have other struct and array types, which only a load of a whole one would notice. */
  Map pointees = {0};
  map_put(ir->scratch, &pointees, copy->variable, type);
  vec_each (Ref, use, copy->uses) {
    const Node *node = ir_node(ir, *use);
    Ref pointee = map_get(&pointees, node_arg(ir, node, ACCESS_POINTER));
    if (node->op == OpLoad ? pointee != node->type : !(pointee = type_after(ir, pointee, node))) return false;
    map_put(ir->scratch, &pointees, *use, pointee);
  }
  uint32_t storage_class = ir_storage_class(ir, source), args[MAX_DEPTH + 1] = {source};
  if (origin->count) {
    for (uint32_t i = 0; i < origin->count; i++) args[i + 1] = ir_uint(ir, origin->path[i]);
    Cursor cursor = ir_before(ir, copy->store);
    source = ir_emit(&cursor, OpAccessChain, ir_pointer_type(ir, storage_class, type), (Span){args, origin->count + 1},
                     NONE);
  }
  /* An index that was free to differ between invocations may now pick a descriptor. */
  vec_each (Ref, use, copy->uses) {
    Node *node = ir_node(ir, *use);
    inherit(ir, *use, args[0], KIN_DERIVED);
    inherit(ir, *use, origin->load, KIN_DERIVED);
    if (node->op != OpLoad) node->type = ir_pointer_type(ir, storage_class, map_get(&pointees, *use));
  }
  ir_remove(ir, copy->store);
  ir_replace(ir, copy->variable, source);
  return true;
}

static bool forward_copy(Ir *ir, const Copy *copy) {
  if (copy->is_spoiled || !copy->store || ir_literals(ir, copy->store).count) return false;
  Ref value = store_value(ir, copy->store);
  if (ir_is_constant(ir, value) && ir_type(ir, value) == ir_pointee(ir, copy->variable)) {
    ir_rewrite(ir, copy->variable, OpVariable, LIST(value), LIST(StorageClassFunction));
    ir_remove(ir, copy->store);
    return true;
  }
  Origin origin;
  return find_origin(ir, value, 0, &origin) && read_from_origin(ir, copy, &origin);
}

bool forward_copies(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Vec(Copy) copies = {0};
  Marks copy_of = ir_new_marks(ir);
  ir_each_local (ir, variable, function) {
    uint32_t kind = ir_op(ir, ir_pointee(ir, variable));
    bool is_aggregate = kind == OpTypeStruct || kind == OpTypeArray || kind == OpTypeMatrix;
    if (!is_aggregate || !may_take_apart(ir, variable)) continue;
    vec_push(ir->scratch, copies, (Copy){.variable = variable});
    set_mark(copy_of, variable, copies.count);
  }
  uint32_t left = copies.count;
  if (!left) return false;
  ir_each (ir, block, function->blocks)
    ir_each_inst (ir, inst, block)
      if (!(left -= survey(ir, copy_of, copies.items, inst))) return false;
  bool changed = false;
  vec_each (Copy, copy, copies) changed |= forward_copy(ir, copy);
  if (!changed) keep_analyses(function, ANALYSIS_CFG | ANALYSIS_UNIFORMITY);
  return changed;
}
