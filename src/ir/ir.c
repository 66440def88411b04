#include "ir/ir.h"
#include "ir/marks.h"

Ref ir_follow(const Ir *ir, Ref ref) {
  Ref end = ref;
  while (ir_node(ir, end)->forward) end = ir_node(ir, end)->forward;
  while (ref != end) {
    Node *node = ir_node(ir, ref);
    ref = node->forward;
    node->forward = end;
  }
  return end;
}

enum { SPARE_NODES = 1024 };

Ir *ir_create(Job *job, uint64_t expected) {
  Arena *arena = job_new_arena(job);
  Ir *ir = arena_new(arena, Ir);
  ir->job = job;
  ir->arena = arena;
  ir->scratch = &job->scratch;
  /* A module that is read again once it has grown must not be given that growth twice. */
  uint64_t usual = 2 * MIN(expected, IR_MAX_NODES) + SPARE_NODES;
  uint64_t grown = MIN(usual << MIN(job->restarts, 32), 2 * (uint64_t)job->outgrown_room);
  ir->node_capacity = (uint32_t)MIN(MAX(usual, grown), IR_MAX_NODES);
  ir->nodes = arena_array(arena, Node, ir->node_capacity);
  ir_add_nodes(ir, 1);
  vec_push(arena, ir->places, (Place){0});
  return ir;
}

void ir_make_room_for_nodes(Ir *ir, uint32_t count) {
  if (count > ir->node_capacity - ir->node_count) {
    ir->job->outgrown_room = MAX(ir->job->outgrown_room, ir->node_capacity);
    if (ir->node_capacity < IR_MAX_NODES) job_start_over(ir->job);
    job_fail(ir->job, SPRY_ERROR_LIMIT, "the optimizer would pass its limit of %u instructions", IR_MAX_NODES);
  }
  extend_side_tables(ir, ir->node_count + count);
}

/* Recurses only as deep as the grammar chains capabilities. */
static bool capability_implies(uint32_t declared, uint32_t wanted) {
  if (declared == wanted) return true;
  const GrammarEntry *entry = grammar_find(KindCapability, declared);
  for (uint32_t i = 0; entry && i < entry->capability_count; i++)
    if (capability_implies(entry_capabilities(entry)[i], wanted)) return true;
  return false;
}

bool ir_has_capability(const Ir *ir, uint32_t capability) {
  vec_each (uint32_t, declared, ir->capabilities)
    if (capability_implies(*declared, capability)) return true;
  return false;
}

void ir_add_capability(Ir *ir, uint32_t capability) {
  vec_each (uint32_t, declared, ir->capabilities)
    if (*declared == capability) return;
  vec_push(ir->arena, ir->capabilities, capability);
}

bool ir_has_extension(const Ir *ir, const char *name) {
  vec_each (const char *, declared, ir->extensions)
    if (strcmp(*declared, name) == 0) return true;
  return false;
}

void ir_add_extension(Ir *ir, const char *name) {
  if (!ir_has_extension(ir, name)) vec_push(ir->arena, ir->extensions, name);
}

void ir_remove_extension(Ir *ir, const char *name) {
  uint32_t kept = 0;
  vec_each (const char *, declared, ir->extensions)
    if (strcmp(*declared, name) != 0) ir->extensions.items[kept++] = *declared;
  ir->extensions.count = kept;
}
