/* The OpenCL.std extended instructions. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define WRITABLE (INTO(Generic) | INTO(CrossWorkgroup) | INTO(Workgroup) | INTO(Function))
#define READABLE (WRITABLE | INTO(UniformConstant))
#define EXPONENTS (INTS | BITS(32) | SAME_COUNT)
#define HALF (FLOAT | BITS(16))
#define NUMBER_VECTOR (FORM_VECTOR | OF_NUMBER)
#define STORE_HALF(form) \
  { FORM_VOID, (form) | OF_FLOAT | BITS(32 | 64), SIZE_T, WRITABLE | HALF }
#define SHUFFLE_MASK (FORM_VECTOR | OF_INT | SAME_SIZE)

/* Instructions that are not here take operands of their result type: floats up to fast_normalize, and then integers. */
static const Pattern signatures[][4] = {
    [OpenCl_fract] = {FLOATS, SAME, WRITABLE | SAME},
    [OpenCl_modf] = {FLOATS, SAME, WRITABLE | SAME},
    [OpenCl_sincos] = {FLOATS, SAME, WRITABLE | SAME},
    [OpenCl_frexp] = {FLOATS, SAME, WRITABLE | EXPONENTS},
    [OpenCl_lgamma_r] = {FLOATS, SAME, WRITABLE | EXPONENTS},
    [OpenCl_remquo] = {FLOATS, SAME, SAME, WRITABLE | EXPONENTS},
    [OpenCl_ilogb] = {INTS | BITS(32), FLOATS | SAME_COUNT},
    [OpenCl_ldexp] = {FLOATS, SAME, EXPONENTS},
    [OpenCl_pown] = {FLOATS, SAME, EXPONENTS},
    [OpenCl_rootn] = {FLOATS, SAME, EXPONENTS},
    [OpenCl_nan] = {FLOATS, INTS | SAME_SIZE},
    [OpenCl_cross] = {FORM_VECTOR | OF_FLOAT, SAME, SAME},
    [OpenCl_distance] = {FLOAT, FLOATS | SAME_COMPONENT, SAME | AS_FIRST},
    [OpenCl_fast_distance] = {FLOAT, FLOATS | SAME_COMPONENT, SAME | AS_FIRST},
    [OpenCl_length] = {FLOAT, FLOATS | SAME_COMPONENT},
    [OpenCl_fast_length] = {FLOAT, FLOATS | SAME_COMPONENT},
    [OpenCl_u_upsample] = {INTS | BITS(16 | 32 | 64), INTS | SAME_COUNT, SAME | AS_FIRST},
    [OpenCl_s_upsample] = {INTS | BITS(16 | 32 | 64), INTS | SAME_COUNT, SAME | AS_FIRST},
    [OpenCl_s_mad24] = {INTS | BITS(32), SAME, SAME, SAME},
    [OpenCl_u_mad24] = {INTS | BITS(32), SAME, SAME, SAME},
    [OpenCl_s_mul24] = {INTS | BITS(32), SAME, SAME},
    [OpenCl_u_mul24] = {INTS | BITS(32), SAME, SAME},
    [OpenCl_vloadn] = {NUMBER_VECTOR, SIZE_T, READABLE | NUMBER | SAME_COMPONENT},
    [OpenCl_vstoren] = {FORM_VOID, NUMBER_VECTOR, SIZE_T, WRITABLE | NUMBER | SAME_COMPONENT | AS_FIRST},
    [OpenCl_vload_half] = {FLOAT, SIZE_T, READABLE | HALF},
    [OpenCl_vload_halfn] = {FORM_VECTOR | OF_FLOAT, SIZE_T, READABLE | HALF},
    [OpenCl_vloada_halfn] = {FORM_VECTOR | OF_FLOAT, SIZE_T, READABLE | HALF},
    [OpenCl_vstore_half] = STORE_HALF(FORM_SCALAR),
    [OpenCl_vstore_half_r] = STORE_HALF(FORM_SCALAR),
    [OpenCl_vstore_halfn] = STORE_HALF(FORM_VECTOR),
    [OpenCl_vstore_halfn_r] = STORE_HALF(FORM_VECTOR),
    [OpenCl_vstorea_halfn] = STORE_HALF(FORM_VECTOR),
    [OpenCl_vstorea_halfn_r] = STORE_HALF(FORM_VECTOR),
    [OpenCl_shuffle] = {NUMBER_VECTOR, NUMBER_VECTOR | SAME_COMPONENT, SHUFFLE_MASK},
    [OpenCl_shuffle2] = {NUMBER_VECTOR, NUMBER_VECTOR | SAME_COMPONENT, SAME | AS_FIRST, SHUFFLE_MASK},
    [OpenCl_printf] = {I32, READABLE},
    [OpenCl_prefetch] = {FORM_VOID, INTO(CrossWorkgroup) | NUMBERS, SIZE_T},
    [OpenCl_bitselect] = {NUMBERS, SAME, SAME, SAME},
    [OpenCl_select] = {NUMBERS, SAME, SAME, INTS | SAME_SIZE},
};

