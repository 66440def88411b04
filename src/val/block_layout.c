/* Explicit layout under Vulkan: offsets, strides and alignment.
 *
 * Types can nest into trees of exponential size, so nothing here walks one. A pass from the last declaration to the
 * first hands each struct the rules that it must follow, and the places within 16 bytes where it may start. A pass
 * from the first to the last then measures and checks each once for each set of rules. */
#include "base/sort.h"
#include "val/interface.h"

enum { RULES_COUNT = LAYOUT_EXTENDED + 1 };

#define UNKNOWN_AMOUNT UINT64_MAX

typedef struct Demand {
  const Inst *via; /* an instruction that needs the layout; NULL if none does */
  uint32_t storage;
  uint16_t starts; /* bit N: it may start at an offset of N modulo 16 */
  Extent extent;   /* of a struct, once checked */
} Demand;

/* A nest of arrays, summed up so that it can be checked against its innermost type in one step. */
typedef struct Nest {
  uint64_t last_offset; /* of the last innermost element */
  uint64_t room;        /* for an innermost element, before two overlap */
  uint32_t divisor;     /* the greatest common one of the strides */
  uint16_t starts;      /* of the innermost elements, as in Demand */
  bool faulty;          /* whatever the innermost type */
} Nest;

typedef struct Layout {
  Demand demands[RULES_COUNT];
  Nest nest;
} Layout;

typedef struct Placed {
  uint64_t offset, end, padded_end;
  uint32_t member;
  uint32_t alignment; /* that its offset needs */
  bool may_straddle;
} Placed;

typedef struct Checker {
  Validator *v;
  LayoutRules rules;
  const Shape *type;
  Demand *demand;
} Checker;

/* ---- What is needed ---- */

static Layout *layout_of(Validator *v, const Shape *type) {
  TypeInfo *info = type->info;
  if (!info->layout) info->layout = arena_new(v->arena, Layout);
  return info->layout;
}

static LayoutRules rules_for(const Validator *v, const Shape *type, uint32_t storage) {
  /* Shader records are held to the loosest rules, since builds do not say which they use. */
  if (storage == StorageClassShaderRecordBufferKHR ||
      val_option(v, storage == StorageClassWorkgroup ? SPRY_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT
                                                     : SPRY_OPTION_SCALAR_BLOCK_LAYOUT))
    return LAYOUT_SCALAR;
  bool uniform_buffer = storage == StorageClassUniform && !is_decorated(v, innermost(type)->id, DecorationBufferBlock);
  return uniform_buffer && !val_option(v, SPRY_OPTION_UNIFORM_BUFFER_STANDARD_LAYOUT) ? LAYOUT_EXTENDED : LAYOUT_BASE;
}

static bool checks_layout(const Validator *v, uint32_t storage) {
  if (!v->vulkan || val_option(v, SPRY_OPTION_SKIP_BLOCK_LAYOUT)) return false;
  switch (storage) {
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassWorkgroup: return true;
    case StorageClassUniformConstant: return val_has(v, CapabilityDescriptorHeapEXT);
    default: return false;
  }
}

static Demand *add_demand(Validator *v, const Shape *type, LayoutRules rules, const Inst *via, uint32_t storage,
                          uint16_t starts) {
  Demand *demand = &layout_of(v, type)->demands[rules];
  if (!demand->via) *demand = (Demand){.via = via, .storage = storage, .extent = {0, 1}};
  demand->starts |= starts;
  return demand;
}

void require_layout(Validator *v, const Shape *type, uint32_t storage, const Inst *via) {
  if (!(type->form & (FORM_STRUCT | FORM_ANY_ARRAY)) || !checks_layout(v, storage)) return;
  /* The blocks of an array are separate buffers. */
  if (is_block(innermost(type))) type = innermost(type);
  add_demand(v, type, rules_for(v, type, storage), via, storage, 1);
  v->interface->has_layouts = true;
}

void forbid_layout(Validator *v, const Inst *variable, const Shape *type) {
  val_require_at(v, variable, !(type_traits(type) & TRAIT_LAYOUT), STANDALONE("None-10684"),
                 "%s has the decorations of an explicit layout, which a %s variable cannot have" HINT
                 "declare a second type without Block, Offset and strides, and convert with OpCopyLogical",
                 val_name(v, type->id), storage_name(variable->words[3]));
}

/* ---- Sizes ---- */

