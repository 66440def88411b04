/* What the parts of the first pass share: scan.c walks the module and its operands, layout.c places each instruction,
 * and routine/ does both at once for the commonest. */
#ifndef SPRY_VAL_SCAN_H
#define SPRY_VAL_SCAN_H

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

/* Where the scan stands. A block opens with its variables, if it is the first, or else with its phis. */
typedef enum Place { AT_MODULE, AT_GRAPH, AT_PARAMETERS, AT_BLOCK_END, AT_VARIABLES, AT_PHIS, AT_BODY } Place;

typedef struct Scan {
  const Inst *end;
  const Inst *first_mode, *first_annotation, *memory_model, *handle_width, *graph, *last_late;
  Section section;
  Place place;
  uint32_t local_variables;
  bool has_entry_point, has_graph_entry;
  bool may_skim;
  bool lost; /* after an error of layout, the rest cannot be placed */
} Scan;

/* layout.c */
void scan_instruction(Validator *v, Scan *scan, const Inst *inst);
void scan_enter_section(Validator *v, Scan *scan, Section section);
void scan_preamble(Validator *v, Scan *scan, const Inst *inst);
void scan_open_function(Validator *v, Scan *scan, const Inst *inst, Facts *facts);
void scan_close_function(Validator *v, Scan *scan, const Inst *inst);
void scan_open_block(Validator *v, Scan *scan, const Inst *label, Facts *facts);
void scan_finish(Validator *v, const void *subject);

/* scan.c */
void scan_operands(Validator *v, const Inst *inst, const GrammarEntry *entry, Facts *facts);
void scan_extended(Validator *v, const Inst *inst, Facts *facts);
void scan_global(Validator *v, const Inst *inst, Facts *facts);
void scan_note_global_use(Validator *v, const Inst *inst, Facts *used);
void scan_note_crossing(Validator *v, const Inst *inst, const Facts *used);

static inline void scan_check_opcode(Validator *v, const Inst *inst, const GrammarEntry *entry) {
  if (entry->capability_count || entry->first_version > v->version || entry->last_version < v->version)
    val_check_opcode_enabled(v, inst, entry);
}

static inline void scan_note_call(Validator *v, const Inst *call) {
  vec_push(v->arena, v->calls, call);
  v->function->call_count++;
}

/* Leaves the instruction's rules to the second phase. */
static inline void scan_defer(Validator *v, const Facts *facts) { bits_add(v->deferred, (uint32_t)(facts - v->facts)); }

/* routine/, for a module whose ids are all dense. Returns the first instruction that needs the whole of the scan. */
const Inst *skim_instructions(Validator *v, Scan *scan, const Inst *inst);
/* After the scan, lists the decorations that their rules must see. */
void skim_decoration_rules(Validator *v, bool may_skim);

#endif
