/* Built-in variables: their types, storage classes and stages, by the rows of builtin_table.c. */
#include "val/builtin_table.h"
#include "val/interface.h"

/* The variables that are a built-in, or hold a struct of built-ins. */
typedef struct BuiltInUse {
  /* One variable of each kind, or NULL. `other` is neither an input nor an output. */
  const Global *input, *output, *other;
  uint32_t input_models, output_models, listed_models;
} BuiltInUse;

static const char *built_in_name(uint32_t built_in) { return grammar_name(KindBuiltIn, built_in); }

COLD static const char *vuid_of(Validator *v, uint32_t built_in, uint32_t number) {
  const char *name = built_in_name(built_in);
  return number ? arena_printf(v->arena, "VUID-%s-%s-%05u", name, name, number) : NULL;
}

bool is_built_in(const Validator *v, const Inst *variable, uint32_t built_in) {
  const Decorated *decoration = is_variable(variable) ? val_decoration(v, variable->id, DecorationBuiltIn) : NULL;
  return decoration && decoration->operands[0] == built_in;
}

static void add_use(BuiltInUse *use, const Global *global) {
  use->listed_models |= global->listed_models;
  if (global->storage == StorageClassInput) {
    if (!use->input || global->models) use->input = global;
    use->input_models |= global->models;
  } else if (global->storage == StorageClassOutput) {
    if (!use->output || global->models) use->output = global;
    use->output_models |= global->models;
  } else {
    use->other = global;
  }
}

/* ---- Types ---- */

static bool has_type(const Validator *v, const Shape *type, BuiltInType wanted) {
  for (uint32_t i = 0; i < wanted.arrays; i++, type = type->element)
    if (type->form != FORM_ARRAY || (wanted.length && type->count && type->count != wanted.length)) return false;
  if (wanted.columns) {
    if (type->form != FORM_MATRIX || type->count != wanted.columns) return false;
    type = type->element;
  }
  uint32_t width = !wanted.any_width ? 32 : v->opencl ? v->pointer_width : type->width;
  return shape_is(type, wanted.components > 1 ? FORM_VECTOR : FORM_SCALAR, wanted.scalar) &&
         type->count == wanted.components && type->width == width;
}

COLD static const char *describe(Validator *v, BuiltInType type) {
  Text text = {.arena = v->arena};
  bool plural = type.arrays || type.components > 1;
  if (type.arrays) text_add(&text, type.arrays > 1 ? "an array of arrays of " : "an array of ");
  if (type.length) text_printf(&text, "%u ", type.length);
  if (type.columns) text_printf(&text, "a matrix whose %u columns are each ", type.columns);
  if (type.components > 1) text_printf(&text, type.arrays ? "vectors of %u " : "a vector of %u ", type.components);
  if (!plural) text_add(&text, type.scalar == SCALAR_INT && type.any_width && !v->opencl ? "an " : "a ");
  if (!type.any_width || v->opencl) text_printf(&text, "%u-bit ", type.any_width ? v->pointer_width : 32);
  text_add(&text, type.scalar == SCALAR_INT ? "integer" : type.scalar == SCALAR_BOOL ? "Boolean" : "float");
  if (plural) text_add_char(&text, 's');
  return text_string(&text);
}

