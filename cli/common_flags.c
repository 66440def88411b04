/* The flags that several commands share. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool answer_help(Invocation *invocation, const Flag *flag, const char *value) {
  (void)flag, (void)value;
  print_help(invocation);
  invocation->done = true;
  return true;
}

static bool answer_version(Invocation *invocation, const Flag *flag, const char *value) {
  (void)flag, (void)value;
  print_version(invocation->as_peer);
  invocation->done = true;
  return true;
}

const Flag general_flags[] = {
    {"-h", NULL, "Print this help.", .action = answer_help},
    {"--help", NULL, "Print this help.", .action = answer_help},
    {"--version", NULL, "Print the version.", .action = answer_version},
    {0},
};

static bool set_output(Invocation *invocation, const Flag *flag, const char *value) {
  if (!*value) return fail("%s needs a file name, not an empty one", flag->name);
  free(invocation->output);
  invocation->output = new_string("%s", value);
  return true;
}

const Flag output_flags[] = {
    {"-o", "FILE", "Where to write; - is standard output.", .action = set_output},
    {0},
};

#define TARGET_NAMES                                                                                                 \
  "vulkan1.0 to vulkan1.4, vulkan1.1spv1.4, spv1.0 to spv1.6, opencl1.2 and opencl2.0 to opencl2.2 (each also with " \
  "'embedded' appended), opengl4.0 to opengl4.3, opengl4.5"

static bool set_target(Invocation *invocation, const Flag *flag, const char *value) {
  SpryTarget target;
  if (spry_target_from_name(value, &target) == SPRY_OK) return set_option(invocation, flag->option, target);
  return fail("unknown target environment '%s'\n  hint: choose from " TARGET_NAMES, value);
}

const Flag target_flags[] = {
    {"--target-env", "ENV", "The environment: " TARGET_NAMES ".", SPRY_OPTION_TARGET, set_target},
    {0},
};

/* Each descriptor's alignment is the option after its size. */
static bool set_descriptor_layout(Invocation *invocation, const Flag *flag, const char *value) {
  const char *colon = strchr(value, ':');
  if (!colon) return fail("%s needs SIZE:ALIGNMENT, not '%s'", flag->name, value);
  char *size_text = new_string("%.*s", (int)(colon - value), value);
  uint32_t size, alignment;
  bool parsed = parse_number(flag, size_text, &size) && parse_number(flag, colon + 1, &alignment);
  free(size_text);
  if (!parsed) return false;
  if (!size || !alignment) return fail("%s needs a size and an alignment above zero, not '%s'", flag->name, value);
  return set_option(invocation, flag->option, size) && set_option(invocation, flag->option + 1, alignment);
}

