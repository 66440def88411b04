/* Spry: a SPIR-V toolchain. This is the whole public interface; docs/library.md is its manual.
 *
 * Every tool is one call that takes a context, options (NULL for the defaults) and an input, and gives a result.
 * A call changes neither its context nor its options, so threads may share both if the allocator allows it. */
#ifndef SPRY_H
#define SPRY_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define SPRY_API __attribute__((visibility("default")))
#else
#define SPRY_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Enumerations only ever grow at their end. */
typedef enum SpryStatus {
  SPRY_OK,
  SPRY_ERROR_MEMORY,   /* the allocator returned NULL; there is no result */
  SPRY_ERROR_ARGUMENT, /* a wrong option, flag or value from the caller */
  SPRY_ERROR_TEXT,     /* assembly that does not parse */
  SPRY_ERROR_BINARY,   /* words that do not decode */
  SPRY_ERROR_INVALID,  /* a module that breaks a rule */
  SPRY_ERROR_LIMIT,    /* input past a stated limit */
  SPRY_ERROR_REFUSED,  /* a valid request that cannot be carried out on this module */
  SPRY_ERROR_INTERNAL  /* a bug in Spry */
} SpryStatus;

SPRY_API const char *spry_version(void);
/* Such as "SPRY_ERROR_INVALID"; "unknown" for a number that is no status. */
SPRY_API const char *spry_status_name(SpryStatus status);

/* ---- Contexts ---- */

typedef struct SpryAllocator {
  void *(*allocate)(void *user, size_t size); /* aligned as by malloc, or NULL */
  void (*release)(void *user, void *block, size_t size);
  void *user;
} SpryAllocator;

typedef struct SpryContext SpryContext;

/* The allocator is copied; NULL means malloc and free. Returns NULL when out of memory. */
SPRY_API SpryContext *spry_context_create(const SpryAllocator *allocator);
SPRY_API void spry_context_destroy(SpryContext *context);

/* ---- Options ---- */

typedef enum SpryTarget {
  SPRY_TARGET_ANY, /* the default: universal rules, up to the newest SPIR-V version */
  SPRY_TARGET_SPV_1_0,
  SPRY_TARGET_SPV_1_1,
  SPRY_TARGET_SPV_1_2,
  SPRY_TARGET_SPV_1_3,
  SPRY_TARGET_SPV_1_4,
  SPRY_TARGET_SPV_1_5,
  SPRY_TARGET_SPV_1_6,
  SPRY_TARGET_VULKAN_1_0,
  SPRY_TARGET_VULKAN_1_1,
  SPRY_TARGET_VULKAN_1_1_SPV_1_4,
  SPRY_TARGET_VULKAN_1_2,
  SPRY_TARGET_VULKAN_1_3,
  SPRY_TARGET_VULKAN_1_4,
  SPRY_TARGET_OPENCL_1_2,
  SPRY_TARGET_OPENCL_1_2_EMBEDDED,
  SPRY_TARGET_OPENCL_2_0,
  SPRY_TARGET_OPENCL_2_0_EMBEDDED,
  SPRY_TARGET_OPENCL_2_1,
  SPRY_TARGET_OPENCL_2_1_EMBEDDED,
  SPRY_TARGET_OPENCL_2_2,
  SPRY_TARGET_OPENCL_2_2_EMBEDDED,
  SPRY_TARGET_OPENGL_4_0,
  SPRY_TARGET_OPENGL_4_1,
  SPRY_TARGET_OPENGL_4_2,
  SPRY_TARGET_OPENGL_4_3,
  SPRY_TARGET_OPENGL_4_5
} SpryTarget;

/* Finds a target by its command-line name, such as "vulkan1.3". */
SPRY_API SpryStatus spry_target_from_name(const char *name, SpryTarget *target);