static void check_type(Validator *v, const BuiltInRule *rule, const Decorated *decoration, const BuiltInUse *use) {
  const Inst *target = val_def(v, decoration->target);
  bool member = decoration->member != WHOLE_TARGET;
  const Shape *type = member                ? val_member(v, val_type(v, target->id), decoration->member)
                      : is_variable(target) ? variable_type(v, target)
                                            : val_result_type(v, target);
  bool per_primitive = rule->flags & PER_PRIMITIVE && !member;
  bool arrayed = (rule->flags & PER_VERTEX && !member && !(use->input_models & ~ARRAYED_INPUTS) &&
                  !(use->output_models & ~ARRAYED_OUTPUTS)) ||
                 (per_primitive && v->models & MODEL_MESH) || rule->flags & IN_ANY_BLOCK;
  if (has_type(v, type, rule->type) && !(per_primitive && use->listed_models & MODEL_MESH_EXT)) return;
  if (arrayed && type->form == FORM_ARRAY && has_type(v, type->element, rule->type)) return;
  uint32_t number = rule->type_vuid;
  StageRules rules = vulkan_stage_rules(rule->built_in);
  for (const StageRule *row = rules.first; row != rules.end; row++)
    if (row->need == NEED_TYPE && row->models & use->listed_models) number = row->vuid;
  val_fail(v, target, vuid_of(v, rule->built_in, number), "the %s built-in must be %s%s, and %s is not",
           built_in_name(rule->built_in), describe(v, rule->type),
           per_primitive && use->listed_models & MODEL_MESH_EXT ? " for each primitive" : "", val_name(v, type->id));
}

/* ---- Storage classes and stages ---- */

static void check_storage(Validator *v, const BuiltInRule *rule, const BuiltInUse *use) {
  uint32_t allowed = rule->storage.allowed;
  const Global *wrong = use->other;
  if (wrong && allowed == BUILT_IN_HEAP && wrong->storage == StorageClassUniformConstant) wrong = NULL;
  if (use->input && !(allowed & BUILT_IN_INPUT)) wrong = use->input;
  if (use->output && !(allowed & BUILT_IN_OUTPUT)) wrong = use->output;
  val_require_at(v, wrong->inst, !wrong, vuid_of(v, rule->built_in, rule->storage.vuid),
                 "the %s built-in must be in the %s storage class, not %s", built_in_name(rule->built_in),
                 allowed == BUILT_IN_INPUT    ? "Input"
                 : allowed == BUILT_IN_OUTPUT ? "Output"
                 : allowed == BUILT_IN_HEAP   ? "UniformConstant"
                                              : "Input or Output",
                 storage_name(wrong->storage));
}

COLD static const Inst *user_in(const Validator *v, const BuiltInUse *use, uint32_t models) {
  return use_by_models(v, use->input_models & models ? use->input : use->output, models);
}

static void check_directions(Validator *v, uint32_t built_in, const BuiltInUse *use) {
  StageRules rules = vulkan_stage_rules(built_in);
  for (const StageRule *row = rules.first; row != rules.end; row++) {
    if (row->need != NEED_STORAGE) continue;
    uint32_t inputs = row->value & BUILT_IN_INPUT ? 0 : use->input_models & row->models;
    uint32_t wrong = inputs | (row->value & BUILT_IN_OUTPUT ? 0 : use->output_models & row->models);
    val_require_at(v, use_by_models(v, inputs ? use->input : use->output, wrong), !wrong,
                   vuid_of(v, built_in, row->vuid), "in a %s shader the %s built-in must be an %s",
                   val_model_names(v, wrong), built_in_name(built_in), inputs ? "output" : "input");
  }
}

static void check_capabilities(Validator *v, uint32_t built_in, const BuiltInUse *use, uint32_t models) {
  const uint32_t early = MODEL_VERTEX | MODEL_TESSELLATION_EVALUATION;
  if ((built_in == BuiltInLayer || built_in == BuiltInViewportIndex) && models & early) {
    uint32_t capability = built_in == BuiltInLayer ? CapabilityShaderLayer : CapabilityShaderViewportIndex;
    val_require_at(v, user_in(v, use, early),
                   val_has(v, capability) || val_has(v, CapabilityShaderViewportIndexLayerEXT),
                   built_in == BuiltInLayer ? "VUID-Layer-Layer-04273" : "VUID-ViewportIndex-ViewportIndex-04405",
                   "before the geometry stage, the %s built-in needs the %s or ShaderViewportIndexLayerEXT capability",
                   built_in_name(built_in), grammar_name(KindCapability, capability));
  }
  if (built_in == BuiltInPrimitiveId && models & MODEL_FRAGMENT)
    val_require_at(v, user_in(v, use, MODEL_FRAGMENT),
                   val_has(v, CapabilityGeometry) || val_has(v, CapabilityTessellation) ||
                       val_has(v, CapabilityMeshShadingEXT) || val_has(v, CapabilityMeshShadingNV),
                   "VUID-PrimitiveId-Fragment-04333",
                   "in a fragment shader, PrimitiveId needs the Geometry, Tessellation or a mesh shading capability");
}

