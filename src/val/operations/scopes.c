#include "val/operations/scopes.h"

#include "grammar/semantics.h"

enum {
  WORKGROUP_MODELS = MODEL_TASK | MODEL_MESH | MODEL_TESSELLATION_CONTROL | MODEL_GL_COMPUTE,
  MEMORY_MODEL_BITS =
      MemorySemanticsOutputMemory | MemorySemanticsMakeAvailable | MemorySemanticsMakeVisible | MemorySemanticsVolatile,
};

static bool known_value(const Validator *v, uint32_t id, uint32_t *value) {
  uint64_t wide = 0;
  bool known = val_constant(v, id, &wide);
  *value = (uint32_t)wide;
  return known;
}

/* Returns whether the value is known. */
static bool check_enumerant_id(Validator *v, uint32_t id, const char *what, uint32_t *value) {
  val_require(v, shape_is_int32(val_type_of(v, id)), NULL, "%s must be a 32-bit integer scalar, and %s is not", what,
              val_name(v, id));
  if (known_value(v, id, value)) return true;
  if (!val_has(v, CapabilityShader)) return false;
  bool may_specialize = val_has(v, CapabilityCooperativeMatrixNV) || val_has(v, CapabilityCooperativeMatrixKHR);
  val_require(v, may_specialize && val_is_constant(v, id), NULL, "in a shader, %s must be %s, and %s is not", what,
              may_specialize ? "a constant" : "an OpConstant", val_name(v, id));
  return false;
}

/* ---- Scopes ---- */

static const char *scope_name(uint32_t scope) { return grammar_name(KindScope, scope); }

bool val_check_scope(Validator *v, uint32_t id, uint32_t *scope) {
  if (!check_enumerant_id(v, id, "a scope", scope)) return false;
  val_require(v, grammar_find(KindScope, *scope), NULL, "%u is not a scope", *scope);
  return true;
}

void val_check_execution_scope(Validator *v, uint32_t id) {
  uint32_t scope, opcode = v->inst->opcode;
  if (!val_check_scope(v, id, &scope) || scope == ScopeSubgroup) return;
  bool rotates = opcode == OpGroupNonUniformRotateKHR;
  bool non_uniform = rotates || (opcode >= OpGroupNonUniformElect && opcode <= OpGroupNonUniformQuadSwap);
  if (non_uniform) {
    bool takes_workgroup = rotates && !v->vulkan;
    val_require(v, takes_workgroup && scope == ScopeWorkgroup, STANDALONE("None-04642"),
                "the execution scope of %s must be Subgroup%s, not %s", opcode_name(opcode),
                takes_workgroup ? " or Workgroup" : "", scope_name(scope));
  }
  if (!v->vulkan && !v->opencl) return;
  bool split = opcode == OpControlBarrierArriveEXT || opcode == OpControlBarrierWaitEXT;
  val_require(v, scope == ScopeWorkgroup,
              split ? STANDALONE("OpControlBarrierArriveEXT-13553") : STANDALONE("None-04636"),
              "in %s, an execution scope must be Workgroup or Subgroup, not %s", v->vulkan ? "Vulkan" : "OpenCL",
              scope_name(scope));
  if (v->opencl) return;
  val_require_models(v, WORKGROUP_MODELS,
                     opcode == OpControlBarrier ? STANDALONE("OpControlBarrier-04682") : STANDALONE("None-04637"),
                     "the Workgroup execution scope");
}

