#include "inspect/lint/divergence.h"

#include "base/bits.h"
#include "inspect/lint/control.h"

typedef struct Edge {
  uint32_t to, next;
} Edge;

/* The arrays are by place. */
typedef struct Graph {
  Arena *arena;
  const Index *index;
  Spot *spots;
  uint32_t *terminators; /* of a label */
  uint32_t *roots;       /* the variable or parameter that a pointer leads into */
  uint64_t *shared;      /* inputs that a whole primitive or workgroup shares */
  uint32_t *first_edges;
  Vec(Edge) edges;
  Words queue;
} Graph;

static uint32_t place_of_id(const Graph *graph, uint32_t id) {
  return place_of(graph->index, index_def(graph->index, id));
}

static void add_edge(Graph *graph, uint32_t from, uint32_t to) {
  if (!from || !to) return;
  vec_push(graph->arena, graph->edges, (Edge){to, graph->first_edges[from]});
  graph->first_edges[from] = graph->edges.count;
}

static void mark(Graph *graph, uint32_t place, uint32_t origin, uint32_t branch) {
  if (graph->spots[place].origin) return;
  graph->spots[place].origin = origin;
  graph->spots[place].branch = branch;
  vec_push(graph->arena, graph->queue, place);
}

static bool marks_shared_input(const Inst *decoration) {
  if (decoration->words[2] != DecorationBuiltIn)
    return decoration->words[2] == DecorationFlat || decoration->words[2] == DecorationPerPrimitiveEXT;
  switch (decoration->words[3]) {
    case BuiltInFrontFacing:
    case BuiltInPrimitiveId:
    case BuiltInLayer:
    case BuiltInViewportIndex:
    case BuiltInViewIndex:
    case BuiltInNumWorkgroups:
    case BuiltInWorkgroupId:
    case BuiltInSubgroupId:
    case BuiltInSubgroupSize: return true;
    default: return false;
  }
}

static bool derives_pointer(uint32_t opcode) {
  return opcode == OpAccessChain || opcode == OpInBoundsAccessChain || opcode == OpPtrAccessChain ||
         opcode == OpInBoundsPtrAccessChain || opcode == OpCopyObject;
}

static void survey(Graph *graph) {
  uint32_t label = 0, function = 0;
  for (uint32_t place = 1; place <= graph->index->inst_count; place++) {
    const Inst *inst = inst_at(graph->index, place);
    if (inst->opcode == OpLabel) label = place;
    graph->spots[place].label = label;
    if (opcode_is_terminator(inst->opcode)) {
      graph->terminators[label] = label ? place : 0;
      label = 0;
    } else if (inst->opcode == OpFunction) {
      function = place;
    } else if (inst->opcode == OpFunctionEnd) {
      for (; function && function <= place; function++) graph->spots[function].function_end = place;
      function = 0;
    } else if (inst->opcode == OpVariable || inst->opcode == OpFunctionParameter) {
      graph->roots[place] = place;
    } else if (derives_pointer(inst->opcode)) {
      graph->roots[place] = graph->roots[place_of_id(graph, inst->words[3])];
    } else if (inst->opcode == OpDecorate && marks_shared_input(inst)) {
      bits_add(graph->shared, place_of_id(graph, inst->words[1]));
    }
  }
}

static bool is_kill(uint32_t opcode) { return opcode == OpKill || opcode == OpTerminateInvocation; }

/* Spreads may_kill from each kill to its function, and from each function to its calls. */
static void find_kills(Graph *graph) {
  uint32_t count = graph->index->inst_count + 1, *owners = arena_array(graph->arena, uint32_t, count);
  uint32_t *next_calls = arena_zeroed_array(graph->arena, uint32_t, count); /* a list from each function */
  Words functions = {0};
  for (uint32_t place = 1, function = 0; place < count; place++) {
    const Inst *inst = inst_at(graph->index, place);
    if (inst->opcode == OpFunction) function = place;
    owners[place] = function;
    if (is_kill(inst->opcode)) vec_push(graph->arena, functions, function);
    uint32_t callee = inst->opcode == OpFunctionCall ? place_of_id(graph, inst->words[3]) : 0;
    if (inst_at(graph->index, callee)->opcode != OpFunction) continue;
    next_calls[place] = next_calls[callee];
    next_calls[callee] = place;
  }
  while (functions.count) {
    uint32_t function = vec_pop(functions);
    if (graph->spots[function].may_kill) continue;
    graph->spots[function].may_kill = true;
    for (uint32_t call = next_calls[function]; call; call = next_calls[call]) {
      graph->spots[call].may_kill = true;
      vec_push(graph->arena, functions, owners[call]);
    }
  }
}

/* Whether the result is the same throughout a quad, whatever the operands are. */
static bool is_uniform_by_nature(uint32_t opcode) {
  switch (opcode) {
    case OpGroupNonUniformAll:
    case OpGroupNonUniformAny:
    case OpGroupNonUniformAllEqual:
    case OpGroupNonUniformBallot:
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformBroadcastFirst:
    case OpGroupNonUniformQuadBroadcast:
    case OpGroupNonUniformQuadAllKHR:
    case OpGroupNonUniformQuadAnyKHR: return true;
    default: return false;
  }
}

static bool is_reduction(const Graph *graph, const Inst *inst) {
  return inst->word_count > 4 && index_kinds(graph->index, inst)[4] == KindGroupOperation &&
         inst->words[4] == GroupOperationReduce;
}

