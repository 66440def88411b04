/* The first pass: it checks the layout and the ids, and gathers what the other rules look up. */
#include "val/core.h"

/* The specification's section 2.4, in order. */
typedef enum Section {
  SECTION_CAPABILITIES,
  SECTION_EXTENSIONS,
  SECTION_IMPORTS,
  SECTION_MEMORY_MODEL,
  SECTION_HANDLE_WIDTH,
  SECTION_ENTRY_POINTS,
  SECTION_MODES,
  SECTION_SOURCES,
  SECTION_NAMES,
  SECTION_PROCESSES,
  SECTION_ANNOTATIONS,
  SECTION_GLOBALS,
  SECTION_DECLARATIONS,
  SECTION_DEFINITIONS,
  SECTION_GRAPHS,
  SECTION_BLOCKS, /* not a section: the instruction belongs in a block */
} Section;

static const char section_names[][40] = {
    "capabilities",
    "extensions",
    "imports",
    "memory model",
    "sampler addressing mode",
    "entry points",
    "execution modes",
    "strings and sources",
    "names",
    "OpModuleProcessed instructions",
    "annotations",
    "types, constants and global variables",
    "function declarations",
    "function definitions",
    "graphs",
};

/* Where the scan stands. A block opens with its variables, if it is the first, or else with its phis. */
typedef enum Place { AT_MODULE, AT_GRAPH, AT_PARAMETERS, AT_BLOCK_END, AT_VARIABLES, AT_PHIS, AT_BODY } Place;

enum { COMMON_OPCODES = 256 };

typedef struct Scan {
  const Inst *end;
  const Inst *first_annotation, *memory_model, *handle_width, *graph;
  Section section;
  Place place;
  uint32_t local_variables;
  bool has_graph_entry;
  bool lost; /* after an error of layout, the rest cannot be placed */
  uint64_t routine_decorations;
  bool routine_opcodes[COMMON_OPCODES];
} Scan;

#define require_layout(v, scan, condition, ...) \
  (UNLIKELY(!(condition)) ? ((scan)->lost = true, val_fail(v, (v)->inst, NULL, __VA_ARGS__)) : (void)0)

static inline Section section_of(const Inst *inst, const GrammarEntry *entry) {
  switch (inst->opcode) {
    case OpCapability:
    case OpConditionalCapabilityINTEL: return SECTION_CAPABILITIES;
    case OpExtension:
    case OpConditionalExtensionINTEL: return SECTION_EXTENSIONS;
    case OpExtInstImport: return SECTION_IMPORTS;
    case OpMemoryModel: return SECTION_MEMORY_MODEL;
    case OpSamplerImageAddressingModeNV: return SECTION_HANDLE_WIDTH;
    case OpEntryPoint:
    case OpConditionalEntryPointINTEL: return SECTION_ENTRY_POINTS;
    case OpExecutionMode:
    case OpExecutionModeId: return SECTION_MODES;
    case OpString:
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension: return SECTION_SOURCES;
    case OpName:
    case OpMemberName: return SECTION_NAMES;
    case OpModuleProcessed: return SECTION_PROCESSES;
    case OpTypeForwardPointer:
    case OpTypeStructContinuedINTEL:
    case OpConstantCompositeContinuedINTEL:
    case OpSpecConstantCompositeContinuedINTEL:
    case OpAsmTargetINTEL:
    case OpAsmINTEL:
    case OpGraphConstantARM: return SECTION_GLOBALS;
    case OpGraphARM:
    case OpGraphEntryPointARM: return SECTION_GRAPHS;
    default: break;
  }
  switch (entry->opcode_class) {
    case CLASS_ANNOTATION: return SECTION_ANNOTATIONS;
    case CLASS_TYPE:
    case CLASS_CONSTANT:
    case CLASS_SPEC_CONSTANT: return SECTION_GLOBALS;
    default: return SECTION_BLOCKS;
  }
}

