#include "transform/module/qualifiers.h"

#include "transform/variables.h"

typedef struct Tracer {
  Ir *ir;
  Words pending;
  Map members; /* from a struct and a member's number to its qualifiers */
  Marks qualifiers;
  uint32_t at_large; /* those that were stored where no variable is known */
  uint32_t packed;   /* those of the physical pointers that went into a number, an aggregate or a buffer */
} Tracer;

static bool leads_to_memory(const Ir *ir, Ref type) {
  return ir_is_pointer_type(ir, type) || ir_has_flag(ir, type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER);
}

static void qualify(Tracer *tracer, Ref value, uint32_t qualifiers) {
  Ir *ir = tracer->ir;
  if (!value || !(qualifiers & ~mark_of(tracer->qualifiers, value))) return;
  set_mark(tracer->qualifiers, value, mark_of(tracer->qualifiers, value) | qualifiers);
  vec_push(ir->scratch, tracer->pending, value);
}

static void take_decorations(Tracer *tracer, Ref target) {
  Ir *ir = tracer->ir;
  ir_each_attribute (ir, attribute, target) {
    int32_t decoration = ir_attribute_decoration(ir, attribute), member = ir_attribute_member(ir, attribute);
    if (decoration != DecorationCoherent && decoration != DecorationVolatile) continue;
    uint32_t qualifier = decoration == DecorationCoherent ? NODE_COHERENT : NODE_VOLATILE;
    uint64_t key = map_key(target, (uint32_t)member);
    map_put(ir->scratch, &tracer->members, key, map_get(&tracer->members, key) | qualifier);
    if (member == NO_MEMBER && ir_type(ir, target)) qualify(tracer, target, qualifier);
    ir_detach(ir, attribute);
  }
}

static uint32_t qualifiers_within(const Ir *ir, Ref type) { return ir_node(ir, type)->flags & MEMORY_QUALIFIERS; }

/* Those of the members that an access chain passes through. */
static uint32_t chain_qualifiers(const Tracer *tracer, Ref chain) {
  const Ir *ir = tracer->ir;
  uint32_t qualifiers = 0;
  Ref type = walk_base_type(ir, chain);
  for (uint32_t i = walk_first_index(ir, chain); i < ir_arg_count(ir, chain); i++) {
    Ref index = ir_arg(ir, chain, i);
    if (ir_op(ir, type) == OpTypeStruct)
      qualifiers |= map_get(&tracer->members, map_key(type, picked_member(ir, index))) |
                    map_get(&tracer->members, map_key(type, (uint32_t)NO_MEMBER));
    type = walked_type(ir, type, index);
  }
  return qualifiers;
}

/* An untyped variable that is seen as another type, or a cast, may reach any member of what was there. */
static uint32_t own_qualifiers(const Tracer *tracer, Ref inst) {
  const Ir *ir = tracer->ir;
  if (!ir_is_pointer_type(ir, ir_type(ir, inst))) return 0;
  if (ir_op(ir, inst) == OpBitcast || ir_op(ir, inst) == OpRawAccessChainNV)
    return qualifiers_within(ir, ir_pointee(ir, unary_operand(ir, inst)));
  if (!ir_is(ir, inst, OP_WALKS)) return 0;
  Ref base = behind_copies(ir, walk_base(ir, inst)), held = held_type(ir, base);
  return chain_qualifiers(tracer, inst) | (held == walk_base_type(ir, inst) ? 0 : qualifiers_within(ir, held));
}

/* A pointer that is stored through a parameter, say, may end up in any variable that can hold one. */
static void qualify_all_holders(Tracer *tracer, uint32_t qualifiers) {
  Ir *ir = tracer->ir;
  if (!(qualifiers & ~tracer->at_large)) return;
  tracer->at_large |= qualifiers;
  for (Ref ref = 1; ref < ir->node_count; ref++)
    if (ir_op(ir, ref) == OpVariable && leads_to_memory(ir, ir_pointee(ir, ref)) &&
        (ir_storage_class(ir, ref) == StorageClassFunction || ir_storage_class(ir, ref) == StorageClassPrivate))
      qualify(tracer, ref, qualifiers);
}

