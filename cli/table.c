/* Lines up columns of text. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum { MOST_COLUMNS = 12, WIDEST_COLUMN = 48 };

void append_name(Buffer *buffer, const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    buffer_printf(buffer, *at < ' ' || *at == 0x7F ? "\\x%02x" : "%c", *at);
}

void append_table(Buffer *buffer, Buffer *rows) {
  size_t widths[MOST_COLUMNS] = {0}, column = 0, owed = 0;
  const char *first = rows->data ? rows->data : "";
  for (const char *cell = first; *cell;) {
    size_t length = strcspn(cell, "\t\n");
    if (length > widths[column] && length <= WIDEST_COLUMN) widths[column] = length;
    column = cell[length] == '\t' ? column + 1 : 0;
    cell += length + 1;
  }
  for (const char *cell = first; *cell;) {
    size_t length = strcspn(cell, "\t\n");
    if (length) buffer_printf(buffer, "%*s%.*s", (int)(column ? owed : 0) + 2 * !column, "", (int)length, cell);
    owed = length ? 0 : column ? owed : 2;
    if (widths[column] || length) owed += 2 + (length < widths[column] ? widths[column] - length : 0);
    column = cell[length] == '\t' ? column + 1 : 0;
    if (!column) buffer_append(buffer, "\n", 1);
    cell += length + 1;
  }
  free(rows->data);
  *rows = (Buffer){0};
}
