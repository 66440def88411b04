/* Statements take the shapes that compilers give them, with their state in variables. Passes that run as mutations
 * turn those into phis. */
#include "grower.h"

static const Inst *label_of(const Inst *inst) {
  while (inst->opcode != OpLabel) inst--;
  return inst;
}

Grower grower_at(Editor *editor, const Inst *inst) {
  const Inst *function = edit_function_of(inst), *entry = function;
  while (entry->opcode != OpLabel) entry++;
  Grower grower = {editor, editor->random, edit_before(editor, inst), arena_new(editor->arena, Words)};
  grower.values = edit_values_at(editor, inst);
  grower.block = label_of(inst)->id;
  grower.return_type = function->type;
  grower.loop_style = next_random(editor->random);
  return grower;
}

static void put_first(Editor *editor, Words *code, Words first) {
  words_append(editor->arena, &first, code->items, code->count);
  *code = first;
}

void grow_finish(Grower *grower, const Inst *inst) {
  Editor *editor = grower->editor;
  const Inst *at = edit_function_of(inst);
  while (at->opcode != OpLabel) at++;
  put_first(editor, edit_before(editor, at + 1), *grower->locals);
  uint32_t old_block = label_of(inst)->id;
  for (; at->opcode != OpFunctionEnd; at++)
    for (uint32_t parent = 4; at->opcode == OpPhi && parent < at->word_count; parent += 2)
      if (at->words[parent] == old_block) edit_set_word(editor, at, parent, grower->block);
}

static void offer(Grower *grower, uint32_t value) { vec_push(grower->editor->arena, grower->values, value); }

static void begin_block(Grower *grower, uint32_t label) {
  grow_effect(grower, OpLabel, LIST(label));
  grower->block = label;
}

static void go_on_in(Grower *grower, uint32_t label) {
  grow_effect(grower, OpBranch, LIST(label));
  begin_block(grower, label);
}

/* ---- Variables ---- */

static uint32_t new_variable(Grower *grower, uint32_t type, uint32_t storage, uint32_t initializer) {
  Editor *editor = grower->editor;
  uint32_t pointer_type = edit_declare(editor, OpTypePointer, 0, LIST(storage, type));
  uint32_t operands[] = {storage, initializer};
  Words *to = storage == StorageClassFunction ? grower->locals : &editor->appended[IN_GLOBALS];
  uint32_t variable = edit_emit(editor, to, OpVariable, pointer_type, (Span){operands, initializer ? 2 : 1});
  if (storage != StorageClassFunction) edit_list_variables(editor, LIST(variable));
  return variable;
}

static uint32_t type_around(Grower *grower, uint32_t type) {
  Editor *editor = grower->editor;
  Words *globals = &editor->appended[IN_GLOBALS];
  if (one_in(grower->random, 3)) return edit_emit(editor, globals, OpTypeStruct, 0, LIST(grow_any_type(grower), type));
  return edit_emit(editor, globals, OpTypeArray, 0,
                   LIST(type, edit_uint(editor, ONE_OF(grower->random, 1, 2, 3, 8, 8))));
}

uint32_t grow_variable(Grower *grower, uint32_t value, uint32_t storage) {
  uint32_t type = edit_type_of(grower->editor, value), whole = type;
  for (uint32_t levels = ONE_OF(grower->random, 0, 0, 0, 1, 1, 2); levels; levels--) whole = type_around(grower, whole);
  uint32_t constant = whole != type || one_in(grower->random, 8) ? grow_constant(grower->editor, whole) : 0;
  bool is_initialized = constant && edit_def(grower->editor, constant)->opcode != OpUndef && one_in(grower->random, 2);
  uint32_t variable = new_variable(grower, whole, storage, is_initialized ? constant : 0);
  if (constant && !is_initialized) grow_effect(grower, OpStore, LIST(variable, constant));
  uint32_t pointer = grow_chain(grower, variable, type);
  grow_effect(grower, OpStore, LIST(pointer, value));
  offer(grower, variable);
  return pointer;
}

static bool is_writable(const Grower *grower, uint32_t pointer) {
  if (!grow_pointee(grower->editor, pointer)) return false;
  uint32_t storage = edit_def(grower->editor, edit_type_of(grower->editor, pointer))->words[2];
  return storage == StorageClassFunction || storage == StorageClassPrivate || storage == StorageClassOutput ||
         storage == StorageClassStorageBuffer || storage == StorageClassWorkgroup ||
         storage == StorageClassCrossWorkgroup;
}

