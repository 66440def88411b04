/* Rules on functions, calls, and control-flow instructions taken one at a time. */
#include "val/core.h"

void val_check_function(Validator *v, const Inst *inst) {
  const Shape *type = val_type(v, inst->words[4]);
  val_require(v, type->opcode == OpTypeFunction, NULL, "%s is not a function type", val_name(v, inst->words[4]));
  val_require(v, type->element->id == inst->type, NULL, "the result type must be %s, which the function type returns",
              val_name(v, type->element->id));
  uint32_t count = 0;
  for (const Inst *parameter = inst + 1; parameter <= v->blocks.items[v->block].last; parameter++) {
    if (parameter->opcode != OpFunctionParameter) continue;
    uint32_t wanted = inst_word(type->inst, 3 + count++);
    val_require_at(v, parameter, !wanted || parameter->type == wanted, NULL,
                   "the parameter must be of type %s, as in the function type", val_name(v, wanted));
  }
  /* SPIRV-Tools lets parameters be missing, and its own tests rely on that. */
  val_require(v, count == type->count || (count < type->count && !v->target->client && !v->function->is_called), NULL,
              "the function has %u parameters, and its type has %u", count, type->count);
}

static bool has_decorations_of(const Validator *v, uint32_t id, uint32_t other) {
  for (const Decorated *wanted = val_decorations(v, other); wanted; wanted = val_next_decoration(v, wanted)) {
    const Decorated *found = val_decoration(v, id, wanted->kind);
    if (!found || inst_word(found->inst, 3) != inst_word(wanted->inst, 3)) return false;
  }
  return true;
}

/* DXC passes a pointer to a laid-out struct where the callee takes one to a plain struct. */
static bool passes_before_legalization(Validator *v, const Shape *argument, const Shape *parameter) {
  return val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION) && argument->opcode == OpTypePointer &&
         parameter->opcode == OpTypePointer && has_decorations_of(v, argument->id, parameter->id) &&
         val_types_match_logically(v, argument->element, parameter->element);
}

#define LEGALIZE_HINT HINT "if this is a compiler's raw output, 'spry legalize' inlines the call"

static void check_pointer_argument(Validator *v, uint32_t id, uint32_t storage) {
  bool may_be_derived = false;
  switch (storage) {
    case StorageClassPhysicalStorageBuffer:
    case StorageClassUniformConstant: return;
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassAtomicCounter:
    case StorageClassTileImageEXT:
    case StorageClassTileAttachmentQCOM: break;
    case StorageClassWorkgroup: may_be_derived = val_has(v, CapabilityVariablePointers); break;
    case StorageClassStorageBuffer:
      val_require(
          v, val_has(v, CapabilityVariablePointersStorageBuffer), NULL,
          "passing the StorageBuffer pointer %s needs the capability VariablePointersStorageBuffer" LEGALIZE_HINT,
          val_name(v, id));
      return;
    default:
      val_fail(v, v->inst, NULL, "%s points to %s memory, and cannot be passed to a function" LEGALIZE_HINT,
               val_name(v, id), grammar_name(KindStorageClass, storage));
  }
  uint32_t opcode = val_def(v, id)->opcode;
  val_require(v,
              may_be_derived || opcode == OpVariable || opcode == OpUntypedVariableKHR || opcode == OpFunctionParameter,
              NULL, "the pointer argument %s must be a variable or a parameter" LEGALIZE_HINT, val_name(v, id));
}

void val_check_call(Validator *v, const Inst *inst) {
  const Inst *callee = val_def(v, inst->words[3]);
  const Shape *type = val_type(v, callee->words[4]);
  if (type->opcode != OpTypeFunction) return; /* the callee's own error */
  val_require(v, !val_function_of(v, callee)->is_entry_point, NULL, "%s is an entry point, so it cannot be called",
              val_name(v, callee->id));
  val_require(v, inst->type == callee->type, NULL, "the result type must be %s, which %s returns",
              val_name(v, callee->type), val_name(v, callee->id));
  val_require(v, inst->word_count - 4u == type->count, NULL, "%s takes %u arguments, not %u", val_name(v, callee->id),
              type->count, inst->word_count - 4u);
  bool limits_pointers = (v->addressing_model == AddressingModelLogical ||
                          v->addressing_model == AddressingModelPhysicalStorageBuffer64) &&
                         !val_option(v, SPRY_OPTION_RELAX_LOGICAL_POINTER) &&
                         !val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION);
  for (uint32_t i = 0; i < type->count; i++) {
    uint32_t id = inst->words[4 + i];
    const Shape *argument = val_type_of(v, id), *parameter = val_type(v, type->inst->words[3 + i]);
    val_require(v,
                argument == parameter || passes_before_legalization(v, argument, parameter) ||
                    val_awaits_image_format(v, argument, parameter),
                NULL, "the argument %s must be of type %s, not %s", val_name(v, id), val_name(v, parameter->id),
                val_name(v, argument->id));
    if (parameter->form == FORM_POINTER && limits_pointers) check_pointer_argument(v, id, parameter->storage);
  }
}

