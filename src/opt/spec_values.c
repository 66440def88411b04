/* Sets the defaults of specialization constants from the caller's list. */
#include "base/bits.h"
#include "opt/specialize.h"
#include "text/number.h"

typedef struct Setting {
  const char *text;
  int length;
} Setting;

/* Returns NULL, or what is wrong with the value, as a phrase that can follow it. */
typedef const char *ValueParser(Ir *ir, Ref type, Setting setting, uint64_t *bits);

static const char blanks[] = " \t\r\n\v\f";

static bool is_word(Setting setting, const char *word) {
  return strlen(word) == (size_t)setting.length && !memcmp(setting.text, word, strlen(word));
}

static const char *parse_literal(Ir *ir, Ref type, Setting setting, uint64_t *bits) {
  if (ir_op(ir, type) == OpTypeBool) {
    *bits = is_word(setting, "true") || is_word(setting, "1");
    return *bits || is_word(setting, "false") || is_word(setting, "0") ? NULL : "is neither true nor false";
  }
  uint32_t width = number_type_width(ir, type);
  const uint32_t *encoding = span_from(ir_literals(ir, type), NUMBER_TYPE_WIDTH + 1).items;
  NumberType number = ir_op(ir, type) == OpTypeInt ? number_integer_type(width, number_type_signedness(ir, type))
                                                   : number_float_type(width, encoding);
  if (number.format == NUMBER_OPAQUE) return "is for a type that has no literals";
  return number_parse(number, setting.text, (size_t)setting.length, bits);
}

static bool parse_digits(const char *text, int length, uint32_t base, uint64_t *value) {
  static const char digits[] = "0123456789abcdef";
  *value = 0;
  for (int i = 0; i < length; i++) {
    const char *digit = memchr(digits, text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i], base);
    if (!digit) return false;
    *value = *value * base + (uint64_t)(digit - digits);
  }
  return length > 0 && length <= 16;
}

static const char *parse_bits(Ir *ir, Ref type, Setting setting, uint64_t *bits) {
  if (strncmp(setting.text, "0x", 2) != 0 || !parse_digits(setting.text + 2, setting.length - 2, 16, bits))
    return "is not 0x and up to 16 hex digits";
  uint32_t width = ir_op(ir, type) == OpTypeBool ? 64 : MAX(number_type_width(ir, type), 1);
  /* A narrow integer may come as a module stores it, with its sign extended to a word. */
  bool is_extended = ir_op(ir, type) == OpTypeInt && *bits == (uint32_t)sign_extend(*bits, width);
  return *bits <= low_bits(width) || is_extended ? NULL : arena_printf(ir->scratch, "does not fit in %u bits", width);
}

static const char *parse_data_bytes(Ir *ir, Setting setting, Words *data) {
  if (!setting.length || setting.length % 2) return "is not a whole number of bytes, one at least";
  for (int i = 0; i < setting.length / 2; i++) {
    uint64_t byte;
    if (!parse_digits(setting.text + 2 * (size_t)i, 2, 16, &byte)) return "is not in hex";
    if (i % 4 == 0) vec_push(ir->scratch, *data, 0);
    vec_last(*data) |= (uint32_t)byte << i % 4 * 8;
  }
  return NULL;
}

/* Of a value with one word or two. */
static const char *parse_as_data(Ir *ir, Setting setting, uint64_t *bits) {
  Words data = {0};
  const char *problem = parse_data_bytes(ir, setting, &data);
  if (!problem) *bits = data.items[0] | (data.count > 1 ? (uint64_t)data.items[1] << 32 : 0);
  return problem;
}

static int scalar_bytes(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeBool ? 4 : (int)(number_type_width(ir, type) + 7) / 8;
}

static const char *parse_bytes(Ir *ir, Ref type, Setting setting, uint64_t *bits) {
  int size = scalar_bytes(ir, type);
  if (setting.length == 2 * size) return parse_as_data(ir, setting, bits);
  return arena_printf(ir->scratch, "has a size of %d; the constant takes %d bytes", (setting.length + 1) / 2, size);
}

