/* Rules of SPV_ARM_graph and NonSemantic.Graph.DebugInfo. */
#include "val/core.h"

typedef struct GraphState {
  const Inst *graph;   /* the one in hand */
  Map inputs, outputs; /* those that it has defined, by index and element */
  Map constant_ids, names;
} GraphState;

/* In place of an element's number: the whole of an input or output, or any element of it. */
#define WHOLE UINT32_MAX
#define ANY_ELEMENT (UINT32_MAX - 1)

static bool index_operand(Validator *v, const Inst *inst, uint32_t word, uint64_t *value) {
  uint32_t id = inst->words[word];
  val_require(v, shape_is_int32(val_type_of(v, id)), NULL, "%s must be a 32-bit integer",
              val_operand_name(v, inst, word));
  val_require(
      v, !v->vulkan || val_is_constant(v, id),
      inst->opcode == OpGraphInputARM ? STANDALONE("OpGraphInputARM-09931") : STANDALONE("OpGraphSetOutputARM-09932"),
      "%s must be a constant", val_operand_name(v, inst, word));
  return val_constant(v, id, value);
}

static void check_port(Validator *v, GraphState *state, const Inst *inst) {
  bool is_input = inst->opcode == OpGraphInputARM;
  const char *port = is_input ? "input" : "output";
  uint32_t word = is_input ? 3 : 2;
  uint64_t index, element = WHOLE;
  bool has_element = inst->word_count > word + 1, index_known = index_operand(v, inst, word, &index);
  bool element_known = !has_element || index_operand(v, inst, word + 1, &element);
  const Inst *graph_type = val_result_type(v, state->graph)->inst;
  if (!index_known || graph_type->opcode != OpTypeGraphARM) return;
  uint32_t inputs = graph_type->words[2], count = is_input ? inputs : graph_type->word_count - 3u - inputs;
  val_require(v, index < count, NULL, "the graph has no %s %u", port, (uint32_t)index);
  const Shape *type = val_type(v, graph_type->words[3 + (is_input ? 0 : inputs) + index]);
  if (has_element) {
    val_require(v, type->form & FORM_ANY_ARRAY, NULL, "%s %u is not an array, so it takes no ElementIndex", port,
                (uint32_t)index);
    val_require(v, !element_known || !type->count || element < type->count, NULL, "%s %u has no element %u", port,
                (uint32_t)index, (uint32_t)element);
    type = type->element;
  }
  val_require(v, type == (is_input ? val_result_type(v, inst) : val_type_of(v, inst->words[1])), NULL,
              "the %s must be of type %s", port, val_name(v, type->id));
  if (!element_known) return;
  Map *seen = is_input ? &state->inputs : &state->outputs;
  uint64_t own = map_key((uint32_t)index, (uint32_t)element);
  val_require(v, !map_get(seen, own) && !map_get(seen, map_key((uint32_t)index, has_element ? WHOLE : ANY_ELEMENT)),
              NULL, "%s %u is defined twice", port, (uint32_t)index);
  map_put(v->arena, seen, own, 1);
  map_put(v->arena, seen, map_key((uint32_t)index, ANY_ELEMENT), 1);
}

static void check_graph_entry_point(Validator *v, GraphState *state, const Inst *inst) {
  const Inst *graph = val_def(v, inst->words[1]), *type = val_result_type(v, graph)->inst;
  val_require(v, graph->opcode == OpGraphARM, NULL, "%s is not a graph", val_name(v, graph->id));
  const char *name = inst_string(inst, 2);
  uint64_t key = hash_bytes(name, strlen(name));
  for (uint32_t other; (other = map_get(&state->names, key)); key++)
    val_require(v, strcmp(name, inst_string(&v->index.insts[other], 2)) != 0, NULL,
                "an earlier graph entry point has the same name");
  map_put(v->arena, &state->names, key, index_number(&v->index, inst));
  if (type->opcode != OpTypeGraphARM) return;
  uint32_t first = 2 + string_word_count(name), count = inst->word_count - first;
  val_require(v, count == type->word_count - 3u, NULL,
              "the interface lists %u variables, but the graph has %u inputs and outputs", count,
              type->word_count - 3u);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t id = inst->words[first + i];
    const Global *global = val_global(v, id);
    val_require(v, global && global->storage == StorageClassUniformConstant, NULL,
                "%s is not a UniformConstant variable", val_name(v, id));
    val_require(v, val_type_of(v, id)->element->id == type->words[3 + i], NULL, "%s must be a variable of type %s",
                val_name(v, id), val_name(v, type->words[3 + i]));
  }
}

