/* The validator's state, and what every family of rules may ask of it.
 *
 * A module goes through three phases:
 *  1. The scan checks the layout, ids, capabilities, types and constants, and gathers all that is below. If it loses
 *     its way in the layout, nothing else runs. Otherwise later rules may trust that
 *       - types are well formed and form no cycle, except through pointers (an image's own operands are not checked);
 *       - functions are made of blocks that end in a terminator; entry points and calls name functions.
 *  2. Each instruction that the scan has deferred goes, in order, to each family's val_*_instruction, unless validate.c
 *     knows the family to have no rules for it. The call graph is known by then. One that the scan refused, or that
 *     uses such a one, is left out. So for the instruction in hand
 *       - every id operand is defined, and the result type is a type;
 *       - in a function, the operands of an ordinary instruction are values: never types, labels or functions.
 *  3. Each family's val_*_module runs.
 * A new rule on a common instruction or decoration must also keep its case out of routine/.
 * No rule may assume that another instruction has passed the scan or its own rules. */
#ifndef SPRY_VAL_VALIDATOR_H
#define SPRY_VAL_VALIDATOR_H

#include "base/bits.h"
#include "binary/decorations.h"
#include "grammar/target.h"

typedef struct Validator Validator;

/* ---- Types ---- */

/* A type has one form; rules ask for any of several. */
enum {
  FORM_SCALAR = 1 << 0,
  FORM_VECTOR = 1 << 1, /* OpTypeVectorIdEXT too, which is also OpTypeCooperativeVectorNV */
  FORM_MATRIX = 1 << 2,
  FORM_COOPERATIVE_MATRIX = 1 << 3, /* KHR or NV */
  FORM_TENSOR = 1 << 4,
  FORM_ARRAY = 1 << 5,
  FORM_RUNTIME_ARRAY = 1 << 6,
  FORM_STRUCT = 1 << 7,
  FORM_POINTER = 1 << 8, /* typed or untyped */
  FORM_VOID = 1 << 9,
  FORM_OTHER = 1 << 10,
  FORM_SCALAR_OR_VECTOR = FORM_SCALAR | FORM_VECTOR,
  FORM_ANY_ARRAY = FORM_ARRAY | FORM_RUNTIME_ARRAY,
};

enum {
  SCALAR_BOOL = 1 << 0,
  SCALAR_UNSIGNED = 1 << 1,
  SCALAR_SIGNED = 1 << 2,
  SCALAR_FLOAT = 1 << 3,
  SCALAR_INT = SCALAR_UNSIGNED | SCALAR_SIGNED,
  SCALAR_NUMBER = SCALAR_INT | SCALAR_FLOAT,
  SCALAR_ANY = SCALAR_NUMBER | SCALAR_BOOL,
};

/* What a type is or holds at any depth, not counting what its pointers point to. */
enum {
  HOLDS_BOOL = 1 << 0,
  HOLDS_INT8 = 1 << 1,
  HOLDS_INT16 = 1 << 2,
  HOLDS_INT64 = 1 << 3,
  HOLDS_FLOAT16 = 1 << 4, /* IEEE only */
  HOLDS_FLOAT64 = 1 << 5,
  HOLDS_BFLOAT16 = 1 << 6,
  HOLDS_FLOAT8 = 1 << 7,      /* E4M3 or E5M2 */
  HOLDS_OTHER_FLOAT = 1 << 8, /* a microscaling encoding */
  HOLDS_OPAQUE = 1 << 9,
  HOLDS_HANDLE = 1 << 10, /* an image, sampler, sampled image or acceleration structure */
  HOLDS_RUNTIME_ARRAY = 1 << 11,
  HOLDS_SPEC_LENGTH = 1 << 12, /* an array whose length is a specialization constant */
  HOLDS_MATRIX = 1 << 13,
  HOLDS_COOPERATIVE_MATRIX = 1 << 14,
  HOLDS_VECTOR_ID = 1 << 15,
  HOLDS_LONG_VECTOR = 1 << 16,     /* more than 4 components */
  HOLDS_LOGICAL_POINTER = 1 << 17, /* to any storage class but PhysicalStorageBuffer */
  HOLDS_PHYSICAL_POINTER = 1 << 18,
  HOLDS_UNTYPED_POINTER = 1 << 19,
  HOLDS_BLOCK = 1 << 20, /* a struct decorated Block or BufferBlock */
  HOLDS_TENSOR = 1 << 21,
  HOLDS_NO_NULL = 1 << 22,        /* a type that has no null value */
  HOLDS_NON_DESCRIPTOR = 1 << 23, /* an opaque type that is neither a handle nor a buffer */
  HOLDS_SAMPLED_IMAGE = 1 << 24,
  HOLDS_SUB_BYTE_FLOAT = 1 << 25,
  HOLDS_RAY_QUERY = 1 << 26,
  HOLDS_POINTER = HOLDS_LOGICAL_POINTER | HOLDS_PHYSICAL_POINTER,
};

