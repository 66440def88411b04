/* Matches imports with exports (section 2.13 of the specification, and SPV_KHR_linkonce_odr). */
#include "link/linker.h"
#include "transform/variables.h"

typedef struct Symbol {
  const char *name;
  Ref ref;
  uint32_t linkage;
  uint32_t first; /* the number of the first symbol of this name */
  uint32_t best;  /* in that first one: the number of the symbol that stands for them all */
} Symbol;

typedef struct Resolver {
  Linker *linker;
  Ir *ir;
  Vec(Symbol) symbols;
  Map first_of_name;
  bool needs_casts;
} Resolver;

static int strength(const Symbol *symbol) {
  return symbol->linkage == LinkageTypeExport ? 2 : symbol->linkage != LinkageTypeImport;
}

static void add_symbol(Resolver *resolver, Ref ref) {
  Ir *ir = resolver->ir;
  Ref decoration = ir_find_decoration(ir, ref, NO_MEMBER, DecorationLinkageAttributes);
  if (!decoration) return;
  uint32_t number = resolver->symbols.count;
  Symbol symbol = {ir_string(ir, decoration, 1), ref, ir_literal(ir, decoration, ir_literals(ir, decoration).count - 1),
                   number, number};
  uint64_t key = hash_bytes(symbol.name, strlen(symbol.name));
  uint32_t found;
  while ((found = map_get(&resolver->first_of_name, key)) &&
         strcmp(resolver->symbols.items[found - 1].name, symbol.name) != 0)
    key++;
  if (found) {
    symbol.first = found - 1;
    uint32_t *best = &resolver->symbols.items[symbol.first].best;
    if (strength(&symbol) > strength(&resolver->symbols.items[*best])) *best = number;
  } else {
    map_put(ir->scratch, &resolver->first_of_name, key, number + 1);
  }
  vec_push(ir->scratch, resolver->symbols, symbol);
}

static bool can_cast(const Ir *ir, Ref from, Ref to) {
  return ir_is_pointer_type(ir, from) && ir_is_pointer_type(ir, to) &&
         pointer_type_storage_class(ir, from) == pointer_type_storage_class(ir, to);
}

/* NULL if `model` can stand for `ref`; else how they differ. */
static const char *find_mismatch(Resolver *resolver, Ref ref, Ref model, const char **hint) {
  Ir *ir = resolver->ir;
  bool is_function = ir_op(ir, ref) == OpFunction;
  if (is_function != (ir_op(ir, model) == OpFunction)) return "one is a function and the other a variable";
  if (!is_function) {
    if (ir_storage_class(ir, ref) != ir_storage_class(ir, model)) return "the storage classes differ";
    Ref held = held_type(ir, ref), defined = held_type(ir, model);
    bool holds_other_data = held && defined && held != defined;
    return ir_type(ir, ref) != ir_type(ir, model) || holds_other_data ? "the types differ" : NULL;
  }
  Ref declared = ir_function(ir, ref)->signature, defined = ir_function(ir, model)->signature;
  if (signature_result(ir, declared) != signature_result(ir, defined)) return "the return types differ";
  Span given = signature_parameters(ir, declared), wanted = signature_parameters(ir, defined);
  if (given.count != wanted.count) return "the numbers of parameters differ";
  for (uint32_t i = 0; i < given.count; i++) {
    if (given.items[i] == wanted.items[i]) continue;
    if (can_cast(ir, given.items[i], wanted.items[i])) {
      resolver->needs_casts = job_option(ir->job, SPRY_OPTION_LINK_ALLOW_POINTER_MISMATCH);
      if (resolver->needs_casts) continue;
      *hint = "--allow-pointer-mismatch casts such pointers";
    }
    return arena_printf(ir->scratch, "the types of parameter %u differ", i + 1);
  }
  return NULL;
}

