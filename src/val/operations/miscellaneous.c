/* Instructions of particular stages, and others that belong to no family. */
#include "base/sort.h"
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define PAYLOADS (POINTER | TYPE(OpTypeNodePayloadArrayAMDX))

static const Pattern signatures[][5] = {
    {OpEmitVertex | ONLY_IN(MODEL_GEOMETRY)},
    {OpEndPrimitive | ONLY_IN(MODEL_GEOMETRY)},
    {OpEmitStreamVertex | ONLY_IN(MODEL_GEOMETRY), INT | CONSTANT},
    {OpEndStreamPrimitive | ONLY_IN(MODEL_GEOMETRY), INT | CONSTANT},
    {OpDemoteToHelperInvocation | ONLY_IN(MODEL_FRAGMENT)},
    {OpIsHelperInvocationEXT | ONLY_IN(MODEL_FRAGMENT), BOOL},
    {OpBeginInvocationInterlockEXT | ONLY_IN(MODEL_FRAGMENT)},
    {OpEndInvocationInterlockEXT | ONLY_IN(MODEL_FRAGMENT)},
    {OpEmitMeshTasksEXT | ONLY_IN(MODEL_TASK_EXT), U32, U32, U32, POINTER},
    {OpSetMeshOutputsEXT | ONLY_IN(MODEL_MESH_EXT), U32, U32},
    {OpWritePackedPrimitiveIndices4x8NV, I32, I32},
    {OpAllocateNodePayloadsAMDX, PAYLOADS, I32, INT, INT},
    {OpEnqueueNodePayloadsAMDX, PAYLOADS},
    {OpNodePayloadArrayLengthAMDX, U32},
    {OpIsNodePayloadValidAMDX, BOOL, ANYTHING, INT},
    {OpFinishWritingNodePayloadAMDX, BOOL, POINTER},
    {OpReadClockKHR, UINTS},
    {OpAssumeTrueKHR, BOOL},
    {OpExpectKHR, INTS | OF_BOOL, SAME, SAME},
    {OpFreezeKHR, ANYTHING, SAME},
    {OpSizeOf, I32},

};

static bool lacks_interlock(const Validator *v, const EntryPoint *entry) {
  (void)v;
  for (uint32_t mode = ExecutionModePixelInterlockOrderedEXT; mode <= ExecutionModeShadingRateInterlockUnorderedEXT;
       mode++)
    if (val_mode(entry, mode)) return false;
  return true;
}

static void check_clock(Validator *v, const Inst *inst) {
  uint32_t scope;
  if (val_check_scope(v, inst->words[3], &scope) && (v->vulkan || v->opencl))
    val_require(v, scope == ScopeSubgroup || scope == ScopeDevice || (v->opencl && scope == ScopeWorkgroup),
                STANDALONE("OpReadClockKHR-04652"), "the scope of a clock must be Subgroup%s or Device, not %s",
                v->opencl ? ", Workgroup" : "", grammar_name(KindScope, scope));
  val_expect_64_bits(v, 1);
}

bool val_check_miscellaneous(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  switch (inst->opcode) {
    case OpBeginInvocationInterlockEXT:
    case OpEndInvocationInterlockEXT: {
      const EntryPoint *entry = val_find_entry(v, v->function, lacks_interlock);
      val_require(v, !entry, NULL, "%s needs the entry point %s to have an interlock execution mode",
                  opcode_name(inst->opcode), val_name(v, entry->function->inst->id));
      break;
    }
    case OpEmitMeshTasksEXT:
      if (inst->word_count == 4) break;
      EXPECT_STORAGE(v, 4, NULL, StorageClassTaskPayloadWorkgroupEXT);
      require_operand(v, 4, val_global(v, inst->words[4]), "a variable itself");
      break;
    case OpSetMeshOutputsEXT: {
      OperationState *state = operation_state(v);
      vec_push(v->arena, state->mesh_sizes, inst);
      break;
    }
    case OpSizeOf:
      if (has_client(v)) val_expect(v, 3, POINTER);
      break;
    case OpReadClockKHR: check_clock(v, inst); break;
    default: break;
  }
  return true;
}

/* ---- Mesh sizes ---- */

static uint64_t known_operand(const Validator *v, const Inst *inst, uint32_t word) {
  uint64_t value = 0;
  val_constant(v, inst->words[word], &value);
  return value;
}

static bool has_lower_mesh_limit(const void *mode, const void *a, const void *b) {
  return val_mode(*(const EntryPoint *const *)a, *(const uint32_t *)mode)->words[3] <
         val_mode(*(const EntryPoint *const *)b, *(const uint32_t *)mode)->words[3];
}

/* Each function is held to the lowest limit among the entry points that reach it. */
static void check_mesh_limit(Validator *v, uint32_t word, uint32_t mode) {
  Vec(const EntryPoint *) entries = {0};
  vec_each (const EntryPoint, entry, v->entry_points)
    if (entry->model == MODEL_MESH_EXT && val_mode(entry, mode)) vec_push(v->arena, entries, entry);
  sort_stable(&v->job->scratch, entries.items, entries.count, sizeof(const EntryPoint *), has_lower_mesh_limit, &mode);
  const EntryPoint **strictest = val_first_entries(v, entries.items, entries.count);
  vec_each (const Inst *, inst, v->operations->mesh_sizes) {
    const EntryPoint *entry = strictest[val_function_of(v, *inst) - v->functions.items];
    uint32_t limit = entry ? val_mode(entry, mode)->words[3] : UINT32_MAX;
    if (entry && known_operand(v, *inst, word) > limit)
      val_report(v, *inst, NULL, "%s is %u, but the entry point's %s is %u", val_operand_name(v, *inst, word),
                 (uint32_t)known_operand(v, *inst, word), grammar_name(KindExecutionMode, mode), limit);
  }
}

void val_check_mesh_sizes(Validator *v) {
  if (!v->operations->mesh_sizes.count) return;
  check_mesh_limit(v, 1, ExecutionModeOutputVertices);
  check_mesh_limit(v, 2, ExecutionModeOutputPrimitivesEXT);
}
