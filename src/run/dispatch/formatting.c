/* Values as text that a setting reads back to the same bits. */
#include <math.h>

#include "reflect/spelling.h"
#include "run/dispatch/dispatcher.h"
#include "text/decimal.h"
#include "text/number.h"

enum { DOUBLE_DIGITS = 17, SAFE_DOUBLE_DIGITS = 15 };

/* As %.*g would, for a value above 0. Returns the length. */
static size_t print_significant(char out[NUMBER_TEXT_SIZE], double value, int32_t digits) {
  int exponent;
  double fraction = frexp(value, &exponent);
  return (size_t)(decimal_print(out, (Binary){(uint64_t)ldexp(fraction, 53), exponent - 53}, digits) - out);
}

void format_real(Text *text, double value, uint32_t width) {
  if (signbit(value) && !isnan(value)) text_add_char(text, '-');
  value = fabs(value);
  if (value == 0 || !isfinite(value)) {
    text_add(text, value == 0 ? "0" : isnan(value) ? "nan" : "inf");
    return;
  }
  char digits[NUMBER_TEXT_SIZE];
  size_t length = 0;
  uint64_t bits = 0;
  for (int32_t count = width == 64 ? SAFE_DOUBLE_DIGITS : width == 32 ? 6 : 3; count <= DOUBLE_DIGITS; count++) {
    length = print_significant(digits, value, count);
    if (!number_parse(number_float_type(width, NULL), digits, length, &bits) &&
        (bits & low_bits(width)) == eval_float_bits(value, width))
      break;
  }
  /* A few digits would put even 1000 in scientific form. */
  if (width < 64 && value >= 1 && value < 1e9 && !number_parse(number_float_type(64, NULL), digits, length, &bits))
    length = print_significant(digits, eval_float_value(bits, 64), SAFE_DOUBLE_DIGITS);
  text_append(text, digits, length);
}

/* The first significant digits of a number, and the power of ten of the first. */
typedef struct LeadingDigits {
  char digits[NUMBER_TEXT_SIZE];
  int32_t count, exponent;
} LeadingDigits;

static LeadingDigits leading_digits_of(double value, int32_t wanted) {
  LeadingDigits leading = {.exponent = value == 0 ? 0 : -1};
  char printed[NUMBER_TEXT_SIZE + 1] = {0}, *at = printed;
  if (value != 0) print_significant(printed, value, MIN(wanted, DOUBLE_DIGITS));
  for (bool is_fraction = false; *at && *at != 'e'; at++) {
    is_fraction |= *at == '.';
    if (*at == '.') continue;
    bool counts = *at != '0' || leading.count;
    if (counts) leading.digits[leading.count++] = *at;
    leading.exponent += counts && !is_fraction ? 1 : !counts && is_fraction ? -1 : 0;
  }
  uint64_t power = 0;
  const char *rest = *at ? at + 2 : at;
  if (take_natural(&rest, &power)) leading.exponent += at[1] == '-' ? -(int32_t)power : (int32_t)power;
  return leading;
}

static void add_digits(Text *text, const LeadingDigits *leading, int32_t highest, int32_t units, int32_t lowest) {
  for (int32_t power = highest; power >= lowest; power--) {
    int32_t at = leading->exponent - power;
    if (power == units - 1) text_add_char(text, '.');
    text_add_char(text, at >= 0 && at < leading->count ? leading->digits[at] : '0');
  }
}

void format_magnitude(Text *text, double value, char conversion, uint32_t precision) {
  int32_t places = (int32_t)precision;
  char digits[NUMBER_TEXT_SIZE];
  if (!isfinite(value) || (conversion == 'g' && value == 0)) {
    format_real(text, value, 64);
  } else if (conversion == 'g') {
    text_append(text, digits, print_significant(digits, value, MAX(MIN(places, DOUBLE_DIGITS), 1)));
  } else if (conversion == 'e') {
    LeadingDigits leading = leading_digits_of(value, places + 1);
    add_digits(text, &leading, leading.exponent, leading.exponent, leading.exponent - places);
    text_printf(text, "e%+03d", (int)leading.exponent);
  } else {
    LeadingDigits leading = leading_digits_of(value, DOUBLE_DIGITS);
    int32_t wanted = leading.exponent + 1 + places;
    bool rounds_up = leading.digits[0] > '5' || (leading.digits[0] == '5' && leading.count > 1);
    if (wanted > 0) leading = leading_digits_of(value, wanted);
    if (!wanted && rounds_up) leading = (LeadingDigits){"1", 1, -places};
    add_digits(text, &leading, MAX(leading.exponent, 0), 0, -places);
  }
}

