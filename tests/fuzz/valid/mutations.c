#include "mutations.h"

#include "grammar/target.h"
#include "grower.h"

/* ---- Where ---- */

static bool is_merge(const Inst *inst) { return inst->opcode == OpSelectionMerge || inst->opcode == OpLoopMerge; }

static bool can_follow_code(const Editor *editor, const Inst *inst) {
  uint32_t opcode = inst->opcode;
  return edit_is_code(editor, inst) && opcode != OpLabel && opcode != OpPhi && opcode != OpVariable &&
         opcode != OpLine && opcode != OpNoLine && !set_is_debug_info(inst->set) &&
         (opcode_class_of(opcode) != CLASS_FUNCTION || opcode == OpFunctionCall) && opcode != OpFunctionEnd &&
         inst[-1].opcode != OpFunctionEnd;
}

static bool is_plain_code(const Editor *editor, const Inst *inst) {
  return can_follow_code(editor, inst) && !is_merge(inst) && !opcode_is_terminator(inst->opcode);
}

static bool is_value_at(const Editor *editor, const Inst *inst, uint32_t at) {
  const Inst *used = edit_def(editor, kind_is_use(index_kinds(editor->index, inst)[at]) ? inst->words[at] : 0);
  return used->type && used->opcode != OpFunction;
}

static bool uses_a_value(const Editor *editor, const Inst *inst) {
  for (uint32_t at = 1; at < inst->word_count && can_follow_code(editor, inst); at++)
    if (is_value_at(editor, inst, at)) return true;
  return false;
}

/* The number of a word. A pointer is seldom chosen, as few changes to one are valid. */
static uint32_t any_operand(Editor *editor, const Inst *inst) {
  for (;;) {
    uint32_t at = 1 + below(editor->random, inst->word_count - 1u);
    if (is_value_at(editor, inst, at) && (!grow_pointee(editor, inst->words[at]) || one_in(editor->random, 6)))
      return at;
  }
}

/* Nothing may stand between a branch and its merge instruction. */
static const Inst *place_before(const Inst *inst) { return is_merge(inst - 1) ? inst - 1 : inst; }

/* ---- Operands ---- */

static void change_operand(Editor *editor, uint32_t (*change)(Grower *grower, uint32_t old)) {
  const Inst *inst = edit_pick(editor, uses_a_value);
  uint32_t at = any_operand(editor, inst);
  Grower grower = grower_at(editor, place_before(inst));
  grower.model = is_plain_code(editor, inst) ? inst : NULL;
  const Inst *maker = edit_def(editor, inst->words[at]);
  if (is_plain_code(editor, maker) && one_in(editor->random, 2)) grower.model = maker;
  uint32_t value = change(&grower, inst->words[at]);
  edit_require(editor, value && value != inst->words[at]);
  edit_set_word(editor, inst, at, value);
  grow_finish(&grower, inst);
}

static uint32_t other_value(Grower *grower, uint32_t old) {
  return grow_pick(grower, edit_type_of(grower->editor, old));
}

static uint32_t other_constant(Grower *grower, uint32_t old) {
  return grow_constant(grower->editor, edit_type_of(grower->editor, old));
}

static uint32_t expression_of(Grower *grower, uint32_t old) {
  for (uint32_t weight = 0; weight < 3; weight++) vec_push(grower->editor->arena, grower->values, old);
  return grow_value(grower, edit_type_of(grower->editor, old), 1 + below(grower->random, 3));
}

static uint32_t program_of(Grower *grower, uint32_t old) {
  grower->subject = grow_variable(grower, old, one_in(grower->random, 5) ? StorageClassPrivate : StorageClassFunction);
  if (!one_in(grower->random, 8)) grow_statements(grower, ONE_OF(grower->random, 0, 1, 1, 2, 2, 3));
  return grow_load(grower, grower->subject);
}

static void use_other_value(Editor *editor) { change_operand(editor, other_value); }
static void use_constant(Editor *editor) { change_operand(editor, other_constant); }
static void use_expression(Editor *editor) { change_operand(editor, expression_of); }
static void use_program(Editor *editor) { change_operand(editor, program_of); }

static void swap_operands(Editor *editor) {
  const Inst *inst = edit_pick(editor, uses_a_value);
  uint32_t a = any_operand(editor, inst), b = any_operand(editor, inst);
  edit_require(editor, inst->words[a] != inst->words[b]);
  Words words = edit_words(editor, inst, 1);
  words.items[a - 1] = inst->words[b];
  words.items[b - 1] = inst->words[a];
  edit_replace(editor, inst, inst->opcode, span_of(words));
}

