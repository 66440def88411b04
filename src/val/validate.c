/* Runs the phases that validator.h describes. */
#include "val/validate.h"

#include "val/core.h"

enum { NO_FAMILY = 0, OPERATIONS = 1, INTERFACE = 2, BOTH_FAMILIES = OPERATIONS | INTERFACE };

static void enter_function(Validator *v, const Inst *inst) {
  v->function = val_function_of(v, inst);
  v->block = v->function->first_block;
}

/* Returns which other families have rules for the instruction; for the commonest opcodes it spares them the call. */
static inline uint32_t check_structure(Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpName:
    case OpMemberName:
    case OpDecorate:
    case OpMemberDecorate:
    case OpString:
    case OpLine:
    case OpNoLine:
    case OpCapability:
    case OpSource:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector:
    case OpTypePointer:
    case OpTypeFunction:
    case OpConstant:
    case OpSelectionMerge:
    case OpBranch: return NO_FAMILY;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
      if (inst->set == SET_GRAPH_DEBUG) val_check_graph_debug_info(v, inst);
      if (!set_is_debug_info(inst->set)) return BOTH_FAMILIES;
      val_check_debug_info(v, inst);
      return NO_FAMILY;
    case OpExecutionMode:
    case OpExecutionModeId: val_check_mode(v, inst); break;

    case OpTypeCooperativeMatrixKHR: val_check_workgroup_matrix(v, inst); break;
    case OpFunction:
      enter_function(v, inst);
      val_check_function(v, inst);
      break;
    case OpLabel: v->block++; return NO_FAMILY;
    case OpFunctionEnd: {
      const Function *function = v->function;
      v->function = NULL;
      v->block = 0;
      val_check_control_flow(v, function);
      return NO_FAMILY;
    }
    case OpFunctionCall: val_check_call(v, inst); break;
    case OpPhi:
    case OpReturnValue:
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpSwitch:
    case OpAbortKHR: val_check_control_instruction(v, inst); break;
    case OpLoopMerge:
    case OpBranchConditional:
    case OpKill:
    case OpReturn:
    case OpTerminateInvocation: val_check_control_instruction(v, inst); return NO_FAMILY;
    case OpGraphConstantARM:
    case OpGraphEntryPointARM:
    case OpGraphARM:
    case OpGraphInputARM:
    case OpGraphSetOutputARM:
    case OpGraphEndARM: val_check_graph_instruction(v, inst); break;
    default:
      /* Arithmetic, comparisons and derivatives have nothing to do with memory. */
      if (inst->opcode > OpBitcast && inst->opcode <= OpFwidthCoarse && inst->opcode != OpSelect) return OPERATIONS;
  }
  return BOTH_FAMILIES;
}

/* Whether the scan's errors leave enough of an instruction to check. If not, it still keeps track of the place. */
COLD static bool can_check(Validator *v, const Inst *inst) {
  if (!val_skips(v, inst) && opcode_class_of(inst->opcode) != CLASS_GRAPH) return true;
  if (inst->opcode == OpGraphARM) val_note_skipped(v, "not checked: the graph %s", val_name(v, inst->id));
  if (inst->opcode == OpFunction) enter_function(v, inst);
  return false;
}

/* Goes on from the instruction in hand. */
static void check_instructions(Validator *v, const void *end) {
  for (const Inst *inst = v->inst; inst != end; v->inst = ++inst) {
    if (UNLIKELY(v->unsound) && !can_check(v, inst)) continue;
    uint32_t families = check_structure(v, inst);
    if (families & OPERATIONS) val_operations_instruction(v, inst);
    if (families & INTERFACE) val_interface_instruction(v, inst);
  }
}

static void check_operations(Validator *v, const void *unused) {
  (void)unused;
  val_operations_module(v);
}

static void check_interface(Validator *v, const void *unused) {
  (void)unused;
  val_interface_module(v);
}

static void run_phases(Job *job, void *argument) {
  (void)job;
  Validator *v = argument;
  if (v->version > v->target->spirv_version)
    val_report(val_about(v, SPRY_TOPIC_VERSION), NULL, NULL, "the module is SPIR-V 1.%u, and %s takes up to 1.%u",
               v->version & 15u, v->target->name, v->target->spirv_version & 15u);
  if (!val_scan(v)) {
    val_note_skipped(v,
                     "not checked: most rules, since they need the module's sections, functions and blocks in order");
    return;
  }
  val_check_entry_points(v);
  val_attempt(v, val_check_recursion, NULL);
  v->inst = NULL;
  val_interface_begin(v);
  v->inst = v->index.insts;
  while (!val_attempt(v, check_instructions, v->index.insts + v->index.inst_count)) v->inst++;
  v->inst = NULL;
  if (v->lacks_decorations)
    val_note_skipped(v, "not checked: interfaces, built-ins and block layout, since a decoration is out of place");
  else
    val_attempt(v, check_interface, NULL);
  val_attempt(v, check_operations, NULL);
}

/* People validate without a target, see success, and blame the next tool when a driver refuses the shader. */
static void note_stored_handle(Validator *v) {
  if (!(v->holds & HOLDS_HANDLE) || !val_has(v, CapabilityShader) || val_has(v, CapabilityBindlessTextureNV)) return;
  bool can_store = false;
  vec_each (Shape *, type, v->types)
    can_store |= (*type)->form == FORM_POINTER && (*type)->element->holds & HOLDS_HANDLE &&
                 (*type)->storage != StorageClassUniformConstant;
  for (const Inst *inst = v->index.insts; can_store && inst != v->index.insts + v->index.inst_count; inst++) {
    if ((inst->opcode != OpStore && inst->opcode != OpCopyMemory) ||
        !(val_type_of(v, inst->words[1])->element->holds & HOLDS_HANDLE))
      continue;
    val_note(v, inst, STANDALONE("OpTypeImage-06924"),
             "this store of an image or sampler is valid SPIR-V, but Vulkan refuses it" HINT
             "validate with --target-env, and legalize the module with 'spry legalize'");
    return;
  }
}

static bool validate(Job *job, const Index *index, bool advise) {
  const Target *target = job_target(job);
  Validator v = {
      .index = *index,
      .job = job,
      .arena = job_new_arena(job),
      .target = target,
      .version = version_from_word(index->version),
      .vulkan = target->client == CLIENT_VULKAN,
      .opencl = target->client == CLIENT_OPENCL,
      .opengl = target->client == CLIENT_OPENGL,
  };
  v.no_shape =
      (Shape){.inst = index->insts - 1, .element = &v.no_shape, .encoding = NO_ENCODING, .storage = NO_STORAGE};
  v.decorations = decorations_none(v.arena, index);
  v.facts = arena_array(v.arena, Facts, index->inst_count + 1) + 1;
  for (Facts *facts = v.facts - 1; facts != v.facts + index->inst_count; facts++) *facts = (Facts){&v.no_shape};
  uint32_t first_message = job->messages.count;
  job_attempt(job, run_phases, &v);
  if (advise && !v.error_count) note_stored_handle(&v);
  if (job->messages.count > first_message) val_finish_messages(&v, first_message);
  arena_clear(v.arena);
  return !v.error_count;
}

bool validate_module(Job *job, const Index *index) { return validate(job, index, false); }

bool validate_and_advise(Job *job, const Index *index) {
  return validate(
      job, index,
      job_option(job, SPRY_OPTION_TARGET) == SPRY_TARGET_ANY && !job_option(job, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION));
}
