/* Atomic instructions and barriers. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

static bool is_half_vector(const Validator *v, const Shape *type) {
  return val_has(v, CapabilityAtomicFloat16VectorNV) && shape_is(type, FORM_VECTOR, SCALAR_FLOAT) &&
         type->width == 16 && (type->count == 2 || type->count == 4);
}

/* What the instruction can work on. */
static Pattern data_pattern(const Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpAtomicLoad:
    case OpAtomicStore: return NUMBER;
    case OpAtomicExchange: return is_half_vector(v, result_type(v)) ? ANYTHING : NUMBER;
    case OpAtomicFAddEXT:
    case OpAtomicFMinEXT:
    case OpAtomicFMaxEXT: return is_half_vector(v, result_type(v)) ? ANYTHING : FLOAT;
    case OpAtomicFlagTestAndSet:
    case OpAtomicFlagClear: return I32;
    default: return INT;
  }
}

/* 0 if the type needs none. */
static uint32_t needed_capability(const Inst *inst, const Shape *data) {
  if (data->form != FORM_SCALAR) return 0;
  if (data->scalar != SCALAR_FLOAT) return data->width == 64 ? CapabilityInt64Atomics : 0;
  if (inst->opcode == OpAtomicFAddEXT)
    return data->width == 16   ? CapabilityAtomicFloat16AddEXT
           : data->width == 32 ? CapabilityAtomicFloat32AddEXT
                               : CapabilityAtomicFloat64AddEXT;
  if (inst->opcode == OpAtomicFMinEXT || inst->opcode == OpAtomicFMaxEXT)
    return data->width == 16   ? CapabilityAtomicFloat16MinMaxEXT
           : data->width == 32 ? CapabilityAtomicFloat32MinMaxEXT
                               : CapabilityAtomicFloat64MinMaxEXT;
  return 0;
}

static void check_storage(Validator *v, uint32_t word) {
  uint32_t storage = operand_type(v, word)->storage;
  /* HLSL front ends pass any memory as a Function pointer, until the call is inlined. */
  if (storage == StorageClassFunction && v->job->options->will_legalize) return;
  if (v->vulkan)
    EXPECT_STORAGE(v, word, STANDALONE("None-04686"), StorageClassStorageBuffer, StorageClassUniform,
                   StorageClassWorkgroup, StorageClassImage, StorageClassPhysicalStorageBuffer,
                   StorageClassTaskPayloadWorkgroupEXT);
  else if (v->opencl && v->target->client_version == 0x12)
    val_expect(v, word, INTO(Function) | INTO(Workgroup) | INTO(CrossWorkgroup));
  else if (v->opencl)
    val_expect(v, word, INTO(Function) | INTO(Workgroup) | INTO(CrossWorkgroup) | INTO(Generic));
  else if (storage != StorageClassNodePayloadAMDX)
    EXPECT_STORAGE(v, word, NULL, StorageClassStorageBuffer, StorageClassUniform, StorageClassWorkgroup,
                   StorageClassImage, StorageClassPhysicalStorageBuffer, StorageClassTaskPayloadWorkgroupEXT,
                   StorageClassCrossWorkgroup, StorageClassGeneric, StorageClassAtomicCounter, StorageClassFunction);
  val_require(v, storage != StorageClassFunction || !val_has(v, CapabilityShader), NULL,
              "a shader cannot use atomics on Function storage");
}

void val_check_atomic(Validator *v, const Inst *inst) {
  bool flag = inst->opcode == OpAtomicFlagTestAndSet || inst->opcode == OpAtomicFlagClear;
  bool compares = inst->opcode == OpAtomicCompareExchange || inst->opcode == OpAtomicCompareExchangeWeak;
  uint32_t at = inst->type ? 3 : 1;
  Pattern pattern = data_pattern(v, inst);
  if (inst->type) val_expect(v, 1, flag ? BOOL : pattern);
  val_expect(v, at, POINTER | (inst->type && !flag ? SAME : pattern));

  const Shape *pointer = operand_type(v, at), *data = pointer->element;
  if (pointer->opcode == OpTypeUntypedPointerKHR) {
    require_operand(v, at, !flag, "a typed pointer");
    if (!inst->type) val_expect(v, 4, pattern);
    data = inst->type ? result_type(v) : operand_type(v, 4);
  }
  uint32_t capability = needed_capability(inst, data);
  val_require(v, !capability || val_has(v, capability), NULL, "%s on %s needs the %s capability",
              opcode_name(inst->opcode), val_name(v, data->id), grammar_name(KindCapability, capability));
  check_storage(v, at);

  uint32_t scope = inst->words[at + 1];
  val_check_memory_scope(v, scope);
  val_check_semantics(v, inst->words[at + 2], scope);
  if (compares) {
    val_check_semantics(v, inst->words[at + 3], scope);
    val_check_unequal_semantics(v, inst->words[at + 2], inst->words[at + 3]);
  }
  for (uint32_t word = at + 3 + compares; word < inst->word_count; word++)
    require_type(v, word, data, "which Pointer points to");
}

void val_check_barrier(Validator *v, const Inst *inst) {
  if (inst->opcode == OpNamedBarrierInitialize) {
    SIGNATURE(v, TYPE(OpTypeNamedBarrier), I32);
    return;
  }
  uint32_t scope = inst->words[inst->word_count - 2];
  if (inst->opcode == OpMemoryNamedBarrier) {
    SIGNATURE(v, TYPE(OpTypeNamedBarrier));
  } else if (inst->opcode != OpMemoryBarrier) {
    val_check_execution_scope(v, inst->words[1]);
  }
  val_check_memory_scope(v, scope);
  val_check_semantics(v, inst->words[inst->word_count - 1], scope);
  if (inst->opcode == OpControlBarrier && v->version < 0x13)
    val_require_models(v, MODEL_TESSELLATION_CONTROL | MODEL_GL_COMPUTE | MODEL_KERNEL | MODEL_TASK_NV | MODEL_MESH_NV,
                       NULL, "before SPIR-V 1.3, OpControlBarrier");
  if (inst->opcode == OpControlBarrierArriveEXT || inst->opcode == OpControlBarrierWaitEXT)
    val_require_models(v, MODEL_GL_COMPUTE | MODEL_KERNEL, STANDALONE("SplitBarrierEXT-13552"), NULL);
}
