/* Refuses an invalid output that was made from valid inputs.
 *
 * Valid modules can clash in more ways than the linker can mend: a fragment function that a vertex shader now calls,
 * two layouts of the push constants, a rule that only the later version has. The validator knows them all. The inputs
 * are validated only after the output has failed, and if one of them is invalid too, the output is let through. */
#include "grammar/target.h"
#include "link/linker.h"
#include "val/validate.h"

/* The linker is not told the device's features, so it grants them all. */
static bool is_valid_on_some_device(Job *job, const uint32_t *words, size_t count, uint32_t target,
                                    bool checks_groups) {
  static const SpryOption features[] = {SPRY_OPTION_SCALAR_BLOCK_LAYOUT, SPRY_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT,
                                        SPRY_OPTION_ALLOW_LOCAL_SIZE_ID, SPRY_OPTION_ALLOW_OFFSET_TEXTURE_OPERAND,
                                        SPRY_OPTION_ALLOW_VULKAN_32_BIT_BITWISE};
  Arena *arena = job_new_arena(job);
  const Index *index = index_read(job, arena, words, count, 0);
  const SpryOptions *given = job->options;
  SpryOptions *options = arena_copy(&job->arena, given, sizeof *given);
  for (size_t i = 0; i < COUNT_OF(features); i++) options->values[features[i]] = true;
  options->values[SPRY_OPTION_TARGET] = target;
  options->allows_linkage = true;
  options->checks_groups = checks_groups;
  job->options = options;
  bool is_valid = validate_module(job, index);
  job->options = given;
  arena_clear(arena);
  return is_valid;
}

static bool are_inputs_valid(const Linker *linker, const SpryLinkInput *inputs, uint32_t target, bool checks_groups) {
  for (uint32_t i = 0; i < linker->units.count; i++)
    if (!is_valid_on_some_device(linker->job, inputs[i].words, inputs[i].word_count, target, checks_groups))
      return false;
  return true;
}

/* Returns whether the output is valid for the target. It leaves no message, unless it fails the job. */
static bool check_for_target(const Linker *linker, const SpryLinkInput *inputs, Words output, uint32_t target) {
  Job *job = linker->job;
  uint32_t first = job->messages.count;
  job_report(job, SPRY_SEVERITY_ERROR, "the inputs are valid, but together they break a rule%s",
             targets[target].client == CLIENT_VULKAN ? " of Vulkan's" : "")
      ->hint = target == job_option(job, SPRY_OPTION_TARGET) ? NULL : "if they are not for Vulkan, name their target";
  bool is_valid = is_valid_on_some_device(job, output.items, output.count, target, false);
  uint32_t end = job->messages.count;
  if (!is_valid && are_inputs_valid(linker, inputs, target, false)) {
    job->messages.count = end;
    /* The validator lets a group be misapplied, as SPIRV-Tools does, but that shows once the group is flattened. */
    if (are_inputs_valid(linker, inputs, target, true)) {
      job->messages.count = end;
      job_abandon(job, SPRY_ERROR_REFUSED);
    }
    if (target == job_option(job, SPRY_OPTION_TARGET)) {
      job_drop_messages(job, first, end);
      job_abandon(job, SPRY_ERROR_INVALID);
    }
  }
  job->messages.count = first;
  return is_valid;
}

void check_linked_module(const Linker *linker, const SpryLinkInput *inputs, Words output) {
  uint32_t target = job_option(linker->job, SPRY_OPTION_TARGET);
  /* With no target named, shaders that Vulkan takes must give one that it takes. */
  bool may_be_for_vulkan = target == SPRY_TARGET_ANY && linker->has_shaders;
  if (may_be_for_vulkan && check_for_target(linker, inputs, output, SPRY_TARGET_VULKAN_1_4)) return;
  check_for_target(linker, inputs, output, target);
}
