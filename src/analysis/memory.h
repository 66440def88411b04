/* Where pointers lead, and what may happen to the memory there. */
#ifndef SPRY_ANALYSIS_MEMORY_H
#define SPRY_ANALYSIS_MEMORY_H

#include "ir/marks.h"
#include "ir/types.h"

/* The two whose indexes simply walk down the base's type. */
static inline bool op_is_access_chain(uint32_t op) { return op == OpAccessChain || op == OpInBoundsAccessChain; }

/* An access chain or a copy: a pointer into the memory that its first arg points to. */
static inline bool op_extends_pointer(uint32_t op) { return op_is_access_chain(op) || op == OpCopyObject; }
/* What the pointer is derived from by those: a variable, or a pointer of unknown origin. */
static inline Ref pointer_root(const Ir *ir, Ref pointer) {
  while (op_extends_pointer(ir_op(ir, pointer))) pointer = chain_base(ir, pointer);
  return pointer;
}

/* The same for a pass that asks at every access, which long chains would make quadratic. The table is for this alone.
 */
Ref remembered_root(const Ir *ir, Marks roots, Ref pointer);
/* Whether constant indexes alone lead from a variable to the pointer. */
bool has_constant_place(const Ir *ir, Ref pointer);
/* The same, and each of them is known to be in bounds. */
bool has_fixed_place(const Ir *ir, Ref pointer);
/* Whether a load may run where it did not. A descriptor that is not used need not be valid, so this holds only of
 * memory that is always there. */
bool is_always_readable(const Ir *ir, Ref pointer);
static inline bool is_local_variable(const Ir *ir, Ref ref) {
  return ir_op(ir, ref) == OpVariable && ir_parent(ir, ref);
}

bool pointer_is_volatile(const Ir *ir, Ref pointer);
/* For an OpLoad or OpStore, by its operands or by any decoration on the way to its memory. */
bool access_is_volatile(const Ir *ir, Ref access);
/* Whether an OpLoad or OpStore may be merged with others, or left out, as far as other invocations are concerned. */
bool access_is_plain(const Ir *ir, Ref access);

/* Whether this root's memory has the same contents throughout an invocation. */
bool root_is_read_only(const Ir *ir, Ref root);

/* Whether it is a plain load of such memory, which gives the same wherever it runs. */
static inline bool loads_read_only(const Ir *ir, Ref inst) {
  return ir_op(ir, inst) == OpLoad && root_is_read_only(ir, pointer_root(ir, load_pointer(ir, inst))) &&
         access_is_plain(ir, inst);
}

/* Roots of different classes never overlap, unless one is ALIAS_ANY. A variable that nothing else can alias is its own
 * class. The constants are Refs that no variable has. */
enum { ALIAS_ANY = 0, ALIAS_BUFFERS = IR_MAX_NODES, ALIAS_SHARED_BLOCKS };
Ref alias_class(const Ir *ir, Ref root);

/* Whether it is a storage class in which the host binds images and samplers, which no shader can replace. */
static inline bool holds_bound_handles(uint32_t storage_class) {
  return storage_class == StorageClassUniformConstant || storage_class == StorageClassTileAttachmentQCOM ||
         storage_class == StorageClassTileImageEXT;
}

/* How many indexes lead from the pointer to one of an array of buffers, two of which may be bound to the same memory.
 * 0 if it points to no such array. */
uint32_t descriptor_dimensions(const Ir *ir, Ref pointer);

/* The indexes by which an access chain picks a descriptor; none for any other instruction. Vulkan has only one, but
 * OpenGL and a module that is not yet legalized may nest arrays and structs of descriptors. */
Span descriptor_indexes(const Ir *ir, Ref chain);
/* Whether the instruction may reach a descriptor or a push constant by a run-time index on which, for want of
 * NonUniform, all invocations that run it together must agree. */
bool needs_uniform_index(const Ir *ir, Ref inst);
/* Outside Vulkan's memory model, shared memory is coherent without a decoration. */
static inline bool is_always_coherent(const Ir *ir, Ref pointer) {
  return ir_storage_class(ir, pointer) == StorageClassWorkgroup && ir->memory_model != MemoryModelVulkan;
}
/* Whether it reads memory that another invocation may change without a barrier between, so that a loop can wait on it.
 */
bool may_observe_others(const Ir *ir, Ref inst);

/* False only if the two are known to name separate memory. */
bool pointers_may_overlap(const Ir *ir, Ref a, Ref b);

#endif
