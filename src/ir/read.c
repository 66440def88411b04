/* Builds the IR from an index. */
#include "ir/attributes.h"
#include "ir/debug.h"
#include "ir/edit.h"
#include "ir/module.h"
#include "ir/operations.h"
#include "ir/shields.h"
#include "ir/types.h"

typedef struct Builder {
  Ir *ir;
  const Index *index;
  Ref base;
  const Inst *inst;
  Ref ref;         /* of inst */
  uint32_t *words; /* a copy of the module's, which the nodes' operands are made in */
  Function *function;
  Ref block;
  Place place;
  uint32_t place_number;
  bool place_changed, past_declarations, has_trailing;
  Words groups, group_uses;
} Builder;

COLD static _Noreturn void refuse(const Builder *builder, const char *problem) {
  Job *job = builder->ir->job;
  SpryMessage *message = job_report(job, SPRY_SEVERITY_ERROR, "%s %s", opcode_name(builder->inst->opcode), problem);
  message->line = index_number(builder->index, builder->inst) + 1;
  message->offset = index_offset(builder->index, builder->inst);
  job_abandon(job, SPRY_ERROR_INVALID);
}

static inline Ref ref_of(const Builder *builder, uint32_t id) {
  uint32_t place = index_place(builder->index, id);
  if (UNLIKELY(!place)) refuse(builder, "uses an id that is never defined");
  return builder->base + place - 1;
}

/* Of a node that may not have been built yet. */
static uint32_t opcode_of(const Builder *builder, Ref ref) {
  return ref < builder->ref ? ir_op(builder->ir, ref) : builder->index->insts[ref - builder->base].opcode;
}

static uint32_t part_operands(const Builder *builder, uint32_t first, uint32_t *words) {
  const Inst *inst = builder->inst;
  const uint8_t *kinds = index_kinds(builder->index, inst);
  uint32_t count = 0;
  for (uint32_t at = first; at < inst->word_count; at++)
    if (kind_is_id(kinds[at])) words[count++] = inst->words[at];
  for (uint32_t at = first, done = count; first + done < inst->word_count; at++)
    if (!kind_is_id(kinds[at])) words[done++] = inst->words[at];
  return count;
}

static void read_operands(const Builder *builder, const Inst *inst, Node *node) {
  uint32_t first = 1 + (inst->type != 0) + (inst->id != 0);
  uint32_t *words = builder->words + index_offset(builder->index, inst) + first;
  uint32_t count =
      inst->leading_ids == IDS_ANYWHERE ? part_operands(builder, first, words) : 1 + inst->leading_ids - first;
  node->words = words;
  node->arg_count = (uint16_t)count;
  node->literal_count = (uint16_t)(inst->word_count - first - count);
  for (uint32_t i = 0; i < count; i++) words[i] = ref_of(builder, words[i]);
  if (!inst->type) return;
  Ref type = ref_of(builder, inst->type);
  const Node *declared = ir_node(builder->ir, type);
  if (!(declared->flags & NODE_TYPE)) refuse(builder, "has no type declared before it");
  node->type = declared->forward ? declared->forward : type;
}

static uint32_t current_place(Builder *builder) {
  if (builder->place_changed) builder->place_number = ir_add_place(builder->ir, builder->place);
  builder->place_changed = false;
  return builder->place_number;
}

static void set_place(Builder *builder, Ref *field, Ref value) {
  builder->place_changed |= *field != value;
  *field = value;
}

static void read_attribute(Builder *builder, Node *node) {
  Ref target = node->words[0];
  node->words++;
  node->arg_count--;
  if (target < builder->ref && node->op != OpName && node->op != OpMemberName) {
    uint32_t op = ir_op(builder->ir, target);
    if (op != OpDecorationGroup && op != OpString && op != OpExtInstImport)
      refuse(builder, "comes after what it decorates");
  }
  ir_attach(builder->ir, target, builder->ref);
}

