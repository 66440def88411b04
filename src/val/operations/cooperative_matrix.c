/* Instructions on cooperative matrices. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define MATRIX TYPE(OpTypeCooperativeMatrixKHR)
#define MATRIX_NV TYPE(OpTypeCooperativeMatrixNV)
#define LAYOUT TYPE(OpTypeTensorLayoutNV)

static const Pattern signatures[][5] = {
    {OpCooperativeMatrixLoadKHR, MATRIX, POINTER, I32 | CONSTANT, INT},
    {OpCooperativeMatrixStoreKHR, POINTER, MATRIX, I32 | CONSTANT, INT},
    {OpCooperativeMatrixMulAddKHR, MATRIX, MATRIX, MATRIX, MATRIX},
    {OpCooperativeMatrixLengthKHR, U32},
    {OpCooperativeMatrixLoadNV, MATRIX_NV, POINTER, INT, BOOL | CONSTANT},
    {OpCooperativeMatrixStoreNV, POINTER, MATRIX_NV, INT, BOOL | CONSTANT},
    {OpCooperativeMatrixMulAddNV, MATRIX_NV, MATRIX_NV, MATRIX_NV, MATRIX_NV},
    {OpCooperativeMatrixLengthNV, U32},
    {OpCooperativeMatrixLoadTensorNV, MATRIX, POINTER, SAME, LAYOUT},
    {OpCooperativeMatrixStoreTensorNV, POINTER, MATRIX, LAYOUT},
    {OpCooperativeMatrixConvertUseEXT, MATRIX, MATRIX},
    {OpCooperativeMatrixTransposeNV, MATRIX, MATRIX},
    {OpCooperativeMatrixReduceEXT, MATRIX, MATRIX | SAME_COMPONENT},
    {OpCooperativeMatrixPerElementOpEXT, MATRIX, SAME},
    {OpCooperativeMatrixGetCoordinateEXT, I32_VECTOR(2), MATRIX, I32},
    {OpBitCastArrayQCOM, FORM_ARRAY, FORM_ARRAY},
    {OpExtractSubArrayQCOM, FORM_ARRAY, FORM_ARRAY, I32},
    {OpCompositeConstructCoopMatQCOM, MATRIX, FORM_ARRAY},
    {OpCompositeExtractCoopMatQCOM, FORM_ARRAY, MATRIX},
};

/* ---- Parameters of the type ---- */

static bool known_parameter(const Validator *v, const Shape *matrix, uint32_t word, uint64_t *value) {
  return val_constant(v, inst_word(matrix->inst, word), value);
}

/* 0 if a specialization constant gives it. */
static uint64_t extent(const Validator *v, const Shape *matrix, uint32_t word) {
  uint64_t value = 0;
  known_parameter(v, matrix, word, &value);
  return value;
}

static bool may_have_use(const Validator *v, const Shape *matrix, uint32_t use) {
  uint64_t value;
  return !known_parameter(v, matrix, MATRIX_USE, &value) || value == use;
}

static void require_use(Validator *v, const Shape *matrix, uint32_t use) {
  val_require(v, may_have_use(v, matrix, use), NULL, "%s: the Use of %s must be %s", opcode_name(v->inst->opcode),
              val_name(v, matrix->id), grammar_name(KindCooperativeMatrixUse, use));
}

static void require_equal(Validator *v, const Shape *a, uint32_t a_word, const Shape *b, uint32_t b_word) {
  static const char names[][8] = {"Scope", "Rows", "Columns", "Use"};
  val_require(v, val_constants_agree(v, inst_word(a->inst, a_word), inst_word(b->inst, b_word)), NULL,
              "%s: the %s of %s must equal the %s of %s", opcode_name(v->inst->opcode), names[a_word - MATRIX_SCOPE],
              val_name(v, a->id), names[b_word - MATRIX_SCOPE], val_name(v, b->id));
}

void val_require_same_matrix_size(Validator *v, const Shape *a, const Shape *b, bool swapped) {
  require_equal(v, a, MATRIX_SCOPE, b, MATRIX_SCOPE);
  require_equal(v, a, MATRIX_ROWS, b, swapped ? MATRIX_COLUMNS : MATRIX_ROWS);
  require_equal(v, a, MATRIX_COLUMNS, b, swapped ? MATRIX_ROWS : MATRIX_COLUMNS);
}

static bool changes_use(const Validator *v, const Shape *result, const Shape *source) {
  uint64_t from, to;
  return !known_parameter(v, source, MATRIX_USE, &from) || !known_parameter(v, result, MATRIX_USE, &to) || from != to;
}