static void enter_section(Validator *v, Scan *scan, Section section) {
  const Inst *inst = v->inst;
  require_layout(v, scan, section >= scan->section, "%s is out of place: it must come before the %s",
                 opcode_name(inst->opcode), section_names[scan->section]);
  require_layout(v, scan, section <= SECTION_MEMORY_MODEL || scan->memory_model,
                 "OpMemoryModel is missing: it must come before %s", opcode_name(inst->opcode));
  if (section == SECTION_ANNOTATIONS) scan->first_annotation = inst;
  if (scan->section <= SECTION_ANNOTATIONS && section > SECTION_ANNOTATIONS && scan->first_annotation) {
    scan->lost = true;
    val_gather_decorations(v, scan->first_annotation, inst);
    scan->lost = false;
  }
  scan->section = section;
}

/* ---- Operands ---- */

COLD static _Noreturn void fail_on_result_type(Validator *v, const Inst *inst) {
  const Inst *type = val_def(v, inst->type);
  val_fail(v, inst, NULL, "the result type %s %s", val_name(v, inst->type),
           !type->id                       ? "is never defined"
           : !opcode_is_type(type->opcode) ? "is not a type"
           : type > inst                   ? "is used before its definition"
                                           : "is a function type, which only OpFunction can name");
}

static inline void note_result_type(Validator *v, const Inst *inst, Facts *facts) {
  const Facts *type = val_facts(v, inst->type);
  if (UNLIKELY(type->role != ROLE_TYPE || type > facts)) fail_on_result_type(v, inst);
  facts->type = v->types.items[type->slot];
  if (UNLIKELY(facts->type->opcode == OpTypeFunction)) fail_on_result_type(v, inst);
}

static void note_global_use(Validator *v, const Inst *inst, uint32_t number) {
  Global *global = &v->globals.items[number];
  if (global->visit == v->functions.count) return;
  global->visit = v->functions.count;
  vec_push(v->arena, v->global_uses, (GlobalUse){inst, number});
  v->function->use_count++;
}

static void note_crossing(Validator *v, const Inst *inst, const Facts *used) {
  const Inst *definition = v->index.insts + (used - v->facts);
  val_require(v, v->function && used->slot >= v->function->first_block, NULL, "%s is used outside its function, %s",
              val_name(v, definition->id), val_name(v, val_function_of(v, definition)->inst->id));
  /* The prologue and the first block dominate all others. */
  if (used->slot > v->function->first_block + 1 && inst->opcode != OpPhi)
    vec_push(v->arena, v->crossings, (Crossing){index_number(&v->index, inst), index_number(&v->index, definition)});
}

static inline void note_use(Validator *v, const Inst *inst, uint32_t word) {
  const Facts *used = val_facts(v, inst->words[word]);
  if (UNLIKELY(!used->is_value)) {
    val_check_special_use(v, inst, word);
  } else if (used->role == ROLE_LOCAL) {
    if (used->slot != v->block) note_crossing(v, inst, used);
  } else if (used->role == ROLE_GLOBAL && v->function) {
    note_global_use(v, inst, used->slot);
  }
}

static inline void scan_operands(Validator *v, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  uint32_t word = 1u + (inst->type != 0) + (inst->id != 0), count = inst->word_count;
  if (inst->type) note_result_type(v, inst, facts);
  if (entry->flags & ENTRY_PLAIN_IDS) {
    for (; word < count; word++) note_use(v, inst, word);
  } else {
    for (const uint8_t *kinds = index_kinds(&v->index, inst); word < count; word++) {
      if (kind_is_use(kinds[word])) {
        note_use(v, inst, word);
      } else if (kind_is_enum(kinds[word])) {
        val_check_enumerant(v, inst, word, kinds[word]);
      }
    }
  }
  facts->is_value = inst->type != 0;
}