static void apply_group(Ir *ir, Ref use) {
  const Node *node = ir_node(ir, use);
  for (uint32_t i = 1; i < node->arg_count; i++) {
    Ref group = node->words[0], target = node->words[i];
    uint32_t member = node_literal(node, i - 1);
    if (group == target) continue;
    if (node->op == OpGroupDecorate) {
      ir_node(ir, target)->flags |= ir_node(ir, group)->flags & NODE_DECORATION_FLAGS;
    } else if (ir_has_flag(ir, group, NODE_RELAXED)) {
      ir_decorate_member(ir, target, member, DecorationRelaxedPrecision, NONE);
    }
    ir_each_attribute (ir, each, group) {
      if (ir_attribute_decoration(ir, each) == NO_DECORATION) continue;
      Span literals = ir_literals(ir, each);
      if (node->op == OpGroupDecorate) {
        ir_attach(ir, target, ir_make(ir, ir_op(ir, each), 0, ir_args(ir, each), literals));
      } else if (!ir_arg_count(ir, each)) {
        ir_decorate_member(ir, target, member, literals.items[0], span_from(literals, 1));
      }
    }
  }
}

/* Groups may say a thing twice, which plain decorations may not. */
static void drop_repeated_decorations(Ir *ir, Ref target, Map *seen) {
  if (map_get(seen, target)) return;
  map_put(ir->scratch, seen, target, target);
  ir_each_attribute (ir, each, target) {
    const Node *node = ir_node(ir, each);
    uint64_t key = hash_words(map_key(target, node->op), node->words, node->arg_count + node->literal_count);
    Ref earlier = map_get(seen, key);
    if (ir_parent(ir, earlier) == target && ir_op(ir, earlier) == node->op && !node->arg_count &&
        span_equal(ir_literals(ir, earlier), node_literals(node))) {
      ir_detach(ir, each);
    } else {
      map_put(ir->scratch, seen, key, each);
    }
  }
}

static void apply_groups(Builder *builder) {
  Ir *ir = builder->ir;
  Map seen = {0};
  vec_each (Ref, use, builder->group_uses) apply_group(ir, *use);
  vec_each (Ref, use, builder->group_uses)
    for (uint32_t i = 1; i < ir_arg_count(ir, *use); i++) drop_repeated_decorations(ir, ir_arg(ir, *use, i), &seen);
  builder->group_uses.count = 0;
}

/* Types and constants must not form cycles, other than through a forward-declared pointer. */
static void check_declared_before(const Builder *builder, const Node *node, bool is_type) {
  const Ir *ir = builder->ir;
  for (uint32_t i = 0; i < node->arg_count; i++) {
    Ref arg = node->words[i];
    if (arg < builder->ref ? !ir_parent(ir, arg)
        : is_type          ? ir_has_flag(ir, arg, NODE_FORWARD_DECLARED)
                           : opcode_of(builder, arg) == OpFunction)
      continue;
    refuse(builder, "uses an id before its definition");
  }
}

static void add_global(Builder *builder, const Node *node, bool is_interned) {
  Ir *ir = builder->ir;

  Ref twin = is_interned && !node_keeps_identity(node) ? ir_intern_node(ir, builder->ref) : builder->ref;
  if (twin == builder->ref) {
    vec_push(ir->arena, ir->globals, twin);
    return;
  }
  if (node->attributes && !ir_name(ir, twin)) ir_copy_attributes(ir, twin, builder->ref);
  ir_replace(ir, builder->ref, twin);
}

/* A type, a constant, a variable or an OpUndef. */
static inline void read_declaration(Builder *builder, Node *node, bool is_type) {
  if (builder->group_uses.count) apply_groups(builder);
  check_declared_before(builder, node, is_type);
  if (is_type) ir_classify_type(builder->ir, builder->ref);
  if (!is_type) builder->ir->had_undef |= node->op == OpUndef;
  if (!builder->function) node->place = current_place(builder);
  add_global(builder, node, is_type ? type_is_interned(node->op) : value_is_interned(node->op));
}

static void read_other_global(Builder *builder, Node *node) {
  Ir *ir = builder->ir;
  if (node->op == OpGraphEntryPointARM || node->op == OpGraphARM) builder->past_declarations = true;
  if (builder->past_declarations && !builder->function) {
    node->flags |= NODE_TRAILING;
    builder->has_trailing = true;
  }
  if (node->op == OpExtInstImport) {
    node->set = builder->inst->set;
    if (!ir->imports[node->set]) ir->imports[node->set] = builder->ref;
  } else if (!builder->function) {
    node->place = current_place(builder);
  }
  add_global(builder, node, node->op == OpExtInstImport);
}

