/* Does without a product of matrices where its users can work from the factors for less.
 *
 * (A * B) * v is A * (B * v), a column of A * B is A times that column of B, and a corner such as mat3(A * B) is some
 * rows of A times some columns of B. A product goes only if all its users are such, and together take fewer
 * multiplications than before. The users of its factors are then such in their turn. */
#include "opt/fast/fast.h"

enum { MAX_SIDE = 4 };

/* A product of a matrix of `rows` x `inner` and one of `inner` x `columns`; a scaled matrix has no inner size. */
typedef struct Sides {
  uint32_t rows, inner, columns;
} Sides;

static Sides sides_of(const Ir *ir, Ref matrix) {
  Ref type = ir_type(ir, matrix);
  bool has_inner = ir_op(ir, matrix) == OpMatrixTimesMatrix;
  uint32_t inner = has_inner ? matrix_type_count(ir, ir_type(ir, binary_left(ir, matrix))) : 0;
  return (Sides){ir_lane_count(ir, matrix_type_column(ir, type)), inner, matrix_type_count(ir, type)};
}

static uint32_t multiplications(Sides sides) { return sides.rows * MAX(sides.inner, 1) * sides.columns; }

static bool is_product(const Ir *ir, Ref value) {
  return (ir_op(ir, value) == OpMatrixTimesMatrix || ir_op(ir, value) == OpMatrixTimesScalar) &&
         ir_op(ir, ir_type(ir, value)) == OpTypeMatrix;
}

/* How an instruction could do without a product. */
typedef struct Shortcut {
  Ref product;
  uint32_t uses; /* of the product, which it does away with */
  uint32_t extra_cost;
} Shortcut;

static Ref sole_source_of_part(const Rearranger *rearranger, Ref part, Span path) {
  const Ir *ir = rearranger->ir;
  bool fits = ir_op(ir, part) == OpCompositeExtract && mark_of(rearranger->uses, part) == 1 &&
              span_equal(extract_path(ir, part), path);
  return fits ? extract_composite(ir, part) : 0;
}

/* The matrix whose column this is the top of, as a shuffle or lane by lane. Counts the extracts from it. */
static Ref source_of_column(const Rearranger *rearranger, Ref top, uint32_t column, uint32_t *extracts) {
  const Ir *ir = rearranger->ir;
  uint32_t op = ir_op(ir, top), rows = ir_lane_count(ir, ir_type(ir, top));
  if (mark_of(rearranger->uses, top) != 1) return 0;
  *extracts += op == OpCompositeConstruct ? rows : 1;
  if (op == OpVectorShuffle) {
    Ref whole = shuffle_first(ir, top);
    for (uint32_t row = 0; row < rows; row++)
      if (ir_literal(ir, top, row) != row || row >= ir_lane_count(ir, ir_type(ir, whole))) return 0;
    bool fits = ir_op(ir, whole) == OpCompositeExtract && span_equal(extract_path(ir, whole), LIST(column)) &&
                mark_of(rearranger->uses, whole) == 1u + (shuffle_second(ir, top) == whole);
    return fits ? extract_composite(ir, whole) : 0;
  }
  if (op != OpCompositeConstruct) return sole_source_of_part(rearranger, top, LIST(column));
  Ref source = sole_source_of_part(rearranger, ir_arg(ir, top, CONSTRUCT_PARTS), LIST(column, 0));
  for (uint32_t row = 1; row < rows; row++)
    if (sole_source_of_part(rearranger, ir_arg(ir, top, row), LIST(column, row)) != source) return 0;
  return source;
}

static Shortcut corner_shortcut(const Rearranger *rearranger, Ref corner) {
  const Ir *ir = rearranger->ir;
  Shortcut shortcut = {0};
  for (uint32_t column = 0; column < ir_arg_count(ir, corner); column++) {
    Ref source = source_of_column(rearranger, ir_arg(ir, corner, column), column, &shortcut.uses);
    if (ir_op(ir, source) != OpMatrixTimesMatrix || (column && source != shortcut.product)) return (Shortcut){0};
    shortcut.product = source;
  }
  if (!shortcut.product) return shortcut;
  Sides sides = sides_of(ir, corner);
  sides.inner = sides_of(ir, shortcut.product).inner;
  shortcut.extra_cost = multiplications(sides);
  return sides.inner <= MAX_SIDE && sides.columns <= MAX_SIDE ? shortcut : (Shortcut){0};
}

