#include "prepare/template.h"

#include "base/bits.h"
#include "binary/renumber.h"
#include "eval/lanes.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/implications.h"
#include "ir/module.h"
#include "ir/types.h"
#include "opt/fold.h"

/* Instruction N of the index is the node N + 1. */
typedef struct Framer {
  Ir *ir;
  const Index *index;
  uint64_t *is_code, *is_left_out;
} Framer;

static Ref node_of_id(const Framer *framer, uint32_t id) { return index_place(framer->index, id); }

/* A variant interns these anew as its code needs them. They nest three deep at most. */
static bool is_plain_constant(const Ir *ir, Ref ref) {
  uint32_t scalar = ir_op(ir, ir_scalar_type(ir, ir_type(ir, ref)));
  return ir_is_constant(ir, ref) && ir_has_flag(ir, ref, NODE_INTERNED) && !ir_node(ir, ref)->attributes &&
         (scalar == OpTypeInt || scalar == OpTypeFloat || scalar == OpTypeBool);
}

static void find_code(Framer *framer) {
  const Index *index = framer->index;
  bool in_function = false;
  for (Ref ref = 1; ref <= index->inst_count; ref++) {
    uint32_t op = index->insts[ref - 1].opcode;
    in_function &= op != OpFunctionEnd;
    if (in_function && op != OpFunctionParameter) bits_add(framer->is_code, ref);
    in_function |= op == OpFunction;
  }
  for (Ref ref = 1; ref <= index->inst_count; ref++) {
    const Inst *inst = &index->insts[ref - 1];
    bool has_target = inst->opcode == OpName || inst->opcode == OpDecorate || inst->opcode == OpDecorateId ||
                      inst->opcode == OpDecorateString;
    if (bits_has(framer->is_code, has_target ? node_of_id(framer, inst->words[1]) : ref) ||
        is_plain_constant(framer->ir, ref))
      bits_add(framer->is_left_out, ref);
  }
}

/* Returns false if the instruction names code. */
static bool keep_operands_in_frame(Framer *framer, const Inst *inst) {
  const uint8_t *kinds = index_kinds(framer->index, inst);
  for (uint32_t at = 1; at < inst->word_count; at++) {
    if (!kind_is_use(kinds[at])) continue;
    Ref used = node_of_id(framer, inst->words[at]);
    if (bits_has(framer->is_code, used)) return false;
    bits_remove(framer->is_left_out, used);
  }
  return true;
}

/* The second walk takes in the parts of the constants that the first did, which come before them. */
static bool choose_frame(Framer *framer) {
  for (int walk = 0; walk < 2; walk++)
    for (Ref ref = framer->index->inst_count; ref; ref--)
      if (!bits_has(framer->is_left_out, ref) && !keep_operands_in_frame(framer, &framer->index->insts[ref - 1]))
        return false;
  return true;
}

static void write_frame(const Framer *framer, Template *made) {
  Ir *ir = framer->ir;
  const Index *index = framer->index;
  Words frame = {0};
  words_append(ir->arena, &frame, index->words, HEADER_WORDS);
  made->in_frame = arena_zeroed_array(ir->arena, Ref, ir->node_count);
  for (Ref ref = 1, count = 0; ref <= index->inst_count; ref++) {
    if (bits_has(framer->is_left_out, ref)) continue;
    words_append(ir->arena, &frame, index->insts[ref - 1].words, index->insts[ref - 1].word_count);
    made->in_frame[ref] = ++count;
  }
  renumber_ids(ir->job, frame.items, frame.count);
  made->frame = span_of(frame);
}

/* A variant copies instructions in their order, and learns of a block only from a branch to it. */
static bool can_copy_in_order(const Ir *ir, const Template *made) {
  ir_each (ir, global, ir->globals)
    if (!made->in_frame[global] && !ir_has_flag(ir, global, NODE_INTERNED)) return false;
  ir_each (ir, function, ir->functions) {
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      if (ir_op(ir, inst) == OpExtInstWithForwardRefsKHR) return false;
      for (uint32_t i = 0; ir_is_extended(ir, inst) && i < ir_arg_count(ir, inst); i++)
        if (ir_op(ir, ir_arg(ir, inst, i)) == OpLabel) return false;
    }
  }
  return true;
}

static void find_roots(Ir *ir, Template *made) {
  ir_each (ir, entry_point, ir->entry_points) vec_push(ir->arena, made->roots, entry_point_function(ir, entry_point));
  ir_each (ir, function, ir->functions)
    if (ir_has_hidden_use(ir, function)) vec_push(ir->arena, made->roots, function);
  ir_each (ir, global, ir->globals)
    for (uint32_t i = 0; !set_is_debug_info(ir_set_of(ir, global)) && i < ir_arg_count(ir, global); i++)
      if (ir_op(ir, ir_arg(ir, global, i)) == OpFunction) vec_push(ir->arena, made->roots, ir_arg(ir, global, i));
}

static uint8_t small_scalar_width(const Ir *ir, Ref type) {
  if (ir_op(ir, type) == OpTypeBool) return 1;
  return ir_op(ir, type) == OpTypeInt && number_type_width(ir, type) <= 32 ? (uint8_t)number_type_width(ir, type) : 0;
}

/* A value comes after its operands, since a phi is never one of these. */
static void find_settled(Ir *ir, Template *made) {
  uint8_t *widths = made->settled_widths = arena_zeroed_array(ir->arena, uint8_t, ir->node_count);
  ir_each (ir, global, ir->globals) widths[global] = small_scalar_width(ir, ir_type(ir, global));
  ir_each (ir, function, ir->functions) {
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      bool is_settled = eval_lane_function(ir_op(ir, inst)) == eval_integer_lane && has_plain_arithmetic(ir, inst);
      for (uint32_t i = 0; is_settled && i < ir_arg_count(ir, inst); i++) is_settled = widths[ir_arg(ir, inst, i)];
      if (is_settled) widths[inst] = small_scalar_width(ir, ir_type(ir, inst));
    }
  }
}

static const Template *make_from_index(Job *job, const Index *index) {
  if (ir_cannot_read(index)) return NULL;
  Ir *ir = ir_create(job, index->inst_count / 2 + 1); /* it will not grow */
  ir_read(ir, index);
  Template *made = arena_new(ir->arena, Template);
  Framer framer = {ir, index, bits_new(ir->scratch, index->inst_count + 1),
                   bits_new(ir->scratch, index->inst_count + 1)};
  find_code(&framer);
  bool is_usable = ir_is_structured(ir) && choose_frame(&framer);
  if (is_usable) write_frame(&framer, made);
  if (!is_usable || !can_copy_in_order(ir, made)) {
    arena_clear(ir->arena);
    return NULL;
  }
  for (Ref ref = 1; ref < ir->node_count; ref++) ir_args(ir, ref); /* follows the reader's replacements for good */
  ir_each (ir, function, ir->functions) require_cfg(ir, ir_function(ir, function));
  find_roots(ir, made);
  find_settled(ir, made);
  made->code = ir;
  return made;
}

const Template *make_template(Job *job, Span words) {
  Arena *arena = job_new_arena(job);
  ArenaMark mark = arena_mark(&job->scratch);
  const Template *made = make_from_index(job, index_read(job, arena, words.items, words.count, 0));
  arena_rewind(&job->scratch, mark);
  arena_clear(arena);
  return made;
}
