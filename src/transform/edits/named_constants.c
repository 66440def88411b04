/* Sets the defaults of specialization constants that are given by name or by id. */
#include "opt/specialize.h"
#include "transform/edits/edits.h"
#include "transform/variables.h"

/* Returns whether the module has such a constant. */
static bool find_spec_id(const Ir *ir, const char *wanted, uint32_t *found) {
  const char *rest = wanted;
  uint32_t number, id;
  bool by_number = take_decimal(&rest, &number) && !*rest, has_it = false;
  if (!by_number && strspn(wanted, "0123456789") == strlen(wanted))
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "%s is too large for a specialization constant's id", wanted);
  ir_each (ir, global, ir->globals) {
    if (!ir_decoration_value(ir, global, DecorationSpecId, &id)) continue;
    if (by_number ? id != number : !ir_name(ir, global) || strcmp(ir_name(ir, global), wanted) != 0) continue;
    if (has_it && id != *found)
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "the specialization constants %u and %u are both named '%s'", *found, id,
               wanted);
    has_it = true;
    *found = id;
  }
  return has_it;
}

void set_named_spec_constants(Ir *ir, const char *value) {
  Text by_id = {.arena = ir->scratch};
  for (char *item; (item = take_list_item(ir, &value));) {
    char *equals = strrchr(item, '=');
    uint32_t id = 0;
    if (!equals || equals == item)
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--set-spec-const takes NAME=VALUE or ID=VALUE, not '%s'", item);
    *equals = '\0';
    if (find_spec_id(ir, item, &id)) {
      text_printf(&by_id, "%u:%s ", id, equals + 1);
    } else {
      job_report(ir->job, SPRY_SEVERITY_WARNING, "the module has no specialization constant '%s'", item);
    }
  }
  set_default_values(ir, text_string(&by_id));
}
