/* The first pass: it checks the layout and the ids, and gathers what the other rules look up. */
#include "val/scan.h"

/* ---- Operands ---- */

COLD static _Noreturn void fail_on_result_type(Validator *v, const Inst *inst) {
  const Inst *type = val_def(v, inst->type);
  val_fail(val_about(v, SPRY_TOPIC_ID), inst, NULL, "the result type %s %s", val_name(v, inst->type),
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
  if (UNLIKELY(!v->function || used->slot < v->function->first_block))
    val_fail(val_about(v, SPRY_TOPIC_ID), inst, NULL, "%s is used outside its function, %s",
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

void scan_operands(Validator *v, const Inst *inst, const GrammarEntry *entry, Facts *facts) {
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

void scan_extended(Validator *v, const Inst *inst, Facts *facts) {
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

void scan_global(Validator *v, const Inst *inst, Facts *facts) {
  facts->role = ROLE_GLOBAL;
  facts->slot = v->globals.count;
  vec_push(v->arena, v->globals, (Global){inst, inst->words[3]});
  uint32_t limit = val_option(v, SPRY_OPTION_MAX_GLOBAL_VARIABLES);
  if (v->globals.count - 1 == limit)
    val_report(v, inst, NULL, "the module has more than %u global variables, the limit", limit);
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
    *facts = (Facts){type, ROLE_LOCAL, inst->type != 0, block};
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
      scan_global(v, inst, facts);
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

static void attach_modes(Validator *v, const Scan *scan) {
  for (const Inst *inst = scan->first_mode; inst && inst != scan->end; inst++) {
    if (inst->opcode != OpExecutionMode && inst->opcode != OpExecutionModeId) return;
    const Inst *target = val_def(v, inst->words[1]);
    if (target->opcode != OpFunction) continue;
    Function *function = val_function_of(v, target);
    val_require_at(v, inst, function->modes.count < MAX_MODES, NULL, "%s has more than %d execution modes, the limit",
                   val_name(v, target->id), MAX_MODES);
    vec_push(v->arena, function->modes, inst);
  }
}

bool val_scan(Validator *v) {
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
    if (scan.lost) return false;
  }
  if (!val_attempt(v, scan_finish, &scan)) return false;
  attach_modes(v, &scan);
  val_link_entry_points(v);
  return true;
}