typedef struct CallFrame {
  const Function *function;
  uint32_t next_call;
} CallFrame;

void val_check_recursion(Validator *v, const void *unused) {
  (void)unused;
  if (!v->calls.count || !(v->vulkan || v->opencl)) return;
  enum { UNSEEN, ON_STACK, DONE };
  uint8_t *states = arena_zeroed(v->arena, v->functions.count);
  CallFrame *stack = arena_array(v->arena, CallFrame, v->functions.count);
  vec_each (const EntryPoint, entry, v->entry_points) {
    uint32_t depth = 0;
    if (states[entry->function - v->functions.items] == UNSEEN) stack[depth++] = (CallFrame){entry->function};
    while (depth) {
      CallFrame *top = &stack[depth - 1];
      bool finished = top->next_call == top->function->call_count;
      states[top->function - v->functions.items] = finished ? DONE : ON_STACK;
      if (finished) {
        depth--;
        continue;
      }
      const Inst *call = v->calls.items[top->function->first_call + top->next_call++];
      const Function *callee = val_function_of(v, val_def(v, call->words[3]));
      val_require_at(v, call, states[callee - v->functions.items] != ON_STACK, STANDALONE("None-04634"),
                     "this call of %s is recursive, which %s does not allow", val_name(v, callee->inst->id),
                     v->vulkan ? "Vulkan" : "OpenCL");
      if (states[callee - v->functions.items] == UNSEEN) stack[depth++] = (CallFrame){callee};
    }
  }
}

/* ---- Control-flow instructions ---- */

static void check_phi(Validator *v, const Inst *inst) {
  const Shape *type = val_result_type(v, inst);
  val_require(v, type->form != FORM_VOID, NULL, "OpPhi cannot be of the void type");
  if (type->form == FORM_POINTER && v->addressing_model == AddressingModelLogical)
    val_require(v, val_has(v, CapabilityVariablePointersStorageBuffer), NULL,
                "OpPhi of pointers needs the capability VariablePointers or VariablePointersStorageBuffer");
  if (type->opcode == OpTypeImage || type->opcode == OpTypeSampler || type->opcode == OpTypeSampledImage)
    val_require(
        v,
        !val_has(v, CapabilityShader) || val_has(v, CapabilityBindlessTextureNV) ||
            val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION),
        NULL, "OpPhi cannot choose between images or samplers" HINT "the module needs legalizing: try 'spry legalize'");
  for (uint32_t word = 3; word < inst->word_count; word += 2)
    val_require(v, val_type_of(v, inst->words[word]) == type, NULL,
                "the value %s must be of the result type %s, not %s", val_name(v, inst->words[word]),
                val_name(v, type->id), val_name(v, val_def(v, inst->words[word])->type));
}

static void check_loop_merge(Validator *v, const Inst *inst) {
  uint32_t control = inst->words[3];
  uint32_t unrolling = control & (LoopControlUnroll | LoopControlPeelCount | LoopControlPartialCount);
  val_require(v, !(control & LoopControlDontUnroll) || !unrolling, NULL, "DontUnroll excludes %s",
              grammar_name(KindLoopControl, unrolling & -unrolling));
  if (!(control & LoopControlIterationMultiple)) return;
  uint32_t word =
      4 + count_ones(control & (LoopControlDependencyLength | LoopControlMinIterations | LoopControlMaxIterations));
  val_require(v, inst->words[word], NULL, "IterationMultiple must be at least 1");
}

static bool reconverges_maximally(const Validator *v, const EntryPoint *entry) {
  (void)v;
  return val_mode(entry, ExecutionModeMaximallyReconvergesKHR);
}

bool val_reconverges_maximally(Validator *v, const Function *function) {
  return val_has_extension(v, Ext_SPV_KHR_maximal_reconvergence) && val_find_entry(v, function, reconverges_maximally);
}