static void read_module_level(Builder *builder, Node *node) {
  Ir *ir = builder->ir;
  switch (node->op) {
    case OpCapability: ir_add_capability(ir, node->words[0]); break;
    case OpExtension: vec_push(ir->arena, ir->extensions, (const char *)node->words); break;
    case OpMemoryModel:
      ir->addressing_model = node->words[0];
      ir->memory_model = node->words[1];
      break;
    case OpEntryPoint:
    case OpExecutionMode:
    case OpExecutionModeId:
      if (opcode_of(builder, node->words[0]) != OpFunction) refuse(builder, "does not name a function");
      ir->had_fragment_shader |= node->op == OpEntryPoint && node_literal(node, 0) == ExecutionModelFragment;
      words_append(ir->arena, node->op == OpEntryPoint ? &ir->entry_points : &ir->modes, &builder->ref, 1);
      break;
    case OpName:
    case OpMemberName:
    case OpDecorate:
    case OpDecorateId:
    case OpDecorateString:
    case OpMemberDecorate:
    case OpMemberDecorateIdEXT:
    case OpMemberDecorateString: read_attribute(builder, node); break;
    case OpDecorationGroup: vec_push(ir->scratch, builder->groups, builder->ref); break;
    case OpGroupDecorate:
    case OpGroupMemberDecorate: vec_push(ir->scratch, builder->group_uses, builder->ref); break;
    case OpTypeForwardPointer:
      if (opcode_of(builder, node->words[0]) != OpTypePointer &&
          opcode_of(builder, node->words[0]) != OpTypeUntypedPointerKHR)
        refuse(builder, "does not name a pointer type");
      if (node->words[0] > builder->ref) ir_node(ir, node->words[0])->flags |= NODE_FORWARD_DECLARED;
      break;
    case OpUndef:
    case OpVariable:
    case OpUntypedVariableKHR: read_declaration(builder, node, false); break;
    default: {
      uint32_t opcode_class = opcode_class_of(node->op);
      if (opcode_class == CLASS_TYPE || opcode_class == CLASS_CONSTANT || opcode_class == CLASS_SPEC_CONSTANT) {
        ir->has_spec_constants |= opcode_class == CLASS_SPEC_CONSTANT;
        read_declaration(builder, node, opcode_class == CLASS_TYPE);
      } else if (opcode_class == CLASS_CONTROL_FLOW || opcode_class == CLASS_FUNCTION ||
                 opcode_is_terminator(node->op)) {
        refuse(builder, "stands outside a function");
      } else {
        read_other_global(builder, node);
      }
    }
  }
}

static void begin_function(Builder *builder, Node *node) {
  Ir *ir = builder->ir;
  if (builder->function) refuse(builder, "stands inside another function");
  Function *function = builder->function = arena_new(ir->arena, Function);
  function->ref = builder->ref;
  function->signature = node_arg(ir, node, 0);
  function->control = node_literal(node, 0);
  if (ir_op(ir, function->signature) != OpTypeFunction) refuse(builder, "has no function type");
  node->arg_count = node->literal_count = 0;
  node->function = function;
  node->place = current_place(builder);
  builder->past_declarations = true;
  vec_push(ir->arena, ir->functions, builder->ref);
}

