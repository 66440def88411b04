/* An entry point's interface: what it must list, and what may be on the list. */
#include "val/interface.h"

/* ---- The list ---- */

static bool is_input_or_output(const Global *global) {
  return global->storage == StorageClassInput || global->storage == StorageClassOutput;
}

/* Returns the listed variables, each once, and marks them with the entry point's number. */
static Stage gather_interface(Validator *v, uint32_t number) {
  const EntryPoint *entry = &v->entry_points.items[number];
  const Global **variables = arena_array(v->arena, const Global *, entry->interface_count);
  Stage stage = {entry, variables, 0};
  for (uint32_t i = 0; i < entry->interface_count; i++) {
    uint32_t id = entry->interface[i];
    const Global *global = val_global(v, id);
    val_check_at(v, v->inst, global, NULL, "the interface can only list global variables, and %s is not one",
                 val_name(v, id));
    if (!global) continue;
    val_check_at(v, v->inst, v->version >= 0x14 || is_input_or_output(global), NULL,
                 "before SPIR-V 1.4 the interface lists only inputs and outputs, but %s is in the %s storage class",
                 val_name(v, id), storage_name(global->storage));
    uint32_t *mark = &v->interface->listed_by[global - v->globals.items];
    val_check_at(v, v->inst, *mark != number + 1 || v->version < 0x14, NULL, "the interface lists %s twice",
                 val_name(v, id));
    if (*mark != number + 1) variables[stage.count++] = global;
    *mark = number + 1;
  }
  return stage;
}

static void check_uses(Validator *v, uint32_t number) {
  const EntryPoint *entry = &v->entry_points.items[number];
  uint32_t push_constants = 0;
  const Words *reached = val_reached_globals(v, entry);
  vec_each (const uint32_t, use, *reached) {
    const Global *global = &v->globals.items[*use];
    uint32_t id = global->inst->id;
    val_check_at(v, global->inst,
                 v->interface->listed_by[*use] == number + 1 || (v->version < 0x14 && !is_input_or_output(global)) ||
                     v->job->options->will_legalize,
                 NULL, "the entry point %s uses %s, but does not list it" HINT "add it to the OpEntryPoint",
                 val_name(v, entry->function->inst->id), val_name(v, id));
    if (global->storage != StorageClassPushConstant || !val_limits_push_constants(v)) continue;
    val_check_at(v, v->inst, !push_constants, STANDALONE("OpEntryPoint-06674"),
                 "an entry point can use one PushConstant variable, and this uses %s and %s",
                 val_name(v, push_constants), val_name(v, id));
    push_constants = id;
  }
}

typedef struct Single {
  uint16_t storage;
  bool vulkan_only;
  char vuid[56];
} Single;

/* Storage classes of which an interface lists one variable at most. */
static const Single singles[] = {
    {StorageClassPushConstant, true, STANDALONE("OpVariable-06673")},
    {StorageClassIncomingRayPayloadKHR, true, STANDALONE("IncomingRayPayloadKHR-04700")},
    {StorageClassHitAttributeKHR, true, STANDALONE("HitAttributeKHR-04702")},
    {StorageClassIncomingCallableDataKHR, true, STANDALONE("IncomingCallableDataKHR-04706")},
    {StorageClassTaskPayloadWorkgroupEXT, false, ""},
};

static void check_singles(Validator *v, const Stage *stage) {
  uint32_t firsts[COUNT_OF(singles)] = {0}, built_in_blocks[2] = {0};
  for (uint32_t i = 0; i < stage->count; i++) {
    const Global *global = stage->variables[i];
    uint32_t id = global->inst->id;
    if (is_input_or_output(global)) {
      if (!has_member_with(variable_type(v, global->inst), DecorationBuiltIn)) continue;
      uint32_t *first = &built_in_blocks[global->storage == StorageClassOutput];
      val_check_at(v, v->inst, !*first, NULL,
                   "an entry point can have one %s struct of built-ins, and this has %s and %s",
                   storage_name(global->storage), val_name(v, *first), val_name(v, id));
      *first = id;
      continue;
    }
    if (global->storage == StorageClassPushConstant && val_has(v, CapabilityPushConstantBanksNV)) continue;
    for (uint32_t row = 0; row < COUNT_OF(singles); row++) {
      if (singles[row].storage != global->storage || (singles[row].vulkan_only && !v->vulkan)) continue;
      val_check_at(v, v->inst, !firsts[row], *singles[row].vuid ? singles[row].vuid : NULL,
                   "an interface can list one %s variable, and this lists %s and %s", storage_name(global->storage),
                   val_name(v, firsts[row]), val_name(v, id));
      firsts[row] = id;
    }
  }
}