static void check_conditional_branch(Validator *v, const Inst *inst) {
  val_require(v, val_type_of(v, inst->words[1])->opcode == OpTypeBool, NULL, "the condition %s is not a Boolean scalar",
              val_name(v, inst->words[1]));
  val_require(v, inst->word_count == 4 || inst->word_count == 6, NULL, "a branch has two weights, or none");
  if (inst->words[2] == inst->words[3])
    val_require(v, v->version < 0x16 && !val_reconverges_maximally(v, v->function), NULL,
                "%s, a branch's two labels must differ" HINT "use OpBranch",
                v->version < 0x16 ? "under MaximallyReconvergesKHR" : "from SPIR-V 1.6 on");
}

static void check_switch(Validator *v, const Inst *inst) {
  const Shape *type = val_type_of(v, inst->words[1]);
  val_require(v, type->opcode == OpTypeInt, NULL, "the selector %s is not an integer scalar",
              val_name(v, inst->words[1]));
  uint32_t literal_words = (type->width + 31) / 32, count = (inst->word_count - 3u) / (literal_words + 1);
  uint32_t limit = val_option(v, SPRY_OPTION_MAX_SWITCH_BRANCHES);
  val_require(v, count <= limit, NULL, "the switch has %u cases; the limit is %u", count, limit);
  ArenaMark mark = arena_mark(&v->job->scratch);
  Map seen = {0};
  map_reserve(&v->job->scratch, &seen, count);
  for (uint32_t word = 3; word < inst->word_count; word += literal_words + 1) {
    val_check_literal(v, inst, word, type);
    if (literal_words > 2) continue;
    uint64_t key = map_key(literal_words == 2 ? inst->words[word + 1] : 0, inst->words[word]);
    val_require(v, !map_get(&seen, key), NULL, "two cases have the value %llu", (unsigned long long)key);
    map_put(&v->job->scratch, &seen, key, 1);
  }
  arena_rewind(&v->job->scratch, mark);
}

static void check_return_value(Validator *v, const Inst *inst) {
  const Shape *type = val_type_of(v, inst->words[1]);
  val_require(v, type->form != FORM_VOID, NULL, "%s is void, so it cannot be returned" HINT "use OpReturn",
              val_name(v, inst->words[1]));
  val_require(v, type->id == v->function->inst->type, NULL, "the function returns %s, but %s is of type %s",
              val_name(v, v->function->inst->type), val_name(v, inst->words[1]), val_name(v, type->id));
  if (type->form == FORM_POINTER && v->addressing_model == AddressingModelLogical)
    val_require(
        v,
        val_has(v, CapabilityVariablePointersStorageBuffer) || val_option(v, SPRY_OPTION_RELAX_LOGICAL_POINTER) ||
            val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION),
        NULL,
        "returning a pointer needs the capability VariablePointers or VariablePointersStorageBuffer" LEGALIZE_HINT);
}

static void check_lifetime(Validator *v, const Inst *inst) {
  const Shape *pointer = val_type_of(v, inst->words[1]);
  val_require(v, pointer->storage == StorageClassFunction, NULL, "%s is not a pointer to Function memory",
              val_name(v, inst->words[1]));
  val_require(v, !inst->words[2] || val_has(v, CapabilityAddresses), NULL,
              "without the Addresses capability, Size must be 0");
}

void val_check_control_instruction(Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpPhi: check_phi(v, inst); break;
    case OpLoopMerge: check_loop_merge(v, inst); break;

    case OpBranchConditional: check_conditional_branch(v, inst); break;
    case OpSwitch: check_switch(v, inst); break;
    case OpReturn:
      val_require(v, val_result_type(v, v->function->inst)->form == FORM_VOID, NULL,
                  "the function returns %s, so it needs OpReturnValue", val_name(v, v->function->inst->type));
      break;
    case OpReturnValue: check_return_value(v, inst); break;
    case OpKill:
    case OpTerminateInvocation: val_require_models(v, MODEL_FRAGMENT, NULL, NULL); break;
    case OpLifetimeStart:
    case OpLifetimeStop: check_lifetime(v, inst); break;
    case OpAbortKHR:
      val_require(v, val_types_match_logically(v, val_type(v, inst->words[1]), val_type_of(v, inst->words[2])), NULL,
                  "the type of the message must logically match %s", val_name(v, inst->words[1]));
      break;
    default: break;
  }
}