/* Switches take 0 or 1 and are off by default, unless their comment says otherwise. */
typedef enum SpryOption {
  SPRY_OPTION_TARGET, /* a SpryTarget */

  /* Assembler */
  SPRY_OPTION_PRESERVE_NUMERIC_IDS,

  /* Disassembler */
  SPRY_OPTION_COLOR,
  SPRY_OPTION_NO_INDENT,
  SPRY_OPTION_NO_HEADER,
  SPRY_OPTION_RAW_IDS, /* also in messages */
  SPRY_OPTION_NESTED_INDENT,
  SPRY_OPTION_REORDER_BLOCKS,
  SPRY_OPTION_OFFSETS,
  SPRY_OPTION_COMMENTS,
  SPRY_OPTION_UNKNOWN_OPCODES,

  /* Validator: relaxed rules */
  SPRY_OPTION_RELAX_LOGICAL_POINTER,
  SPRY_OPTION_RELAX_BLOCK_LAYOUT,
  SPRY_OPTION_UNIFORM_BUFFER_STANDARD_LAYOUT,
  SPRY_OPTION_SCALAR_BLOCK_LAYOUT,
  SPRY_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT,
  SPRY_OPTION_SKIP_BLOCK_LAYOUT,
  SPRY_OPTION_RELAX_STRUCT_STORE,
  SPRY_OPTION_ALLOW_LOCAL_SIZE_ID,
  SPRY_OPTION_ALLOW_OFFSET_TEXTURE_OPERAND,
  SPRY_OPTION_ALLOW_VULKAN_32_BIT_BITWISE,
  SPRY_OPTION_BEFORE_HLSL_LEGALIZATION,

  /* Validator: limits, by default those of the specification's section 2.17 */
  SPRY_OPTION_MAX_STRUCT_MEMBERS,
  SPRY_OPTION_MAX_STRUCT_DEPTH,
  SPRY_OPTION_MAX_LOCAL_VARIABLES,
  SPRY_OPTION_MAX_GLOBAL_VARIABLES,
  SPRY_OPTION_MAX_SWITCH_BRANCHES,
  SPRY_OPTION_MAX_FUNCTION_ARGUMENTS,
  SPRY_OPTION_MAX_NESTING_DEPTH,
  SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES,
  SPRY_OPTION_MAX_ID_BOUND,
  SPRY_OPTION_MAX_ERRORS, /* errors reported in one run; 20 by default */

  /* Validator: descriptor heaps, in bytes; 0 means not known */
  SPRY_OPTION_BUFFER_DESCRIPTOR_SIZE,
  SPRY_OPTION_BUFFER_DESCRIPTOR_ALIGNMENT,
  SPRY_OPTION_IMAGE_DESCRIPTOR_SIZE,
  SPRY_OPTION_IMAGE_DESCRIPTOR_ALIGNMENT,
  SPRY_OPTION_SAMPLER_DESCRIPTOR_SIZE,
  SPRY_OPTION_SAMPLER_DESCRIPTOR_ALIGNMENT,
  SPRY_OPTION_TENSOR_DESCRIPTOR_SIZE,
  SPRY_OPTION_TENSOR_DESCRIPTOR_ALIGNMENT,

  /* Optimizer */
  SPRY_OPTION_SKIP_VALIDATION,
  SPRY_OPTION_VALIDATE_AFTER_ALL,
  SPRY_OPTION_PRESERVE_BINDINGS,
  SPRY_OPTION_PRESERVE_INTERFACE,
  SPRY_OPTION_PRESERVE_SPEC_CONSTANTS,
  SPRY_OPTION_PRINT_ALL,
  SPRY_OPTION_TIME_REPORT,
  SPRY_OPTION_VERIFY,

  /* Interpreter */
  SPRY_OPTION_SEED, /* any number; it picks the inputs */

  /* Diff, which also takes the disassembler's COLOR, NO_INDENT and NO_HEADER */
  SPRY_OPTION_DIFF_ID_MAP,
  SPRY_OPTION_DIFF_IGNORE_SET_BINDING,
  SPRY_OPTION_DIFF_IGNORE_LOCATION,

  /* Linker */
  SPRY_OPTION_LINK_CREATE_LIBRARY,
  SPRY_OPTION_LINK_ALLOW_PARTIAL,
  SPRY_OPTION_LINK_ALLOW_POINTER_MISMATCH,
  SPRY_OPTION_LINK_USE_HIGHEST_VERSION,
  SPRY_OPTION_LINK_VERIFY_IDS,

  /* Reducer, which also takes the validator's options */
  SPRY_OPTION_REDUCE_FUNCTION, /* the id of the only function to change; 0 for the whole module */
  SPRY_OPTION_REDUCE_FAIL_ON_INVALID,

  /* Disassembler: after SPRY_ERROR_BINARY, the result still has the text of all that could be read */
  SPRY_OPTION_SHOW_DAMAGED,

  SPRY_OPTION_DIFF_CONTEXT, /* unchanged lines to show around a change; all by default */
  SPRY_OPTION_CFG_CODE,
  SPRY_OPTION_CFG_LINES,
  SPRY_OPTION_PIPELINE_CHECK_ONLY
} SpryOption;