/* Workgroup blocks all lie over the same memory. */
static void check_workgroup_blocks(Validator *v, const Stage *stage) {
  uint32_t variables = 0, blocks = 0, aliased = 0;
  for (uint32_t i = 0; i < stage->count; i++) {
    const Inst *inst = stage->variables[i]->inst;
    if (inst->words[3] != StorageClassWorkgroup) continue;
    bool block = is_decorated(v, variable_type(v, inst)->id, DecorationBlock);
    variables++;
    blocks += block;
    aliased += block && is_decorated(v, inst->id, DecorationAliased);
  }
  if (!blocks) return;
  val_check_at(v, v->inst, val_has(v, CapabilityWorkgroupMemoryExplicitLayoutKHR), NULL,
               "a Workgroup variable that is a Block needs the WorkgroupMemoryExplicitLayoutKHR capability");
  if (val_has(v, CapabilityUntypedPointersKHR)) return;
  val_check_at(v, v->inst, blocks == variables, NULL,
               "either all of an entry point's Workgroup variables are blocks, or none is");
  val_check_at(v, v->inst, blocks == 1 || aliased == blocks, NULL,
               "an entry point's Workgroup blocks share their memory, so each must be decorated with Aliased");
}

/* ---- Inputs and outputs ---- */

const Shape *stage_type(const Validator *v, const Stage *stage, const Global *variable) {
  const Shape *type = variable_type(v, variable->inst);
  if (!(type->form & FORM_ANY_ARRAY)) return type;
  const Decorated *list = val_decorations(v, variable->inst->id);
  uint32_t arrayed = variable->storage == StorageClassInput ? ARRAYED_INPUTS : ARRAYED_OUTPUTS;
  bool patch = list_has(v, list, DecorationPatch) || has_member_with(innermost(type), DecorationPatch);
  return (stage->entry->model & arrayed && !patch) || list_has(v, list, DecorationPerVertexKHR) ? type->element : type;
}

static void check_interpolation(Validator *v, const Stage *stage, const Global *global) {
  const uint64_t interpolations = decoration_bit(DecorationFlat) | decoration_bit(DecorationNoPerspective) |
                                  decoration_bit(DecorationSample) | decoration_bit(DecorationCentroid);
  const Inst *inst = global->inst;
  const Decorated *list = val_decorations(v, inst->id);
  const Shape *type = variable_type(v, inst);
  bool input = global->storage == StorageClassInput;
  uint32_t model = stage->entry->model;
  if (model == (input ? MODEL_VERTEX : MODEL_FRAGMENT))
    val_check_at(v, inst, !(kinds_in(list) & interpolations),
                 input ? STANDALONE("Flat-06202") : STANDALONE("Flat-06201"),
                 "a %s is not interpolated, so it cannot be Flat, NoPerspective, Sample or Centroid",
                 input ? "vertex shader's input" : "fragment shader's output");
  if (list_has(v, list, DecorationPerVertexKHR)) {
    val_check_at(v, inst, model == MODEL_FRAGMENT, STANDALONE("PerVertexKHR-06777"),
                 "PerVertexKHR is for a fragment shader's inputs");
    val_check_at(v, inst, type->form & FORM_ANY_ARRAY, STANDALONE("Input-06778"),
                 "a PerVertexKHR input must be an array");
  }
  if (input && model == MODEL_FRAGMENT && type->form & FORM_SCALAR_OR_VECTOR)
    val_check_at(
        v, inst,
        list_has(v, list, DecorationFlat) || !(type->scalar & SCALAR_INT || (type->width == 64 && type->count == 1)),
        STANDALONE("Flat-04744"), "integers and doubles cannot be interpolated" HINT "decorate %s with Flat",
        val_name(v, inst->id));
}

