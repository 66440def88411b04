/* Logical pointers: which instructions may take or give one, and what a variable pointer may point to. */
#include "val/interface.h"

/* ---- Operands and results ---- */

void require_pointer_capability(Validator *v, const Shape *pointer) {
  const char *opcode = opcode_name(v->inst->opcode);
  bool workgroup = pointer->storage == StorageClassWorkgroup;
  uint32_t capability = workgroup ? CapabilityVariablePointers : CapabilityVariablePointersStorageBuffer;
  val_require(v, workgroup || pointer->storage == StorageClassStorageBuffer, NULL,
              "%s can handle logical pointers only to StorageBuffer or Workgroup memory, not %s" HINT
              "if a compiler for HLSL wrote this module, 'spry legalize' rewrites it",
              opcode, storage_name(pointer->storage));
  val_require(v, val_has(v, capability), NULL, "%s on a %s pointer needs the %s capability", opcode,
              storage_name(pointer->storage), grammar_name(KindCapability, capability));
}

static bool makes_variable_pointer(uint32_t opcode) {
  return opcode == OpSelect || opcode == OpPhi || opcode == OpFunctionCall || opcode == OpPtrAccessChain ||
         opcode == OpUntypedPtrAccessChainKHR || opcode == OpLoad || opcode == OpConstantNull;
}

void check_logical_result(Validator *v, const Inst *inst) {
  if (!v->interface->strictly_logical) return;
  switch (inst->opcode) {
    case OpUntypedVariableKHR:
    case OpInBoundsAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpRawAccessChainNV:
    case OpFunctionParameter:
    case OpImageTexelPointer:
    case OpUntypedImageTexelPointerEXT:
    case OpBufferPointerEXT:
    case OpAllocateNodePayloadsAMDX:
    case OpConstantFunctionPointerINTEL:
    case OpCopyObject:
    case OpUndef:
    case OpPoisonKHR: return;
    default:
      val_require(v, makes_variable_pointer(inst->opcode) || inst->opcode == OpFunction, NULL,
                  "%s cannot give a logical pointer", opcode_name(inst->opcode));
      require_pointer_capability(v, val_result_type(v, inst));
  }
}

void check_logical_operands(Validator *v, const Inst *inst) {
  if (!v->interface->strictly_logical) return;
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t at = 1; at < inst->word_count; at++) {
    const Shape *type = kinds[at] == KindIdRef ? val_type_of(v, inst->words[at]) : &v->no_shape;
    if (!is_logical_pointer(v, type)) continue;
    val_require(v, inst->opcode == OpReturnValue || makes_variable_pointer(inst->opcode), NULL,
                "%s cannot take the logical pointer %s", opcode_name(inst->opcode), val_name(v, inst->words[at]));
    require_pointer_capability(v, type);
  }
}

/* ---- Variable pointers ----
 * What is known of each pointer flows along a graph whose nodes are instructions. A function's node stands for what it
 * returns, and each variable or parameter has a second node for the pointers that it holds. */

enum { IS_VARIABLE = 1, IN_MATRIX = 2, TO_BLOCK_ARRAY = 4 };
#define MANY_ORIGINS UINT32_MAX

typedef struct PointerNode {
  uint32_t origin;     /* the id of the variable that it points into; 0 if there is none so far */
  uint32_t first_edge; /* 1 + its place */
  uint8_t flags;
  bool indexed; /* it points to a part of what its source does */
} PointerNode;

typedef struct Edge {
  uint32_t to, next;
} Edge;

typedef struct PointerFlow {
  Validator *v;
  PointerNode *nodes;
  Vec(Edge) edges;
  Words pending;
} PointerFlow;

static uint32_t node_of(const Validator *v, uint32_t id) { return index_number(&v->index, val_def(v, id)); }
static uint32_t contents_of(Validator *v, uint32_t pointer) {
  return v->index.inst_count + index_number(&v->index, pointer_root(v, pointer));
}

static void connect(PointerFlow *flow, uint32_t from, uint32_t to) {
  vec_push(flow->v->arena, flow->edges, (Edge){to, flow->nodes[from].first_edge});
  flow->nodes[from].first_edge = flow->edges.count;
}

