/* Reads the declarations, and puts the reflection of each entry point and of the module together. */
#include "base/sort.h"
#include "reflect/reflector.h"

typedef Vec(const void *) PointerList;

typedef struct Resource {
  uint32_t root;
  ReflectedDescriptor descriptor; /* for push constants too: they have no binding, and so sort last */
  const void *published;          /* by the only entry point, whose accesses are the module's */
} Resource;

typedef struct Gathered {
  Vec(const Inst *) entry_points, modes, variables;
  PointerList capabilities, extensions, spec_constants;
  Vec(Resource) resources;
  const Inst *workgroup_size; /* the constant that is this built-in */
} Gathered;

static const void *keep_list(Reflector *r, PointerList list, uint32_t *count) {
  *count = list.count;
  return keep_vec(r->keep, list);
}

/* ---- Declarations ---- */

static void note_name(Reflector *r, const Inst *name) {
  uint32_t place = index_place(r->index, name->words[1]);
  if (place && place < r->layouts->place_count) r->names[place] = name;
}

static void add_type(Reflector *r, const Inst *inst) {
  if (inst->opcode == OpTypePointer) r->has_physical_pointers |= inst->words[2] == StorageClassPhysicalStorageBuffer;
  /* Logical pointers are a third of all types, and no field is one. */
  if (inst->opcode == OpTypeFunction || type_layout(r->layouts, inst->id)->inst == inst ||
      (inst->opcode == OpTypePointer && inst->words[2] != StorageClassPhysicalStorageBuffer))
    return;
  bool has_length = inst->opcode == OpTypeArray || inst->opcode == OpTypeVectorIdEXT;
  uint64_t length = has_length ? default_value(r, inst->words[3]).bits : 0;
  type_layouts_add(r->layouts, inst, (uint32_t)MIN(length, UINT32_MAX));
}

static void gather_declaration(Reflector *r, Gathered *all, const Inst *inst) {
  switch (inst->opcode) {
    case OpCapability: vec_push(r->arena, all->capabilities, grammar_name(KindCapability, inst->words[1])); break;
    case OpExtension: vec_push(r->arena, all->extensions, kept_string(r, inst, 1)); break;
    case OpEntryPoint: vec_push(r->arena, all->entry_points, inst); break;
    case OpExecutionMode:
    case OpExecutionModeId: vec_push(r->arena, all->modes, inst); break;
    case OpName: note_name(r, inst); break;
    case OpMemberName:
      map_put(r->arena, &r->member_names, map_key(inst->words[1], inst->words[2]), index_number(r->index, inst) + 1);
      break;
    case OpSpecConstantOp: compute_default(r, inst); break;
    case OpSpecConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse: {
      const Decorated *id = decorations_find(r->decorations, decorations_on(r, inst->id), DecorationSpecId);
      if (id) vec_push(r->arena, all->spec_constants, reflect_spec_constant(r, inst, id->operands[0]));
      break;
    }
    case OpConstantComposite:
    case OpSpecConstantComposite:
      if (stated_in(r, decorations_on(r, inst->id), DecorationBuiltIn) == BuiltInWorkgroupSize)
        all->workgroup_size = inst;
      break;
    case OpVariable:
    case OpUntypedVariableKHR:
      if (storage_is_reflected(inst->words[3])) vec_push(r->arena, all->variables, inst);
      break;
    case OpDecorate:
    case OpMemberDecorate:
    case OpConstant: break;
    default:
      if (opcode_is_type(inst->opcode)) add_type(r, inst);
  }
}

static const TypeLayout *contents_of(const Reflector *r, const Inst *variable) {
  uint32_t id =
      variable->opcode == OpVariable ? inst_word(index_def(r->index, variable->type), 3) : inst_word(variable, 4);
  return type_layout(r->layouts, id);
}

static void warn_of_unbound(const Reflector *r, const Inst *variable, const char *reason) {
  const Inst *name = r->names[index_number(r->index, variable) + 1];
  const char *shown = name && *inst_string(name, 2) ? arena_printf(r->arena, "'%s'", inst_string(name, 2))
                                                    : arena_printf(r->arena, "%%%u", variable->id);
  SpryMessage *message = job_report(r->job, SPRY_SEVERITY_WARNING, "the resource %s is left out: %s", shown, reason);
  message->line = index_number(r->index, variable) + 1;
  message->offset = index_offset(r->index, variable);
}

