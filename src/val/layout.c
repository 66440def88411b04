/* The order of a module's sections, and of the parts of its functions and blocks. */
#include "val/scan.h"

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

#define require_layout(v, scan, condition, ...)                                                        \
  (UNLIKELY(!(condition))                                                                              \
       ? ((scan)->lost = true, val_fail(val_about(v, SPRY_TOPIC_ORDER), (v)->inst, NULL, __VA_ARGS__)) \
       : (void)0)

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

/* The scan can go on without a name or a decoration. Of a run of late ones, the first is reported. */
COLD static _Noreturn void fail_on_late_instruction(Validator *v, Scan *scan, Section section) {
  const Inst *inst = v->inst;
  bool continues_run = scan->last_late == inst - 1;
  scan->last_late = inst;
  scan->lost = section < SECTION_NAMES || section > SECTION_ANNOTATIONS;
  v->lacks_decorations |= section == SECTION_ANNOTATIONS;
  if (continues_run && !scan->lost) val_abandon(v);
  val_fail(val_about(v, SPRY_TOPIC_ORDER), inst, NULL, "%s is out of place: it must come before the %s",
           opcode_name(inst->opcode), section_names[scan->section]);
}

void scan_enter_section(Validator *v, Scan *scan, Section section) {
  const Inst *inst = v->inst;
  if (UNLIKELY(section < scan->section)) fail_on_late_instruction(v, scan, section);
  scan->has_entry_point |= section == SECTION_ENTRY_POINTS;
  if (section == SECTION_MODES) scan->first_mode = inst;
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

static void require_previous(Validator *v, const Inst *inst, uint32_t opener) {
  if (inst[-1].opcode != opener && inst[-1].opcode != inst->opcode)
    val_report(val_about(v, SPRY_TOPIC_ORDER), inst, NULL, "%s must follow %s or another of its kind",
               opcode_name(inst->opcode), opcode_name(opener));
}

void scan_preamble(Validator *v, Scan *scan, const Inst *inst) {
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

void scan_open_block(Validator *v, Scan *scan, const Inst *label, Facts *facts) {
  scan->section = SECTION_DEFINITIONS;
  scan->place = scan->place == AT_PARAMETERS ? AT_VARIABLES : AT_PHIS;
  open_block(v, label, facts);
}

void scan_open_function(Validator *v, Scan *scan, const Inst *inst, Facts *facts) {
  if (scan->section != SECTION_DEFINITIONS) scan_enter_section(v, scan, SECTION_DECLARATIONS);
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
}

static void scan_in_module(Validator *v, Scan *scan, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
  Section section = section_of(inst, entry);
  switch (inst->opcode) {
    case OpFunction:
      scan_open_function(v, scan, inst, facts);
      scan_operands(v, inst, entry, facts);
      return;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
      require_layout(v, scan, !belongs_in_function(inst), "%s must be in a function", ext_name(inst));
      if (scan->section < SECTION_GLOBALS || (set_is_debug_info(inst->set) && scan->section != SECTION_GLOBALS))
        scan_enter_section(v, scan, SECTION_GLOBALS);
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
    scan_enter_section(v, scan, section);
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
    if (inst->opcode == OpVariable || inst->opcode == OpUntypedVariableKHR) scan_global(v, inst, facts);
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

void scan_close_function(Validator *v, Scan *scan, const Inst *inst) {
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
      scan_open_block(v, scan, inst, facts);
      return;
    case OpFunctionEnd: scan_close_function(v, scan, inst); return;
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
    scan_note_call(v, inst);
  }
}

void scan_instruction(Validator *v, Scan *scan, const Inst *inst) {
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  Facts *facts = val_facts_of(v, inst);
  scan_defer(v, facts);
  scan_check_opcode(v, inst, entry);
  if (scan->place == AT_MODULE) {
    scan_in_module(v, scan, inst, entry, facts);
  } else if (scan->place == AT_GRAPH) {
    scan_in_graph(v, scan, inst, entry, facts);
  } else {
    *facts = (Facts){facts->type, .role = ROLE_LOCAL, .slot = v->block};
    scan_in_function(v, scan, inst, entry, facts);
  }
}

void scan_finish(Validator *v, const void *subject) {
  Scan *scan = (Scan *)subject;
  v->inst = NULL;
  require_layout(v, scan, scan->memory_model, "OpMemoryModel is missing");
  require_layout(v, scan, scan->place == AT_MODULE, "the module ends inside a %s: %s is missing",
                 scan->place == AT_GRAPH ? "graph" : "function",
                 scan->place == AT_GRAPH ? "OpGraphEndARM" : "OpFunctionEnd");
  if (scan->section == SECTION_ANNOTATIONS) val_gather_decorations(v, scan->first_annotation, scan->end);
  if (val_has(v, CapabilityBindlessTextureNV) && !scan->handle_width)
    val_report(v, NULL, NULL, "the BindlessTextureNV capability needs an OpSamplerImageAddressingModeNV");
  if (val_has(v, CapabilityGraphARM) && !scan->has_graph_entry)
    val_report(v, NULL, NULL, "the GraphARM capability needs an OpGraphEntryPointARM");
  if (!scan->has_entry_point && !val_has(v, CapabilityLinkage) && !val_has(v, CapabilityGraphARM))
    val_report(v, NULL, NULL, "the module has no entry point" HINT "a library must declare the Linkage capability");
}