/* An instruction for tools may name anything, and its result is for others of its kind. */
static void scan_auxiliary(Validator *v, const Inst *inst, Facts *facts) {
  note_result_type(v, inst, facts);
  const uint8_t *kinds = index_kinds(&v->index, inst);
  bool looks_forward = false;
  for (uint32_t word = 5; word < inst->word_count; word++) {
    if (!kind_is_use(kinds[word])) continue;
    const Facts *used = val_facts(v, inst->words[word]);
    if (used >= facts || used < v->facts) {
      val_check_special_use(v, inst, word);
      looks_forward = true;
    } else if (used->role == ROLE_LOCAL) {
      if (used->slot != v->block && used->is_value && v->function) note_crossing(v, inst, used);
    } else if (used->role == ROLE_GLOBAL && v->function) {
      note_global_use(v, inst, used->slot);
    }
  }
  if (inst->opcode == OpExtInst) return;
  val_require(v, looks_forward, NULL, "OpExtInstWithForwardRefsKHR has no forward reference" HINT "use OpExtInst");
}

/* ---- Outside functions ---- */

static bool belongs_in_function(const Inst *inst) {
  if (!set_is_debug_info(inst->set)) return !set_is_non_semantic(inst->set);
  switch (ext_number(inst)) {
    case ShaderDebugScope:
    case ShaderDebugNoScope:
    case ShaderDebugDeclare:
    case ShaderDebugValue:
    case ShaderDebugLine:
    case ShaderDebugNoLine:
    case ShaderDebugFunctionDefinition: return true;
    default: return false;
  }
}

static const char *ext_name(const Inst *inst) { return grammar_name(grammar_set_table(inst->set), ext_number(inst)); }

static void scan_extended(Validator *v, const Inst *inst, Facts *facts) {
  val_require(v, inst->opcode == OpExtInst || set_is_non_semantic(inst->set), NULL,
              "OpExtInstWithForwardRefsKHR is only for non-semantic instruction sets");
  if (set_is_auxiliary(inst->set)) {
    scan_auxiliary(v, inst, facts);
    return;
  }
  note_result_type(v, inst, facts);
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t word = 5; word < inst->word_count; word++)
    if (kind_is_use(kinds[word])) note_use(v, inst, word);
  facts->is_value = true;
}

static void add_entry_point(Validator *v, const Inst *inst) {
  uint32_t model_at = inst->opcode == OpEntryPoint ? 1 : 2, model = inst->words[model_at];
  const char *name = inst_string(inst, model_at + 2);
  uint32_t interface_at = model_at + 2 + string_word_count(name);
  EntryPoint entry = {
      inst, NULL, name, inst->words + interface_at, inst->word_count - interface_at, model, val_model_bit(model)};
  val_require(v, val_def(v, entry_function_id(&entry))->opcode == OpFunction, NULL,
              "the entry point %s is not a function", val_name(v, entry_function_id(&entry)));
  vec_push(v->arena, v->entry_points, entry);
}

static void add_global(Validator *v, const Inst *inst, Facts *facts) {
  facts->role = ROLE_GLOBAL;
  facts->slot = v->globals.count;
  vec_push(v->arena, v->globals, (Global){inst, inst->words[3]});
  uint32_t limit = val_option(v, SPRY_OPTION_MAX_GLOBAL_VARIABLES);
  if (v->globals.count - 1 == limit)
    val_report(v, inst, NULL, "the module has more than %u global variables, the limit", limit);
}

static void require_previous(Validator *v, const Inst *inst, uint32_t opener) {
  if (inst[-1].opcode != opener && inst[-1].opcode != inst->opcode)
    val_report(v, inst, NULL, "%s must follow %s or another of its kind", opcode_name(inst->opcode),
               opcode_name(opener));
}