/* Returns whether the instruction was one that rides outside the blocks. */
static bool read_debug(Builder *builder, Node *node) {
  Ir *ir = builder->ir;
  uint32_t number = node_literal(node, 0);
  bool is_shader = builder->inst->set == SET_SHADER_DEBUG;
  if (number == ShaderDebugScope || number == ShaderDebugNoScope) {
    Ref scope = node_arg(ir, node, 1), inlined_at = node_arg(ir, node, 2);
    bool is_usable = scope < builder->ref && set_is_debug_info(ir_set_of(ir, scope)) && !ir_parent(ir, scope);
    set_place(builder, &builder->place.scope, is_usable ? scope : 0);
    set_place(builder, &builder->place.inlined_at, is_usable && inlined_at < builder->ref ? inlined_at : 0);
    ir->has_scopes = true;
  } else if (is_shader && (number == ShaderDebugLine || number == ShaderDebugNoLine)) {
    set_place(builder, &builder->place.debug_line, number == ShaderDebugLine ? builder->ref : 0);
  } else if (is_shader && number == ShaderDebugFunctionDefinition) {
    builder->function->definition = builder->ref;
    node->place = current_place(builder);
  } else if ((number == ShaderDebugDeclare || number == ShaderDebugValue) && node->arg_count >= RECORD_INDEXES) {
    node->place = current_place(builder);
    if (number == ShaderDebugValue) node->flags |= RECORD_GIVEN;
    /* One among the parameters waits on the function for the first block. */
    ir_add_record(ir, builder->block ? builder->block : builder->function->ref, builder->ref);
  } else {
    return false;
  }
  return true;
}

static void check_label(const Builder *builder, Ref ref) {
  if (opcode_of(builder, ref) != OpLabel) refuse(builder, "has a target that is not a block");
}

static inline void append(Builder *builder, Node *node) {
  Cursor cursor = ir_at_end(builder->ir, builder->block);
  node->place = current_place(builder);
  ir_insert(&cursor, builder->ref);
}

/* Most of a function's instructions, which need only be appended. */
static bool is_plain_code(uint32_t op) {
  return !op_has(op, OP_CLOBBERS | OP_STAYS | OP_SUBGROUP) && op != OpSampledImage && op != OpSelect && op != OpPhi &&
         op != OpCopyLogical;
}

static void note_run_time_args(const Builder *builder, Node *node) {
  const uint8_t *kinds = index_kinds(builder->index, builder->inst);
  uint32_t picky = picky_args(node->op);
  for (uint32_t word = 1, at = 0; word < builder->inst->word_count && at < MIN(node->arg_count, 16); word++) {
    if (!kind_is_id(kinds[word]) || kinds[word] == KindIdResult || kinds[word] == KindIdResultType) continue;
    bool is_picky = picky >> at & 1 || kinds[word] == KindIdScope || kinds[word] == KindIdMemorySemantics;
    if (is_picky && !opcode_is_constant(opcode_of(builder, node->words[at]))) node->run_time_args |= 1 << at;
    at++;
  }
}

static void read_in_block(Builder *builder, Node *node) {
  Ir *ir = builder->ir;
  Block *block = ir_block(ir, builder->block);
  switch (node->op) {
    case OpLoopMerge:
    case OpSelectionMerge:
      for (uint32_t i = 0; i < node->arg_count; i++) check_label(builder, node->words[i]);
      block->merge = node_arg(ir, node, 0);
      block->continue_target = node_arg(ir, node, 1);
      block->control = node_literals(node);
      return;
    case OpCopyLogical: /* its two types may have merged */
      if (node->words[0] < builder->ref && ir_type(ir, node_arg(ir, node, 0)) == node->type) node->op = OpCopyObject;
      break;
    case OpPhi:
    case OpSelect: ir->had_opaque_choice |= ir_has_flag(ir, node->type, TYPE_OPAQUE); break;
    case OpSampledImage: ir->has_sampled_images = true; break;
    case OpExtInst:
      if (builder->inst->set != SET_GLSL) break;
      node->op = (uint16_t)(OP_GLSL + node_literal(node, 0));
      node->words++;
      node->arg_count--;
      node->literal_count = 0;
      break;
    case OpBranch: check_label(builder, node->words[0]); break;
    case OpBranchConditional:
    case OpSwitch:
      for (uint32_t i = 1; i < node->arg_count; i++) check_label(builder, node->words[i]);
      break;
    default: {
      uint32_t opcode_class = opcode_class_of(node->op);
      if (opcode_class == CLASS_TYPE || opcode_class == CLASS_CONSTANT || opcode_class == CLASS_SPEC_CONSTANT ||
          opcode_class == CLASS_ANNOTATION || opcode_class == CLASS_MODE_SETTING || opcode_class == CLASS_DEBUG ||
          node->op == OpExtInstImport || node->op == OpExtension)
        refuse(builder, "stands inside a function");
      note_run_time_args(builder, node);
    }
  }
  append(builder, node);
  if (node->type || !opcode_is_terminator(node->op)) return;
  builder->block = 0;
  builder->place = (Place){0};
  builder->place_changed = true;
}