static void check_constant_stages(Validator *v, const BuiltInRule *rule, uint32_t id) {
  if (!(v->models & ~rule->models.allowed)) return;
  Words users = val_users_in_code(v, id, DecorationBuiltIn);
  vec_each (uint32_t, number, users) {
    const Inst *user = &v->index.insts[*number];
    uint32_t others = val_function_of(v, user)->models & ~rule->models.allowed;
    val_require_at(v, user, !others, vuid_of(v, rule->built_in, rule->models.vuid), "a %s shader has no %s built-in",
                   val_model_names(v, others), built_in_name(rule->built_in));
  }
}

static const Decorated *list_of(const Validator *v, const Decorated *decoration) {
  return decoration->member == WHOLE_TARGET
             ? val_decorations(v, decoration->target)
             : val_member_decorations(v, val_type(v, decoration->target), decoration->member);
}

static void check_built_in(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Decorated *decoration = v->deferred_decorations[item];
  if (decoration->kind != DecorationBuiltIn || (v->error_count && val_has_error(v, decoration->inst))) return;
  const Inst *target = val_def(v, decoration->target);
  uint32_t built_in = decoration->operands[0];
  bool member = decoration->member != WHOLE_TARGET;
  if (target->opcode == OpDecorationGroup) return;
  val_require_at(v, target, !v->vulkan || built_in != BuiltInVertexId, STANDALONE("BuiltIn-04668"),
                 "Vulkan has no VertexId built-in" HINT "use VertexIndex");
  const BuiltInRule *rule = v->vulkan ? vulkan_built_in(built_in) : opencl_built_in(built_in);
  if (!rule) return;
  BuiltInUse use = {0};
  const Global *global = val_global(v, target->id);
  const BuiltInUse *block_use =
      member && val_type(v, target->id)->info ? val_type(v, target->id)->info->built_in_use : NULL;
  if (block_use) use = *block_use;
  if (global) add_use(&use, global);
  const Global local = {.inst = target, .storage = StorageClassFunction};
  if (!global && is_variable(target)) use.other = &local;

  val_require_at(v, target, !member || !(rule->flags & NOT_A_MEMBER), NULL,
                 "the %s built-in cannot be a struct's member", built_in_name(built_in));
  if (rule->type.scalar) check_type(v, rule, decoration, &use);
  if (member && rule->flags & IN_ANY_BLOCK) return;
  check_storage(v, rule, &use);
  if (!v->vulkan) return;
  if (!member && !is_variable(target)) check_constant_stages(v, rule, target->id);
  uint32_t models = use.input_models | use.output_models, others = models & ~rule->models.allowed;
  val_require_at(v, user_in(v, &use, others), !others, vuid_of(v, built_in, rule->models.vuid),
                 "a %s shader has no %s built-in: it is for %s", val_model_names(v, others), built_in_name(built_in),
                 val_model_names(v, rule->models.allowed));
  if (rule->storage.allowed == (BUILT_IN_INPUT | BUILT_IN_OUTPUT)) {
    check_directions(v, built_in, &use);
    check_capabilities(v, built_in, &use, models);
  }
  if (global && built_in == BuiltInViewportMaskPerViewNV)
    val_require_at(v, target, variable_type(v, target)->count <= 32 || models & MODEL_MESH_NV,
                   "VUID-ViewportMaskPerViewNV-ViewportMaskPerViewNV-04415",
                   "the ViewportMaskPerViewNV built-in can have 32 elements at most");
  if (global && (built_in == BuiltInTessLevelInner || built_in == BuiltInTessLevelOuter))
    val_require_at(v, target, list_has(v, list_of(v, decoration), DecorationPatch), STANDALONE("TessLevelInner-10880"),
                   "the %s built-in must also be decorated with Patch", built_in_name(built_in));
}

