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

void scan_note_global_use(Validator *v, const Inst *inst, Facts *used) {
  if (used->home == v->function->first_block) return;
  used->home = v->function->first_block;
  vec_push(v->arena, v->global_uses, (GlobalUse){inst, used->slot});
  v->function->use_count++;
}

void scan_note_crossing(Validator *v, const Inst *inst, const Facts *used) {
  const Inst *definition = v->index.insts + (used - v->facts);
  if (UNLIKELY(!v->function || used->slot < v->function->first_block))
    val_fail(val_about(v, SPRY_TOPIC_ID), inst, NULL, "%s is used outside its function, %s",
             val_name(v, definition->id), val_name(v, val_function_of(v, definition)->inst->id));
  /* The prologue and the first block dominate all others. */
  if (used->slot > v->function->first_block + 1 && inst->opcode != OpPhi)
    vec_push(v->arena, v->crossings, (Crossing){index_number(&v->index, inst), index_number(&v->index, definition)});
}

static inline void note_value(const Validator *v, const Inst *inst, Facts *facts) {
  facts->is_value = true;
  if (inst->opcode != OpUndef)
    facts->home = facts->role == ROLE_LOCAL ? v->block : opcode_is_constant(inst->opcode) ? HOME_ANYWHERE : 0;
}

static inline void note_use(Validator *v, const Inst *inst, uint32_t word) {
  Facts *used = val_facts(v, inst->words[word]);
  if (UNLIKELY(!used->is_value)) {
    val_check_special_use(v, inst, word);
  } else if (used->role == ROLE_LOCAL) {
    if (used->slot != v->block) scan_note_crossing(v, inst, used);
  } else if (used->role == ROLE_GLOBAL && v->function) {
    scan_note_global_use(v, inst, used);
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
  if (inst->type && inst->opcode != OpFunction) note_value(v, inst, facts);
}

/* An instruction for tools may name anything, and its result is for others of its kind. */
static void scan_auxiliary(Validator *v, const Inst *inst, Facts *facts) {
  note_result_type(v, inst, facts);
  const uint8_t *kinds = index_kinds(&v->index, inst);
  bool looks_forward = false;
  for (uint32_t word = 5; word < inst->word_count; word++) {
    if (!kind_is_use(kinds[word])) continue;
    Facts *used = val_facts(v, inst->words[word]);
    if (used >= facts || used < v->facts) {
      val_check_special_use(v, inst, word);
      looks_forward = true;
    } else if (used->role == ROLE_LOCAL) {
      bool must_dominate = used->is_value || inst_is_extended(val_def(v, inst->words[word]));
      if (used->slot != v->block && must_dominate && v->function) scan_note_crossing(v, inst, used);
    } else if (used->role == ROLE_GLOBAL && v->function) {
      scan_note_global_use(v, inst, used);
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
  note_value(v, inst, facts);
}

void scan_global(Validator *v, const Inst *inst, Facts *facts) {
  facts->role = ROLE_GLOBAL;
  facts->slot = v->globals.count;
  vec_push(v->arena, v->globals, (Global){inst, inst->words[3]});
  uint32_t limit = val_option(v, SPRY_OPTION_MAX_GLOBAL_VARIABLES);
  if (v->globals.count - 1 == limit)
    val_report(v, inst, NULL, "the module has more than %u global variables, the limit", limit);
}

/* ---- The walk ---- */

/* Goes on from the instruction in hand. */
static void scan_instructions(Validator *v, const void *subject) {
  Scan *scan = (Scan *)subject;
  for (const Inst *inst = v->inst;; inst++) {
    if (scan->may_skim) inst = skim_instructions(v, scan, inst);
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
    if (!function->modes.count) val_start_vec(v, function->modes, 4);
    vec_push(v->arena, function->modes, inst);
  }
}

bool val_scan(Validator *v) {
  Scan scan = {.end = v->index.insts + v->index.inst_count, .may_skim = v->index.has_dense_ids && !v->is_thorough};
  val_declare_features(v);
  /* Room for a typical shader, so that these seldom move. */
  val_start_vec(v, v->types, 64);
  val_start_vec(v, v->aggregates, 16);
  val_start_vec(v, v->globals, 16);
  val_start_vec(v, v->global_uses, 16);
  val_start_vec(v, v->blocks, 16);
  val_start_vec(v, v->functions, 4);
  val_start_vec(v, v->calls, 8);
  val_start_vec(v, v->entry_points, 1);
  vec_push(v->arena, v->blocks, (Block){0});
  for (v->inst = v->index.insts; !val_attempt(v, scan_instructions, &scan); v->inst++) {
    v->unsound = true;
    if (scan.lost) return false;
  }
  if (!val_attempt(v, scan_finish, &scan)) return false;
  attach_modes(v, &scan);
  val_link_entry_points(v);
  skim_decoration_rules(v, scan.may_skim && !v->decorations.has_groups);
  for (uint32_t i = v->deferred_decoration_count; i--;) {
    const Decorated *decoration = v->deferred_decorations[i];
    if (decoration->kind == DecorationBuiltIn && decoration->operands[0] == BuiltInWorkgroupSize)
      v->workgroup_size = val_def(v, decoration->target);
  }
  return true;
}
