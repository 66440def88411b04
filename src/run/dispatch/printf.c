/* debugPrintfEXT, and the printf of kernels. A vector prints with ", " between its components in the one, and with ","
 * in the other. */
#include <math.h>

#include "run/dispatch/dispatcher.h"

enum { MAX_FORMAT_BYTES = 1 << 16, MAX_FIELD = 1000 };

typedef struct PrintField {
  const char *flags; /* up to the width */
  size_t flag_count;
  uint64_t width, precision;
  bool has_precision;
  char conversion;
} PrintField;

static bool field_has(const PrintField *field, char flag) { return memchr(field->flags, flag, field->flag_count); }

/* The text follows the %. Both %v4f and %vf, %lu and %ul are written, so sizes are passed over: the types give them. */
static PrintField read_field(const char **text) {
  PrintField field = {*text, strspn(*text, "-+ #0")};
  *text += field.flag_count;
  take_natural(text, &field.width);
  field.has_precision = **text == '.';
  *text += field.has_precision;
  if (field.has_precision) take_natural(text, &field.precision);
  *text += strspn(*text, "v0123456789hl");
  field.conversion = **text;
  *text += **text != '\0';
  *text += field.conversion == 'u' && **text == 'l';
  field.width = MIN(field.width, MAX_FIELD);
  field.precision = MIN(field.precision, MAX_FIELD);
  return field;
}

static void insert_padding(Text *text, uint32_t at, uint32_t count, char character) {
  vec_reserve(text->arena, *text, count + 1);
  memmove(text->items + at + count, text->items + at, text->count - at);
  memset(text->items + at, character, count);
  text->count += count;
}

static void pad_field(Text *text, const PrintField *field, uint32_t start, uint32_t digits_at) {
  uint32_t count = (uint32_t)(MAX(field->width, text->count - start) - (text->count - start));
  bool is_left = field_has(field, '-'), has_zeros = field_has(field, '0') && !is_left;
  insert_padding(text, is_left ? text->count : has_zeros ? digits_at : start, count, has_zeros ? '0' : ' ');
}

static void print_number(Text *text, const PrintField *field, Cell cell, EvalType type) {
  char conversion = (char)(field->conversion | 0x20);
  bool is_real = strchr("aefg", conversion), is_signed = is_real || conversion == 'd' || conversion == 'i';
  int64_t integer = type.kind == EVAL_BOOL ? (int64_t)cell.bits : sign_extend(cell.bits, type.width);
  double real = type.kind == EVAL_FLOAT ? eval_float_value(cell.bits, type.width) : (double)integer;
  bool is_negative = is_real ? signbit(real) : is_signed && integer < 0;
  uint32_t start = text->count;
  text_add(text, is_negative ? "-" : !is_signed ? "" : field_has(field, '+') ? "+" : field_has(field, ' ') ? " " : "");
  if (conversion == 'p' || (conversion == 'x' && field_has(field, '#') && cell.bits)) text_add(text, "0x");
  uint32_t digits_at = text->count;
  unsigned long long magnitude = is_negative ? 0 - (uint64_t)integer : cell.bits;
  int least = field->has_precision ? (int)field->precision : 1;
  if (is_real)
    format_magnitude(text, fabs(real), conversion == 'a' ? 'e' : conversion,
                     field->has_precision ? (uint32_t)field->precision : 6);
  else if (conversion == 'c')
    text_add_char(text, (char)(cell.bits & 0xFF ? cell.bits : ' '));
  else
    text_printf(text, conversion == 'o' ? "%.*llo" : strchr("xp", conversion) ? "%.*llx" : "%.*llu", least, magnitude);
  for (uint32_t at = start; at < text->count && conversion != field->conversion; at++)
    if (text->items[at] >= 'a' && text->items[at] <= 'z') text->items[at] = (char)(text->items[at] - 'a' + 'A');
  pad_field(text, field, start, digits_at);
}

/* An OpString, or the bytes that a pointer leads to. */
static void add_string_operand(Machine *machine, Text *text, uint32_t at) {
  const Inst *string = index_def(machine->index, inst_word(machine->current, at));
  if (string->opcode == OpString) {
    text_add(text, inst_string(string, 2));
    return;
  }
  Type byte_type = integer_type_of_width(8);
  Cell pointer = scalar_operand(machine, machine->current, at), byte;
  for (uint32_t count = 0; count < MAX_FORMAT_BYTES && is_in_bytes(pointer); count++, pointer.bits++) {
    peek_cells(machine, pointer, (Value){&byte, &byte_type});
    if (byte.undefined || !byte.bits) return;
    text_add_char(text, (char)byte.bits);
  }
}

static void print_argument(Machine *machine, Text *text, const PrintField *field, uint32_t at) {
  uint32_t start = text->count;
  if (field->conversion == 's') {
    add_string_operand(machine, text, at);
    if (field->has_precision) text->count = (uint32_t)MIN(text->count, start + field->precision);
    pad_field(text, field, start, start);
    return;
  }
  Value value = operand(machine, machine->current, at);
  EvalType type = value.type->numeric.rows ? value.type->numeric : (EvalType){EVAL_INT, 64};
  for (uint32_t i = 0; i < MIN(value.type->cells, EVAL_MAX_LANES); i++) {
    text_add(text, !i ? "" : machine->address_width ? "," : ", ");
    if (value.cells[i].undefined)
      text_add(text, "undefined");
    else
      print_number(text, field, value.cells[i], type);
  }
}

void print_formatted(Machine *machine, uint32_t format_at) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  Text *format = &dispatcher->type, *text = &dispatcher->text;
  if (machine->self->discarded || (dispatcher->traced && dispatcher->traced - 1 != serial_of(machine, machine->self)))
    return;
  format->count = text->count = 0;
  add_string_operand(machine, format, format_at);
  spend(machine, format->count);
  uint32_t at = format_at + 1;
  for (const char *next = text_string(format); *next;) {
    const char *start = next++;
    PrintField field = *start == '%' ? read_field(&next) : (PrintField){0};
    if (field.conversion == '%')
      text_add_char(text, '%');
    else if (field.conversion && strchr("aAcdeEfFgGiopsuxX", field.conversion) && at < machine->current->word_count)
      print_argument(machine, text, &field, at++);
    else
      text_append(text, start, (size_t)(next - start));
  }
  send_event(dispatcher, (SpryEvent){SPRY_EVENT_PRINT, .text = text_string(text)});
}