typedef struct SpryOptions SpryOptions;

SPRY_API SpryOptions *spry_options_create(const SpryContext *context);
SPRY_API void spry_options_destroy(SpryOptions *options);
SPRY_API SpryStatus spry_options_set(SpryOptions *options, SpryOption option, uint32_t value);
/* Appends a pass or recipe by its command-line flag, such as "-O" or "--scalar-replacement=50". */
SPRY_API SpryStatus spry_options_add_pass(SpryOptions *options, const char *flag);
/* Says why one of those two calls last gave SPRY_ERROR_ARGUMENT; "" if neither has. It lasts until the next refusal. */
SPRY_API const char *spry_options_refusal(const SpryOptions *options);
/* Lists the passes' flags from number 0, each with a summary of one line. Returns NULL past the end. */
SPRY_API const char *spry_pass_flag(size_t number, const char **summary);

/* ---- Results ---- */

typedef enum SprySeverity { SPRY_SEVERITY_ERROR, SPRY_SEVERITY_WARNING, SPRY_SEVERITY_NOTE } SprySeverity;

/* What a broken rule is about, where it is one of these. */
typedef enum SpryTopic {
  SPRY_TOPIC_OTHER,
  SPRY_TOPIC_ORDER,      /* an instruction is out of place, or missing */
  SPRY_TOPIC_ID,         /* an id is not defined where it is used, or is not of the kind that is needed */
  SPRY_TOPIC_CAPABILITY, /* one is missing, or the target does not take it */
  SPRY_TOPIC_EXTENSION,  /* one is missing */
  SPRY_TOPIC_VERSION     /* of SPIR-V */
} SpryTopic;

/* Owned by its result. Later releases may append fields. Strings other than text may be NULL; 0 means not known. */
typedef struct SpryMessage {
  SprySeverity severity;
  const char *text;
  const char *rule;        /* the VUID, without brackets */
  size_t line;             /* from 1: the line of assembly input, or the instruction's number in a module */
  size_t column;           /* from 1, in assembly input */
  size_t offset;           /* bytes into assembly input, or words into a module */
  const char *instruction; /* disassembled */
  const char *function;
  const char *source_file; /* from the module's debug information */
  size_t source_line;
  const char *hint;
  SpryTopic topic;
} SpryMessage;

/* A result carries its allocator, and may outlive its context. Each function below accepts NULL. */
typedef struct SpryResult SpryResult;

/* The output, or NULL after a failure. Text ends with a zero byte, which the length leaves out. */
SPRY_API const uint32_t *spry_result_words(const SpryResult *result, size_t *word_count);
SPRY_API const char *spry_result_text(const SpryResult *result, size_t *length);
SPRY_API size_t spry_result_message_count(const SpryResult *result);
SPRY_API const SpryMessage *spry_result_message(const SpryResult *result, size_t number);
SPRY_API void spry_result_destroy(SpryResult *result);

/* ---- Tools ----
 * Each sets *result, on failure too, unless it runs out of memory; result may be NULL if the status is enough. */

SPRY_API SpryStatus spry_assemble(const SpryContext *context, const SpryOptions *options, const char *text,
                                  size_t length, SpryResult **result);
SPRY_API SpryStatus spry_disassemble(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                     size_t word_count, SpryResult **result);
/* Gives a result's messages again in the %names, lines and columns of assembly text. The result must come from a call
 * on the module that spry_assemble makes of that text under these options. */
SPRY_API SpryStatus spry_restate_messages(const SpryContext *context, const SpryOptions *options, const char *text,
                                          size_t length, const SpryResult *original, SpryResult **result);
SPRY_API SpryStatus spry_validate(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                  size_t word_count, SpryResult **result);
/* Runs the passes that were added to the options, in order. */
SPRY_API SpryStatus spry_optimize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                  size_t word_count, SpryResult **result);