static void scan_preamble(Validator *v, Scan *scan, const Inst *inst) {
  switch (inst->opcode) {
    case OpCapability: val_check_capability(v, inst); break;
    case OpExtension: val_check_extension(v, inst); break;
    case OpExtInstImport: val_check_import(v, inst); break;
    case OpMemoryModel:
      require_layout(v, scan, !scan->memory_model, "a module has only one OpMemoryModel");
      scan->memory_model = inst;
      val_check_memory_model(v, inst);
      break;
    case OpSamplerImageAddressingModeNV:
      require_layout(v, scan, !scan->handle_width, "a module has only one OpSamplerImageAddressingModeNV");
      scan->handle_width = inst;
      val_require(v, inst->words[1] == 32 || inst->words[1] == 64, NULL, "handles must have 32 or 64 bits, not %u",
                  inst->words[1]);
      break;
    case OpEntryPoint:
    case OpConditionalEntryPointINTEL: add_entry_point(v, inst); break;
    case OpSourceContinued: require_previous(v, inst, OpSource); break;
    default: break;
  }
}

static void scan_declaration(Validator *v, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  if (entry->opcode_class == CLASS_TYPE) {
    val_check_references(v, inst);
    val_check_type(v, inst);
    return;
  }
  switch (inst->opcode) {
    case OpTypeForwardPointer:
      val_check_references(v, inst);
      val_check_forward_pointer(v, inst);
      return;
    case OpLine: val_check_references(v, inst); return;
    case OpTypeStructContinuedINTEL:
      require_previous(v, inst, OpTypeStruct);
      val_check_references(v, inst);
      return;
    case OpConstantCompositeContinuedINTEL: require_previous(v, inst, OpConstantComposite); break;
    case OpSpecConstantCompositeContinuedINTEL: require_previous(v, inst, OpSpecConstantComposite); break;
    default: break;
  }
  scan_operands(v, inst, entry, facts);
  if (entry->opcode_class == CLASS_CONSTANT || entry->opcode_class == CLASS_SPEC_CONSTANT) val_check_constant(v, inst);
}

static void open_block(Validator *v, const Inst *inst, Facts *facts) {
  v->block = v->blocks.count;
  vec_push(v->arena, v->blocks, (Block){inst, inst, v->functions.count - 1});
  v->function->block_count++;
  facts->role = ROLE_LOCAL;
  facts->slot = v->block;
}

static void open_function(Validator *v, Scan *scan, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  if (scan->section != SECTION_DEFINITIONS) enter_section(v, scan, SECTION_DECLARATIONS);
  vec_push(v->arena, v->functions,
           (Function){.inst = inst,
                      .first_block = v->blocks.count,
                      .first_call = v->calls.count,
                      .first_use = v->global_uses.count,
                      .first_crossing = v->crossings.count});
  v->function = &vec_last(v->functions);
  open_block(v, inst, facts);
  scan->place = AT_PARAMETERS;
  scan->local_variables = 0;
  scan_operands(v, inst, entry, facts);
  facts->is_value = false;
}

static void scan_in_module(Validator *v, Scan *scan, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  Section section = section_of(inst, entry);
  switch (inst->opcode) {
    case OpFunction: open_function(v, scan, inst, entry, facts); return;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
      require_layout(v, scan, !belongs_in_function(inst), "%s must be in a function", ext_name(inst));
      if (scan->section < SECTION_GLOBALS || (set_is_debug_info(inst->set) && scan->section != SECTION_GLOBALS))
        enter_section(v, scan, SECTION_GLOBALS);
      scan_extended(v, inst, facts);
      return;
    case OpLine:
    case OpNoLine: section = MAX(scan->section, SECTION_GLOBALS); break;
    case OpAliasDomainDeclINTEL:
    case OpAliasScopeDeclINTEL:
    case OpAliasScopeListDeclINTEL: section = MIN(MAX(scan->section, SECTION_PROCESSES), SECTION_GLOBALS); break;
    case OpVariable:
    case OpUntypedVariableKHR:
    case OpUndef:
    case OpPoisonKHR: section = SECTION_GLOBALS; break;
    default: break;
  }
  if (section != scan->section) {
    require_layout(v, scan, section != SECTION_BLOCKS, "%s must be in a %s", opcode_name(inst->opcode),
                   entry->opcode_class == CLASS_GRAPH ? "graph" : "function");
    enter_section(v, scan, section);
  }
  if (section < SECTION_GLOBALS) {
    val_check_references(v, inst);
    if (section < SECTION_NAMES) scan_preamble(v, scan, inst);
  } else if (inst->opcode == OpGraphEntryPointARM) {
    scan->has_graph_entry = true;
    val_check_references(v, inst);
  } else {
    if (inst->opcode == OpGraphARM) {
      scan->place = AT_GRAPH;
      scan->graph = inst;
    }
    if (inst->opcode == OpVariable || inst->opcode == OpUntypedVariableKHR) add_global(v, inst, facts);
    scan_declaration(v, inst, entry, facts);
  }
}

