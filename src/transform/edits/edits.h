/* The edits that a build makes to a compiler's output. Each takes its flag's value; docs/edits.md describes them. */
#ifndef SPRY_TRANSFORM_EDITS_H
#define SPRY_TRANSFORM_EDITS_H

#include "opt/passes.h"

void keep_entry_point(Ir *ir, const char *value);
void rename_entry_point(Ir *ir, const char *value);

void move_bindings(Ir *ir, const char *value);
void shift_bindings(Ir *ir, const char *value);

void strip_debug_except(Ir *ir, const char *value);
bool add_build_id(Ir *ir);

void set_named_spec_constants(Ir *ir, const char *value);

/* Splits the next item off a list whose items stand between commas or blanks, into ir->scratch. NULL at the end. */
static inline char *take_list_item(Ir *ir, const char **list) {
  static const char separators[] = ", \t\r\n";
  *list += strspn(*list, separators);
  size_t length = strcspn(*list, separators);
  char *item = arena_copy(ir->scratch, *list, length + 1);
  item[length] = '\0';
  *list += length;
  return length ? item : NULL;
}

#endif