static bool is_phi(const Editor *editor, const Inst *inst) {
  return edit_is_code(editor, inst) && inst->opcode == OpPhi;
}

static void change_phi(Editor *editor) {
  const Inst *phi = edit_pick(editor, is_phi);
  edit_require(editor, phi->word_count >= 5);
  uint32_t at = 3 + 2 * below(editor->random, (phi->word_count - 3u) / 2);
  const Inst *end = edit_def(editor, phi->words[at + 1]);
  while (!opcode_is_terminator(end->opcode)) end++;
  Grower grower = grower_at(editor, place_before(end));
  edit_set_word(editor, phi, at, grow_value(&grower, phi->type, below(editor->random, 2)));
}

/* ---- Instructions ---- */

static const GrammarEntry *any_entry(Editor *editor, uint32_t table) {
  return &grammar_entries[grammar_tables[table].first + below(editor->random, grammar_tables[table].count)];
}

/* Operations that take the same types are neighbours in the grammar. */
static void change_opcode(Editor *editor) {
  const Inst *inst = edit_pick(editor, is_plain_code);
  bool is_extended = inst_is_extended(inst);
  uint32_t table = is_extended ? grammar_set_table((ExtSet)inst->set) : TABLE_OPCODES;
  edit_require(editor, !set_is_non_semantic(inst->set));
  uint32_t old = is_extended ? inst->words[4] : inst->opcode;
  const GrammarEntry *entry = grammar_find(table, old + below(editor->random, 25) - 12);
  edit_require(editor, entry && entry->value != old && entry->operand_count == grammar_find(table, old)->operand_count);
  edit_enable(editor, entry);
  if (is_extended) edit_set_word(editor, inst, 4, entry->value);
  if (!is_extended) edit_replace(editor, inst, entry->value, span_of(edit_words(editor, inst, 1)));
}

static bool can_go(const Editor *editor, const Inst *inst) {
  return !inst->id && (is_plain_code(editor, inst) || opcode_class_of(inst->opcode) == CLASS_ANNOTATION ||
                       inst->opcode == OpExecutionMode);
}

static void remove_instruction(Editor *editor) { edit_remove(editor, edit_pick(editor, can_go)); }

static void move_instruction(Editor *editor) {
  const Inst *inst = edit_pick(editor, is_plain_code);
  uint32_t to = index_number(editor->index, inst) + below(editor->random, 25) - 12;
  edit_require(editor, to < editor->index->inst_count && can_follow_code(editor, &editor->index->insts[to]));
  words_append(editor->arena, &editor->inserted[to], inst->words, inst->word_count);
  if (inst->id || one_in(editor->random, 2)) edit_remove(editor, inst);
}

static bool is_number(const Editor *editor, const Inst *inst) {
  return !edit_is_code(editor, inst) && (inst->opcode == OpConstant || inst->opcode == OpSpecConstant);
}

/* Unlike a new constant, this reaches the lengths of arrays, scopes and sizes of workgroups. */
static void change_constant(Editor *editor) {
  const Inst *inst = edit_pick(editor, is_number);
  if (inst->opcode == OpConstant && one_in(editor->random, 2)) {
    edit_replace(editor, inst, OpSpecConstant, span_of(edit_words(editor, inst, 1)));
    edit_put(editor, &editor->appended[IN_DECORATIONS], OpDecorate, LIST(inst->id, DecorationSpecId, inst->id));
  } else {
    edit_set_word(editor, inst, 3, inst->words[3] + ONE_OF(editor->random, 1, UINT32_MAX, 2, 1u << 31));
  }
}

/* ---- Enumerants ---- */

static void add_enumerant(Editor *editor, Words *words, const GrammarEntry *entry);

static void add_parameters(Editor *editor, Words *words, const GrammarEntry *entry) {
  edit_enable(editor, entry);
  for (uint32_t i = 0; i < entry->required_count; i++) {
    uint32_t kind = entry_operands(entry)[i].kind, number = ONE_OF(editor->random, 0, 1, 2, 4, 8, 16, 32, 32, 64);
    if (kind == KindIdScope) number = ONE_OF(editor->random, ScopeWorkgroup, ScopeSubgroup, ScopeQueueFamily);
    if (kind_is_id(kind)) number = edit_uint(editor, number);
    if (kind == KindLiteralString) number = 'a' + below(editor->random, 3);
    if (kind_is_enum(kind)) add_enumerant(editor, words, any_entry(editor, kind));
    if (!kind_is_enum(kind)) vec_push(editor->arena, *words, number);
  }
}

