/* Writes a module: its sections, and its globals in an order in which each follows what it uses. */
#include "binary/renumber.h"
#include "ir/attributes.h"
#include "ir/debug.h"
#include "ir/edit.h"
#include "ir/module.h"
#include "ir/operations.h"
#include "ir/types.h"
#include "ir/writer.h"

static Section section_of(const Node *node) {
  switch (node->op) {
    case OpExtInstImport: return SECTION_IMPORTS;
    case OpSamplerImageAddressingModeNV: return SECTION_MEMORY_MODEL;
    case OpString:
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension: return SECTION_SOURCES;
    case OpModuleProcessed: return SECTION_PROCESSES;
    default: return SECTION_GLOBALS;
  }
}

/* Debug information about a variable or function that is gone names DebugInfoNone instead. */
static void forget_dead_operands(Ir *ir, Ref ref) {
  for (uint32_t i = EXTENDED_OPERANDS; i < ir_arg_count(ir, ref); i++) {
    Ref arg = ir_arg(ir, ref, i);
    if (ir_is_dead(ir, arg) || ir_parent(ir, arg))
      ir_set_arg(ir, ref, i, ir_debug_global(ir, ref, ShaderDebugInfoNone, NONE, NONE));
  }
}

static void forget_later_operands(Ir *ir, Ref ref) {
  for (uint32_t i = EXTENDED_OPERANDS; i < ir_arg_count(ir, ref); i++)
    if (ir_is_gone(ir, ir_arg(ir, ref, i))) ir_set_arg(ir, ref, i, ir_lost_name(ir));
}

static void declare_pointer(Writer *writer, Ref pointer) {
  if (writer_has(writer, pointer, STATE_DECLARED | STATE_WRITTEN)) return;
  writer_set(writer, pointer, STATE_DECLARED);
  vec_push(writer->arena, writer->late_pointers, pointer);
  write_words(writer, SECTION_GLOBALS, OpTypeForwardPointer,
              LIST(writer_id(writer, pointer), pointer_type_storage_class(writer->ir, pointer)));
}

/* Those that stood right before the global in the input keep their place. Any other comes before its first use. */
static void declare_pointers_before(Writer *writer, Ref global) {
  const Ir *ir = writer->ir;
  Ref first = global;
  while (ir_op(ir, first - 1) == OpTypeForwardPointer) first--;
  for (; first < global; first++) {
    Ref pointer = unary_operand(ir, first);
    if (ir_has_flag(ir, pointer, NODE_FORWARD_DECLARED) && !ir_is_dead(ir, pointer)) declare_pointer(writer, pointer);
  }
}

/* Whether the operand has to be written before its user can be. */
static bool must_wait_for(Writer *writer, Ref user, Ref operand) {
  const Ir *ir = writer->ir;
  const Node *node = ir_node(ir, operand);
  if (!operand || writer_has(writer, operand, STATE_WRITTEN) || node->parent || node->op == OpFunction) return false;
  if (node->flags & NODE_FORWARD_DECLARED && opcode_is_type(ir_op(ir, user))) {
    declare_pointer(writer, operand);
    return false;
  }
  /* Debug information may have cycles, and keeps the order that it came in. */
  if (ir_is_extended(ir, user) && ir_is_extended(ir, operand) && !(node->flags & NODE_INTERNED) && operand > user &&
      node->arg_count > EXTENDED_OPERANDS)
    return false;
  return !writer_has(writer, operand, STATE_OPEN) && !(node->flags & (NODE_DEAD | NODE_TRAILING));
}

static bool has_attribute_operands(const Ir *ir, const Node *node) {
  return ir->has_attribute_args && node->flags & NODE_DECORATED;
}

/* A constant that a decoration names must come before the decoration's target. 0 if all of them have. */
static Ref awaited_constant(Writer *writer, Ref target) {
  const Ir *ir = writer->ir;
  Ref attribute = map_get(&writer->next_attributes, target);
  for (attribute = attribute ? attribute : ir_node(ir, target)->attributes; attribute;
       attribute = ir_next(ir, attribute)) {
    for (uint32_t i = 0; i < ir_arg_count(ir, attribute); i++) {
      Ref operand = ir_arg(ir, attribute, i);
      if (!opcode_is_constant(ir_op(ir, operand)) || !must_wait_for(writer, attribute, operand)) continue;
      map_put(writer->arena, &writer->next_attributes, target, attribute);
      return operand;
    }
  }
  return 0;
}

