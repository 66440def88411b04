/* The scan, and the rules on a module's structure. */
#ifndef SPRY_VAL_CORE_H
#define SPRY_VAL_CORE_H

#include "val/validator.h"

/* report.c */
bool val_is_full(const Validator *v);

/* scan.c */
void val_scan(Validator *v);

/* facts.c */
void val_gather_decorations(Validator *v, const Inst *first, const Inst *end);
Shape *val_declare_type(Validator *v, const Inst *inst);
void val_declare_forward_pointer(Validator *v, const Inst *inst);

/* reach.c */
void val_link_entry_points(Validator *v);

#endif
