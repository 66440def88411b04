#include "pipeline/flags.h"

#include "legalize/legalize.h"
#include "link/link.h"
#include "opt/components.h"
#include "opt/fast/fast.h"
#include "opt/loops.h"
#include "opt/propagate.h"
#include "opt/specialize.h"
#include "opt/strength.h"
#include "pipeline/cleanups.h"
#include "transform/buffers/buffers.h"
#include "transform/code/code.h"
#include "transform/descriptors/descriptors.h"
#include "transform/edits/edits.h"
#include "transform/interface/interface.h"
#include "transform/loops/loops.h"
#include "transform/module/module.h"

enum { RECIPE_COUNT = 3 };

static bool optimize_fast(Ir *ir) {
  bool changed = repair_and_optimize_for_speed(ir);
  return trade_rounding_for_speed(ir) || changed;
}

/* The recipes, and then the rest; each in the order of strcmp, which find_row relies on. */
static const PassFlagRow rows[] = {
    {"-O", "optimize for speed", .on_module = repair_and_optimize_for_speed, .traits = FLAG_MOVES_CODE},
    {"-Ofast", "optimize for speed, also where that changes rounding", .on_module = optimize_fast,
     .traits = FLAG_MOVES_CODE},
    {"-Os", "optimize for size", .on_module = repair_and_optimize_for_size,
     .traits = FLAG_NEVER_GROWS | FLAG_MOVES_CODE},
    {"--add-build-id", "record a hash of the module as it is now, which --strip-debug-except can keep",
     .on_module = add_build_id},
    {"--amd-ext-to-khr", "replace AMD's ballot, GCN and trinary instructions by standard ones",
     .on_module = replace_amd_instructions},
    {"--analyze-live-input", "report the input locations and built-ins that are read", .on_module = report_live_inputs},
    {"--canonicalize-ids", "derive ids from what they name, so that modules compress together",
     .on_module = canonicalize_ids},
    {"--ccp", "propagate constants along the paths that can run", .on_function = propagate_constants},
    {"--cfg-cleanup", "remove unreachable blocks", .on_function = tidy_cfg},
    {"--code-sink", "move loads of read-only memory down to their uses", .on_module = sink_loads,
     .traits = FLAG_MOVES_CODE},
    {"--combine-access-chains", "join chained access chains, and simplify", .on_function = simplify},
    {"--compact-ids", "number the ids from 1, without gaps", .on_module = compact_ids},
    {"--convert-local-access-chains", "turn accesses to parts of locals into inserts and extracts",
     .on_function = promote_all, .traits = FLAG_PROMOTES},
    {"--convert-relaxed-to-half", "compute RelaxedPrecision arithmetic in 16 bits",
     .on_module = convert_relaxed_to_half, .traits = FLAG_CHANGES_RESULTS},
    {"--convert-to-sampled-image", "=\"SET:BINDING ...\" make those images combined image samplers",
     .with_value = combine_samplers, .traits = FLAG_NEEDS_VALUE},
    {"--convert-to-untyped", "make pointers into buffers untyped", .on_module = untype_pointers},
    {"--copy-propagate-arrays", "read from the original instead of from a local copy", .on_function = propagate_copies},
    {"--descriptor-array-scalar-replacement", "give each descriptor in an array its own binding",
     .on_module = split_descriptor_arrays, .traits = FLAG_CHANGES_RESULTS},
    {"--descriptor-composite-scalar-replacement", "give each descriptor in a struct its own binding",
     .on_module = split_descriptor_structs, .traits = FLAG_CHANGES_RESULTS},
    {"--descriptor-scalar-replacement", "give each descriptor in an array or struct its own binding",
     .on_module = split_descriptors, .traits = FLAG_CHANGES_RESULTS},
    {"--eliminate-dead-branches", "resolve constant branches, and simplify", .on_function = simplify},
    {"--eliminate-dead-code-aggressive", "remove all that no output depends on", .with_value = remove_dead_code},
    {"--eliminate-dead-const", "remove unused constants and types", .on_module = prune_constants},
    {"--eliminate-dead-functions", "remove functions that are never called", .on_module = prune_functions},
    {"--eliminate-dead-input-components", "[=all] cut the unused ends off vertex inputs, or off any stage's",
     .with_value = trim_inputs},
    {"--eliminate-dead-inserts", "remove inserts that are never read", .on_function = drop_dead_components_in_loops},
    {"--eliminate-dead-members", "remove unused struct members", .on_module = drop_dead_members},
    {"--eliminate-dead-output-components", "cut the unused ends off outputs", .on_module = trim_outputs},
    {"--eliminate-dead-output-stores", "=\"L0 B1 ...\" remove stores to all but those locations and built-ins",
     .with_value = drop_dead_output_stores, .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS},
    {"--eliminate-dead-variables", "remove unused global variables, constants and types", .on_module = prune_variables},
    {"--eliminate-insert-extract", "as --simplify-instructions", .on_function = simplify},
    {"--eliminate-local-multi-store", "as --ssa-rewrite", .on_function = promote_all, .traits = FLAG_PROMOTES},
    {"--eliminate-local-single-block", "as --ssa-rewrite", .on_function = promote_all, .traits = FLAG_PROMOTES},
    {"--eliminate-local-single-store", "as --ssa-rewrite", .on_function = promote_all, .traits = FLAG_PROMOTES},
    {"--fix-func-call-param", "pass parts of variables to functions through copies", .on_module = copy_chain_arguments},
    {"--fix-opextinst-opcodes", "mark the non-semantic instructions that refer forward",
     .on_module = fix_extended_opcodes},
    {"--fix-storage-class", "give derived pointers the storage class and type of their base",
     .on_function = fix_derived_types},
    {"--flatten-decorations", "replace decoration groups by plain decorations", .on_module = flatten_decorations},
    {"--fold-spec-const-op-composite", "compute the specialization constants whose operands are known",
     .on_module = fold_spec_constants, .traits = FLAG_SPECIALIZES},
    {"--freeze-spec-const", "fix specialization constants at their defaults", .on_module = freeze_spec_constants,
     .traits = FLAG_SPECIALIZES},
    {"--graphics-robust-access", "clamp indexes to their bounds", .on_module = clamp_indexes,
     .traits = FLAG_CHANGES_RESULTS},
    {"--if-conversion", "turn small branches into selects", .on_function = make_selects},
    {"--inline-entry-points-exhaustive", "inline every call", .on_module = inline_all,
     .traits = FLAG_INLINES | FLAG_MOVES_CODE},
    {"--inline-entry-points-opaque", "inline calls that pass or return opaque types", .on_module = inline_opaque,
     .traits = FLAG_MOVES_CODE},
    {"--interface-variable-scalar-replacement", "split input and output arrays and matrices",
     .on_module = split_stage_variables},
    {"--interpolate-fixup", "make InterpolateAt instructions take the input, not its value",
     .on_function = fix_interpolants},
    {"--invocation-interlock-placement", "begin and end the fragment interlock once on each path",
     .on_module = place_interlocks},
    {"--keep-entry-point", "=NAME[:MODEL] remove the other entry points, and all that only they use",
     .with_value = keep_entry_point, .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS},
    {"--legalize-hlsl", "make the raw output of an HLSL compiler valid for Vulkan", .on_module = legalize,
     .traits = FLAG_LEGALIZES | FLAG_MOVES_CODE},
    {"--legalize-multidim-array", "give arrays of arrays of descriptors one dimension",
     .on_module = flatten_descriptor_arrays},
    {"--local-redundancy-elimination", "as --simplify-instructions", .on_function = simplify},
    {"--loop-fission", "split the loops that keep more than N values live", .with_value = split_loops,
     .traits = FLAG_NEEDS_VALUE | FLAG_TAKES_NUMBER | FLAG_MOVES_CODE},
    {"--loop-fusion", "join neighbouring loops, if at most N values are then live", .with_value = fuse_loops,
     .traits = FLAG_NEEDS_VALUE | FLAG_TAKES_NUMBER | FLAG_MOVES_CODE},
    {"--loop-invariant-code-motion", "move what is the same on every trip out of loops",
     .on_function = hoist_into_preheaders},
    {"--loop-peeling", "run first or last trips apart, where that removes a branch", .on_module = peel_loops,
     .traits = FLAG_MOVES_CODE},
    {"--loop-peeling-threshold", "peel only loops of up to N instructions (1000)",
     .with_value = check_peeling_threshold, .traits = FLAG_NEEDS_VALUE | FLAG_TAKES_NUMBER},
    {"--loop-unroll", "fully unroll the loops that are marked Unroll", .on_function = unroll_marked_loops},
    {"--loop-unroll-partial", "run N trips in each turn of the loops that are marked Unroll",
     .with_value = unroll_partially, .traits = FLAG_NEEDS_VALUE | FLAG_TAKES_NUMBER | FLAG_MOVES_CODE},
    {"--loop-unswitch", "make choices that are the same on every trip before the loop", .on_module = unswitch_loops,
     .traits = FLAG_MOVES_CODE},
    {"--merge-blocks", "merge blocks, and bypass empty ones", .on_function = join_blocks},
    {"--merge-return", "leave each function one return", .on_function = merge_returns},
    {"--modify-maximal-reconvergence", "=add|remove the MaximallyReconvergesKHR mode, on every entry point",
     .with_value = modify_reconvergence, .traits = FLAG_NEEDS_VALUE},
    {"--move-binding", "=\"FROM=SET:BINDING ...\" move descriptors, each given by its name or as SET:BINDING",
     .with_value = move_bindings, .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS},
    {"--private-to-local", "move Private variables into the entry points that use them",
     .on_module = tidy_and_localize},
    {"--reduce-load-size", "[=FRACTION] load only the used parts of structs and arrays",
     .with_value = reduce_load_size},
    {"--redundancy-elimination", "as --simplify-instructions", .on_function = simplify},
    {"--relax-float-ops", "mark every 32-bit float operation RelaxedPrecision", .on_module = relax_float_operations,
     .traits = FLAG_CHANGES_RESULTS},
    {"--remove-dont-inline", "clear DontInline on every function", .on_module = remove_dont_inline},
    {"--remove-duplicates", "merge equal types, constants, decorations and extensions", .on_module = remove_duplicates},
    {"--remove-unused-interface-variables", "drop unused variables from entry points' interfaces",
     .on_module = drop_unused_interface},
    {"--rename-entry-point", "=[OLD:]NEW rename an entry point", .with_value = rename_entry_point,
     .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS},
    {"--replace-desc-array-access-using-var-index", "turn run-time indexes into descriptor arrays into switches",
     .on_module = switch_on_descriptor_indexes, .traits = FLAG_MOVES_CODE},
    {"--replace-invalid-opcode", "replace instructions that the module's stage cannot run by zero",
     .on_module = replace_invalid_instructions, .traits = FLAG_CHANGES_RESULTS},
    {"--resolve-binding-conflicts", "raise bindings until each entry point's are distinct",
     .on_module = resolve_binding_conflicts, .traits = FLAG_CHANGES_RESULTS},
    {"--scalar-replacement", "split local aggregates of up to N parts (100; 0 for any)",
     .with_value = replace_aggregates, .traits = FLAG_TAKES_NUMBER},
    {"--set-spec-const", "=\"NAME=VALUE ...\" set defaults of specialization constants, by name or id",
     .with_value = set_named_spec_constants, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-bits", "=\"ID:0xBITS ...\" set defaults of specialization constants by their bits",
     .with_value = set_default_bits, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-bytes",
     "=\"ID:HEX ...\" set defaults of specialization constants by their bytes in memory",
     .with_value = set_default_bytes, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-value", "=\"ID:VALUE ...\" set defaults of specialization constants",
     .with_value = set_default_values, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--set-spec-const-default-words", "as --set-spec-const-default-bytes, but cut each value to fit, or ignore it",
     .with_value = set_default_words, .traits = FLAG_NEEDS_VALUE | FLAG_SPECIALIZES},
    {"--shift-bindings",
     "=\"KIND[@SET]=N ...\" add N to the bindings of a kind: sampler, texture, image, ubo, ssbo or all",
     .with_value = shift_bindings, .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS},
    {"--simplify-instructions", "fold, rewrite by rule, and remove repeated computations", .on_function = simplify},
    {"--split-combined-image-sampler", "split combined image samplers into images and samplers",
     .on_module = split_combined_samplers},
    {"--spread-volatile-semantics", "make volatile the built-ins that can change under a shader",
     .on_module = spread_volatile},
    {"--ssa-rewrite", "turn local variables into values", .on_function = promote_all, .traits = FLAG_PROMOTES},
    {"--strength-reduction", "turn products with a power of two into shifts", .on_function = reduce_strength},
    {"--strip-debug", "remove names, sources, lines and debug information", .on_module = strip_debug},
    {"--strip-debug-except", "=LIST as --strip-debug, but keep any of interface, names, lines and build-id",
     .with_value = strip_debug_except, .traits = FLAG_NEEDS_VALUE},
    {"--strip-nonsemantic", "remove non-semantic instructions and reflection decorations",
     .on_module = strip_non_semantic},
    {"--strip-reflect", "as --strip-nonsemantic", .on_module = strip_non_semantic},
    {"--struct-packing", "=NAME:RULE give a struct's members the lowest offsets that the rule allows",
     .with_value = pack_struct, .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS | FLAG_SETS_LAYOUT},
    {"--switch-descriptorset", "=FROM:TO move a descriptor set's variables to another",
     .with_value = switch_descriptor_set, .traits = FLAG_NEEDS_VALUE | FLAG_CHANGES_RESULTS},
    {"--trim-capabilities", "remove unneeded capabilities and their extensions", .on_module = trim_capabilities},
    {"--unify-const", "merge equal constants", .on_module = unify_constants},
    {"--upgrade-memory-model", "move from the GLSL450 memory model to Vulkan's", .on_module = upgrade_memory_model},
    {"--vector-dce", "remove what only feeds unused components", .on_function = drop_dead_components_in_loops},
    {"--workaround-1209", "replace OpUnreachable in a loop by a break", .on_module = break_instead_of_unreachable},
    {"--wrap-opkill", "move kills that a continue construct leads to into functions of their own",
     .on_module = wrap_kills},
};