static bool is_origin(const Graph *graph, const Inst *inst, uint32_t place) {
  if (inst->opcode == OpVariable) return inst->words[3] == StorageClassInput && !bits_has(graph->shared, place);
  uint32_t group = grammar_opcode(inst->opcode)->opcode_class;
  return group == CLASS_ATOMIC || group == CLASS_NON_UNIFORM || inst->opcode == OpIsHelperInvocationEXT ||
         inst->opcode == OpReadClockKHR;
}

static void link_operands(Graph *graph, const Inst *inst, uint32_t place) {
  const uint8_t *kinds = index_kinds(graph->index, inst);
  for (uint32_t at = 1; at < inst->word_count; at++) {
    if (kinds[at] != KindIdRef) continue;
    uint32_t operand = place_of_id(graph, inst->words[at]);
    if (inst_at(graph->index, operand)->opcode != OpLabel) {
      add_edge(graph, operand, place);
    } else if (inst->opcode == OpPhi) {
      add_edge(graph, graph->terminators[operand], place);
    }
  }
}

/* A write that only some invocations make leaves them with different contents. */
static void link_write(Graph *graph, uint32_t place, uint32_t pointer) {
  uint32_t root = graph->roots[place_of_id(graph, pointer)];
  const Inst *memory = inst_at(graph->index, root);
  add_edge(graph, graph->spots[place].guard, place);
  if (memory->opcode != OpVariable || memory->words[3] != StorageClassFunction)
    add_edge(graph, graph->spots[place].function_end, place);
  add_edge(graph, place, root);
}

static void link_call(Graph *graph, const Inst *call, uint32_t place) {
  uint32_t callee = place_of_id(graph, call->words[3]), end = graph->spots[callee].function_end;
  add_edge(graph, callee, place);
  add_edge(graph, graph->spots[place].guard, end);
  add_edge(graph, graph->spots[place].function_end, end);
  for (uint32_t at = 4, parameter = callee + 1; at < call->word_count && parameter < end; parameter++) {
    const Inst *inst = inst_at(graph->index, parameter);
    if (inst->opcode == OpLabel) break;
    if (inst->opcode != OpFunctionParameter) continue;
    uint32_t argument = place_of_id(graph, call->words[at++]);
    add_edge(graph, argument, parameter);
    if (index_def(graph->index, inst->type)->opcode == OpTypePointer)
      add_edge(graph, parameter, graph->roots[argument]);
  }
}

static void link_all(Graph *graph) {
  uint32_t function = 0, guard = 0;
  for (uint32_t place = 1; place <= graph->index->inst_count; place++) {
    const Inst *inst = inst_at(graph->index, place);
    if (inst->opcode == OpFunction) function = place;
    if (inst->opcode == OpLabel) guard = place;
    graph->spots[place].guard = guard;
    if (is_uniform_by_nature(inst->opcode) || is_reduction(graph, inst)) continue;
    if (is_origin(graph, inst, place)) mark(graph, place, place, 0);
    if (!graph->spots[place].label) continue;
    if (inst->opcode == OpFunctionCall) {
      link_call(graph, inst, place);
      if (!graph->spots[place].may_kill) continue;
      add_edge(graph, guard, place);
      add_edge(graph, place, function);
      guard = place;
      continue;
    }
    link_operands(graph, inst, place);
    if (inst->opcode == OpStore || inst->opcode == OpCopyMemory) link_write(graph, place, inst->words[1]);
    if (grammar_opcode(inst->opcode)->opcode_class == CLASS_ATOMIC)
      link_write(graph, place, inst->words[inst->id ? 3 : 1]);
    if (opcode_is_terminator(inst->opcode)) add_edge(graph, graph->spots[place].guard, place);
    if (inst->opcode == OpReturnValue || is_kill(inst->opcode)) add_edge(graph, place, function);
  }
}

static void spread(Graph *graph) {
  Control *control = control_build(graph->arena, graph->index, graph->spots);
  Words labels = {0};
  for (uint32_t next = 0; next < graph->queue.count; next++) {
    uint32_t place = graph->queue.items[next];
    Spot spot = graph->spots[place];
    const Inst *inst = inst_at(graph->index, place);
    bool chooses = inst->opcode == OpBranchConditional || inst->opcode == OpSwitch;
    if (chooses && graph->spots[place_of_id(graph, inst->words[1])].origin) spot.branch = place;
    for (uint32_t edge = graph->first_edges[place]; edge; edge = graph->edges.items[edge - 1].next)
      mark(graph, graph->edges.items[edge - 1].to, spot.origin, spot.branch);
    control_take_dependents(control, inst, &labels);
    while (labels.count) mark(graph, vec_pop(labels), spot.origin, spot.branch);
  }
}

const Spot *divergence_find(Arena *arena, const Index *index) {
  uint32_t count = index->inst_count + 1;
  Graph graph = {.arena = arena, .index = index};
  graph.spots = arena_zeroed_array(arena, Spot, count);
  graph.terminators = arena_zeroed_array(arena, uint32_t, count);
  graph.roots = arena_zeroed_array(arena, uint32_t, count);
  graph.first_edges = arena_zeroed_array(arena, uint32_t, count);
  graph.shared = bits_new(arena, count);
  survey(&graph);
  find_kills(&graph);
  link_all(&graph);
  spread(&graph);
  return graph.spots;
}