static void resolve(Resolver *resolver, const Symbol *symbol) {
  Linker *linker = resolver->linker;
  Ir *ir = resolver->ir;
  const Symbol *best = &resolver->symbols.items[resolver->symbols.items[symbol->first].best];
  /* Compilers of kernels declare built-ins as imports, which the driver provides. */
  bool is_built_in = !strength(best) && ir_has_decoration(ir, symbol->ref, DecorationBuiltIn);
  if (symbol == best) {
    if (!strength(symbol) && !is_built_in && !job_option(ir->job, SPRY_OPTION_LINK_ALLOW_PARTIAL))
      linker_error(linker, "add the module that defines it, or use --allow-partial-linkage",
                   "'%s' is imported by %s, but no module exports it", symbol->name,
                   linker_origin(linker, symbol->ref));
    return;
  }
  const char *hint = NULL, *mismatch = find_mismatch(resolver, symbol->ref, best->ref, &hint);
  if (symbol->linkage == LinkageTypeExport) {
    linker_error(linker, NULL, "'%s' is exported by both %s and %s", symbol->name, linker_origin(linker, best->ref),
                 linker_origin(linker, symbol->ref));
  } else if (!mismatch) {
    ir_replace(ir, symbol->ref, best->ref);
    *(ir_op(ir, best->ref) == OpFunction ? &linker->joined_functions : &linker->joined_variables) = true;
  } else if (!is_built_in) {
    linker_error(linker, hint, "'%s' in %s does not match its %s in %s: %s", symbol->name,
                 linker_origin(linker, symbol->ref), strength(best) ? "definition" : "declaration",
                 linker_origin(linker, best->ref), mismatch);
  }
}

static void cast_arguments(Ir *ir, Ref call) {
  Ref callee = call_callee(ir, call);
  if (ir_op(ir, callee) != OpFunction) return;
  Span parameters = signature_parameters(ir, ir_function(ir, callee)->signature);
  for (uint32_t i = 0; i < parameters.count; i++) {
    Ref argument = ir_arg(ir, call, CALL_ARGUMENTS + i), wanted = parameters.items[i];
    if (ir_type(ir, argument) == wanted || !can_cast(ir, ir_type(ir, argument), wanted)) continue;
    Cursor cursor = ir_before(ir, call);
    ir_set_arg(ir, call, CALL_ARGUMENTS + i, ir_emit(&cursor, OpBitcast, wanted, LIST(argument), NONE));
  }
}

static void cast_all_arguments(Ir *ir) {
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (ir_op(ir, inst) == OpFunctionCall) cast_arguments(ir, inst);
}

static void drop_exports(Resolver *resolver) {
  Ir *ir = resolver->ir;
  bool needs_linkage = !ir->entry_points.count;
  vec_each (Symbol, symbol, resolver->symbols) {
    if (ir_is_dead(ir, symbol->ref)) continue;
    if (strength(symbol)) ir_undecorate(ir, symbol->ref, DecorationLinkageAttributes);
    needs_linkage |= !strength(symbol);
  }
  ir_remove_extension(ir, "SPV_KHR_linkonce_odr");
  uint32_t kept = 0;
  vec_each (uint32_t, capability, ir->capabilities)
    if (*capability != CapabilityLinkage || needs_linkage) ir->capabilities.items[kept++] = *capability;
  ir->capabilities.count = kept;
}

void resolve_symbols(Linker *linker) {
  Ir *ir = linker->ir;
  Resolver resolver = {linker, ir};
  ir_each (ir, global, ir->globals)
    if (ir_is(ir, global, OP_DECLARES)) add_symbol(&resolver, global);
  ir_each (ir, function, ir->functions) add_symbol(&resolver, function);
  vec_each (Symbol, symbol, resolver.symbols) resolve(&resolver, symbol);
  if (linker->error_count) return;
  if (resolver.needs_casts) cast_all_arguments(ir);
  if (!job_option(ir->job, SPRY_OPTION_LINK_CREATE_LIBRARY)) drop_exports(&resolver);
}
