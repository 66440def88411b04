/* Joins the variables of different inputs that stand for one thing in an entry point's environment: a built-in, a
 * location, a descriptor, the push constants, a payload.
 *
 * Needs: resolved symbols, so that an entry point's calls lead into the other inputs.
 * Each input had to declare such a thing for itself, but an entry point may have most of them only once, and a driver
 * may take two variables of one buffer not to alias. Variables that no entry point reaches together stay apart. */
#include "link/linker.h"
#include "transform/variables.h"

typedef enum Identity {
  IDENTITY_NONE,
  IDENTITY_BUILT_IN,
  IDENTITY_BUILT_IN_BLOCK,
  IDENTITY_LOCATION,
  IDENTITY_DESCRIPTOR,
  IDENTITY_STORAGE_CLASS, /* an entry point has one variable of the class */
} Identity;

/* What the environment knows a variable by. */
typedef struct Outside {
  uint32_t storage_class, identity, numbers[3];
} Outside;

static Outside outside_of(const Ir *ir, Ref variable) {
  Outside outside = {ir_storage_class(ir, variable)};
  uint32_t *numbers = outside.numbers;
  DescriptorSlot slot;
  if (read_descriptor_slot(ir, variable, &slot))
    return (Outside){outside.storage_class, IDENTITY_DESCRIPTOR, {slot.set, slot.binding}};
  if (ir_decoration_value(ir, variable, DecorationBuiltIn, numbers)) {
    outside.identity = IDENTITY_BUILT_IN;
    return outside;
  }
  switch (outside.storage_class) {
    case StorageClassInput:
    case StorageClassOutput:
      if (ir_find_decoration(ir, innermost_element(ir, held_type(ir, variable)), 0, DecorationBuiltIn))
        outside.identity = IDENTITY_BUILT_IN_BLOCK;
      if (ir_decoration_value(ir, variable, DecorationLocation, numbers)) outside.identity = IDENTITY_LOCATION;
      ir_decoration_value(ir, variable, DecorationComponent, &numbers[1]);
      ir_decoration_value(ir, variable, DecorationIndex, &numbers[2]);
      break;
    case StorageClassPushConstant:
    case StorageClassIncomingRayPayloadKHR:
    case StorageClassIncomingCallableDataKHR:
    case StorageClassHitAttributeKHR:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassTaskPayloadWorkgroupEXT: outside.identity = IDENTITY_STORAGE_CLASS; break;
    default: break;
  }
  return outside;
}

/* Whether it has every decoration of the other, in any order. */
static bool covers_decorations(const Ir *ir, Ref variable, Ref other) {
  ir_each_attribute (ir, each, other) {
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (decoration == NO_DECORATION) continue;
    Ref own = ir_find_decoration(ir, variable, NO_MEMBER, (uint32_t)decoration);
    if (!own || !span_equal(ir_literals(ir, own), ir_literals(ir, each))) return false;
  }
  return true;
}

static bool differ_in_sign_alone(const Ir *ir, Ref a, Ref b) {
  Ref left = ir_scalar_type(ir, a), right = ir_scalar_type(ir, b);
  return ir_op(ir, left) == OpTypeInt && ir_op(ir, right) == OpTypeInt &&
         ir_lane_count(ir, a) == ir_lane_count(ir, b) && number_type_width(ir, left) == number_type_width(ir, right);
}

/* GLSL has signed indexes where HLSL has unsigned ones. Makes what reads an input expect the other type, and cast. */
static void read_as(Ir *ir, Ref variable, Ref type) {
  Words insts = instructions_in_order(ir);
  ir_each (ir, inst, insts) {
    if (ir_op(ir, inst) != OpLoad || pointer_root(ir, load_pointer(ir, inst)) != variable) continue;
    Cursor cursor = ir_before(ir, inst);
    Ref load = ir_clone(ir, inst);
    ir_node(ir, load)->type = ir_lane_count(ir, ir_type(ir, inst)) > 1 ? type : ir_scalar_type(ir, type);
    ir_insert(&cursor, load);
    ir_rewrite(ir, inst, OpBitcast, LIST(load), NONE);
  }
  ir_each (ir, inst, insts) {
    if (!ir_pointee(ir, inst) || pointer_root(ir, inst) != variable) continue;
    Ref pointee = ir_lane_count(ir, ir_pointee(ir, inst)) > 1 ? type : ir_scalar_type(ir, type);
    ir_node(ir, inst)->type = ir_pointer_type(ir, StorageClassInput, pointee);
  }
}

