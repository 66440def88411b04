/* Regroups a tree of products: constants into one, then the scalars, and the vectors last, where each multiplication
 * costs one for every lane. A product that has other users is a factor like any other. The tree changes only if it gets
 * cheaper. */
#include "opt/fast/fast.h"

enum { MAX_FACTORS = 12 };

/* The factors of one shape, scalar or vector. */
typedef struct Factors {
  Ref constant, others[MAX_FACTORS];
  uint32_t count;
} Factors;

typedef struct ProductTree {
  const Rearranger *rearranger;
  Ref root, nodes[MAX_FACTORS];
  uint32_t node_count, cost;
  Factors scalars, vectors;
  bool strays; /* two constants together would overflow or vanish, so they must not become neighbours */
} ProductTree;

static bool is_plain_product(const Ir *ir, Ref value) {
  return ir_op(ir, value) == OpFMul || ir_op(ir, value) == OpVectorTimesScalar;
}

static void add_factor(ProductTree *tree, Ref factor) {
  const Ir *ir = tree->rearranger->ir;
  Ref type = ir_type(ir, factor);
  Factors *factors = ir_op(ir, type) == OpTypeVector ? &tree->vectors : &tree->scalars;
  Ref constant = ir_is_constant(ir, factor) ? factor : 0;
  if (constant && factors->constant) {
    constant = fold_step(tree->rearranger, tree->root, OpFMul, type, LIST(factors->constant, factor));
    tree->strays |= !constant;
  }
  *(constant ? &factors->constant : &factors->others[factors->count++]) = constant ? constant : factor;
}

static void gather_factors(ProductTree *tree, Ref value) {
  const Ir *ir = tree->rearranger->ir;
  bool opens = value == tree->root || (is_plain_product(ir, value) && tree->node_count + 2 < MAX_FACTORS &&
                                       may_absorb(tree->rearranger, value, tree->root));
  if (!opens) {
    add_factor(tree, value);
    return;
  }
  tree->nodes[tree->node_count++] = value;
  tree->cost += ir_lane_count(ir, ir_type(ir, value));
  gather_factors(tree, binary_left(ir, value));
  gather_factors(tree, binary_right(ir, value));
}

/* Leaves one constant, as a scalar if it can be, and lists it last. */
static void settle_constants(ProductTree *tree) {
  Ir *ir = tree->rearranger->ir;
  Factors *scalars = &tree->scalars, *vectors = &tree->vectors;
  Ref vector = vectors->constant;
  uint64_t bits;
  if (vectors->count && ir_splat_bits(ir, vector, &bits)) {
    vectors->constant = 0;
    add_factor(tree, ir_constant_part(ir, vector, 0));
  } else if (vector && scalars->constant) {
    Ref both = fold_step(tree->rearranger, tree->root, OpVectorTimesScalar, ir_type(ir, vector),
                         LIST(vector, scalars->constant));
    if (both) vectors->constant = both;
    if (both) scalars->constant = 0;
  }
  if (scalars->constant) scalars->others[scalars->count++] = scalars->constant;
  if (vectors->constant) vectors->others[vectors->count++] = vectors->constant;
}

static Ref multiply_all(Ir *ir, Ref root, const Factors *factors) {
  Ref result = factors->count ? factors->others[0] : 0;
  for (uint32_t i = 1; i < factors->count; i++)
    result = emit_step(ir, root, OpFMul, ir_type(ir, result), LIST(result, factors->others[i]));
  return result;
}

/* dot(v * s, w) is dot(v, w) * s. */
static bool scale_after_dot(const Rearranger *rearranger, Ref dot) {
  Ir *ir = rearranger->ir;
  for (uint32_t side = BINARY_LEFT; side <= BINARY_RIGHT; side++) {
    Ref scaled = ir_arg(ir, dot, side), type = ir_type(ir, dot);
    if (ir_op(ir, scaled) != OpVectorTimesScalar || !may_absorb(rearranger, scaled, dot)) continue;
    Ref unscaled = emit_step(ir, dot, OpDot, type, LIST(binary_left(ir, scaled), ir_arg(ir, dot, !side)));
    ir_replace(ir, dot, emit_step(ir, dot, OpFMul, type, LIST(unscaled, binary_right(ir, scaled))));
    ir_remove(ir, scaled);
    return true;
  }
  return false;
}

bool regroup_product(const Rearranger *rearranger, Ref root) {
  Ir *ir = rearranger->ir;
  if (ir_op(ir, root) == OpDot) return may_rearrange(rearranger, root) && scale_after_dot(rearranger, root);
  if (!is_plain_product(ir, root) || !may_rearrange(rearranger, root)) return false;
  ProductTree tree = {rearranger, root};
  gather_factors(&tree, root);
  settle_constants(&tree);
  uint32_t scalars = tree.scalars.count, vectors = tree.vectors.count, lanes = ir_lane_count(ir, ir_type(ir, root));
  uint32_t cost = (scalars ? scalars - 1 : 0) + (vectors ? (vectors - !scalars) * lanes : 0);
  if (tree.strays || cost >= tree.cost) return false;
  Ref scalar = multiply_all(ir, root, &tree.scalars), vector = multiply_all(ir, root, &tree.vectors);
  Ref result = scalar ? scalar : vector;
  if (scalar && vector) result = emit_step(ir, root, OpVectorTimesScalar, ir_type(ir, root), LIST(vector, scalar));
  ir_replace(ir, root, result);
  for (uint32_t i = 1; i < tree.node_count; i++) ir_remove(ir, tree.nodes[i]);
  return true;
}