/* These two are laid out like VkSpecializationMapEntry and VkSpecializationInfo, and will never grow. */
typedef struct SprySpecializationEntry {
  uint32_t constant_id;
  uint32_t offset;
  size_t size; /* that of the constant's type; 4 for a bool */
} SprySpecializationEntry;

typedef struct SprySpecialization {
  uint32_t entry_count;
  const SprySpecializationEntry *entries;
  size_t data_size;
  const void *data;
} SprySpecialization;

/* Fixes every specialization constant, at the given value or else its default, and folds what follows from them. Then
 * runs the passes that were added to the options, or -O if there are none. The values may be NULL. */
SPRY_API SpryStatus spry_specialize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                    size_t word_count, const SprySpecialization *values, SpryResult **result);

/* A module that is ready to be specialized many times. It never changes and owns its memory, so threads may share it,
 * and the options and the words may go. After a failure *prepared is NULL. */
typedef struct SpryPrepared SpryPrepared;

SPRY_API SpryStatus spry_prepare(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                 size_t word_count, SpryPrepared **prepared, SpryResult **result);
/* As spry_specialize, at a cost in proportion to the code that survives the values. */
SPRY_API SpryStatus spry_specialize_prepared(const SpryPrepared *prepared, const SprySpecialization *values,
                                             SpryResult **result);
/* The same, with the values as text: NAME=VALUE or ID=VALUE, with blanks between them. */
SPRY_API SpryStatus spry_specialize_prepared_by_name(const SpryPrepared *prepared, const char *settings,
                                                     SpryResult **result);
SPRY_API void spry_prepared_destroy(SpryPrepared *prepared);

/* Makes the raw output of an HLSL or Slang compiler valid for Vulkan, also where it chooses resources at run time. Then
 * runs the passes that were added to the options. What cannot be made legal gives SPRY_ERROR_REFUSED. */
SPRY_API SpryStatus spry_legalize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                  size_t word_count, SpryResult **result);

/* This will never grow. */
typedef struct SpryLinkInput {
  const uint32_t *words;
  size_t word_count;
  const char *name; /* for messages; NULL gives "module 1" and so on */
} SpryLinkInput;

/* Joins modules into one, and replaces each import by the export of its name. A symbol that is missing, exported twice
 * or of two types gives SPRY_ERROR_REFUSED, and so do valid inputs that would make an invalid module. */
SPRY_API SpryStatus spry_link(const SpryContext *context, const SpryOptions *options, const SpryLinkInput *inputs,
                              size_t input_count, SpryResult **result);

/* Takes the stages of one pipeline, in any order and with one entry point each. Stages that do not fit each other give
 * SPRY_ERROR_INVALID. Optimizes them as -O does and across their boundaries, and then runs the added passes on each. */
SPRY_API SpryStatus spry_pipeline(const SpryContext *context, const SpryOptions *options, const SpryLinkInput *stages,
                                  size_t stage_count, SpryResult **result);
/* What spry_pipeline made of the input of that number, or NULL. */
SPRY_API const uint32_t *spry_result_stage(const SpryResult *result, size_t number, size_t *word_count);

/* Runs each entry point on seeded inputs, and gives its outputs as text. One that cannot
 * be run gets a warning with the reason; if none can, the call is refused. */
SPRY_API SpryStatus spry_run(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                             size_t word_count, SpryResult **result);

/* Makes a smaller module of a valid one, which is valid too but need not do the same. Candidates are numbered from 0,
 * with gaps: this gives the first from *number on, and sets *number to its own. If there is none, it gives no words. */
SPRY_API SpryStatus spry_reduce(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                size_t word_count, uint64_t *number, SpryResult **result);

/* ---- Inspecting: these decode a module, but do not validate it ---- */

/* Gives the control-flow graphs as text, in Graphviz's DOT. */
SPRY_API SpryStatus spry_cfg(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                             size_t word_count, SpryResult **result);
/* Gives a warning for each derivative in divergent control flow, followed by notes on its cause. */
SPRY_API SpryStatus spry_lint(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                              size_t word_count, SpryResult **result);
/* Gives both modules as one text, in the source's ids, with - or + on each line that only one of them has. */
SPRY_API SpryStatus spry_diff(const SpryContext *context, const SpryOptions *options, const uint32_t *source,
                              size_t source_count, const uint32_t *destination, size_t destination_count,
                              SpryResult **result);