/* What may be done to a variable; 0 if it is no part of the reflection. */
static uint32_t accesses_of_variable(const Reflector *r, const Inst *variable, const TypeLayout *type) {
  uint32_t storage = variable->words[3];
  if (storage == StorageClassOutput) return ACCESS_ANY;
  if (storage == StorageClassInput || storage == StorageClassPushConstant) return ACCESS_READS;
  uint32_t accesses = descriptor_accesses(r, variable, type);
  bool has_binding = stated_in(r, decorations_on(r, variable->id), DecorationBinding) != NOT_STATED;
  if (accesses && !has_binding) warn_of_unbound(r, variable, "it has no binding");
  if (!accesses && has_binding) warn_of_unbound(r, variable, "Vulkan has no descriptor of its type");
  return has_binding ? accesses : 0;
}

static void add_variable(Reflector *r, Gathered *all, const Inst *variable) {
  const TypeLayout *type = contents_of(r, variable);
  uint32_t possible = accesses_of_variable(r, variable, type), storage = variable->words[3];
  if (!possible) return;
  uint32_t root = add_tree(r, variable, type, possible);
  part_at(r, root)->variable = variable;
  r->reaches[index_number(r->index, variable) + 1] = reach_of(root, 0);
  if (storage == StorageClassInput || storage == StorageClassOutput) return;
  Resource resource = {root, {{SPRY_NONE, SPRY_NONE}}};
  if (storage != StorageClassPushConstant) resource.descriptor = describe_descriptor(r, root);
  /* An array of buffers has no size of its own, so it tells that of one. */
  part_at(r, root)->field.size = size_of_struct(r, root);
  vec_push(r->arena, all->resources, resource);
}

static bool bound_before(const void *context, const void *a, const void *b) {
  (void)context;
  const SpryDescriptor *first = &((const Resource *)a)->descriptor.shown;
  const SpryDescriptor *second = &((const Resource *)b)->descriptor.shown;
  return map_key(first->set, first->binding) < map_key(second->set, second->binding);
}

static bool mode_before(const void *context, const void *a, const void *b) {
  (void)context;
  return (*(const Inst *const *)a)->words[1] < (*(const Inst *const *)b)->words[1];
}

static bool counts_for(const char *counter, const char *buffer) {
  static const char prefix[] = "counter.var.", suffix[] = "@count";
  size_t length = strlen(buffer);
  if (!strncmp(counter, prefix, sizeof prefix - 1)) return !strcmp(counter + sizeof prefix - 1, buffer);
  return length && !strncmp(counter, buffer, length) && !strcmp(counter + length, suffix);
}

/* Unless they are asked for reflection decorations, DXC and glslang tell a counter only by its name. */
static void find_counters_by_name(Reflector *r, const Gathered *all) {
  vec_each (Resource, counter, all->resources) {
    const char *name = part_at(r, counter->root)->field.name;
    if (!strpbrk(name, "@.")) continue;
    vec_each (Resource, buffer, all->resources) {
      SpryDescriptor *shown = &buffer->descriptor.shown;
      count_steps(r, 1 + (uint32_t)strlen(name));
      if (shown->counter_binding != SPRY_NONE || !counts_for(name, part_at(r, buffer->root)->field.name)) continue;
      shown->counter_set = counter->descriptor.shown.set;
      shown->counter_binding = counter->descriptor.shown.binding;
    }
  }
}

static void gather_declarations(Reflector *r, Gathered *all) {
  const Inst *inst = r->index->insts, *first_function = inst + r->layouts->place_count - 1;
  for (; inst != first_function; inst++) gather_declaration(r, all, inst);
  for (uint32_t i = 0; i < all->variables.count; i++) add_variable(r, all, all->variables.items[i]);
  add_pointee_trees(r);
  find_counters_by_name(r, all);
  sort_stable(r->arena, all->resources.items, all->resources.count, sizeof(Resource), bound_before, NULL);
  for (uint32_t i = 0; i < all->resources.count; i++) part_at(r, all->resources.items[i].root)->resource = i + 1;
  sort_stable(r->arena, all->modes.items, all->modes.count, sizeof(const Inst *), mode_before, NULL);
  survey_code(r, first_function);
}

