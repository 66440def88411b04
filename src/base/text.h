/* Strings built in an arena. */
#ifndef SPRY_BASE_TEXT_H
#define SPRY_BASE_TEXT_H

#include <stdarg.h>

#include "base/vec.h"

/* Start one with {.arena = arena}. */
typedef struct Text {
  char *items;
  uint32_t count, capacity;
  Arena *arena;
} Text;

static inline void text_append(Text *text, const char *bytes, size_t length) {
  if (!length) return;
  vec_reserve(text->arena, *text, length);
  memcpy(text->items + text->count, bytes, length);
  text->count += (uint32_t)length;
}

static inline void text_add(Text *text, const char *string) { text_append(text, string, strlen(string)); }
static inline void text_add_char(Text *text, char character) { vec_push(text->arena, *text, character); }
void text_add_unsigned(Text *text, uint64_t value);

/* Not for floats: printf's depend on the locale, and may allocate. */
PRINTF_LIKE(2, 3) void text_printf(Text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(Text *text, const char *format, va_list arguments);

/* The text so far, terminated. It lasts until the text grows. */
char *text_string(Text *text);

PRINTF_LIKE(2, 3) char *arena_printf(Arena *arena, const char *format, ...);

#endif