static const char *parse_words(Ir *ir, Ref type, Setting setting, uint64_t *bits) {
  const char *problem = parse_as_data(ir, setting, bits);
  if (ir_op(ir, type) != OpTypeBool) *bits &= low_bits(number_type_width(ir, type));
  return problem;
}

static bool can_hold_value(const Ir *ir, Ref constant) {
  uint32_t op = ir_op(ir, constant), kind = ir_op(ir, ir_type(ir, constant));
  if (op == OpSpecConstantTrue || op == OpSpecConstantFalse) return kind == OpTypeBool;
  return op == OpSpecConstant && (kind == OpTypeInt || kind == OpTypeFloat) &&
         number_type_width(ir, ir_type(ir, constant)) <= 64;
}

static const char *set_data(Ir *ir, Ref constant, Setting setting) {
  Words data = {0};
  const char *problem = parse_data_bytes(ir, setting, &data);
  if (data.count > MAX_INSTRUCTION_WORDS - 3) return "is longer than an instruction can be";
  if (!problem) ir_rewrite(ir, constant, OpSpecConstantDataKHR, NONE, span_of(data));
  return problem;
}

static const char *set_scalar(Ir *ir, Ref constant, Setting setting, ValueParser *parse) {
  Ref type = ir_type(ir, constant);
  if (!can_hold_value(ir, constant)) return "is for something other than a scalar";
  bool has_its_words = ir_op(ir, type) == OpTypeBool || (setting.length + 7) / 8 == (scalar_bytes(ir, type) + 3) / 4;
  /* The validation layers report such a value themselves, and then go on with the default. */
  if (parse == parse_words && !has_its_words) return NULL;
  uint64_t bits = 0;
  const char *problem = parse(ir, type, setting, &bits);
  if (problem) return problem;
  if (ir_op(ir, type) == OpTypeBool) {
    ir_rewrite(ir, constant, bits ? OpSpecConstantTrue : OpSpecConstantFalse, NONE, NONE);
  } else {
    ir_rewrite(ir, constant, OpSpecConstant, NONE, ir_literals(ir, ir_constant(ir, type, bits)));
  }
  return NULL;
}

static void set_default(Ir *ir, Ref constant, uint32_t id, Setting setting, ValueParser *parse) {
  bool takes_data = ir_op(ir, constant) == OpSpecConstantDataKHR && (parse == parse_bytes || parse == parse_words);
  const char *problem = takes_data ? set_data(ir, constant, setting) : set_scalar(ir, constant, setting, parse);
  if (problem)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "specialization constant %u: the value '%.*s' %s", id,
             MIN(setting.length, 64), setting.text, problem);
}

static void set_defaults(Ir *ir, const char *list, ValueParser *parse) {
  Vec(Setting) settings = {0};
  Map numbers = {0};
  for (const char *at = list; *(at += strspn(at, blanks));) {
    int length = (int)MIN(strcspn(at, blanks), INT32_MAX);
    const char *colon = memchr(at, ':', (size_t)length), *end = at + length;
    uint64_t id;
    if (!colon || number_parse(number_integer_type(32, false), at, (size_t)(colon - at), &id))
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "'%.*s' is not a specialization constant's id, a colon and a value",
               MIN(length, 64), at);
    if (map_get(&numbers, id))
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "specialization constant %u is given two values", (uint32_t)id);
    vec_push(ir->scratch, settings, (Setting){colon + 1, (int)(end - colon - 1)});
    map_put(ir->scratch, &numbers, id, settings.count);
    at = end;
  }
  if (!settings.count) return;
  ir_each (ir, global, ir->globals) {
    uint32_t id, number = ir_decoration_value(ir, global, DecorationSpecId, &id) ? map_get(&numbers, id) : 0;
    if (number) set_default(ir, global, id, settings.items[number - 1], parse);
  }
}

void set_default_values(Ir *ir, const char *list) { set_defaults(ir, list, parse_literal); }
void set_default_bits(Ir *ir, const char *list) { set_defaults(ir, list, parse_bits); }
void set_default_bytes(Ir *ir, const char *list) { set_defaults(ir, list, parse_bytes); }
void set_default_words(Ir *ir, const char *list) { set_defaults(ir, list, parse_words); }