/* A non-semantic instruction between two functions is written after all of them, where no later one could name it. */
static bool names_trailing(const Ir *ir, const Node *node) {
  for (uint32_t i = 0; i < node->arg_count; i++)
    if (ir_has_flag(ir, node->words[i], NODE_TRAILING)) return true;
  return false;
}

static void read_in_function(Builder *builder, Node *node) {
  Ir *ir = builder->ir;
  Function *function = builder->function;
  if (builder->has_trailing && set_is_non_semantic(builder->inst->set) && names_trailing(ir, node)) {
    node->flags |= NODE_TRAILING | NODE_DEAD;
    return;
  }
  if (set_is_debug_info(builder->inst->set) && read_debug(builder, node)) return;
  bool starts_a_part = node->op == OpLabel || node->op == OpFunctionParameter || node->op == OpFunctionEnd;
  if (starts_a_part && builder->block) refuse(builder, "follows a block that has no terminator");
  if (node->op == OpLabel) {
    builder->block = builder->ref;
    node->block = arena_new(ir->arena, Block);
    node->parent = function->ref;
    vec_push(ir->arena, function->blocks, builder->ref);
    ir_pass_records(ir, function->ref, builder->ref);
  } else if (node->op == OpFunctionParameter) {
    node->parent = function->ref;
    vec_push(ir->arena, function->parameters, builder->ref);
  } else if (node->op == OpFunctionEnd) {
    builder->function = NULL;
  } else if (node->op == OpUndef) {
    read_declaration(builder, node, false);
  } else if (set_is_debug_info(builder->inst->set) && !builder->block) {
    read_other_global(builder, node);
  } else if (builder->block) {
    read_in_block(builder, node);
  } else {
    refuse(builder, "stands outside a block");
  }
}

const char *ir_cannot_read(const Index *index) {
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++) {
    if (inst->opcode == OpMemoryModel) break;
    if (inst->opcode != OpCapability) continue;
    if (inst->words[1] == CapabilityLongCompositesINTEL) return "composites that continue over several instructions";
    if (inst->words[1] == CapabilitySpecConditionalINTEL || inst->words[1] == CapabilityFunctionVariantsINTEL)
      return "conditional declarations";
  }
  return NULL;
}

Ref ir_read(Ir *ir, const Index *index) {
  ArenaMark mark = arena_mark(ir->scratch);
  bool is_first = ir->node_count == 1;
  Builder builder = {.ir = ir, .index = index, .base = ir_add_nodes(ir, index->inst_count)};
  builder.words = arena_copy(ir->arena, index->words, index->word_count * sizeof(uint32_t));

  vec_reserve(ir->arena, ir->globals, 128);
  ir->version = index->version;
  ir->generator = index->generator;
  if (is_first) ir->bound = index->bound;
  for (uint32_t number = 0; number < index->inst_count; number++) {
    const Inst *inst = builder.inst = &index->insts[number];
    Node *node = ir_node(ir, builder.ref = builder.base + number);
    node->op = inst->opcode;
    node->id = is_first ? inst->id : 0;
    read_operands(&builder, inst, node);
    if (builder.block && is_plain_code(node->op)) {
      append(&builder, node);
    } else if (node->op == OpLine || node->op == OpNoLine) {
      set_place(&builder, &builder.place.line, node->op == OpLine ? builder.ref : 0);
    } else if (node->op == OpFunction) {
      begin_function(&builder, node);
    } else if (node->op != OpNop && builder.function) {
      read_in_function(&builder, node);
    } else if (node->op != OpNop) {
      read_module_level(&builder, node);
    }
  }
  if (builder.function) refuse(&builder, "ends the module inside a function");
  apply_groups(&builder);
  /* A non-semantic instruction may name anything, a group too. */
  vec_each (Ref, group, builder.groups) ir_replace(ir, *group, ir_lost_name(ir));
  arena_rewind(ir->scratch, mark);
  return builder.base;
}
