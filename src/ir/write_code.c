/* Writes a function, and puts its debug information back among the instructions. */
#include "ir/cfg.h"
#include "ir/debug.h"
#include "ir/edit.h"
#include "ir/shields.h"
#include "ir/types.h"
#include "ir/writer.h"

typedef struct CodeWriter {
  Writer *writer;
  Ir *ir;
  Function *function;
  Ref block;
  Place place;      /* in force */
  uint32_t settled; /* the number of that place, if the whole of it was written */
  Words records;    /* due before the next ordinary instruction */
  Map waiting;      /* from an instruction of this block to a record that follows it, and from record to record */
  Map latest;       /* from a variable's instance to its last record so far */
  Map local_copies; /* from a block and an OpSampledImage of another block to the copy there */
} CodeWriter;

static void write_debug(CodeWriter *code, Ref model, uint32_t number, Span args) {
  Ir *ir = code->ir;
  uint32_t words[] = {ir_arg(ir, model, 0), 0, 0, 0};
  for (uint32_t i = 0; i < args.count; i++) words[1 + i] = args.items[i];
  words[1 + args.count] = number;
  Node node = {.op = OpExtInst,
               .arg_count = (uint16_t)(1 + args.count),
               .literal_count = 1,
               .words = words,
               .type = ir_void_type(ir)};
  encode_node(code->writer, SECTION_CODE, &node, code->writer->bound++, 0);
}

static void write_place(CodeWriter *code, uint32_t number) {
  if (number == code->settled) return;
  Ir *ir = code->ir;
  Place wanted = ir->places.items[number], *current = &code->place;
  if (wanted.scope != current->scope || wanted.inlined_at != current->inlined_at) {
    Ref args[] = {wanted.scope, wanted.inlined_at};
    write_debug(code, wanted.scope ? wanted.scope : current->scope,
                wanted.scope ? ShaderDebugScope : ShaderDebugNoScope,
                (Span){args, (wanted.scope != 0) + (wanted.inlined_at != 0)});
  }
  if (!span_equal(ir_args(ir, wanted.debug_line), ir_args(ir, current->debug_line))) {
    if (wanted.debug_line) {
      encode_node(code->writer, SECTION_CODE, ir_node(ir, wanted.debug_line), code->writer->bound++, 0);
    } else {
      write_debug(code, current->debug_line, ShaderDebugNoLine, NONE);
    }
  }
  write_line(code->writer, SECTION_CODE, &current->line, wanted.line);
  *current = wanted;
  code->settled = number;
}

static bool is_defined_here(const CodeWriter *code, Ref value) {
  const Ir *ir = code->ir;
  Ref parent = ir_parent(ir, value);
  if (!value || ir_is_dead(ir, value)) return false;
  if (!parent && ir_is_extended(ir, value)) return writer_has(code->writer, value, STATE_WRITTEN);
  if (!ir_is_in_block(ir, value)) return !parent || parent == code->function->ref;
  /* An OpSampledImage may be named only by the image instructions of its block. */
  return ir_op(ir, value) != OpSampledImage && writer_has(code->writer, value, STATE_WRITTEN) &&
         ir_parent(ir, parent) == code->function->ref &&
         (parent == code->block || ir_dominates(ir, parent, code->block));
}

/* The expression that reads through a pointer first. */
static Ref dereferencing(Ir *ir, Ref record) {
  enum { DEREF = 0 };
  Ref operation = ir_set_of(ir, record) == SET_SHADER_DEBUG
                      ? ir_debug_global(ir, record, ShaderDebugOperation, LIST(ir_uint(ir, DEREF)), NONE)
                      : ir_debug_global(ir, record, ShaderDebugOperation, NONE, LIST(DEREF));
  Words operations = {0};
  Span rest = span_from(ir_args(ir, ir_arg(ir, record, RECORD_EXPRESSION)), 1);
  vec_push(ir->arena, operations, operation);
  words_append(ir->arena, &operations, rest.items, rest.count);
  return ir_debug_global(ir, record, ShaderDebugExpression, span_of(operations), NONE);
}

static Ref optimized_out(Ir *ir, Ref value) {
  Ref type = ir_type(ir, value);
  bool is_usable = type && !ir_is_dead(ir, type) && ir_type_allows_constant(ir, type) && ir_op(ir, type) != OpTypeVoid;
  return is_usable ? ir_undef(ir, type) : ir_lost_name(ir);
}