static void scan_in_graph(Validator *v, Scan *scan, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  facts->slot = index_number(&v->index, scan->graph);
  switch (inst->opcode) {
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: scan_extended(v, inst, facts); break;
    case OpGraphEndARM: scan->place = AT_MODULE; break;
    default:
      require_layout(
          v, scan,
          inst->opcode == OpGraphInputARM || inst->opcode == OpGraphSetOutputARM || inst->opcode == OpCompositeExtract,
          "%s cannot be in a graph", opcode_name(inst->opcode));
      scan_operands(v, inst, entry, facts);
  }
}

/* ---- In functions ---- */

static void require_block(Validator *v, Scan *scan) {
  require_layout(v, scan, scan->place >= AT_VARIABLES, "%s must be in a block, %s", opcode_name(v->inst->opcode),
                 scan->place == AT_PARAMETERS ? "which starts with OpLabel"
                                              : "but the instruction that ends the block comes before it");
}

static void require_no_block(Validator *v, Scan *scan) {
  require_layout(v, scan, scan->place < AT_VARIABLES,
                 "the block %s must end with a branch, a return or the like before %s",
                 val_name(v, vec_last(v->blocks).first->id), opcode_name(v->inst->opcode));
}

static void close_function(Validator *v, Scan *scan, const Inst *inst) {
  require_no_block(v, scan);
  require_layout(v, scan, v->function->block_count > 1 || scan->section == SECTION_DECLARATIONS,
                 "the function %s has no body, so it must come before those that have one",
                 val_name(v, v->function->inst->id));
  v->function->end = inst;
  v->function = NULL;
  v->block = 0;
  scan->place = AT_MODULE;
}

static void scan_local_variable(Validator *v, Scan *scan, const Inst *inst) {
  require_block(v, scan);
  if (scan->place != AT_VARIABLES)
    val_report(v, inst, NULL, "a function's variables must come first in its first block");
  uint32_t limit = val_option(v, SPRY_OPTION_MAX_LOCAL_VARIABLES);
  if (scan->local_variables++ == limit)
    val_report(v, inst, NULL, "the function has more than %u variables, the limit", limit);
}

static void scan_local_extended(Validator *v, Scan *scan, const Inst *inst) {
  if (set_is_debug_info(inst->set)) {
    require_layout(v, scan, belongs_in_function(inst), "%s must come before the functions", ext_name(inst));
    /* The older sets may stand anywhere, like OpLine; and compilers declare parameters before the first block. */
    if (inst->set != SET_SHADER_DEBUG || scan->place < AT_VARIABLES) return;
  }
  require_block(v, scan);
  scan->place = AT_BODY;
}

static void require_branch_next(Validator *v, const Scan *scan, const Inst *inst, uint32_t other) {
  val_require(v, inst + 1 != scan->end && (inst[1].opcode == OpBranchConditional || inst[1].opcode == other), NULL,
              "%s must come right before the OpBranchConditional or %s that ends its block", opcode_name(inst->opcode),
              opcode_name(other));
}