typedef enum SpryEmbeddedKind {
  SPRY_EMBEDDED_SOURCE,      /* a file's path as the module has it, and its text, which may be empty */
  SPRY_EMBEDDED_ENTRY_POINT, /* its name, and its execution model as the text */
  SPRY_EMBEDDED_COMMAND      /* no name, and options or a step that a compiler recorded */
} SpryEmbeddedKind;

/* Lasts until the visitor returns. Later releases may append fields, and add kinds. */
typedef struct SpryEmbedded {
  SpryEmbeddedKind kind;
  const char *name, *text;
  const char *file_name; /* for a source: unique in the module, and with no folder in it, so safe to write to */
} SpryEmbedded;

/* Returns 0 to go on, or anything else to end the walk. */
typedef int SpryEmbeddedVisitor(void *user, const SpryEmbedded *item);

/* Visits what the compiler left in the module, in order. */
SPRY_API SpryStatus spry_extract(const SpryContext *context, const uint32_t *words, size_t word_count,
                                 SpryEmbeddedVisitor *visit, void *user, SpryResult **result);

/* ---- Reflection: docs/reflection.md explains each field ----
 * A result owns all of these. Later releases may append fields, so lists hold pointers. A string that the module does
 * not give is "", and a number that does not apply is SPRY_NONE. */

#define SPRY_NONE 0xFFFFFFFFu

typedef enum SpryAccess { SPRY_ACCESS_USE = 1, SPRY_ACCESS_READ = 2, SPRY_ACCESS_WRITE = 4 } SpryAccess;

typedef enum SpryKind {
  SPRY_KIND_OPAQUE,
  SPRY_KIND_BOOL,
  SPRY_KIND_INT,
  SPRY_KIND_UINT,
  SPRY_KIND_FLOAT,
  SPRY_KIND_STRUCT,
  SPRY_KIND_POINTER
} SpryKind;

typedef struct SpryDimension {
  uint32_t length;      /* 0 if it is set at run time */
  uint32_t stride;      /* in bytes; 0 without an explicit layout */
  uint32_t specialized; /* 1 if specialization can change the length, which is then its default */
} SpryDimension;

/* The contents of a variable or a member: zero or more arrays around something of one kind. */
typedef struct SpryField SpryField;
struct SpryField {
  const char *name;
  const char *type; /* within the arrays: as GLSL spells it, or a struct's name */
  SpryKind kind;
  uint32_t width, rows, columns; /* a scalar's bits; a vec3 has 3 rows and 1 column */
  uint32_t offset, size;         /* in bytes; the offset is within the struct around it */
  uint32_t matrix_stride, row_major;
  uint32_t access; /* SpryAccess bits, for it or any part of it */
  uint32_t dimension_count, member_count;
  const SpryDimension *const *dimensions; /* the outermost first */
  const SpryField *const *members;
  uint32_t pointee; /* what a physical pointer leads to, as a position in SpryReflection.pointees */
};

typedef struct SpryDescriptor {
  uint32_t set, binding;
  uint32_t type;  /* a VkDescriptorType */
  uint32_t count; /* 0 for an array whose length is set at run time */
  uint32_t input_attachment;
  uint32_t image_format;                 /* a VkFormat; 0 if the shader names none */
  uint32_t counter_set, counter_binding; /* of an HLSL buffer's counter */
  const char *type_name, *user_type;     /* such as "storage_buffer" and HLSL's "rwstructuredbuffer" */
  const SpryField *field;
} SpryDescriptor;

typedef struct SpryPushConstants {
  uint32_t offset, size; /* for a VkPushConstantRange */
  const SpryField *field;
} SpryPushConstants;

typedef enum SpryQualifier {
  SPRY_QUALIFIER_FLAT = 1 << 0,
  SPRY_QUALIFIER_NO_PERSPECTIVE = 1 << 1,
  SPRY_QUALIFIER_CENTROID = 1 << 2,
  SPRY_QUALIFIER_SAMPLE = 1 << 3,
  SPRY_QUALIFIER_PATCH = 1 << 4,
  SPRY_QUALIFIER_PER_PRIMITIVE = 1 << 5,
  SPRY_QUALIFIER_INVARIANT = 1 << 6,
  SPRY_QUALIFIER_RELAXED_PRECISION = 1 << 7,
  SPRY_QUALIFIER_ARRAYED = 1 << 8 /* the variable is an array with an element for each vertex or primitive */
} SpryQualifier;

