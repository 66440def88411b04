/* Rules on entry points and their execution modes. */
#include "val/core.h"

/* An entry point has at most one mode of a group. */
typedef enum ModeGroup {
  GROUP_NONE,
  GROUP_ORIGIN,
  GROUP_DEPTH,
  GROUP_INTERLOCK,
  GROUP_STENCIL_FRONT,
  GROUP_STENCIL_BACK,
  GROUP_SPACING,
  GROUP_VERTEX_ORDER,
  GROUP_INPUT,
  GROUP_OUTPUT,
  GROUP_SIZE,
  GROUP_DERIVATIVES,
  GROUP_VERTEX_COUNT,
  GROUP_PRIMITIVE_COUNT,
  /* These allow one mode for each width or type. */
  GROUP_DENORM,
  GROUP_ROUNDING,
  GROUP_SPECIAL_VALUES,
  GROUP_FLOAT_MODE,
  GROUP_FAST_MATH,
} ModeGroup;

enum { MODEL_WITH_WORKGROUP = MODEL_GL_COMPUTE | MODEL_TASK | MODEL_MESH };

typedef struct ModeRule {
  uint16_t mode;
  uint8_t group;
  uint32_t models;
} ModeRule;

#define MODE(name, group, models) \
  { ExecutionMode##name, GROUP_##group, models }

/* A mode that is not here suits every model. */
static const ModeRule mode_rules[] = {
    MODE(OriginUpperLeft, ORIGIN, MODEL_FRAGMENT),
    MODE(LocalSize, SIZE, MODEL_WITH_WORKGROUP | MODEL_KERNEL),
    MODE(LocalSizeId, SIZE, MODEL_WITH_WORKGROUP | MODEL_KERNEL),
    MODE(TileShadingRateQCOM, NONE, MODEL_GL_COMPUTE),
    MODE(OriginLowerLeft, ORIGIN, MODEL_FRAGMENT),
    MODE(PixelCenterInteger, NONE, MODEL_FRAGMENT),
    MODE(EarlyFragmentTests, NONE, MODEL_FRAGMENT),
    MODE(EarlyAndLateFragmentTestsAMD, NONE, MODEL_FRAGMENT),
    MODE(PostDepthCoverage, NONE, MODEL_FRAGMENT),
    MODE(DepthReplacing, NONE, MODEL_FRAGMENT),
    MODE(DepthGreater, DEPTH, MODEL_FRAGMENT),
    MODE(DepthLess, DEPTH, MODEL_FRAGMENT),
    MODE(DepthUnchanged, DEPTH, MODEL_FRAGMENT),
    MODE(StencilRefReplacingEXT, NONE, MODEL_FRAGMENT),
    MODE(StencilRefUnchangedFrontAMD, STENCIL_FRONT, MODEL_FRAGMENT),
    MODE(StencilRefGreaterFrontAMD, STENCIL_FRONT, MODEL_FRAGMENT),
    MODE(StencilRefLessFrontAMD, STENCIL_FRONT, MODEL_FRAGMENT),
    MODE(StencilRefUnchangedBackAMD, STENCIL_BACK, MODEL_FRAGMENT),
    MODE(StencilRefGreaterBackAMD, STENCIL_BACK, MODEL_FRAGMENT),
    MODE(StencilRefLessBackAMD, STENCIL_BACK, MODEL_FRAGMENT),
    MODE(PixelInterlockOrderedEXT, INTERLOCK, MODEL_FRAGMENT),
    MODE(PixelInterlockUnorderedEXT, INTERLOCK, MODEL_FRAGMENT),
    MODE(SampleInterlockOrderedEXT, INTERLOCK, MODEL_FRAGMENT),
    MODE(SampleInterlockUnorderedEXT, INTERLOCK, MODEL_FRAGMENT),
    MODE(ShadingRateInterlockOrderedEXT, INTERLOCK, MODEL_FRAGMENT),
    MODE(ShadingRateInterlockUnorderedEXT, INTERLOCK, MODEL_FRAGMENT),
    MODE(NonCoherentColorAttachmentReadEXT, NONE, MODEL_FRAGMENT),
    MODE(NonCoherentDepthAttachmentReadEXT, NONE, MODEL_FRAGMENT),
    MODE(NonCoherentStencilAttachmentReadEXT, NONE, MODEL_FRAGMENT),
    MODE(NonCoherentTileAttachmentReadQCOM, NONE, MODEL_FRAGMENT),
    MODE(RequireFullQuadsKHR, NONE, MODEL_FRAGMENT),
    MODE(QuadDerivativesKHR, NONE, MODEL_FRAGMENT | MODEL_GL_COMPUTE),
    MODE(SpacingEqual, SPACING, MODEL_TESSELLATION),
    MODE(SpacingFractionalEven, SPACING, MODEL_TESSELLATION),
    MODE(SpacingFractionalOdd, SPACING, MODEL_TESSELLATION),
    MODE(VertexOrderCw, VERTEX_ORDER, MODEL_TESSELLATION),
    MODE(VertexOrderCcw, VERTEX_ORDER, MODEL_TESSELLATION),
    MODE(PointMode, NONE, MODEL_TESSELLATION),
    MODE(Quads, INPUT, MODEL_TESSELLATION),
    MODE(Isolines, INPUT, MODEL_TESSELLATION),
    MODE(Invocations, NONE, MODEL_GEOMETRY),
    MODE(InputPoints, INPUT, MODEL_GEOMETRY),
    MODE(InputLines, INPUT, MODEL_GEOMETRY),
    MODE(InputLinesAdjacency, INPUT, MODEL_GEOMETRY),
    MODE(Triangles, INPUT, MODEL_GEOMETRY | MODEL_TESSELLATION),
    MODE(InputTrianglesAdjacency, INPUT, MODEL_GEOMETRY),
    MODE(OutputPoints, OUTPUT, MODEL_GEOMETRY | MODEL_MESH),
    MODE(OutputLineStrip, OUTPUT, MODEL_GEOMETRY),
    MODE(OutputTriangleStrip, OUTPUT, MODEL_GEOMETRY),
    MODE(OutputLinesEXT, OUTPUT, MODEL_MESH),
    MODE(OutputTrianglesEXT, OUTPUT, MODEL_MESH),
    MODE(OutputVertices, VERTEX_COUNT, MODEL_GEOMETRY | MODEL_TESSELLATION | MODEL_MESH),
    MODE(OutputPrimitivesEXT, PRIMITIVE_COUNT, MODEL_MESH),
    MODE(LocalSizeHint, NONE, MODEL_KERNEL),
    MODE(LocalSizeHintId, NONE, MODEL_KERNEL),
    MODE(VecTypeHint, NONE, MODEL_KERNEL),
    MODE(ContractionOff, NONE, MODEL_KERNEL),
    MODE(DerivativeGroupQuadsKHR, DERIVATIVES, MODEL_ALL),
    MODE(DerivativeGroupLinearKHR, DERIVATIVES, MODEL_ALL),
    MODE(DenormPreserve, DENORM, MODEL_ALL),
    MODE(DenormFlushToZero, DENORM, MODEL_ALL),
    MODE(RoundingModeRTE, ROUNDING, MODEL_ALL),
    MODE(RoundingModeRTZ, ROUNDING, MODEL_ALL),
    MODE(RoundingModeRTPINTEL, ROUNDING, MODEL_ALL),
    MODE(RoundingModeRTNINTEL, ROUNDING, MODEL_ALL),
    MODE(SignedZeroInfNanPreserve, SPECIAL_VALUES, MODEL_ALL),
    MODE(FloatingPointModeALTINTEL, FLOAT_MODE, MODEL_ALL),
    MODE(FloatingPointModeIEEEINTEL, FLOAT_MODE, MODEL_ALL),
    MODE(FPFastMathDefault, FAST_MATH, MODEL_ALL),
};

/* An entry point of these models needs a mode of the group. */
static const struct {
  uint32_t models, group;
} required_groups[] = {
    {MODEL_FRAGMENT, GROUP_ORIGIN},
    {MODEL_GEOMETRY, GROUP_INPUT},
    {MODEL_GEOMETRY | MODEL_MESH_EXT, GROUP_OUTPUT},
    {MODEL_MESH_EXT, GROUP_VERTEX_COUNT},
    {MODEL_MESH_EXT, GROUP_PRIMITIVE_COUNT},
};

static ModeRule rule_of(const Inst *mode) {
  for (size_t i = 0; i < COUNT_OF(mode_rules); i++)
    if (mode_rules[i].mode == mode->words[2]) return mode_rules[i];
  return (ModeRule){0, GROUP_NONE, MODEL_ALL};
}

static const char *mode_name(const Inst *mode) { return grammar_name(KindExecutionMode, mode->words[2]); }

static const Inst *find_mode(const Function *function, uint32_t mode) {
  return val_mode(&(EntryPoint){.function = function}, mode);
}

static void check_conflicts(Validator *v, const Inst *inst, const Function *function, uint32_t group) {
  for (const Inst *const *other = function->modes.items; *other != inst; other++) {
    bool same = (*other)->words[2] == inst->words[2];
    if (group >= GROUP_DENORM && inst_word(*other, 3) != inst->words[3]) continue;
    if (!same && (!group || rule_of(*other).group != group)) continue;
    /* SPIRV-Tools lets LocalSize stand beside LocalSizeId, and its own tests rely on that. */
    if (group == GROUP_SIZE && !same && !v->target->client) continue;

    val_require(v, !same, NULL, "%s has the mode %s already", val_name(v, inst->words[1]), mode_name(inst));
    val_fail(v, inst, NULL, "the modes %s and %s exclude each other", mode_name(*other), mode_name(inst));
  }
}

/* A size that is specialized is not known, and is given as one that passes every rule. */
static void check_workgroup_size(Validator *v, const Inst *inst, const Function *function) {
  uint64_t sizes[3];
  for (uint32_t i = 0; i < 3; i++) {
    sizes[i] = inst->words[3 + i];
    if (inst->opcode != OpExecutionMode && !val_constant(v, inst->words[3 + i], &sizes[i])) sizes[i] = 4;
    val_require_at(v, inst, sizes[i], NULL, "the workgroup's size in %c is 0", "xyz"[i]);
  }
  /* The built-in overrides the modes. */
  if (!v->vulkan || !function || (v->workgroup_size && inst != v->workgroup_size)) return;
  val_require_at(v, inst, (sizes[0] | sizes[1]) % 2 == 0 || !find_mode(function, ExecutionModeDerivativeGroupQuadsKHR),
                 STANDALONE("DerivativeGroupQuadsKHR-10151"),
                 "with DerivativeGroupQuadsKHR, the workgroup's sizes in x and y must be even");
  val_require_at(v, inst,
                 sizes[0] * sizes[1] * sizes[2] % 4 == 0 || !find_mode(function, ExecutionModeDerivativeGroupLinearKHR),
                 STANDALONE("DerivativeGroupLinearKHR-10152"),
                 "with DerivativeGroupLinearKHR, the workgroup's size must be a multiple of 4");
}

static void check_built_in_size(Validator *v, const void *function) {
  const Inst *size = v->workgroup_size;
  bool is_composite = size && (size->opcode == OpConstantComposite || size->opcode == OpSpecConstantComposite);
  if (is_composite && size->word_count == 6) check_workgroup_size(v, size, function);
}

static void check_fast_math_default(Validator *v, const Inst *inst, const Function *function) {
  const uint32_t reorder = FPFastMathModeAllowContract | FPFastMathModeAllowReassoc;
  const uint32_t known = FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ | FPFastMathModeAllowRecip |
                         reorder | FPFastMathModeAllowTransform;
  uint64_t flags;
  val_require(v, shape_is(val_type(v, inst->words[3]), FORM_SCALAR, SCALAR_FLOAT), NULL,
              "Target Type must be a scalar float type");
  val_require(v, val_constant(v, inst->words[4], &flags) && val_type_of(v, inst->words[4])->width == 32, NULL,
              "Fast-Math Mode must be a 32-bit integer constant that is not specialized");
  val_require(v, !(flags & ~(uint64_t)known), NULL, "Fast-Math Mode has Fast, or a bit that is no flag");
  val_require(v, !(flags & FPFastMathModeAllowTransform) || (flags & reorder) == reorder, NULL,
              "AllowTransform needs AllowContract and AllowReassoc");
  val_require(
      v,
      !find_mode(function, ExecutionModeContractionOff) && !find_mode(function, ExecutionModeSignedZeroInfNanPreserve),
      NULL, "FPFastMathDefault excludes the modes ContractionOff and SignedZeroInfNanPreserve");
}

static void check_mode_operands(Validator *v, const Inst *inst) {
  uint32_t mode = inst->words[2];
  bool takes_ids = inst->word_count > 3 && kind_is_id(index_kinds(&v->index, inst)[3]);
  val_require(v, takes_ids == (inst->opcode == OpExecutionModeId), NULL, "the mode %s must be set by %s",
              mode_name(inst), takes_ids ? "OpExecutionModeId" : "OpExecutionMode");
  for (uint32_t word = 3; takes_ids && mode != ExecutionModeFPFastMathDefault && word < inst->word_count; word++) {
    uint32_t id = inst->words[word];
    val_require(v, val_is_constant(v, id), NULL, "the operand %s is not a constant", val_name(v, id));
    if (mode == ExecutionModeSharesInputWithAMDX) continue;
    bool is_switch = mode == ExecutionModeOpacityMicromapIdKHR || mode == ExecutionModeIsApiEntryAMDX;
    val_require(v, shape_is(val_type_of(v, id), FORM_SCALAR, is_switch ? SCALAR_BOOL : SCALAR_INT), NULL,
                "the operand %s is not %s", val_name(v, id), is_switch ? "a Boolean" : "an integer");
  }
}

void val_check_mode(Validator *v, const Inst *inst) {
  const Inst *target = val_def(v, inst->words[1]);
  const Function *function = target->opcode == OpFunction ? val_function_of(v, target) : NULL;
  val_require(v, function && function->is_entry_point, NULL, "%s is not an entry point", val_name(v, target->id));
  check_mode_operands(v, inst);
  uint32_t mode = inst->words[2];
  ModeRule rule = rule_of(inst);
  val_require(v, !(function->entry_models & ~rule.models),
              mode == ExecutionModeTileShadingRateQCOM                 ? STANDALONE("Execution-10688")
              : mode == ExecutionModeNonCoherentTileAttachmentReadQCOM ? STANDALONE("Execution-10687")
                                                                       : NULL,
              "the mode %s is for the %s execution model, not %s", mode_name(inst), val_model_names(v, rule.models),
              val_model_names(v, function->entry_models & ~rule.models));
  check_conflicts(v, inst, function, rule.group);
  bool is_vulkan_mesh = v->vulkan && function->entry_models & MODEL_MESH_EXT;
  switch (mode) {
    case ExecutionModeLocalSizeId:
      val_require(
          v, !v->vulkan || v->target->client_version >= 0x13 || val_option(v, SPRY_OPTION_ALLOW_LOCAL_SIZE_ID), NULL,
          "LocalSizeId needs Vulkan 1.3" HINT "with the maintenance4 feature, validate with --allow-localsizeid");
      check_workgroup_size(v, inst, function);
      break;
    case ExecutionModeLocalSize: check_workgroup_size(v, inst, function); break;
    case ExecutionModeFPFastMathDefault: check_fast_math_default(v, inst, function); break;
    case ExecutionModeOriginLowerLeft:
      val_require(v, !v->vulkan, STANDALONE("OriginLowerLeft-04653"),
                  "Vulkan has no OriginLowerLeft" HINT "use OriginUpperLeft");
      break;
    case ExecutionModePixelCenterInteger:
      val_require(v, !v->vulkan, STANDALONE("PixelCenterInteger-04654"), "Vulkan has no PixelCenterInteger");
      break;
    case ExecutionModeOutputVertices:
      val_require(v, inst->words[3] || !is_vulkan_mesh, STANDALONE("MeshEXT-07330"),
                  "a mesh shader's OutputVertices must be at least 1");
      break;
    case ExecutionModeOutputPrimitivesEXT:
      val_require(v, inst->words[3] || !is_vulkan_mesh, STANDALONE("MeshEXT-07331"),
                  "a mesh shader's OutputPrimitivesEXT must be at least 1");
      break;
    case ExecutionModeTileShadingRateQCOM:
      val_require(v, !find_mode(function, ExecutionModeLocalSize) && !find_mode(function, ExecutionModeLocalSizeId),
                  STANDALONE("TileShadingRateQCOM-10692"),
                  "TileShadingRateQCOM excludes the modes LocalSize and LocalSizeId");
      val_require(v, is_power_of_two(inst->words[3]) && is_power_of_two(inst->words[4]), NULL,
                  "the rates in x and y must be powers of 2");
      break;
    default: break;
  }
}

static const char *group_names(Validator *v, uint32_t group, uint32_t model) {
  Text text = {.arena = v->arena};
  for (size_t i = 0; i < COUNT_OF(mode_rules); i++)
    if (mode_rules[i].group == group && mode_rules[i].models & model)
      text_printf(&text, "%s%s", text.count ? " or " : "", grammar_name(KindExecutionMode, mode_rules[i].mode));
  return text_string(&text);
}

static void require_unique_name(Validator *v, const EntryPoint *entry) {
  if (entry->inst->opcode != OpEntryPoint || v->entry_points.count == 1) return;
  for (uint64_t key = hash_mix(hash_bytes(entry->name, strlen(entry->name)), entry->model) >> 2 | (uint64_t)1 << 62;;
       key++) {
    uint32_t place = map_get(&v->unique, key);
    if (!place) {
      map_put(v->arena, &v->unique, key, (uint32_t)(entry - v->entry_points.items) + 1);
      return;
    }
    const EntryPoint *other = &v->entry_points.items[place - 1];
    val_require(v, other->model != entry->model || strcmp(other->name, entry->name) != 0, NULL,
                "an earlier %s entry point has the same name", val_model_names(v, entry->model));
  }
}

static void check_entry_point(Validator *v, const void *subject) {
  const EntryPoint *entry = subject;
  const Function *function = entry->function;
  const Shape *type = val_type(v, function->inst->words[4]);
  val_require(v, val_result_type(v, function->inst)->form == FORM_VOID, STANDALONE("None-04633"),
              "an entry point must return void");
  val_require(v, entry->model == MODEL_KERNEL || type->opcode != OpTypeFunction || !type->count,
              STANDALONE("None-04633"), "only a Kernel entry point can have parameters");
  require_unique_name(v, entry);
  uint32_t groups = 0;
  vec_each (const Inst *, mode, function->modes) groups |= 1u << rule_of(*mode).group;
  for (size_t i = 0; i < COUNT_OF(required_groups); i++)
    val_require(v, !(entry->model & required_groups[i].models) || groups >> required_groups[i].group & 1, NULL,
                "a %s entry point needs the execution mode %s", val_model_names(v, entry->model),
                group_names(v, required_groups[i].group, entry->model));
  check_built_in_size(v, function);
  if (!v->vulkan) return;
  val_require(v,
              !(entry->model & (MODEL_TASK | MODEL_MESH)) || !(v->models & (MODEL_TASK_NV | MODEL_MESH_NV)) ||
                  !(v->models & (MODEL_TASK_EXT | MODEL_MESH_EXT)),
              STANDALONE("MeshEXT-07102"), "a module cannot have both NV and EXT task or mesh shaders");
  val_require(v,
              !(entry->model & MODEL_WITH_WORKGROUP) || v->workgroup_size || groups >> GROUP_SIZE & 1 ||
                  val_mode(entry, ExecutionModeTileShadingRateQCOM),
              STANDALONE("None-10685"), "a %s entry point needs LocalSize, LocalSizeId or a WorkgroupSize built-in",
              val_model_names(v, entry->model));
  val_require(v, entry->model & (MODEL_GL_COMPUTE | MODEL_FRAGMENT) || !val_has(v, CapabilityTileShadingQCOM),
              STANDALONE("TileShadingQCOM-10686"),
              "the capability TileShadingQCOM is only for compute and fragment shaders");
}

static bool sets_fast_math_default(const Validator *v, const EntryPoint *entry) {
  (void)v;
  return val_mode(entry, ExecutionModeFPFastMathDefault);
}

static bool is_under_fast_math_default(Validator *v, const Inst *inst) {
  if (val_block_of(v, inst)) return val_find_entry(v, val_function_of(v, inst), sets_fast_math_default);
  Words users = val_users_in_code(v, inst->id, DecorationNoContraction);
  vec_each (uint32_t, user, users)
    if (val_find_entry(v, val_function_of(v, &v->index.insts[*user]), sets_fast_math_default)) return true;
  return false;
}

static void check_older_float_controls(Validator *v) {
  vec_each (const Decorated, decoration, v->decorations.all) {
    bool is_fast = decoration->kind == DecorationFPFastMathMode && decoration->operands[0] & FPFastMathModeFast;
    if (!is_fast && decoration->kind != DecorationNoContraction) continue;
    const Inst *target = val_def(v, decoration->target);
    if (!opcode_is_type(target->opcode) && is_under_fast_math_default(v, target))
      val_report(v, target, NULL, "%s cannot be used under an entry point that has FPFastMathDefault",
                 is_fast ? "the flag Fast" : "NoContraction");
  }
}

void val_check_entry_points(Validator *v) {
  vec_each (const EntryPoint, entry, v->entry_points) {
    v->inst = entry->inst;
    val_attempt(v, check_entry_point, entry);
  }
  if (!v->entry_points.count) val_attempt(v, check_built_in_size, NULL);
  if (val_has(v, CapabilityFloatControls2)) check_older_float_controls(v);
}
