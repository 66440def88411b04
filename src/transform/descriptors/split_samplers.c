/* Splits each combined image sampler, be it a variable or a parameter, into an image and a sampler.
 *
 * Needs: no combined sampler stored, returned or chosen at run time; else it refuses.
 * Vulkan lets an image variable and a sampler variable with one binding read the halves of a combined descriptor.
 * Pointers and loads are repeated for both halves, NonUniform and all, and an OpSampledImage joins them where an image
 * instruction needs that. A texel buffer's descriptor has no sampler, so it becomes its image alone. */
#include "transform/descriptors/descriptors.h"
#include "transform/variables.h"

enum { IMAGE, SAMPLER, HALVES };

typedef struct Splitter {
  Ir *ir;
  Map halves[HALVES];
  Words wholes; /* all that has halves */
  Map joined;
  Heirs heirs;
} Splitter;

/* The sampled image type within a UniformConstant pointer and arrays; 0 if there is none. */
static Ref combined_within(const Ir *ir, Ref type) {
  if (ir_op(ir, type) == OpTypePointer && pointer_type_storage_class(ir, type) == StorageClassUniformConstant)
    type = pointer_type_pointee(ir, type);
  if (!ir_has_flag(ir, type, TYPE_OPAQUE)) return 0;
  type = innermost_element(ir, type);
  return ir_op(ir, type) == OpTypeSampledImage ? type : 0;
}

/* How many halves the value has; 0 if it is no combined sampler, and leads to none. */
static int count_halves(const Ir *ir, Ref value) {
  Ref combined = combined_within(ir, ir_type(ir, value));
  if (!combined) return 0;
  return image_type_dim(ir, sampled_image_type_image(ir, combined)) == DimBuffer ? 1 : HALVES;
}

static Ref half_type(Ir *ir, Ref type, int half) {
  Ref element = half == IMAGE ? sampled_image_type_image(ir, combined_within(ir, type))
                              : ir_intern(ir, OpTypeSampler, 0, NONE, NONE);
  return with_element(ir, type, element);
}

static Ref half_of(const Splitter *splitter, Ref whole, int half) { return map_get(&splitter->halves[half], whole); }

static void set_half(Splitter *splitter, Ref whole, int half, Ref value) {
  map_put(splitter->ir->scratch, &splitter->halves[half], whole, value);
  if (half == IMAGE) vec_push(splitter->ir->scratch, splitter->wholes, whole);
}

/* For a new node that has the attributes of the whole. */
static void adopt_half(Splitter *splitter, Ref whole, int half, Ref value) {
  Ir *ir = splitter->ir;
  const char *name = ir_name(ir, whole);
  if (name) ir_set_name(ir, value, arena_printf(ir->scratch, "%s_%s", name, half == IMAGE ? "image" : "sampler"));
  set_half(splitter, whole, half, value);
}

static Ref clone_half(Splitter *splitter, Ref whole, int half) {
  Ir *ir = splitter->ir;
  Ref copy = ir_clone(ir, whole);
  ir_node(ir, copy)->type = half_type(ir, ir_type(ir, whole), half);
  adopt_half(splitter, whole, half, copy);
  return copy;
}

static void split_variable(Splitter *splitter, Ref variable) {
  Ir *ir = splitter->ir;
  if (ir_has_decoration(ir, variable, DecorationBindlessSamplerNV))
    refuse_to(ir, "split", variable, "it holds a bindless handle, which has no halves");
  for (int half = 0; half < count_halves(ir, variable); half++) {
    Ref heir = add_variable_like(ir, variable, half_type(ir, ir_pointee(ir, variable), half));
    if (half == IMAGE) ir_undecorate(ir, heir, DecorationBlockMatchSamplerQCOM);
    if (half == SAMPLER) ir_undecorate(ir, heir, DecorationBlockMatchTextureQCOM);
    if (half == SAMPLER) ir_undecorate(ir, heir, DecorationWeightTextureQCOM);
    adopt_half(splitter, variable, half, heir);
    add_heir(ir, &splitter->heirs, variable, heir);
  }
}

