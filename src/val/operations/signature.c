#include "val/operations/signature.h"

#include "val/operations/families.h"

static uint32_t field(Pattern pattern, uint32_t at, uint32_t bits) { return pattern >> at & low_bits(bits); }
static uint32_t forms_of(Pattern pattern) { return field(pattern, 0, SCALARS_AT); }
static uint32_t scalars_of(Pattern pattern) { return field(pattern, SCALARS_AT, 4); }
static uint32_t widths_of(Pattern pattern) { return field(pattern, WIDTHS_AT, 4) * 8; }
static uint32_t count_of(Pattern pattern) { return field(pattern, COUNT_AT, 3); }
static uint32_t opcode_of(Pattern pattern) { return field(pattern, OPCODE_AT, 16); }
static uint32_t length_of(Pattern pattern) { return field(pattern, LENGTH_AT, 3); }
static uint32_t storages_of(Pattern pattern) { return field(pattern, STORAGE_AT, 13); }
static bool is_pointer(Pattern pattern) { return pattern & POINTER || storages_of(pattern); }
static bool is_size_t(Pattern pattern) { return pattern & SIZE_T & ~INT; }

static bool has_result_at(const Inst *inst, uint32_t word) { return word == 1 && inst->type; }
static uint32_t first_operand(const Inst *inst) { return inst->set ? 5 : 1u + !!inst->type + !!inst->id; }

/* ---- Matching ---- */

bool val_constants_agree(const Validator *v, uint32_t a, uint32_t b) {
  uint64_t first, second;
  return !val_constant(v, a, &first) || !val_constant(v, b, &second) || first == second;
}

static bool same_count(const Validator *v, const Shape *a, const Shape *b) {
  if (!((a->form | b->form) & FORM_COOPERATIVE_MATRIX)) return counts_agree(a->count, b->count);
  if (a->opcode != b->opcode) return false;
  for (uint32_t word = MATRIX_SCOPE; word < a->inst->word_count; word++)
    if (!val_constants_agree(v, a->inst->words[word], b->inst->words[word])) return false;
  return true;
}

static inline bool fits_kind(const Shape *type, Pattern pattern) {
  return (!forms_of(pattern) || type->form & forms_of(pattern)) &&
         (!scalars_of(pattern) || type->scalar & scalars_of(pattern));
}

static bool fits_details(const Validator *v, const Shape *type, Pattern pattern, const Shape *other) {
  if (is_pointer(pattern)) {
    if (type->form != FORM_POINTER) return false;
    if (storages_of(pattern) && !(type->storage < 32 && storages_of(pattern) >> type->storage & 1)) return false;
    if (type->opcode == OpTypeUntypedPointerKHR) return true;
    type = type->element;
  }
  if (length_of(pattern)) {
    if (type->form != FORM_ARRAY || !counts_agree(type->count, length_of(pattern))) return false;
    type = type->element;
  }
  if (!fits_kind(type, pattern)) return false;
  if (widths_of(pattern) && !(type->width & widths_of(pattern) && is_power_of_two(type->width))) return false;
  if (!counts_agree(type->count, count_of(pattern))) return false;
  if (opcode_of(pattern) && type->opcode != opcode_of(pattern)) return false;
  if (is_size_t(pattern) && v->pointer_width && type->width != v->pointer_width) return false;
  if (type == other) return true;
  if (pattern & SAME) return false;
  if (pattern & SAME_COUNT && !same_count(v, type, other)) return false;
  if (pattern & SAME_WIDTH && type->width != other->width) return false;
  return !(pattern & SAME_COMPONENT) || shape_component(type) == shape_component(other);
}

static inline bool fits(const Validator *v, const Shape *type, Pattern pattern, const Shape *other) {
  Pattern settled = low_bits(WIDTHS_AT) | (type == other ? SAME | SAME_SIZE | SAME_COMPONENT | AS_FIRST : 0);
  return pattern & ~settled ? fits_details(v, type, pattern, other) : fits_kind(type, pattern);
}

bool val_type_fits(const Validator *v, const Shape *type, Pattern pattern) {
  return fits(v, type, pattern, result_type(v));
}

/* ---- Messages ---- */

/* Adds the next of a list of choices: "a, b or c". `left` holds the bits of those still to come. */
static void add_choice(Text *text, const char *choice, uint32_t left) {
  text_add(text, choice);
  if (left) text_add(text, is_power_of_two(left) ? " or " : ", ");
}