#define NO_ENCODING UINT32_MAX
#define NO_STORAGE UINT32_MAX

/* One for each type declaration, so two types are the same if their pointers are equal. No query returns NULL: what
 * is not a type has a shape whose id, form and scalar are 0, and whose element is itself. */
typedef struct Shape {
  const Inst *inst;
  /* The component, column, element, pointee, sampled type, image (of a sampled image) or return type. */
  const struct Shape *element;
  const uint32_t *member_decorations; /* a link for each, or NULL */
  uint32_t id;
  uint16_t opcode, form;
  /* These three describe the components of a scalar, vector, matrix, cooperative matrix or tensor. */
  uint32_t width, encoding;
  uint16_t scalar;
  uint16_t depth; /* of nested structs */
  /* Components (1 for a scalar), columns, elements, members or parameters; 0 if a specialization constant gives it. */
  uint32_t count;
  uint32_t storage; /* of a pointer; else NO_STORAGE */
  uint32_t holds;
  struct TypeInfo *info; /* of a struct or array, from the second phase on */
} Shape;

static inline bool shape_is(const Shape *shape, uint32_t forms, uint32_t scalars) {
  return shape->form & forms && shape->scalar & scalars;
}
static inline bool shape_is_int32(const Shape *shape) {
  return shape_is(shape, FORM_SCALAR, SCALAR_INT) && shape->width == 32;
}
static inline bool shape_is_uint32(const Shape *shape) {
  return shape_is_int32(shape) && shape->scalar == SCALAR_UNSIGNED;
}
/* The scalar type of a scalar, vector, matrix, cooperative matrix or tensor. */
static inline const Shape *shape_component(const Shape *shape) {
  while (shape->scalar && shape->form != FORM_SCALAR) shape = shape->element;
  return shape;
}

/* ---- Functions and entry points ---- */

enum {
  MODEL_VERTEX = 1 << 0,
  MODEL_TESSELLATION_CONTROL = 1 << 1,
  MODEL_TESSELLATION_EVALUATION = 1 << 2,
  MODEL_GEOMETRY = 1 << 3,
  MODEL_FRAGMENT = 1 << 4,
  MODEL_GL_COMPUTE = 1 << 5,
  MODEL_KERNEL = 1 << 6,
  MODEL_TASK_NV = 1 << 7,
  MODEL_MESH_NV = 1 << 8,
  MODEL_RAY_GENERATION = 1 << 9,
  MODEL_INTERSECTION = 1 << 10,
  MODEL_ANY_HIT = 1 << 11,
  MODEL_CLOSEST_HIT = 1 << 12,
  MODEL_MISS = 1 << 13,
  MODEL_CALLABLE = 1 << 14,
  MODEL_TASK_EXT = 1 << 15,
  MODEL_MESH_EXT = 1 << 16,
  MODEL_TESSELLATION = MODEL_TESSELLATION_CONTROL | MODEL_TESSELLATION_EVALUATION,
  MODEL_TASK = MODEL_TASK_NV | MODEL_TASK_EXT,
  MODEL_MESH = MODEL_MESH_NV | MODEL_MESH_EXT,
  MODEL_RAY_TRACING = (MODEL_CALLABLE << 1) - MODEL_RAY_GENERATION,
  MODEL_ALL = (MODEL_MESH_EXT << 1) - 1,
};

/* A function's first block is its prologue: the OpFunction and its parameters. Block 0 stands for no block. */
typedef struct Block {
  const Inst *first, *last; /* the OpLabel and the terminator */
  uint32_t function;        /* into Validator.functions */
  uint32_t phi_count;
} Block;