static Shortcut vector_shortcut(const Rearranger *rearranger, Ref inst) {
  const Ir *ir = rearranger->ir;
  Ref product = ir_op(ir, inst) == OpMatrixTimesVector ? binary_left(ir, inst) : binary_right(ir, inst);
  if (!is_product(ir, product) || !may_rearrange(rearranger, inst)) return (Shortcut){0};
  Sides sides = sides_of(ir, product);
  uint32_t before = sides.rows * sides.columns;
  uint32_t after =
      sides.inner ? sides.inner * (sides.rows + sides.columns) : before + ir_lane_count(ir, ir_type(ir, inst));
  return (Shortcut){product, 1, after > before ? after - before : 0};
}

/* (A * B) * C is A * (B * C), and the other way round. That pays only where sizes differ. */
static Shortcut matrix_shortcut(const Rearranger *rearranger, Ref inst) {
  const Ir *ir = rearranger->ir;
  bool is_left = ir_op(ir, binary_left(ir, inst)) == OpMatrixTimesMatrix;
  Ref product = is_left ? binary_left(ir, inst) : binary_right(ir, inst);
  if (ir_op(ir, product) != OpMatrixTimesMatrix || !may_rearrange(rearranger, inst)) return (Shortcut){0};
  Sides sides = sides_of(ir, inst);
  uint32_t before = multiplications(sides), inner = sides_of(ir, product).inner;
  uint32_t after = inner * (sides.inner * (is_left ? sides.columns : sides.rows) + sides.rows * sides.columns);
  return (Shortcut){product, 1, after > before ? after - before : 0};
}

static Shortcut shortcut_of(const Rearranger *rearranger, Ref inst) {
  const Ir *ir = rearranger->ir;
  uint32_t op = ir_op(ir, inst);
  if (op == OpMatrixTimesVector || op == OpVectorTimesMatrix) return vector_shortcut(rearranger, inst);
  if (op == OpMatrixTimesMatrix) return matrix_shortcut(rearranger, inst);
  if (op == OpCompositeConstruct && ir_op(ir, ir_type(ir, inst)) == OpTypeMatrix)
    return corner_shortcut(rearranger, inst);
  if (op != OpCompositeExtract || !is_product(ir, extract_composite(ir, inst))) return (Shortcut){0};
  Sides sides = sides_of(ir, extract_composite(ir, inst));
  sides.columns = 1;
  return (Shortcut){extract_composite(ir, inst), 1, multiplications(sides)};
}

/* ---- Rewriting ---- */

static Ref column_of(Ir *ir, Ref before, Ref matrix, uint32_t column) {
  Cursor cursor = ir_before(ir, before);
  return ir_emit(&cursor, OpCompositeExtract, matrix_type_column(ir, ir_type(ir, matrix)), LIST(matrix), LIST(column));
}