static uint32_t common_divisor(uint32_t a, uint32_t b) {
  while (b) {
    uint32_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static uint16_t shift_starts(uint32_t starts, uint64_t offset) {
  starts <<= offset % 16;
  return (uint16_t)(starts | starts >> 16);
}

static uint16_t add_starts(uint16_t starts, uint32_t offsets) {
  uint16_t sums = 0;
  for (uint32_t offset = 0; offsets >> offset; offset++)
    if (offsets >> offset & 1) sums |= shift_starts(starts, offset);
  return sums;
}

/* Its size is 0 unless an option or a bindless addressing mode gives it. */
static Extent descriptor_extent(const Validator *v, const Shape *type) {
  SpryOption size = SPRY_OPTION_BUFFER_DESCRIPTOR_SIZE, alignment = SPRY_OPTION_BUFFER_DESCRIPTOR_ALIGNMENT;
  if (type->opcode == OpTypeSampler) {
    size = SPRY_OPTION_SAMPLER_DESCRIPTOR_SIZE;
    alignment = SPRY_OPTION_SAMPLER_DESCRIPTOR_ALIGNMENT;
  } else if (type->opcode == OpTypeImage || type->opcode == OpTypeSampledImage) {
    size = SPRY_OPTION_IMAGE_DESCRIPTOR_SIZE;
    alignment = SPRY_OPTION_IMAGE_DESCRIPTOR_ALIGNMENT;
  } else if (type->opcode == OpTypeTensorARM) {
    size = SPRY_OPTION_TENSOR_DESCRIPTOR_SIZE;
    alignment = SPRY_OPTION_TENSOR_DESCRIPTOR_ALIGNMENT;
  }
  uint32_t handle = v->interface->bindless_handle_size;
  if (handle && (size == SPRY_OPTION_SAMPLER_DESCRIPTOR_SIZE || size == SPRY_OPTION_IMAGE_DESCRIPTOR_SIZE))
    return (Extent){handle, handle};
  return (Extent){val_option(v, size), MAX(val_option(v, alignment), 1)};
}

/* The operand of a decoration that has a literal form and an id form. */
static inline bool find_amount(const Validator *v, const Decorated *list, uint32_t literal_kind, uint32_t id_kind,
                               uint64_t *amount) {
  const Decorated *decoration = val_find_decoration(v, list, literal_kind);
  if (decoration) {
    *amount = decoration->operands[0];
    return true;
  }
  decoration = val_find_decoration(v, list, id_kind);
  if (!decoration) return false;
  const Inst *constant = val_def(v, decoration->operands[0]);
  *amount = UNKNOWN_AMOUNT;
  if (constant->opcode == OpConstantSizeOfEXT) {
    Extent extent = descriptor_extent(v, val_type(v, constant->words[3]));
    if (extent.size) *amount = layout_round_up(extent.size, extent.alignment);
  } else if (val_constant(v, constant->id, amount)) {
    *amount = (uint32_t)*amount;
  }
  return true;
}

static bool find_stride(const Validator *v, const Shape *type, uint64_t *stride) {
  return find_amount(v, val_decorations(v, type->id), DecorationArrayStride, DecorationArrayStrideIdEXT, stride);
}

static bool find_offset(const Validator *v, const Decorated *list, uint64_t *offset) {
  return find_amount(v, list, DecorationOffset, DecorationOffsetIdEXT, offset);
}

static Nest nest_of(const Shape *type) {
  return type->form & FORM_ANY_ARRAY ? type->info->layout->nest : (Nest){0, UNKNOWN_AMOUNT, 0, 1, false};
}

static void sum_up_nest(Validator *v, const Shape *array) {
  Nest nest = nest_of(array->element);
  uint64_t stride = 0;
  if (!find_stride(v, array, &stride) || !stride || stride < nest.last_offset) {
    nest.faulty = true;
  } else if (stride != UNKNOWN_AMOUNT) {
    /* A length that is not known counts as 1 for the size, and as long for the starts. */
    uint32_t offsets = 1;
    for (uint32_t i = 1; stride % 16 && i < 16 && i != array->count; i++) offsets |= 1u << i * stride % 16;
    nest.room = MIN(nest.room, stride - nest.last_offset);
    nest.last_offset = layout_span(MAX(array->count, 1), (uint32_t)stride, nest.last_offset);
    nest.divisor = common_divisor(nest.divisor, (uint32_t)stride);
    nest.starts = add_starts(nest.starts, offsets);
  }
  layout_of(v, array)->nest = nest;
}

/* Of anything but an array or a matrix. */
static inline Extent plain_extent(const Validator *v, LayoutRules rules, const Shape *type) {
  switch (type->form) {
    case FORM_SCALAR:
    case FORM_VECTOR: return layout_vector(rules, type->width, type->count);
    case FORM_STRUCT: return type->info->layout->demands[rules].extent;
    case FORM_POINTER: return (Extent){LAYOUT_POINTER_BYTES, LAYOUT_POINTER_BYTES};
    default: return type->holds & (HOLDS_OPAQUE | HOLDS_TENSOR) ? descriptor_extent(v, type) : (Extent){0, 1};
  }
}

/* ---- Checks ---- */

COLD PRINTF_LIKE(4, 5) _Noreturn static void fail_layout(const Checker *checker, const Shape *type, const char *vuid,
                                                         const char *format, ...) {
  static const char names[RULES_COUNT][12] = {"scalar", "base", "extended"};
  Validator *v = checker->v;
  const Demand *demand = checker->demand;
  Text text = {.arena = v->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  text_printf(&text, " (%s uses it in the %s storage class, with %s alignment)",
              demand->via->id ? val_name(v, demand->via->id) : opcode_name(demand->via->opcode),
              storage_name(demand->storage), names[checker->rules]);
  if (checker->rules == LAYOUT_SCALAR || !strstr(format, "align"))
    val_fail(v, type->inst, vuid, "%s", text_string(&text));
  val_fail(v, type->inst, vuid, "%s" HINT "if the device has a feature for looser layouts, validate with %s",
           text_string(&text),
           demand->storage == StorageClassWorkgroup ? "--workgroup-scalar-block-layout"
           : checker->rules == LAYOUT_EXTENDED      ? "--uniform-buffer-standard-layout or --scalar-block-layout"
                                                    : "--scalar-block-layout");
}

static const char *missing_layout_vuid(const Checker *checker) {
  return checker->demand->via->opcode == OpBufferPointerEXT ? STANDALONE("Result-11346") : NULL;
}

static unsigned long long least_stride(Extent element) {
  return layout_round_up(MAX(element.size, 1), element.alignment);
}

static void check_stride(const Checker *checker, const Shape *type, const char *what, uint64_t stride, Extent element) {
  if (stride == UNKNOWN_AMOUNT) return;
  if (!stride) fail_layout(checker, type, NULL, "%s cannot be 0; %llu would be right", what, least_stride(element));
  if (stride % element.alignment)
    fail_layout(checker, type, NULL, "%s is %llu, not a multiple of the alignment %u; %llu would be right", what,
                (unsigned long long)stride, element.alignment, least_stride(element));
  if (stride < element.size)
    fail_layout(checker, type, NULL, "%s is %llu, so elements of %llu bytes overlap; %llu would be right", what,
                (unsigned long long)stride, (unsigned long long)element.size, least_stride(element));
}

COLD static void find_faulty_array(const Checker *checker, const Shape *array, Extent inner) {
  for (; array->form & FORM_ANY_ARRAY; array = array->element) {
    uint64_t stride;
    Extent element = {nest_of(array->element).last_offset + inner.size, inner.alignment};
    if (!find_stride(checker->v, array, &stride))
      fail_layout(checker, array, missing_layout_vuid(checker), "the array needs an ArrayStride; %llu would be right",
                  least_stride(element));
    check_stride(checker, array, "the ArrayStride", stride, element);
  }
}

static Extent check_arrays(const Checker *checker, const Shape *array, Extent inner) {
  Nest nest = nest_of(array);
  inner.alignment = layout_aggregate_alignment(checker->rules, inner.alignment);
  if (nest.faulty || nest.divisor % inner.alignment || inner.size > nest.room) find_faulty_array(checker, array, inner);
  return (Extent){array->form == FORM_ARRAY ? nest.last_offset + inner.size : 0, inner.alignment};
}

static Extent check_matrix(const Checker *checker, uint32_t member, const Decorated *list, const Shape *matrix) {
  const Validator *v = checker->v;
  const Decorated *stride = val_find_decoration(v, list, DecorationMatrixStride);
  bool row_major = list_has(v, list, DecorationRowMajor);
  if (!stride || !(row_major || list_has(v, list, DecorationColMajor)))
    fail_layout(checker, checker->type, missing_layout_vuid(checker), "member %u holds a matrix, so it needs %s",
                member, stride ? "RowMajor or ColMajor" : "a MatrixStride");
  MatrixVectors vectors =
      layout_matrix(checker->rules, matrix->width, matrix->element->count, matrix->count, row_major);
  Extent vector = vectors.each;
  uint32_t step = stride->operands[0];
  if (UNLIKELY(step % vector.alignment || step < vector.size))
    check_stride(checker, checker->type, arena_printf(v->arena, "the MatrixStride of member %u", member), step, vector);
  return (Extent){layout_span(vectors.count, step, vector.size), vector.alignment};
}

static const char *alignment_vuid(const Shape *type) {
  switch (type->opcode) {
    case OpTypeSampler: return RUNTIME("samplerDescriptorAlignment-11476");
    case OpTypeImage: return RUNTIME("imageDescriptorAlignment-11477");
    case OpTypeBufferEXT: return RUNTIME("bufferDescriptorAlignment-11478");
    case OpTypeAccelerationStructureKHR: return RUNTIME("bufferDescriptorAlignment-11479");
    case OpTypeTensorARM: return RUNTIME("tensorDescriptorAlignment-11480");
    default: return NULL;
  }
}

/* Whether a member would cross a multiple of 16 bytes, wherever the struct may start. */
static bool straddles_at(const Checker *checker, const Placed *placed, uint64_t offset) {
  return !placed->may_straddle &&
         shift_starts(checker->demand->starts, offset) >> (17 - MIN(placed->end - placed->offset, 16));
}

/* The lowest offset that a member may have behind another, which may be NULL. */
COLD static unsigned long long right_offset(const Checker *checker, const Placed *before, const Placed *placed) {
  uint64_t offset = layout_round_up(before ? before->padded_end : 0, placed->alignment),
           last = offset + LAYOUT_REGISTER_BYTES;
  while (offset < last && straddles_at(checker, placed, offset)) offset += placed->alignment;
  return offset;
}

static Placed place_member(const Checker *checker, uint32_t number, const Shape *type, const Decorated *list,
                           uint64_t offset, Extent extent) {
  const Validator *v = checker->v;
  bool relaxed = type->form == FORM_VECTOR && checker->rules != LAYOUT_SCALAR &&
                 (v->target->client_version >= 0x11 || val_option(v, SPRY_OPTION_RELAX_BLOCK_LAYOUT));
  /* HLSL packs members behind the last row of a matrix. */
  bool padded =
      checker->rules != LAYOUT_SCALAR && (type->form & (FORM_STRUCT | FORM_ARRAY) ||
                                          (type->form == FORM_MATRIX && !list_has(v, list, DecorationRowMajor)));
  uint64_t end = offset + extent.size;
  return (Placed){offset,
                  end,
                  padded ? layout_round_up(end, extent.alignment) : end,
                  number,
                  relaxed ? MAX(type->width / 8, 1) : extent.alignment,
                  !relaxed};
}

static void check_offset(const Checker *checker, const Shape *type, const Placed *before, const Placed *placed) {
  if (placed->offset % placed->alignment)
    fail_layout(checker, checker->type, alignment_vuid(type),
                "member %u is at offset %llu, not a multiple of its alignment %u; offset %llu would be right",
                placed->member, (unsigned long long)placed->offset, placed->alignment,
                right_offset(checker, before, placed));
  if (straddles_at(checker, placed, placed->offset))
    fail_layout(
        checker, checker->type, NULL,
        "the vector in member %u, at offset %llu, straddles an alignment of 16 bytes; offset %llu would be right",
        placed->member, (unsigned long long)placed->offset, right_offset(checker, before, placed));
}

static bool placed_before(const void *context, const void *a, const void *b) {
  (void)context;
  return ((const Placed *)a)->offset < ((const Placed *)b)->offset;
}

static void check_overlap(const Checker *checker, const Placed *placed, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    const Placed *before = &placed[i - 1], *next = &placed[i];

    if (next->offset < before->end)
      fail_layout(checker, checker->type, NULL,
                  "member %u at offset %llu overlaps member %u, which ends at %llu; offset %llu would be right",
                  next->member, (unsigned long long)next->offset, before->member, (unsigned long long)before->end,
                  right_offset(checker, before, next));
    if (next->offset < before->padded_end)
      fail_layout(
          checker, checker->type, NULL,
          "member %u at offset %llu is in the padding that aligns the end of member %u; offset %llu would be right",
          next->member, (unsigned long long)next->offset, before->member, right_offset(checker, before, next));
  }
}

static void check_struct(const Checker *checker) {
  Validator *v = checker->v;
  const Shape *type = checker->type;
  Placed *placed = arena_array(v->arena, Placed, type->count);
  Extent whole = {0, 1};
  uint32_t count = 0;
  bool sorted = true;
  uint64_t last_offset = UNKNOWN_AMOUNT;
  if (val_member(v, type, type->count - 1)->form == FORM_RUNTIME_ARRAY)
    find_offset(v, val_member_decorations(v, type, type->count - 1), &last_offset);
  for (uint32_t i = 0; i < type->count; i++) {
    const Shape *member = val_member(v, type, i), *inner = innermost(member);
    const Decorated *list = val_member_decorations(v, type, i);
    uint64_t offset = 0;
    bool has_offset = find_offset(v, list, &offset);
    if (offset == UNKNOWN_AMOUNT) continue;
    if (offset > last_offset)
      fail_layout(checker, type, STANDALONE("OpTypeRuntimeArray-04680"), "member %u lies after the runtime array", i);
    Extent extent =
        inner->form == FORM_MATRIX ? check_matrix(checker, i, list, inner) : plain_extent(v, checker->rules, inner);
    if (member != inner) extent = check_arrays(checker, member, extent);
    whole.alignment = MAX(whole.alignment, extent.alignment);
    const Placed *before = count ? &placed[count - 1] : NULL;
    Placed *next = &placed[count++];
    *next = place_member(checker, i, member, list, offset, extent);
    if (!has_offset)
      fail_layout(checker, type, missing_layout_vuid(checker), "member %u needs an Offset; %llu would be right", i,
                  right_offset(checker, before, next));
    check_offset(checker, member, before, next);
    sorted &= !before || before->offset <= offset;
    whole.size = MAX(whole.size, MIN(next->end, LAYOUT_HUGE_SIZE));
  }
  checker->demand->extent = (Extent){whole.size, layout_aggregate_alignment(checker->rules, whole.alignment)};
  if (!sorted) sort_stable(&v->job->scratch, placed, count, sizeof *placed, placed_before, NULL);
  check_overlap(checker, placed, count);
}

static void check_aggregate(Validator *v, const Shape *type, LayoutRules rules) {
  Layout *layout = type->info->layout;
  Checker checker = {v, rules, type, &layout->demands[rules]};
  const Shape *inner = innermost(type);
  if (type->form == FORM_STRUCT)
    check_struct(&checker);
  else /* Outside a struct, nothing says how a matrix is laid out. */
    check_arrays(&checker, type, inner->form == FORM_MATRIX ? (Extent){0, 1} : plain_extent(v, rules, inner));
}

typedef struct Needed {
  const Shape *type;
  LayoutRules rules;
} Needed;

typedef Vec(Needed) Needs;

/* They were listed from the last declaration to the first. */
static void check_needed(Validator *v, const void *subject, uint32_t item) {
  const Needs *needs = subject;
  Needed needed = needs->items[needs->count - 1 - item];
  check_aggregate(v, needed.type, needed.rules);
}

static void pass_demand_to(Validator *v, const Shape *part, LayoutRules rules, const Demand *demand, uint64_t offset) {
  const Shape *inner = innermost(part);
  if (inner->form != FORM_STRUCT) return;
  uint16_t starts = offset == UNKNOWN_AMOUNT ? 1 : shift_starts(demand->starts, offset);
  add_demand(v, inner, rules, demand->via, demand->storage, add_starts(starts, nest_of(part).starts));
}

static void pass_demands_down(Validator *v, const Shape *type, const Layout *layout, Needs *needs) {
  for (LayoutRules rules = LAYOUT_EXTENDED + 1; rules-- != LAYOUT_SCALAR;)
    if (layout->demands[rules].via) vec_push(v->arena, *needs, (Needed){type, rules});
  for (LayoutRules rules = LAYOUT_SCALAR; rules <= LAYOUT_EXTENDED; rules++) {
    const Demand *demand = &layout->demands[rules];
    if (!demand->via) continue;
    if (type->form != FORM_STRUCT) pass_demand_to(v, type, rules, demand, 0);
    for (uint32_t i = 0; type->depth > 1 && type->form == FORM_STRUCT && i < type->count; i++) {
      uint64_t offset = 0;
      find_offset(v, val_member_decorations(v, type, i), &offset);
      pass_demand_to(v, val_member(v, type, i), rules, demand, offset);
    }
  }
}

void check_block_layouts(Validator *v) {
  InterfaceState *state = v->interface;
  if (!state->has_layouts) return;
  vec_each (Shape *, type, v->aggregates)
    if ((*type)->form != FORM_STRUCT) sum_up_nest(v, *type);
  Needs needs = {0};
  val_start_vec(v, needs, MIN(v->aggregates.count, 16));
  for (uint32_t i = v->aggregates.count; i--;) {
    const Layout *layout = v->aggregates.items[i]->info->layout;
    if (layout) pass_demands_down(v, v->aggregates.items[i], layout, &needs);
  }
  val_attempt_each(v, check_needed, &needs, needs.count);
}