typedef struct Function {
  const Inst *inst, *end;
  uint32_t models;                   /* of the entry points that reach it */
  uint32_t first_block, block_count; /* with the prologue, so a declaration has 1 */
  uint32_t first_call, call_count;   /* into Validator.calls */
  uint32_t first_use, use_count;     /* into Validator.global_uses */
  uint32_t first_crossing;           /* into Validator.crossings */
  uint32_t visit;
  uint32_t entry_models; /* of the entry points that name it */
  bool is_entry_point, is_called;
  Vec(const Inst *) modes;
} Function;

/* A variable outside any function. */
typedef struct Global {
  const Inst *inst;
  uint32_t storage;
  uint32_t models;        /* of the entry points whose call trees use it */
  uint32_t listed_models; /* of the entry points that list it in their interface */
  uint32_t visit;
} Global;

/* A function's first use of a global variable. */
typedef struct GlobalUse {
  const Inst *user;
  uint32_t global; /* into Validator.globals */
} GlobalUse;

typedef struct EntryPoint {
  const Inst *inst;
  const Function *function;
  const char *name;
  const uint32_t *interface;
  uint32_t interface_count;
  uint32_t execution_model, model; /* the enumerant, and its MODEL_ bit */
} EntryPoint;

/* A use, in one block, of a value from another. */
typedef struct Crossing {
  uint32_t user, definition; /* instruction numbers */
} Crossing;

/* ---- The state ---- */

typedef enum Role { ROLE_OTHER, ROLE_TYPE, ROLE_GLOBAL, ROLE_LOCAL } Role;

#define HOME_ANYWHERE UINT32_MAX

/* What the scan learns of an instruction. */
typedef struct Facts {
  const Shape *type; /* its result type */
  /* For routine/, where a value may be used with no more ado: in its own block, or anywhere. A global variable has the
   * prologue of the last function that used it. An OpUndef has none, since rules look for it. */
  uint32_t home;
  uint32_t role : 2;
  uint32_t is_value : 1; /* scanned, and fit to be any instruction's operand */
  uint32_t slot : 29; /* by role, into Validator.types, globals or blocks; in a graph, the number of its OpGraphARM */
} Facts;

typedef struct Uses {
  const struct Use { uint32_t user, word; /* the instruction's number, and the operand's place in it */ } * items;
  uint32_t count;
} Uses;

typedef bool EntryTest(const Validator *v, const EntryPoint *entry);

struct Validator {
  Index index;
  Facts *facts;                           /* by instruction number; facts[-1] goes with index.insts[-1] */
  uint64_t *deferred;                     /* by instruction number: those that the second phase must see */
  const Decorated **deferred_decorations; /* those that the rules on decorations must see */
  uint32_t deferred_decoration_count;
  Job *job;
  Arena *arena; /* lasts until validation ends */

  /* The instruction in hand, and where it is. Outside a function these are NULL and 0. */
  const Inst *inst;
  Function *function;
  uint32_t block;

  const Target *target;
  uint8_t version; /* the module's: 0x13 for 1.3 */
  bool vulkan, opencl, opengl;
  uint32_t addressing_model, memory_model;
  uint32_t pointer_width; /* 32 or 64 by the addressing model; 0 for Logical */
  uint32_t holds;         /* of all types together */
  /* HOLDS_INT8, HOLDS_INT16 and HOLDS_FLOAT16, where a shader may store the type but not compute with it. */
  uint32_t storage_only;
  uint64_t capabilities[BITS_WORDS(CAPABILITY_LIMIT)]; /* implied ones too */
  uint64_t extensions[BITS_WORDS(EXTENSION_COUNT)];

  Shape no_shape;
  Vec(Shape *) types;
  Vec(Shape *) aggregates; /* the structs and arrays among them, in the order of declaration */
  Vec(Global) globals;
  Vec(Function) functions;
  Vec(Block) blocks;
  Vec(EntryPoint) entry_points;
  Decorations decorations;
  Vec(const Inst *) calls;
  Vec(GlobalUse) global_uses;
  Vec(Crossing) crossings;
  uint32_t models; /* of all entry points */

  /* Each family's own state, NULL until it makes one. */
  struct OperationState *operations;
  struct InterfaceState *interface;

