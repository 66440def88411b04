/* Gives the members of one struct the lowest offsets that a layout rule allows, in their order. The strides and offsets
 * within a member stay as they are, so its size is read from them. */
#include "binary/type_layout.h"
#include "transform/buffers/alignment.h"
#include "transform/buffers/buffers.h"
#include "transform/variables.h"

static const struct {
  const char *name;
  LayoutRules packing;
} rules[] = {
    {"std140", LAYOUT_EXTENDED},     {"std140EnhancedLayout", LAYOUT_EXTENDED},
    {"std430", LAYOUT_BASE},         {"std430EnhancedLayout", LAYOUT_BASE},
    {"hlslCbuffer", LAYOUT_CBUFFER}, {"hlslCbufferPackOffset", LAYOUT_CBUFFER},
    {"scalar", LAYOUT_SCALAR},       {"scalarEnhancedLayout", LAYOUT_SCALAR},
};

typedef struct Footprint {
  uint64_t size;
  uint32_t alignment;
  bool is_open; /* its size is not known */
} Footprint;

typedef struct Member {
  Ref offset; /* the decoration */
  uint32_t matrix_stride;
  bool is_row_major;
} Member;

typedef struct Packer {
  Ir *ir;
  LayoutRules packing;
  Ref subject;
  Map known; /* from a struct to its place in `footprints`, from 1 */
  Vec(Footprint) footprints;
  Map moves; /* for realign_accesses */
} Packer;

static Member *read_members(const Packer *packer, Ref type) {
  Ir *ir = packer->ir;
  uint32_t count = ir_arg_count(ir, type);
  Member *members = arena_zeroed_array(ir->scratch, Member, count);
  ir_each_attribute (ir, each, type) {
    uint32_t number = (uint32_t)ir_attribute_member(ir, each);
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (number >= count) continue;
    if (decoration == DecorationOffset && ir_literals(ir, each).count == 3) members[number].offset = each;
    if (decoration == DecorationMatrixStride) members[number].matrix_stride = ir_attribute_value(ir, each);
    if (decoration == DecorationRowMajor) members[number].is_row_major = true;
  }
  for (uint32_t i = 0; i < count; i++)
    if (!members[i].offset) refuse_to(ir, "pack", packer->subject, "a member has no Offset");
  return members;
}

static Footprint footprint_from(Extent extent) { return (Footprint){extent.size, extent.alignment}; }

/* In a cbuffer the next member may use the padding of the last element. */
static Footprint repeated(const Packer *packer, Footprint element, uint32_t count, uint32_t stride) {
  if (!stride) refuse_to(packer->ir, "pack", packer->subject, "an array or matrix in it has no stride");
  uint64_t last = packer->packing == LAYOUT_CBUFFER ? element.size : MAX(element.size, stride);
  return (Footprint){MIN(layout_span(count, stride, last), UINT32_MAX),
                     layout_aggregate_alignment(packer->packing, element.alignment), element.is_open || !count};
}

static Footprint footprint_of(Packer *packer, Ref type, Member member, uint32_t depth);

static Footprint struct_footprint(Packer *packer, Ref type, uint32_t depth) {
  Ir *ir = packer->ir;
  uint32_t known = map_get(&packer->known, type);
  if (known) return packer->footprints.items[known - 1];
  const Member *members = read_members(packer, type);
  Footprint whole = {0, layout_aggregate_alignment(packer->packing, 1)};
  for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) {
    Footprint part = footprint_of(packer, ir_arg(ir, type, i), members[i], depth + 1);
    whole.size = MAX(whole.size, ir_attribute_value(ir, members[i].offset) + part.size);
    whole.alignment = MAX(whole.alignment, part.alignment);
    whole.is_open |= part.is_open;
  }
  whole.size = layout_round_up(whole.size, whole.alignment);
  vec_push(ir->scratch, packer->footprints, whole);
  map_put(ir->scratch, &packer->known, type, packer->footprints.count);
  return whole;
}

