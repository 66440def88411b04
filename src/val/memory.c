/* Loads, stores and copies, and their memory operands. */
#include "val/interface.h"
#include "val/operations/scopes.h"

/* ---- Memory operands ---- */

enum { READS = 1, WRITES = 2 };

/* What one mask of memory operands governs. */
typedef struct Access {
  const Shape *pointers[2]; /* the same twice, unless a copy's two pointers share a mask */
  const Shape *data;
  uint32_t direction;
} Access;

static bool is_shared(uint32_t storage) {
  switch (storage) {
    case StorageClassUniform:
    case StorageClassWorkgroup:
    case StorageClassCrossWorkgroup:
    case StorageClassGeneric:
    case StorageClassImage:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassTaskPayloadWorkgroupEXT: return true;
    default: return false;
  }
}

/* `at` is the mask's place, which may be past the end. */
static void check_memory_operands(Validator *v, const Inst *inst, uint32_t at, Access access) {
  uint32_t mask = inst_word(inst, at++);
  bool physical = access.pointers[0]->storage == StorageClassPhysicalStorageBuffer ||
                  access.pointers[1]->storage == StorageClassPhysicalStorageBuffer;
  val_require(v, !physical || mask & MemoryAccessAligned, STANDALONE("PhysicalStorageBuffer64-04708"),
              "an access to PhysicalStorageBuffer memory needs the Aligned operand");
  if (mask & MemoryAccessAligned) {
    uint32_t alignment = inst->words[at++];
    uint32_t scalar = physical && access.data->id ? type_tally(v, access.data).largest_scalar : 0;
    val_require(v, is_power_of_two(alignment), NULL, "the alignment %u is not a power of two", alignment);
    val_require(v, alignment >= scalar, STANDALONE("PhysicalStorageBuffer64-06314"),
                "the alignment %u is less than the %u bytes of the largest scalar in %s", alignment, scalar,
                val_name(v, access.data->id));
  }
  if (mask & MemoryAccessMakePointerAvailable) {
    val_require(v, access.direction & WRITES, NULL, "MakePointerAvailable is for writes, not reads");
    val_require(v, mask & MemoryAccessNonPrivatePointer, NULL, "MakePointerAvailable needs NonPrivatePointer");
    val_check_memory_scope(v, inst->words[at++]);
  }
  if (mask & MemoryAccessMakePointerVisible) {
    val_require(v, access.direction & READS, NULL, "MakePointerVisible is for reads, not writes");
    val_require(v, mask & MemoryAccessNonPrivatePointer, NULL, "MakePointerVisible needs NonPrivatePointer");
    val_check_memory_scope(v, inst->words[at]);
  }
  for (uint32_t i = 0; i < 2 && mask & MemoryAccessNonPrivatePointer; i++)
    val_require(v, is_shared(access.pointers[i]->storage), NULL,
                "NonPrivatePointer is for memory that invocations share, not the %s storage class",
                storage_name(access.pointers[i]->storage));
}

void check_other_access(Validator *v, const Inst *inst, uint32_t pointer_word, bool writes) {
  const Shape *pointer = val_type_of(v, inst->words[pointer_word]);
  const uint8_t *kinds = index_kinds(&v->index, inst);
  uint32_t at = pointer_word;
  while (at < inst->word_count && kinds[at] != KindMemoryAccess) at++;
  if (at < inst->word_count)
    check_memory_operands(v, inst, at, (Access){{pointer, pointer}, &v->no_shape, writes ? WRITES : READS});
}

/* ---- Descriptor heaps ---- */

static void check_descriptor_source(Validator *v, const Inst *load, const Shape *type) {
  uint32_t heap = type->opcode == OpTypeSampler ? BuiltInSamplerHeapEXT : BuiltInResourceHeapEXT;
  const char *vuid = type->opcode == OpTypeSampler                    ? STANDALONE("Result-11336")
                     : type->opcode == OpTypeImage                    ? STANDALONE("Result-11337")
                     : type->opcode == OpTypeAccelerationStructureKHR ? STANDALONE("Result-11339")
                                                                      : NULL;
  const Inst *root = pointer_root(v, load->words[3]);
  if (!vuid || !is_variable(root) || root->words[3] == StorageClassFunction || root->words[3] == StorageClassPrivate)
    return;
  val_require(v, is_built_in(v, root, heap) || is_decorated(v, root->id, DecorationBinding), vuid,
              "an %s must come from a variable with a binding, or from the %s built-in", opcode_name(type->opcode),
              grammar_name(KindBuiltIn, heap));
}

