/* Strips all but some of the debug information, and marks a module so that its stripped form leads back to it. */
#include "ir/module.h"
#include "ir/operations.h"
#include "reflect/stats.h"
#include "transform/edits/edits.h"
#include "transform/module/module.h"

/* ---- Build identifiers ---- */

static const char build_id_prefix[] = "build-id ";

typedef struct BuildId {
  const char *text; /* NULL if there is none */
  bool is_debug_instruction;
} BuildId;

static BuildId find_build_id(const Ir *ir) {
  ir_each (ir, global, ir->globals) {
    if (ir_set_of(ir, global) == SET_SHADER_DEBUG && ir_is_debug(ir, global, ShaderDebugBuildIdentifier) &&
        ir_op(ir, ir_arg(ir, global, EXTENDED_OPERANDS)) == OpString)
      return (BuildId){ir_string(ir, ir_arg(ir, global, EXTENDED_OPERANDS), 0), true};
    if (ir_op(ir, global) == OpSourceExtension &&
        !strncmp(ir_string(ir, global, 0), build_id_prefix, strlen(build_id_prefix)))
      return (BuildId){ir_string(ir, global, 0) + strlen(build_id_prefix), false};
  }
  return (BuildId){0};
}

/* The standard instruction needs an extension of the device, so only a module that needed it before gets that form. */
static void put_build_id(Ir *ir, BuildId id) {
  if (!id.is_debug_instruction) {
    ir_add_global(ir, OpSourceExtension, 0, NONE,
                  ir_string_words(ir, arena_printf(ir->scratch, "%s%s", build_id_prefix, id.text)));
    return;
  }
  if (ir->version < 0x10600) ir_add_extension(ir, "SPV_KHR_non_semantic_info");
  Ref import = ir_import(ir, "NonSemantic.Shader.DebugInfo.100");
  Ref string = ir_add_global(ir, OpString, 0, NONE, ir_string_words(ir, id.text)), flags = ir_uint(ir, 0);
  ir_add_global(ir, OpExtInst, ir_void_type(ir), LIST(import, string, flags), LIST(ShaderDebugBuildIdentifier));
}

bool add_build_id(Ir *ir) {
  if (find_build_id(ir).text) return false;
  Arena *arena = job_new_arena(ir->job);
  Words words = ir_write(ir, arena);
  uint8_t hash[16];
  hash_every_word(words.items, words.count, hash);
  arena_clear(arena);
  Text text = {.arena = ir->scratch};
  for (size_t i = 0; i < sizeof hash; i++) text_printf(&text, "%02x", hash[i]);
  Ref import = ir->imports[SET_SHADER_DEBUG];
  put_build_id(ir, (BuildId){text_string(&text), import && !ir_is_dead(ir, import)});
  return true;
}

/* ---- Names ---- */

typedef struct SparedName {
  Ref target, copy;
} SparedName;

typedef Vec(SparedName) SparedNames;

static void spare_names_of(Ir *ir, SparedNames *spared, Ref target) {
  ir_each_attribute (ir, attribute, target) {
    if (ir_attribute_decoration(ir, attribute) != NO_DECORATION) continue;
    Ref copy = ir_make(ir, ir_op(ir, attribute), 0, NONE, ir_literals(ir, attribute));
    vec_push(ir->scratch, *spared, (SparedName){target, copy});
  }
}

static bool is_seen_from_outside(const Ir *ir, Ref global) {
  if (!op_has(ir_op(ir, global), OP_DECLARES)) return ir_has_decoration(ir, global, DecorationSpecId);
  return ir_storage_class(ir, global) != StorageClassPrivate && ir_storage_class(ir, global) != StorageClassWorkgroup;
}

/* Those that reflection shows: with the types of the variables, and what their pointers lead to. */
static void spare_interface_names(Ir *ir, SparedNames *spared) {
  Marks seen = ir_new_marks(ir);
  Words pending = {0};
  ir_each (ir, global, ir->globals)
    if (is_seen_from_outside(ir, global)) vec_push(ir->scratch, pending, global);
  while (pending.count) {
    Ref ref = vec_pop(pending);
    if (add_mark(seen, ref, 1)) continue;
    spare_names_of(ir, spared, ref);
    if (ir_type(ir, ref)) vec_push(ir->scratch, pending, ir_type(ir, ref));
    for (uint32_t i = 0; i < ir_arg_count(ir, ref); i++)
      if (ir_has_flag(ir, ir_arg(ir, ref, i), NODE_TYPE)) vec_push(ir->scratch, pending, ir_arg(ir, ref, i));
  }
}

/* ---- Lines ---- */

/* An OpLine for each place that has a line in any form, by the place's number. Its file is not in the module yet. */
static Ref *spare_lines(Ir *ir, Words *files) {
  Ref *lines = arena_zeroed_array(ir->scratch, Ref, ir->places.count);
  Map file_at = {0};
  for (Ref ref = 1, end = ir->node_count; ref < end; ref++) {
    const char *name;
    uint32_t line, place = ir_node(ir, ref)->place;
    if (ir_op(ir, ref) == OpExtInstImport || ir_is_dead(ir, ref) || !place || lines[place] ||
        !ir_source_position(ir, ref, &name, &line))
      continue;
    uint64_t key = hash_bytes(name, strlen(name));
    while (map_get(&file_at, key) && strcmp(ir_string(ir, map_get(&file_at, key), 0), name) != 0) key++;
    if (!map_get(&file_at, key)) {
      Ref file = ir_make(ir, OpString, 0, NONE, ir_string_words(ir, name));
      map_put(ir->scratch, &file_at, key, file);
      vec_push(ir->scratch, *files, file);
    }
    lines[place] = ir_make(ir, OpLine, 0, LIST(map_get(&file_at, key)), LIST(line, 0));
  }
  return lines;
}

enum { SPARE_INTERFACE, SPARE_NAMES, SPARE_LINES, SPARE_BUILD_ID, SPARE_COUNT };

static void read_spared_parts(Ir *ir, const char *list, bool *spares) {
  static const char *const names[SPARE_COUNT] = {"interface", "names", "lines", "build-id"};
  for (const char *item; (item = take_list_item(ir, &list));) {
    uint32_t part = 0;
    while (part < SPARE_COUNT && strcmp(item, names[part]) != 0) part++;
    if (part == SPARE_COUNT)
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--strip-debug-except takes interface, names, lines or build-id, not '%s'",
               item);
    spares[part] = true;
  }
}

/* What is spared is copied first, and put back after all has been stripped. */
void strip_debug_except(Ir *ir, const char *value) {
  bool spares[SPARE_COUNT] = {0};
  read_spared_parts(ir, value, spares);
  SparedNames names = {0};
  for (Ref ref = 1, end = ir->node_count; spares[SPARE_NAMES] && ref < end; ref++)
    if (!ir_is_dead(ir, ref)) spare_names_of(ir, &names, ref);
  if (spares[SPARE_INTERFACE] && !spares[SPARE_NAMES]) spare_interface_names(ir, &names);
  Words files = {0};
  const Ref *lines = spares[SPARE_LINES] ? spare_lines(ir, &files) : NULL;
  BuildId id = spares[SPARE_BUILD_ID] ? find_build_id(ir) : (BuildId){0};

  strip_debug(ir);

  vec_each (SparedName, name, names)
    if (!ir_is_dead(ir, name->target)) ir_attach(ir, name->target, name->copy);
  words_append(ir->arena, &ir->globals, files.items, files.count);
  for (uint32_t place = 0; lines && place < ir->places.count; place++) ir->places.items[place].line = lines[place];
  if (id.text) put_build_id(ir, id);
}
