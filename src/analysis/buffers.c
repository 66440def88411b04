#include "analysis/buffers.h"

#include "analysis/effects.h"
#include "analysis/memory.h"
#include "ir/attributes.h"

typedef struct BufferSurvey {
  bool is_done, writes_memory, hides_pointers;
} BufferSurvey;

static bool points_into_buffer(const Ir *ir, Ref value) {
  return ir_is_pointer_type(ir, ir_type(ir, value)) && (ir_storage_class(ir, value) == StorageClassStorageBuffer ||
                                                        ir_storage_class(ir, value) == StorageClassUniform);
}

/* An image may share its memory with a buffer, and an instruction that is not understood may write anything. */
static bool may_write_bound_memory(const Ir *ir, Ref inst) {
  Effects effects = effects_of(ir, inst);
  OperandForm form = (OperandForm)ir_row(ir, inst)->form;
  if (!(effects & OP_CHANGES_MEMORY) || form == FORM_CONTROL_BARRIER || form == FORM_MEMORY_BARRIER) return false;
  if (form == FORM_CALL) return !ir_function(ir, call_callee(ir, inst))->blocks.count;
  if (form != FORM_STORE && form != FORM_COPY && form != FORM_ATOMIC) return true;
  uint32_t storage_class = ir_storage_class(ir, access_pointer(ir, inst));
  return storage_class != StorageClassFunction && storage_class != StorageClassPrivate &&
         storage_class != StorageClassOutput && storage_class != StorageClassWorkgroup;
}

/* Before legalization a pointer may be passed on under the wrong storage class, so it is the uses that count. */
static bool passes_buffer_on(const Ir *ir, Ref inst) {
  bool is_traced = ir_is(ir, inst, OP_ACCESSES) || ir_row(ir, inst)->form == FORM_ATOMIC ||
                   (op_extends_pointer(ir_op(ir, inst)) && points_into_buffer(ir, inst));
  for (uint32_t i = is_traced; i < ir_arg_count(ir, inst); i++)
    if (points_into_buffer(ir, ir_arg(ir, inst, i))) return true;
  return false;
}

static BufferSurvey survey_buffer_accesses(const Ir *ir) {
  BufferSurvey survey = {.is_done = true};
  ir_each (ir, function, ir->functions) {
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      survey.writes_memory = survey.writes_memory || may_write_bound_memory(ir, inst);
      survey.hides_pointers = survey.hides_pointers || passes_buffer_on(ir, inst);
    }
  }
  return survey;
}

enum { BUFFER_SEEN = 1, BUFFER_NON_WRITABLE = 2, BUFFER_RESTRICT = 4 };

/* Front ends put a qualifier on the variable, or on each member of its block. Blocks may be shared and large. */
static uint32_t qualifiers_of_block(Ir *ir, Map *known, Ref block) {
  if (map_get(known, block)) return map_get(known, block);
  uint32_t count = ir_arg_count(ir, block), common = BUFFER_SEEN | BUFFER_NON_WRITABLE | BUFFER_RESTRICT;
  uint8_t *members = arena_zeroed_array(ir->scratch, uint8_t, count);
  ir_each_attribute (ir, each, block) {
    uint32_t member = (uint32_t)ir_attribute_member(ir, each);
    if (member >= count) continue;
    if (ir_attribute_decoration(ir, each) == DecorationNonWritable) members[member] |= BUFFER_NON_WRITABLE;
    if (ir_attribute_decoration(ir, each) == DecorationRestrict) members[member] |= BUFFER_RESTRICT;
  }
  for (uint32_t i = 0; i < count; i++) common &= members[i] | BUFFER_SEEN;
  map_put(ir->scratch, known, block, common);
  return common;
}

bool note_buffer_facts(Ir *ir) {
  BufferSurvey survey = {0};
  Map known = {0};
  bool has_facts = false;
  ir_each (ir, variable, ir->globals) {
    if (ir_op(ir, variable) != OpVariable || !points_into_buffer(ir, variable) || root_is_read_only(ir, variable) ||
        ir_has_flag(ir, variable, NODE_ALIASED | NODE_VOLATILE | NODE_COHERENT))
      continue;
    Ref block = ir_pointee(ir, variable);
    while (ir_is_array_type(ir, block)) block = array_type_element(ir, block);
    if (ir_op(ir, block) != OpTypeStruct || ir_has_flag(ir, block, NODE_VOLATILE | NODE_COHERENT)) continue;
    uint32_t qualifiers = qualifiers_of_block(ir, &known, block);
    bool is_non_writable = qualifiers & BUFFER_NON_WRITABLE || ir_has_decoration(ir, variable, DecorationNonWritable);
    bool is_restrict = qualifiers & BUFFER_RESTRICT || ir_has_decoration(ir, variable, DecorationRestrict);
    if ((!is_non_writable && !is_restrict) || ir_has_capability(ir, CapabilityLinkage)) continue;
    if (!survey.is_done) survey = survey_buffer_accesses(ir);
    if (is_non_writable && (is_restrict || !survey.writes_memory)) ir_node(ir, variable)->flags |= NODE_READ_ONLY;
    if (is_restrict && !survey.hides_pointers) ir_node(ir, variable)->flags |= NODE_UNALIASED;
    has_facts |= ir_has_flag(ir, variable, NODE_READ_ONLY | NODE_UNALIASED);
  }
  return has_facts;
}

void forget_buffer_facts(Ir *ir) {
  ir_each (ir, global, ir->globals) ir_node(ir, global)->flags &= ~(uint32_t)(NODE_READ_ONLY | NODE_UNALIASED);
}