/* The opcode of the nearest semantic instruction in a direction. */
static uint32_t neighbor(const Inst *inst, int step) {
  do {
    inst += step;
  } while (set_is_auxiliary(inst->set));
  return inst->opcode;
}

void val_check_graph_instruction(Validator *v, const Inst *inst) {
  if (!v->graphs) v->graphs = arena_new(v->arena, GraphState);
  GraphState *state = v->graphs;
  switch (inst->opcode) {
    case OpGraphConstantARM:
      val_require(v, val_result_type(v, inst)->form == FORM_TENSOR, NULL, "the result type must be a tensor type");
      val_require(v, !map_get(&state->constant_ids, inst->words[3]), NULL,
                  "an earlier graph constant has the GraphConstantID %u", inst->words[3]);
      map_put(v->arena, &state->constant_ids, inst->words[3], 1);
      break;
    case OpGraphEntryPointARM: check_graph_entry_point(v, state, inst); break;
    case OpGraphARM:
      state->graph = inst;
      state->inputs = state->outputs = (Map){0};
      val_require(v, val_result_type(v, inst)->opcode == OpTypeGraphARM, NULL, "the result type must be a graph type");
      break;
    case OpGraphInputARM:
      val_require(v, neighbor(inst, -1) == OpGraphARM || neighbor(inst, -1) == OpGraphInputARM, NULL,
                  "a graph's inputs must come first in it");
      check_port(v, state, inst);
      break;
    case OpGraphSetOutputARM:
      val_require(v, neighbor(inst, 1) == OpGraphEndARM || neighbor(inst, 1) == OpGraphSetOutputARM, NULL,
                  "a graph's outputs must come last in it");
      check_port(v, state, inst);
      break;
    default:
      val_require(v, neighbor(inst, -1) == OpGraphSetOutputARM, NULL,
                  "a graph must end by setting at least one output");
  }
}

/* NULL if the instruction is in no graph. */
static const Inst *graph_of(const Validator *v, const Inst *inst) {
  const Facts *facts = val_facts_of(v, inst);
  return facts->role == ROLE_OTHER && facts->slot ? &v->index.insts[facts->slot] : NULL;
}

static void check_debug_operation(Validator *v, const Inst *inst) {
  const Inst *described = val_def(v, inst->words[5]);
  val_require(
      v, described->set == SET_GRAPH_DEBUG && inst_word(described, 4) == GraphDebugGraph && inst_is_extended(described),
      NULL, "%s is not a DebugGraph", val_name(v, described->id));
  const Inst *graph = val_def(v, described->words[5]);
  for (uint32_t word = 7; word < inst->word_count; word++)
    val_require(v, graph_of(v, val_def(v, inst->words[word])) == graph, NULL, "%s is not in the graph %s",
                val_name(v, inst->words[word]), val_name(v, graph->id));
}

static void check_debug_tensor(Validator *v, const Inst *inst) {
  const Shape *type = val_type_of(v, inst->words[5]);
  bool has_index = inst->word_count > 7,
       holds_tensors = type->form & FORM_ANY_ARRAY ? type->element->form == FORM_TENSOR : type->form == FORM_STRUCT;
  for (uint32_t i = 0; type->form == FORM_STRUCT && i < type->count; i++)
    holds_tensors &= val_member(v, type, i)->form == FORM_TENSOR;
  val_require(v, has_index ? holds_tensors : type->form == FORM_TENSOR, NULL,
              "DebugTensor takes a tensor, or a composite of tensors and an index");
  val_require(v, !has_index || (val_is_constant(v, inst->words[7]) && shape_is_uint32(val_type_of(v, inst->words[7]))),
              NULL, "Index must be a 32-bit unsigned constant");
}

void val_check_graph_debug_info(Validator *v, const Inst *inst) {
  if (!grammar_find(grammar_set_table(SET_GRAPH_DEBUG), ext_number(inst))) return;
  val_require(v, val_result_type(v, inst)->form == FORM_VOID, NULL, "a debug instruction's result type must be void");
  val_require(v, val_def(v, inst->words[6])->opcode == OpString, NULL, "Name must be an OpString");
  switch (ext_number(inst)) {
    case GraphDebugGraph:
      val_require(v, val_def(v, inst->words[5])->opcode == OpGraphARM, NULL, "%s is not a graph",
                  val_name(v, inst->words[5]));
      break;
    case GraphDebugOperation: check_debug_operation(v, inst); break;
    default: check_debug_tensor(v, inst);
  }
}
