/* Runs the phases that validator.h describes. */
#include "val/validate.h"

#include "val/core.h"

enum { NO_FAMILY = 0, OPERATIONS = 1, INTERFACE = 2, BOTH_FAMILIES = OPERATIONS | INTERFACE };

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
    case OpLabel:
    case OpMemoryModel:
    case OpEntryPoint:
    case OpSourceExtension:
    case OpModuleProcessed:
    case OpBranch: return NO_FAMILY;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
      if (inst->set == SET_GRAPH_DEBUG) val_check_graph_debug_info(v, inst);
      if (!set_is_debug_info(inst->set)) return BOTH_FAMILIES;
      val_check_debug_info(v, inst);
      return NO_FAMILY;
    case OpExecutionMode:
    case OpExecutionModeId: val_check_mode(v, inst); return NO_FAMILY;
    case OpTypeCooperativeMatrixKHR: val_check_workgroup_matrix(v, inst); break;
    case OpFunction:
      val_check_function(v, inst);
      if (!val_restricted_types(v) && val_result_type(v, inst)->form != FORM_POINTER) return NO_FAMILY;
      break;
    case OpFunctionParameter:
    case OpVariable:
      if (!val_restricted_types(v)) return INTERFACE;
      break;
    case OpFunctionEnd: val_check_control_flow(v, v->function); return NO_FAMILY;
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

/* Whether the scan's errors leave enough of an instruction to check. */
COLD static bool can_check(Validator *v, const Inst *inst) {
  if (!val_skips(v, inst) && opcode_class_of(inst->opcode) != CLASS_GRAPH) return true;
  if (inst->opcode == OpGraphARM) val_note_skipped(v, "not checked: the graph %s", val_name(v, inst->id));
  return false;
}

static void check_instruction(Validator *v, uint32_t number) {
  const Inst *inst = v->inst = &v->index.insts[number];
  v->block = v->facts[number].role == ROLE_LOCAL ? v->facts[number].slot : 0;
  v->function = v->block ? &v->functions.items[v->blocks.items[v->block].function] : NULL;
  if (UNLIKELY(v->unsound) && !can_check(v, inst)) return;
  uint32_t families = check_structure(v, inst);
  if (families & OPERATIONS) val_operations_instruction(v, inst);
  if (families & INTERFACE) val_interface_instruction(v, inst);
}

/* Each is struck off before it is checked, so that a call after an error goes on with the next. */
static void check_deferred(Validator *v, const void *subject) {
  for (uint32_t *at = (uint32_t *)subject; *at < BITS_WORDS(v->index.inst_count); ++*at) {
    for (uint64_t *bits = &v->deferred[*at]; *bits;) {
      uint32_t number = *at * 64 + trailing_zeros(*bits);
      *bits &= *bits - 1;
      check_instruction(v, number);
    }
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
  for (uint32_t at = 0; !val_attempt(v, check_deferred, &at);) continue;
  v->inst = NULL;
  v->function = NULL;
  v->block = 0;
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

static Facts *blank_facts(Validator *v) {
  enum { RUN = 8 }; /* at a time, which spares most of the loop's own work */
  const Facts blank = {&v->no_shape};
  size_t count = (v->index.inst_count / RUN + 1) * (size_t)RUN;
  Facts *facts = arena_array(v->arena, Facts, count);
  for (Facts *run = facts; run != facts + count; run += RUN)
    for (size_t i = 0; i < RUN; i++) memcpy(run + i, &blank, sizeof blank);
  return facts + 1;
}

/* The first pass stops at any error, and trusts routine/. The second is made only to report on an invalid module. */
typedef enum Pass { PASS_QUICK, PASS_THOROUGH } Pass;

static bool run_pass(Job *job, Arena *arena, const Index *index, Pass pass, bool advise) {
  const Target *target = job_target(job);
  Validator v = {
      .index = *index,
      .job = job,
      .arena = arena,
      .target = target,
      .version = version_from_word(index->version),
      .vulkan = target->client == CLIENT_VULKAN,
      .opencl = target->client == CLIENT_OPENCL,
      .opengl = target->client == CLIENT_OPENGL,
      .error_limit = pass == PASS_QUICK ? 1 : MAX(job_option(job, SPRY_OPTION_MAX_ERRORS), 1),
      .is_thorough = pass == PASS_THOROUGH,
  };
  v.no_shape =
      (Shape){.inst = index->insts - 1, .element = &v.no_shape, .encoding = NO_ENCODING, .storage = NO_STORAGE};
  v.decorations = decorations_none(arena, index);
  v.deferred = bits_new(arena, index->inst_count);
  v.facts = blank_facts(&v);
  uint32_t first_message = job->messages.count;
  job_attempt(job, run_phases, &v);
  if (v.error_count && pass == PASS_QUICK) job->messages.count = first_message;
  if (advise && !v.error_count) note_stored_handle(&v);
  if (job->messages.count > first_message) val_finish_messages(&v, first_message);
  arena_clear(arena);
  return !v.error_count;
}

static bool validate(Job *job, const Index *index, bool advise) {
  Arena *arena = job_new_arena(job);
  if (!run_pass(job, arena, index, PASS_QUICK, advise)) return run_pass(job, arena, index, PASS_THOROUGH, advise);
#ifdef SPRY_CHECKS
  if (!run_pass(job, arena, index, PASS_THOROUGH, false))
    job_fail(job, SPRY_ERROR_INTERNAL, "the validator's short way accepts what a rule refuses; this is a bug in Spry");
#endif
  return true;
}

bool validate_module(Job *job, const Index *index) { return validate(job, index, false); }

bool validate_and_advise(Job *job, const Index *index) {
  return validate(
      job, index,
      job_option(job, SPRY_OPTION_TARGET) == SPRY_TARGET_ANY && !job_option(job, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION));
}
