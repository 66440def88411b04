/* What the rules on memory, decorations and interfaces share. */
#ifndef SPRY_VAL_INTERFACE_H
#define SPRY_VAL_INTERFACE_H

#include "binary/type_layout.h"
#include "val/validator.h"

/* What a type is or holds at any depth, beyond Shape.holds. */
enum {
  TRAIT_LAYOUT = 1 << 0, /* a decoration that only an explicit layout may have */
  TRAIT_DESCRIPTOR = 1 << 1,
  TRAIT_SPEC_VECTOR = 1 << 2, /* a vector whose size is a specialization constant */

  TRAIT_NO_LOCATION = 1 << 3,       /* something that cannot be given a Location */
  TRAIT_WORKGROUP_POINTER = 1 << 4, /* and the next two: logical pointers, by their storage class */
  TRAIT_BUFFER_POINTER = 1 << 5,
  TRAIT_OTHER_POINTER = 1 << 6,
};

/* Worked out once for each struct and array, in the order of declaration, so that no rule has to walk a type's tree. */
typedef struct TypeInfo {
  const Shape *innermost; /* the type within any arrays */
  uint64_t own_kinds;     /* the decoration_bit of each decoration on the type */
  uint64_t member_kinds;  /* and on a struct's members */
  Tally tally;            /* only once type_tally has been asked for one */
  uint32_t traits;
  struct Layout *layout;           /* of a struct or array that needs one; block_layout.c's */
  struct BuiltInUse *built_in_use; /* of a struct of built-ins; builtins.c's */
} TypeInfo;

typedef struct InterfaceState {
  const Inst **roots;                      /* for pointer_root, by instruction number; made on demand */
  const struct PointerNode *pointer_nodes; /* logical_pointers.c's */
  uint32_t *listed_by;                     /* by global: 1 + the number of the last entry point found to list it */
  Map same_layouts;                        /* pairs of struct ids that a relaxed store has found alike */
  const Inst *mesh_output_read;            /* the first load from an output that a MeshEXT shader reaches */
  uint32_t bindless_handle_size;           /* in bytes, from OpSamplerImageAddressingModeNV */
  bool has_layouts, has_tallies;
  bool logical;          /* pointers are logical, but for those to PhysicalStorageBuffer */
  bool strictly_logical; /* and no option relaxes their rules */
} InterfaceState;

static inline const Shape *innermost(const Shape *type) {
  return type->form & FORM_ANY_ARRAY ? type->info->innermost : type;
}
uint32_t plain_type_traits(const Shape *type);
static inline uint32_t type_traits(const Shape *type) {
  return type->info ? type->info->traits : type->scalar && type->count ? 0 : plain_type_traits(type);
}
void tally_aggregates(Validator *v);
static inline Tally type_tally(Validator *v, const Shape *type) {
  if (type->info && !v->interface->has_tallies) tally_aggregates(v);
  if (type->info) return type->info->tally;
  if (type->form == FORM_MATRIX) return tally_repeat(tally_vector(type->width, type->element->count), type->count);
  if (type->storage == StorageClassPhysicalStorageBuffer) return tally_vector(8 * LAYOUT_POINTER_BYTES, 1);
  return type->form & (FORM_SCALAR_OR_VECTOR | FORM_COOPERATIVE_MATRIX) ? tally_vector(type->width, type->count)
                                                                        : (Tally){0};
}

static inline uint64_t kinds_in(const Decorated *list) { return list ? list->kinds_from_here : 0; }
static inline bool list_has(const Validator *v, const Decorated *list, uint32_t kind) {
  return kind < 48 ? (kinds_in(list) & decoration_bit(kind)) != 0 : val_find_decoration(v, list, kind) != NULL;
}
static inline bool is_decorated(const Validator *v, uint32_t id, uint32_t kind) {
  return list_has(v, val_decorations(v, id), kind);
}
/* For the core decorations alone, which have a bit each. */
static inline bool has_member_with(const Shape *type, uint32_t kind) {
  return type->form == FORM_STRUCT && type->info->member_kinds & decoration_bit(kind);
}
/* Block or BufferBlock. */
static inline bool is_block(const Shape *type) {
  return type->form == FORM_STRUCT &&
         type->info->own_kinds & (decoration_bit(DecorationBlock) | decoration_bit(DecorationBufferBlock));
}
static inline bool is_block_array(const Shape *type) { return type->form & FORM_ANY_ARRAY && is_block(type->element); }
static inline bool is_descriptor(const Shape *type) {
  return type->opcode == OpTypeImage || type->opcode == OpTypeSampler || type->opcode == OpTypeBufferEXT ||
         type->opcode == OpTypeAccelerationStructureKHR || type->opcode == OpTypeTensorARM;
}

/* Whether it is a copy, made for one of a group's targets. */
static inline bool is_from_group(const Decorated *decoration) {
  return decoration->target != decoration->inst->words[1];
}