/* ---- Resources ---- */

static bool is_push_constants(const Resource *resource) { return resource->descriptor.shown.binding == SPRY_NONE; }

static const void *publish_resource(Reflector *r, const Resource *resource, MarkScope scope) {
  const SpryField *field = publish_tree(r, resource->root, scope);
  if (is_push_constants(resource)) {
    ReflectedPushConstants block = describe_push_constants(r, resource->root);
    block.shown.field = field;
    return keep_copy(r->keep, &block, sizeof block);
  }
  ReflectedDescriptor *descriptor = keep_copy(r->keep, &resource->descriptor, sizeof *descriptor);
  descriptor->shown.field = field;
  return descriptor;
}

static void reflect_entry_resources(Reflector *r, Gathered *all, SpryEntryPoint *shown) {
  Words positions = {0};
  vec_each (uint32_t, root, r->touched)
    if (part_at(r, *root)->resource) vec_push(r->arena, positions, part_at(r, *root)->resource - 1);
  sort_words(r->arena, positions.items, positions.count);
  PointerList descriptors = {0};
  vec_each (uint32_t, position, positions) {
    Resource *resource = &all->resources.items[*position];
    const void *published = publish_resource(r, resource, IN_ENTRY_POINT);
    if (all->entry_points.count == 1) resource->published = published;
    if (is_push_constants(resource)) {
      shown->push_constants = published;
    } else {
      vec_push(r->arena, descriptors, published);
    }
  }
  shown->descriptors = keep_list(r, descriptors, &shown->descriptor_count);
}

static void reflect_module_resources(Reflector *r, const Gathered *all, SpryReflection *shown) {
  PointerList lists[2] = {0}, pointees = {0};
  vec_each (Resource, resource, all->resources) {
    const void *published = resource->published ? resource->published : publish_resource(r, resource, IN_MODULE);
    vec_push(r->arena, lists[is_push_constants(resource)], published);
  }
  shown->descriptors = keep_list(r, lists[false], &shown->descriptor_count);
  shown->push_constants = keep_list(r, lists[true], &shown->push_constant_count);
  vec_each (uint32_t, root, r->pointees) vec_push(r->arena, pointees, publish_tree(r, *root, IN_MODULE));
  shown->pointees = keep_list(r, pointees, &shown->pointee_count);
}

/* ---- Entry points ---- */

/* A VkShaderStageFlagBits. */
static uint32_t stage_bit(uint32_t model) {
  if (model <= ExecutionModelGLCompute) return 1u << model;
  switch (model) {
    case ExecutionModelTaskNV:
    case ExecutionModelTaskEXT: return 0x40;
    case ExecutionModelMeshNV:
    case ExecutionModelMeshEXT: return 0x80;
    case ExecutionModelRayGenerationKHR: return 0x100;
    case ExecutionModelAnyHitKHR: return 0x200;
    case ExecutionModelClosestHitKHR: return 0x400;
    case ExecutionModelMissKHR: return 0x800;
    case ExecutionModelIntersectionKHR: return 0x1000;
    case ExecutionModelCallableKHR: return 0x2000;
    default: return 0;
  }
}

/* The instruction has the three sizes from word 3 on, as ids or as numbers. */
static void take_workgroup_size(const Reflector *r, SpryEntryPoint *shown, const Inst *inst) {
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t word = inst_word(inst, 3 + i);
    bool is_id = inst->id || inst->words[2] == ExecutionModeLocalSizeId;
    shown->workgroup_size[i] = is_id ? (uint32_t)default_value(r, word).bits : word;
    shown->workgroup_size_ids[i] = is_id ? stated_in(r, decorations_on(r, word), DecorationSpecId) : SPRY_NONE;
  }
}

