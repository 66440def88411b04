/* The scan, and the rules on a module's structure. */
#ifndef SPRY_VAL_CORE_H
#define SPRY_VAL_CORE_H

#include "val/validator.h"

enum { MAX_MODES = 255 };

/* The function's id comes right before the name, in a conditional entry point too. */
static inline uint32_t entry_function_id(const EntryPoint *entry) {
  return entry->inst->words[entry->inst->opcode == OpEntryPoint ? 2 : 3];
}

static inline uint32_t ext_number(const Inst *inst) { return inst->words[4]; }
/* Of a set that is there for tools alone. */
static inline bool set_is_auxiliary(uint32_t set) { return set_is_non_semantic(set) || set_is_debug_info(set); }

/* report.c */
bool val_is_full(const Validator *v);
/* Whether the instruction has failed, or uses the result or the type of one that has. It is then counted as skipped. */
COLD bool val_skips(Validator *v, const Inst *inst);
COLD PRINTF_LIKE(4, 5) void val_note(Validator *v, const Inst *inst, const char *vuid, const char *format, ...);
/* Puts the job's messages from `first` on in the module's order, and adds their instructions and places. */
COLD void val_finish_messages(Validator *v, uint32_t first);

/* scan.c */
/* Returns false if it lost its way. */
bool val_scan(Validator *v);

/* ids.c */
void val_check_special_use(Validator *v, const Inst *inst, uint32_t word);
void val_check_references(Validator *v, const Inst *inst);

/* facts.c */
void val_gather_decorations(Validator *v, const Inst *first, const Inst *end);
Shape *val_declare_type(Validator *v, const Inst *inst);
void val_declare_forward_pointer(Validator *v, const Inst *inst);

/* reach.c */
void val_link_entry_points(Validator *v);

/* capabilities.c */
void val_declare_features(Validator *v);
void val_check_opcode_enabled(Validator *v, const Inst *inst, const GrammarEntry *entry);
void val_check_enumerant_enabled(Validator *v, const Inst *inst, uint32_t word, uint32_t kind);
static inline bool val_is_plainly_enabled(const Validator *v, uint32_t kind, uint32_t value) {
  uint64_t enabled = grammar_tables[kind].enabled[val_has(v, CapabilityShader)];
  return kind_is_mask(kind) ? !(value & ~enabled) : value < 64 && enabled >> value & 1;
}
static inline void val_check_enumerant(Validator *v, const Inst *inst, uint32_t word, uint32_t kind) {
  if (!val_is_plainly_enabled(v, kind, inst->words[word])) val_check_enumerant_enabled(v, inst, word, kind);
}
void val_check_capability(Validator *v, const Inst *inst);
void val_check_extension(Validator *v, const Inst *inst);
void val_check_import(Validator *v, const Inst *inst);
void val_check_memory_model(Validator *v, const Inst *inst);
/* The number that ends the name of a versioned set; 0 if there is none. */
uint32_t val_import_version(const Inst *import);

/* types.c */
void val_check_type(Validator *v, const Inst *inst);
void val_check_forward_pointer(Validator *v, const Inst *inst);
void val_check_workgroup_matrix(Validator *v, const Inst *inst);

/* constants.c */
void val_check_constant(Validator *v, const Inst *inst);
void val_check_literal(Validator *v, const Inst *inst, uint32_t word, const Shape *type);

/* modes.c */
void val_check_mode(Validator *v, const Inst *inst);
void val_check_entry_points(Validator *v);

/* functions.c */
void val_check_function(Validator *v, const Inst *inst);
void val_check_call(Validator *v, const Inst *inst);
void val_check_control_instruction(Validator *v, const Inst *inst);
void val_check_recursion(Validator *v, const void *unused);
bool val_reconverges_maximally(Validator *v, const Function *function);

/* cfg.c */
void val_check_control_flow(Validator *v, const Function *function);

/* debug_info.c */
void val_check_debug_info(Validator *v, const Inst *inst);

/* graphs.c */
void val_check_graph_instruction(Validator *v, const Inst *inst);
void val_check_graph_debug_info(Validator *v, const Inst *inst);

#endif