  /* Private to the helpers. */
  const Inst *view, *viewed; /* errors in `view`, which is not in the index, are placed at `viewed` */
  uint32_t error_count, error_limit, visit;
  uint64_t checked_storage; /* the storage classes whose capabilities have been checked */
  SpryTopic topic;          /* of the next error */
  bool unsound;             /* the scan refused an instruction */
  bool relaxed_printf;      /* an extension that the grammar does not know, since it adds no tokens */
  bool is_thorough, lacks_decorations, types_may_repeat;
  struct Reporter *reporter;
  struct DebugState *debug;
  struct GraphState *graphs;
  const Inst *workgroup_size; /* what is decorated with that built-in */
  Map unique, matches;
  Map followed_globals;     /* see val_users_in_code */
  uint64_t type_filter[16]; /* see require_unique_type */
  uint32_t types_in_map;
  struct EntryAnswers *entry_answers;
  struct UseLists *use_lists;
  struct Reach *reach;
};

static inline bool val_has(const Validator *v, uint32_t capability) { return bits_has(v->capabilities, capability); }
/* Takes an Ext_SPV_... constant. */
static inline bool val_has_extension(const Validator *v, uint32_t extension) {
  return bits_has(v->extensions, extension);
}
static inline uint32_t val_option(const Validator *v, SpryOption option) { return job_option(v->job, option); }

/* Whether an entry point may use only one PushConstant variable. */
static inline bool val_limits_push_constants(const Validator *v) {
  return v->vulkan && !val_has(v, CapabilityPushConstantBanksNV);
}

/* Gives an empty vector its first room, at a fraction of the cost of growing it. */
#define val_start_vec(v, vec, room) \
  ((vec).capacity = (room), (vec).items = arena_alloc((v)->arena, sizeof *(vec).items * (uint64_t)(vec).capacity))

/* The HOLDS_ flags of the module's types that only some instructions may touch. */
static inline uint32_t val_restricted_types(const Validator *v) {
  return v->holds & (v->storage_only | HOLDS_BFLOAT16 | HOLDS_FLOAT8 | HOLDS_OTHER_FLOAT);
}

/* ---- Errors ----
 * A VUID is given whole, or as NULL; it is shown only under Vulkan. Text is lower case with no full stop, and may end
 * in HINT "what to do". An instruction gets one error at most. */

#define STANDALONE(rest) "VUID-StandaloneSpirv-" rest
#define RUNTIME(rest) "VUID-RuntimeSpirv-" rest
#define HINT "\037"

/* Reports an error, and leaves the rule: the checks of the instruction in hand, or the innermost val_attempt. */
COLD PRINTF_LIKE(4, 5) _Noreturn void val_fail(Validator *v, const Inst *inst, const char *vuid, const char *format,
                                               ...);
/* The same, where an earlier error says all there is to say. */
COLD _Noreturn void val_abandon(Validator *v);
/* Reports an error and carries on, unless that was the last error allowed. */
COLD PRINTF_LIKE(4, 5) void val_report(Validator *v, const Inst *inst, const char *vuid, const char *format, ...);

/* The message's arguments are computed only on failure. The first is about the instruction in hand. */
#define val_require(v, condition, vuid, ...) val_require_at(v, (v)->inst, condition, vuid, __VA_ARGS__)
#define val_require_at(v, inst, condition, vuid, ...) \
  (UNLIKELY(!(condition)) ? val_fail(v, inst, vuid, __VA_ARGS__) : (void)0)

/* The same for a rule that those after it do not rest on, so that they still run. */
#define val_check_at(v, inst, condition, vuid, ...) \
  (UNLIKELY(!(condition)) ? val_report(v, inst, vuid, __VA_ARGS__) : (void)0)

/* Gives the next error a topic: val_report(val_about(v, SPRY_TOPIC_VERSION), ...). */
static inline Validator *val_about(Validator *v, SpryTopic topic) {
  v->topic = topic;
  return v;
}

COLD bool val_has_error(const Validator *v, const Inst *inst);
/* Says in a note that something went unchecked because of an error. */
COLD PRINTF_LIKE(2, 3) void val_note_skipped(Validator *v, const char *format, ...);