/* Returns whether the variable holds a struct of built-ins. */
static bool note_block_use(Validator *v, const Global *variable) {
  const Shape *type = innermost(variable_type(v, variable->inst));
  if (!has_member_with(type, DecorationBuiltIn)) return false;
  TypeInfo *info = type->info;
  if (!info->built_in_use) info->built_in_use = arena_new(v->arena, BuiltInUse);
  add_use(info->built_in_use, variable);
  return true;
}

static void note_local_block_uses(Validator *v, const Function *function) {
  Global *local = arena_new(v->arena, Global);
  for (const Inst *inst = function->inst + 1; inst < function->end; inst++) {
    if (is_variable(inst)) {
      *local = (Global){.inst = inst, .storage = StorageClassFunction};
      if (note_block_use(v, local)) return;
    } else if (inst->type && inst->opcode != OpFunctionParameter && !inst_is_extended(inst)) {
      return;
    }
  }
}

void check_built_ins(Validator *v) {
  if (!v->vulkan && !v->opencl) return;
  bool has_blocks = false;
  vec_each (const Global, global, v->globals) has_blocks |= note_block_use(v, global);
  for (uint32_t i = 0; has_blocks && i < v->functions.count; i++) note_local_block_uses(v, &v->functions.items[i]);
  val_attempt_each(v, check_built_in, NULL, v->deferred_decoration_count);
}

/* ---- The built-ins that an entry point lists ---- */

typedef struct Listing {
  const EntryPoint *entry;
  const Global *variable;
  /* Inputs, then outputs, by the built-in's place in the grammar. */
  uint64_t seen[2][4];
} Listing;

static uint32_t place_of(uint32_t built_in) {
  return (uint32_t)(grammar_find(KindBuiltIn, built_in) - &grammar_entries[grammar_tables[KindBuiltIn].first]) % 256;
}

static void check_primitive_count(Validator *v, const Listing *listing, uint32_t built_in, const char *vuid,
                                  uint32_t per_primitive) {
  const Shape *type = variable_type(v, listing->variable->inst);
  const Inst *mode = val_mode(listing->entry, ExecutionModeOutputPrimitivesEXT);
  if (!mode || type->form != FORM_ARRAY || !type->count) return;
  uint64_t wanted = (uint64_t)mode->words[3] * per_primitive;
  val_check_at(v, listing->variable->inst, type->count == wanted, vuid,
               "the %s built-in has %u elements, but OutputPrimitivesEXT calls for %llu", built_in_name(built_in),
               type->count, (unsigned long long)wanted);
}

static void check_listed_rule(Validator *v, const Listing *listing, const Decorated *decoration, const StageRule *row) {
  const Inst *variable = listing->variable->inst;
  uint32_t built_in = row->built_in;
  if (row->need == NEED_MODE)
    val_check_at(v, variable, val_mode(listing->entry, row->value), vuid_of(v, built_in, row->vuid),
                 "the %s built-in needs the %s execution mode", built_in_name(built_in),
                 grammar_name(KindExecutionMode, row->value));
  else if (row->need == NEED_DECORATION)
    val_check_at(v, variable,
                 list_has(v, list_of(v, decoration), row->value) || is_decorated(v, variable->id, row->value),
                 vuid_of(v, built_in, row->vuid), "in a mesh shader the %s built-in must also be decorated with %s",
                 built_in_name(built_in), decoration_name(row->value));
  else if (row->need == NEED_TYPE)
    val_check_at(v, variable, decoration->member == WHOLE_TARGET || is_block(val_type(v, decoration->target)),
                 vuid_of(v, built_in, row->vuid), "the struct that holds the %s built-in must be decorated with Block",
                 built_in_name(built_in));
  else if (row->need == (decoration->member == WHOLE_TARGET ? NEED_PRIMITIVE_COUNT : NEED_BLOCK_PRIMITIVE_COUNT))
    check_primitive_count(v, listing, built_in, vuid_of(v, built_in, row->vuid), 1);
}

