#include "pipeline/flags.h"

#include "legalize/legalize.h"
#include "opt/components.h"
#include "opt/loops.h"
#include "opt/propagate.h"
#include "opt/specialize.h"
#include "opt/strength.h"

static bool compact_ids(Ir *ir) { return ir->compact_ids = true; }

#include "pipeline/cleanups.h"
/* In alphabetical order. */
static const PassFlagRow rows[] = {
    {"-O", "optimize for speed", .on_module = optimize_for_speed},
    {"-Os", "optimize for size", .on_module = optimize_for_size, .traits = FLAG_NEVER_GROWS},
    {"--ccp", "propagate constants along the paths that can run", .on_function = propagate_constants},
    {"--cfg-cleanup", "remove unreachable blocks", .on_function = tidy_cfg},
    {"--combine-access-chains", "join chained access chains, and simplify", .on_function = simplify},
    {"--compact-ids", "number the ids from 1, without gaps", .on_module = compact_ids},
    {"--convert-local-access-chains", "turn accesses to parts of locals into inserts and extracts",
     .on_function = promote_all},
    {"--copy-propagate-arrays", "read from the original instead of from a local copy", .on_function = propagate_copies},
    {"--eliminate-dead-branches", "resolve constant branches, and simplify", .on_function = simplify},
    {"--eliminate-dead-code-aggressive", "remove all that no output depends on", .with_value = remove_dead_code},
    {"--eliminate-dead-const", "remove unused constants and types", .on_module = prune_constants},
    {"--eliminate-dead-functions", "remove functions that are never called", .on_module = prune_functions},
    {"--eliminate-dead-inserts", "remove inserts that are never read", .on_function = drop_dead_components_in_loops},
    {"--eliminate-dead-members", "remove unused struct members", .on_module = drop_dead_members},
    {"--eliminate-dead-variables", "remove unused global variables, constants and types", .on_module = prune_variables},
    {"--eliminate-insert-extract", "as --simplify-instructions", .on_function = simplify},
    {"--eliminate-local-multi-store", "as --ssa-rewrite", .on_function = promote_all},
    {"--eliminate-local-single-block", "as --ssa-rewrite", .on_function = promote_all},
    {"--eliminate-local-single-store", "as --ssa-rewrite", .on_function = promote_all},
    {"--fix-opextinst-opcodes", "mark the non-semantic instructions that refer forward",
     .on_module = fix_extended_opcodes},
    {"--fix-storage-class", "give derived pointers the storage class and type of their base",
     .on_function = fix_pointer_types},
    {"--flatten-decorations", "replace decoration groups by plain decorations", .on_module = flatten_decorations},
    {"--fold-spec-const-op-composite", "compute the specialization constants whose operands are known",
     .on_module = fold_spec_constants, .traits = FLAG_SPECIALIZES},
    {"--freeze-spec-const", "fix specialization constants at their defaults", .on_module = freeze_spec_constants,
     .traits = FLAG_SPECIALIZES},
    {"--if-conversion", "turn small branches into selects", .on_function = make_selects},
    {"--inline-entry-points-exhaustive", "inline every call", .on_module = inline_all},
    {"--inline-entry-points-opaque", "inline calls that pass or return opaque types", .on_module = inline_opaque},
    {"--interpolate-fixup", "make InterpolateAt instructions take the input, not its value",
     .on_function = fix_interpolants},
    {"--invocation-interlock-placement", "begin and end the fragment interlock once on each path",
     .on_module = place_interlocks},
    {"--legalize-hlsl", "make the raw output of an HLSL compiler valid for Vulkan", .on_module = legalize,
     .traits = FLAG_LEGALIZES},
    {"--legalize-multidim-array", "give arrays of arrays of descriptors one dimension",
     .on_module = flatten_descriptor_arrays},
    {"--local-redundancy-elimination", "as --simplify-instructions", .on_function = simplify},
    {"--loop-invariant-code-motion", "move what is the same on every trip out of loops",
     .on_function = hoist_into_preheaders},
    {"--loop-unroll", "fully unroll the loops that are marked Unroll", .on_function = unroll_marked_loops},
    {"--merge-blocks", "merge blocks, and bypass empty ones", .on_function = join_blocks},
    {"--merge-return", "leave each function one return", .on_function = merge_returns},
    {"--private-to-local", "move Private variables into the entry points that use them",
     .on_module = localize_privates},
    {"--reduce-load-size", "[=FRACTION] load only the used parts of structs and arrays",
     .with_value = reduce_load_size},
    {"--redundancy-elimination", "as --simplify-instructions", .on_function = simplify},
    {"--remove-unused-interface-variables", "drop unused variables from entry points' interfaces",
     .on_module = drop_unused_interface},
    {"--scalar-replacement", "split local aggregates of up to N parts (100; 0 for any)",
     .with_value = replace_aggregates, .traits = FLAG_TAKES_NUMBER},
    {"--set-spec-const-default-bits", "=\"ID:0xBITS ...\" set defaults of specialization constants by their bits",
     .with_value = set_default_bits, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-bytes",
     "=\"ID:HEX ...\" set defaults of specialization constants by their bytes in memory",
     .with_value = set_default_bytes, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-value", "=\"ID:VALUE ...\" set defaults of specialization constants",
     .with_value = set_default_values, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--simplify-instructions", "fold, rewrite by rule, and remove repeated computations", .on_function = simplify},
    {"--ssa-rewrite", "turn local variables into values", .on_function = promote_all},
    {"--strength-reduction", "turn products with a power of two into shifts", .on_function = reduce_strength},
    {"--unify-const", "merge equal constants", .on_module = unify_constants},
    {"--vector-dce", "remove what only feeds unused components", .on_function = drop_dead_components_in_loops},
    {"--loop-invariant-code-motion", "move what is the same on every trip out of loops",
     .on_function = hoist_into_preheaders},
    {"--loop-unroll", "fully unroll the loops that are marked Unroll", .on_function = unroll_marked_loops},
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
