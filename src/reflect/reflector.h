/* What the files of reflection share.
 *
 * Each variable that the application can see becomes a tree of parts, one for each struct member. One walk over the
 * code notes which parts each function touches. Each entry point then marks the touches of the functions that it
 * reaches, and the marked trees are copied into the result. */
#ifndef SPRY_REFLECT_REFLECTOR_H
#define SPRY_REFLECT_REFLECTOR_H

#include "reflect/reflect.h"

enum {
  MAX_FIELD_DEPTH = 255,
  SPARE_FIELDS = 1 << 18, /* beyond one for each word of the module; a type's tree can be exponential in its size */
  WORDS_OF_A_FIELD = 64,
  MAX_REFLECTION_STEPS = 1 << 27,
  ACCESS_READS = SPRY_ACCESS_USE | SPRY_ACCESS_READ,
  ACCESS_WRITES = SPRY_ACCESS_USE | SPRY_ACCESS_WRITE,
  ACCESS_ANY = ACCESS_READS | ACCESS_WRITES,
};

/* SpryAccess bits. */
typedef struct PartMarks {
  uint8_t whole; /* which hold for all below it too */
  uint8_t any;   /* of it, or of something below it */
} PartMarks;

typedef enum MarkScope { IN_ENTRY_POINT, IN_MODULE } MarkScope;

/* Parts are named by their positions, from 1. */
typedef struct FieldPart {
  SpryField field; /* but for its access and members */
  const TypeLayout *type;
  const Inst *variable; /* NULL unless it is the root of one */
  uint32_t parent, first_member;
  uint32_t epoch;     /* the entry point that the first marks belong to */
  uint32_t resource;  /* of a root: 1 + its position among the descriptors or push constants */
  PartMarks marks[2]; /* by MarkScope */
  uint8_t possible;   /* the accesses that its storage class and decorations allow; an alias's own */
} FieldPart;

typedef struct DefaultValue {
  uint64_t bits;
  bool is_known, is_specialized;
} DefaultValue;

typedef struct Reflector {
  Job *job;
  Arena *arena;
  Keep *keep;
  const Index *index;
  const Decorations *decorations;
  TypeLayouts *layouts;
  const Inst **names; /* by index_place, up to the first function */
  Map member_names;   /* from a struct's id and a member to the place of its name */
  const void **kept;  /* by the same places: what has been copied to the keep for that instruction */
  Map computed_at;    /* from an OpSpecConstantOp's id to 1 + its position in `computed` */
  Vec(DefaultValue) computed;
  Vec(FieldPart) parts;
  Map pointee_at; /* from a type's id to 1 + its position in `pointees` */
  Words pointee_types, pointees;
  uint32_t *reaches; /* by index_place: what a variable, pointer or handle leads to; see access.c */
  struct CodeSurvey *survey;
  bool has_physical_pointers;
  uint32_t epoch;
  Words touched; /* the roots of variables that have marks in this epoch */
  uint64_t field_count, steps;
} Reflector;

static inline FieldPart *part_at(const Reflector *r, uint32_t part) { return &r->parts.items[part]; }
static inline const Decorated *decorations_on(const Reflector *r, uint32_t id) {
  return decorations_of(r->decorations, r->index, id);
}
static inline bool is_among(const Reflector *r, const Decorated *list, uint32_t kind) {
  return decorations_find(r->decorations, list, kind) != NULL;
}
static inline uint32_t stated_in(const Reflector *r, const Decorated *list, uint32_t kind) {
  return decorations_value(r->decorations, list, kind);
}
static inline bool layout_is_array(const TypeLayout *type) { return type != type->innermost; }

static inline bool storage_is_reflected(uint32_t storage) {
  return storage <= StorageClassOutput || storage == StorageClassPushConstant || storage == StorageClassStorageBuffer ||
         storage == StorageClassTileAttachmentQCOM;
}

/* A reach is a part, and how many of its arrays have been indexed. */
static inline uint32_t reach_of(uint32_t part, uint32_t indexed) { return part << 8 | indexed; }
static inline uint32_t reached_part(uint32_t reach) { return reach >> 8; }
static inline uint32_t root_of_variable(const Reflector *r, uint32_t id) {
  uint32_t part = reached_part(r->reaches[index_place(r->index, id)]);
  return part && part_at(r, part)->variable && part_at(r, part)->variable->id == id ? part : 0;
}

/* ---- defaults.c ---- */

/* Of a scalar constant. */
DefaultValue default_value(const Reflector *r, uint32_t id);
/* Call it for each OpSpecConstantOp, in order. */
void compute_default(Reflector *r, const Inst *operation);
const SprySpecConstant *reflect_spec_constant(Reflector *r, const Inst *constant, uint32_t constant_id);

/* ---- fields.c ---- */

/* These two fail the job with SPRY_ERROR_LIMIT when too many have been counted. */
void count_fields(Reflector *r, uint32_t count);
void count_steps(Reflector *r, uint32_t count);
/* Adds zeroed parts, and returns the first. */
uint32_t add_parts(Reflector *r, uint32_t count);
/* The string at a word of an instruction that stands before the functions, copied once. */
const char *kept_string(Reflector *r, const Inst *inst, uint32_t at);
/* "" if the list has no such decoration. */
const char *decoration_string(Reflector *r, const Decorated *list, uint32_t kind);
/* Returns the root of a new tree, for a variable or a constant. */
uint32_t add_tree(Reflector *r, const Inst *owner, const TypeLayout *type, uint32_t possible);
/* Within any arrays. It ends with the last member, even one that lies in the padding of an array before it. */
uint32_t size_of_struct(const Reflector *r, uint32_t number);
/* The root for what physical pointers to this type lead to. */
uint32_t pointee_tree(Reflector *r, uint32_t type_id);
/* Makes the trees of the pointees that fields have named so far. */
void add_pointee_trees(Reflector *r);
const SpryField *publish_tree(Reflector *r, uint32_t root, MarkScope scope);

/* ---- access.c ---- */

void survey_code(Reflector *r, const Inst *first_function);
void mark_part(Reflector *r, uint32_t number, uint32_t access);
/* Starts an epoch, and marks what the function and its callees touch. */
void mark_from_function(Reflector *r, uint32_t function_id);
void mark_all_functions(Reflector *r);

/* ---- descriptors.c ---- */

/* What a shader may do to a descriptor of this type; 0 if Vulkan has none. */
uint32_t descriptor_accesses(const Reflector *r, const Inst *variable, const TypeLayout *type);
/* These leave out the field. */
ReflectedDescriptor describe_descriptor(Reflector *r, uint32_t root);
ReflectedPushConstants describe_push_constants(const Reflector *r, uint32_t root);

/* ---- stage_interface.c ---- */

/* Sets the inputs and outputs, after the entry point has been marked. */
void reflect_stage_interface(Reflector *r, const Inst *entry, SpryEntryPoint *shown);

#endif
