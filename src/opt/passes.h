/* The optimizer's passes. Unless it says otherwise, a pass on a function expects it tidy (see tidy_cfg), leaves it
 * tidy, and returns whether it changed anything. It starts with ANALYSIS_CFG at hand, and says what it keeps.
 * A pass on the module keeps ANALYSIS_CFG alone. */
#ifndef SPRY_OPT_PASSES_H
#define SPRY_OPT_PASSES_H

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/debug.h"
#include "ir/edit.h"
#include "ir/inherit.h"
#include "ir/types.h"

typedef bool ModulePass(Ir *ir);
typedef bool FunctionPass(Ir *ir, Function *function);

/* These run a pass, free what it took from ir->scratch, and let the pipeline check the result under this name. The
 * second analyzes each function before it hands it over. */
bool run_pass(Ir *ir, const char *name, ModulePass *pass);
bool run_on_functions(Ir *ir, const char *name, FunctionPass *pass);
/* The end of run_pass, for a pass that takes more than the module. */
void end_pass(Ir *ir, Scratch scratch, const char *name);
/* One function, unchecked: for a pass that is built from others. */
bool run_on(Ir *ir, Function *function, FunctionPass *pass);

/* ---- Control flow ---- */

/* Takes a function whose branches were redirected or resolved at will. Drops unreachable blocks, apart from the empty
 * merge blocks and continue targets that headers need; drops phi entries whose edge is gone; and dissolves constructs
 * that no longer choose or repeat. A selection's header may come in ending in OpBranch. */
bool tidy_cfg(Ir *ir, Function *function);
/* Merges blocks, and bypasses empty ones. */
bool join_blocks(Ir *ir, Function *function);
/* Turns small two-way branches, and those marked Flatten, into selects. */
bool make_selects(Ir *ir, Function *function);
/* Leaves one return, in a block outside every construct. Values travel through new local variables. It does nothing
 * where can_merge_returns says no; the options show whether the module is still to be legalized. */
bool merge_returns(Ir *ir, Function *function);
/* Whether every value that would have to travel can. */
bool can_merge_returns(Ir *ir, Function *function, bool will_be_legalized);
/* merge_returns, whatever that says: a variable may then hold a resource. */
bool force_one_return(Ir *ir, Function *function);
/* Turns each OpUnreachable that a branch leads to into a return, of an undefined value if need be. */
bool return_from_dead_ends(Ir *ir, Function *function);
/* Whether it can, and leave returns that can be merged. */
bool can_return_from_dead_ends(Ir *ir, Function *function, bool will_be_legalized);
/* Takes a function in which new edges have left uses undominated, and routes those values through new local variables,
 * or repeats their definitions. */
bool repair_dominance(Ir *ir, Function *function);
/* Whether it could do so for this value. */
bool can_repair_uses_of(const Ir *ir, Ref value);

/* ---- Calls ---- */

typedef enum InlinePolicy {
  INLINE_ALL,         /* all but DontInline */
  INLINE_FOR_SPEED,   /* the same within a budget, with callees cleaned up first */
  INLINE_FOR_SIZE,    /* where it pays */
  INLINE_OPAQUE,      /* only calls that pass or return opaque types */
  INLINE_TO_LEGALIZE, /* with no budget, and also what can then not be expressed without a variable of opaque type */
} InlinePolicy;

bool inline_calls(Ir *ir, InlinePolicy policy);
/* Moves each kill that a continue construct leads to into a function of its own, so that its callers can be inlined. */
bool wrap_kills(Ir *ir);

/* ---- Memory ---- */

/* Moves a Private variable into the entry points that use it, if only entry points do. */
bool localize_privates(Ir *ir);
/* Removes the stores to Private and Workgroup variables that nothing reads. */
bool drop_unread_stores(Ir *ir);
/* Replaces struct and array variables by variables for their parts. */
bool split_aggregates(Ir *ir, Function *function);
/* Only those with at most this many direct parts; 0 sets no limit of the caller's. */
bool split_aggregates_up_to(Ir *ir, Function *function, uint32_t limit);
/* Builds SSA form. A variable that would need a forbidden phi stays, with all its stores; so does one whose phis would
 * swamp the function. */
bool promote_variables(Ir *ir, Function *function);
/* Only the variables that a pass has made for values which may go through a phi, but not through a variable. */
bool promote_misplaced(Ir *ir, Function *function);
/* Reads from the original where a local variable is only ever a copy of read-only memory. */
bool forward_copies(Ir *ir, Function *function);

/* ---- Values ---- */

/* Folds, rewrites by rule, numbers values, forwards loads and resolves branches, in one walk. */
bool simplify(Ir *ir, Function *function);
/* Marks what is derived from a NonUniform index, pointer or handle, on the way to a descriptor. */
bool spread_non_uniform(Ir *ir, Function *function);
/* Removes dead instructions, stores and constructs. */
bool sweep(Ir *ir, Function *function);

/* ---- The module ---- */

/* Removes the functions that no entry point or export leads to. */
bool prune_functions(Ir *ir);
/* Removes all that is not live: functions, variables, constants, types. */
bool prune(Ir *ir);
/* The same, but functions and interfaces stay as they are. */
bool prune_variables(Ir *ir);
/* The same, for constants and types alone. */
bool prune_constants(Ir *ir);
/* prune, but Output variables that nothing uses go too. */
bool prune_with_outputs(Ir *ir);

/* ---- Recipes ---- */

/* Promotes, simplifies and unrolls until locals are gone and branches are resolved, as far as they can be. */
void reduce_to_values(Ir *ir, FunctionPass *unroll);
/* Sweeps, joins blocks and prunes. */
void clean_up(Ir *ir);
bool optimize_for_speed(Ir *ir);
bool optimize_for_size(Ir *ir);

#endif
