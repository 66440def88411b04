#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

void *must_have(void *memory) {
  if (memory) return memory;
  fail("out of memory");
  _Exit(EXIT_FAILURE);
}

char *buffer_reserve(Buffer *buffer, size_t size) {
  if (size >= SIZE_MAX / 2 - buffer->size) must_have(NULL);
  if (buffer->size + size >= buffer->capacity) {
    size_t needed = buffer->size + size + 1;
    buffer->capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    buffer->data = must_have(realloc(buffer->data, buffer->capacity));
  }
  return buffer->data + buffer->size;
}

void buffer_append(Buffer *buffer, const void *data, size_t size) {
  char *place = buffer_reserve(buffer, size);
  if (size) memcpy(place, data, size);
  place[size] = '\0';
  buffer->size += size;
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
  vsnprintf(buffer_reserve(buffer, size), size + 1, format, again);
  va_end(again);
  buffer->size += size;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

char *new_string(const char *format, ...) {
  Buffer buffer = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&buffer, format, arguments);
  va_end(arguments);
  return buffer.data;
}

void strings_add(Strings *strings, char *string) {
  bool full = !(strings->count & (strings->count - 1)); /* the capacity is the next power of two */
  if (full) strings->items = must_have(realloc(strings->items, (2 * strings->count + 1) * sizeof(char *)));
  strings->items[strings->count++] = string;
}

void strings_free(Strings *strings) {
  for (size_t i = 0; i < strings->count; i++) free(strings->items[i]);
  free(strings->items);
  *strings = (Strings){0};
}