static void add_enumerant(Editor *editor, Words *words, const GrammarEntry *entry) {
  vec_push(editor->arena, *words, entry->value);
  add_parameters(editor, words, entry);
}

static bool has_enumerant(const Editor *editor, const Inst *inst) {
  for (uint32_t at = 1; at < inst->word_count; at++)
    if (kind_is_enum(index_kinds(editor->index, inst)[at]))
      return inst->opcode != OpCapability && inst->opcode != OpSource;
  return inst->opcode == OpLoad || inst->opcode == OpStore || inst->opcode == OpCopyMemory;
}

/* Memory operands, the controls of functions, loops and selections, group operations, built-ins and the like. */
static void change_enumerant(Editor *editor) {
  const Inst *inst = edit_pick(editor, has_enumerant);
  const uint8_t *kinds = index_kinds(editor->index, inst);
  uint32_t at = inst->word_count;
  for (uint32_t i = 1, seen = 0; i < inst->word_count; i++)
    if (kind_is_enum(kinds[i]) && one_in(editor->random, ++seen)) at = i;
  uint32_t kind = at < inst->word_count ? kinds[at] : KindMemoryAccess;
  const GrammarEntry *entry = any_entry(editor, kind);
  if (kind == KindMemoryAccess && one_in(editor->random, 2)) entry = grammar_find(kind, 1u << below(editor->random, 3));
  Words words = edit_words(editor, inst, 1);
  if (at == inst->word_count) vec_push(editor->arena, words, 0);
  words.items[at - 1] = kind_is_mask(kind) ? words.items[at - 1] ^ entry->value : entry->value;
  add_parameters(editor, &words, entry);
  edit_replace(editor, inst, inst->opcode, span_of(words));
}

static bool is_operation(const Editor *editor, const Inst *inst) { return inst->type && edit_is_code(editor, inst); }
static bool is_memory(const Editor *editor, const Inst *inst) {
  return (inst->opcode == OpVariable || inst->opcode == OpFunctionParameter) && grow_pointee(editor, inst->id);
}
static bool is_anything(const Editor *editor, const Inst *inst) {
  return inst->id && (!edit_is_code(editor, inst) || inst->opcode == OpFunction);
}

static void decorate(Editor *editor, const Inst *target, uint32_t decoration) {
  bool is_member = target->opcode == OpTypeStruct && one_in(editor->random, 2);
  Words words = {0};
  words_append(editor->arena, &words, LIST(target->id, below(editor->random, target->word_count - 2u)).items,
               1 + is_member);
  add_enumerant(editor, &words, grammar_find(KindDecoration, decoration));
  edit_put(editor, &editor->appended[IN_DECORATIONS], is_member ? OpMemberDecorate : OpDecorate, span_of(words));
}

static void decorate_operation(Editor *editor) {
  const Inst *target = edit_pick(editor, is_operation);
  decorate(editor, target,
           ONE_OF(editor->random, DecorationRelaxedPrecision, DecorationRelaxedPrecision, DecorationNoContraction,
                  DecorationNonUniform, DecorationNoSignedWrap, DecorationNoUnsignedWrap, DecorationFPFastMathMode,
                  DecorationFPRoundingMode));
}

static void decorate_memory(Editor *editor) {
  const Inst *target = edit_pick(editor, is_memory);
  decorate(editor, target,
           ONE_OF(editor->random, DecorationRelaxedPrecision, DecorationVolatile, DecorationCoherent, DecorationAliased,
                  DecorationInvariant, DecorationFlat, DecorationSample, DecorationCentroid, DecorationPatch,
                  DecorationComponent, DecorationIndex));
}

static void decorate_anything(Editor *editor) {
  const Inst *target = edit_pick(editor, is_anything);
  decorate(editor, target, any_entry(editor, KindDecoration)->value);
}

/* ---- Control flow ---- */

static bool is_branch(const Editor *editor, const Inst *inst) {
  return edit_is_code(editor, inst) && (inst->opcode == OpBranch || inst->opcode == OpBranchConditional);
}