static void add_choices(Text *text, uint32_t bits, const char (*names)[20]) {
  for (; bits; bits >>= 1, names++)
    if (bits & 1) add_choice(text, *names, bits >> 1);
}

static void describe_kind(Text *text, Pattern pattern) {
  static const char widths[][20] = {"8-bit", "16-bit", "32-bit", "64-bit"};
  static const char scalars[][20] = {"Boolean", "unsigned integer", "integer", "float"};
  static const char forms[][20] = {"scalar",  "vector",    "matrix",           "cooperative matrix",
                                   "tensor",  "array",     "runtime array",    "struct",
                                   "pointer", "void type", "image or the like"};
  Text kind = {.arena = text->arena};
  uint32_t made_of = scalars_of(pattern);
  if (made_of & SCALAR_SIGNED) made_of &= ~(uint32_t)SCALAR_UNSIGNED;
  if (count_of(pattern)) text_printf(&kind, "%u-component ", count_of(pattern));
  add_choices(&kind, widths_of(pattern) / 8, widths);
  if (widths_of(pattern)) text_add_char(&kind, ' ');
  add_choices(&kind, made_of, scalars);
  if (made_of) text_add_char(&kind, ' ');
  add_choices(&kind, forms_of(pattern), forms);
  if (opcode_of(pattern)) text_add(&kind, opcode_name(opcode_of(pattern)));
  if (!kind.count) text_add(&kind, "value");
  text_printf(text, "%s %s", strchr("aiuO8", kind.items[0]) ? "an" : "a", text_string(&kind));
}

static const char *describe(Validator *v, Pattern pattern, const Shape *other) {
  static const char relations[][20] = {"type", "dimensions", "component width", "component type"};
  const char *other_name = val_operand_name(v, v->inst, pattern & AS_FIRST ? first_operand(v->inst) : 1);
  if ((pattern & ~AS_FIRST) == SAME)
    return arena_printf(v->arena, "of type %s, like %s", val_name(v, other->id), other_name);
  Text text = {.arena = v->arena};
  if (is_pointer(pattern)) {
    text_add(&text, storages_of(pattern) ? "a pointer into " : "a pointer");
    for (uint32_t left = storages_of(pattern), storage = 0; left; left >>= 1, storage++)
      if (left & 1) add_choice(&text, grammar_name(KindStorageClass, storage), left >> 1);
    if (!(pattern & low_bits(STORAGE_AT) & ~POINTER)) return text_string(&text);
    text_add(&text, " to ");
  }
  if (length_of(pattern)) text_printf(&text, "an array of %u elements, each ", length_of(pattern));
  describe_kind(&text, pattern);
  if (is_size_t(pattern) && v->pointer_width) text_printf(&text, " of %u bits, like a pointer", v->pointer_width);
  const char *joint = " with the ";
  for (uint32_t i = 0; i < COUNT_OF(relations); i++) {
    if (!(pattern & SAME << i)) continue;
    text_printf(&text, "%s%s", joint, relations[i]);
    joint = " and ";
  }
  if (pattern & (SAME | SAME_SIZE | SAME_COMPONENT))
    text_printf(&text, " of %s (%s)", other_name, val_name(v, other->id));
  return text_string(&text);
}

static const char *operation_name(const Inst *inst) {
  return inst_is_extended(inst) ? grammar_name(grammar_set_table(inst->set), inst->words[4])
                                : opcode_name(inst->opcode);
}

COLD static _Noreturn void fail_on_word(Validator *v, uint32_t word, const char *name, const char *what) {
  const Inst *inst = v->inst;
  const char *subject =
      arena_printf(v->arena, "%s: %s", operation_name(inst), name ? name : val_operand_name(v, inst, word));
  const char *operand = val_name(v, has_result_at(inst, word) ? inst->type : inst_word(inst, word));
  const Shape *type = operand_type(v, word);
  if (has_result_at(inst, word) || !type->id) val_fail(v, inst, NULL, "%s must be %s, not %s", subject, what, operand);
  val_fail(v, inst, NULL, "%s must be %s, but %s has type %s", subject, what, operand, val_name(v, type->id));
}

