#include "transform/variable_parts.h"

enum { MAX_PARTS_AT_ONCE = 1 << 16 };

typedef struct Part {
  Ref type, initializer;
  Ref variable;    /* once a part that does not split is used */
  uint64_t number; /* from the whole variable's */
  const char *name;
  const struct Part *parent;
  uint32_t id, index, depth;
} Part;

/* A pointer to a part that splits, or a value that was loaded from one. */
typedef struct View {
  Ref ref;
  Part *part;
  Ref vertex; /* the index into the per-vertex array, once there is one */
  Ref load;   /* of a value */
} View;

typedef struct Split {
  PartSplitter *splitter;
  Ir *ir;
  Ref variable, vertices; /* the per-vertex array type, or 0 */
  Vec(Part *) parts;
  Map children;
  Vec(View) views;
  uint32_t visited; /* parts, in the current walk over all of them */
} Split;

static _Noreturn void refuse(const Split *split, const char *reason) {
  refuse_to(split->ir, "split", split->variable, reason);
}

static Part *add_part(Split *split, Part contents) {
  Part *part = arena_copy(split->ir->scratch, &contents, sizeof contents);
  part->id = split->parts.count;
  vec_push(split->ir->scratch, split->parts, part);
  return part;
}

static const char *child_name(Ir *ir, const Part *parent, uint32_t index) {
  if (!parent->name) return NULL;
  if (ir_op(ir, parent->type) != OpTypeStruct) return arena_printf(ir->scratch, "%s[%u]", parent->name, index);
  ir_each_attribute (ir, each, parent->type)
    if (ir_op(ir, each) == OpMemberName && ir_attribute_member(ir, each) == (int32_t)index)
      return arena_printf(ir->scratch, "%s.%s", parent->name, ir_string(ir, each, 1));
  return arena_printf(ir->scratch, "%s.%u", parent->name, index);
}

static Part *child_of(Split *split, const Part *parent, uint64_t wide_index) {
  Ir *ir = split->ir;
  if (wide_index >= ir_part_count(ir, parent->type)) refuse(split, "an index into it is out of bounds");
  uint32_t index = (uint32_t)wide_index, known = map_get(&split->children, map_key(parent->id, index));
  if (known) return split->parts.items[known];
  check_resource_depth(ir, parent->depth);
  Ref initializer = ir_constant_part(ir, parent->initializer, index);
  if (parent->initializer && !initializer) refuse(split, "its initializer cannot be taken apart");
  map_put(ir->scratch, &split->children, map_key(parent->id, index), split->parts.count);
  return add_part(
      split, (Part){.type = ir_part_type(ir, parent->type, index),
                    .initializer = initializer,
                    .number = parent->number + split->splitter->numbers_before(split->splitter, parent->type, index),
                    .name = child_name(ir, parent, index),
                    .parent = parent,
                    .index = index,
                    .depth = parent->depth + 1});
}

static bool is_writable_resource(const Ir *ir, Ref variable) {
  enum { FOR_SAMPLING = 1 };
  Ref type = innermost_element(ir, ir_pointee(ir, variable));
  uint32_t storage_class = ir_storage_class(ir, variable);
  if (storage_class == StorageClassUniform || storage_class == StorageClassStorageBuffer)
    return ir_has_flag(ir, type, NODE_BLOCK | NODE_BUFFER_BLOCK);
  return ir_op(ir, type) == OpTypeTensorARM ||
         (ir_op(ir, type) == OpTypeImage && image_type_sampled(ir, type) != FOR_SAMPLING);
}

/* Only structs of descriptors split. A member may have decorations, as of layout, that no such variable may. */
static bool suits_descriptor(const Ir *ir, Ref variable, int32_t decoration) {
  switch (decoration) {
    case DecorationNonWritable:
    case DecorationNonReadable: return is_writable_resource(ir, variable);
    case DecorationRestrict: return !ir_has_decoration(ir, variable, DecorationAliased);
    case DecorationRelaxedPrecision:
    case DecorationCoherent:
    case DecorationVolatile:
    case DecorationUserSemantic:
    case DecorationUserTypeGOOGLE:
    case DecorationWeightTextureQCOM:
    case DecorationBlockMatchTextureQCOM:
    case DecorationBlockMatchSamplerQCOM: return true;
    default: return false;
  }
}

static void inherit_member_decorations(Ir *ir, Ref variable, const Part *part) {
  ir_each_attribute (ir, each, part->parent->type) {
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (ir_attribute_member(ir, each) != (int32_t)part->index || !suits_descriptor(ir, variable, decoration) ||
        ir_has_decoration(ir, variable, (uint32_t)decoration))
      continue;
    uint32_t op = ir_op(ir, each) == OpMemberDecorateString ? OpDecorateString : OpDecorate;
    ir_attach(ir, variable, ir_make(ir, op, 0, NONE, span_from(ir_literals(ir, each), 1)));
  }
}

