/* Rules on instructions that compute: this hands each to its family in operations/. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

static void check_extended(Validator *v, const Inst *inst) {
  switch (inst->set) {
    case SET_GLSL: val_check_glsl(v, inst); break;
    case SET_OPENCL: val_check_opencl(v, inst); break;
    case SET_CLSPV: val_check_clspv(v, inst); break;
    case SET_AMD_VERTEX:
    case SET_AMD_MINMAX:
    case SET_AMD_GCN:
    case SET_AMD_BALLOT: val_check_amd(v, inst); break;
    default: break;
  }
}

/* The grammar's classes say little about the opcodes of extensions, so the families are asked in turn. */
COLD static bool check_scattered(Validator *v, const Inst *inst) {
  return val_check_miscellaneous(v, inst) || val_check_arithmetic_extension(v, inst) ||
         val_check_cooperative_matrix(v, inst) || val_check_cooperative_vector(v, inst) || val_check_tensor(v, inst) ||
         val_check_group(v, inst) || val_check_ray(v, inst) || val_check_conversion_extension(v, inst) ||
         val_check_image_extension(v, inst) || val_check_kernel(v, inst);
}

static void check_by_class(Validator *v, const Inst *inst) {
  bool core = inst->opcode <= OpPtrDiff;
  switch (grammar_opcode(inst->opcode)->opcode_class) {
    case CLASS_ARITHMETIC:
    case CLASS_BIT:
    case CLASS_RELATIONAL_AND_LOGICAL:
    case CLASS_DERIVATIVE:
      if (!core) break;
      val_check_arithmetic(v, inst);
      return;
    case CLASS_COMPOSITE:
      if (!core) break;
      val_check_composite(v, inst);
      return;
    case CLASS_CONVERSION:
      if (!core) break;
      val_check_conversion(v, inst);
      return;
    case CLASS_IMAGE:
      if (!core) break;
      val_check_image(v, inst);
      return;
    case CLASS_NON_UNIFORM:
      if (val_check_group(v, inst)) return;
      break;
    case CLASS_ATOMIC: val_check_atomic(v, inst); return;
    case CLASS_BARRIER: val_check_barrier(v, inst); return;
    case CLASS_MEMORY:
    case CLASS_FUNCTION:
    case CLASS_CONTROL_FLOW:
      if (core) return;
      break;
    case CLASS_ANNOTATION:
    case CLASS_DEBUG:
    case CLASS_MODE_SETTING:
    case CLASS_EXTENSION:
    case CLASS_TYPE:
    case CLASS_CONSTANT:
    case CLASS_SPEC_CONSTANT: return;
    default: break;
  }
  check_scattered(v, inst);
}

static void check_view(Validator *v, const void *view) {
  v->inst = view;
  check_by_class(v, view);
}

/* Skipping one word puts the operands of an OpSpecConstantOp where those of its operation would be. */
COLD static void check_spec_operation(Validator *v, const Inst *inst) {
  Inst view = {inst->words + 1, inst->type, inst->id, (uint16_t)inst->words[3], (uint16_t)(inst->word_count - 1)};
  v->view = &view;
  v->viewed = inst;
  val_attempt(v, check_view, &view);
  v->view = v->viewed = NULL;
  v->inst = inst;
}

static void check_by_opcode(Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpUntypedAccessChainKHR: break;
    case OpExtInst: check_extended(v, inst); break;
    case OpExtInstImport:
      if (inst->set == SET_CLSPV) val_check_clspv_import(v, inst);
      break;
    case OpTypeImage: val_check_image_type(v, inst); break;
    case OpTypeSampledImage: val_check_sampled_image_type(v, inst); break;
    case OpImageTexelPointer:
    case OpUntypedImageTexelPointerEXT: val_check_texel_pointer(v, inst); break;
    case OpCompositeConstructReplicateEXT: val_check_replicate(v); break;
    case OpSpecConstantOp: check_spec_operation(v, inst); break;
    case OpConstantPipeStorage:
    case OpConstantFunctionPointerINTEL: val_check_kernel(v, inst); break;
    case OpSamplerImageAddressingModeNV: operation_state(v)->handle_width = inst->words[1]; break;
    case OpUndef: require_operand(v, 1, result_type(v)->form != FORM_VOID, "a type that has values"); break;
    case OpLoad:
    case OpAccessChain: break;
    case OpStore:
      if (operand_type(v, 2)->opcode == OpTypeSampledImage) val_refuse_sampled_images(v, inst, 2, 3);
      break;
    case OpPhi:
      if (result_type(v)->opcode == OpTypeSampledImage) val_refuse_sampled_images(v, inst, 3, inst->word_count);
      break;
    case OpReturnValue: val_refuse_sampled_images(v, inst, 1, 2); break;
    case OpFunctionCall: val_refuse_sampled_images(v, inst, 4, inst->word_count); break;
    default: check_by_class(v, inst);
  }
}

void val_operations_instruction(Validator *v, const Inst *inst) {
  if (UNLIKELY(val_restricted_types(v))) val_check_restricted_types(v, inst);
  check_by_opcode(v, inst);
}

void val_operations_module(Validator *v) {
  if (!v->operations) return;
  val_check_mesh_sizes(v);
  val_check_processed_textures(v);
}