static void check_primitive_indices(Validator *v, const Listing *listing) {
  if (val_mode(listing->entry, ExecutionModeOutputPoints))
    check_primitive_count(v, listing, BuiltInPrimitiveIndicesNV, "VUID-PrimitiveIndicesNV-OutputPoints-04342", 1);
  else if (val_mode(listing->entry, ExecutionModeOutputLinesNV))
    check_primitive_count(v, listing, BuiltInPrimitiveIndicesNV, "VUID-PrimitiveIndicesNV-OutputLinesNV-04343", 2);
  else
    check_primitive_count(v, listing, BuiltInPrimitiveIndicesNV, "VUID-PrimitiveIndicesNV-OutputTrianglesNV-04344", 3);
}

static bool uses_variable(Validator *v, const Listing *listing) {
  const Words *reached = val_reached_globals(v, listing->entry);
  vec_each (const uint32_t, use, *reached)
    if (&v->globals.items[*use] == listing->variable) return true;
  return false;
}

static void check_listed(Validator *v, Listing *listing, const Decorated *decoration) {
  uint32_t built_in = decoration->operands[0], model = listing->entry->model;
  const Inst *variable = listing->variable->inst;
  bool output = listing->variable->storage == StorageClassOutput;
  val_check_at(v, variable, bits_add(listing->seen[output], place_of(built_in)),
               built_in == BuiltInCullPrimitiveEXT ? "VUID-CullPrimitiveEXT-CullPrimitiveEXT-10591"
               : output                            ? STANDALONE("OpEntryPoint-09659")
                                                   : STANDALONE("OpEntryPoint-09658"),
               "the entry point %s has the %s built-in twice among its %s",
               val_name(v, listing->entry->function->inst->id), built_in_name(built_in), output ? "outputs" : "inputs");
  if (built_in == BuiltInPrimitiveIndicesNV && decoration->member == WHOLE_TARGET) check_primitive_indices(v, listing);
  if (!output || !(model & MODEL_MESH || built_in == BuiltInFragDepth)) return;
  StageRules rules = vulkan_stage_rules(built_in);
  for (const StageRule *row = rules.first; row != rules.end; row++)
    if (row->models & model && (model & MODEL_MESH || uses_variable(v, listing)))
      check_listed_rule(v, listing, decoration, row);
}

static void check_relative_viewport(Validator *v, const Stage *stage, const Listing *listing) {
  if (bits_has(listing->seen[1], place_of(BuiltInViewportIndex)) ||
      bits_has(listing->seen[1], place_of(BuiltInViewportMaskNV)))
    return;
  for (uint32_t i = 0; i < stage->count; i++) {
    const Global *global = stage->variables[i];
    val_check_at(v, global->inst, !global->models || !is_decorated(v, global->inst->id, DecorationViewportRelativeNV),
                 STANDALONE("ViewportRelativeNV-04673"),
                 "ViewportRelativeNV needs the ViewportIndex or ViewportMaskNV built-in");
  }
}

void check_stage_built_ins(Validator *v, const Stage *stage) {
  Listing listing = {stage->entry};
  for (uint32_t i = 0; i < stage->count; i++) {
    listing.variable = stage->variables[i];
    const Decorated *decoration = val_decoration(v, listing.variable->inst->id, DecorationBuiltIn);
    const Shape *block = innermost(variable_type(v, listing.variable->inst));
    if (decoration) check_listed(v, &listing, decoration);
    for (uint32_t member = 0; has_member_with(block, DecorationBuiltIn) && member < block->count; member++) {
      decoration = val_member_decoration(v, block, member, DecorationBuiltIn);
      if (decoration) check_listed(v, &listing, decoration);
    }
  }
  if (val_has(v, CapabilityShaderViewportMaskNV)) check_relative_viewport(v, stage, &listing);
}
