/* Variables: what each storage class may hold, who may use it, and what a resource must be decorated with. */
#include "val/interface.h"

/* ---- The declaration ---- */

static void check_initializer(Validator *v, const Inst *inst, const Shape *type, uint32_t storage) {
  const Inst *value = val_def(v, variable_initializer(inst));
  val_require(v, opcode_is_constant(value->opcode) || val_global(v, value->id), NULL,
              "the initializer %s must be a constant or a global variable", val_name(v, value->id));
  val_require(v, val_result_type(v, value) == type, NULL, "the initializer has type %s, but the variable holds %s",
              val_name(v, value->type), val_name(v, type->id));
  bool allowed = v->vulkan ? storage == StorageClassOutput || storage == StorageClassPrivate ||
                                 storage == StorageClassFunction || storage == StorageClassWorkgroup
                           : storage != StorageClassInput && storage != StorageClassPushConstant &&
                                 storage != StorageClassTaskPayloadWorkgroupEXT;
  val_require(v, allowed, STANDALONE("OpVariable-04651"),
              "a variable in the %s storage class cannot have an initializer", storage_name(storage));
  val_require(v, !v->vulkan || storage != StorageClassWorkgroup || value->opcode == OpConstantNull,
              STANDALONE("OpVariable-04734"), "a Workgroup variable can only be initialized with OpConstantNull");
}

static void check_booleans(Validator *v, const Inst *inst, const Shape *type, uint32_t storage) {
  switch (storage) {
    case StorageClassInput:
    case StorageClassOutput:
      val_require(v,
                  is_decorated(v, inst->id, DecorationBuiltIn) || has_member_with(innermost(type), DecorationBuiltIn),
                  STANDALONE("Input-07290"), "an input or output can hold a Boolean only if it is a built-in");
      break;
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassAtomicCounter:
    case StorageClassImage:
      val_fail(v, inst, NULL, "a Boolean has no size, so it cannot be in the %s storage class" HINT "store an integer",
               storage_name(storage));
    default: break;
  }
}

static void check_held_pointers(Validator *v, const Shape *type, uint32_t storage) {
  uint32_t traits = type_traits(type);
  val_require(v, !(traits & TRAIT_OTHER_POINTER), NULL,
              "a variable can hold logical pointers only to StorageBuffer or Workgroup memory" HINT
              "if a compiler for HLSL wrote this module, 'spry legalize' rewrites it");
  val_require(v, !(traits & TRAIT_BUFFER_POINTER) || val_has(v, CapabilityVariablePointersStorageBuffer), NULL,
              "a variable that holds a StorageBuffer pointer needs the VariablePointersStorageBuffer capability");
  val_require(v, !(traits & TRAIT_WORKGROUP_POINTER) || val_has(v, CapabilityVariablePointers), NULL,
              "a variable that holds a Workgroup pointer needs the VariablePointers capability");
  val_require(v, storage == StorageClassFunction || storage == StorageClassPrivate, NULL,
              "a variable that holds a logical pointer must be in the Function or Private storage class");
}

/* The capability that lets a storage class hold 8-bit or 16-bit numbers; 0 if there is none. */
static uint32_t narrow_storage_capability(uint32_t storage, bool bytes) {
  switch (storage) {
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
      return bytes ? CapabilityStorageBuffer8BitAccess : CapabilityStorageBuffer16BitAccess;
    case StorageClassUniform:
      return bytes ? CapabilityUniformAndStorageBuffer8BitAccess : CapabilityUniformAndStorageBuffer16BitAccess;
    case StorageClassPushConstant: return bytes ? CapabilityStoragePushConstant8 : CapabilityStoragePushConstant16;
    case StorageClassWorkgroup:
      return bytes ? CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
                   : CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR;
    case StorageClassInput:
    case StorageClassOutput: return bytes ? 0 : CapabilityStorageInputOutput16;
    default: return 0;
  }
}

bool can_store_narrow(const Validator *v, uint32_t storage, uint32_t width) {
  uint32_t capability = narrow_storage_capability(storage, width == 8);
  return capability && val_has(v, capability);
}