/* What either declaration asks of a built-in, such as Flat, Invariant or Volatile, holds for the one that stays. */
static void join_built_ins(Linker *linker, Ref kept, Ref twin, Outside outside) {
  Ir *ir = linker->ir;
  bool types_differ = ir_type(ir, kept) != ir_type(ir, twin);
  bool can_cast = outside.storage_class == StorageClassInput &&
                  differ_in_sign_alone(ir, ir_pointee(ir, kept), ir_pointee(ir, twin));
  if ((types_differ && !can_cast) || !span_equal(ir_args(ir, kept), ir_args(ir, twin))) {
    linker_error(linker, "an entry point can have it only once, so declare it alike in both",
                 "%s has another type or initializer in %s than in %s",
                 outside.identity == IDENTITY_BUILT_IN
                     ? arena_printf(ir->scratch, "the built-in %s", grammar_name(KindBuiltIn, outside.numbers[0]))
                     : "the block of built-ins",
                 linker_origin(linker, twin), linker_origin(linker, kept));
    return;
  }
  if (types_differ) read_as(ir, twin, ir_pointee(ir, kept));
  ir_each_attribute (ir, each, twin) {
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (decoration != NO_DECORATION && !ir_has_decoration(ir, kept, (uint32_t)decoration))
      ir_attach(ir, kept, ir_make(ir, ir_op(ir, each), 0, ir_args(ir, each), ir_literals(ir, each)));
  }
  ir_replace(ir, twin, kept);
}

/* Other variables that differ may be two legal views of one thing; if not, the validator says so later. */
static void join_variables(Linker *linker, Ref kept, Ref twin, Outside outside) {
  Ir *ir = linker->ir;
  bool are_of_one_input = linker_unit_of(linker, kept) == linker_unit_of(linker, twin) &&
                          !map_get(&linker->shared_variables, kept) && !map_get(&linker->shared_variables, twin);
  if (has_linkage(ir, twin) || are_of_one_input) return;
  if (outside.identity == IDENTITY_BUILT_IN || outside.identity == IDENTITY_BUILT_IN_BLOCK) {
    join_built_ins(linker, kept, twin, outside);
  } else if (ir_type(ir, kept) == ir_type(ir, twin) && span_equal(ir_args(ir, kept), ir_args(ir, twin)) &&
             covers_decorations(ir, kept, twin) && covers_decorations(ir, twin, kept)) {
    ir_replace(ir, twin, kept);
  }
  if (!ir_is_dead(ir, twin)) return;
  map_put(&linker->job->arena, &linker->shared_variables, kept, true);
  if (!ir_has_flag(ir, twin, NODE_RELAXED)) ir_undecorate(ir, kept, DecorationRelaxedPrecision);
}

static void add_variables(Ir *ir, Words *variables, Marks seen, Span refs) {
  for (uint32_t i = 0; i < refs.count; i++)
    if (ir_is(ir, refs.items[i], OP_DECLARES) && !ir_parent(ir, refs.items[i]) && !add_mark(seen, refs.items[i], true))
      vec_push(ir->scratch, *variables, refs.items[i]);
}

/* Joins it with an earlier variable of the same thing, or else adds it to them. */
static void join_or_add_view(Linker *linker, Map *views, Ref variable) {
  enum { MAX_VIEWS = 64 };
  Ir *ir = linker->ir;
  Outside outside = outside_of(ir, variable);
  if (outside.identity == IDENTITY_NONE) return;
  uint64_t key = hash_bytes(&outside, sizeof outside);
  uint32_t count = 0, error_count = linker->error_count;
  for (Ref earlier; (earlier = map_get(views, key)); key++) {
    Outside known = outside_of(ir, earlier);
    if (memcmp(&known, &outside, sizeof outside) != 0) continue;
    join_variables(linker, earlier, variable, outside);
    if (ir_is_dead(ir, variable) || linker->error_count != error_count || ++count == MAX_VIEWS) return;
  }
  map_put(ir->scratch, views, key, variable);
}

static void join_for_entry_point(Linker *linker, Ref entry_point) {
  Ir *ir = linker->ir;
  Words functions = ir_call_order(ir, ir->scratch, LIST(entry_point_function(ir, entry_point))), variables = {0};
  Marks seen = ir_new_marks(ir);
  add_variables(ir, &variables, seen, entry_point_variables(ir, entry_point));
  while (functions.count) { /* callers first, so that the entry point's own variables are the ones that stay */
    const Function *function = ir_function(ir, vec_pop(functions));
    ir_each_inst_of (ir, inst, function) add_variables(ir, &variables, seen, ir_args(ir, inst));
  }
  Map views = {0};
  ir_each (ir, variable, variables) join_or_add_view(linker, &views, variable);
}

void join_shared_variables(Linker *linker) {
  Ir *ir = linker->ir;
  ir_each (ir, entry_point, ir->entry_points) {
    Scratch scratch = begin_scratch(ir);
    join_for_entry_point(linker, entry_point);
    end_scratch(ir, scratch);
  }
}