static bool steps_into_matrix(const Validator *v, const Inst *chain, ChainForm form) {
  const Shape *type = form.base == 3 ? val_type_of(v, chain->words[3])->element : val_type(v, chain->words[3]);
  for (uint32_t at = form.first_index; at < chain->word_count; at++) {
    uint64_t member = 0;
    if (type->form == FORM_MATRIX) return true;
    val_constant(v, chain->words[at], &member);
    type = type->form == FORM_STRUCT ? val_member(v, type, (uint32_t)member) : type->element;
  }
  return false;
}

static void connect_arguments(PointerFlow *flow, const Inst *call) {
  Validator *v = flow->v;
  const Inst *parameter = val_def(v, call->words[3]);
  for (uint32_t at = 4; at < call->word_count; at++) {
    do parameter++;
    while (parameter->opcode == OpLine || parameter->opcode == OpNoLine);
    if (parameter->opcode != OpFunctionParameter) return;
    uint32_t argument = call->words[at];
    if (!is_logical_pointer(v, val_type_of(v, argument))) continue;
    connect(flow, node_of(v, argument), node_of(v, parameter->id));
    connect(flow, contents_of(v, argument), contents_of(v, parameter->id));
    connect(flow, contents_of(v, parameter->id), contents_of(v, argument));
  }
}

static void connect_sources(PointerFlow *flow, const Inst *inst, uint32_t number) {
  Validator *v = flow->v;
  const uint32_t *words = inst->words;
  PointerNode *node = &flow->nodes[number];
  ChainForm form = chain_form(inst->opcode);
  if (makes_variable_pointer(inst->opcode)) node->flags |= IS_VARIABLE;
  if (form.base) {
    connect(flow, node_of(v, words[form.base]), number);
    if (steps_into_matrix(v, inst, form)) node->flags |= IN_MATRIX;
    node->indexed = inst->word_count > form.first_index;
  } else if (is_variable(inst)) {
    node->origin = inst->id;
    if (is_block_array(variable_type(v, inst))) node->flags |= TO_BLOCK_ARRAY;
    if (variable_initializer(inst)) connect(flow, node_of(v, variable_initializer(inst)), contents_of(v, inst->id));
  } else if (inst->opcode == OpCopyObject || inst->opcode == OpFunctionCall) {
    connect(flow, node_of(v, words[3]), number);
  } else if (inst->opcode == OpLoad) {
    connect(flow, contents_of(v, words[3]), number);
  } else if (inst->opcode == OpSelect || inst->opcode == OpPhi) {
    uint32_t step = inst->opcode == OpPhi ? 2 : 1;
    for (uint32_t at = 5 - step; at < inst->word_count; at += step) connect(flow, node_of(v, words[at]), number);
  }
  if (node->flags || node->origin) vec_push(v->arena, flow->pending, number);
}

static void build_flow(PointerFlow *flow) {
  Validator *v = flow->v;
  for (uint32_t number = 0; number < v->index.inst_count; number++) {
    const Inst *inst = &v->index.insts[number];
    const uint32_t *words = inst->words;
    if (is_logical_pointer(v, val_result_type(v, inst))) connect_sources(flow, inst, number);
    if (inst->opcode == OpFunctionCall)
      connect_arguments(flow, inst);
    else if (inst->opcode == OpStore && is_logical_pointer(v, val_type_of(v, words[2])))
      connect(flow, node_of(v, words[2]), contents_of(v, words[1]));
    else if (inst->opcode == OpReturnValue && is_logical_pointer(v, val_type_of(v, words[1])))
      connect(flow, node_of(v, words[1]), index_number(&v->index, val_function_of(v, inst)->inst));
  }
}

/* A node can change only five times, so this is linear. */
static void spread(PointerFlow *flow) {
  while (flow->pending.count) {
    const PointerNode *from = &flow->nodes[vec_pop(flow->pending)];
    for (uint32_t link = from->first_edge; link; link = flow->edges.items[link - 1].next) {
      uint32_t number = flow->edges.items[link - 1].to;
      PointerNode *to = &flow->nodes[number];
      uint32_t origin = !from->origin || from->origin == to->origin ? to->origin
                        : to->origin                                ? MANY_ORIGINS
                                                                    : from->origin;
      uint8_t flags = to->indexed ? from->flags & ~TO_BLOCK_ARRAY : from->flags;
      if (origin == to->origin && !(flags & ~to->flags)) continue;
      to->origin = origin;
      to->flags |= flags;
      vec_push(flow->v->arena, flow->pending, number);
    }
  }
}