/* The merge block or continue target of a construct that seems to be open at the instruction. */
static uint32_t any_exit(Editor *editor, const Inst *inst) {
  uint32_t exit = 0, seen = 0;
  for (const Inst *merge = edit_function_of(inst); merge < inst; merge++)
    if (is_merge(merge) && edit_def(editor, merge->words[1]) > inst && one_in(editor->random, ++seen))
      exit = merge->words[merge->opcode == OpLoopMerge ? 1 + below(editor->random, 2) : 1];
  edit_require(editor, exit);
  return exit;
}

static void add_exit(Editor *editor) {
  const Inst *branch = edit_pick(editor, is_branch), *label = branch;
  uint32_t exit = any_exit(editor, branch);
  Grower grower = grower_at(editor, place_before(branch));
  while (label->opcode != OpLabel) label--;
  for (const Inst *phi = edit_def(editor, exit) + 1; phi->opcode == OpPhi; phi++) {
    Words words = edit_words(editor, phi, 1);
    words_append(editor->arena, &words, LIST(grow_value(&grower, phi->type, 0), label->id).items, 2);
    edit_replace(editor, phi, OpPhi, span_of(words));
  }
  if (branch->opcode == OpBranchConditional) {
    edit_set_word(editor, branch, 2 + below(editor->random, 2), exit);
  } else {
    uint32_t condition = grow_value(&grower, grow_bool_type(&grower), 1);
    edit_replace(editor, branch, OpBranchConditional, LIST(condition, exit, branch->words[1]));
  }
}

static void end_early(Editor *editor) {
  const Inst *branch = edit_pick(editor, is_branch);
  uint32_t opcode = ONE_OF(editor->random, OpReturn, OpReturn, OpKill, OpUnreachable, OpTerminateInvocation);
  edit_enable(editor, grammar_opcode(opcode));
  edit_replace(editor, branch, opcode, NONE);
}

/* ---- The module ---- */

static bool is_entry_point(const Editor *editor, const Inst *inst) {
  return !edit_is_code(editor, inst) && inst->opcode == OpEntryPoint;
}

static void add_mode(Editor *editor) {
  Words words = {0};
  vec_push(editor->arena, words, edit_pick(editor, is_entry_point)->words[2]);
  uint32_t mode = ONE_OF(editor->random, ExecutionModeDenormPreserve, ExecutionModeDenormFlushToZero,
                         ExecutionModeSignedZeroInfNanPreserve, ExecutionModeRoundingModeRTE,
                         ExecutionModeRoundingModeRTZ, ExecutionModeMaximallyReconvergesKHR);
  if (one_in(editor->random, 2)) mode = any_entry(editor, KindExecutionMode)->value;
  add_enumerant(editor, &words, grammar_find(KindExecutionMode, mode));
  edit_put(editor, &editor->appended[IN_MODES], OpExecutionMode, span_of(words));
}

static bool is_float_type(const Editor *editor, const Inst *inst) {
  return !edit_is_code(editor, inst) && inst->opcode == OpTypeFloat;
}

static void add_fast_math_default(Editor *editor) {
  uint32_t function = edit_pick(editor, is_entry_point)->words[2], type = edit_pick(editor, is_float_type)->id;
  uint32_t freedoms =
      below(editor->random, FPFastMathModeFast) | below(editor->random, 4) * FPFastMathModeAllowContract;
  edit_add_capability(editor, CapabilityFloatControls2);
  edit_put(editor, &editor->appended[IN_MODES], OpExecutionModeId,
           LIST(function, ExecutionModeFPFastMathDefault, type, edit_uint(editor, freedoms)));
}

static void add_capability(Editor *editor) {
  uint32_t capability = ONE_OF(editor->random, CapabilityVariablePointers, CapabilityLinkage, CapabilityFloatControls2);
  edit_add_capability(editor, one_in(editor->random, 2) ? capability : any_entry(editor, KindCapability)->value);
}

static Span renamed(Editor *editor, const Inst *entry) {
  Words words = edit_words(editor, entry, 1);
  if (words.items[2] & 0xFF) words.items[2] = (words.items[2] & ~0xFFu) | ('A' + below(editor->random, 26));
  return span_of(words);
}

static void repeat_entry_point(Editor *editor) {
  edit_put(editor, &editor->appended[IN_ENTRY_POINTS], OpEntryPoint,
           renamed(editor, edit_pick(editor, is_entry_point)));
}