static void open_global(Writer *writer, Ref ref) {
  if (set_is_debug_info(ir_set_of(writer->ir, ref))) forget_dead_operands(writer->ir, ref);
  if (ir_op(writer->ir, ref) == OpExtInstWithForwardRefsKHR) forget_later_operands(writer->ir, ref);
  writer_set(writer, ref, STATE_OPEN);
  words_append(writer->arena, &writer->open_globals, (uint32_t[]){ref, 0}, 2);
}

static inline void finish_global(Writer *writer, const Node *node, Ref ref) {
  Section section = section_of(node);
  if (section == SECTION_GLOBALS)
    write_line(writer, section, &writer->global_line, writer->ir->places.items[node->place].line);
  write_node(writer, section, ref);
}

void write_global(Writer *writer, Ref ref) {
  Ir *ir = writer->ir;
  if (!ref || ir_op(ir, ref) == OpFunction || ir_has_flag(ir, ref, NODE_TRAILING | NODE_DEAD)) return;
  Words *open = &writer->open_globals;
  uint32_t floor = open->count;
  for (open_global(writer, ref); open->count > floor;) {
    Ref user = open->items[open->count - 2], operand = 0;
    const Node *node = ir_node(ir, user);
    for (uint32_t at = vec_last(*open); at <= node->arg_count && !operand; vec_last(*open) = ++at) {
      operand = at ? node_arg(ir, node, at - 1) : node->type;
      if (!must_wait_for(writer, user, operand)) operand = 0;
    }
    if (!operand && has_attribute_operands(ir, node)) operand = awaited_constant(writer, user);
    if (operand) {
      open_global(writer, operand);
      continue;
    }
    open->count -= 2;
    finish_global(writer, node, user);
  }
}

/* As nearly every global is, since they keep the input's order. */
static bool is_ready(const Ir *ir, Marks states, const Node *node) {
  if (node->flags & NODE_TRAILING || node->op == OpExtInst || node->op == OpExtInstWithForwardRefsKHR) return false;
  if (has_attribute_operands(ir, node)) return false;
  uint32_t state = node->type ? mark_of(states, node->type) : STATE_WRITTEN;
  for (uint32_t i = 0; i < node->arg_count; i++) state &= mark_of(states, node_arg(ir, node, i));
  return state & STATE_WRITTEN;
}

static void write_globals(Writer *writer) {
  Ir *ir = writer->ir;
  ir_each (ir, ref, ir->globals) {
    Node *node = ir_node(ir, ref);
    uint32_t mark = mark_of(writer->states, ref);
    writer->has_trailing |= (node->flags & NODE_TRAILING) != 0;
    bool only_on_demand = !node->id && (node->flags & NODE_INTERNED || ir_is_debug(ir, ref, ShaderDebugInlinedAt));
    if (only_on_demand || mark & STATE_OPEN) continue;
    if (UNLIKELY(ir_op(ir, ref - 1) == OpTypeForwardPointer)) declare_pointers_before(writer, ref);
    if (is_ready(ir, writer->states, node)) {
      set_mark(writer->states, ref, mark | STATE_OPEN);
      finish_global(writer, node, ref);
    } else {
      write_global(writer, ref);
    }
  }
}

static void write_functions(Writer *writer, bool with_bodies) {
  Ir *ir = writer->ir;
  ir_each (ir, ref, ir->functions)
    if ((ir_function(ir, ref)->blocks.count != 0) == with_bodies) write_function(writer, ir_function(ir, ref));
}

static void write_trailing(Writer *writer) {
  Ir *ir = writer->ir;
  ir_each (ir, ref, ir->globals) {
    if (!ir_has_flag(ir, ref, NODE_TRAILING)) continue;
    if (set_is_debug_info(ir_set_of(ir, ref))) forget_dead_operands(ir, ref);
    bool is_whole = true;
    for (uint32_t i = 0; i < ir_arg_count(ir, ref); i++) {
      Ref arg = ir_arg(ir, ref, i);
      is_whole &= !ir_is_dead(ir, arg) && (!ir_parent(ir, arg) || writer_has(writer, arg, STATE_WRITTEN));
    }
    if (is_whole) {
      write_node(writer, SECTION_CODE, ref);
    } else {
      ir_remove(ir, ref);
    }
  }
}