static Ref variable_of(Split *split, Part *part) {
  Ir *ir = split->ir;
  if (part->variable) return part->variable;
  Ref type = split->vertices
                 ? ir_intern(ir, OpTypeArray, 0, LIST(part->type, array_type_length(ir, split->vertices)), NONE)
                 : part->type;
  Ref variable = part->variable = add_variable_like(ir, split->variable, type);
  if (part->initializer) ir_rewrite(ir, variable, OpVariable, LIST(part->initializer), ir_literals(ir, variable));
  if (part->name) ir_set_name(ir, variable, part->name);
  /* A uniform of OpenGL may have a location beside its binding. */
  static const uint16_t numberings[] = {DecorationBinding, DecorationLocation, DecorationInputAttachmentIndex};
  for (size_t i = 0; i < COUNT_OF(numberings); i++) advance_decoration(ir, variable, numberings[i], part->number);
  for (const Part *step = part; step->parent; step = step->parent) inherit_member_decorations(ir, variable, step);
  add_heir(ir, &split->splitter->heirs, split->variable, variable);
  return variable;
}

static bool lacks_vertex(const Split *split, View view) { return split->vertices && !view.vertex; }
static bool is_leaf(const Split *split, View view) {
  return !lacks_vertex(split, view) && !split->splitter->splits(split->ir, view.part->type);
}
static Ref type_of(const Split *split, View view) {
  return lacks_vertex(split, view) ? split->vertices : view.part->type;
}

static View step(Split *split, View view, uint64_t index) {
  if (lacks_vertex(split, view)) {
    view.vertex = ir_uint(split->ir, (uint32_t)index);
  } else {
    view.part = child_of(split, view.part, index);
  }
  return view;
}

/* ---- All parts of a view: these recurse no deeper than child_of allows ---- */

static uint32_t count_parts(Split *split, View view) {
  uint32_t count = ir_part_count(split->ir, type_of(split, view));
  if (!count) refuse(split, "it is used as a whole, but its length is not known");
  if (count > MAX_PARTS_AT_ONCE - split->visited)
    job_fail(split->ir->job, SPRY_ERROR_LIMIT, "a variable to split has more than %u parts", MAX_PARTS_AT_ONCE);
  split->visited += count;
  return count;
}

static void declare_all(Split *split, View view) {
  if (is_leaf(split, view)) {
    variable_of(split, view.part);
    return;
  }
  for (uint32_t i = 0, count = count_parts(split, view); i < count; i++) declare_all(split, step(split, view, i));
}

/* Repeats a load or store, with its memory operands, for a leaf. */
static Ref emit_access(Split *split, Ref access, View leaf, Ref stored) {
  Ir *ir = split->ir;
  Cursor cursor = ir_before(ir, access);
  Ref pointer = variable_of(split, leaf.part), copy = ir_clone(ir, access);
  if (leaf.vertex) {
    Ref type = ir_pointer_type(ir, ir_storage_class(ir, pointer), leaf.part->type);
    pointer = ir_emit(&cursor, OpAccessChain, type, LIST(pointer, leaf.vertex), NONE);
  }
  ir_set_arg(ir, copy, ACCESS_POINTER, pointer);
  if (stored) {
    ir_set_arg(ir, copy, STORE_VALUE, stored);
  } else {
    ir_node(ir, copy)->type = leaf.part->type;
  }
  ir_insert(&cursor, copy);
  return copy;
}

/* Memory is read where the original load stood: it may be written later. */
static Ref gather(Split *split, View view) {
  Ir *ir = split->ir;
  if (is_leaf(split, view)) return emit_access(split, view.load, view, 0);
  uint32_t count = count_parts(split, view);
  Ref *values = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) values[i] = gather(split, step(split, view, i));
  Cursor cursor = ir_before(ir, view.load);
  return emit_like(&cursor, view.load, KIN_VALUE, OpCompositeConstruct, type_of(split, view), (Span){values, count},
                   NONE);
}

static void scatter(Split *split, Ref store, View view, Ref value) {
  if (is_leaf(split, view)) {
    emit_access(split, store, view, value);
    return;
  }
  for (uint32_t i = 0, count = count_parts(split, view); i < count; i++) {
    View inner = step(split, view, i);
    Cursor cursor = ir_before(split->ir, store);
    scatter(split, store, inner,
            emit_like(&cursor, value, KIN_PART, OpCompositeExtract, type_of(split, inner), LIST(value), LIST(i)));
  }
}

/* ---- Uses ---- */

