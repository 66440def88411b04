/* The range of each 32-bit integer and each boolean of a function; that of a vector covers all its lanes. */
#ifndef SPRY_ANALYSIS_VALUE_RANGES_H
#define SPRY_ANALYSIS_VALUE_RANGES_H

#include "analysis/range.h"
#include "analysis/workgroup.h"

typedef struct ValueRanges ValueRanges;

/* Needs ANALYSIS_CFG of a shader's function, and lives in ir->scratch. It stays true while no edge changes, and each
 * instruction keeps its value. The limits may be shared by the functions of a module. */
ValueRanges *find_value_ranges(Ir *ir, const Function *function, WorkgroupLimits *limits);

/* What the value can be in the block, given the branches that lead there. It is full for any other kind of value, for
 * one that is newer than the analysis, and where the block cannot run. */
Range range_in_block(ValueRanges *ranges, Ref value, Ref block);

/* Whether values of this type have ranges. */
bool type_has_range(const Ir *ir, Ref type);

#endif
