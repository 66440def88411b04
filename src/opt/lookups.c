/* Computes an entry of a small constant table from its index: by a few selects, or, where the entries are small whole
 * numbers times one power of two, by taking its bits out of a word that holds them all.
 *
 * Needs: nothing.
 * A table that is indexed at run time lives in memory, and a vertex shader that starts by looking up its corner waits
 * for that. Both forms give each entry exactly. An index that is out of bounds had undefined behaviour. */
#include "opt/lookups.h"

#include "analysis/poison.h"
#include "base/bits.h"
#include "eval/eval.h"

enum {
  MAX_LOOKUP_ENTRIES = 32,
  MAX_LOOKUP_LANES = 4,
  MAX_LOOKUP_FRACTION = 16, /* bits after the point */
  /* In simple operations: the address, the descriptor, the load and the wait. Its latency comes on top. */
  TABLE_LOAD_COST = 7,
};

typedef struct Lookup {
  Ref load, index, scalar;
  uint32_t count, lane_count;
  uint32_t lanes[MAX_LOOKUP_LANES][MAX_LOOKUP_ENTRIES];
} Lookup;

static bool is_word_type(const Ir *ir, Ref type) {
  return (ir_op(ir, type) == OpTypeInt || (ir_op(ir, type) == OpTypeFloat && ir_literals(ir, type).count == 1)) &&
         number_type_width(ir, type) == 32;
}

/* 0 unless all the indexes are constants in bounds. */
static Ref constant_at(Ir *ir, Ref constant, Span indexes) {
  for (uint32_t i = 0; constant && i < indexes.count; i++) {
    uint64_t index;
    bool is_known = ir_constant_bits(ir, indexes.items[i], &index) && index < ir_part_count(ir, ir_type(ir, constant));
    constant = is_known ? ir_constant_part(ir, constant, (uint32_t)index) : 0;
  }
  return constant;
}

/* False unless just one index varies, over a few entries that are 32-bit numbers or vectors of them. */
static bool read_lookup(Ir *ir, Ref load, Ref table, Lookup *lookup) {
  Span indexes = chain_indexes(ir, load_pointer(ir, load));
  uint32_t at = 0;
  while (at < indexes.count && ir_is_constant(ir, indexes.items[at])) at++;
  if (at == indexes.count || !(table = constant_at(ir, table, (Span){indexes.items, at}))) return false;
  Ref type = ir_type(ir, load);
  lookup->load = load;
  lookup->index = indexes.items[at];
  lookup->scalar = ir_op(ir, type) == OpTypeVector ? vector_type_component(ir, type) : type;
  lookup->count = ir_part_count(ir, ir_type(ir, table));
  lookup->lane_count = ir_lane_count(ir, type);
  if (!is_word_type(ir, lookup->scalar) || !is_word_type(ir, ir_type(ir, lookup->index)) ||
      lookup->count - 1 >= MAX_LOOKUP_ENTRIES || lookup->lane_count > MAX_LOOKUP_LANES)
    return false;
  for (uint32_t entry = 0; entry < lookup->count; entry++) {
    Ref value = constant_at(ir, ir_constant_part(ir, table, entry), span_from(indexes, at + 1));
    for (uint32_t lane = 0; lane < lookup->lane_count; lane++) {
      uint64_t bits;
      if (!ir_constant_bits(ir, lookup->lane_count > 1 ? ir_constant_part(ir, value, lane) : value, &bits))
        return false;
      lookup->lanes[lane][entry] = (uint32_t)bits;
    }
  }
  return true;
}

/* The first lane that has the same numbers. */
static uint32_t first_equal_lane(const Lookup *lookup, uint32_t lane) {
  uint32_t first = 0;
  while (memcmp(lookup->lanes[first], lookup->lanes[lane], lookup->count * sizeof(uint32_t)) != 0) first++;
  return first;
}

/* ---- By selects ---- */

/* A lane starts as its last entry. Going down from there, each step replaces it where the index is that entry's, or at
 * most that entry's. */
typedef struct LookupSteps {
  uint32_t at_entry, up_to_entry; /* a bit for each entry */
} LookupSteps;

static LookupSteps steps_for_lane(const Lookup *lookup, uint32_t lane) {
  const uint32_t *entries = lookup->lanes[lane];
  LookupSteps steps = {0};
  uint32_t below = entries[lookup->count - 1];
  for (uint32_t entry = lookup->count - 1; entry--;) {
    if (entries[entry] == below) continue;
    if (entry && entries[entry - 1] == below) {
      steps.at_entry |= 1u << entry;
    } else {
      steps.up_to_entry |= 1u << entry;
      below = entries[entry];
    }
  }
  return steps;
}