static Ref top_left_of(Ir *ir, Ref before, Ref matrix, uint32_t rows, uint32_t count) {
  static const uint32_t first_lanes[EVAL_MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Cursor cursor = ir_before(ir, before);
  Ref columns[MAX_SIDE], column_type = ir_vector_type(ir, ir_scalar_type(ir, ir_type(ir, matrix)), rows);
  for (uint32_t i = 0; i < count; i++) {
    Ref whole = column_of(ir, before, matrix, i);
    columns[i] = ir_emit(&cursor, OpVectorShuffle, column_type, LIST(whole, whole), (Span){first_lanes, rows});
  }
  Ref type = ir_intern(ir, OpTypeMatrix, 0, LIST(column_type), LIST(count));
  return ir_emit(&cursor, OpCompositeConstruct, type, (Span){columns, count}, NONE);
}

/* A transposed matrix acts from the other side, which lets the next round see a product behind it. */
static Ref apply_matrix(Ir *ir, Ref root, Ref type, Ref matrix, Ref vector) {
  bool is_left = ir_op(ir, root) == OpMatrixTimesVector;
  if (ir_op(ir, matrix) == OpTranspose) {
    matrix = unary_operand(ir, matrix);
    is_left = !is_left;
  }
  return is_left ? emit_step(ir, root, OpMatrixTimesVector, type, LIST(matrix, vector))
                 : emit_step(ir, root, OpVectorTimesMatrix, type, LIST(vector, matrix));
}

static Ref multiply_matrices(Ir *ir, Ref root, Ref left, Ref right) {
  Ref column = matrix_type_column(ir, ir_type(ir, left));
  Ref type = ir_intern(ir, OpTypeMatrix, 0, LIST(column), LIST(matrix_type_count(ir, ir_type(ir, right))));
  return emit_step(ir, root, OpMatrixTimesMatrix, type, LIST(left, right));
}

static void take_shortcut(Ir *ir, Ref inst, Ref product) {
  Cursor cursor = ir_before(ir, inst);
  Ref left = binary_left(ir, product), right = binary_right(ir, product), type = ir_type(ir, inst), result;
  uint32_t op = ir_op(ir, inst), inner = sides_of(ir, product).inner;
  Ref between = inner ? ir_vector_type(ir, ir_scalar_type(ir, type), inner) : 0;
  if (op == OpCompositeConstruct) {
    Sides sides = sides_of(ir, inst);
    left = top_left_of(ir, inst, left, sides.rows, inner);
    right = top_left_of(ir, inst, right, inner, sides.columns);
    result = emit_like(&cursor, product, KIN_OPERATION, OpMatrixTimesMatrix, type, LIST(left, right), NONE);
  } else if (op == OpCompositeExtract) {
    Span path = extract_path(ir, inst);
    Ref column = column_of(ir, inst, inner ? right : left, path.items[0]);
    result =
        emit_like(&cursor, product, KIN_OPERATION, inner ? OpMatrixTimesVector : OpVectorTimesScalar,
                  matrix_type_column(ir, ir_type(ir, product)), inner ? LIST(left, column) : LIST(column, right), NONE);
    if (path.count > 1) result = ir_emit(&cursor, OpCompositeExtract, type, LIST(result), span_from(path, 1));
  } else if (op == OpMatrixTimesMatrix) {
    bool is_left = binary_left(ir, inst) == product;
    if (is_left) right = multiply_matrices(ir, inst, right, binary_right(ir, inst));
    if (!is_left) left = multiply_matrices(ir, inst, binary_left(ir, inst), left);
    result = emit_step(ir, inst, op, type, LIST(left, right));
  } else {
    bool is_left = op == OpMatrixTimesVector;
    Ref vector = is_left ? binary_right(ir, inst) : binary_left(ir, inst);
    vector = apply_matrix(ir, inst, inner ? between : type, inner && is_left ? right : left, vector);
    result = inner ? apply_matrix(ir, inst, type, is_left ? left : right, vector)
                   : emit_step(ir, inst, OpVectorTimesScalar, type, LIST(vector, right));
  }
  ir_replace(ir, inst, result);
}

/* ---- Choosing ---- */

typedef struct Offer {
  Ref inst, product;
} Offer;

/* The extracts that a corner is made from are its business. */
static void claim_parts(const Ir *ir, Marks is_claimed, Ref value, Ref product) {
  if (value == product || !op_has(ir_op(ir, value), OP_MOVES)) return;
  set_mark(is_claimed, value, true);
  uint32_t count = ir_op(ir, value) == OpCompositeConstruct ? ir_arg_count(ir, value) : 1;
  for (uint32_t i = 0; i < count; i++) claim_parts(ir, is_claimed, ir_arg(ir, value, i), product);
}

bool order_matrix_products(const Rearranger *rearranger, Function *function) {
  Ir *ir = rearranger->ir;
  Marks is_claimed = ir_new_marks(ir), uses_spared = ir_new_marks(ir), extra_cost = ir_new_marks(ir);
  Vec(Offer) offers = {0};
  for (uint32_t at = function->blocks.count; at--;) {
    for (Ref inst = ir_terminator(ir, function->blocks.items[at]); inst; inst = ir_node(ir, inst)->prev) {
      Shortcut shortcut = mark_of(is_claimed, inst) ? (Shortcut){0} : shortcut_of(rearranger, inst);
      Ref product = shortcut.product;
      if (!product || !may_merge(rearranger, product, inst)) continue;
      if (ir_op(ir, inst) == OpCompositeConstruct) claim_parts(ir, is_claimed, inst, product);
      set_mark(uses_spared, product, mark_of(uses_spared, product) + shortcut.uses);
      set_mark(extra_cost, product, mark_of(extra_cost, product) + shortcut.extra_cost);
      vec_push(ir->scratch, offers, (Offer){inst, product});
    }
  }
  bool changed = false;
  vec_each (Offer, offer, offers) {
    if (mark_of(uses_spared, offer->product) != mark_of(rearranger->uses, offer->product) ||
        mark_of(extra_cost, offer->product) >= multiplications(sides_of(ir, offer->product)))
      continue;
    take_shortcut(ir, offer->inst, offer->product);
    changed = true;
  }
  return changed;
}