static void check_vulkan_memory_scope(Validator *v, uint32_t scope) {
  val_require(v, scope != ScopeCrossDevice, STANDALONE("None-04638"), "Vulkan has no CrossDevice memory scope");
  if (scope == ScopeSubgroup && v->target->client_version == 0x10)
    val_require(v,
                val_has(v, CapabilitySubgroupVoteKHR) || val_has(v, CapabilitySubgroupBallotKHR) ||
                    val_has(v, CapabilityGroupNonUniform),
                STANDALONE("SubgroupVoteKHR-07951"),
                "in Vulkan 1.0, the Subgroup memory scope needs the SubgroupVoteKHR or SubgroupBallotKHR capability");
  if (scope == ScopeShaderCallKHR)
    val_require_models(v, MODEL_RAY_TRACING, STANDALONE("None-04640"), "the ShaderCallKHR memory scope");
  if (scope != ScopeWorkgroup) return;
  val_require_models(v, WORKGROUP_MODELS, STANDALONE("None-07321"), "the Workgroup memory scope");
  if (v->memory_model == MemoryModelGLSL450)
    val_require_models(v, WORKGROUP_MODELS & ~MODEL_TESSELLATION_CONTROL, STANDALONE("ExecutionModel-07320"),
                       "under the GLSL450 memory model, the Workgroup memory scope");
}

void val_check_memory_scope(Validator *v, uint32_t id) {
  uint32_t scope;
  if (!val_check_scope(v, id, &scope)) return;
  bool vulkan_model = val_has(v, CapabilityVulkanMemoryModel);
  val_require(v, scope != ScopeQueueFamily || vulkan_model, NULL,
              "the QueueFamily scope needs the VulkanMemoryModel capability");
  val_require(v, scope != ScopeDevice || !vulkan_model || val_has(v, CapabilityVulkanMemoryModelDeviceScope), NULL,
              "under the Vulkan memory model, the Device scope needs the VulkanMemoryModelDeviceScope capability" HINT
              "declare it, or use the QueueFamily scope");
  if (v->vulkan) check_vulkan_memory_scope(v, scope);
}

/* ---- Memory semantics ---- */

static const char *lowest_semantic(uint32_t bits) { return grammar_name(KindMemorySemantics, bits & (0u - bits)); }

/* The Vulkan memory model brings Vulkan's rules on semantics with it, whatever the target. */
static bool has_vulkan_semantics(const Validator *v) { return v->vulkan || v->memory_model == MemoryModelVulkan; }

static void refuse_orders(Validator *v, uint32_t orders, const char *vuid) {
  val_require(v, !orders, vuid, "%s cannot have %s semantics", opcode_name(v->inst->opcode), lowest_semantic(orders));
}

static void check_order(Validator *v, uint32_t bits) {
  uint32_t order = bits & SEMANTIC_ORDERS;
  val_require(v, !(order & (order - 1)), STANDALONE("MemorySemantics-10865"),
              "memory semantics can have only one of Acquire, Release, AcquireRelease and SequentiallyConsistent" HINT
              "to both acquire and release, use AcquireRelease alone");
  val_require(v, order != MemorySemanticsSequentiallyConsistent || !has_vulkan_semantics(v),
              STANDALONE("MemorySemantics-10866"), "Vulkan and its memory model have no SequentiallyConsistent order");
  switch (v->inst->opcode) {
    case OpAtomicFlagClear:
    case OpAtomicStore: refuse_orders(v, bits & SEMANTIC_ACQUIRES, STANDALONE("MemorySemantics-10867")); break;
    case OpAtomicLoad: refuse_orders(v, bits & SEMANTIC_RELEASES, STANDALONE("MemorySemantics-10868")); break;
    case OpControlBarrierArriveEXT:
      if (v->vulkan) refuse_orders(v, bits & SEMANTIC_ACQUIRES, STANDALONE("MemorySemantics-13556"));
      break;
    case OpControlBarrierWaitEXT:
      if (v->vulkan) refuse_orders(v, bits & SEMANTIC_RELEASES, STANDALONE("MemorySemantics-13557"));
      break;
    case OpMemoryBarrier:
      val_require(v, order || !has_vulkan_semantics(v), STANDALONE("MemorySemantics-10869"),
                  "in Vulkan, OpMemoryBarrier needs Acquire, Release or AcquireRelease semantics");
      break;
    default: break;
  }
}

