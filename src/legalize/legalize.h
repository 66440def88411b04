/* Turns what HLSL and Slang compilers emit into SPIR-V that Vulkan accepts. docs/legalization.md has the outline. */
#ifndef SPRY_LEGALIZE_LEGALIZE_H
#define SPRY_LEGALIZE_LEGALIZE_H

#include "opt/passes.h"

/* The whole recipe. */
bool legalize(Ir *ir);
/* -O and -Os. DXC gives them some modules that it has not legalized but should have, so where validation is off or
 * relaxed, and the module shows the signs, these run the recipe first. */
bool repair_and_optimize_for_speed(Ir *ir);
bool repair_and_optimize_for_size(Ir *ir);
/* Slang and glslang legalize by lists of clean-ups, which cannot settle a resource that is chosen at run time. This
 * runs the recipe if one is left. */
bool finish_legalizing(Ir *ir);

bool has_dont_inline(const Ir *ir);
/* Clears DontInline on the functions that take or return a resource, or on all. */
bool allow_inlining(Ir *ir, bool of_all);
/* Whether the function has something illegal that only inlining can settle. */
bool is_kept_illegal_by_calls(Ir *ir, Function *function);

/* Gives each derived pointer the storage class and pointee that its base implies, and converts what is loaded and
 * stored through it. */
bool fix_pointer_types(Ir *ir, Function *function);
/* Gives Function and Private variables types without an explicit layout, where Vulkan demands that. */
bool drop_private_layouts(Ir *ir);
/* Replaces an OpCopyMemory by a load of that type and a store, which it returns. The memory operands stay. */
Ref split_copy(Ir *ir, Ref copy, Ref type);
/* Gives each image the type of its descriptor. */
bool fix_image_types(Ir *ir, Function *function);
/* Both of those. */
bool fix_derived_types(Ir *ir, Function *function);
/* Makes one variable of those that a ray query is copied between. */
bool join_ray_queries(Ir *ir, Function *function);
/* Puts NonUniform on the descriptor indexes that are computed from an integer that has it. */
bool mark_derived_indexes(Ir *ir, Function *function);
/* The instruction's Offset operand, if that must be constant; else 0. */
Ref restricted_offset(const Ir *ir, Ref inst);
/* Marks for unrolling the loops that keep a texel offset from being constant. */
bool mark_loops_that_feed_offsets(Ir *ir, Function *function);

/* What an InterpolateAt instruction is given, if that is no pointer to an input; else 0. */
Ref stray_interpolant(const Ir *ir, Ref inst);
bool has_stray_interpolants(Ir *ir, Function *function);
/* Makes the operand of each InterpolateAt instruction a pointer to the input that its value came from. */
bool fix_interpolants(Ir *ir, Function *function);
/* Where such an operand points to a local copy, loads it, so that the copy can be traced to its input. */
bool load_copied_interpolants(Ir *ir, Function *function);
/* Where such a copy is an array that is indexed at run time, loads all its elements and selects. */
bool pick_indexed_interpolants(Ir *ir, Function *function);

/* Chooses between OpExtInst and OpExtInstWithForwardRefsKHR. */
bool fix_extended_opcodes(Ir *ir);
bool is_nested_descriptor_array(const Ir *ir, Ref variable);
/* Gives arrays of arrays of descriptors one dimension. */
bool flatten_descriptor_arrays(Ir *ir);
/* Leaves one begin and one end of the fragment interlock on each path, around all that were there. */
bool place_interlocks(Ir *ir);

/* From each named block and local variable to its function, in ir->scratch. */
Map find_homes_of_names(Ir *ir);
/* Removes the names of those that have since been moved to another function, or copied. */
void drop_inlined_names(Ir *ir, const Map *homes);

#endif