static void check_narrow_numbers(Validator *v, const Shape *type, uint32_t storage, uint32_t width) {
  if (storage == StorageClassUniform && is_decorated(v, innermost(type)->id, DecorationBufferBlock))
    storage = StorageClassStorageBuffer;
  if (can_store_narrow(v, storage, width)) return;
  uint32_t capability = narrow_storage_capability(storage, width == 8);
  if (!capability)
    capability = width == 8                                    ? CapabilityInt8
                 : type->holds & v->storage_only & HOLDS_INT16 ? CapabilityInt16
                                                               : CapabilityFloat16;
  val_fail(v, v->inst, NULL, "%u-bit numbers in the %s storage class need the %s capability", width,
           storage_name(v->inst->words[3]), grammar_name(KindCapability, capability));
}

static void check_runtime_arrays(Validator *v, const Shape *type, uint32_t storage) {
  const char *vuid = STANDALONE("OpTypeRuntimeArray-04680");
  if (type->form == FORM_RUNTIME_ARRAY) {
    val_require(v,
                storage == StorageClassStorageBuffer || storage == StorageClassUniform ||
                    storage == StorageClassUniformConstant,
                vuid, "a variable in the %s storage class cannot be a runtime array", storage_name(storage));
    val_require(v, val_has(v, CapabilityRuntimeDescriptorArray), vuid,
                "a runtime array of descriptors needs the RuntimeDescriptorArray capability");
  }
  const Shape *block = innermost(type);
  if (!(block->holds & HOLDS_RUNTIME_ARRAY) || storage == StorageClassNodePayloadAMDX) return;
  val_require(v, storage == StorageClassStorageBuffer || storage == StorageClassUniform, vuid,
              "a struct in the %s storage class cannot hold a runtime array", storage_name(storage));
  val_require(v, storage == StorageClassUniform ? is_block(block) : is_decorated(v, block->id, DecorationBlock), vuid,
              "%s holds a runtime array, so it must be decorated with Block", val_name(v, block->id));
}

static bool is_handle(const Shape *type) {
  return type->opcode == OpTypeSampledImage || (is_descriptor(type) && type->opcode != OpTypeBufferEXT);
}

static void check_tile_attachment(Validator *v, const Inst *inst, const Shape *image) {
  if (image->opcode == OpTypeSampledImage) image = image->element;
  val_require(v, image->opcode != OpTypeImage || image->inst->words[3] == Dim2D, STANDALONE("OpTypeImage-10693"),
              "a tile attachment must be 2D");
  val_require(v, is_decorated(v, inst->id, DecorationDescriptorSet) && is_decorated(v, inst->id, DecorationBinding),
              STANDALONE("TileAttachmentQCOM-10695"), "a tile attachment needs a DescriptorSet and a Binding");
  Uses loads = val_uses(v, inst->id);
  for (uint32_t i = 0; i < loads.count; i++) {
    const Inst *load = &v->index.insts[loads.items[i].user];
    Uses uses = load->opcode == OpLoad ? val_uses(v, load->id) : (Uses){0};
    for (uint32_t j = 0; j < uses.count; j++) {
      const Inst *user = &v->index.insts[uses.items[j].user];
      val_require_at(v, user, user->opcode < OpImageQueryFormat || user->opcode > OpImageQuerySamples,
                     STANDALONE("TileAttachmentQCOM-10697"), "the tile attachment %s cannot be queried",
                     val_name(v, inst->id));
    }
  }
}

