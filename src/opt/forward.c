/* Forwards loads and drops overwritten stores, as a part of simplify.
 *
 * Every block that can lie between two accesses comes between them in block order, or is in a loop whose header does.
 * So "no write since, in this walk" is enough, with a loop that writes counted as a write at its header. */
#include "opt/forward.h"

#include "analysis/effects.h"
#include "analysis/memory.h"
#include "analysis/poison.h"
#include "analysis/pressure.h"
#include "ir/attributes.h"

enum { MAX_STORES_COMPARED = 16, MAX_FORWARDED_PATH = 8, MAX_REGISTERS_KEPT = 64 };

static bool block_writes(const Ir *ir, Ref block) {
  ir_each_inst (ir, inst, block)
    if (has_effects(ir, inst, OP_CHANGES_MEMORY)) return true;
  return false;
}

void forward_enter_block(Forwarder *forwarder, Ref ref) {
  const Ir *ir = forwarder->ir;
  const Block *block = ir_block(ir, ref);
  if (!block->pred_count || ir_block(ir, block->preds[block->pred_count - 1])->order < block->order) return;
  if (block->continue_target && ir_is_structured(ir)) {
    uint32_t end = ir_block(ir, block->merge)->order, *at = &forwarder->next_writer;
    for (*at = MAX(*at, block->order); *at < end && !block_writes(ir, forwarder->function->blocks.items[*at]);) ++*at;
    if (*at >= end) return;
  }
  forward_unknown_write(forwarder);
}

static bool is_overwritten(const Forwarder *forwarder, Ref pointer, Ref aliases, uint32_t time) {
  if (time < forwarder->clobbered_at) return true;
  if (aliases == ALIAS_ANY) return time < forwarder->stored_at;
  uint32_t at = map_get(&forwarder->last_store, aliases);
  for (uint32_t compared = 0; at > time; at = forwarder->accesses.items[at].previous_store)
    if (++compared > MAX_STORES_COMPARED ||
        pointers_may_overlap(forwarder->ir, pointer, forwarder->accesses.items[at].pointer))
      return true;
  return false;
}

/* Robust buffer access drops a store that is out of bounds, and a load from there gives zero. Shaders rely on that
 * where they index at run time. A helper invocation's store to a buffer is always dropped, and a library's
 * function may come to run in one. */
static bool may_be_dropped(const Ir *ir, Ref pointer) {
  uint32_t storage_class = ir_storage_class(ir, pointer);
  bool may_be_helper = ir->had_fragment_shader || ir->has_linkage;
  if (storage_class == StorageClassPhysicalStorageBuffer) return may_be_helper;
  return (storage_class == StorageClassStorageBuffer || storage_class == StorageClassUniform) &&
         (may_be_helper || !has_constant_place(ir, pointer));
}

static Ref known_value(const Forwarder *forwarder, Ref pointer, Ref root, Ref block) {
  const Ir *ir = forwarder->ir;
  uint32_t time = map_get(&forwarder->by_pointer, pointer);
  if (!time) return 0;
  const Access *access = &forwarder->accesses.items[time];
  if (!ir_dominates(ir, access->block, block) || (access->store && may_be_dropped(ir, pointer))) return 0;
  /* To merge two loads is to hold the first one's registers until the second. */
  if (access->registers_so_far && forwarder->registers_loaded - access->registers_so_far > MAX_REGISTERS_KEPT) return 0;
  /* A loop may be waiting for another invocation to write it. */
  Ref loop = ir_block(ir, block)->loop;
  if (loop && is_always_coherent(ir, pointer) && !ir_construct_contains(ir, loop, access->block)) return 0;
  return root_is_read_only(ir, root) || !is_overwritten(forwarder, pointer, alias_class(ir, root), time)
             ? ir_resolve(ir, access->value)
             : 0;
}

static uint32_t note(Forwarder *forwarder, Access access) {
  Arena *arena = forwarder->ir->scratch;
  if (!forwarder->accesses.count) {
    vec_reserve(arena, forwarder->accesses, 32);
    map_reserve(arena, &forwarder->by_pointer, 32);
    forwarder->accesses.count = 1;
  }
  vec_push(arena, forwarder->accesses, access);
  map_put(arena, &forwarder->by_pointer, access.pointer, forwarder->accesses.count - 1);
  return forwarder->accesses.count - 1;
}