static void split_parameters(Splitter *splitter, Function *function) {
  Ir *ir = splitter->ir;
  Words parameters = {0}, types = {0};
  vec_push(ir->scratch, types, ir_type(ir, function->ref));
  bool changed = false;
  vec_each (Ref, whole, function->parameters) {
    int halves = count_halves(ir, *whole);
    changed |= halves;
    for (int half = 0; half < MAX(halves, 1); half++) {
      Ref parameter = halves ? clone_half(splitter, *whole, half) : *whole;
      ir_node(ir, parameter)->parent = function->ref;
      vec_push(ir->arena, parameters, parameter);
      vec_push(ir->scratch, types, ir_type(ir, parameter));
    }
  }
  if (!changed) return;
  function->parameters = parameters;
  function->signature = ir_intern(ir, OpTypeFunction, 0, span_of(types), NONE);
}

static void split_derivation(Splitter *splitter, Ref inst) {
  Ir *ir = splitter->ir;
  uint32_t op = ir_op(ir, inst);
  Ref source = unary_operand(ir, inst); /* for each of these, it comes first */
  if (!half_of(splitter, source, IMAGE)) return;
  for (int half = 0; half < count_halves(ir, inst); half++) {
    if (op == OpCopyObject && !ir_has_flag(ir, inst, NODE_NON_UNIFORM)) {
      set_half(splitter, inst, half, half_of(splitter, source, half));
    } else if (op_is_access_chain(op) || op == OpLoad || op == OpCompositeExtract || op == OpCopyObject) {
      Cursor cursor = ir_before(ir, inst);
      Ref copy = clone_half(splitter, inst, half);
      ir_set_arg(ir, copy, UNARY_OPERAND, half_of(splitter, source, half));
      ir_insert(&cursor, copy);
    }
  }
}

static void split_arguments(Splitter *splitter, Ref call) {
  Ir *ir = splitter->ir;
  Words args = {0};
  for (uint32_t i = 0; i < ir_arg_count(ir, call); i++) {
    Ref arg = ir_arg(ir, call, i), origin = behind_copies(ir, arg);
    int halves = i == CALL_CALLEE ? 0 : count_halves(ir, arg);
    if (!halves) {
      vec_push(ir->scratch, args, arg);
    } else if (half_of(splitter, arg, IMAGE)) {
      for (int half = 0; half < halves; half++) vec_push(ir->scratch, args, half_of(splitter, arg, half));
    } else if (ir_op(ir, origin) == OpSampledImage && ir_arg_count(ir, origin) == HALVES &&
               ir_type(ir, sampled_image(ir, origin)) == half_type(ir, ir_type(ir, arg), IMAGE)) {
      words_append(ir->scratch, &args, ir_args(ir, origin).items, (size_t)halves);
    } else {
      refuse_to(ir, "split", arg, "it is passed to a function, but comes from no variable or parameter of its own");
    }
  }
  ir_rewrite(ir, call, OpFunctionCall, span_of(args), NONE);
}

/* An instruction becomes the OpSampledImage, and so keeps its id. */
static Ref join(Splitter *splitter, Ref whole) {
  Ir *ir = splitter->ir;
  Ref joined = map_get(&splitter->joined, whole);
  if (joined) return joined;
  Span halves = LIST(half_of(splitter, whole, IMAGE), half_of(splitter, whole, SAMPLER));
  if (ir_is_in_block(ir, whole)) {
    ir_rewrite(ir, joined = whole, OpSampledImage, halves, NONE);
    ir->has_sampled_images = true;
  } else {
    Cursor cursor = ir_at_start(ir, ir_entry_block(ir_function(ir, ir_parent(ir, whole))));
    joined = emit_like(&cursor, whole, KIN_VALUE, OpSampledImage, ir_type(ir, whole), halves, NONE);
  }
  map_put(ir->scratch, &splitter->joined, whole, joined);
  return joined;
}

static bool passes_value_on(uint32_t op) { return op_has(op, OP_MOVES) || op == OpStore || op == OpReturnValue; }