void check_buffer_pointer(Validator *v, const Inst *inst) {
  const Shape *pointer = val_result_type(v, inst);
  const Inst *root = pointer_root(v, inst->words[3]);
  val_require(v, pointer->storage == StorageClassUniform || pointer->storage == StorageClassStorageBuffer, NULL,
              "the Result Type must be a pointer to the Uniform or StorageBuffer storage class");
  val_require(v,
              val_type_of(v, inst->words[3])->opcode == OpTypeUntypedPointerKHR &&
                  (root->opcode == OpFunctionParameter || is_built_in(v, root, BuiltInResourceHeapEXT)),
              NULL, "the Buffer must be an untyped pointer into the ResourceHeapEXT built-in");
  require_layout(v, pointer->element, pointer->storage, inst);
}

/* ---- Loads and stores ---- */

static inline const Shape *accessed_pointer(Validator *v, uint32_t id) {
  const Shape *pointer = val_type_of(v, id);
  val_require(v, pointer->form == FORM_POINTER, NULL, "%s is not a pointer", val_name(v, id));
  val_require(v, val_def(v, id)->opcode != OpUndef || !is_logical_pointer(v, pointer), NULL,
              "%s is undefined, and a logical pointer must lead to a variable", val_name(v, id));
  return pointer;
}

static void refuse_ray_query(Validator *v, const Shape *type) {
  val_require(v,
              !(type->holds & HOLDS_RAY_QUERY) || v->job->options->will_legalize ||
                  val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION),
              NULL, "a ray query cannot be loaded, stored or copied" HINT "use it through its pointer");
}

static void check_unusual_data(Validator *v, const Shape *type) {
  refuse_ray_query(v, type);
  val_require(v, !(type->holds & HOLDS_RUNTIME_ARRAY), NULL, "%s has no fixed size, since it holds a runtime array",
              val_name(v, type->id));
  val_require(
      v, !(type->holds & v->storage_only) || type->form & (FORM_SCALAR_OR_VECTOR | FORM_MATRIX), NULL,
      "without arithmetic on 8-bit or 16-bit numbers, they can only be accessed as scalars, vectors or matrices");
}

void check_load(Validator *v, const Inst *inst) {
  const Shape *type = val_result_type(v, inst), *pointer = accessed_pointer(v, inst->words[3]);
  if (UNLIKELY(pointer->element != type) && !val_awaits_image_format(v, pointer->element, type)) {
    val_require(v, pointer->opcode == OpTypeUntypedPointerKHR, NULL, "the Result Type is %s, but the pointer is to %s",
                val_name(v, type->id), val_name(v, pointer->element->id));
    require_layout(v, type, pointer->storage, inst);
  }
  if (UNLIKELY(type->holds & (HOLDS_RUNTIME_ARRAY | HOLDS_RAY_QUERY | v->storage_only))) check_unusual_data(v, type);
  if (UNLIKELY(inst->word_count > 4 || pointer->storage == StorageClassPhysicalStorageBuffer))
    check_memory_operands(v, inst, 4, (Access){{pointer, pointer}, type, READS});
  if (UNLIKELY(pointer->storage == StorageClassOutput) && v->vulkan && v->function &&
      v->function->models & MODEL_MESH_EXT && !v->interface->mesh_output_read)
    v->interface->mesh_output_read = inst;
  if (UNLIKELY(type->holds & HOLDS_HANDLE && v->vulkan && val_has(v, CapabilityDescriptorHeapEXT)))
    check_descriptor_source(v, inst, type);
}