const PassFlagRow *pass_flag_row(size_t number) { return number < COUNT_OF(rows) ? &rows[number] : NULL; }

static bool accepts(const PassFlagRow *row, const char *value) {
  if (!value) return !(row->traits & FLAG_NEEDS_VALUE);
  if (row->traits & FLAG_TAKES_NUMBER)
    return *value && strlen(value) < 10 && strspn(value, "0123456789") == strlen(value);
  return row->with_value;
}

static int compare_name(const char *flag, size_t length, const char *name) {
  int order = strncmp(flag, name, length);
  return order ? order : -(name[length] != '\0');
}

static const PassFlagRow *find_row(const char *flag, const char **value) {
  const char *equals = strchr(flag, '=');
  size_t length = equals ? (size_t)(equals - flag) : strlen(flag);
  *value = equals ? equals + 1 : NULL;
  bool is_recipe = length > 1 && flag[1] != '-';
  for (size_t low = is_recipe ? 0 : RECIPE_COUNT, high = is_recipe ? RECIPE_COUNT : COUNT_OF(rows); low < high;) {
    size_t middle = (low + high) / 2;
    int order = compare_name(flag, length, rows[middle].name);
    if (!order) return accepts(&rows[middle], *value) ? &rows[middle] : NULL;
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return NULL;
}

bool pass_flag_init(PassFlag *flag, const char *text, PassFlag *next) {
  flag->next = next;
  memcpy(flag->text, text, strlen(text) + 1);
  flag->row = find_row(flag->text, &flag->value);
  return flag->row;
}

PassFlag *pass_flag_prepend(Arena *arena, const char *text, PassFlag *next) {
  PassFlag *flag = arena_alloc(arena, pass_flag_size(text));
  pass_flag_init(flag, text, next);
  return flag;
}