static const SpryMode *reflect_mode(Reflector *r, const Inst *inst) {
  uint32_t count = inst->word_count - 3u, *operands = keep_copy(r->keep, inst->words + 3, count * sizeof *operands);
  count_fields(r, 1 + count);
  for (uint32_t i = 0; i < count; i++)
    if (kind_is_id(index_kinds(r->index, inst)[3 + i])) operands[i] = (uint32_t)default_value(r, operands[i]).bits;
  SpryMode mode = {grammar_name(KindExecutionMode, inst->words[2]), count, operands};
  return keep_copy(r->keep, &mode, sizeof mode);
}

static void reflect_modes(Reflector *r, const Gathered *all, uint32_t function, SpryEntryPoint *shown) {
  uint32_t low = 0;
  for (uint32_t high = all->modes.count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (all->modes.items[middle]->words[1] < function) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  PointerList modes = {0};
  for (; low < all->modes.count && all->modes.items[low]->words[1] == function; low++) {
    const Inst *mode = all->modes.items[low];
    vec_push(r->arena, modes, reflect_mode(r, mode));
    if (mode->words[2] == ExecutionModeLocalSize || mode->words[2] == ExecutionModeLocalSizeId)
      take_workgroup_size(r, shown, mode);
  }
  shown->modes = keep_list(r, modes, &shown->mode_count);
}

static const SpryEntryPoint *reflect_entry_point(Reflector *r, Gathered *all, const Inst *entry) {
  uint32_t model = entry->words[1];
  SpryEntryPoint *shown = keep_new(r->keep, SpryEntryPoint);
  shown->name = kept_string(r, entry, 3);
  shown->model = grammar_name(KindExecutionModel, model);
  shown->stage = stage_bit(model);
  memset(shown->workgroup_size_ids, 0xFF, sizeof shown->workgroup_size_ids);
  reflect_modes(r, all, entry->words[2], shown);
  bool has_workgroups = shown->stage & (stage_bit(ExecutionModelGLCompute) | stage_bit(ExecutionModelTaskEXT) |
                                        stage_bit(ExecutionModelMeshEXT));
  if (all->workgroup_size && has_workgroups) take_workgroup_size(r, shown, all->workgroup_size);
  mark_from_function(r, entry->words[2]);
  /* Vulkan counts all that an entry point lists as statically used. */
  for (uint32_t at = first_interface_word(entry); at < entry->word_count; at++)
    mark_part(r, root_of_variable(r, entry->words[at]), 0);
  sort_words(r->arena, r->touched.items, r->touched.count);
  reflect_entry_resources(r, all, shown);
  reflect_stage_interface(r, entry, shown);
  return shown;
}

static bool spec_constant_before(const void *context, const void *a, const void *b) {
  (void)context;
  return ((const SprySpecConstant *)*(const void *const *)a)->constant_id <
         ((const SprySpecConstant *)*(const void *const *)b)->constant_id;
}

const SpryReflection *reflect_module(Job *job, Arena *arena, Keep *keep, const Index *index) {
  Reflector reflector = {job, arena, keep, index, decorations_read(arena, index)}, *r = &reflector;
  r->layouts = type_layouts_begin(arena, index, r->decorations);
  r->names = arena_zeroed_array(arena, const Inst *, r->layouts->place_count);
  r->kept = arena_zeroed_array(arena, const void *, r->layouts->place_count);
  r->reaches = arena_zeroed_array(arena, uint32_t, index->inst_count + 1);
  vec_reserve(arena, r->parts, 32);
  add_parts(r, 1);
  Gathered all = {0};
  gather_declarations(r, &all);

  SpryReflection *shown = keep_new(keep, SpryReflection);
  shown->version = index->version;
  PointerList entry_points = {0};
  for (uint32_t i = 0; i < all.entry_points.count; i++)
    vec_push(arena, entry_points, reflect_entry_point(r, &all, all.entry_points.items[i]));
  if (!entry_points.count) mark_all_functions(r);
  shown->entry_points = keep_list(r, entry_points, &shown->entry_point_count);
  reflect_module_resources(r, &all, shown);
  sort_stable(arena, all.spec_constants.items, all.spec_constants.count, sizeof(const void *), spec_constant_before,
              NULL);
  shown->spec_constants = keep_list(r, all.spec_constants, &shown->spec_constant_count);
  shown->capabilities = keep_list(r, all.capabilities, &shown->capability_count);
  shown->extensions = keep_list(r, all.extensions, &shown->extension_count);
  return shown;
}
