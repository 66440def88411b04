/* How large a workgroup can be, under any entry point of the module. */
#ifndef SPRY_ANALYSIS_WORKGROUP_H
#define SPRY_ANALYSIS_WORKGROUP_H

#include "ir/ir.h"

enum { WORKGROUP_AXES = 3 };

/* A zeroed one has not been looked up yet. */
typedef struct WorkgroupLimits {
  uint32_t sizes[WORKGROUP_AXES];
} WorkgroupLimits;

/* UINT32_MAX where specialization, linking or the host decides. The first call fills in the limits. */
uint32_t largest_workgroup_size(Ir *ir, WorkgroupLimits *limits, uint32_t axis);

#endif
