#include "base/text.h"

#include <stdio.h>

void text_add_unsigned(Text *text, uint64_t value) {
  char digits[20], *end = digits + sizeof digits, *first = end;
  do {
    *--first = (char)('0' + value % 10);
    value /= 10;
  } while (value);
  text_append(text, first, (size_t)(end - first));
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  int length = vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  if (length <= 0) return;
  vec_reserve(text->arena, *text, (size_t)length + 1);
  text->count += (uint32_t)vsnprintf(text->items + text->count, (size_t)length + 1, format, arguments);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

char *text_string(Text *text) {
  vec_reserve(text->arena, *text, 1);
  text->items[text->count] = '\0';
  return text->items;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  Text text = {.arena = arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  return text_string(&text);
}