static void check_writable(Validator *v, uint32_t id, const Shape *pointer) {
  switch (pointer->storage) {
    case StorageClassUniformConstant:
    case StorageClassInput:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR:
      val_fail(v, v->inst, NULL, "%s points to the %s storage class, which is read-only", val_name(v, id),
               storage_name(pointer->storage));
    case StorageClassHitAttributeKHR:
      val_require_models(v, MODEL_ALL & ~(MODEL_ANY_HIT | MODEL_CLOSEST_HIT), STANDALONE("HitAttributeKHR-04703"),
                         "writing a hit attribute");
      break;
    case StorageClassUniform: {
      const Inst *root = pointer_root(v, id);
      val_require(
          v,
          !v->vulkan || !is_variable(root) || !is_decorated(v, innermost(variable_type(v, root))->id, DecorationBlock),
          STANDALONE("Uniform-06925"), "%s is a uniform buffer, which is read-only", val_name(v, root->id));
      break;
    }
    default: break;
  }
}

static const char *handle_name(const Shape *handle) {
  switch (handle->opcode) {
    case OpTypeSampler: return "a sampler";
    case OpTypeAccelerationStructureKHR: return "an acceleration structure";
    case OpTypeTensorARM: return "a tensor";
    default: return "an image";
  }
}

static void check_handle_store(Validator *v, const Shape *type) {
  const Shape *handle = innermost(type);
  val_require(v, !v->vulkan || handle->form == FORM_STRUCT || val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION),
              STANDALONE("OpTypeImage-06924"),
              "%s cannot be stored to" HINT
              "the module needs legalizing: 'spry legalize' or 'spirv-opt --legalize-hlsl' rewrites this",
              handle_name(handle));
}

typedef struct TypePair {
  const Shape *a, *b;
} TypePair;

/* Whether two structs differ only in their names and in decorations other than Offset. */
static bool same_layout(Validator *v, const Shape *first, const Shape *second) {
  Vec(TypePair) pending = {0};
  Map *seen = &v->interface->same_layouts;
  vec_push(v->arena, pending, (TypePair){first, second});
  while (pending.count) {
    TypePair pair = vec_pop(pending);
    if (pair.a == pair.b || map_get(seen, map_key(pair.a->id, pair.b->id))) continue;
    bool same = pair.a->form == FORM_STRUCT && pair.b->form == FORM_STRUCT && pair.a->count == pair.b->count;
    for (uint32_t i = 0; same && i < pair.a->count; i++) {
      const Decorated *a = val_member_decoration(v, pair.a, i, DecorationOffset);
      const Decorated *b = val_member_decoration(v, pair.b, i, DecorationOffset);
      same = !a || !b || a->operands[0] == b->operands[0];
      vec_push(v->arena, pending, (TypePair){val_member(v, pair.a, i), val_member(v, pair.b, i)});
    }
    if (!same) {
      *seen = (Map){0};
      return false;
    }
    map_put(v->arena, seen, map_key(pair.a->id, pair.b->id), 1);
  }
  return true;
}

static void check_other_stored_type(Validator *v, const Inst *inst, const Shape *pointer, const Shape *type) {
  if (pointer->opcode == OpTypeUntypedPointerKHR) {
    require_layout(v, type, pointer->storage, inst);
    return;
  }
  if (val_awaits_image_format(v, pointer->element, type)) return;
  val_require(v, val_option(v, SPRY_OPTION_RELAX_STRUCT_STORE) && same_layout(v, pointer->element, type), NULL,
              "the Object has type %s, but the pointer is to %s", val_name(v, type->id),
              val_name(v, pointer->element->id));
}