const Flag validator_flags[] = {
    {"--relax-logical-pointer", NULL, "Allow variables that hold pointers, and functions that return them.",
     SPRY_OPTION_RELAX_LOGICAL_POINTER},
    {"--relax-block-layout", NULL, "Use VK_KHR_relaxed_block_layout; the default from Vulkan 1.1.",
     SPRY_OPTION_RELAX_BLOCK_LAYOUT},
    {"--uniform-buffer-standard-layout", NULL, "Use VK_KHR_uniform_buffer_standard_layout.",
     SPRY_OPTION_UNIFORM_BUFFER_STANDARD_LAYOUT},
    {"--scalar-block-layout", NULL, "Use VK_EXT_scalar_block_layout.", SPRY_OPTION_SCALAR_BLOCK_LAYOUT},
    {"--workgroup-scalar-block-layout", NULL, "Use the scalar layout for Workgroup blocks.",
     SPRY_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT},
    {"--skip-block-layout", NULL, "Do not check the layout of blocks.", SPRY_OPTION_SKIP_BLOCK_LAYOUT},
    {"--relax-struct-store", NULL, "Allow a struct to be stored as another with the same layout.",
     SPRY_OPTION_RELAX_STRUCT_STORE},
    {"--allow-localsizeid", NULL, "Allow LocalSizeId in any environment.", SPRY_OPTION_ALLOW_LOCAL_SIZE_ID},
    {"--allow-offset-texture-operand", NULL, "Allow the Offset image operand in any environment.",
     SPRY_OPTION_ALLOW_OFFSET_TEXTURE_OPERAND},
    {"--allow-vulkan-32-bit-bitwise", NULL, "Allow bit operations on any integer width in Vulkan.",
     SPRY_OPTION_ALLOW_VULKAN_32_BIT_BITWISE},
    {"--before-hlsl-legalization", NULL, "Allow what legalization repairs.", SPRY_OPTION_BEFORE_HLSL_LEGALIZATION},
    {"--buffer-descriptor-layout", "SIZE:ALIGN", "The bytes of a buffer descriptor in a heap.",
     SPRY_OPTION_BUFFER_DESCRIPTOR_SIZE, set_descriptor_layout},
    {"--image-descriptor-layout", "SIZE:ALIGN", "The bytes of an image descriptor in a heap.",
     SPRY_OPTION_IMAGE_DESCRIPTOR_SIZE, set_descriptor_layout},
    {"--sampler-descriptor-layout", "SIZE:ALIGN", "The bytes of a sampler descriptor in a heap.",
     SPRY_OPTION_SAMPLER_DESCRIPTOR_SIZE, set_descriptor_layout},
    {"--tensor-descriptor-layout", "SIZE:ALIGN", "The bytes of a tensor descriptor in a heap.",
     SPRY_OPTION_TENSOR_DESCRIPTOR_SIZE, set_descriptor_layout},
    {"--max-struct-members", "N", "Members of a struct; 16383 by default.", SPRY_OPTION_MAX_STRUCT_MEMBERS},
    {"--max-struct-depth", "N", "Nesting of structs; 255 by default.", SPRY_OPTION_MAX_STRUCT_DEPTH},
    {"--max-local-variables", "N", "Variables in functions; 524287 by default.", SPRY_OPTION_MAX_LOCAL_VARIABLES},
    {"--max-global-variables", "N", "Variables outside functions; 65535 by default.", SPRY_OPTION_MAX_GLOBAL_VARIABLES},
    {"--max-switch-branches", "N", "Cases of a switch; 16383 by default.", SPRY_OPTION_MAX_SWITCH_BRANCHES},
    {"--max-function-args", "N", "Parameters of a function; 255 by default.", SPRY_OPTION_MAX_FUNCTION_ARGUMENTS},
    {"--max-control-flow-nesting-depth", "N", "Nesting of control flow; 1023 by default.",
     SPRY_OPTION_MAX_NESTING_DEPTH},
    {"--max-access-chain-indexes", "N", "Indexes of an access chain; 255 by default.",
     SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES},
    {"--max-id-bound", "N", "The id bound; 4194303 by default.", SPRY_OPTION_MAX_ID_BOUND},
    {"--max-errors", "N", "Errors to report for a file; 20 by default, and 1 under the spirv- names.",
     SPRY_OPTION_MAX_ERRORS},
    {0},
};

static bool set_threads(Invocation *invocation, const Flag *flag, const char *value) {
  if (!parse_number(flag, value, &invocation->threads)) return false;
  return invocation->threads || fail("%s needs at least one thread", flag->name);
}

const Flag batch_flags[] = {
    {"-j", "N", "Work on N files at a time; 1 by default.", .action = set_threads},
    {0},
};

static bool set_format(Invocation *invocation, const Flag *flag, const char *value) {
  invocation->sarif = !strcmp(value, "sarif");
  invocation->json = invocation->sarif || !strcmp(value, "json");
  return invocation->json || !strcmp(value, "text") || fail("%s is sarif, text or json, not '%s'", flag->name, value);
}

const Flag format_flags[] = {
    {"--format", "FORMAT",
     "text; json: one object a line for each file, on standard output; or sarif: one log there, for all files.",
     .action = set_format},
    {0},
};

static bool set_output_format(Invocation *invocation, const Flag *flag, const char *value) {
  invocation->json_output = !strcmp(value, "json");
  return invocation->json_output || !strcmp(value, "text") || fail("%s is text or json, not '%s'", flag->name, value);
}

const Flag output_format_flags[] = {
    {"--format", "FORMAT", "text, or json.", .action = set_output_format},
    {0},
};