static void write_entry_points(Writer *writer) {
  Ir *ir = writer->ir;
  ir_each (ir, ref, ir->entry_points) {
    Node live = *ir_node(ir, ref);
    Words words = {0};
    vec_reserve(writer->arena, words, (uint32_t)live.arg_count + live.literal_count);
    for (uint32_t i = 0; i < live.arg_count; i++) {
      Ref arg = ir_arg(ir, ref, i);
      if (!ir_is_dead(ir, arg) && !ir_parent(ir, arg)) vec_push(writer->arena, words, arg);
    }
    live.arg_count = (uint16_t)words.count;
    words_append(writer->arena, &words, ir_literals(ir, ref).items, live.literal_count);
    live.words = words.items;
    encode_node(writer, SECTION_ENTRY_POINTS, &live, 0, 0);
  }
  ir_each (ir, ref, ir->modes) write_node(writer, SECTION_ENTRY_POINTS, ref);
}

static void write_attribute_operands(Writer *writer, Ref target) {
  const Ir *ir = writer->ir;
  ir_each_attribute (ir, attribute, target)
    for (uint32_t i = 0; i < ir_arg_count(ir, attribute); i++)
      if (!ir_is_dead(ir, ir_arg(ir, attribute, i))) writer_use(writer, ir_arg(ir, attribute, i));
}

/* Each of the two lists can add to the other. */
static void write_leftovers(Writer *writer) {
  bool names_ids = writer->ir->has_attribute_args;
  for (uint32_t done = 0; (names_ids && done < writer->with_attributes.count) || writer->late_pointers.count;) {
    if (!writer->late_pointers.count) {
      write_attribute_operands(writer, writer->with_attributes.items[done++]);
      continue;
    }
    Ref pointer = vec_pop(writer->late_pointers);
    if (!writer_has(writer, pointer, STATE_OPEN)) write_global(writer, pointer);
  }
}

static void write_head(Writer *writer) {
  Ir *ir = writer->ir;
  uint32_t header[HEADER_WORDS] = {SPIRV_MAGIC, ir->version, ir->generator, writer->bound, 0};
  words_append(writer->arena, &writer->sections[SECTION_HEAD], header, HEADER_WORDS);
  vec_each (uint32_t, capability, ir->capabilities) write_words(writer, SECTION_HEAD, OpCapability, LIST(*capability));
  vec_each (const char *, name, ir->extensions)
    write_words(writer, SECTION_HEAD, OpExtension, ir_string_words(ir, *name));
}

static Words join_sections(const Writer *writer, Arena *arena) {
  uint64_t total = 0;
  for (int i = 0; i < SECTION_COUNT; i++) total += writer->sections[i].count;
  Words module = {0};
  vec_reserve(arena, module, total);
  for (int i = 0; i < SECTION_COUNT; i++)
    words_append(arena, &module, writer->sections[i].items, writer->sections[i].count);
  return module;
}

Words ir_write(Ir *ir, Arena *arena) {
  ir->bound = MAX(ir->bound, 1);
  Writer writer = {.ir = ir, .arena = job_new_arena(ir->job), .bound = ir->bound};
  for (int i = 0; i < SECTION_COUNT; i++) vec_reserve(writer.arena, writer.sections[i], i < SECTION_NAMES ? 64 : 512);
  vec_reserve(writer.arena, writer.with_attributes, 64);
  writer.states = ir_new_marks(ir);
  write_words(&writer, SECTION_MEMORY_MODEL, OpMemoryModel, LIST(ir->addressing_model, ir->memory_model));
  write_globals(&writer);
  write_functions(&writer, false);
  write_functions(&writer, true);
  if (writer.has_trailing) write_trailing(&writer);
  write_entry_points(&writer);
  write_leftovers(&writer);
  write_attributes(&writer);
  write_line(&writer, SECTION_GLOBALS, &writer.global_line, 0);
  write_head(&writer);
  Words module = join_sections(&writer, arena);
  arena_clear(writer.arena);
  release_last_marks(ir);
  uint32_t limit = job_option(ir->job, SPRY_OPTION_MAX_ID_BOUND);
  if (ir->compact_ids || writer.bound > limit) {
    uint32_t bound = renumber_ids(ir->job, module.items, module.count);
    if (bound > limit)
      job_fail(ir->job, SPRY_ERROR_LIMIT, "the module needs an id bound of %u; the limit is %u", bound, limit);
  }
  return module;
}
