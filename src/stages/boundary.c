/* Pairs the leaves of two sides, and decides the fate of each lane. */
#include "stages/boundary.h"

#include "base/bits.h"
#include "ir/uses.h"

static uint64_t leaf_key(const Leaf *leaf) {
  return map_key(leaf->location, leaf->component << 1 | (leaf->qualifiers & LEAF_PATCH));
}

static bool same_scalar_type(const Ir *ir, Ref type, const Ir *other_ir, Ref other) {
  type = ir_scalar_type(ir, type);
  other = ir_scalar_type(other_ir, other);
  return ir_op(ir, type) == ir_op(other_ir, other) && span_equal(ir_literals(ir, type), ir_literals(other_ir, other));
}

/* Returns false if an input that stays has no output. */
static bool pair_leaves(const BoundarySide *writer, const BoundarySide *reader) {
  Map outputs = {0};
  for (uint32_t i = 0; i < writer->leaf_count; i++) {
    if (map_get(&outputs, leaf_key(&writer->leaves[i]))) return false;
    map_put(writer->ir->scratch, &outputs, leaf_key(&writer->leaves[i]), i + 1);
  }
  for (Leaf *input = reader->leaves; input != reader->leaves + reader->leaf_count; input++) {
    uint32_t position = map_get(&outputs, leaf_key(input));
    Leaf *output = position ? &writer->leaves[position - 1] : NULL;
    input->read_lanes &= (1u << input->lane_count) - 1;
    if (output && !output->partner && output->lane_count >= input->lane_count &&
        same_scalar_type(writer->ir, output->type, reader->ir, input->type)) {
      input->partner = output;
      output->partner = input;
    } else if (input->read_lanes) {
      return false;
    }
  }
  return true;
}

Varying *twin_of(const Varying *varying) {
  Varying *twin = varying->leaves->partner ? varying->leaves->partner->varying : NULL;
  if (!twin || twin->leaf_count != varying->leaf_count) return NULL;
  for (uint32_t i = 0; i < varying->leaf_count; i++)
    if (varying->leaves[i].partner != &twin->leaves[i]) return NULL;
  return twin;
}

/* Afterwards a rigid varying is needed unless it can go. */
static void spread_rigidity(const BoundarySide *writer, const BoundarySide *reader) {
  for (Varying *output = writer->varyings; output != writer->varyings + writer->varying_count; output++) {
    output->is_needed |= output->is_rigid && output->is_loaded && !can_become_private(writer, output);
    output->is_rigid |= output->is_needed;
  }
  for (Varying *input = reader->varyings; input != reader->varyings + reader->varying_count; input++)
    input->is_rigid = input->is_needed = input->is_rigid || input->is_needed;
  for (bool changed = true; changed;) {
    changed = false;
    for (const Leaf *leaf = writer->leaves; leaf != writer->leaves + writer->leaf_count; leaf++) {
      Varying *output = leaf->varying, *input = leaf->partner ? leaf->partner->varying : NULL;
      if (!input || !(output->is_rigid || input->is_rigid)) continue;
      changed |= !output->is_rigid || !input->is_rigid;
      output->is_rigid = output->is_needed = input->is_rigid = input->is_needed = true;
    }
  }
}

/* An invariant output must come from the same operations in every pipeline, so its stage must not learn more of its
 * inputs in one of them. */
static bool promises_invariance(const Ir *ir) {
  ir_each (ir, global, ir->globals) {
    if (op_has(ir_op(ir, global), OP_DECLARES) && ir_storage_class(ir, global) != StorageClassOutput) continue;
    ir_each_attribute (ir, attribute, global)
      if (ir_attribute_decoration(ir, attribute) == DecorationInvariant) return true;
  }
  return false;
}

/* Interpolation turns an infinity into a NaN. */
static bool survives_interpolation(const Ir *ir, const Leaf *leaf, uint32_t bits) {
  return ir_op(ir, ir_scalar_type(ir, leaf->type)) != OpTypeFloat || (bits >> 23 & 0xFF) != 0xFF;
}

typedef struct LaneJudge {
  const BoundarySide *writer, *reader;
  bool may_substitute;
  Map originals; /* from a history and qualifiers to 1 + the number of a lane that the reader gets */
} LaneJudge;

/* A fragment shader may declare one input for fewer of the vertices than another. */
static bool have_same_vertices(const Ir *ir, const Leaf *input, const Leaf *other) {
  return array_type_length(ir, input->varying->vertex_array) == array_type_length(ir, other->varying->vertex_array);
}