/* A part of an object whose whole value is known. */
static Ref extract_from_base(const Forwarder *forwarder, Ref load, Ref root) {
  Ir *ir = forwarder->ir;
  const Node *chain = ir_node(ir, load_pointer(ir, load));
  if (!op_is_access_chain(chain->op) || chain->arg_count < 2 || chain->arg_count > MAX_FORWARDED_PATH) return 0;
  Ref whole = known_value(forwarder, node_arg(ir, chain, CHAIN_BASE), root, ir_parent(ir, load)),
      type = ir_type(ir, whole);
  if (!whole || !ir_type_allows_constant(ir, type) || ir_has_rounding_mode(ir, whole)) return 0;
  if (ir_has_flag(ir, whole, NODE_RELAXED) && !ir_has_flag(ir, load, NODE_RELAXED)) return 0;
  uint32_t path[MAX_FORWARDED_PATH];
  for (uint32_t i = CHAIN_INDEXES; i < chain->arg_count; i++) {
    uint64_t index;
    if (!ir_constant_bits(ir, node_arg(ir, chain, i), &index) || index >= ir_part_count(ir, type)) return 0;
    type = ir_part_type(ir, type, path[i - 1] = (uint32_t)index);
  }
  if (type != ir_type(ir, load)) return 0;
  ir_rewrite(ir, load, OpCompositeExtract, LIST(whole), (Span){path, chain->arg_count - 1u});
  return load;
}

/* What such a load gives takes registers of each invocation, and the source asked for it to be loaded again. */
static bool is_indexed_shared_memory(const Ir *ir, Ref pointer) {
  uint32_t storage_class = ir_storage_class(ir, pointer);
  return (storage_class == StorageClassStorageBuffer || storage_class == StorageClassUniform ||
          storage_class == StorageClassWorkgroup) &&
         !has_constant_place(ir, pointer);
}

Ref forward_load(Forwarder *forwarder, Ref load) {
  Ir *ir = forwarder->ir;
  const Node *node = ir_node(ir, load);
  if (!access_is_plain(ir, load) || node->flags & NODE_DECORATED) {
    (has_effects(ir, load, OP_CLOBBERS) ? forward_unknown_write : forward_unknown_read)(forwarder);
    return 0;
  }
  Ref pointer = node_arg(ir, node, LOAD_POINTER), root = pointer_root(ir, pointer);
  if (ir_storage_class(ir, root) == StorageClassInput && !root_is_read_only(ir, root)) return 0;
  Ref known = known_value(forwarder, pointer, root, node->parent);
  bool loses_precision =
      ir_op(ir, known) == OpLoad && ir_has_flag(ir, known, NODE_RELAXED) && !(node->flags & NODE_RELAXED);
  if (known && ir_type(ir, known) == node->type && !loses_precision && !ir_has_rounding_mode(ir, known)) return known;
  if (extract_from_base(forwarder, load, root)) return load;
  Access access = {pointer, load, node->parent};
  if (is_indexed_shared_memory(ir, pointer))
    access.registers_so_far = forwarder->registers_loaded += registers_for(ir, node->type);
  uint32_t time = note(forwarder, access);
  if (!forwarder->stored_at || root_is_read_only(ir, root)) return 0;
  Ref aliases = alias_class(ir, root);
  if (aliases == ALIAS_ANY) forward_unknown_read(forwarder);
  map_put(ir->scratch, &forwarder->last_load, aliases, time);
  return 0;
}

bool forward_store(Forwarder *forwarder, Ref store) {
  Ir *ir = forwarder->ir;
  Ref pointer = store_pointer(ir, store), value = store_value(ir, store), block = ir_parent(ir, store);
  Ref root = pointer_root(ir, pointer), aliases = alias_class(ir, root);
  if (!access_is_plain(ir, store)) {
    forward_unknown_write(forwarder);
    return false;
  }
  uint32_t storage_class = ir_storage_class(ir, root);
  bool is_private = storage_class == StorageClassFunction || storage_class == StorageClassPrivate;
  /* Even a store that changes nothing tells a driver or a reflection tool that an output or a buffer is written. */
  bool stores_nothing = ir_op(ir, value) == OpUndef && may_stand_for_undef(ir, 0);
  if (is_private && (stores_nothing || known_value(forwarder, pointer, root, block) == value)) {
    ir_remove(ir, store);
    return true;
  }
  bool removed = false;
  uint32_t earlier = map_get(&forwarder->by_pointer, pointer);
  if (aliases == ALIAS_ANY) {
    forward_unknown_write(forwarder);
  } else if (earlier && earlier >= forwarder->read_at && earlier > map_get(&forwarder->last_load, aliases)) {
    const Access *access = &forwarder->accesses.items[earlier];
    /* Through an untyped pointer, the earlier store may have been the wider one. */
    removed = access->store && access->block == block && ir_type(ir, access->value) == ir_type(ir, value);
    if (removed) ir_remove(ir, access->store);
  }
  forwarder->stored_at =
      note(forwarder, (Access){pointer, value, block, store, map_get(&forwarder->last_store, aliases)});
  map_put(ir->scratch, &forwarder->last_store, aliases, forwarder->stored_at);
  return removed;
}