void check_store(Validator *v, const Inst *inst) {
  const Shape *pointer = accessed_pointer(v, inst->words[1]), *type = val_type_of(v, inst->words[2]);
  if (pointer->storage != StorageClassFunction) check_writable(v, inst->words[1], pointer);
  val_require(v, type->form & ~FORM_VOID, NULL, "%s has no value to store", val_name(v, inst->words[2]));
  if (UNLIKELY(pointer->element != type)) check_other_stored_type(v, inst, pointer, type);
  if (UNLIKELY(inst->word_count > 3 || pointer->storage == StorageClassPhysicalStorageBuffer))
    check_memory_operands(v, inst, 3, (Access){{pointer, pointer}, type, WRITES});
  if (UNLIKELY(type->holds &
               (v->storage_only | HOLDS_HANDLE | HOLDS_TENSOR | HOLDS_LOGICAL_POINTER | HOLDS_RAY_QUERY))) {
    check_unusual_data(v, type);
    if (type->holds & (HOLDS_HANDLE | HOLDS_TENSOR)) check_handle_store(v, type);
    if (is_logical_pointer(v, type) && v->interface->strictly_logical) require_pointer_capability(v, type);
  }
}

/* ---- Copies ---- */

static void check_copy_size(Validator *v, uint32_t size, const Shape *target, const Shape *source) {
  int64_t bytes;
  val_require(v, shape_is(val_type_of(v, size), FORM_SCALAR, SCALAR_INT), NULL, "the Size must be an integer scalar");
  if (!val_signed_constant(v, size, &bytes)) return;
  val_require(v, bytes > 0 || (bytes && val_type_of(v, size)->scalar == SCALAR_UNSIGNED), NULL,
              "a constant Size must be positive");
  if (!val_has(v, CapabilityShader) || bytes % 4 == 0) return;
  bool by_bytes = can_store_narrow(v, target->storage, 8) && can_store_narrow(v, source->storage, 8);
  bool by_halves = (can_store_narrow(v, target->storage, 8) || can_store_narrow(v, target->storage, 16)) &&
                   (can_store_narrow(v, source->storage, 8) || can_store_narrow(v, source->storage, 16));
  val_require(v, by_bytes || (by_halves && bytes % 2 == 0), RUNTIME("Size-11165"),
              "the Size must be a multiple of %d, unless both storage classes have the capability for narrower numbers",
              by_halves ? 2 : 4);
}

static const Shape *copied_type(Validator *v, const Inst *inst, const Shape *target, const Shape *source) {
  const Shape *type = target->element->id ? target->element : source->element;
  val_require(v, type->id, NULL, "the Target or the Source must be a typed pointer");
  val_require(v, type->form != FORM_VOID, NULL, "void cannot be copied");
  val_require(v, !source->element->id || source->element == type, NULL, "the Target points to %s, but the Source to %s",
              val_name(v, type->id), val_name(v, source->element->id));
  val_require(v, !(type->holds & HOLDS_RUNTIME_ARRAY), NULL, "%s has no fixed size, since it holds a runtime array",
              val_name(v, type->id));
  val_require(v, !(type->holds & v->storage_only), NULL,
              "without arithmetic on 8-bit or 16-bit numbers, memory that holds them cannot be copied");
  if (type->holds & (HOLDS_HANDLE | HOLDS_TENSOR)) check_handle_store(v, type);
  if (!target->element->id) require_layout(v, type, target->storage, inst);
  if (!source->element->id) require_layout(v, type, source->storage, inst);
  return type;
}

void check_copy_memory(Validator *v, const Inst *inst) {
  const Shape *target = accessed_pointer(v, inst->words[1]), *source = accessed_pointer(v, inst->words[2]);
  const Shape *type = &v->no_shape;
  uint32_t first = 3;
  refuse_ray_query(v, target->element);
  refuse_ray_query(v, source->element);
  if (inst->opcode == OpCopyMemorySized)
    check_copy_size(v, inst->words[first++], target, source);
  else
    type = copied_type(v, inst, target, source);
  const uint8_t *kinds = index_kinds(&v->index, inst);
  uint32_t second = first + 1;
  while (second < inst->word_count && kinds[second] != KindMemoryAccess) second++;
  if (second < inst->word_count) {
    val_require(v, v->version >= 0x14, NULL, "a second mask of memory operands needs SPIR-V 1.4");
    check_memory_operands(v, inst, first, (Access){{target, target}, type, WRITES});
    check_memory_operands(v, inst, second, (Access){{source, source}, type, READS});
  } else {
    check_memory_operands(v, inst, first, (Access){{target, source}, type, READS | WRITES});
  }
  check_writable(v, inst->words[1], target);
}