/* An input or output. A block gives one for each member. */
typedef struct SpryStageVariable {
  uint32_t location, location_count, component, index;
  uint32_t format;     /* the VkFormat of one element or column; 0 if there is none */
  uint32_t qualifiers; /* SpryQualifier bits */
  const char *format_name, *built_in, *semantic;
  const SpryField *field, *block; /* the block is NULL unless this is a member of one */
} SpryStageVariable;

typedef struct SprySpecConstant {
  uint32_t constant_id;
  uint64_t default_bits;
  const char *default_text;
  const SpryField *field; /* its size is that of a SprySpecializationEntry */
} SprySpecConstant;

typedef struct SpryMode {
  const char *name;
  uint32_t operand_count;
  const uint32_t *operands; /* a constant stands as its value or default */
} SpryMode;

typedef struct SpryEntryPoint {
  const char *name, *model; /* the execution model, such as "Fragment" */
  uint32_t stage;           /* a VkShaderStageFlagBits; 0 for a kernel */
  uint32_t workgroup_size[3], workgroup_size_ids[3];
  uint32_t mode_count, descriptor_count, input_count, output_count;
  const SpryMode *const *modes;
  const SpryDescriptor *const *descriptors; /* those that its pipeline's layout must have, with its own accesses */
  const SpryStageVariable *const *inputs, *const *outputs;
  const SpryPushConstants *push_constants; /* NULL if it uses none */
} SpryEntryPoint;

typedef struct SpryReflection {
  uint32_t version; /* as the header has it: 0x10300 is 1.3 */
  uint32_t entry_point_count, descriptor_count, push_constant_count, spec_constant_count, pointee_count;
  uint32_t capability_count, extension_count;
  const SpryEntryPoint *const *entry_points;
  const SpryDescriptor *const *descriptors; /* all that are declared, by set and binding */
  const SpryPushConstants *const *push_constants;
  const SprySpecConstant *const *spec_constants;
  const SpryField *const *pointees;
  const char *const *capabilities, *const *extensions;
} SpryReflection;

/* Describes all that a program needs to build pipelines from the module, which is decoded but not validated. */
SPRY_API SpryStatus spry_reflect(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                 size_t word_count, SpryResult **result);
/* NULL unless the result is that of a successful spry_reflect. */
SPRY_API const SpryReflection *spry_result_reflection(const SpryResult *result);

/* This will never grow. */
typedef struct SpryTally {
  const char *name;
  uint32_t instructions, words;
} SpryTally;

typedef struct SpryStats {
  uint8_t hash[16]; /* the same whatever the ids, the debug information and the generator */
  uint32_t section_count, opcode_count;
  const SpryTally *sections, *opcodes; /* every section, in order; the opcodes that occur, by number */
} SpryStats;

/* Measures and hashes the module, which is decoded but not validated. */
SPRY_API SpryStatus spry_stats(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                               size_t word_count, SpryResult **result);
/* NULL unless the result is that of a successful spry_stats. */
SPRY_API const SpryStats *spry_result_stats(const SpryResult *result);

/* ---- Testing a shader: docs/running.md gives the form of each target and text ---- */

