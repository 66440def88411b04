/* Trims the boundary between two stages: the outputs of the writer, and the inputs of the reader.
 *
 * Each variable is seen as its leaves, the scalars and vectors in it, and leaves are paired by location. Each lane of
 * an output is then dropped, kept, replaced by the one constant that it ever holds, or replaced by another lane that
 * always holds the same. A leaf that keeps lanes gets a variable of its own on both sides, and those are packed into
 * locations. The code that computed the dropped lanes is left for the optimizer.
 *
 * A variable that cannot be taken apart, such as one with a run-time index, is rigid: it stays whole or goes whole, and
 * so must those that it is paired with. Built-ins are not touched. */
#ifndef SPRY_STAGES_BOUNDARY_H
#define SPRY_STAGES_BOUNDARY_H

#include "ir/operations.h"
#include "opt/passes.h"

enum { TRIMMED_WRITER = 1, TRIMMED_READER = 2 };

/* Each module has one entry point, and the two have passed the check of their interfaces. Returns the sides that have
 * more to optimize now. */
uint32_t trim_boundary(Ir *writer, Ir *reader);

/* An output with an initializer must stay whole, so this turns initializers into stores, for the optimizer to drop. */
void store_output_initializers(Ir *ir);

/* ---- What the files of this pass share ---- */

enum { BOUNDARY_LOCATIONS = 256, LEAF_LANES = 4 };

typedef enum LaneFate { LANE_DROPPED, LANE_KEPT, LANE_CONSTANT, LANE_COPIED } LaneFate;

typedef struct OutputLane {
  /* Two lanes have the same history if the same values are stored to them at the same times. 0 if it has no store. */
  uint32_t history;
  bool varies, has_bits;
  uint32_t bits; /* of every value stored, unless it varies */
  LaneFate fate;
  struct Leaf *original; /* of a copy */
  uint32_t original_lane;
} OutputLane;

typedef struct Leaf Leaf;
typedef struct Varying Varying;

struct Leaf {
  Varying *varying;
  Leaf *partner;
  Ref type;
  const char *name;
  uint32_t location, location_count, component, lane_count;
  uint32_t qualifiers; /* a bit for each of leaf_decorations */
  uint32_t read_lanes; /* by its own stage */
  OutputLane lanes[LEAF_LANES];
  uint32_t kept_lanes;
  bool has_copies;
  Ref heir; /* the variable of the kept lanes */
};

struct Varying {
  Ref variable;
  Ref type, vertex_array; /* the first is within the second, which is 0 unless it has an element for each vertex */
  Leaf *leaves;
  uint32_t leaf_count;
  bool is_rigid;
  bool is_needed;            /* it stays, whatever the other side does */
  bool has_member_locations; /* which belong to its type, so that it cannot move */
  bool is_loaded;
};

/* Where a pointer into a varying leads. */
typedef struct VaryingPlace {
  Varying *varying;
  Leaf *leaf; /* the first */
  Ref type;
  Ref vertex;
  bool lacks_vertex;
  uint32_t lane; /* 1 + the lane, for a pointer into a vector */
} VaryingPlace;

/* A load, a store, an interpolation, or an instruction that makes a pointer. */
typedef struct VaryingAccess {
  Ref inst;
  VaryingPlace place;
} VaryingAccess;

typedef struct BoundarySide {
  Ir *ir;
  uint32_t model, storage_class;
  Varying *varyings;
  Leaf *leaves;
  uint32_t varying_count, leaf_count;
  Vec(VaryingAccess) accesses; /* each pointer before its uses */
} BoundarySide;

/* In the other stages that have a next one, an invocation may see what another wrote. */
static inline bool has_own_outputs(uint32_t model) {
  return model == ExecutionModelVertex || model == ExecutionModelTessellationEvaluation ||
         model == ExecutionModelGeometry;
}

/* The decorations that a leaf hands to its heir. */
enum { LEAF_PATCH = 1, LEAF_RELAXED = 2, LEAF_DECORATION_COUNT = 9 };
extern const uint16_t leaf_decorations[LEAF_DECORATION_COUNT];

/* leaves.c. False if the side has something that this pass does not understand. */
bool find_varyings(BoundarySide *side);
/* The leaves in the parts of a type before this one; the part may be one past the last. */
uint32_t leaves_before(const Ir *ir, Ref type, uint32_t part);
static inline bool is_leaf_type(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeVector || ir_op(ir, type) == OpTypeInt || ir_op(ir, type) == OpTypeFloat;
}
static inline uint32_t leaves_in(const Ir *ir, Ref type) {
  return is_leaf_type(ir, type) ? 1 : leaves_before(ir, type, ir_part_count(ir, type));
}

/* lanes.c. Finds the accesses, the lanes that are read, and what is stored to each. */
void survey_lanes(BoundarySide *side);

/* heirs.c. Replaces the varyings that are not rigid, and removes the rigid ones that are not needed. Returns whether
 * there were any. */
bool replace_varyings(BoundarySide *side);
/* Whether the stage's loads of an output can go to a private copy, and so need none of its lanes. */
bool can_become_private(const BoundarySide *side, const Varying *varying);

/* packing.c */
void pack_locations(const BoundarySide *writer, const BoundarySide *reader);
/* The one varying of the other side that holds all the partners and no more; or NULL. */
Varying *twin_of(const Varying *varying);

#endif