/* The lanes share their comparisons. */
static uint32_t cost_by_selects(const Lookup *lookup) {
  LookupSteps all = {0};
  uint32_t selects = 0;
  for (uint32_t lane = 0; lane < lookup->lane_count; lane++) {
    if (first_equal_lane(lookup, lane) != lane) continue;
    LookupSteps steps = steps_for_lane(lookup, lane);
    selects += count_ones(steps.at_entry | steps.up_to_entry);
    all = (LookupSteps){all.at_entry | steps.at_entry, all.up_to_entry | steps.up_to_entry};
  }
  return selects + count_ones(all.at_entry) + count_ones(all.up_to_entry);
}

/* Selects give the last entry for any index past it, so a clamp to the table's end has nothing to do. */
static Ref unclamped_index(const Ir *ir, const Lookup *lookup) {
  uint64_t limit;
  bool is_clamped = ir_op(ir, lookup->index) == OP_GLSL + GlslUMin &&
                    ir_constant_bits(ir, binary_right(ir, lookup->index), &limit) && limit >= lookup->count - 1;
  return is_clamped ? binary_left(ir, lookup->index) : lookup->index;
}

static Ref emit_lookup_selects(Cursor *cursor, const Lookup *lookup) {
  Ir *ir = cursor->ir;
  Ref index = unclamped_index(ir, lookup), values[MAX_LOOKUP_LANES];
  for (uint32_t lane = 0; lane < lookup->lane_count; lane++) {
    LookupSteps steps = steps_for_lane(lookup, lane);
    values[lane] = ir_constant(ir, lookup->scalar, lookup->lanes[lane][lookup->count - 1]);
    for (uint32_t entry = lookup->count - 1; entry--;) {
      if (!((steps.at_entry | steps.up_to_entry) >> entry & 1)) continue;
      Ref number = ir_constant(ir, ir_type(ir, index), entry);
      Ref value = ir_constant(ir, lookup->scalar, lookup->lanes[lane][entry]);
      uint32_t op = steps.at_entry >> entry & 1 || !entry ? OpIEqual : OpULessThanEqual;
      Ref test = ir_emit(cursor, op, ir_bool_type(ir), LIST(index, number), NONE);
      values[lane] = ir_emit(cursor, OpSelect, lookup->scalar, LIST(test, value, values[lane]), NONE);
    }
  }
  if (lookup->lane_count == 1) return values[0];
  return ir_emit(cursor, OpCompositeConstruct, ir_type(ir, lookup->load), (Span){values, lookup->lane_count}, NONE);
}

/* ---- From packed words ---- */

typedef struct PackedLookup {
  uint32_t words[MAX_LOOKUP_LANES];
  uint32_t varying_lanes; /* a bit for each */
  uint32_t width;         /* of an entry */
  uint32_t fraction;      /* a float entry is its field over two to this power */
  bool is_signed;
} PackedLookup;

/* False unless the entry is a whole number of such steps, and a small one. A negative zero is none. */
static bool entry_as_field(const Ir *ir, const Lookup *lookup, uint32_t bits, uint32_t fraction, int32_t *field) {
  enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127, MAX_FIELD_BITS = 16 };
  *field = (int32_t)bits;
  if (ir_op(ir, lookup->scalar) == OpTypeInt || !bits) return true;
  uint32_t significand = (bits & (uint32_t)low_bits(FRACTION_BITS)) | 1u << FRACTION_BITS;
  uint32_t top_bit = (bits >> FRACTION_BITS & UINT8_MAX) + fraction - EXPONENT_BIAS;
  if (top_bit >= MAX_FIELD_BITS || trailing_zeros(significand) < FRACTION_BITS - top_bit) return false;
  *field = (int32_t)(significand >> (FRACTION_BITS - top_bit)) * (bits >> 31 ? -1 : 1);
  return true;
}

static bool pack_entries(const Ir *ir, const Lookup *lookup, PackedLookup *packed) {
  int32_t least = 0, greatest = 0, field;
  for (uint32_t lane = 0; lane < lookup->lane_count; lane++) {
    packed->words[lane] = 0;
    for (uint32_t entry = 0; packed->varying_lanes >> lane & 1 && entry < lookup->count; entry++) {
      if (!entry_as_field(ir, lookup, lookup->lanes[lane][entry], packed->fraction, &field)) return false;
      least = MIN(least, field);
      greatest = MAX(greatest, field);
      packed->words[lane] |= ((uint32_t)field & (uint32_t)low_bits(packed->width)) << entry * packed->width;
    }
  }
  packed->is_signed = least < 0;
  int32_t limit = 1 << (packed->width - packed->is_signed);
  return least >= -limit && greatest < limit;
}