/* A block is no member of another struct, so its own decorations say all about it. */
static bool unpacks_pointer_to_member(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (!ir_is_physical_pointer_type(ir, ir_type(ir, inst)) || ir_has_flag(ir, ir_pointee(ir, inst), NODE_BLOCK))
    return false;
  if (op == OpBitcast) return !ir_is_pointer_type(ir, ir_type(ir, unary_operand(ir, inst)));
  return op == OpLoad || op == OpCompositeExtract || op == OpConvertUToPtr;
}

/* A physical pointer that is packed away may be any that is unpacked. */
static void pack_away(Tracer *tracer, Ref type, uint32_t qualifiers) {
  Ir *ir = tracer->ir;
  if (!ir_is_physical_pointer_type(ir, type) || !(qualifiers & ~tracer->packed)) return;
  tracer->packed |= qualifiers;
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (unpacks_pointer_to_member(ir, inst)) qualify(tracer, inst, qualifiers);
}

static void pass_into_memory(Tracer *tracer, Ref target, Ref type, uint32_t qualifiers) {
  Ir *ir = tracer->ir;
  Ref holder = pointer_root(ir, target);
  bool is_own =
      ir_storage_class(ir, holder) == StorageClassFunction || ir_storage_class(ir, holder) == StorageClassPrivate;
  if (!is_own || ir_op(ir, holder) != OpVariable || ir_pointee(ir, holder) != type) pack_away(tracer, type, qualifiers);
  if (!is_own) return;
  if (ir_op(ir, holder) != OpVariable) qualify_all_holders(tracer, qualifiers);
  qualify(tracer, holder, qualifiers);
}

static void pass_on(Tracer *tracer, Ref value, Ref user) {
  Ir *ir = tracer->ir;
  uint32_t op = ir_op(ir, user), qualifiers = mark_of(tracer->qualifiers, value);
  if (op == OpFunctionCall && call_callee(ir, user) != value && ir_op(ir, call_callee(ir, user)) == OpFunction) {
    const Words *parameters = &ir_function(ir, call_callee(ir, user))->parameters;
    for (uint32_t i = 0; i < parameters->count; i++)
      if (ir_arg(ir, user, CALL_ARGUMENTS + i) == value) qualify(tracer, parameters->items[i], qualifiers);
  } else if (op == OpReturnValue) {
    qualify(tracer, ir_parent(ir, ir_parent(ir, user)), qualifiers);
  } else if (op == OpStore) {
    if (store_value(ir, user) == value)
      pass_into_memory(tracer, store_pointer(ir, user), ir_type(ir, value), qualifiers);
  } else if (op == OpCopyMemory) {
    if (copy_source(ir, user) == value && leads_to_memory(ir, ir_pointee(ir, value)))
      pass_into_memory(tracer, copy_target(ir, user), ir_pointee(ir, value), qualifiers);
  } else if (leads_to_memory(ir, ir_type(ir, user))) {
    qualify(tracer, user, qualifiers);
  } else if (op == OpConvertPtrToU || op == OpBitcast || op_has(op, OP_MOVES)) {
    pack_away(tracer, ir_type(ir, value), qualifiers);
  }
}

/* Arithmetic on an address may reach any member of what is there. */
static void note_address(Tracer *tracer, Ref inst) {
  const Ir *ir = tracer->ir;
  if ((ir_op(ir, inst) != OpConvertPtrToU && ir_op(ir, inst) != OpBitcast) || ir_is_pointer_type(ir, ir_type(ir, inst)))
    return;
  Ref pointer = unary_operand(ir, inst);
  pack_away(tracer, ir_type(ir, pointer), qualifiers_within(ir, ir_pointee(ir, pointer)));
}

Marks take_memory_qualifiers(Ir *ir) {
  Tracer tracer = {.ir = ir, .qualifiers = ir_new_marks(ir)};
  Uses uses = ir_find_uses(ir, ir->scratch);
  for (Ref ref = 1; ref < ir->node_count; ref++) take_decorations(&tracer, ref);
  ir_each (ir, function, ir->functions) {
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      qualify(&tracer, inst, own_qualifiers(&tracer, inst));
      note_address(&tracer, inst);
    }
  }
  while (tracer.pending.count) {
    Ref value = vec_pop(tracer.pending);
    Span users = ir_users(&uses, value);
    for (uint32_t i = 0; i < users.count; i++) pass_on(&tracer, value, users.items[i]);
  }
  return tracer.qualifiers;
}