static uint64_t instance_key(const Ir *ir, Ref record) {
  Span indexes = span_from(ir_args(ir, record), RECORD_INDEXES);
  return hash_words(map_key(ir_arg(ir, record, RECORD_VARIABLE), ir_place(ir, record).inlined_at), indexes.items,
                    indexes.count);
}

static void write_record(CodeWriter *code, Ref record) {
  Ir *ir = code->ir;
  Ref value = ir_arg(ir, record, RECORD_VALUE);
  bool is_declare = ir_literal(ir, record, 0) == ShaderDebugDeclare;
  if (map_get(&code->latest, instance_key(ir, record)) != record && !is_declare) return;
  if (!is_defined_here(code, value)) {
    if (ir_parent(ir, value) == code->block && !ir_is_dead(ir, value) &&
        !writer_has(code->writer, value, STATE_WRITTEN)) {
      Ref earlier = map_get(&code->waiting, value);
      if (earlier) map_put(code->writer->arena, &code->waiting, record, earlier);
      map_put(code->writer->arena, &code->waiting, value, record);
      return;
    }
    if (is_declare) return;
    record = ir_derive_record(ir, record, ShaderDebugValue, optimized_out(ir, value), NONE);
  } else if (is_declare) {
    uint32_t op = ir_op(ir, value);
    bool is_object = op == OpVariable || op == OpUntypedVariableKHR || op == OpFunctionParameter;
    if (!is_object || (ir_arg_count(ir, record) > RECORD_INDEXES && ir_set_of(ir, record) != SET_SHADER_DEBUG)) {
      record = ir_derive_record(ir, record, ShaderDebugValue, value, NONE);
      if (ir_is_pointer_type(ir, ir_type(ir, value)))
        ir_set_arg(ir, record, RECORD_EXPRESSION, dereferencing(ir, record));
    }
  }
  /* A record needs its scope, but a line of its own would only add a step that does nothing. */
  Place place = ir_place(ir, record);
  if (place.scope != code->place.scope || place.inlined_at != code->place.inlined_at)
    write_place(code, ir_node(ir, record)->place);
  write_node(code->writer, SECTION_CODE, record);
}

/* Of the values that a variable takes between two instructions, only the last can be seen. */
static void collect_records(CodeWriter *code, Ref inst) {
  Ir *ir = code->ir;
  ir_each_record (ir, record, inst) {
    if (ir_is_dead(ir, record)) continue;
    vec_push(code->writer->arena, code->records, record);
    map_put(code->writer->arena, &code->latest, instance_key(ir, record), record);
  }
}

static void copy_sampled_images(CodeWriter *code, Ref inst) {
  Ir *ir = code->ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (ir_op(ir, arg) != OpSampledImage || ir_parent(ir, arg) == code->block) continue;
    Ref copy = map_get(&code->local_copies, map_key(code->block, arg));
    if (!copy) {
      Cursor cursor = ir_before(ir, inst);
      ir_insert(&cursor, copy = ir_clone(ir, arg));
      map_put(code->writer->arena, &code->local_copies, map_key(code->block, arg), copy);
      write_node(code->writer, SECTION_CODE, copy);
    }
    ir_set_arg(ir, inst, i, copy);
  }
}

/* What a non-semantic instruction holds weakly may be gone, or out of its reach. */
static void forget_lost_operands(CodeWriter *code, Ref inst) {
  Ir *ir = code->ir;
  if (!set_is_non_semantic(ir_set_of(ir, inst))) return;
  for (uint32_t i = 1; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    bool is_lost = writer_has(code->writer, arg, STATE_WRITTEN)
                       ? ir_is_in_block(ir, arg) && ir_op(ir, arg) != OpSampledImage && !is_defined_here(code, arg)
                       : ir_is_gone(ir, arg) || (ir_op(ir, arg) == OpLabel && ir_op(ir, inst) == OpExtInst);
    if (is_lost) ir_set_arg(ir, inst, i, optimized_out(ir, arg));
  }
}

