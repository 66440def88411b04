/* Finds a descriptor array or push-constant array that is indexed differently by invocations that run together.
 *
 * Vulkan wants NonUniform on the operand of such an access (VUID-RuntimeSpirv-subgroupSize-10149), and forbids it for
 * push constants (VUID-StandaloneSpirv-None-04745). Waiting for the others would change the order of a run's effects,
 * so each access is noted under its place in the control flow, and compared with the first that was noted there. */
#include "grammar/texel_access.h"
#include "run/seams.h"

enum { FIRST_USER_BITS = 10 }; /* of an entry in the map; the rest is a hash of what it used */

/* The word that holds the resource, or 0. OpCopyMemory has a second. */
static uint32_t accessed_operand(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpLoad: return value_of(machine, inst->id).type->holds_handles ? 0 : 3;
    case OpStore:
    case OpAtomicStore:
    case OpAtomicFlagClear:
    case OpImageWrite:
    case OpCopyMemory: return 1;
    default: return is_atomic_opcode(inst->opcode) || opcode_texel_access(inst->opcode) ? 3 : 0;
  }
}

static uint64_t dynamic_instance(Machine *machine, const Inst *inst, uint32_t at) {
  uint64_t hash =
      hash_mix(map_key(index_number(machine->index, inst), machine->self->number / machine->launch.subgroup_size), at);
  spend(machine, 8 + machine->self->levels.count / 16);
  vec_each (Level, level, machine->self->levels) hash = hash_mix(hash + 1, map_key(level->arm, level->ticks));
  return hash;
}

static void watch_operand(Machine *machine, const Inst *inst, uint32_t at) {
  Value resource = operand(machine, inst, at);
  if (resource.type->cells != 1 || !(resource.cells->marks & MARK_INDEXED) || resource.cells->undefined) return;
  Cell cell = *resource.cells;
  bool is_pushed = region_of(machine, cell)->place.space == SPACE_PUSH_CONSTANT;
  if (!is_pushed && slot_of(machine, inst->words[at])->traits & TRAIT_NON_UNIFORM) return;
  if (!is_pushed && (cell.marks & MARK_VOUCHED || machine->has_descriptor_heaps)) return;
  bool bits_count = is_pushed || resource.type->opcode == OpTypeSampledImage;
  uint32_t identity = (uint32_t)hash_mix(hash_mix(cell.region, 1), bits_count ? cell.bits : 0) >> FIRST_USER_BITS | 1;
  uint64_t instance = dynamic_instance(machine, inst, at);
  uint32_t first = map_get(&machine->indexed_accesses, instance);
  if (!first)
    map_put(machine->arena, &machine->indexed_accesses, instance, identity << FIRST_USER_BITS | machine->self->number);
  if (!first || first >> FIRST_USER_BITS == identity) return;
  report_fault(machine, (Fault){FAULT_DIVERGENT_INDEX, cell, resource.type, first & low_bits(FIRST_USER_BITS)});
  if (!machine->outcome.divergence.phrase)
    machine->outcome.divergence =
        lapse_here(machine, is_pushed ? "indexes an array of push constants divergently"
                                      : "uses a divergent descriptor through an operand that is not NonUniform");
}

void watch_indexes(Machine *machine, const Inst *inst) {
  uint32_t at = accessed_operand(machine, inst);
  if (at) watch_operand(machine, inst, at);
  if (inst->opcode == OpCopyMemory) watch_operand(machine, inst, 2);
}

static bool loads_descriptors(Machine *machine, const Inst *inst) {
  return inst->opcode == OpLoad && operand(machine, inst, 3).type->inst->words[2] == StorageClassUniformConstant;
}

/* Before legalization a front end cannot mark what comes out of a local or a parameter, only what goes in. An aggregate
 * speaks for its parts only where an index picked it whole. */
void vouch_for_stored(Machine *machine, uint32_t id, Value stored) {
  if (!(slot_of(machine, id)->traits & TRAIT_NON_UNIFORM)) return;
  if (stored.type->length && !loads_descriptors(machine, index_def(machine->index, id))) return;
  for (Cell *cell = stored.cells; cell < stored.cells + stored.type->cells; cell++)
    if (cell->marks & MARK_INDEXED) cell->marks |= MARK_VOUCHED;
}
