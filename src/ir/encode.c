/* Turns one node back into words: the grammar says how its args and literals interleave. */
#include "binary/index.h"
#include "ir/edit.h"
#include "ir/writer.h"

typedef struct Encoder {
  const Ir *ir;
  const Node *node;
  const uint32_t *ids, *ids_end, *literals, *literals_end;
  uint32_t *out;
} Encoder;

static void put_id(Encoder *encoder) {
  if (encoder->ids < encoder->ids_end) *encoder->out++ = *encoder->ids++;
}

static uint32_t put_literal(Encoder *encoder) {
  return encoder->literals < encoder->literals_end ? *encoder->out++ = *encoder->literals++ : 0;
}

static void put_operands(Encoder *encoder, const GrammarEntry *entry);

static void put_operand(Encoder *encoder, uint32_t kind) {
  const Node *node = encoder->node;
  if (kind_is_id(kind) || kind == KindPairIdRefIdRef) {
    put_id(encoder);
  } else if (kind_is_mask(kind)) {
    for (uint32_t bits = put_literal(encoder); bits; bits &= bits - 1)
      put_operands(encoder, grammar_find(kind, bits & -bits));
  } else if (kind_is_enum(kind)) {
    put_operands(encoder, grammar_find(kind, put_literal(encoder)));
  } else if (kind == KindLiteralString) {
    for (uint32_t word = UINT32_MAX; word >> 24 && word << 8 >> 24 && word << 16 >> 24 && word << 24;)
      word = put_literal(encoder);
  } else if (kind == KindLiteralExtInstInteger) {
    uint32_t set = ir_node(encoder->ir, node->words[0])->set;
    put_operands(encoder, grammar_find(grammar_set_table((ExtSet)set), put_literal(encoder)));
  } else if (kind == KindLiteralSpecConstantOpInteger) {
    put_operands(encoder, grammar_opcode(put_literal(encoder)));
  } else if (kind == KindPairLiteralIntegerIdRef) {
    for (uint32_t i = MAX(node->literal_count / MAX(node->arg_count - 2, 1), 1); i; i--) put_literal(encoder);
    put_id(encoder);
  } else {
    put_literal(encoder);
  }
}

static void put_operands(Encoder *encoder, const GrammarEntry *entry) {
  for (uint32_t i = 0; entry && i < entry->operand_count; i++) {
    OperandSpec spec = entry_operands(entry)[i];
    if (spec.kind == KindIdResult || spec.kind == KindIdResultType) continue;
    for (const uint32_t *before = NULL; encoder->out != before;) {
      before = encoder->out;
      put_operand(encoder, spec.kind);
      if (spec.quantifier != OPERAND_MANY) break;
    }
  }
}

/* The words hold the ids; this mixes the literals in among them. */
static void interleave(Writer *writer, const Node *node, uint32_t *words, uint32_t id_count) {
  uint32_t few[16];
  uint32_t *ids = id_count <= COUNT_OF(few) ? few : arena_array(writer->arena, uint32_t, id_count);
  for (uint32_t i = 0; i < id_count; i++) ids[i] = words[i];
  Span literals = node_literals(node);
  Encoder encoder = {writer->ir, node, ids, ids + id_count, literals.items, literals.items + literals.count, words};
  put_operands(&encoder, grammar_opcode(node->op));
  while (encoder.literals < encoder.literals_end) put_literal(&encoder);
  while (encoder.ids < encoder.ids_end) put_id(&encoder);
}

static bool literals_come_last(const Node *node) {
  switch (node->op) {
    case OpCompositeExtract:
    case OpCompositeInsert:
    case OpVectorShuffle:
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeImage:
    case OpLine: return true;
    default: return !node->arg_count;
  }
}

static inline uint32_t *open_instruction(Writer *writer, Section section, uint32_t opcode, uint64_t count) {
  if (count > MAX_INSTRUCTION_WORDS)
    job_fail(writer->ir->job, SPRY_ERROR_LIMIT, "an %s would pass the limit of %u words", opcode_name(opcode),
             MAX_INSTRUCTION_WORDS);
  Words *out = &writer->sections[section];
  vec_reserve(writer->arena, *out, count);
  uint32_t *words = out->items + out->count;
  out->count += (uint32_t)count;
  *words = (uint32_t)count << 16 | opcode;
  return words + 1;
}

void write_words(Writer *writer, Section section, uint32_t opcode, Span words) {
  uint32_t *out = open_instruction(writer, section, opcode, (uint64_t)words.count + 1);
  for (uint32_t i = 0; i < words.count; i++) out[i] = words.items[i];
}

uint32_t writer_choose_id(Writer *writer, Ref ref) {
  uint32_t chosen = mark_of(writer->states, ref) >> STATE_BITS;
  if (!chosen) writer_set(writer, ref, (chosen = ++writer->bound - writer->ir->bound) << STATE_BITS);
  return writer->ir->bound + chosen - 1;
}

uint32_t writer_use(Writer *writer, Ref ref) {
  const Node *node = ir_node(writer->ir, ref);
  if (!node->id && !node->parent && !writer_has(writer, ref, STATE_WRITTEN | STATE_OPEN | STATE_DECLARED))
    write_global(writer, ref);
  return writer_id(writer, ref);
}