static uint32_t any_place(Grower *grower) {
  for (uint32_t tries = one_in(grower->random, 3) ? 0 : 8; tries; tries--) {
    uint32_t value = grower->values.items[below(grower->random, grower->values.count)];
    if (is_writable(grower, value)) return grow_chain(grower, value, 0);
  }
  return grower->subject;
}

static void grow_assignment(Grower *grower) {
  Editor *editor = grower->editor;
  uint32_t place = any_place(grower), source = grow_pick(grower, edit_type_of(editor, place));
  if (source && one_in(grower->random, 12)) {
    grow_effect(grower, OpCopyMemory, LIST(place, source));
    return;
  }
  if (!one_in(grower->random, 4)) offer(grower, grow_load(grower, place));
  grow_effect(grower, OpStore, LIST(place, grow_value(grower, grow_pointee(editor, place), below(grower->random, 3))));
}

/* The copy takes other operands where there are some, so that it is now equal to its model and now not. */
static void repeat_model(Grower *grower) {
  Editor *editor = grower->editor;
  const Inst *model = grower->model;
  uint32_t first = model->type ? 3 : 1;
  Words operands = edit_words(editor, model, first);
  for (uint32_t i = 0; i < operands.count; i++) {
    if (index_kinds(editor->index, model)[first + i] != KindIdRef || !one_in(grower->random, 4)) continue;
    const Inst *old = edit_def(editor, operands.items[i]);
    uint32_t other = old->type && old->opcode != OpFunction ? grow_pick(grower, old->type) : 0;
    if (other) operands.items[i] = other;
  }
  if (!model->type) {
    grow_effect(grower, model->opcode, span_of(operands));
    return;
  }
  uint32_t copy = grow(grower, model->opcode, model->type, span_of(operands));
  if (model->type == grow_pointee(editor, grower->subject)) grow_effect(grower, OpStore, LIST(grower->subject, copy));
  if (edit_def(editor, model->type)->opcode != OpTypeVoid) offer(grower, copy);
}

/* ---- Control flow ---- */

static void grow_return(Grower *grower) {
  if (edit_def(grower->editor, grower->return_type)->opcode == OpTypeVoid) {
    grow_effect(grower, OpReturn, NONE);
  } else {
    grow_effect(grower, OpReturnValue, LIST(grow_value(grower, grower->return_type, 1)));
  }
}

/* Returns false if it left by a break, a continue or a return instead. */
static bool end_arm(Grower *grower, uint32_t next) {
  uint32_t target = ONE_OF(grower->random, next, next, next, grower->break_target, grower->continue_target);
  if (!one_in(grower->random, 10)) {
    grow_effect(grower, OpBranch, LIST(target ? target : next));
    return !target || target == next;
  }
  if (one_in(grower->random, 4)) {
    grow_effect(grower, edit_is_fragment_shader(grower->editor) ? OpKill : OpUnreachable, NONE);
  } else {
    grow_return(grower);
  }
  return false;
}

/* If the arm reaches the next block, a value and its parent are added to the operands of a phi. */
static void grow_arm(Grower *grower, uint32_t label, uint32_t next, Words *phi, uint32_t depth) {
  uint32_t known = grower->values.count;
  begin_block(grower, label);
  if (!one_in(grower->random, 6)) grow_statements(grower, depth);
  uint32_t value = phi ? grow_value(grower, grow_pointee(grower->editor, grower->subject), 1) : 0;
  if (end_arm(grower, next) && phi) words_append(grower->editor->arena, phi, LIST(value, grower->block).items, 2);
  grower->values.count = known;
}

static void grow_if(Grower *grower, uint32_t depth) {
  Editor *editor = grower->editor;
  uint32_t condition = grow_value(grower, grow_bool_type(grower), ONE_OF(grower->random, 0, 1, 1, 1, 2));
  uint32_t merge = edit_new_id(editor), then = edit_new_id(editor);
  uint32_t otherwise = one_in(grower->random, 2) ? merge : edit_new_id(editor);
  Words operands = {0}, *phi = otherwise != merge && one_in(grower->random, 2) ? &operands : NULL;
  offer(grower, condition);
  grow_effect(grower, OpSelectionMerge, LIST(merge, ONE_OF(grower->random, 0, 0, 0, 1, 2)));
  grow_effect(grower, OpBranchConditional, LIST(condition, then, otherwise));
  grow_arm(grower, then, merge, phi, depth);
  if (otherwise != merge) grow_arm(grower, otherwise, merge, phi, depth);
  begin_block(grower, merge);
  if (operands.count)
    grow_effect(grower, OpStore,
                LIST(grower->subject, grow(grower, OpPhi, grow_pointee(editor, grower->subject), span_of(operands))));
}