static void rewrite_user(Splitter *splitter, Ref user) {
  Ir *ir = splitter->ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, user); i++) {
    Ref whole = ir_arg(ir, user, i), image = half_of(splitter, whole, IMAGE);
    if (!image) continue;
    if (ir_is_extended(ir, user)) { /* debug information follows the image */
      ir_set_arg(ir, user, i, image);
    } else if (ir_op(ir, user) == OpImage && ir_type(ir, user) == ir_type(ir, image)) {
      ir_replace(ir, user, image);
    } else if (ir_op(ir, ir_type(ir, whole)) == OpTypeSampledImage && ir_parent(ir, whole) &&
               half_of(splitter, whole, SAMPLER) && !passes_value_on(ir_op(ir, user))) {
      ir_set_arg(ir, user, i, join(splitter, whole));
    } else {
      refuse_to(ir, "split", whole, "it is stored, returned or chosen at run time; legalize the module first");
    }
  }
}

static bool is_obsolete_type(const Ir *ir, Ref type) {
  if (ir_op(ir, type) != OpTypeFunction) return ir_op(ir, type) != OpTypeSampledImage && combined_within(ir, type);
  Span parameters = signature_parameters(ir, type);
  for (uint32_t i = 0; i < parameters.count; i++)
    if (combined_within(ir, parameters.items[i])) return true;
  return false;
}

static void keep_type(Ir *ir, Marks unused, Words *users, Ref type) {
  if (!mark_of(unused, type)) return;
  set_mark(unused, type, false);
  vec_push(ir->scratch, *users, type);
}

/* A consumer that has no combined samplers may not take their pointer and function types either. */
static bool remove_obsolete_types(Ir *ir) {
  Words users = instructions_in_order(ir);
  Marks unused = ir_new_marks(ir);
  ir_each (ir, global, ir->globals) {
    if (is_obsolete_type(ir, global)) {
      set_mark(unused, global, true);
    } else {
      vec_push(ir->scratch, users, global);
    }
  }
  ir_each (ir, function, ir->functions) keep_type(ir, unused, &users, ir_function(ir, function)->signature);
  while (users.count) {
    Ref user = vec_pop(users);
    keep_type(ir, unused, &users, ir_type(ir, user));
    for (uint32_t i = 0; i < ir_arg_count(ir, user); i++) keep_type(ir, unused, &users, ir_arg(ir, user, i));
  }
  bool changed = false;
  ir_each (ir, global, ir->globals) {
    if (!mark_of(unused, global)) continue;
    ir_remove(ir, global);
    changed = true;
  }
  return changed;
}

bool split_combined_samplers(Ir *ir) {
  Splitter splitter = {ir};
  ir_each (ir, global, ir->globals) {
    if (!ir_is(ir, global, OP_DECLARES) || ir_storage_class(ir, global) != StorageClassUniformConstant ||
        !combined_within(ir, held_type(ir, global)))
      continue;
    if (ir_op(ir, global) != OpVariable) refuse_to(ir, "split", global, "it is untyped");
    split_variable(&splitter, global);
  }
  ir_each (ir, function, ir->functions) split_parameters(&splitter, ir_function(ir, function));
  Words insts = instructions_in_order(ir);
  ir_each (ir, inst, insts) split_derivation(&splitter, inst);
  ir_each (ir, inst, insts) {
    if (ir_op(ir, inst) == OpFunctionCall) {
      split_arguments(&splitter, inst);
    } else if (!half_of(&splitter, inst, IMAGE)) {
      rewrite_user(&splitter, inst);
    }
    ir_each_record (ir, record, inst) rewrite_user(&splitter, record);
  }
  ir_each (ir, global, ir->globals) rewrite_user(&splitter, global);
  list_heirs(ir, &splitter.heirs);
  vec_each (Ref, whole, splitter.wholes)
    if (map_get(&splitter.joined, *whole) != *whole) ir_remove(ir, *whole);
  return remove_obsolete_types(ir) || splitter.wholes.count;
}