void val_fail_on_operand(Validator *v, uint32_t word, const char *what) { fail_on_word(v, word, NULL, what); }

void val_fail_on_type(Validator *v, uint32_t word, const Shape *expected, const char *role) {
  const char *article = has_result_at(v->inst, word) ? "" : "of type ";
  val_fail_on_operand(v, word, arena_printf(v->arena, "%s%s, %s", article, val_name(v, expected->id), role));
}

/* ---- Checks ---- */

static void check_value(Validator *v, uint32_t word, Pattern pattern, const char *name) {
  const Inst *inst = v->inst;
  if (pattern & EXECUTION_SCOPE) val_check_execution_scope(v, inst->words[word]);
  val_require(v, !(pattern & CONSTANT) || val_is_constant(v, inst->words[word]), NULL,
              "%s: %s must be a constant, and %s is not", operation_name(inst),
              name ? name : val_operand_name(v, inst, word), val_name(v, inst->words[word]));
}

static inline void check_operand(Validator *v, uint32_t word, Pattern pattern, const Shape *other, const char *name) {
  if (pattern & AS_FIRST) other = operand_type(v, first_operand(v->inst));
  if (UNLIKELY(!fits(v, val_type_of(v, v->inst->words[word]), pattern, other)))
    fail_on_word(v, word, name, describe(v, pattern, other));
  if (pattern & (CONSTANT | EXECUTION_SCOPE)) check_value(v, word, pattern, name);
}

static inline void check_result(Validator *v, const Shape *result, Pattern pattern) {
  if (UNLIKELY(!fits(v, result, pattern, result))) val_fail_on_operand(v, 1, describe(v, pattern, result));
}

void val_expect_named(Validator *v, uint32_t word, Pattern pattern, const char *name) {
  if (has_result_at(v->inst, word))
    check_result(v, result_type(v), pattern);
  else if (word < v->inst->word_count)
    check_operand(v, word, pattern, result_type(v), name);
}

void val_expect(Validator *v, uint32_t word, Pattern pattern) { val_expect_named(v, word, pattern, NULL); }

void val_expect_type(Validator *v, const Shape *type, Pattern pattern, const char *name) {
  val_require(v, val_type_fits(v, type, pattern), NULL, "%s: %s must be %s, not %s", operation_name(v->inst), name,
              describe(v, pattern, result_type(v)), type->id ? val_name(v, type->id) : "missing");
}

void val_check_signature(Validator *v, const Pattern *patterns, uint32_t count) {
  const Inst *inst = v->inst;
  const Shape *result = result_type(v);
  const Pattern *end = patterns + count;
  if (inst->type) check_result(v, result, *patterns++);
  uint32_t word = first_operand(inst);
  for (; word < inst->word_count && patterns != end; word++, patterns++) {
    if (*patterns == SAME && val_type_of(v, inst->words[word]) == result) continue;
    if (*patterns) check_operand(v, word, *patterns, result, NULL);
  }
  val_require(v, patterns == end || !(*patterns & PRESENT), NULL, "%s: %s must be given along with %s",
              operation_name(inst), val_operand_name(v, inst, word), val_operand_name(v, inst, word - 1));
}

bool val_check_listed(Validator *v, const Pattern *rows, size_t row_count, uint32_t row_size) {
  for (const Pattern *row = rows; row != rows + row_count * row_size; row += row_size) {
    if ((uint32_t)*row != v->inst->opcode) continue;
    val_check_signature(v, row + 1, row_size - 1);
    if (*row >> 32) val_require_models(v, (uint32_t)(*row >> 32), NULL, NULL);
    return true;
  }
  return false;
}

void val_expect_storage(Validator *v, uint32_t word, const char *vuid, const uint32_t *classes, uint32_t count) {
  const Shape *type = type_at(v, word);
  for (uint32_t i = 0; i < count; i++)
    if (type->storage == classes[i]) return;
  val_expect(v, word, POINTER);
  Text names = {.arena = v->arena};
  for (uint32_t i = 0; i < count; i++)
    add_choice(&names, grammar_name(KindStorageClass, classes[i]), (uint32_t)low_bits(count - 1 - i));
  val_fail(v, v->inst, vuid, "%s: %s must point into %s, not %s", operation_name(v->inst),
           val_operand_name(v, v->inst, word), text_string(&names), grammar_name(KindStorageClass, type->storage));
}
