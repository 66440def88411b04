#include "base/options.h"

const SpryOptions default_options = {
    .values =
        {
            [SPRY_OPTION_MAX_STRUCT_MEMBERS] = 16383,
            [SPRY_OPTION_MAX_STRUCT_DEPTH] = 255,
            [SPRY_OPTION_MAX_LOCAL_VARIABLES] = 524287,
            [SPRY_OPTION_MAX_GLOBAL_VARIABLES] = 65535,
            [SPRY_OPTION_MAX_SWITCH_BRANCHES] = 16383,
            [SPRY_OPTION_MAX_FUNCTION_ARGUMENTS] = 255,
            [SPRY_OPTION_MAX_NESTING_DEPTH] = 1023,
            [SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES] = 255,
            [SPRY_OPTION_MAX_ID_BOUND] = 0x3FFFFF,
            [SPRY_OPTION_MAX_ERRORS] = 20,
            [SPRY_OPTION_DIFF_CONTEXT] = UINT32_MAX,
        },
};
