#include "ir/edit.h"

#include "ir/attributes.h"
#include "ir/debug.h"
#include "ir/types.h"

static bool is_leading(const Ir *ir, Ref inst) {
  return ir_op(ir, inst) == OpPhi || ir_op(ir, inst) == OpVariable || ir_op(ir, inst) == OpUntypedVariableKHR;
}

static Ref skip_leading(const Ir *ir, Ref inst) {
  if (!is_leading(ir, inst)) return inst;
  Ref label = ir_parent(ir, inst), *last = &ir_block(ir, label)->leading;
  if (is_leading(ir, *last) && ir_parent(ir, *last) == label && !ir_is_dead(ir, *last)) inst = *last;
  for (; is_leading(ir, inst); inst = ir_node(ir, inst)->next) *last = inst;
  return inst;
}

Cursor ir_after(Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  return (Cursor){ir, node->parent, skip_leading(ir, node->next), node->place};
}

Cursor ir_at_start(Ir *ir, Ref block) {
  Ref before = skip_leading(ir, ir_block(ir, block)->first);
  return (Cursor){ir, block, before, ir_node(ir, before)->place};
}

static void set_operands(Ir *ir, Node *node, Span args, Span literals) {
  uint64_t count = (uint64_t)args.count + literals.count;
  if (count >= MAX_INSTRUCTION_WORDS)
    job_fail(ir->job, SPRY_ERROR_LIMIT, "an instruction would pass the limit of %u words", MAX_INSTRUCTION_WORDS);
  uint32_t *words = arena_array(ir->arena, uint32_t, count);
  for (uint32_t i = 0; i < args.count; i++) words[i] = args.items[i];
  for (uint32_t i = 0; i < literals.count; i++) words[args.count + i] = literals.items[i];
  node->words = words;
  node->arg_count = (uint16_t)args.count;
  node->literal_count = (uint16_t)literals.count;
}

Ref ir_make(Ir *ir, uint32_t op, Ref type, Span args, Span literals) {
  Ref ref = ir_add_nodes(ir, 1);
  Node *node = ir_node(ir, ref);
  node->op = (uint16_t)op;
  node->type = type;
  set_operands(ir, node, args, literals);
  ir->has_sampled_images |= op == OpSampledImage;
  return ref;
}

Ref ir_clone(Ir *ir, Ref inst) {
  const Node *original = ir_node(ir, inst);
  Ref copy = ir_make(ir, original->op, original->type, node_args(ir, original), node_literals(original));
  Node *node = ir_node(ir, copy);
  node->place = original->place;
  node->run_time_args = original->run_time_args;
  node->flags = original->flags & (NODE_DECORATION_FLAGS | TYPE_INHERITED_FLAGS | RECORD_GIVEN);
  if (original->attributes) ir_copy_attributes(ir, copy, inst);
  return copy;
}

Ref ir_emit(Cursor *cursor, uint32_t op, Ref type, Span args, Span literals) {
  Ref inst = ir_make(cursor->ir, op, type, args, literals);
  ir_node(cursor->ir, inst)->place = cursor->place;
  ir_insert(cursor, inst);
  return inst;
}

static void unlink_inst(Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  Block *block = ir_block(ir, node->parent);
  *(node->prev ? &ir_node(ir, node->prev)->next : &block->first) = node->next;
  *(node->next ? &ir_node(ir, node->next)->prev : &block->last) = node->prev;
  if (node->records) ir_pass_records(ir, inst, node->next ? node->next : node->parent);
}

void ir_move(Cursor *cursor, Ref inst) {
  if (cursor->before == inst) cursor->before = ir_node(cursor->ir, inst)->next;
  unlink_inst(cursor->ir, inst);
  ir_insert(cursor, inst);
}

void ir_rewrite(Ir *ir, Ref ref, uint32_t op, Span args, Span literals) {
  Node *node = ir_node(ir, ref);
  if (node->op != op) node->run_time_args = 0;
  node->op = (uint16_t)op;
  set_operands(ir, node, args, literals);
}

void ir_remove(Ir *ir, Ref ref) {
  Node *node = ir_node(ir, ref);
  if (!ref || node->flags & NODE_DEAD) return;
  if (ir_op(ir, node->parent) == OpLabel) unlink_inst(ir, ref);
  node->flags |= NODE_DEAD;
}

