/* Passes that change how a shader meets its descriptors and its neighbouring stages. One that cannot do its job fails
 * with SPRY_ERROR_REFUSED. docs/passes.md describes each. */
#ifndef SPRY_TRANSFORM_RESOURCES_H
#define SPRY_TRANSFORM_RESOURCES_H

#include "transform/buffers/buffers.h"
#include "transform/descriptors/descriptors.h"
#include "transform/interface/interface.h"

#endif
