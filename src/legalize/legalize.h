/* Turns what HLSL and Slang compilers emit into SPIR-V that Vulkan accepts. docs/legalization.md has the outline. */
#ifndef SPRY_LEGALIZE_LEGALIZE_H
#define SPRY_LEGALIZE_LEGALIZE_H

#include "opt/passes.h"

/* The whole recipe. */
bool legalize(Ir *ir);

/* Gives each derived pointer the storage class and pointee that its base implies, and converts what is loaded and
 * stored through it. */
bool fix_pointer_types(Ir *ir, Function *function);
/* Makes the operand of each InterpolateAt instruction a pointer to the input that its value came from. */
bool fix_interpolants(Ir *ir, Function *function);
/* Where such an operand points to a local copy, loads it, so that the copy can be traced to its input. */
bool load_copied_interpolants(Ir *ir, Function *function);
/* Chooses between OpExtInst and OpExtInstWithForwardRefsKHR. */
bool fix_extended_opcodes(Ir *ir);
/* Gives arrays of arrays of descriptors one dimension. */
bool flatten_descriptor_arrays(Ir *ir);
/* Leaves one begin and one end of the fragment interlock on each path, around all that were there. */
bool place_interlocks(Ir *ir);

#endif
