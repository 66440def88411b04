/* Slang, clspv and the Vulkan CTS look for this header under the root of the source folder. */
#include "../../compat/include/spirv-tools/libspirv.hpp"