static void scan_in_function(Validator *v, Scan *scan, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  switch (inst->opcode) {
    case OpLabel:
      require_no_block(v, scan);
      scan->section = SECTION_DEFINITIONS;
      scan->place = scan->place == AT_PARAMETERS ? AT_VARIABLES : AT_PHIS;
      open_block(v, inst, facts);
      return;
    case OpFunctionEnd: close_function(v, scan, inst); return;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
      scan_local_extended(v, scan, inst);
      scan_extended(v, inst, facts);
      return;
    case OpLine: val_check_references(v, inst); return;
    case OpNoLine: return;
    case OpConstantPipeStorage:
      require_block(v, scan);
      scan->place = AT_BODY;
      break;
    case OpFunctionParameter:
      require_layout(v, scan, scan->place == AT_PARAMETERS, "parameters must come right after OpFunction");
      vec_last(v->blocks).last = inst;
      break;
    case OpVariable:
    case OpUntypedVariableKHR: scan_local_variable(v, scan, inst); break;
    case OpPhi:
      require_block(v, scan);
      val_require(v, scan->place == AT_PHIS, NULL,
                  "OpPhi must come first in its block, and not in a function's first block");
      vec_last(v->blocks).phi_count++;
      break;
    default:
      require_layout(v, scan, inst->opcode != OpFunction,
                     "the function %s needs an OpFunctionEnd before the next starts",
                     val_name(v, v->function->inst->id));
      require_layout(v, scan, section_of(inst, entry) == SECTION_BLOCKS && entry->opcode_class != CLASS_GRAPH,
                     "%s cannot be in a function", opcode_name(inst->opcode));
      require_block(v, scan);
      scan->place = AT_BODY;
      if (opcode_is_terminator(inst->opcode)) {
        vec_last(v->blocks).last = inst;
        scan->place = AT_BLOCK_END;
      }
  }
  scan_operands(v, inst, entry, facts);
  if (inst->opcode == OpLoopMerge) require_branch_next(v, scan, inst, OpBranch);
  if (inst->opcode == OpSelectionMerge) require_branch_next(v, scan, inst, OpSwitch);
  if (inst->opcode == OpFunctionCall) {
    val_require(v, val_def(v, inst->words[3])->opcode == OpFunction, NULL, "the callee %s is not a function",
                val_name(v, inst->words[3]));
    vec_push(v->arena, v->calls, inst);
    v->function->call_count++;
  }
}

/* Instructions of these classes, variables apart, have no bearing on the layout. */
static const uint32_t ordinary_classes = 1u << CLASS_ARITHMETIC | 1u << CLASS_ATOMIC | 1u << CLASS_BARRIER |
                                         1u << CLASS_BIT | 1u << CLASS_COMPOSITE | 1u << CLASS_CONVERSION |
                                         1u << CLASS_DERIVATIVE | 1u << CLASS_IMAGE | 1u << CLASS_MEMORY |
                                         1u << CLASS_NON_UNIFORM | 1u << CLASS_RELATIONAL_AND_LOGICAL;

static void scan_instruction(Validator *v, Scan *scan, const Inst *inst) {
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  Facts *facts = val_facts_of(v, inst);
  if (entry->capability_count || entry->first_version > v->version || entry->last_version < v->version)
    val_check_opcode_enabled(v, inst, entry);
  if (scan->place == AT_MODULE) {
    scan_in_module(v, scan, inst, entry, facts);
  } else if (scan->place == AT_GRAPH) {
    scan_in_graph(v, scan, inst, entry, facts);
  } else {
    *facts = (Facts){facts->type, facts->decorations, .role = ROLE_LOCAL, .slot = v->block};
    scan_in_function(v, scan, inst, entry, facts);
    if (ordinary_classes >> entry->opcode_class & 1 && inst->opcode < COMMON_OPCODES && inst->opcode != OpVariable)
      scan->routine_opcodes[inst->opcode] = true;
  }
}