static void check_pointee(Validator *v, uint32_t pointer, const Shape *type) {
  val_require(v, !is_block_array(type), NULL, "the variable pointer %s cannot point to an array of blocks",
              val_name(v, pointer));
  val_require(v, !(type->holds & HOLDS_MATRIX), NULL,
              "the variable pointer %s cannot point to %s, which is or holds a matrix", val_name(v, pointer),
              val_name(v, type->id));
}

static void check_one_origin(Validator *v, const PointerNode *nodes, const Inst *inst) {
  uint32_t step = inst->opcode == OpPhi ? 2 : 1, first = 0;
  for (uint32_t at = 5 - step; at < inst->word_count; at += step) {
    uint32_t origin = nodes[node_of(v, inst->words[at])].origin;
    if (!origin || origin == MANY_ORIGINS) continue;
    val_require(v, !first || first == origin || v->job->options->mixes_buffers, NULL,
                "choosing between pointers into %s and %s needs the VariablePointers capability", val_name(v, first),
                val_name(v, origin));
    first = origin;
  }
}

static bool is_variable_untyped(const Validator *v, const PointerNode *nodes, uint32_t id) {
  return nodes[node_of(v, id)].flags & IS_VARIABLE && val_type_of(v, id)->opcode == OpTypeUntypedPointerKHR;
}

static void check_flow(Validator *v, const void *unused, uint32_t number) {
  (void)unused;
  const PointerNode *nodes = v->interface->pointer_nodes;
  const Inst *inst = v->inst = &v->index.insts[number];
  const uint32_t *words = inst->words;
  if (nodes[number].flags & IS_VARIABLE && inst->opcode != OpFunction) {
    check_pointee(v, inst->id, val_result_type(v, inst)->element);
    val_require(v, !(nodes[number].flags & TO_BLOCK_ARRAY), NULL,
                "the variable pointer %s cannot point to an array of blocks", val_name(v, inst->id));
    val_require(v, !(nodes[number].flags & IN_MATRIX), NULL, "the variable pointer %s cannot point into a matrix",
                val_name(v, inst->id));
    if ((inst->opcode == OpSelect || inst->opcode == OpPhi) && !val_has(v, CapabilityVariablePointers))
      check_one_origin(v, nodes, inst);
  }
  if (inst->opcode == OpArrayLength || inst->opcode == OpUntypedArrayLengthKHR) {
    uint32_t pointer = words[inst->opcode == OpArrayLength ? 3 : 4];
    val_require(v, !(nodes[node_of(v, pointer)].flags & IS_VARIABLE), NULL,
                "%s is a variable pointer, so it has no array length", val_name(v, pointer));
  }
  /* An untyped pointer points to whatever it is used as. */
  if (inst->opcode == OpLoad && is_variable_untyped(v, nodes, words[3]))
    check_pointee(v, words[3], val_result_type(v, inst));
  if (inst->opcode == OpStore && is_variable_untyped(v, nodes, words[1]))
    check_pointee(v, words[1], val_type_of(v, words[2]));
  if (chain_form(inst->opcode).base == 4 && is_variable_untyped(v, nodes, words[4]))
    check_pointee(v, words[4], val_type(v, words[3]));
}

void check_variable_pointers(Validator *v) {
  if (!v->interface->strictly_logical || !val_has(v, CapabilityVariablePointersStorageBuffer)) return;
  if (v->unsound) {
    val_note_skipped(v, "not checked: what variable pointers point to");
    return;
  }
  PointerFlow flow = {.v = v, .nodes = arena_zeroed_array(v->arena, PointerNode, 2 * (uint64_t)v->index.inst_count)};
  build_flow(&flow);
  spread(&flow);
  v->interface->pointer_nodes = flow.nodes;
  val_attempt_each(v, check_flow, NULL, v->index.inst_count);
  v->inst = NULL;
}