static void grow_switch(Grower *grower, uint32_t depth) {
  enum { MOST_ARMS = 3 };
  Editor *editor = grower->editor;
  uint32_t arms = 1 + below(grower->random, MOST_ARMS), labels[MOST_ARMS + 1], outer = grower->break_target;
  for (uint32_t i = 0; i <= arms; i++) labels[i] = edit_new_id(editor);
  uint32_t selector = grow_value(grower, edit_uint_type(editor), below(grower->random, 2));
  Words operands = {0};
  words_append(editor->arena, &operands, LIST(selector, labels[below(grower->random, arms + 1)]).items, 2);
  for (uint32_t i = 0, value = 0; i < arms; i++)
    for (uint32_t cases = ONE_OF(grower->random, 1, 1, 2); cases; cases--, value++)
      words_append(editor->arena, &operands, LIST(value, labels[i]).items, 2);
  grow_effect(grower, OpSelectionMerge, LIST(labels[arms], 0));
  grow_effect(grower, OpSwitch, span_of(operands));
  grower->break_target = labels[arms];
  for (uint32_t i = 0; i < arms; i++)
    grow_arm(grower, labels[i], labels[one_in(grower->random, 3) ? i + 1 : arms], NULL, depth);
  grower->break_target = outer;
  begin_block(grower, labels[arms]);
}

/* A counter that runs through a few small values, up or down. */
typedef struct Counting {
  uint32_t variable, start, limit, comparison, step_opcode, step;
} Counting;

static Counting begin_counting(Grower *grower, Random style) {
  Editor *editor = grower->editor;
  uint32_t type = edit_uint_type(editor), low = edit_uint(editor, ONE_OF(&style, 0, 0, 1));
  uint32_t high = edit_uint(editor, below(&style, 7)), step = ONE_OF(&style, 1, 1, 1, 2, 3);
  if (one_in(&style, 4))
    high = grow(grower, OpBitwiseAnd, type, LIST(grow_value(grower, type, 0), edit_uint(editor, 3)));
  Counting counting = {new_variable(grower, type, StorageClassFunction, 0),
                       low,
                       high,
                       ONE_OF(&style, OpULessThan, OpSLessThan, OpULessThanEqual, OpSLessThanEqual),
                       OpIAdd,
                       edit_uint(editor, step)};
  if (one_in(&style, 4))
    counting = (Counting){counting.variable, high, low, ONE_OF(&style, OpSGreaterThan, OpSGreaterThanEqual), OpISub,
                          counting.step};
  grow_effect(grower, OpStore, LIST(counting.variable, counting.start));
  return counting;
}

static void test_counter(Grower *grower, const Counting *counting, uint32_t stay, uint32_t leave) {
  uint32_t type = grow_bool_type(grower);
  uint32_t more =
      grow(grower, counting->comparison, type, LIST(grow_load(grower, counting->variable), counting->limit));
  if (one_in(grower->random, 6)) {
    grow_effect(grower, OpBranchConditional, LIST(grow(grower, OpLogicalNot, type, LIST(more)), leave, stay));
  } else {
    grow_effect(grower, OpBranchConditional, LIST(more, stay, leave));
  }
}

