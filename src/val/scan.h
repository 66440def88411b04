/* What the two halves of the first pass share: scan.c walks the module and its operands, layout.c places each
 * instruction. */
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

enum { COMMON_OPCODES = 256 };

typedef struct Scan {
  const Inst *end;
  const Inst *first_mode, *first_annotation, *memory_model, *handle_width, *graph, *last_late;
  Section section;
  Place place;
  uint32_t local_variables;
  bool has_entry_point, has_graph_entry;
  bool lost; /* after an error of layout, the rest cannot be placed */
  uint64_t routine_decorations;
  bool routine_opcodes[COMMON_OPCODES];
} Scan;

/* layout.c */
void scan_instruction(Validator *v, Scan *scan, const Inst *inst);
void scan_finish(Validator *v, const void *subject);

/* scan.c */
void scan_operands(Validator *v, const Inst *inst, const GrammarEntry *entry, Facts *facts);
void scan_extended(Validator *v, const Inst *inst, Facts *facts);
void scan_global(Validator *v, const Inst *inst, Facts *facts);

#endif
