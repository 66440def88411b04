/* The short way through the preamble, names and functions, and the choice of a loop for each run of instructions. */
#include "val/routine/routine.h"

/* ---- The preamble ---- */

static inline bool are_defined(const Validator *v, const uint32_t *id, const uint32_t *end) {
  for (; id != end; id++)
    if (!v->index.dense_defs[*id]) return false;
  return true;
}

static inline bool take_preamble(Validator *v, Scan *scan, const Inst *inst) {
  const uint32_t *words = inst->words, *end = words + inst->word_count;
  switch (inst->opcode) {
    case OpCapability: val_check_enumerant(v, inst, 1, KindCapability); break;
    case OpMemoryModel:
      val_check_enumerant(v, inst, 1, KindAddressingModel);
      val_check_enumerant(v, inst, 2, KindMemoryModel);
      break;
    case OpExtInstImport:
      if (inst->set != SET_GLSL) return false;
      break;
    case OpEntryPoint:
      if (!are_defined(v, words + 2, words + 3) ||
          !are_defined(v, words + 3 + string_word_count(inst_string(inst, 3)), end))
        return false;
      val_check_enumerant(v, inst, 1, KindExecutionModel);
      break;
    case OpExecutionMode:
      if (inst->leading_ids != 1 || !are_defined(v, words + 1, words + 2)) return false;
      val_check_enumerant(v, inst, 2, KindExecutionMode);
      scan_defer(v, val_facts_of(v, inst));
      return true;
    case OpExtension: break;
    case OpString:
    case OpSourceExtension: return true;
    case OpSource: return inst->word_count == 3 && val_is_plainly_enabled(v, KindSourceLanguage, words[1]);
    default: return false;
  }
  scan_preamble(v, scan, inst);
  return true;
}

static const Inst *skim_names(const Validator *v, const Inst *inst, const Inst *end) {
  const uint32_t *places = v->index.dense_defs;
  for (; inst != end; inst++) {
    if (inst->opcode == OpName) {
      if (!places[inst->words[1]]) break;
    } else {
      if (inst->opcode != OpMemberName) break;
      const Inst *type = v->index.insts - 1 + places[inst->words[1]];
      if (type->opcode != OpTypeStruct || inst->words[2] >= type->word_count - 2u) break;
    }
  }
  return inst;
}

/* ---- Functions ---- */

static inline bool take_function(Validator *v, Scan *scan, const Inst *inst) {
  Facts *facts = val_facts_of(v, inst);
  const Shape *type = earlier_type(lookup_in(v), inst->words[4], facts);
  if (!type || type->opcode != OpTypeFunction || type->element->id != inst->type ||
      !val_is_plainly_enabled(v, KindFunctionControl, inst->words[3]))
    return false;
  scan_open_function(v, scan, inst, facts);
  facts->type = type->element;
  if (type->count || !(type->element->form == FORM_VOID) || inst + 1 == scan->end || inst[1].opcode != OpLabel)
    scan_defer(v, facts);
  return true;
}

static inline void take_function_end(Validator *v, Scan *scan, const Inst *inst) {
  Facts *facts = val_facts_of(v, inst);
  *facts = (Facts){facts->type, .role = ROLE_LOCAL, .slot = v->block};
  if (v->function->block_count != 2 || inst[-1].opcode < OpKill || inst[-1].opcode > OpUnreachable)
    scan_defer(v, facts);
  scan_close_function(v, scan, inst);
}

/* ---- The module ---- */

/* The opcodes that commonly open a section, with 1 + that section. */
static const uint8_t section_openers[] = {
    [OpCapability] = 1 + SECTION_CAPABILITIES,  [OpExtInstImport] = 1 + SECTION_IMPORTS,
    [OpMemoryModel] = 1 + SECTION_MEMORY_MODEL, [OpEntryPoint] = 1 + SECTION_ENTRY_POINTS,
    [OpExecutionMode] = 1 + SECTION_MODES,      [OpExtension] = 1 + SECTION_EXTENSIONS,
    [OpString] = 1 + SECTION_SOURCES,           [OpSourceExtension] = 1 + SECTION_SOURCES,
    [OpSource] = 1 + SECTION_SOURCES,           [OpName] = 1 + SECTION_NAMES,
    [OpDecorate] = 1 + SECTION_ANNOTATIONS,     [OpMemberDecorate] = 1 + SECTION_ANNOTATIONS,
    [OpTypeVoid] = 1 + SECTION_GLOBALS,         [OpTypeInt] = 1 + SECTION_GLOBALS,
    [OpTypeFloat] = 1 + SECTION_GLOBALS,
};

static inline const Inst *skim_run(Validator *v, Scan *scan, const Inst *inst) {
  if (scan->place == AT_GRAPH) return inst;
  if (scan->place != AT_MODULE) {
    if (inst->opcode != OpFunctionEnd) return skim_blocks(v, scan, inst);
    take_function_end(v, scan, inst);
    return inst + 1;
  }
  if (inst->opcode == OpFunction) return inst + take_function(v, scan, inst);
  uint32_t opens = inst->opcode < COUNT_OF(section_openers) ? section_openers[inst->opcode] : 0;
  if (opens && opens - 1 != scan->section) scan_enter_section(v, scan, (Section)(opens - 1));
  switch (scan->section) {
    case SECTION_NAMES: return skim_names(v, inst, scan->end);
    case SECTION_ANNOTATIONS: return skim_decorations(v, inst, scan->end);
    case SECTION_GLOBALS: return skim_globals(v, inst, scan->end);
    default: return inst + take_preamble(v, scan, inst);
  }
}

const Inst *skim_instructions(Validator *v, Scan *scan, const Inst *inst) {
  for (const Inst *start = NULL; inst != start && inst != scan->end;) {
    v->inst = start = inst;
    inst = skim_run(v, scan, inst);
  }
  return inst;
}