void val_check_matrix_use_change(Validator *v, const Shape *result, const Shape *source) {
  bool from_accumulator = may_have_use(v, source, CooperativeMatrixUseMatrixAccumulatorKHR);
  if (from_accumulator && val_has(v, CapabilityCooperativeMatrixConversionsNV)) return;
  if (val_has(v, CapabilityCooperativeMatrixConversionsEXT) &&
      (from_accumulator || may_have_use(v, result, CooperativeMatrixUseMatrixAccumulatorKHR)))
    return;
  require_equal(v, result, MATRIX_USE, source, MATRIX_USE);
}

/* ---- Loads and stores ---- */

static void check_pointer_storage(Validator *v, uint32_t word) {
  if (v->vulkan || val_has(v, CapabilityShader))
    EXPECT_STORAGE(v, word, STANDALONE("Pointer-08973"), StorageClassWorkgroup, StorageClassStorageBuffer,
                   StorageClassPhysicalStorageBuffer);
}

static void check_blocked_layout(Validator *v, const Shape *matrix, uint32_t layout, uint32_t stride_word) {
  const char *name = grammar_name(KindCooperativeMatrixLayout, layout);
  uint64_t stride;
  val_require(v, val_has(v, CapabilityCooperativeMatrixLayoutsARM), NULL,
              "the %s layout needs the CooperativeMatrixLayoutsARM capability", name);
  val_expect(v, stride_word, CONSTANT);
  if (!val_constant(v, v->inst->words[stride_word], &stride)) return;

  val_require(v, stride == 1 || stride == 2 || stride == 4, NULL, "the %s layout needs a Stride of 1, 2 or 4", name);
  bool by_rows = layout == CooperativeMatrixLayoutRowBlockedInterleavedARM;
  uint32_t rows = 4 * (by_rows ? 1 : (uint32_t)stride);
  uint32_t columns = MAX(128 / MAX(matrix->width, 1), 1) * (by_rows ? (uint32_t)stride : 1);
  val_require(v, extent(v, matrix, MATRIX_ROWS) % rows == 0 && extent(v, matrix, MATRIX_COLUMNS) % columns == 0, NULL,
              "with this Stride, the %s layout needs a multiple of %u rows and of %u columns", name, rows, columns);
}

static void check_access(Validator *v, const Inst *inst) {
  bool writes = !inst->type;
  uint32_t pointer_word = writes ? 1 : 3, layout_word = writes ? 3 : 4;
  const Shape *matrix = writes ? operand_type(v, 2) : result_type(v);
  uint64_t layout;
  check_pointer_storage(v, pointer_word);
  val_expect(v, pointer_word, POINTER | NUMBERS);
  if (matrix->opcode == OpTypeCooperativeMatrixKHR && val_constant(v, inst->words[layout_word], &layout)) {
    const GrammarEntry *entry = grammar_find(KindCooperativeMatrixLayout, (uint32_t)layout);
    val_require(v, !entry || inst->word_count > layout_word + 1, NULL, "the %s layout needs a Stride",
                entry_name(entry));
    if (entry && layout > CooperativeMatrixLayoutColumnMajorKHR)
      check_blocked_layout(v, matrix, (uint32_t)layout, layout_word + 1);
  }
}

static void check_decoder(Validator *v, uint32_t word, const Shape *layout, Pattern returns) {
  const Shape *type = val_function_operand(v, word);
  uint64_t dimensions = 0;
  val_constant(v, layout->inst->words[2], &dimensions);
  val_expect_type(v, type->element, returns | SAME_COMPONENT, "what a decode function returns");
  val_require(v, type->count == 3 && parameter_type(v, type, 0)->storage == StorageClassPhysicalStorageBuffer, NULL,
              "a decode function takes a pointer into PhysicalStorageBuffer and two arrays");
  for (uint32_t i = 1; i < 3; i++) {
    const Shape *array = parameter_type(v, type, i);
    val_require(v,
                array->form == FORM_ARRAY && shape_is_int32(array->element) && counts_agree(array->count, dimensions),
                NULL, "the arrays that a decode function takes have a 32-bit integer for each dimension of the layout");
  }
  uint32_t count = type->element->count;
  val_require(v, returns != FORM_VECTOR || !count || count == 2 || count == 4 || count == 8, NULL,
              "DecodeVectorFunc must return 2, 4 or 8 components, not %u", count);
}