typedef void Rule(Validator *v, const void *subject);
typedef void ItemRule(Validator *v, const void *subject, uint32_t item);
COLD bool val_recover_from(Validator *v, Rule *rule, const void *subject);
COLD void val_recover_from_each(Validator *v, ItemRule *rule, const void *subject, uint32_t count);

/* Runs a rule, so that its failure does not end the caller's. Returns whether it ran to its end. Where the first error
 * ends validation, there is nothing to come back to, and this is a plain call. */
static ALWAYS_INLINE bool val_attempt(Validator *v, Rule *rule, const void *subject) {
  if (v->error_limit > 1) return val_recover_from(v, rule, subject);
  rule(v, subject);
  return true;
}

/* The same for items 0 to count - 1. */
static ALWAYS_INLINE void val_attempt_each(Validator *v, ItemRule *rule, const void *subject, uint32_t count) {
  if (v->error_limit > 1)
    val_recover_from_each(v, rule, subject, count);
  else
    for (uint32_t item = 0; item < count; item++) rule(v, subject, item);
}

/* For messages. "%albedo"; "Fragment or GLCompute"; the grammar's name for the operand at a word, such as "Coordinate".
 */
COLD const char *val_name(Validator *v, uint32_t id);
COLD const char *val_model_names(Validator *v, uint32_t models);
COLD const char *val_operand_name(Validator *v, const Inst *inst, uint32_t word);

/* ---- Ids ---- */

static inline const Inst *val_def(const Validator *v, uint32_t id) { return index_def(&v->index, id); }
static inline Facts *val_facts(const Validator *v, uint32_t id) {
  const Index *index = &v->index;
  return v->facts - 1 + (id < index->dense_count ? index->dense_defs[id] : map_get(&index->sparse_defs, id));
}
static inline Facts *val_facts_of(const Validator *v, const Inst *inst) { return v->facts + (inst - v->index.insts); }

/* The type that an id names; the type of the value that an id names; the type of an instruction's result. */
static inline const Shape *val_type(const Validator *v, uint32_t id) {
  const Facts *facts = val_facts(v, id);
  return facts->role == ROLE_TYPE ? v->types.items[facts->slot] : &v->no_shape;
}
static inline const Shape *val_type_of(const Validator *v, uint32_t id) { return val_facts(v, id)->type; }
static inline const Shape *val_result_type(const Validator *v, const Inst *inst) { return val_facts_of(v, inst)->type; }
/* A struct's member; no shape past the last. */
static inline const Shape *val_member(const Validator *v, const Shape *type, uint32_t member) {
  return type->form == FORM_STRUCT && member < type->count ? val_type(v, type->inst->words[2 + member]) : &v->no_shape;
}

/* Whether two types are the same, or are arrays or structs that OpCopyLogical could convert between. */
bool val_types_match_logically(Validator *v, const Shape *a, const Shape *b);

/* Whether the module goes on to the legalizer, and the types differ only in the format of an image, under any pointers
 * and arrays. DXC gives [[vk::image_format]] to the variable alone, and the legalizer hands it on. */
bool val_awaits_image_format(const Validator *v, const Shape *a, const Shape *b);

/* Into Validator.blocks; 0 outside a function. */
static inline uint32_t val_block_of(const Validator *v, const Inst *inst) {
  const Facts *facts = val_facts_of(v, inst);
  return facts->role == ROLE_LOCAL ? facts->slot : 0;
}
/* The function that holds an instruction, its own OpFunction included; NULL if none does. */
static inline Function *val_function_of(const Validator *v, const Inst *inst) {
  uint32_t block = val_block_of(v, inst);
  return block ? &v->functions.items[v->blocks.items[block].function] : NULL;
}
/* NULL unless the id is a variable outside any function. */
static inline Global *val_global(const Validator *v, uint32_t id) {
  const Facts *facts = val_facts(v, id);
  return facts->role == ROLE_GLOBAL ? &v->globals.items[facts->slot] : NULL;
}

/* Every use of an id, in order: as a result type and by names and decorations too. The first call takes a pass over
 * the whole module, so keep it off the path of ordinary shaders. */
Uses val_uses(Validator *v, uint32_t id);
/* The numbers of the instructions in functions that use a constant, perhaps through other constants, types or global
 * variables. To stay linear, it passes over those that an earlier call for the same decoration has followed. */
