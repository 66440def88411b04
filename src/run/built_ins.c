/* The integer built-ins that must agree with the launch, the schedule and each other. */
#include "run/machine.h"

enum { SEEDED_PATCH_VERTICES = 3 };

/* With square quads, each four invocations in a row are two by two. */
uint32_t local_position(const Machine *machine, uint32_t number, uint32_t axis) {
  const uint32_t *size = machine->launch.local_size;
  if (machine->launch.has_square_quads && axis < 2 && size[0] % 2 == 0 && size[1] % 2 == 0) {
    uint32_t quad = number % (size[0] * size[1]) / 4;
    return (axis ? quad / (size[0] / 2) : quad % (size[0] / 2)) * 2 + (number >> axis & 1);
  }
  for (uint32_t i = 0; i < axis; i++) number /= MAX(size[i], 1);
  return number % MAX(size[axis], 1);
}

static uint64_t global_position(const Machine *machine, uint32_t axis) {
  return (uint64_t)machine->launch.group[axis] * machine->launch.local_size[axis] +
         local_position(machine, machine->self->number, axis);
}

static uint64_t linear_position(const Machine *machine, bool is_global) {
  const Launch *launch = &machine->launch;
  uint64_t linear = 0;
  for (uint32_t axis = 3; axis--;)
    linear = linear * launch->local_size[axis] * (is_global ? launch->groups[axis] : 1) +
             (is_global ? global_position(machine, axis) : local_position(machine, machine->self->number, axis));
  return linear;
}

static uint64_t lane_mask(const Machine *machine, uint32_t built_in) {
  uint64_t equal = (uint64_t)1 << lane_of(machine), less = equal - 1, all = low_bits(machine->launch.subgroup_size);
  switch (built_in) {
    case BuiltInSubgroupEqMask: return equal;
    case BuiltInSubgroupLtMask: return less;
    case BuiltInSubgroupLeMask: return less | equal;
    case BuiltInSubgroupGeMask: return all & ~less;
    default: return all & ~(less | equal);
  }
}

static uint64_t ray_position(const Machine *machine, uint32_t axis) {
  uint32_t serial = serial_of(machine, machine->self);
  for (uint32_t i = 0; i < axis; i++) serial /= machine->launch.groups[i];
  return serial % machine->launch.groups[axis];
}

bool lacks_built_in(const Machine *machine, uint32_t built_in) {
  bool is_of_workgroup = (built_in >= BuiltInNumWorkgroups && built_in <= BuiltInGlobalLinearId) ||
                         (built_in >= BuiltInNumSubgroups && built_in <= BuiltInSubgroupId);
  return is_of_workgroup && !stage_has_workgroups(stage_of(machine));
}

bool launched_built_in(const Machine *machine, uint32_t built_in, uint32_t element, uint64_t *bits) {
  const Launch *launch = &machine->launch;
  uint32_t number = machine->self->number, axis = element % 3, stage = stage_of(machine);
  switch (built_in) {
    case BuiltInVertexId:
    case BuiltInVertexIndex:
      *bits = machine->trial.is_dispatch ? serial_of(machine, machine->self) : (number + machine->trial.seed % 4) % 6;
      return true;
    case BuiltInPrimitiveId:
      *bits = launch->batch;
      return machine->trial.is_dispatch &&
             (stage == ExecutionModelGeometry || stage == ExecutionModelTessellationControl);
    case BuiltInInvocationId: *bits = number; return true;
    case BuiltInPatchVertices: *bits = SEEDED_PATCH_VERTICES; return true;
    case BuiltInLaunchIdKHR: *bits = ray_position(machine, axis); return true;
    case BuiltInLocalInvocationIndex: *bits = linear_position(machine, false); return true;
    case BuiltInGlobalLinearId: *bits = linear_position(machine, true); return true;
    case BuiltInLocalInvocationId: *bits = local_position(machine, number, axis); return true;
    case BuiltInGlobalInvocationId: *bits = global_position(machine, axis); return true;
    case BuiltInWorkgroupId: *bits = launch->group[axis]; return true;
    case BuiltInLaunchSizeKHR:
    case BuiltInNumWorkgroups: *bits = launch->groups[axis]; return true;
    case BuiltInEnqueuedWorkgroupSize:
    case BuiltInWorkgroupSize: *bits = launch->local_size[axis]; return true;
    case BuiltInGlobalSize: *bits = (uint64_t)launch->groups[axis] * launch->local_size[axis]; return true;
    case BuiltInWorkDim: *bits = 3; return true;
    case BuiltInSubgroupMaxSize:
    case BuiltInSubgroupSize: *bits = launch->subgroup_size; return true;
    case BuiltInSubgroupId: *bits = number / launch->subgroup_size; return true;
    case BuiltInNumEnqueuedSubgroups:
    case BuiltInNumSubgroups: *bits = (launch->count - 1) / launch->subgroup_size + 1; return true;
    case BuiltInSubgroupLocalInvocationId: *bits = lane_of(machine); return true;
    case BuiltInGlobalOffset:
    case BuiltInHelperInvocation: *bits = 0; return true;
    default:
      if (built_in < BuiltInSubgroupEqMask || built_in > BuiltInSubgroupLtMask) return false;
      *bits = element < 2 ? lane_mask(machine, built_in) >> 32 * element : 0;
      return true;
  }
}