void ir_replace(Ir *ir, Ref old, Ref value) {
  value = ir_resolve(ir, value);
  if (!old || !value || value == old) return;
  Node *node = ir_node(ir, old);
  ir_pass_non_uniform(ir, node, value);
  ir_remove(ir, old);
  node->forward = value;
}

Ref ir_add_global(Ir *ir, uint32_t op, Ref type, Span args, Span literals) {
  Ref ref = ir_make(ir, op, type, args, literals);
  if (opcode_is_type(op)) ir_classify_type(ir, ref);
  ir->has_spec_constants |= opcode_is_spec_constant(op);
  vec_push(ir->arena, ir->globals, ref);
  return ref;
}

static void prepend(Ir *ir, Ref block, Ref inst) {
  Cursor cursor = {ir, block, ir_block(ir, block)->first, 0};
  ir_insert(&cursor, inst);
}

void ir_let_held_pointers_alias(Ir *ir, Ref variable) {
  Ref held = ir_pointee(ir, variable);
  while (ir_op(ir, held) == OpTypeArray) held = array_type_element(ir, held);
  if (!ir_is_physical_pointer_type(ir, held)) return;
  ir_undecorate(ir, variable, DecorationRestrictPointer);
  if (!ir_has_decoration(ir, variable, DecorationAliasedPointer))
    ir_decorate(ir, variable, DecorationAliasedPointer, NONE);
}

Ref ir_add_local(Ir *ir, Function *function, Ref pointee) {
  Ref type = ir_pointer_type(ir, StorageClassFunction, pointee);
  Ref variable = ir_make(ir, OpVariable, type, NONE, LIST(StorageClassFunction));
  prepend(ir, ir_entry_block(function), variable);
  ir_let_held_pointers_alias(ir, variable);
  return variable;
}

Ref ir_add_carrier(Ir *ir, Function *function, Ref type) {
  Ref variable = ir_add_local(ir, function, type);
  ir_node(ir, variable)->flags |= NODE_CARRIER;
  return variable;
}

Function *ir_add_function(Ir *ir, Ref signature) {
  Function *function = arena_new(ir->arena, Function);
  function->ref = ir_make(ir, OpFunction, ir_arg(ir, signature, 0), NONE, NONE);
  function->signature = signature;
  ir_node(ir, function->ref)->function = function;
  for (uint32_t i = 1; i < ir_arg_count(ir, signature); i++) {
    Ref parameter = ir_make(ir, OpFunctionParameter, ir_arg(ir, signature, i), NONE, NONE);
    ir_node(ir, parameter)->parent = function->ref;
    vec_push(ir->arena, function->parameters, parameter);
  }
  vec_push(ir->arena, ir->functions, function->ref);
  return function;
}

Span ir_string_words(Ir *ir, const char *text) {
  Words words = {0};
  words_append_string(ir->arena, &words, text, strlen(text));
  return span_of(words);
}

Ref ir_import(Ir *ir, const char *name) {
  Ref import = ir_intern(ir, OpExtInstImport, 0, NONE, ir_string_words(ir, name));
  ExtSet set = grammar_set_from_import(name);
  ir_node(ir, import)->set = set;
  if (!ir->imports[set] || ir_is_dead(ir, ir->imports[set])) ir->imports[set] = import;
  return import;
}

Ref ir_add_phi(Ir *ir, Ref block, Ref type, Span args) {
  Ref phi = ir_make(ir, OpPhi, type, args, NONE);
  prepend(ir, block, phi);
  return phi;
}

Ref ir_phi_value(const Ir *ir, Ref phi, Ref pred) {
  const Node *node = ir_node(ir, phi);
  for (uint32_t i = 1; i < node->arg_count; i += 2)
    if (node_arg(ir, node, i) == pred) return node_arg(ir, node, i - 1);
  return 0;
}

void ir_phi_append(Ir *ir, Ref phi, Ref value, Ref pred) {
  Node *node = ir_node(ir, phi);
  set_operands(ir, node, node_args(ir, node), LIST(value, pred));
  node->arg_count += node->literal_count;
  node->literal_count = 0;
}
