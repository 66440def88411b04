#include "pipeline/flags.h"

#include "opt/components.h"
#include "opt/specialize.h"
#include "opt/strength.h"

static bool compact_ids(Ir *ir) { return ir->compact_ids = true; }

/* In alphabetical order. */
static const PassFlagRow rows[] = {
    {"--compact-ids", "number the ids from 1, without gaps", .on_module = compact_ids},
    {"--eliminate-dead-inserts", "remove inserts that are never read", .on_function = drop_dead_components},
    {"--eliminate-dead-members", "remove unused struct members", .on_module = drop_dead_members},
    {"--fold-spec-const-op-composite", "compute the specialization constants whose operands are known",
     .on_module = fold_spec_constants, .traits = FLAG_SPECIALIZES},
    {"--freeze-spec-const", "fix specialization constants at their defaults", .on_module = freeze_spec_constants,
     .traits = FLAG_SPECIALIZES},
    {"--reduce-load-size", "[=FRACTION] load only the used parts of structs and arrays",
     .with_value = reduce_load_size},
    {"--set-spec-const-default-bits", "=\"ID:0xBITS ...\" set defaults of specialization constants by their bits",
     .with_value = set_default_bits, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-bytes",
     "=\"ID:HEX ...\" set defaults of specialization constants by their bytes in memory",
     .with_value = set_default_bytes, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-value", "=\"ID:VALUE ...\" set defaults of specialization constants",
     .with_value = set_default_values, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--strength-reduction", "turn products with a power of two into shifts", .on_function = reduce_strength},
    {"--unify-const", "merge equal constants", .on_module = unify_constants},
    {"--vector-dce", "remove what only feeds unused components", .on_function = drop_dead_components},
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