/* ---- Runs of routine instructions ----
 * Most of a module is names, decorations and operations of kinds that the scan has already seen pass. These loops do
 * what is left to do for those, and return the first instruction that needs more. */

static const Inst *skim_names(const Validator *v, const Inst *inst, const Inst *end) {
  for (; inst != end && (inst->opcode == OpName || inst->opcode == OpMemberName); inst++) {
    const Inst *target = val_def(v, inst->words[1]);
    if (inst->opcode == OpName ? !target->id
                               : target->opcode != OpTypeStruct || inst->words[2] >= target->word_count - 2u)
      break;
  }
  return inst;
}

static const Inst *skim_decorations(const Validator *v, Scan *scan, const Inst *inst) {
  for (; inst != scan->end && (inst->opcode == OpDecorate || inst->opcode == OpMemberDecorate); inst++) {
    uint32_t kind = inst->words[inst->opcode == OpDecorate ? 2 : 3];
    /* The others may have ids or enumerants as operands. */
    bool is_simple = kind <= DecorationXfbStride && kind != DecorationBuiltIn && kind != DecorationUniformId;
    if (!is_simple || bits_add(&scan->routine_decorations, kind) || val_facts(v, inst->words[1]) < v->facts) break;
  }
  return inst;
}

static const Inst *skim_operations(Validator *v, const Scan *scan, const Inst *inst) {
  const Facts *by_place = v->facts - 1;
  const uint32_t *places = v->index.dense_defs, block = v->block;
  Facts *facts = val_facts_of(v, inst);
  for (; inst != scan->end && inst->opcode < COMMON_OPCODES && scan->routine_opcodes[inst->opcode]; inst++, facts++) {
    const Shape *type = facts->type;
    if (inst->type) {
      const Facts *declaration = &by_place[places[inst->type]];
      if (declaration->role != ROLE_TYPE || declaration > facts) break;
      type = v->types.items[declaration->slot];
      if (type->opcode == OpTypeFunction) break;
    }
    const uint8_t *kinds = index_kinds(&v->index, inst);
    const uint32_t *words = inst->words;
    for (uint32_t word = inst->type ? 3 : 1, count = inst->word_count; word < count; word++) {
      if (kinds[word] != KindIdRef) {
        if (kinds[word] == KindLiteralInteger) continue;
        return inst;
      }
      const Facts *used = &by_place[places[words[word]]];
      if (!used->is_value) return inst;
      if (used->role == ROLE_GLOBAL) {
        note_global_use(v, inst, used->slot);
      } else if (used->slot != block && used->role == ROLE_LOCAL) {
        if (used->slot < v->function->first_block) return inst;
        note_crossing(v, inst, used);
      }
    }
    *facts = (Facts){type, facts->decorations, ROLE_LOCAL, inst->type != 0, block};
  }
  return inst;
}

/* Pointer types, scalar constants and variables are most of the globals, and need no more than this. */
static const Inst *skim_globals(Validator *v, const Scan *scan, const Inst *inst) {
  for (Facts *facts = val_facts_of(v, inst); inst != scan->end; inst++, facts++) {
    v->inst = inst;
    if (inst->opcode == OpConstant) {
      note_result_type(v, inst, facts);
      facts->is_value = true;
      if (facts->type->width != 32) val_check_constant(v, inst);
    } else if (inst->opcode == OpTypePointer) {
      const Facts *pointee = val_facts(v, inst->words[3]);
      if (pointee->role != ROLE_TYPE || pointee >= facts) break;
      val_check_enumerant(v, inst, 2, KindStorageClass);
      val_check_type(v, inst);
    } else if (inst->opcode == OpVariable && inst->word_count == 4) {
      add_global(v, inst, facts);
      note_result_type(v, inst, facts);
      val_check_enumerant(v, inst, 3, KindStorageClass);
      facts->is_value = true;
    } else {
      break;
    }
  }
  return inst;
}

