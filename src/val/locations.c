/* Locations and components of a Vulkan stage's inputs and outputs. Each variable claims a range, however long, and the
 * ranges are swept in order. */
#include "base/sort.h"
#include "val/interface.h"

/* Locations are numbered apart in each combination of these, and in each geometry stream. */
enum { SPACE_OUTPUT = 1, SPACE_PATCH = 2, SPACE_SECOND_INDEX = 4, SPACE_STREAM = 8 };

typedef struct Claim {
  const Inst *variable;
  uint64_t first, end;
  uint32_t space;
  uint32_t interpolation;
  /* The components taken in the first location and, from bit 4, in the second; and so on by turns. */
  uint32_t components;
} Claim;

typedef Vec(Claim) Claims;

static uint32_t literal_of(const Validator *v, const Decorated *list, uint32_t kind) {
  const Decorated *decoration = val_find_decoration(v, list, kind);
  return decoration ? decoration->operands[0] : 0;
}

static uint32_t interpolation_of(const Validator *v, const Decorated *list) {
  const uint64_t kinds = decoration_bit(DecorationFlat) | decoration_bit(DecorationNoPerspective) |
                         decoration_bit(DecorationSample) | decoration_bit(DecorationCentroid);
  return (uint32_t)(kinds_in(list) & kinds) | list_has(v, list, DecorationPerVertexKHR);
}

/* A struct takes whole locations. */
static uint32_t components_of(const Shape *type, uint32_t first) {
  type = innermost(type);
  if (type->form == FORM_MATRIX) type = type->element;
  if (!(type->form & FORM_SCALAR_OR_VECTOR)) return 0xFF;
  uint32_t count = layout_component_count(type->width, MIN(type->count, 4)), taken = ((1u << count) - 1) << first % 4;
  return count > 4 ? taken : (taken & 0xF) * 0x11;
}

static inline void add_claim(Validator *v, Claims *claims, Claim claim, const Shape *type, const Decorated *list) {
  claim.first = literal_of(v, list, DecorationLocation);
  claim.end = claim.first + type_tally(v, type).locations;
  claim.components = components_of(type, literal_of(v, list, DecorationComponent));
  claim.interpolation |= interpolation_of(v, list);
  if (list_has(v, list, DecorationPatch)) claim.space |= SPACE_PATCH;
  vec_push(v->arena, *claims, claim);
}

static void claim_variable(Validator *v, const Stage *stage, const Global *global, Claims *claims) {
  const Inst *inst = global->inst;
  const Decorated *list = val_decorations(v, inst->id);
  const Shape *type = stage_type(v, stage, global), *inner = innermost(type);
  bool output = global->storage == StorageClassOutput;
  if (list_has(v, list, DecorationBuiltIn) || has_member_with(inner, DecorationBuiltIn) || !type->id) return;
  val_check_at(v, inst, !(type_traits(type) & TRAIT_NO_LOCATION), NULL,
               "an input or output must be made of numbers, and %s is not", val_name(v, type->id));
  val_check_at(v, inst, !list_has(v, list, DecorationIndex) || stage->entry->model == MODEL_FRAGMENT, NULL,
               "Index is for a fragment shader's outputs");
  val_check_at(v, inst,
               !list_has(v, list, DecorationComponent) || type->element == inner || !(type->form & FORM_ANY_ARRAY),
               output ? STANDALONE("Execution-10585") : STANDALONE("Execution-10584"),
               "Component can decorate an array of arrays only where the outer one is of vertices or primitives");
  Claim claim = {.variable = inst, .space = output ? SPACE_OUTPUT : 0, .interpolation = interpolation_of(v, list)};
  if (list_has(v, list, DecorationPatch) || has_member_with(inner, DecorationPatch)) claim.space |= SPACE_PATCH;
  if (literal_of(v, list, DecorationIndex)) claim.space |= SPACE_SECOND_INDEX;
  claim.space |= literal_of(v, list, DecorationStream) * SPACE_STREAM;
  if (list_has(v, list, DecorationLocation)) {
    val_check_at(v, inst, !has_member_with(type, DecorationLocation), STANDALONE("Location-04918"),
                 "%s has a Location, so its members cannot", val_name(v, inst->id));
    add_claim(v, claims, claim, type, list);
    return;
  }
  val_check_at(v, inst, is_decorated(v, type->id, DecorationBlock),
               type->form == FORM_STRUCT ? STANDALONE("Location-04917") : STANDALONE("Location-04916"),
               "the %s %s needs a Location", output ? "output" : "input", val_name(v, inst->id));
  for (uint32_t i = 0; is_block(type) && i < type->count; i++) {
    const Decorated *member_list = val_member_decorations(v, type, i);
    const Shape *member = val_member(v, type, i);
    val_check_at(v, inst, list_has(v, member_list, DecorationLocation), STANDALONE("Location-04919"),
                 "%s has no Location, so each member needs one, and member %u has none", val_name(v, inst->id), i);
    val_check_at(v, inst, !has_member_with(innermost(member), DecorationLocation), STANDALONE("Location-04918"),
                 "only a block's own members can have a Location, not those of member %u", i);
    if (list_has(v, member_list, DecorationLocation)) add_claim(v, claims, claim, member, member_list);
  }
}

