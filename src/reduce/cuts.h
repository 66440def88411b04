/* The ways to make a module smaller. */
#ifndef SPRY_REDUCE_CUTS_H
#define SPRY_REDUCE_CUTS_H

#include "binary/index.h"
#include "opt/passes.h"

/* The module that is being cut. Lists are in ir->scratch. */
typedef struct Cutter {
  Ir *ir;
  Words functions; /* those that may change */
  bool *is_used;   /* for each node; being named, decorated or listed by an entry point is no use */
  Words sites;
} Cutter;

/* One way, which can be applied at any of its sites. A pass has one site: the module. */
typedef struct Cut {
  void (*find)(Cutter *cutter);
  void (*apply)(Cutter *cutter, uint32_t site);
  ModulePass *pass;
  bool is_local; /* it stays inside functions */
  bool is_sure;  /* a valid module stays valid, unless Spry has a bug */
} Cut;

/* Coarse ones come first. NULL past the end. */
const Cut *cut_at(uint64_t number);

#endif