static void check_vulkan_type(Validator *v, const Inst *inst, const Shape *type, uint32_t storage) {
  const Shape *resource = type->form & FORM_ANY_ARRAY ? type->element : type;
  while (v->job->options->will_legalize && resource->opcode == OpTypeArray) resource = resource->element;
  switch (storage) {
    case StorageClassUniformConstant:
      val_require(v, is_handle(resource) || (!type->id || is_decorated(v, inst->id, DecorationBuiltIn)),
                  STANDALONE("UniformConstant-04655"),
                  "a UniformConstant variable must be an image, sampler, acceleration structure or tensor, or an array "
                  "of one" HINT "put other uniforms in a block");
      break;
    case StorageClassUniform:
    case StorageClassStorageBuffer:
      val_require(v, resource->form == FORM_STRUCT, STANDALONE("Uniform-06807"),
                  "a %s variable must be a struct, or an array of structs", storage_name(storage));
      break;
    case StorageClassPushConstant:
      val_require(v, type->form == FORM_STRUCT, STANDALONE("PushConstant-06808"), "push constants must be a struct");
      break;
    case StorageClassInput:
    case StorageClassOutput:
      val_require(v, !(type->holds & HOLDS_BFLOAT16), STANDALONE("OpTypeFloat-10370"),
                  "an input or output cannot hold BFloat16 numbers");
      val_require(v, !(type->holds & (HOLDS_FLOAT8 | HOLDS_OTHER_FLOAT)), STANDALONE("OpTypeFloat-10823"),
                  "an input or output cannot hold floats of 8 bits or fewer");
      return;
    case StorageClassTileImageEXT:
      val_require(v, resource->opcode == OpTypeImage && resource->inst->words[3] == DimTileImageDataEXT,
                  STANDALONE("None-08724"), "a TileImageEXT variable must be an image whose Dim is TileImageDataEXT");
      break;
    case StorageClassTileAttachmentQCOM: check_tile_attachment(v, inst, resource); break;
    default: break;
  }
  val_require(v,
              !is_decorated(v, inst->id, DecorationInvariant) && !has_member_with(innermost(type), DecorationInvariant),
              STANDALONE("Invariant-04677"), "Invariant is for inputs and outputs, not the %s storage class",
              storage_name(storage));
}

static void check_local_only_types(Validator *v, const Shape *type, uint32_t storage) {
  if (storage == StorageClassFunction || storage == StorageClassPrivate) return;
  val_require(v, !(type->holds & HOLDS_SUB_BYTE_FLOAT), NULL,
              "a float of 4 or 6 bits can only be in the Function or Private storage class" HINT
              "store integers, and take them apart with OpBitcastExtractEXT");
  val_require(v, !(type->holds & HOLDS_COOPERATIVE_MATRIX), NULL,
              "a cooperative matrix can only be in the Function or Private storage class");
  val_require(v, !(type->holds & HOLDS_VECTOR_ID) || val_has(v, CapabilityLongVectorEXT), NULL,
              "a cooperative vector can only be in the Function or Private storage class");
  if (!v->vulkan) return;
  bool buffer = storage == StorageClassUniform || storage == StorageClassStorageBuffer ||
                storage == StorageClassPushConstant || storage == StorageClassShaderRecordBufferKHR;
  val_require(v, !(type->holds & HOLDS_LONG_VECTOR) || buffer || storage == StorageClassWorkgroup,
              STANDALONE("Type-12297"), "a vector of more than four components cannot be in the %s storage class",
              storage_name(storage));
  val_require(v, !(type_traits(type) & TRAIT_SPEC_VECTOR) || !(buffer || is_block(innermost(type))),
              STANDALONE("Function-12294"), "a block cannot hold a vector whose size is a specialization constant");
}

static void check_untyped(Validator *v, const Inst *inst, const Shape *type, uint32_t storage) {
  if (inst->word_count > 4) {
    val_require(v, type->id, NULL, "the Data Type %s is not a type", val_name(v, inst->words[4]));
    return;
  }
  val_require(v, storage != StorageClassFunction && storage != StorageClassPrivate && storage != StorageClassWorkgroup,
              NULL, "an untyped variable in the %s storage class needs a Data Type", storage_name(storage));
  if (!v->vulkan) return;
  val_require(v, storage == StorageClassUniformConstant, STANDALONE("OpUntypedVariableKHR-11167"),
              "an untyped variable in the %s storage class needs a Data Type", storage_name(storage));
  val_require(v, is_built_in(v, inst, BuiltInSamplerHeapEXT) || is_built_in(v, inst, BuiltInResourceHeapEXT),
              STANDALONE("OpUntypedVariableKHR-11347"),
              "an untyped variable needs a Data Type, unless it is a descriptor heap");
}

static void forbid_private_layout(Validator *v, const Inst *variable, const Shape *type) {
  if (v->version >= 0x15 && !v->job->options->will_legalize) forbid_layout(v, variable, type);
}