typedef enum SprySettingKind {
  SPRY_SETTING_ENTRY_POINT,   /* text: its name; needed if there are several */
  SPRY_SETTING_GROUPS,        /* text: the number of workgroups or rays, such as "8,8" */
  SPRY_SETTING_INVOCATIONS,   /* text: the number of vertices or primitives, or a kernel's workgroup size */
  SPRY_SETTING_DRAW,          /* text: the rectangle of fragments, such as "64x48" */
  SPRY_SETTING_SUBGROUP_SIZE, /* text */
  SPRY_SETTING_MAX_STEPS,     /* text: the limit for each workgroup */
  SPRY_SETTING_MEMORY,        /* target, data and size: the caller's bytes, which the shader changes in place */
  SPRY_SETTING_VALUES,        /* target and text, such as "light.color" and "1,0.5,0" */
  SPRY_SETTING_LENGTH,        /* target and text: the length of a runtime array */
  SPRY_SETTING_IMAGE,         /* target and text, such as "rgba8,64x64,levels=7" */
  SPRY_SETTING_SAMPLER,       /* target and text, such as "linear,clamp" */
  SPRY_SETTING_EXPECT,        /* target and text: what it must hold in the end */
  SPRY_SETTING_TOLERANCE,     /* text: for the floats of the expectations that follow */
  SPRY_SETTING_SAVE,          /* target: its bytes come as an event, which hands back this setting's text */
  SPRY_SETTING_PICTURE,       /* the same for an image or a drawing, as four bytes of RGBA for each pixel */
  SPRY_SETTING_SHOW_INPUTS,   /* the inputs that the shader read come as events */
  SPRY_SETTING_SHOW_OUTPUTS,  /* and so does all that it wrote */
  SPRY_SETTING_CHECK,         /* reports races, accesses out of bounds and the like */
  SPRY_SETTING_TRACE          /* text: the invocation whose source lines come as events */
} SprySettingKind;

/* This will never grow. What a kind does not name is ignored. */
typedef struct SprySetting {
  SprySettingKind kind;
  const char *target; /* a variable or a part of one, by name or as in "0:2" for set 0 and binding 2 */
  const char *text;
  void *data;
  size_t size;
} SprySetting;

typedef enum SpryEventKind {
  SPRY_EVENT_INPUT,   /* name, type, and the values as text, separated by ", " */
  SPRY_EVENT_OUTPUT,  /* the same */
  SPRY_EVENT_PRINT,   /* text, from debugPrintfEXT or a kernel's printf */
  SPRY_EVENT_LINE,    /* the traced invocation reaches a line: "file:line" as the name, and its source as the text */
  SPRY_EVENT_CHANGE,  /* and changes a variable: name, type and text */
  SPRY_EVENT_SAVE,    /* name, text, data and size; and the width and height of an image or a drawing */
  SPRY_EVENT_PROGRESS /* done and total, in workgroups or the like; and the steps so far */
} SpryEventKind;

/* Lasts until the listener returns. Later releases may append fields, and add kinds. Strings are never NULL. */
typedef struct SpryEvent {
  SpryEventKind kind;
  const char *name, *type, *text;
  const void *data;
  size_t size;
  uint32_t width, height;
  uint64_t done, total, steps;
} SpryEvent;

/* Returns 0 to go on, or anything else to end the run with SPRY_ERROR_REFUSED. */
typedef int SpryListener(void *user, const SpryEvent *event);

/* Runs one entry point. What the settings do not give comes from SPRY_OPTION_SEED. A check or an expectation that fails
 * gives SPRY_ERROR_INVALID, and a shader that cannot be run to its end SPRY_ERROR_REFUSED. The listener may be NULL. */
SPRY_API SpryStatus spry_dispatch(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                  size_t word_count, const SprySetting *settings, size_t setting_count,
                                  SpryListener *listen, void *user, SpryResult **result);

/* ---- Reading instructions ---- */

typedef struct SpryOperand {
  const char *kind;            /* as Khronos's grammar names it, such as "IdRef" or "StorageClass" */
  const uint32_t *number_type; /* the OpTypeInt or OpTypeFloat of a number whose width depends on it, or NULL */
  uint16_t offset, word_count; /* within the instruction */
} SpryOperand;

/* Lasts until the visitor returns. Later releases may append fields. */
typedef struct SpryInstruction {
  const uint32_t *words; /* in the host's byte order; the first holds the opcode and the word count */
  const char *set;       /* the name that an extended instruction's set was imported by, or NULL */
  const SpryOperand *operands;
  size_t operand_count;
} SpryInstruction;

/* Returns 0 to go on, or anything else to end the walk. */
typedef int SpryVisitor(void *user, const SpryInstruction *instruction);

/* Decodes the whole module, without validating it, and then visits each instruction in order. */
SPRY_API SpryStatus spry_parse(const SpryContext *context, const uint32_t *words, size_t word_count, SpryVisitor *visit,
                               void *user, SpryResult **result);
/* Such as "OpLoad"; NULL for an unknown opcode. */
SPRY_API const char *spry_opcode_name(uint32_t opcode);

#ifdef __cplusplus
}
#endif

#endif
