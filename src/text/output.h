/* Writing text in place: make room for the worst case, write through a pointer, and commit. */
#ifndef SPRY_TEXT_OUTPUT_H
#define SPRY_TEXT_OUTPUT_H

#include "text/names.h"
#include "text/number.h"

enum { BLOCK_BYTES = 32 };

static inline char *make_room(Text *text, size_t size) {
  vec_reserve(text->arena, *text, size + BLOCK_BYTES);
  return text->items + text->count;
}

static inline void commit(Text *text, const char *end) { text->count = (uint32_t)(end - text->items); }

static inline char *put_bytes(char *out, const char *bytes, size_t length) {
  return (char *)memcpy(out, bytes, length) + length;
}

static inline char *put(char *out, const char *string) { return put_bytes(out, string, strlen(string)); }

/* Much faster than put_bytes on short names, but it reads and writes up to a block past the end. */
static inline char *put_padded(char *out, const char *bytes, size_t length) {
  if (UNLIKELY(length > BLOCK_BYTES)) return put_bytes(out, bytes, length);
  char block[BLOCK_BYTES];
  memcpy(block, bytes, sizeof block);
  memcpy(out, block, sizeof block);
  return out + length;
}

static inline char *put_spaces(char *out, size_t count) {
  memset(out, ' ', BLOCK_BYTES);
  if (UNLIKELY(count > BLOCK_BYTES)) memset(out, ' ', count);
  return out + count;
}

static inline char *put_entry(char *out, const GrammarEntry *entry) {
  return put_padded(out, entry_name(entry), entry->name_length);
}

/* Whether a literal of this type reads the same as its first word would, as most do. */
static inline bool is_short_count(const Inst *type, uint32_t word) {
  return type->opcode == OpTypeInt && type->words[2] == 32 && word <= INT32_MAX;
}

/* Takes up to NAME_ROOM bytes. */
static ALWAYS_INLINE char *put_name(char *out, const Names *names, uint32_t id) {
  const Name *name = names_find(names, id);
  return name ? put_padded(out, name->text, name->length) : number_print_word(out, id);
}

#endif