static bool claim_before(const void *context, const void *first, const void *second) {
  (void)context;
  const Claim *a = first, *b = second;
  return a->space != b->space ? a->space < b->space : a->first < b->first;
}

static void sweep(Validator *v, const Stage *stage, const Claims *claims) {
  /* The last claim on each component of the even locations, then of the odd ones; and the one that ends last. */
  const Claim *holders[8] = {0}, *furthest = NULL;
  vec_each (const Claim, claim, *claims) {
    bool output = claim->space & SPACE_OUTPUT;
    bool shares = furthest && furthest->space == claim->space && furthest->end > claim->first;
    uint32_t components = claim->components & (uint32_t)low_bits(4 * (uint32_t)MIN(claim->end - claim->first, 8));
    for (; components; components &= components - 1) {
      uint32_t bit = trailing_zeros(components);
      uint64_t location = claim->first + bit / 4;
      const Claim **holder = &holders[location % 2 * 4 + bit % 4];
      val_check_at(
          v, claim->variable, !shares || !*holder || (*holder)->space != claim->space || (*holder)->end <= location,
          output ? STANDALONE("OpEntryPoint-08722") : STANDALONE("OpEntryPoint-08721"),
          "%s and %s both take component %u of %s location %llu", val_name(v, (*holder)->variable->id),
          val_name(v, claim->variable->id), bit % 4, output ? "output" : "input", (unsigned long long)location);
      *holder = claim;
    }
    if (shares && !output && stage->entry->model == MODEL_FRAGMENT)
      val_check_at(v, claim->variable, furthest->interpolation == claim->interpolation, STANDALONE("Input-10604"),
                   "%s and %s share location %llu, so they must be interpolated alike",
                   val_name(v, furthest->variable->id), val_name(v, claim->variable->id),
                   (unsigned long long)claim->first);
    if (!shares || claim->end > furthest->end) furthest = claim;
  }
}

void check_locations(Validator *v, const Stage *stage) {
  if (!(stage->entry->model & (MODEL_VERTEX | MODEL_TESSELLATION | MODEL_GEOMETRY | MODEL_FRAGMENT | MODEL_MESH_EXT)))
    return;
  Claims claims = {0};
  val_start_vec(v, claims, stage->count);
  /* More claims than words means that some block is there twice, which the sweep will find. */
  for (uint32_t i = 0; i < stage->count && claims.count <= v->index.word_count; i++)
    claim_variable(v, stage, stage->variables[i], &claims);
  if (claims.count < 2) return;
  sort_stable(&v->job->scratch, claims.items, claims.count, sizeof(Claim), claim_before, NULL);
  sweep(v, stage, &claims);
}

void check_tile_images(Validator *v, const Stage *stage) {
  Claims claims = {0};
  for (uint32_t i = 0; i < stage->count; i++) {
    const Inst *inst = stage->variables[i]->inst;
    const Decorated *list = val_decorations(v, inst->id);
    if (inst->words[3] != StorageClassTileImageEXT) continue;
    val_check_at(v, inst, list_has(v, list, DecorationLocation), STANDALONE("TileImageEXT-08723"),
                 "the tile image %s needs a Location", val_name(v, inst->id));
    if (!list_has(v, list, DecorationLocation)) continue;
    uint64_t first = literal_of(v, list, DecorationLocation);
    vec_push(v->arena, claims, (Claim){inst, first, first + MAX(variable_type(v, inst)->count, 1)});
  }
  sort_stable(&v->job->scratch, claims.items, claims.count, sizeof(Claim), claim_before, NULL);
  for (uint32_t i = 1; i < claims.count; i++) {
    const Claim *before = &claims.items[i - 1], *claim = &claims.items[i];
    val_check_at(v, claim->variable, before->end <= claim->first, STANDALONE("TileImageEXT-08723"),
                 "the tile images %s and %s both take location %llu", val_name(v, before->variable->id),
                 val_name(v, claim->variable->id), (unsigned long long)claim->first);
  }
}