static void shield_operands(CodeWriter *code, Ref inst) {
  Ir *ir = code->ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    if (!needs_shield(ir, inst, i)) continue;
    Cursor cursor = ir_before(ir, inst);
    Ref operand = ir_arg(ir, inst, i), copy = ir_emit(&cursor, OpCopyObject, ir_type(ir, operand), LIST(operand), NONE);
    write_node(code->writer, SECTION_CODE, copy);
    ir_set_arg(ir, inst, i, copy);
  }
}

/* Code that never runs may use any value that came before it in the input, and blocks are written in another order. */
static void forget_later_values(CodeWriter *code, Ref inst) {
  Ir *ir = code->ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (!ir_is_in_block(ir, arg) || writer_has(code->writer, arg, STATE_WRITTEN)) continue;
    bool is_void = ir_op(ir, ir_type(ir, arg)) == OpTypeVoid; /* one non-semantic instruction names another */
    ir_set_arg(ir, inst, i, is_void ? optimized_out(ir, arg) : ir_undef(ir, ir_type(ir, arg)));
  }
}

static void write_merge(CodeWriter *code, const Block *block) {
  Writer *writer = code->writer;
  Words words = {0};
  vec_push(writer->arena, words, writer_id(writer, block->merge));
  if (block->continue_target) vec_push(writer->arena, words, writer_id(writer, block->continue_target));
  words_append(writer->arena, &words, block->control.items, block->control.count);
  if (!block->control.count) vec_push(writer->arena, words, 0);
  write_words(writer, SECTION_CODE, block->continue_target ? OpLoopMerge : OpSelectionMerge, span_of(words));
}

static void write_block(CodeWriter *code, Ref definition) {
  Ir *ir = code->ir;
  const Block *block = ir_block(ir, code->block);
  write_words(code->writer, SECTION_CODE, OpLabel, LIST(writer_id(code->writer, code->block)));
  writer_note_written(code->writer, code->block);
  ir_each_inst (ir, inst, code->block) {
    const Node *node = ir_node(ir, inst);
    if (node->records) collect_records(code, inst);
    if (node->op == OpPhi || node->op == OpVariable || node->op == OpUntypedVariableKHR) {
      /* Only OpLine may come between these. */
      if (ir_place(ir, inst).line) write_line(code->writer, SECTION_CODE, &code->place.line, ir_place(ir, inst).line);
      code->settled = code->place.line ? UINT32_MAX : code->settled;
    } else {
      if (definition) {
        write_place(code, ir_node(ir, definition)->place);
        write_node(code->writer, SECTION_CODE, definition);
        definition = 0;
      }
      for (uint32_t i = 0; i < code->records.count; i++) write_record(code, code->records.items[i]);
      code->records.count = 0;
      write_place(code, node->place);
      if (UNLIKELY(ir_is_extended(ir, inst))) forget_lost_operands(code, inst);
      if (UNLIKELY(!block->reachable)) forget_later_values(code, inst);
      if (may_need_shield(ir, node)) shield_operands(code, inst);
      if (ir->has_sampled_images) copy_sampled_images(code, inst);
      if (!node->next && block->merge) write_merge(code, block);
    }
    write_node(code->writer, SECTION_CODE, inst);
    for (Ref record = map_get(&code->waiting, inst); record; record = map_get(&code->waiting, record))
      vec_push(code->writer->arena, code->records, record);
  }
  code->place = (Place){0};
  code->settled = 0;
}

void write_function(Writer *writer, Function *function) {
  Ir *ir = writer->ir;
  CodeWriter code = {.writer = writer, .ir = ir, .function = function};
  require_cfg(ir, function);
  write_line(writer, SECTION_CODE, &code.place.line, ir_place(ir, function->ref).line);
  if (code.place.line) code.settled = UINT32_MAX;
  uint32_t type = writer_use(writer, ir_type(ir, function->ref)), id = writer_id(writer, function->ref);
  write_words(writer, SECTION_CODE, OpFunction,
              LIST(type, id, function->control, writer_use(writer, function->signature)));
  writer_note_written(writer, function->ref);
  vec_each (Ref, parameter, function->parameters) write_node(writer, SECTION_CODE, *parameter);
  vec_each (Ref, block, function->blocks) {
    code.block = *block;
    write_block(&code, *block == ir_entry_block(function) ? function->definition : 0);
  }
  write_words(writer, SECTION_CODE, OpFunctionEnd, NONE);
  write_line(writer, SECTION_CODE, &code.place.line, 0);
}