static void grow_loop(Grower *grower, uint32_t depth) {
  Editor *editor = grower->editor;
  /* Neighbours often count alike, for fusion. */
  if (one_in(grower->random, 2)) grower->loop_style = next_random(grower->random);
  Counting counting = begin_counting(grower, grower->loop_style);
  Grower outer = *grower;
  uint32_t header = edit_new_id(editor), body = edit_new_id(editor), latch = edit_new_id(editor);
  uint32_t merge = edit_new_id(editor);
  bool tests_first = grower->loop_style % 4;
  go_on_in(grower, header);
  grow_effect(grower, OpLoopMerge, LIST(merge, latch, ONE_OF(grower->random, 0, 0, 1, 1, 2)));
  if (tests_first) {
    go_on_in(grower, edit_new_id(editor));
    test_counter(grower, &counting, body, merge);
    begin_block(grower, body);
  } else {
    go_on_in(grower, body);
  }
  grower->break_target = merge;
  grower->continue_target = latch;
  uint32_t counter = grow_load(grower, counting.variable), type = edit_type_of(editor, counter);
  for (uint32_t weight = 0; weight < 3; weight++) offer(grower, counter);
  grow_statements(grower, depth);
  grower->values.count = outer.values.count;
  go_on_in(grower, latch);
  if (one_in(grower->random, 5)) grow_assignment(grower);
  uint32_t next = grow(grower, counting.step_opcode, type, LIST(grow_load(grower, counting.variable), counting.step));
  grow_effect(grower, OpStore, LIST(counting.variable, next));
  if (tests_first) grow_effect(grower, OpBranch, LIST(header));
  if (!tests_first) test_counter(grower, &counting, header, merge);
  begin_block(grower, merge);
  grower->values.count = outer.values.count;
  grower->break_target = outer.break_target;
  grower->continue_target = outer.continue_target;
  if (one_in(grower->random, 4)) offer(grower, grow_load(grower, counting.variable));
}

/* ---- Functions ---- */

/* It takes a pointer and a value, and sees the caller's globals. */
static uint32_t grow_function(Grower *caller, uint32_t pointer, uint32_t value, uint32_t result, uint32_t depth) {
  Editor *editor = caller->editor;
  Words head = {0}, code = {0};
  Grower grower = {editor, caller->random, &code, &head, .return_type = result, .loop_style = caller->loop_style};
  vec_each (uint32_t, known, caller->values)
    if (*known < editor->index->bound && !edit_is_code(editor, edit_def(editor, *known))) offer(&grower, *known);
  uint32_t signature = edit_declare(editor, OpTypeFunction, 0, LIST(result, pointer, value));
  uint32_t function = edit_emit(editor, &head, OpFunction, result, LIST(ONE_OF(caller->random, 0, 0, 1, 2), signature));
  grower.subject = edit_emit(editor, &head, OpFunctionParameter, pointer, NONE);
  offer(&grower, grower.subject);
  offer(&grower, edit_emit(editor, &head, OpFunctionParameter, value, NONE));
  grower.block = edit_emit(editor, &head, OpLabel, 0, NONE);
  grow_statements(&grower, depth);
  grow_return(&grower);
  grow_effect(&grower, OpFunctionEnd, NONE);
  words_append(editor->arena, &editor->appended[IN_FUNCTIONS], head.items, head.count);
  words_append(editor->arena, &editor->appended[IN_FUNCTIONS], code.items, code.count);
  return function;
}

static void grow_call(Grower *grower, uint32_t depth) {
  Editor *editor = grower->editor;
  uint32_t type = grow_pointee(editor, grower->subject), extra = grow_any_type(grower);
  uint32_t copy = new_variable(grower, type, StorageClassFunction, 0);
  uint32_t function = grow_function(grower, edit_type_of(editor, copy), extra, type, depth);
  for (uint32_t calls = ONE_OF(grower->random, 1, 1, 2); calls; calls--) {
    grow_effect(grower, OpStore, LIST(copy, grow_load(grower, grower->subject)));
    uint32_t result = grow(grower, OpFunctionCall, type, LIST(function, copy, grow_value(grower, extra, 0)));
    grow_effect(grower, OpStore, LIST(grower->subject, one_in(grower->random, 2) ? result : grow_load(grower, copy)));
    offer(grower, result);
  }
}

void grow_statements(Grower *grower, uint32_t depth) {
  for (uint32_t count = ONE_OF(grower->random, 1, 1, 2, 2, 3); count; count--) {
    switch (below(grower->random, depth ? 14 : 6)) {
      case 0: grow_variable(grower, grow_value(grower, grow_any_type(grower), 1), StorageClassFunction); break;
      case 1: grower->model ? repeat_model(grower) : grow_assignment(grower); break;
      case 6:
      case 7:
      case 8: grow_if(grower, depth - 1); break;
      case 9:
      case 10:
      case 11: grow_loop(grower, depth - 1); break;
      case 12: grow_switch(grower, depth - 1); break;
      case 13: grow_call(grower, depth - 1); break;
      default: grow_assignment(grower);
    }
  }
}