void check_variable(Validator *v, const Inst *inst) {
  const Shape *pointer = val_result_type(v, inst), *type = variable_type(v, inst);
  uint32_t storage = inst->words[3];
  uint32_t pointer_opcode = inst->opcode == OpVariable ? OpTypePointer : OpTypeUntypedPointerKHR;
  val_require(v, pointer->opcode == pointer_opcode, NULL, "the Result Type must be an %s", opcode_name(pointer_opcode));
  val_require(v, storage != StorageClassGeneric && storage != StorageClassPhysicalStorageBuffer, NULL,
              "a variable cannot be in the %s storage class", storage_name(storage));
  val_require(v, (storage == StorageClassFunction) == (v->function != NULL), NULL,
              "a variable %s be in the Function storage class",
              v->function ? "in a function must" : "outside a function cannot");
  val_require(v, storage == pointer->storage, NULL,
              "the variable is in the %s storage class, but its type points to %s", storage_name(storage),
              storage_name(pointer->storage));
  if (inst->opcode == OpUntypedVariableKHR) check_untyped(v, inst, type, storage);
  if (variable_initializer(inst)) check_initializer(v, inst, type, storage);
  if (type->holds & HOLDS_BOOL) check_booleans(v, inst, type, storage);
  if (type->holds & HOLDS_LOGICAL_POINTER && v->interface->strictly_logical) check_held_pointers(v, type, storage);
  if (v->vulkan &&
      (storage != StorageClassFunction || type->form & ~FORM_SCALAR_OR_VECTOR || val_decorations(v, inst->id)))
    check_vulkan_type(v, inst, type, storage);
  if (v->vulkan && type->holds & HOLDS_RUNTIME_ARRAY) check_runtime_arrays(v, type, storage);
  if (type->holds & (HOLDS_COOPERATIVE_MATRIX | HOLDS_VECTOR_ID | HOLDS_LONG_VECTOR | HOLDS_SUB_BYTE_FLOAT))
    check_local_only_types(v, type, storage);
  if (type->holds & v->storage_only & HOLDS_INT8) check_narrow_numbers(v, type, storage, 8);
  if (type->holds & v->storage_only & ~HOLDS_INT8) check_narrow_numbers(v, type, storage, 16);
  if (storage == StorageClassFunction && v->vulkan) forbid_private_layout(v, inst, type);
}

/* ---- Execution models ---- */

typedef struct StorageRule {
  uint16_t storage;
  bool vulkan_only;
  uint32_t models;
  char vuid[56];
} StorageRule;

enum { RAY_CALLERS = MODEL_RAY_GENERATION | MODEL_CLOSEST_HIT | MODEL_MISS };

static const StorageRule storage_rules[] = {
    {StorageClassOutput, true, MODEL_ALL & ~(MODEL_GL_COMPUTE | MODEL_RAY_TRACING), STANDALONE("None-04644")},
    {StorageClassWorkgroup, true, MODEL_GL_COMPUTE | MODEL_TASK | MODEL_MESH, STANDALONE("None-04645")},
    {StorageClassTileImageEXT, true, MODEL_FRAGMENT, STANDALONE("None-08720")},
    {StorageClassRayPayloadKHR, false, RAY_CALLERS, STANDALONE("RayPayloadKHR-04698")},
    {StorageClassIncomingRayPayloadKHR, false, MODEL_ANY_HIT | MODEL_CLOSEST_HIT | MODEL_MISS,
     STANDALONE("IncomingRayPayloadKHR-04699")},
    {StorageClassHitAttributeKHR, false, MODEL_INTERSECTION | MODEL_ANY_HIT | MODEL_CLOSEST_HIT,
     STANDALONE("HitAttributeKHR-04701")},
    {StorageClassCallableDataKHR, false, RAY_CALLERS | MODEL_CALLABLE, STANDALONE("CallableDataKHR-04704")},
    {StorageClassIncomingCallableDataKHR, false, MODEL_CALLABLE, STANDALONE("IncomingCallableDataKHR-04705")},
    {StorageClassShaderRecordBufferKHR, false, MODEL_RAY_TRACING, STANDALONE("ShaderRecordBufferKHR-07119")},
    {StorageClassTaskPayloadWorkgroupEXT, false, MODEL_TASK_EXT | MODEL_MESH_EXT, ""},
    {StorageClassHitObjectAttributeNV, false, RAY_CALLERS, ""},
    {StorageClassHitObjectAttributeEXT, false, RAY_CALLERS, ""},
};

