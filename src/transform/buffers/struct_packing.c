/* Gives the members of one struct the lowest offsets that a layout rule allows, in their order. The strides and offsets
 * within a member stay as they are, so its size is read from them. */
#include "transform/variables.h"

typedef enum Packing { STD140, STD430, CBUFFER, SCALAR } Packing;

static const struct {
  const char *name;
  Packing packing;
} rules[] = {
    {"std140", STD140},       {"std140EnhancedLayout", STD140},   {"std430", STD430}, {"std430EnhancedLayout", STD430},
    {"hlslCbuffer", CBUFFER}, {"hlslCbufferPackOffset", CBUFFER}, {"scalar", SCALAR}, {"scalarEnhancedLayout", SCALAR},
};

enum { REGISTER_BYTES = 16 };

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
  Packing packing;
  Ref subject;
  Map known; /* from a struct to its place in `footprints`, from 1 */
  Vec(Footprint) footprints;
} Packer;

static uint64_t aligned(uint64_t offset, uint32_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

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

static Footprint vector_footprint(const Packer *packer, Ref scalar, uint32_t lanes) {
  const Ir *ir = packer->ir;
  uint32_t bytes = ir_is_pointer_type(ir, scalar) ? 8 : MIN(MAX(ir_literal(ir, scalar, 0) / 8, 1), 8);
  bool by_component = packer->packing == SCALAR || packer->packing == CBUFFER || lanes < 2;
  return (Footprint){(uint64_t)bytes * lanes, by_component ? bytes : bytes * (lanes == 2 ? 2 : 4)};
}

static uint32_t aggregate_alignment(const Packer *packer, uint32_t alignment) {
  return packer->packing == STD140 || packer->packing == CBUFFER ? MAX(alignment, REGISTER_BYTES) : alignment;
}

/* In a cbuffer the next member may use the padding of the last element. */
static Footprint repeated(const Packer *packer, Footprint element, uint32_t count, uint32_t stride) {
  if (!stride) refuse_to(packer->ir, "pack", packer->subject, "an array or matrix in it has no stride");
  uint64_t last = packer->packing == CBUFFER ? element.size : MAX(element.size, stride);
  uint64_t size = count ? (uint64_t)(count - 1) * stride + last : 0;
  return (Footprint){MIN(size, UINT32_MAX), aggregate_alignment(packer, element.alignment), element.is_open || !count};
}

static Footprint footprint_of(Packer *packer, Ref type, Member member, uint32_t depth);

static Footprint struct_footprint(Packer *packer, Ref type, uint32_t depth) {
  Ir *ir = packer->ir;
  uint32_t known = map_get(&packer->known, type);
  if (known) return packer->footprints.items[known - 1];
  const Member *members = read_members(packer, type);
  Footprint whole = {0, aggregate_alignment(packer, 1)};
  for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) {
    Footprint part = footprint_of(packer, ir_arg(ir, type, i), members[i], depth + 1);
    whole.size = MAX(whole.size, ir_attribute_value(ir, members[i].offset) + part.size);
    whole.alignment = MAX(whole.alignment, part.alignment);
    whole.is_open |= part.is_open;
  }
  whole.size = aligned(whole.size, whole.alignment);
  vec_push(ir->scratch, packer->footprints, whole);
  map_put(ir->scratch, &packer->known, type, packer->footprints.count);
  return whole;
}

static Footprint footprint_of(Packer *packer, Ref type, Member member, uint32_t depth) {
  Ir *ir = packer->ir;
  check_resource_depth(ir, depth);
  if (ir_op(ir, type) == OpTypeStruct) return struct_footprint(packer, type, depth);
  if (type_is_array(ir, type)) {
    uint32_t stride = 0;
    ir_decoration_value(ir, type, DecorationArrayStride, &stride);
    Footprint element = footprint_of(packer, ir_arg(ir, type, 0), member, depth + 1);
    return repeated(packer, element, ir_part_count(ir, type), stride);
  }
  Ref scalar = ir_scalar_type(ir, type);
  if (ir_op(ir, scalar) != OpTypeInt && ir_op(ir, scalar) != OpTypeFloat && !ir_is_pointer_type(ir, scalar))
    refuse_to(ir, "pack", packer->subject, "the type of a member has no size");
  if (ir_op(ir, type) != OpTypeMatrix) return vector_footprint(packer, scalar, ir_lane_count(ir, type));
  uint32_t columns = ir_part_count(ir, type), rows = ir_lane_count(ir, ir_arg(ir, type, 0));
  return repeated(packer, vector_footprint(packer, scalar, member.is_row_major ? columns : rows),
                  member.is_row_major ? rows : columns, member.matrix_stride);
}

static void pack(Packer *packer, Ref type, bool is_nested) {
  Ir *ir = packer->ir;
  packer->subject = type;
  const Member *members = read_members(packer, type);
  uint64_t end = 0, old_end = 0;
  for (uint32_t i = 0, count = ir_arg_count(ir, type); i < count; i++) {
    Footprint part = footprint_of(packer, ir_arg(ir, type, i), members[i], 0);
    if (part.is_open && i + 1 < count) refuse_to(ir, "pack", type, "the size of a member is not known");
    uint64_t offset = aligned(end, part.alignment);
    if (packer->packing == CBUFFER && offset % REGISTER_BYTES + part.size > REGISTER_BYTES)
      offset = aligned(offset, REGISTER_BYTES);
    end = offset + part.size;
    if (end >= UINT32_MAX) refuse_to(ir, "pack", type, "it would be larger than 32 bits can count");
    old_end = MAX(old_end, ir_attribute_value(ir, members[i].offset) + part.size);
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
}