/* Each set bit is a number of components. */
enum { UP_TO_4 = 0x1E, POWERS_OF_TWO = 0x10114, ANY_SIZE = 0x1011E };

static void require_size(Validator *v, uint32_t word, uint32_t sizes, const char *what) {
  const Shape *type = type_at(v, word);
  if (type->form == FORM_VECTOR) require_operand(v, word, type->count <= 16 && (sizes | 1) >> type->count & 1, what);
}

static void check_format(Validator *v) {
  const Shape *pointer = operand_type(v, 5), *text = pointer->element;
  if (!v->relaxed_printf) val_expect(v, 5, INTO(UniformConstant));
  if (text->form == FORM_ARRAY) text = text->element;
  require_operand(v, 5, pointer->opcode == OpTypeUntypedPointerKHR || val_type_fits(v, text, INT | BITS(8)),
                  "a pointer to 8-bit integers");
}

void val_check_opencl(Validator *v, const Inst *inst) {
  uint32_t number = inst->words[4];
  if (number < COUNT_OF(signatures) && signatures[number][0])
    INDEXED_SIGNATURE(v, signatures, number);
  else
    SIGNATURE(v, number <= OpenCl_fast_normalize ? FLOATS : INTS, SAME, SAME, SAME);
  require_size(v, 1, ANY_SIZE, "of 2, 3, 4, 8 or 16 components");
  if (number >= OpenCl_cross && number <= OpenCl_fast_normalize) require_size(v, 5, UP_TO_4, "of at most 4 components");
  if ((number >= OpenCl_vloadn && number <= OpenCl_vstorea_halfn_r) || number == OpenCl_prefetch)
    val_require(v, v->pointer_width, NULL, "%s needs a physical addressing model",
                grammar_name(grammar_set_table(SET_OPENCL), number));
  switch (number) {
    case OpenCl_cross: require_operand(v, 1, result_type(v)->count != 2, "of 3 or 4 components"); break;
    case OpenCl_u_upsample:
    case OpenCl_s_upsample:
      require_operand(v, 5, operand_type(v, 5)->width * 2 == result_type(v)->width, "half as wide as Result Type");
      break;
    case OpenCl_vloadn:
    case OpenCl_vload_halfn:
    case OpenCl_vloada_halfn:
      val_require(v, inst->words[7] == result_type(v)->count, NULL, "n is %u, but Result Type has %u components",
                  inst->words[7], result_type(v)->count);
      break;
    case OpenCl_shuffle:
    case OpenCl_shuffle2:
      require_size(v, 1, POWERS_OF_TWO, "of 2, 4, 8 or 16 components");
      require_size(v, 5, POWERS_OF_TWO, "of 2, 4, 8 or 16 components");
      break;
    case OpenCl_printf: check_format(v); break;
    default: break;
  }
}