static void raise_version(Editor *editor) {
  editor->version = version_to_word((uint8_t)(version_from_word(editor->version) + 1 + below(editor->random, 6)));
  Words variables = {0};
  for (uint32_t i = 0; i < editor->globals.count; i++) {
    const Inst *global = editor->globals.items[i];
    if (global->opcode == OpVariable && global->words[3] != StorageClassInput && global->words[3] != StorageClassOutput)
      vec_push(editor->arena, variables, global->id);
  }
  edit_list_variables(editor, span_of(variables));
}

static const Mutation mutations[] = {
    {"other value", use_other_value, 6},
    {"constant operand", use_constant, 6},
    {"expression", use_expression, 14},
    {"program", use_program, 24},
    {"swapped operands", swap_operands, 3},
    {"phi", change_phi, 4},
    {"opcode", change_opcode, 24},
    {"removal", remove_instruction, 4},
    {"move", move_instruction, 6},
    {"constant", change_constant, 4},
    {"enumerant", change_enumerant, 12},
    {"decorated operation", decorate_operation, 10},
    {"decorated memory", decorate_memory, 6},
    {"any decoration", decorate_anything, 4},
    {"exit", add_exit, 10},
    {"early end", end_early, 4},
    {"mode", add_mode, 4},
    {"fast math", add_fast_math_default, 2},
    {"capability", add_capability, 1},
    {"entry point", repeat_entry_point, 1},
    {"version", raise_version, 5},
};

const Mutation *mutation_at(uint32_t number) { return number < COUNT_OF(mutations) ? &mutations[number] : NULL; }

const Mutation *random_mutation(Random *random) {
  const Mutation *chosen = NULL;
  for (uint32_t i = 0, total = 0; i < COUNT_OF(mutations); i++)
    if (below(random, total += mutations[i].weight) < mutations[i].weight) chosen = &mutations[i];
  return chosen;
}

/* ---- For the linker ---- */

void rename_entry_points(Editor *editor) {
  for (const Inst *inst = editor->index->insts; inst < editor->index->insts + editor->ends[IN_ENTRY_POINTS]; inst++)
    if (inst->opcode == OpEntryPoint) edit_replace(editor, inst, OpEntryPoint, renamed(editor, inst));
}

static bool is_call(const Editor *editor, const Inst *inst) {
  return edit_is_code(editor, inst) && inst->opcode == OpFunctionCall;
}

/* Returns the function. */
static const Inst *link_symbols(Editor *editor, uint32_t linkage) {
  const Inst *function = edit_def(editor, edit_pick(editor, is_call)->words[3]);
  const Inst *variable = edit_pick(editor, is_memory);
  Words *decorations = &editor->appended[IN_DECORATIONS];
  edit_add_capability(editor, CapabilityLinkage);
  edit_put(editor, decorations, OpDecorate, LIST(function->id, DecorationLinkageAttributes, 'f', linkage));
  if (!edit_is_code(editor, variable))
    edit_put(editor, decorations, OpDecorate, LIST(variable->id, DecorationLinkageAttributes, 'v', linkage));
  return function;
}

void import_symbols(Editor *editor) {
  const Inst *function = link_symbols(editor, LinkageTypeImport), *end = function;
  for (bool is_head = true; end[-1].opcode != OpFunctionEnd || end == function; end++) {
    is_head &= end->opcode != OpLabel;
    edit_remove(editor, end);
    if (is_head || end->opcode == OpFunctionEnd)
      words_append(editor->arena, &editor->inserted[editor->ends[IN_GLOBALS]], end->words, end->word_count);
  }
  for (uint32_t at = editor->ends[IN_MODES]; at < editor->ends[IN_DECORATIONS]; at++) {
    const Inst *inst = &editor->index->insts[at];
    bool has_target = inst->opcode == OpName || inst->opcode == OpDecorate;
    const Inst *target = edit_def(editor, has_target ? inst->words[1] : 0);
    if (target > function && target < end && target->opcode != OpFunctionParameter) edit_remove(editor, inst);
  }
}

void export_symbols(Editor *editor) {
  link_symbols(editor, LinkageTypeExport);
  for (uint32_t at = editor->ends[IN_IMPORTS]; at < editor->ends[IN_MODES]; at++)
    if (editor->index->insts[at].opcode != OpMemoryModel) edit_remove(editor, &editor->index->insts[at]);
}
