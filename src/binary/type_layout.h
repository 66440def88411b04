/* Offsets, sizes and locations.
 *
 * The first half is the rules of Vulkan's "Offset and Stride Assignment" and "Location and Component Assignment", on
 * plain numbers, so that code on the index and code on the IR can both ask them. The second half applies them to the
 * types of an index. */
#ifndef SPRY_BINARY_TYPE_LAYOUT_H
#define SPRY_BINARY_TYPE_LAYOUT_H

#include "binary/decorations.h"

/* ---- Bytes ---- */

/* Base is GLSL's std430, and extended its std140. The last is HLSL's, which Vulkan does not check for. */
typedef enum LayoutRules { LAYOUT_SCALAR, LAYOUT_BASE, LAYOUT_EXTENDED, LAYOUT_CBUFFER } LayoutRules;

enum { LAYOUT_REGISTER_BYTES = 16, LAYOUT_POINTER_BYTES = 8 };
/* Sizes stop growing here: beyond any offset or stride, and small enough that sums cannot wrap. */
#define LAYOUT_HUGE_SIZE ((uint64_t)1 << 40)

typedef struct Extent {
  uint64_t size; /* up to the last byte in use, without the padding behind it */
  uint32_t alignment;
} Extent;

static inline uint64_t layout_round_up(uint64_t value, uint32_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

/* A scalar is a vector of one. The width is in bits. */
static inline Extent layout_vector(LayoutRules rules, uint32_t width, uint32_t count) {
  uint32_t bytes = MAX(width / 8, 1);
  bool by_component = rules == LAYOUT_SCALAR || rules == LAYOUT_CBUFFER || count == 1;
  return (Extent){(uint64_t)bytes * count, by_component ? bytes : bytes * (count == 2 ? 2 : 4)};
}

/* Of an array, matrix or struct, from the largest alignment among its parts. */
static inline uint32_t layout_aggregate_alignment(LayoutRules rules, uint32_t alignment) {
  return rules >= LAYOUT_EXTENDED ? (uint32_t)layout_round_up(alignment, LAYOUT_REGISTER_BYTES) : alignment;
}

/* From the start of the first of `count` elements to the end of the last. */
static inline uint64_t layout_span(uint32_t count, uint32_t stride, uint64_t element_size) {
  return count ? MIN(MIN((uint64_t)(count - 1) * stride, LAYOUT_HUGE_SIZE) + element_size, LAYOUT_HUGE_SIZE) : 0;
}

/* A matrix in memory is an array of its rows or of its columns. */
typedef struct MatrixVectors {
  uint32_t count;
  Extent each;
} MatrixVectors;

static inline MatrixVectors layout_matrix(LayoutRules rules, uint32_t width, uint32_t rows, uint32_t columns,
                                          bool is_row_major) {
  Extent each = layout_vector(rules, width, is_row_major ? columns : rows);
  return (MatrixVectors){is_row_major ? rows : columns, {each.size, layout_aggregate_alignment(rules, each.alignment)}};
}

/* Whether it crosses a multiple of 16 bytes that it did not start at. */
static inline bool layout_straddles(uint64_t offset, uint64_t size) {
  return offset % LAYOUT_REGISTER_BYTES + MIN(size, LAYOUT_REGISTER_BYTES) > LAYOUT_REGISTER_BYTES;
}

/* The lowest offset from `earliest` on that a member may have. */
static inline uint64_t layout_place(uint64_t earliest, Extent member, bool may_straddle) {
  uint64_t offset = layout_round_up(earliest, member.alignment);
  return may_straddle || !layout_straddles(offset, member.size) ? offset
                                                                : layout_round_up(offset, LAYOUT_REGISTER_BYTES);
}

/* ---- Locations ---- */

/* What a type takes as an input or output. The sums stop at UINT32_MAX. */
typedef struct Tally {
  uint32_t locations;
  uint32_t packed_size;    /* in bytes, with no padding, as transform feedback captures it */
  uint32_t largest_scalar; /* in bytes */
} Tally;

static inline Tally tally_vector(uint32_t width, uint32_t count) {
  return (Tally){1u + (width == 64 && count > 2), (uint32_t)MIN((uint64_t)count * (width / 8), UINT32_MAX), width / 8};
}

/* For a matrix or an array. A count that is not known, 0, is taken as 1. */
static inline Tally tally_repeat(Tally element, uint32_t count) {
  uint64_t times = MAX(count, 1);
  return (Tally){(uint32_t)MIN(times * element.locations, UINT32_MAX),
                 (uint32_t)MIN(times * element.packed_size, UINT32_MAX), element.largest_scalar};
}

/* Adds a member to a struct. */
static inline Tally tally_append(Tally whole, Tally member) {
  return (Tally){(uint32_t)MIN((uint64_t)whole.locations + member.locations, UINT32_MAX),
                 (uint32_t)MIN((uint64_t)whole.packed_size + member.packed_size, UINT32_MAX),
                 MAX(whole.largest_scalar, member.largest_scalar)};
}

/* A location has four components of 32 bits, and a narrower number takes a whole one. */
static inline uint32_t layout_component_count(uint32_t width, uint32_t count) { return count << (width == 64); }

/* Whether an input or output array of this stage has an element for each vertex or primitive, unless it is a Patch. */
static inline bool stage_sees_vertices(uint32_t model, bool is_input) {
  if (model == ExecutionModelTessellationControl) return true;
  return is_input ? model == ExecutionModelTessellationEvaluation || model == ExecutionModelGeometry
                  : model == ExecutionModelMeshNV || model == ExecutionModelMeshEXT;
}

/* ---- The types of an index ---- */

typedef struct TypeLayout TypeLayout;

typedef struct MemberLayout {
  const TypeLayout *type;
  uint64_t size, padded_size;     /* as in TypeLayout, with this member's matrix stride */
  uint32_t offset, matrix_stride; /* or NOT_STATED */
  uint32_t location, component;   /* as decorated, or NOT_STATED */
  bool is_row_major;
} MemberLayout;

/* What is not a type, or is declared too late, has a layout of zeros whose instruction is an OpNop, and whose element
 * is itself. So no walk by `element` and `members` meets a cycle or a NULL, even in an invalid module. */
struct TypeLayout {
  const Inst *inst;
  const TypeLayout *element;   /* of a vector, matrix or array; a pointer's pointee is not followed */
  const TypeLayout *innermost; /* the type within any arrays */
  const MemberLayout *members;
  uint32_t count;  /* components (1 for a scalar), columns, elements or members; 0 if that is not known */
  uint32_t width;  /* in bits, of a scalar or pointer, or of the components of a vector or matrix */
  uint32_t stride; /* the ArrayStride of an array or pointer, or NOT_STATED */
  uint32_t depth;  /* of nested types: 0 for a scalar */
  /* In bytes, as the offsets and strides say; one that is not stated leaves no gap. A runtime array takes none. The
   * padded size gives the last element of an array or matrix its whole stride. */
  uint64_t size, padded_size;
  uint64_t last_offset; /* of an array's last innermost element */
  Tally tally;
};

typedef struct TypeLayouts {
  Arena *arena;
  const Index *index;
  const Decorations *decorations;
  const TypeLayout **by_place; /* by index_place, up to the first function */
  uint32_t place_count;
  TypeLayout none;
} TypeLayouts;

/* All the types, with specialization constants at their defaults. A length that an OpSpecConstantOp gives is 0. */
const TypeLayouts *type_layouts_read(Arena *arena, const Index *index, const Decorations *decorations);

/* For a caller that works out lengths itself: it adds each type in the module's order, with the length of an array. */
TypeLayouts *type_layouts_begin(Arena *arena, const Index *index, const Decorations *decorations);
const TypeLayout *type_layouts_add(TypeLayouts *layouts, const Inst *inst, uint32_t length);

static inline const TypeLayout *type_layout(const TypeLayouts *layouts, uint32_t id) {
  uint32_t place = index_place(layouts->index, id);
  return place < layouts->place_count && layouts->by_place[place] ? layouts->by_place[place] : &layouts->none;
}

#endif
