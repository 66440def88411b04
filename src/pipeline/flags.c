#include "pipeline/flags.h"

static bool compact_ids(Ir *ir) { return ir->compact_ids = true; }

/* In alphabetical order. */
static const PassFlagRow rows[] = {
    {"--compact-ids", "number the ids from 1, without gaps", .on_module = compact_ids},
};

const PassFlagRow *pass_flag_row(size_t number) { return number < COUNT_OF(rows) ? &rows[number] : NULL; }

static bool accepts(const PassFlagRow *row, const char *value) {
  if (!value) return !(row->traits & FLAG_NEEDS_VALUE);
  if (row->traits & FLAG_TAKES_NUMBER)
    return *value && strlen(value) < 10 && strspn(value, "0123456789") == strlen(value);
  return row->with_value;
}

const PassFlagRow *find_pass_flag(const char *flag, const char **value) {
  size_t length = strcspn(flag, "=");
  *value = flag[length] ? flag + length + 1 : NULL;
  for (const PassFlagRow *row = rows; row < rows + COUNT_OF(rows); row++)
    if (strncmp(row->name, flag, length) == 0 && !row->name[length]) return accepts(row, *value) ? row : NULL;
  return NULL;
}