static void judge_lane(LaneJudge *judge, Leaf *leaf, uint32_t number) {
  const BoundarySide *writer = judge->writer;
  OutputLane *lane = &leaf->lanes[number];
  bool is_read_back = leaf->read_lanes >> number & 1 && !can_become_private(writer, leaf->varying);
  bool is_read = leaf->partner && leaf->partner->read_lanes >> number & 1;
  lane->fate = is_read || is_read_back ? LANE_KEPT : LANE_DROPPED;
  if (!is_read || is_read_back) return;
  if (!lane->has_bits ||
      (judge->may_substitute && !lane->varies && survives_interpolation(writer->ir, leaf, lane->bits))) {
    lane->fate = LANE_CONSTANT;
    return;
  }
  uint64_t key = map_key(lane->history, leaf->qualifiers << LEAF_DECORATION_COUNT | leaf->partner->qualifiers);
  uint32_t original = judge->may_substitute ? map_get(&judge->originals, key) : 0;
  Leaf *holder = original ? &writer->leaves[(original - 1) / LEAF_LANES] : NULL;
  if (!holder || !have_same_vertices(judge->reader->ir, leaf->partner, holder->partner)) {
    map_put(writer->ir->scratch, &judge->originals, key, 1 + (uint32_t)(leaf - writer->leaves) * LEAF_LANES + number);
    return;
  }
  lane->fate = LANE_COPIED;
  lane->original = holder;
  lane->original_lane = (original - 1) % LEAF_LANES;
  lane->original->has_copies = true;
}

static void judge_lanes(const BoundarySide *writer, const BoundarySide *reader) {
  LaneJudge judge = {writer, reader, !promises_invariance(reader->ir)};
  for (Leaf *leaf = writer->leaves; leaf != writer->leaves + writer->leaf_count; leaf++) {
    for (uint32_t lane = 0; lane < leaf->lane_count && !leaf->varying->is_rigid; lane++) {
      judge_lane(&judge, leaf, lane);
      leaf->kept_lanes |= (uint32_t)(leaf->lanes[lane].fate == LANE_KEPT) << lane;
    }
    if (leaf->partner && leaf->partner->read_lanes) leaf->partner->kept_lanes = leaf->kept_lanes;
  }
}

/* A struct is taken apart even if it loses nothing, so that its members can be packed. */
static bool is_better_whole(const Ir *ir, const Varying *output) {
  bool is_leaf = is_leaf_type(ir, output->type), has_partners = false;
  for (const Leaf *leaf = output->leaves; leaf != output->leaves + output->leaf_count; leaf++) {
    if (count_ones(leaf->kept_lanes) != leaf->lane_count) return false;
    if (leaf->has_copies && (!is_leaf || leaf->partner->lane_count != leaf->lane_count)) return false;
    has_partners |= leaf->partner != NULL;
  }
  return ir_op(ir, output->type) != OpTypeStruct && (!has_partners || twin_of(output));
}

static void keep_whole(Varying *varying) {
  varying->is_rigid = varying->is_needed = true;
  varying->leaves->heir = varying->variable; /* for the copies of a lone leaf */
}

uint32_t trim_boundary(Ir *writer_ir, Ir *reader_ir) {
  Scratch writer_scratch = begin_scratch(writer_ir), reader_scratch = begin_scratch(reader_ir);
  BoundarySide writer = {writer_ir, .storage_class = StorageClassOutput};
  BoundarySide reader = {reader_ir, .storage_class = StorageClassInput};
  uint32_t trimmed = 0;
  bool is_understood = find_varyings(&writer) && find_varyings(&reader);
  if (is_understood) {
    survey_lanes(&writer);
    survey_lanes(&reader);
  }
  if (is_understood && pair_leaves(&writer, &reader)) {
    spread_rigidity(&writer, &reader);
    judge_lanes(&writer, &reader);
    for (Varying *output = writer.varyings; output != writer.varyings + writer.varying_count; output++) {
      if (output->is_rigid || !is_better_whole(writer_ir, output)) continue;
      keep_whole(output);
      if (twin_of(output)) keep_whole(twin_of(output));
    }
    trimmed |= replace_varyings(&writer) ? TRIMMED_WRITER : 0;
    trimmed |= replace_varyings(&reader) ? TRIMMED_READER : 0;
    pack_locations(&writer, &reader);
  }
  end_pass(reader_ir, reader_scratch, "trim inputs");
  end_pass(writer_ir, writer_scratch, "trim outputs");
  return trimmed;
}