static Footprint footprint_of(Packer *packer, Ref type, Member member, uint32_t depth) {
  Ir *ir = packer->ir;
  check_resource_depth(ir, depth);
  if (ir_op(ir, type) == OpTypeStruct) return struct_footprint(packer, type, depth);
  if (ir_is_array_type(ir, type)) {
    uint32_t stride = 0;
    ir_decoration_value(ir, type, DecorationArrayStride, &stride);
    Footprint element = footprint_of(packer, array_type_element(ir, type), member, depth + 1);
    return repeated(packer, element, ir_part_count(ir, type), stride);
  }
  Ref scalar = ir_scalar_type(ir, type);
  if (ir_op(ir, scalar) != OpTypeInt && ir_op(ir, scalar) != OpTypeFloat && !ir_is_pointer_type(ir, scalar))
    refuse_to(ir, "pack", packer->subject, "the type of a member has no size");
  uint32_t width = ir_is_pointer_type(ir, scalar) ? 8 * LAYOUT_POINTER_BYTES : MIN(ir_literal(ir, scalar, 0), 64);
  if (ir_op(ir, type) != OpTypeMatrix)
    return footprint_from(layout_vector(packer->packing, width, MAX(ir_lane_count(ir, type), 1)));
  MatrixVectors vectors = layout_matrix(packer->packing, width, ir_lane_count(ir, matrix_type_column(ir, type)),
                                        ir_part_count(ir, type), member.is_row_major);
  return repeated(packer, footprint_from(vectors.each), vectors.count, member.matrix_stride);
}

static void pack(Packer *packer, Ref type, bool is_nested) {
  Ir *ir = packer->ir;
  packer->subject = type;
  const Member *members = read_members(packer, type);
  uint64_t end = 0, old_end = 0;
  for (uint32_t i = 0, count = ir_arg_count(ir, type); i < count; i++) {
    Footprint part = footprint_of(packer, ir_arg(ir, type, i), members[i], 0);
    if (part.is_open && i + 1 < count) refuse_to(ir, "pack", type, "the size of a member is not known");
    uint64_t offset = layout_place(end, (Extent){part.size, part.alignment}, packer->packing != LAYOUT_CBUFFER);
    end = offset + part.size;
    if (end >= UINT32_MAX) refuse_to(ir, "pack", type, "it would be larger than 32 bits can count");
    old_end = MAX(old_end, ir_attribute_value(ir, members[i].offset) + part.size);
    map_put(ir->scratch, &packer->moves, map_key(type, i),
            (uint32_t)offset - ir_attribute_value(ir, members[i].offset));
    ir_set_literal(ir, members[i].offset, 2, (uint32_t)offset);
  }
  if (is_nested && end > old_end) refuse_to(ir, "pack", type, "it would outgrow its place in another type");
}

void pack_struct(Ir *ir, const char *value) {
  const char *colon = strrchr(value, ':');
  size_t rule = 0;
  while (colon && rule < COUNT_OF(rules) && strcmp(rules[rule].name, colon + 1) != 0) rule++;
  if (!colon || colon == value || rule == COUNT_OF(rules))
    job_fail(ir->job, SPRY_ERROR_ARGUMENT,
             "--struct-packing takes NAME:RULE, with a rule such as std140, std430, hlslCbuffer or scalar, not '%s'",
             value);
  const char *wanted = arena_printf(ir->scratch, "%.*s", (int)(colon - value), value);
  Map nested = {0};
  ir_each (ir, type, ir->globals)
    if (ir_op(ir, type) == OpTypeStruct || ir_has_decoration(ir, type, DecorationArrayStride))
      for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) map_put(ir->scratch, &nested, ir_arg(ir, type, i), true);
  Packer packer = {ir, rules[rule].packing};
  bool is_named = false;
  ir_each (ir, type, ir->globals) {
    const char *name = ir_op(ir, type) == OpTypeStruct ? ir_name(ir, type) : NULL;
    if (!name || strcmp(name, wanted) != 0) continue;
    is_named = true;
    /* Front ends give the same name to a copy without a layout, for local variables. */
    if (ir_find_decoration(ir, type, 0, DecorationOffset)) pack(&packer, type, map_get(&nested, type));
  }
  if (!packer.subject)
    job_fail(ir->job, SPRY_ERROR_REFUSED, "cannot pack '%s': %s", wanted,
             is_named ? "its members have no offsets" : "no struct has that name");
  realign_accesses(ir, &packer.moves);
}