static void check_tensor_access(Validator *v, const Inst *inst) {
  bool writes = !inst->type;
  uint32_t pointer_word = writes ? 1 : 3, word = pointer_word + 3;
  const Shape *layout = operand_type(v, word - 1);
  check_pointer_storage(v, pointer_word);
  while (index_kinds(&v->index, inst)[word] != KindTensorAddressingOperands) word++;
  uint32_t mask = inst_word(inst, word++);
  if (mask & TensorAddressingOperandsTensorView) val_expect_named(v, word++, TYPE(OpTypeTensorViewNV), "TensorView");
  if (!(mask & (TensorAddressingOperandsDecodeFunc | TensorAddressingOperandsDecodeVectorFunc))) return;
  val_require(v, !writes, NULL, "only a load can have a decode function");
  val_require(v, mask & TensorAddressingOperandsDecodeFunc, NULL, "DecodeVectorFunc needs DecodeFunc too");
  EXPECT_STORAGE(v, pointer_word, NULL, StorageClassStorageBuffer, StorageClassPhysicalStorageBuffer);
  check_decoder(v, word, layout, FORM_SCALAR);
  if (mask & TensorAddressingOperandsDecodeVectorFunc) check_decoder(v, word + 1, layout, FORM_VECTOR);
}

/* ---- Arithmetic ---- */

static void check_multiply_add(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *a = operand_type(v, 3), *b = operand_type(v, 4), *c = operand_type(v, 5);
  const Shape *const in_mask_order[] = {a, b, c, result};
  for (uint32_t i = 0; i < 4; i++) {
    for (uint32_t j = 0; j < i; j++) require_equal(v, in_mask_order[i], MATRIX_SCOPE, in_mask_order[j], MATRIX_SCOPE);
    require_use(v, in_mask_order[i], MIN(i, CooperativeMatrixUseMatrixAccumulatorKHR));
    val_require(v, !(inst_word(inst, 6) >> i & 1) || in_mask_order[i]->scalar & SCALAR_INT, NULL,
                "%s is only for a matrix of integers", grammar_name(KindCooperativeMatrixOperands, 1u << i));
  }
  val_require_same_matrix_size(v, result, c, false);
  for (uint32_t i = 2; i < 4; i++) {
    require_equal(v, a, MATRIX_ROWS, in_mask_order[i], MATRIX_ROWS);
    require_equal(v, b, MATRIX_COLUMNS, in_mask_order[i], MATRIX_COLUMNS);
  }
  require_equal(v, a, MATRIX_COLUMNS, b, MATRIX_ROWS);
}

static void check_reduce(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *source = operand_type(v, 3);
  uint32_t mode = inst->words[4];
  require_equal(v, result, MATRIX_SCOPE, source, MATRIX_SCOPE);
  require_use(v, result, CooperativeMatrixUseMatrixAccumulatorKHR);
  require_use(v, source, CooperativeMatrixUseMatrixAccumulatorKHR);
  val_require(v, mode && mode <= CooperativeMatrixReduce2x2, NULL, "Reduce must be Row, Column, both of them, or 2x2");
  if (mode == CooperativeMatrixReduceRow) require_equal(v, result, MATRIX_ROWS, source, MATRIX_ROWS);
  if (mode == CooperativeMatrixReduceColumn) require_equal(v, result, MATRIX_COLUMNS, source, MATRIX_COLUMNS);
  for (uint32_t word = MATRIX_ROWS; mode == CooperativeMatrixReduce2x2 && word <= MATRIX_COLUMNS; word++)
    require_operand(v, 1, counts_agree(extent(v, result, word) * 2, extent(v, source, word)),
                    "a matrix with half the rows and columns of Matrix");
  const Shape *type = val_function_operand(v, 5), *component = result->element;
  val_require(v,
              type->count == 2 && type->element == component && parameter_type(v, type, 0) == component &&
                  parameter_type(v, type, 1) == component,
              NULL, "CombineFunc must take two values of type %s, and return one", val_name(v, component->id));
}

static void check_per_element(Validator *v, const Inst *inst) {
  const Shape *matrix = result_type(v), *type = val_function_operand(v, 4);
  val_require(v, type->count == inst->word_count - 2u, NULL,
              "Func must take a row, a column, an element and the %u further operands, but it has %u parameters",
              inst->word_count - 5u, type->count);
  val_expect_type(v, type->element, NUMBER | SAME_COMPONENT, "what Func returns");
  val_expect_type(v, parameter_type(v, type, 0), I32, "the first parameter of Func");
  val_expect_type(v, parameter_type(v, type, 1), I32, "the second parameter of Func");
  val_expect_type(v, parameter_type(v, type, 2), NUMBER | SAME_COMPONENT, "the third parameter of Func");
  for (uint32_t word = 5; word < inst->word_count; word++) {
    const Shape *parameter = parameter_type(v, type, word - 2);
    if (operand_type(v, word)->form != FORM_COOPERATIVE_MATRIX) {
      require_type(v, word, parameter, "like its parameter of Func");
    } else {
      require_type(v, word, matrix, "like Matrix");
      val_expect_type(v, parameter, NUMBER | SAME_COMPONENT, "the parameter of Func for a matrix");
    }
  }
}