void val_check_semantics(Validator *v, uint32_t id, uint32_t memory_scope_id) {
  uint32_t bits, scope;
  if (!check_enumerant_id(v, id, "memory semantics", &bits)) return;
  val_require(v, !(bits & MemorySemanticsUniformMemory) || val_has(v, CapabilityShader), NULL,
              "UniformMemory semantics need the Shader capability");
  val_require(v, !(bits & MEMORY_MODEL_BITS) || val_has(v, CapabilityVulkanMemoryModel), NULL,
              "%s semantics need the VulkanMemoryModel capability", lowest_semantic(bits & MEMORY_MODEL_BITS));
  check_order(v, bits);
  if (has_vulkan_semantics(v)) {
    val_require(v, !(bits & SEMANTIC_ORDERS) || bits & SEMANTIC_VULKAN_CLASSES, STANDALONE("MemorySemantics-10870"),
                "in Vulkan, %s semantics need one of UniformMemory, WorkgroupMemory, ImageMemory and OutputMemory",
                lowest_semantic(bits & SEMANTIC_ORDERS));
    val_require(v, bits & SEMANTIC_ORDERS || !(bits & SEMANTIC_VULKAN_CLASSES), STANDALONE("MemorySemantics-10871"),
                "in Vulkan, %s semantics need one of Acquire, Release and AcquireRelease",
                lowest_semantic(bits & SEMANTIC_VULKAN_CLASSES));
  }
  val_require(v, !(bits & MemorySemanticsMakeAvailable) || bits & SEMANTIC_RELEASES,
              STANDALONE("MemorySemantics-10872"), "MakeAvailable semantics need Release or AcquireRelease");
  val_require(v, !(bits & MemorySemanticsMakeVisible) || bits & SEMANTIC_ACQUIRES, STANDALONE("MemorySemantics-10873"),
              "MakeVisible semantics need Acquire or AcquireRelease");
  val_require(v, !(bits & MemorySemanticsVolatile) || grammar_opcode(v->inst->opcode)->opcode_class == CLASS_ATOMIC,
              STANDALONE("MemorySemantics-13551"), "only atomic instructions can have Volatile semantics");
  if (has_vulkan_semantics(v) && bits & SEMANTIC_ORDERS && known_value(v, memory_scope_id, &scope))
    val_require(v, scope != ScopeInvocation, STANDALONE("None-04641"),
                "in Vulkan, the Invocation memory scope cannot have %s semantics",
                lowest_semantic(bits & SEMANTIC_ORDERS));
}

void val_check_unequal_semantics(Validator *v, uint32_t equal_id, uint32_t unequal_id) {
  uint32_t equal, unequal;
  if (!known_value(v, unequal_id, &unequal)) return;
  val_require(v, !(unequal & SEMANTIC_RELEASES), STANDALONE("UnequalMemorySemantics-10875"),
              "the Unequal semantics cannot be %s, since nothing is written",
              lowest_semantic(unequal & SEMANTIC_RELEASES));
  if (!known_value(v, equal_id, &equal)) return;
  bool stronger =
      !(equal & MemorySemanticsSequentiallyConsistent) &&
      (unequal & MemorySemanticsSequentiallyConsistent || (unequal & SEMANTIC_ORDERS && !(equal & SEMANTIC_ORDERS)));
  val_require(v, !stronger, STANDALONE("UnequalMemorySemantics-10876"),
              "the Unequal semantics cannot have a stronger order than the Equal ones");
  uint32_t extra = unequal & ~equal;
  val_require(v, !has_vulkan_semantics(v) || !(extra & SEMANTIC_VULKAN_CLASSES),
              STANDALONE("UnequalMemorySemantics-10877"), "the Unequal semantics have %s, which the Equal ones lack",
              lowest_semantic(extra & SEMANTIC_VULKAN_CLASSES));
  val_require(v, !has_vulkan_semantics(v) || !(extra & MemorySemanticsMakeVisible),
              STANDALONE("UnequalMemorySemantics-10878"),
              "the Unequal semantics have MakeVisible, which the Equal ones lack");
  val_require(v, !((equal ^ unequal) & MemorySemanticsVolatile), STANDALONE("UnequalMemorySemantics-10879"),
              "the Equal and Unequal semantics must both be Volatile, or neither");
}