/* Goes on from the instruction in hand. */
static void scan_instructions(Validator *v, const void *subject) {
  Scan *scan = (Scan *)subject;
  bool has_dense_ids = v->index.dense_count == v->index.bound;
  for (const Inst *inst = v->inst;; inst++) {
    if (scan->place == AT_BODY) {
      if (has_dense_ids) inst = skim_operations(v, scan, inst);
    } else if (scan->section == SECTION_GLOBALS) {
      inst = skim_globals(v, scan, inst);
    } else if (scan->section == SECTION_NAMES) {
      inst = skim_names(v, inst, scan->end);
    } else if (scan->section == SECTION_ANNOTATIONS) {
      inst = skim_decorations(v, scan, inst);
    }
    if (inst == scan->end) return;
    v->inst = inst;
    scan_instruction(v, scan, inst);
  }
}

static void finish(Validator *v, const void *subject) {
  Scan *scan = (Scan *)subject;
  v->inst = NULL;
  val_require(v, scan->memory_model, NULL, "OpMemoryModel is missing");
  val_require(v, scan->place == AT_MODULE, NULL, "the module ends inside a %s: %s is missing",
              scan->place == AT_GRAPH ? "graph" : "function",
              scan->place == AT_GRAPH ? "OpGraphEndARM" : "OpFunctionEnd");
  if (scan->section == SECTION_ANNOTATIONS) val_gather_decorations(v, scan->first_annotation, scan->end);
  if (val_has(v, CapabilityBindlessTextureNV) && !scan->handle_width)
    val_report(v, NULL, NULL, "the BindlessTextureNV capability needs an OpSamplerImageAddressingModeNV");
  if (val_has(v, CapabilityGraphARM) && !scan->has_graph_entry)
    val_report(v, NULL, NULL, "the GraphARM capability needs an OpGraphEntryPointARM");
  if (!v->entry_points.count && !val_has(v, CapabilityLinkage) && !val_has(v, CapabilityGraphARM))
    val_report(v, NULL, NULL, "the module has no entry point" HINT "a library must declare the Linkage capability");
}

static void attach_modes(Validator *v) {
  if (!v->entry_points.count) return;
  const Inst *end = v->index.insts + v->index.inst_count;
  for (const Inst *inst = vec_last(v->entry_points).inst + 1; inst != end; inst++) {
    if (inst->opcode != OpExecutionMode && inst->opcode != OpExecutionModeId) return;
    const Inst *target = val_def(v, inst->words[1]);
    if (target->opcode != OpFunction) continue;
    Function *function = val_function_of(v, target);
    val_require_at(v, inst, function->modes.count < MAX_MODES, NULL, "%s has more than %d execution modes, the limit",
                   val_name(v, target->id), MAX_MODES);
    vec_push(v->arena, function->modes, inst);
  }
}

void val_scan(Validator *v) {
  Scan scan = {.end = v->index.insts + v->index.inst_count};
  val_declare_features(v);
  /* Room for a typical shader, so that these seldom move. */
  vec_reserve(v->arena, v->types, 64);
  vec_reserve(v->arena, v->globals, 16);
  vec_reserve(v->arena, v->global_uses, 16);
  vec_reserve(v->arena, v->blocks, 16);
  map_reserve(v->arena, &v->unique, 24);
  vec_push(v->arena, v->blocks, (Block){0});
  for (v->inst = v->index.insts; !val_attempt(v, scan_instructions, &scan); v->inst++) {
    v->unsound = true;
    if (scan.lost) return;
  }
  if (!val_attempt(v, finish, &scan)) v->unsound = true;
  if (v->unsound) return;
  attach_modes(v);
  val_link_entry_points(v);
}