Words val_users_in_code(Validator *v, uint32_t constant, uint32_t decoration);

/* ---- Constants ---- */

/* Specialization constants too. */
static inline bool val_is_constant(const Validator *v, uint32_t id) {
  return opcode_is_constant(val_def(v, id)->opcode);
}
/* Whether the id is an integer scalar OpConstant or OpConstantNull, and if so its value, extended with zeros. */
static inline bool val_constant(const Validator *v, uint32_t id, uint64_t *value) {
  const Inst *inst = val_def(v, id);
  const Shape *type = val_type_of(v, id);
  if ((inst->opcode != OpConstant && inst->opcode != OpConstantNull) || !shape_is(type, FORM_SCALAR, SCALAR_INT))
    return false;
  *value = ((uint64_t)inst_word(inst, 4) << 32 | inst_word(inst, 3)) & low_bits(type->width);
  return true;
}
/* The same, extended with its sign if its type is signed. */
bool val_signed_constant(const Validator *v, uint32_t id, int64_t *value);

/* ---- Decorations ---- */

/* Lists: for (d = val_decorations(v, id); d; d = val_next_decoration(v, d)). An id's list leaves out its members'. */
static inline const Decorated *val_decorations(const Validator *v, uint32_t id) {
  return decorations_of(&v->decorations, &v->index, id);
}
static inline const Decorated *val_member_decorations(const Validator *v, const Shape *type, uint32_t member) {
  return type->member_decorations && member < type->count
             ? decorations_at(&v->decorations, type->member_decorations[member])
             : NULL;
}
static inline const Decorated *val_next_decoration(const Validator *v, const Decorated *decoration) {
  return decorations_at(&v->decorations, decoration->next);
}
/* The first of a kind in a list, or NULL. */
static inline const Decorated *val_find_decoration(const Validator *v, const Decorated *list, uint32_t kind) {
  return decorations_find(&v->decorations, list, kind);
}
static inline const Decorated *val_decoration(const Validator *v, uint32_t id, uint32_t kind) {
  return val_find_decoration(v, val_decorations(v, id), kind);
}
static inline const Decorated *val_member_decoration(const Validator *v, const Shape *type, uint32_t member,
                                                     uint32_t kind) {
  return val_find_decoration(v, val_member_decorations(v, type, member), kind);
}

/* ---- Entry points ---- */

uint32_t val_model_bit(uint32_t execution_model);
/* The OpExecutionMode or OpExecutionModeId that gives an entry point a mode, or NULL. Its operands start at word 3. */
const Inst *val_mode(const EntryPoint *entry, uint32_t mode);

/* Fails if an entry point of another model reaches the function in hand. `what` is the message's subject, such as
 * "the Workgroup scope"; NULL means the opcode. */
COLD _Noreturn void val_fail_on_model(Validator *v, uint32_t models, const char *vuid, const char *what);
static inline void val_require_models(Validator *v, uint32_t models, const char *vuid, const char *what) {
  if (UNLIKELY(v->function && v->function->models & ~models)) val_fail_on_model(v, models, vuid, what);
}

/* An entry point that reaches the function and passes the test, such as "is compute and has no derivative mode"; NULL
 * if there is none, or no function. The answers for all functions are worked out once for each test. */
const EntryPoint *val_find_entry(Validator *v, const Function *function, EntryTest *test);
/* For messages: an entry point of one of these models that reaches the function. It walks the call graph. */
COLD const EntryPoint *val_entry_of_model(Validator *v, const Function *function, uint32_t models);

/* By function, the first of these entry points that reaches it, or NULL. */
const EntryPoint **val_first_entries(Validator *v, const EntryPoint *const *entries, uint32_t count);

/* The global variables that an entry point's call tree uses, each once, as far as rules on its interface can concern
 * them. They are places in Validator.globals, and last until the next call for another function. */
const Words *val_reached_globals(Validator *v, const EntryPoint *entry);

/* ---- The families ---- */

void val_operations_instruction(Validator *v, const Inst *inst);
void val_operations_module(Validator *v);
void val_interface_begin(Validator *v);
void val_interface_instruction(Validator *v, const Inst *inst);
void val_interface_module(Validator *v);

#endif