/* ---- Conversions to and from arrays ---- */

static bool is_short_float(const Validator *v, const Shape *type) {
  return val_type_fits(v, type, FLOAT | BITS(16 | 32)) && type->encoding == NO_ENCODING;
}

static void check_array_cast(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *source = operand_type(v, 3);
  for (uint32_t word = 1; word <= 3; word += 2) {
    const Shape *element = (word == 1 ? result : source)->element;
    require_operand(v, word, shape_is_int32(element) || is_short_float(v, element),
                    "an array of 32-bit integers, or of 16- or 32-bit floats");
  }
  if (inst->opcode == OpExtractSubArrayQCOM)
    require_operand(v, 3, source->element == result->element, "an array with the element type of Result Type");
  else
    require_operand(v, 3,
                    counts_agree((uint64_t)result->count * result->element->width,
                                 (uint64_t)source->count * source->element->width),
                    "of as many bits in all as Result Type");
}

/* The array holds one row or column, either element by element or packed into 32-bit words. */
static void check_array_conversion(Validator *v, uint32_t matrix_word, const Shape *matrix, uint32_t array_word,
                                   const Shape *array) {
  uint64_t use;
  bool packed = shape_is_uint32(array->element);
  require_operand(v, array_word, packed || array->element == matrix->element,
                  "an array of the matrix's component type, or of 32-bit unsigned integers");
  if (!known_parameter(v, matrix, MATRIX_USE, &use)) return;
  bool accumulator = use == CooperativeMatrixUseMatrixAccumulatorKHR;
  require_operand(
      v, matrix_word,
      is_short_float(v, matrix->element) || val_type_fits(v, matrix->element, INT | BITS(accumulator ? 32 : 8)),
      accumulator ? "a matrix of 32-bit integers, or of 16- or 32-bit floats"
                  : "a matrix of 8-bit integers, or of 16- or 32-bit floats");
  uint64_t bits =
      extent(v, matrix, use == CooperativeMatrixUseMatrixBKHR ? MATRIX_ROWS : MATRIX_COLUMNS) * matrix->width;
  require_operand(v, matrix_word, accumulator || counts_agree(bits, 256),
                  "a matrix with 256 bits along its K dimension");
  require_operand(v, array_word, counts_agree((uint64_t)array->count * array->element->width, accumulator ? bits : 256),
                  "an array of as many bits as one row or column of the matrix");
}

bool val_check_cooperative_matrix(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  const Shape *result = result_type(v), *source = operand_type(v, 3);
  switch (inst->opcode) {
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixStoreNV: check_access(v, inst); break;
    case OpCooperativeMatrixLoadTensorNV:
    case OpCooperativeMatrixStoreTensorNV: check_tensor_access(v, inst); break;
    case OpCooperativeMatrixMulAddKHR:
    case OpCooperativeMatrixMulAddNV: check_multiply_add(v, inst); break;
    case OpCooperativeMatrixLengthKHR: val_expect_type(v, val_type(v, inst->words[3]), MATRIX, "Type"); break;
    case OpCooperativeMatrixLengthNV: val_expect_type(v, val_type(v, inst->words[3]), MATRIX_NV, "Type"); break;
    case OpCooperativeMatrixConvertUseEXT:
      val_expect(v, 3, result->scalar & SCALAR_INT ? OF_INT | SAME_WIDTH : SAME_COMPONENT);
      val_require_same_matrix_size(v, result, source,
                                   val_decoration(v, inst->id, DecorationCooperativeMatrixTransposeEXT));
      val_check_matrix_use_change(v, result, source);
      require_operand(
          v, 3, changes_use(v, result, source) || val_decoration(v, inst->id, DecorationCooperativeMatrixTransposeEXT),
          "a matrix with another Use than Result Type");
      break;
    case OpCooperativeMatrixTransposeNV:
      val_require_same_matrix_size(v, result, source, true);
      require_use(v, result, CooperativeMatrixUseMatrixBKHR);
      require_use(v, source, CooperativeMatrixUseMatrixAccumulatorKHR);
      break;
    case OpCooperativeMatrixReduceEXT: check_reduce(v, inst); break;
    case OpCooperativeMatrixPerElementOpEXT: check_per_element(v, inst); break;
    case OpBitCastArrayQCOM:
    case OpExtractSubArrayQCOM: check_array_cast(v, inst); break;
    case OpCompositeConstructCoopMatQCOM: check_array_conversion(v, 1, result, 3, source); break;
    case OpCompositeExtractCoopMatQCOM: check_array_conversion(v, 3, source, 1, result); break;
    default: break;
  }
  return true;
}