/* An operand that is written on demand goes to a section of its own kind, so its user's words stay where they are;
 * write_global has seen to the operands of a global beforehand. */
static inline uint32_t operand_id(Writer *writer, const Ir *ir, Section section, Ref ref) {
  uint32_t id = ir_node(ir, ref)->id;
  if (UNLIKELY(!id)) return section == SECTION_GLOBALS ? writer_choose_id(writer, ref) : writer_use(writer, ref);
  return id;
}

static ALWAYS_INLINE void encode(Writer *writer, Section section, const Node *node, uint32_t result_id, Ref target) {
  Ir *ir = writer->ir;
  bool is_glsl = node->op >= OP_GLSL;
  uint32_t arg_count = node->arg_count, literal_count = node->literal_count, id_count = arg_count + (target != 0);
  uint32_t count = 1 + (node->type != 0) + (result_id != 0) + 2 * is_glsl + id_count + literal_count;
  uint32_t *out = open_instruction(writer, section, is_glsl ? OpExtInst : node->op, count);
  if (node->type) *out++ = operand_id(writer, ir, section, node->type);
  if (result_id) *out++ = result_id;
  if (is_glsl) {
    Ref import = ir->imports[SET_GLSL];
    *out++ = writer_use(writer, import && !ir_is_dead(ir, import) ? import : ir_import(ir, "GLSL.std.450"));
    *out++ = node->op - OP_GLSL;
  }
  uint32_t *operands = out;
  if (target) *out++ = writer_id(writer, target);
  for (uint32_t i = 0; i < arg_count; i++) *out++ = operand_id(writer, ir, section, node_arg(ir, node, i));
  if (!literal_count) return;
  if (node->op == OpTypePointer && id_count + literal_count == 2) {
    operands[1] = operands[0];
    operands[0] = node->words[arg_count];
  } else if (literals_come_last(node)) {
    memcpy(out, node->words + arg_count, literal_count * sizeof *out);
  } else {
    interleave(writer, node, operands, id_count);
  }
}

void encode_node(Writer *writer, Section section, const Node *node, uint32_t result_id, Ref target) {
  encode(writer, section, node, result_id, target);
}

void write_attribute(Writer *writer, const Node *node, Ref target, uint32_t target_id) {
  if (!node->arg_count) {
    Section section = node->op == OpName || node->op == OpMemberName ? SECTION_NAMES : SECTION_DECORATIONS;
    uint32_t *out = open_instruction(writer, section, node->op, node->literal_count + 2u);
    *out = target_id;
    memcpy(out + 1, node->words, node->literal_count * sizeof *out);
  } else if (!ir_is_dead(writer->ir, node_arg(writer->ir, node, 0))) {
    encode_node(writer, SECTION_DECORATIONS, node, 0, target);
  }
}

static inline void note_written(Writer *writer, Node *node, Ref ref) {
  add_mark(writer->states, ref, STATE_WRITTEN);
  if (node->attributes || node->flags & NODE_DECORATION_FLAGS) vec_push(writer->arena, writer->with_attributes, ref);
}

void writer_note_written(Writer *writer, Ref ref) { note_written(writer, ir_node(writer->ir, ref), ref); }

/* Seen from the code, a global comes earlier even if it is still to be written on demand. */
static bool refers_forward(const Writer *writer, Section section, const Node *node) {
  const Ir *ir = writer->ir;
  for (uint32_t i = 1; i < node->arg_count; i++) {
    Ref arg = node_arg(ir, node, i);
    if (!writer_has(writer, arg, STATE_WRITTEN) &&
        (section != SECTION_CODE || ir_parent(ir, arg) || ir_op(ir, arg) == OpFunction ||
         ir_has_flag(ir, arg, NODE_TRAILING)))
      return true;
  }
  return false;
}

void write_node(Writer *writer, Section section, Ref ref) {
  Node *node = ir_node(writer->ir, ref);
  bool has_result = node->type || node->flags & NODE_TYPE ||
                    (node->op != OpStore && grammar_opcode(node->op)->flags & ENTRY_HAS_RESULT);
  uint32_t id = !has_result ? 0 : node->id ? node->id : writer_choose_id(writer, ref);
  if (UNLIKELY(node->op == OpExtInstWithForwardRefsKHR) && !refers_forward(writer, section, node)) {
    Node plain = *node;
    plain.op = OpExtInst;
    encode_node(writer, section, &plain, id, 0);
  } else {
    encode(writer, section, node, id, 0);
  }
  if (has_result) note_written(writer, node, ref);
}

void write_new_line(Writer *writer, Section section, Ref *current, Ref wanted) {
  const Ir *ir = writer->ir;
  if (!wanted) {
    write_words(writer, section, OpNoLine, NONE);
  } else if (ir_arg(ir, *current, 0) != ir_arg(ir, wanted, 0) ||
             !span_equal(ir_literals(ir, *current), ir_literals(ir, wanted))) {
    encode_node(writer, section, ir_node(ir, wanted), 0, 0);
  }
  *current = wanted;
}