const Inst *use_by_models(const Validator *v, const Global *global, uint32_t models) {
  vec_each (const GlobalUse, use, v->global_uses)
    if (&v->globals.items[use->global] == global && val_function_of(v, use->user)->models & models) return use->user;
  return global->inst;
}

static inline void check_storage_use(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Global *global = &v->globals.items[item];
  if (global->storage < StorageClassOutput || global->storage == StorageClassPrivate ||
      global->storage == StorageClassStorageBuffer)
    return;
  for (const StorageRule *rule = storage_rules; rule != storage_rules + COUNT_OF(storage_rules); rule++) {
    if (rule->storage != global->storage) continue;
    uint32_t others = rule->vulkan_only && !v->vulkan ? 0 : global->models & ~rule->models;
    val_require_at(v, use_by_models(v, global, others), !others, *rule->vuid ? rule->vuid : NULL,
                   "%s is in the %s storage class, which a %s shader cannot use", val_name(v, global->inst->id),
                   storage_name(global->storage), val_model_names(v, others));
    return;
  }
}

void check_storage_uses(Validator *v) {
  val_attempt_each(v, check_storage_use, NULL, v->globals.count);
  if (v->interface->mesh_output_read)
    val_report(v, v->interface->mesh_output_read, STANDALONE("MeshEXT-07107"), "a mesh shader cannot read its outputs");
}

/* ---- Resources ---- */

static void check_binding(Validator *v, const Inst *inst) {
  const Decorated *list = val_decorations(v, inst->id);
  bool has_set = list_has(v, list, DecorationDescriptorSet);
  val_require_at(v, inst, (has_set && list_has(v, list, DecorationBinding)) || list_has(v, list, DecorationBuiltIn),
                 STANDALONE("UniformConstant-06677"), "the resource %s has no %s decoration", val_name(v, inst->id),
                 has_set ? "Binding" : "DescriptorSet");
}

static inline void check_resource(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Inst *inst = v->globals.items[item].inst;
  uint32_t storage = inst->words[3];
  const Shape *type = variable_type(v, inst), *block = innermost(type);
  if (storage == StorageClassWorkgroup && inst->opcode == OpUntypedVariableKHR &&
      val_has(v, CapabilityWorkgroupMemoryExplicitLayoutKHR) && !is_decorated(v, inst->id, DecorationBuiltIn))
    val_require_at(v, inst, is_block(type), NULL,
                   "an untyped Workgroup variable must be a struct decorated with Block");
  if (!v->vulkan) return;
  switch (storage) {
    case StorageClassPushConstant:
    case StorageClassStorageBuffer:
      val_require_at(v, inst, is_decorated(v, block->id, DecorationBlock), STANDALONE("PushConstant-06675"),
                     "%s is in the %s storage class, so it must be decorated with Block", val_name(v, block->id),
                     storage_name(storage));
      if (storage == StorageClassStorageBuffer) check_binding(v, inst);
      require_layout(v, type, storage, inst);
      break;
    case StorageClassUniform:
      val_require_at(v, inst, is_block(block), STANDALONE("Uniform-06676"),
                     "%s is in the Uniform storage class, so it must be decorated with Block or BufferBlock",
                     val_name(v, block->id));
      check_binding(v, inst);
      require_layout(v, type, storage, inst);
      break;
    case StorageClassShaderRecordBufferKHR:
      if (is_block(block)) require_layout(v, type, storage, inst);
      break;
    case StorageClassUniformConstant:
      check_binding(v, inst);
      if (!is_decorated(v, inst->id, DecorationBuiltIn)) forbid_layout(v, inst, type);
      break;
    case StorageClassWorkgroup:
      if (is_decorated(v, block->id, DecorationBlock))
        require_layout(v, type, storage, inst);
      else
        forbid_layout(v, inst, type);
      break;
    case StorageClassPrivate: forbid_private_layout(v, inst, type); break;
    default: break;
  }
}

void check_resources(Validator *v) { val_attempt_each(v, check_resource, NULL, v->globals.count); }