static void follow_chain(Split *split, View view, Ref chain) {
  Ir *ir = split->ir;
  Span indexes = chain_indexes(ir, chain);
  for (; indexes.count && !is_leaf(split, view); indexes = span_from(indexes, 1)) {
    uint64_t index;
    if (lacks_vertex(split, view)) {
      view.vertex = indexes.items[0];
    } else if (ir_constant_bits(ir, indexes.items[0], &index)) {
      view = step(split, view, index);
    } else {
      refuse(split, "an index into it is not a constant");
    }
  }
  view.ref = chain;
  if (!is_leaf(split, view)) {
    vec_push(ir->scratch, split->views, view);
    return;
  }
  Words args = {0};
  words_append(ir->scratch, &args, (Ref[]){variable_of(split, view.part), view.vertex}, view.vertex ? 2 : 1);
  words_append(ir->scratch, &args, indexes.items, indexes.count);
  /* The chain's type may be a pointer with decorations of its own. */
  if (args.count == 1 && ir_type(ir, args.items[0]) == ir_type(ir, chain)) {
    ir_replace(ir, chain, args.items[0]);
  } else {
    ir_rewrite(ir, chain, ir_op(ir, chain), span_of(args), NONE);
  }
}

static void follow_extract(Split *split, View view, Ref extract) {
  Ir *ir = split->ir;
  Span indexes = ir_literals(ir, extract);
  for (; indexes.count && !is_leaf(split, view); indexes = span_from(indexes, 1))
    view = step(split, view, indexes.items[0]);
  view.ref = extract;
  if (!is_leaf(split, view)) {
    vec_push(ir->scratch, split->views, view);
  } else if (indexes.count) {
    ir_rewrite(ir, extract, OpCompositeExtract, LIST(gather(split, view)), indexes);
  } else {
    ir_replace(ir, extract, gather(split, view));
  }
}

static void follow_value(Split *split, View view) {
  Ir *ir = split->ir;
  Span users = ir_users(&split->splitter->uses, view.ref);
  bool is_used_whole = false;
  for (uint32_t i = 0; i < users.count; i++)
    is_used_whole |= ir_op(ir, users.items[i]) != OpCompositeExtract && ir_op(ir, users.items[i]) != OpCopyObject;
  if (!is_used_whole) {
    for (uint32_t i = 0; i < users.count; i++) follow_extract(split, view, users.items[i]);
    return;
  }
  if (ir_has_flag(ir, type_of(split, view), TYPE_OPAQUE))
    refuse(split, "several of its descriptors are used as one value; legalize the module first");
  if (ir_has_flag(ir, type_of(split, view), TYPE_STORAGE_ONLY))
    refuse(split,
           "it is used whole, and its 16-bit parts cannot be put together without the capability for arithmetic");
  split->visited = 0;
  ir_replace(ir, view.ref, gather(split, view));
}

static void follow_pointer(Split *split, View view) {
  Ir *ir = split->ir;
  Span users = ir_users(&split->splitter->uses, view.ref);
  for (uint32_t i = 0; i < users.count; i++) {
    Ref user = users.items[i];
    if (ir_is_dead(ir, user)) continue;
    if (!ir_is_in_block(ir, user)) refuse(split, "an instruction outside the functions refers to it");
    if (extends_pointer(ir, user, view.ref)) {
      follow_chain(split, view, user);
    } else if (ir_op(ir, user) == OpLoad) {
      vec_push(ir->scratch, split->views, (View){user, view.part, view.vertex, user});
    } else if (ir_op(ir, user) == OpStore && store_value(ir, user) && store_value(ir, user) != view.ref) {
      if (ir_has_flag(ir, type_of(split, view), TYPE_STORAGE_ONLY))
        refuse(split,
               "it is stored whole, and its 16-bit parts cannot be taken out without the capability for arithmetic");
      split->visited = 0;
      scatter(split, user, view, store_value(ir, user));
      ir_remove(ir, user);
    } else {
      refuse(split, "a pointer to several of its parts is passed on or copied from; inline and legalize first");
    }
  }
}

void split_into_parts(PartSplitter *splitter, Ref variable, uint32_t how) {
  Ir *ir = splitter->ir;
  Ref type = ir_pointee(ir, variable);
  Split split = {splitter, ir, variable, how & SPLIT_PER_VERTEX ? type : 0};
  Part *root = add_part(&split, (Part){.type = split.vertices ? array_type_element(ir, type) : type,
                                       .initializer = variable_initializer(ir, variable),
                                       .name = ir_name(ir, variable)});
  if (how & SPLIT_KEEPS_UNUSED) declare_all(&split, (View){variable, root, split.vertices ? ir_uint(ir, 0) : 0});
  vec_push(ir->scratch, split.views, (View){variable, root});
  for (uint32_t at = 0; at < split.views.count; at++) {
    View view = split.views.items[at];
    (view.load ? follow_value : follow_pointer)(&split, view);
  }
  vec_each (View, view, split.views) ir_remove(ir, view->ref);
}