static inline bool is_variable(const Inst *inst) {
  return inst->opcode == OpVariable || inst->opcode == OpUntypedVariableKHR;
}
/* What a variable holds: no shape for an untyped one that does not say. */
static inline const Shape *variable_type(const Validator *v, const Inst *variable) {
  return variable->opcode == OpUntypedVariableKHR ? val_type(v, inst_word(variable, 4))
                                                  : val_result_type(v, variable)->element;
}
static inline uint32_t variable_initializer(const Inst *variable) {
  return inst_word(variable, variable->opcode == OpUntypedVariableKHR ? 5 : 4);
}
static inline bool is_logical_pointer(const Validator *v, const Shape *type) {
  return type->form == FORM_POINTER && type->storage != StorageClassPhysicalStorageBuffer && v->interface->logical;
}
static inline const char *storage_name(uint32_t storage) { return grammar_name(KindStorageClass, storage); }
static inline const char *decoration_name(uint32_t kind) { return grammar_name(KindDecoration, kind); }

/* The places of an access chain's operands. `base` is 0 for any other opcode, and `element` if it has none. */
typedef struct ChainForm {
  uint8_t base, element, first_index;
} ChainForm;

static inline ChainForm chain_form(uint32_t opcode) {
  switch (opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain: return (ChainForm){3, 0, 4};
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return (ChainForm){3, 4, 5};
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR: return (ChainForm){4, 0, 5};
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR: return (ChainForm){4, 5, 6};
    default: return (ChainForm){0};
  }
}

/* ---- interface.c ---- */

/* Where a pointer comes from, through access chains and copies. */
const Inst *pointer_root(Validator *v, uint32_t id);
/* Whether an instruction only names, decorates or describes its operands. */
bool only_mentions(const Inst *user);

/* ---- Questions that one family answers for the others ---- */

/* Whether a capability lets a storage class hold numbers of 8 or 16 bits. */
bool can_store_narrow(const Validator *v, uint32_t storage, uint32_t width);
/* Whether an instruction is a variable that is this built-in. */
bool is_built_in(const Validator *v, const Inst *variable, uint32_t built_in);
/* For messages: a use of a variable that an entry point of one of these models reaches, or else the variable. */
COLD const Inst *use_by_models(const Validator *v, const Global *global, uint32_t models);

/* ---- Rules on one instruction ---- */

void check_variable(Validator *v, const Inst *inst);

void check_load(Validator *v, const Inst *inst);
void check_store(Validator *v, const Inst *inst);
void check_copy_memory(Validator *v, const Inst *inst);
void check_other_access(Validator *v, const Inst *inst, uint32_t pointer_word, bool writes);
void check_buffer_pointer(Validator *v, const Inst *inst);
void check_access_chain(Validator *v, const Inst *inst);
void check_raw_access_chain(Validator *v, const Inst *inst);
void check_array_length(Validator *v, const Inst *inst);
void check_pointer_comparison(Validator *v, const Inst *inst);
void check_logical_result(Validator *v, const Inst *inst);
void check_logical_operands(Validator *v, const Inst *inst);
void check_annotation(Validator *v, const Inst *inst);
/* Fails unless the module's capabilities allow a variable pointer of this logical type. */
void require_pointer_capability(Validator *v, const Shape *pointer);
/* Fails if the type of a variable has the decorations of an explicit layout. */
void forbid_layout(Validator *v, const Inst *variable, const Shape *type);
/* Notes that `via` needs a type to be explicitly laid out in a storage class. */
void require_layout(Validator *v, const Shape *type, uint32_t storage, const Inst *via);

/* ---- Rules on the module ---- */

void check_decoration_targets(Validator *v);
void check_decorations(Validator *v);
void check_storage_uses(Validator *v);
void check_resources(Validator *v);
void check_block_layouts(Validator *v);
void check_variable_pointers(Validator *v);
void check_entry_interfaces(Validator *v);
void check_built_ins(Validator *v);

/* ---- Rules on an entry point's inputs and outputs, under Vulkan. Each variable is listed once. ---- */

/* The stages whose inputs or outputs have an element for each vertex or primitive. */
enum {
  ARRAYED_INPUTS = MODEL_TESSELLATION | MODEL_GEOMETRY,
  ARRAYED_OUTPUTS = MODEL_TESSELLATION_CONTROL | MODEL_MESH,
};

typedef struct Stage {
  const EntryPoint *entry;
  const Global *const *variables;
  uint32_t count;
} Stage;

/* A variable's type, less the outer array that has an element for each vertex or primitive. */
const Shape *stage_type(const Validator *v, const Stage *stage, const Global *variable);
void check_locations(Validator *v, const Stage *stage);

void check_stage_built_ins(Validator *v, const Stage *stage);
void check_stage_offsets(Validator *v, const Stage *stage, const Global *global); /* under any target */
void check_transform_feedback(Validator *v, const Stage *stage);
/* This one takes the whole interface. */
void check_tile_images(Validator *v, const Stage *stage);

#endif