static void check_per_primitive(Validator *v, const Stage *stage, const Global *global) {
  const Inst *inst = global->inst;
  bool mesh = stage->entry->model == MODEL_MESH_EXT, output = global->storage == StorageClassOutput;
  if ((mesh || stage->entry->model == MODEL_FRAGMENT) && is_decorated(v, inst->id, DecorationPerPrimitiveEXT))
    val_check_at(v, inst, mesh == output, mesh ? "VUID-PrimitiveId-PrimitiveId-04336" : NULL,
                 "PerPrimitiveEXT is for a mesh shader's outputs and a fragment shader's inputs");
  if (mesh && output && v->vulkan)
    val_check_at(v, inst, variable_type(v, inst)->form == FORM_ARRAY || is_decorated(v, inst->id, DecorationBuiltIn),
                 NULL, "a mesh shader's output must be an array, with an element for each vertex or primitive");
}

static void check_vulkan_variable(Validator *v, const Stage *stage, const Global *global) {
  const Inst *inst = global->inst;
  const Shape *type = variable_type(v, inst);
  val_check_at(v, inst, !(type->holds & HOLDS_PHYSICAL_POINTER), STANDALONE("Input-09557"),
               "an input or output cannot hold a PhysicalStorageBuffer pointer" HINT "pass the address as an integer");
  if (has_member_with(innermost(type), DecorationBuiltIn)) {
    val_check_at(v, inst, type->form != FORM_STRUCT || is_decorated(v, type->id, DecorationBlock),
                 STANDALONE("Location-04919"), "%s is a struct of built-ins, so it must be decorated with Block",
                 val_name(v, type->id));
    val_check_at(v, inst, !is_decorated(v, inst->id, DecorationLocation), STANDALONE("Location-04915"),
                 "a block of built-ins cannot have a Location");
  }
  check_interpolation(v, stage, global);
}

static void check_entry_interface(Validator *v, const void *unused, uint32_t number) {
  (void)unused;
  v->inst = v->entry_points.items[number].inst;
  Stage stage = gather_interface(v, number);
  check_singles(v, &stage);
  check_uses(v, number);
  if (v->holds & HOLDS_BLOCK && v->version >= 0x14) check_workgroup_blocks(v, &stage);
  const Global **variables = arena_array(v->arena, const Global *, stage.count);
  Stage ends = {stage.entry, variables, 0};
  for (uint32_t i = 0; i < stage.count; i++) {
    const Global *global = stage.variables[i];
    if (!is_input_or_output(global)) continue;
    variables[ends.count++] = global;
    check_per_primitive(v, &stage, global);
    uint64_t kinds = kinds_in(val_decorations(v, global->inst->id));
    const TypeInfo *info = innermost(variable_type(v, global->inst))->info;
    if (info) kinds |= info->member_kinds;
    if (kinds & decoration_bit(DecorationOffset)) check_stage_offsets(v, &stage, global);
    if (v->vulkan) check_vulkan_variable(v, &stage, global);
  }
  if (!v->vulkan) return;
  check_locations(v, &ends);
  check_stage_built_ins(v, &ends);
  if (val_has(v, CapabilityTileImageColorReadAccessEXT)) check_tile_images(v, &stage);
  if (val_has(v, CapabilityTransformFeedback) && val_mode(stage.entry, ExecutionModeXfb))
    check_transform_feedback(v, &ends);
}

void check_entry_interfaces(Validator *v) {
  v->interface->listed_by = arena_zeroed_array(v->arena, uint32_t, v->globals.count);
  val_attempt_each(v, check_entry_interface, NULL, v->entry_points.count);
  v->inst = NULL;
}