void format_scalar(Text *text, Cell cell, const Type *scalar) {
  EvalType type = scalar->numeric;
  if (cell.undefined || type.kind == EVAL_BOOL)
    text_add(text, cell.undefined ? "undefined" : cell.bits ? "true" : "false");
  else if (type.kind == EVAL_FLOAT)
    format_real(text, eval_float_value(cell.bits, type.width), type.width);
  else if (is_pointer_type(scalar))
    text_printf(text, "0x%llx", (unsigned long long)cell.bits);
  else if (scalar->inst && scalar->inst->words[3])
    text_printf(text, "%lld", (long long)sign_extend(cell.bits, type.width));
  else
    text_add_unsigned(text, cell.bits);
}

static void send_named(Dispatcher *dispatcher, SpryEventKind kind) {
  send_event(dispatcher, (SpryEvent){kind, text_string(&dispatcher->name), text_string(&dispatcher->type),
                                     text_string(&dispatcher->text)});
}

static void show_numbers(Dispatcher *dispatcher, SpryEventKind kind, Value value, const char *suffix) {
  const Type *scalar = value.type;
  while (scalar->element) scalar = scalar->element;
  dispatcher->type.count = dispatcher->text.count = 0;
  if (is_pointer_type(scalar)) text_add(&dispatcher->type, "pointer");
  if (!is_pointer_type(scalar)) spell_glsl_type(&dispatcher->type, dispatcher->machine.index, value.type->layout);
  for (uint32_t i = 0; i < value.type->cells; i++) {
    text_add(&dispatcher->text, i ? ", " : "");
    format_scalar(&dispatcher->text, value.cells[i], scalar);
  }
  text_add(&dispatcher->name, suffix);
  send_named(dispatcher, kind);
}

/* Of the parts of an output, those that were never written are left out. MAX_TYPE_DEPTH bounds the recursion. */
void show_value(Dispatcher *dispatcher, SpryEventKind kind, Value value, const char *suffix) {
  uint32_t length = dispatcher->name.count;
  if (value.type->numeric.rows) show_numbers(dispatcher, kind, value, suffix);
  for (uint32_t i = 0; i < value.type->length && !value.type->numeric.rows; i++) {
    Value part = part_of(&dispatcher->machine, value, i);
    bool is_shown = kind != SPRY_EVENT_OUTPUT;
    for (uint32_t at = 0; at < part.type->cells && !is_shown; at++) is_shown = !part.cells[at].undefined;
    dispatcher->name.count = length;
    name_part(&dispatcher->name, dispatcher, value.type, i);
    if (is_shown) show_value(dispatcher, kind, part, suffix);
  }
  dispatcher->name.count = length;
}

void show_texel(Dispatcher *dispatcher, SpryEventKind kind, uint32_t region, uint64_t number) {
  Machine *machine = &dispatcher->machine;
  Cell pointer = {number * TEXEL_PITCH, region};
  const Texture *texture = region_of(machine, pointer)->texture;
  const TexelFormat *format = texture->format;
  dispatcher->name.count = dispatcher->type.count = dispatcher->text.count = 0;
  name_pointee(&dispatcher->name, dispatcher, pointer, NULL);
  text_add(&dispatcher->type, format->name);
  for (uint32_t i = 0; i < texel_format_channels(format); i++, pointer.bits += TEXEL_COMPONENT_BYTES) {
    Scalar read = read_texel_part(machine, pointer, EVAL_INT, 64);
    text_add(&dispatcher->text, i ? ", " : "");
    if (read.undefined)
      text_add(&dispatcher->text, "undefined");
    else if (holds_integers(format))
      text_printf(&dispatcher->text, format->kind == CHANNEL_SINT ? "%lld" : "%llu", (unsigned long long)read.bits);
    else
      format_real(&dispatcher->text, channel_value(format, texel_bytes(texture, number), i), 32);
  }
  send_named(dispatcher, kind);
}