/* UINT32_MAX if the entries do not fit. */
static uint32_t cost_by_packing(const Ir *ir, const Lookup *lookup, PackedLookup *packed) {
  if (lookup->count == 1) return UINT32_MAX;
  *packed = (PackedLookup){.width = 1u << floor_log2(32 / lookup->count)};
  uint32_t distinct_lanes = 0;
  for (uint32_t lane = 0; lane < lookup->lane_count; lane++) {
    LookupSteps steps = steps_for_lane(lookup, lane);
    if (!steps.at_entry && !steps.up_to_entry) continue;
    packed->varying_lanes |= 1u << lane;
    distinct_lanes += first_equal_lane(lookup, lane) == lane;
  }
  bool is_float = ir_op(ir, lookup->scalar) == OpTypeFloat;
  /* Fields of one bit need no product for their offset. */
  PackedLookup single_bits = {.varying_lanes = packed->varying_lanes, .width = 1};
  if (pack_entries(ir, lookup, &single_bits)) *packed = single_bits;
  while (!pack_entries(ir, lookup, packed))
    if (!is_float || ++packed->fraction > MAX_LOOKUP_FRACTION) return UINT32_MAX;
  return (packed->width > 1) + distinct_lanes * (1u + is_float + (packed->fraction > 0));
}

static Ref constant_of_lanes(Ir *ir, Ref type, const uint32_t *lanes) {
  uint32_t count = ir_lane_count(ir, type);
  Ref parts[MAX_LOOKUP_LANES] = {0};
  for (uint32_t i = 0; i < count; i++) parts[i] = ir_constant(ir, ir_scalar_type(ir, type), lanes[i]);
  return count == 1 ? parts[0] : ir_intern(ir, OpConstantComposite, type, (Span){parts, count}, NONE);
}

static Ref emit_unpacking(Cursor *cursor, const Lookup *lookup, const PackedLookup *packed) {
  Ir *ir = cursor->ir;
  Ref type = ir_type(ir, lookup->load), index_type = ir_type(ir, lookup->index);
  bool is_float = ir_op(ir, lookup->scalar) == OpTypeFloat;
  Ref fields = is_float ? ir_vector_type(ir, index_type, lookup->lane_count) : type;
  Ref words = constant_of_lanes(ir, fields, packed->words), width = ir_constant(ir, index_type, packed->width);
  Ref offset = ir_emit(cursor, OpIMul, index_type, LIST(lookup->index, width), NONE);
  Ref value = ir_emit(cursor, packed->is_signed ? OpBitFieldSExtract : OpBitFieldUExtract, fields,
                      LIST(words, offset, width), NONE);
  if (is_float) value = ir_emit(cursor, OpConvertSToF, type, LIST(value), NONE);
  if (packed->fraction) {
    Ref step = ir_constant(ir, type, eval_float_bits(1.0 / (1u << packed->fraction), 32));
    value = ir_emit(cursor, OpFMul, type, LIST(value, step), NONE);
  }
  if (packed->varying_lanes == low_bits(lookup->lane_count)) return value;
  uint32_t firsts[MAX_LOOKUP_LANES] = {0}, picks[MAX_LOOKUP_LANES];
  for (uint32_t lane = 0; lane < lookup->lane_count; lane++) {
    firsts[lane] = lookup->lanes[lane][0];
    picks[lane] = packed->varying_lanes >> lane & 1 ? lane : lookup->lane_count + lane;
  }
  Ref fixed = constant_of_lanes(ir, type, firsts);
  return ir_emit(cursor, OpVectorShuffle, type, LIST(value, fixed), (Span){picks, lookup->lane_count});
}

Ref compute_lookup(Ir *ir, Ref load, Ref table) {
  Lookup lookup;
  PackedLookup packed;
  /* An undefined index could pick another entry at each use. */
  if (!read_lookup(ir, load, table, &lookup) || !is_never_undefined(ir, lookup.index)) return 0;
  uint32_t selects = cost_by_selects(&lookup), packing = cost_by_packing(ir, &lookup, &packed);
  if (selects && unclamped_index(ir, &lookup) != lookup.index) selects--;
  if (MIN(selects, packing) > TABLE_LOAD_COST) return 0;
  Cursor cursor = ir_before(ir, load);
  return selects <= packing ? emit_lookup_selects(&cursor, &lookup) : emit_unpacking(&cursor, &lookup, &packed);
}
