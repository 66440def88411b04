/* Turns the images at given bindings into combined image samplers, which absorb the samplers at those bindings.
 *
 * Needs: each such image loaded straight from its variable, and each such sampler used with its own image alone.
 * A load of the image becomes a load of both and an OpImage. An OpSampledImage of the two halves of one descriptor is
 * that load again, and hands it its NonUniform. */
#include "transform/descriptors/descriptors.h"
#include "transform/variables.h"

typedef struct Combiner {
  Ir *ir;
  Uses uses;
  Words extractions; /* the loads of images, which have become OpImage */
} Combiner;

static bool can_be_sampled(const Ir *ir, Ref image) {
  enum { FOR_STORAGE = 2 };
  uint32_t dim = image_type_dim(ir, image);
  return image_type_sampled(ir, image) != FOR_STORAGE && dim != DimSubpassData &&
         (dim != DimBuffer || ir->version < 0x10600);
}

static void convert_image(Combiner *combiner, Ref variable) {
  Ir *ir = combiner->ir;
  Ref image = innermost_element(ir, ir_pointee(ir, variable));
  if (!can_be_sampled(ir, image)) refuse_to(ir, "combine", variable, "this kind of image cannot have a sampler");
  if (has_linkage(ir, variable))
    refuse_to(ir, "combine", variable, "it is imported or exported; link the module first");
  /* An image of unknown use may have these, and one with a sampler may not. */
  ir_undecorate(ir, variable, DecorationNonWritable);
  ir_undecorate(ir, variable, DecorationNonReadable);
  Ref combined = ir_intern(ir, OpTypeSampledImage, 0, LIST(image), NONE);
  Words pointers = {0};
  vec_push(ir->scratch, pointers, variable);
  ir_each (ir, pointer, pointers) {
    ir_node(ir, pointer)->type = with_element(ir, ir_type(ir, pointer), combined);
    Span users = ir_users(&combiner->uses, pointer);
    for (uint32_t i = 0; i < users.count; i++) {
      Ref user = users.items[i];
      if (extends_pointer(ir, user, pointer)) {
        vec_push(ir->scratch, pointers, user);
      } else if (ir_op(ir, user) == OpLoad && ir_type(ir, user) == image && ir_is_in_block(ir, user)) {
        Cursor cursor = ir_before(ir, user);
        Ref load = ir_clone(ir, user);
        ir_node(ir, load)->type = combined;
        ir_insert(&cursor, load);
        ir_rewrite(ir, user, OpImage, LIST(load), NONE);
        vec_push(ir->scratch, combiner->extractions, user);
      } else if (!set_is_non_semantic(ir_set_of(ir, user))) {
        refuse_to(ir, "combine", variable, "it is used other than to load one image; inline its functions first");
      }
    }
  }
}

static bool same_descriptor(const Ir *ir, Ref a, Ref b) {
  for (;; a = chain_base(ir, a), b = chain_base(ir, b)) {
    a = behind_copies(ir, a);
    b = behind_copies(ir, b);
    if (!op_is_access_chain(ir_op(ir, a)) || !op_is_access_chain(ir_op(ir, b))) break;
    if (!span_equal(chain_indexes(ir, a), chain_indexes(ir, b))) return false;
  }
  DescriptorSlot left, right;
  return read_descriptor_slot(ir, a, &left) && read_descriptor_slot(ir, b, &right) && left.set == right.set &&
         left.binding == right.binding;
}

/* The load of a combined sampler that can stand for this user of a sampler; 0 if there is none. */
static Ref combined_load(const Ir *ir, Ref user) {
  Ref image = behind_copies(ir, sampled_image(ir, user)), sampler = behind_copies(ir, sampled_sampler(ir, user));
  Ref load = unary_operand(ir, image);
  bool fits = ir_op(ir, user) == OpSampledImage && ir_op(ir, image) == OpImage && ir_op(ir, load) == OpLoad &&
              ir_op(ir, sampler) == OpLoad && ir_type(ir, load) == ir_type(ir, user);
  return fits && same_descriptor(ir, load_pointer(ir, load), load_pointer(ir, sampler)) ? load : 0;
}

static void absorb_sampler(Combiner *combiner, Ref variable) {
  Ir *ir = combiner->ir;
  if (has_linkage(ir, variable))
    refuse_to(ir, "combine", variable, "it is imported or exported; link the module first");
  Words derived = {0};
  vec_push(ir->scratch, derived, variable);
  ir_each (ir, source, derived) {
    Span users = ir_users(&combiner->uses, source);
    for (uint32_t i = 0; i < users.count; i++) {
      Ref user = users.items[i];
      if (extends_pointer(ir, user, source) || ir_op(ir, user) == OpLoad) {
        vec_push(ir->scratch, derived, user);
        continue;
      }
      Ref load = combined_load(ir, user);
      if (!load) refuse_to(ir, "combine", variable, "it is used other than with the image at its own binding");
      inherit(ir, load, source, KIN_DERIVED);
      ir_replace(ir, user, load);
      Ref combined = pointer_root(ir, load_pointer(ir, load));
      if (ir_has_decoration(ir, variable, DecorationBlockMatchSamplerQCOM) &&
          !ir_has_decoration(ir, combined, DecorationBlockMatchSamplerQCOM))
        ir_decorate(ir, combined, DecorationBlockMatchSamplerQCOM, NONE);
    }
  }
  vec_each (Ref, each, derived) ir_remove(ir, *each);
}

static void remove_if_unused(const Combiner *combiner, Ref inst) {
  Span users = ir_users(&combiner->uses, inst);
  for (uint32_t i = 0; i < users.count; i++)
    if (!ir_is_dead(combiner->ir, users.items[i])) return;
  ir_remove(combiner->ir, inst);
}

enum { LISTED = 1, HAS_IMAGE };

static Map read_slots(Ir *ir, const char *value) {
  Map slots = {0};
  const char *rest = value;
  uint32_t set, binding;
  do {
    take_blanks(&rest);
    if (!take_decimal_pair(&rest, &set, &binding))
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--convert-to-sampled-image takes \"SET:BINDING ...\", not '%s'", value);
    map_put(ir->scratch, &slots, map_key(set, binding), LISTED);
  } while (take_blanks(&rest));
  return slots;
}

void combine_samplers(Ir *ir, const char *value) {
  Map slots = read_slots(ir, value);
  Combiner combiner = {ir, ir_find_uses(ir, ir->scratch)};
  for (int turn = 0; turn < 2; turn++) {
    ir_each (ir, global, ir->globals) {
      DescriptorSlot slot;
      if (!read_descriptor_slot(ir, global, &slot)) continue;
      uint64_t key = map_key(slot.set, slot.binding);
      uint32_t state = map_get(&slots, key), kind = ir_op(ir, innermost_element(ir, ir_pointee(ir, global)));
      if (state && kind == OpTypeImage) {
        convert_image(&combiner, global);
        map_put(ir->scratch, &slots, key, HAS_IMAGE);
      } else if (state && kind == OpTypeSampler && turn) {
        if (state != HAS_IMAGE) refuse_to(ir, "combine", global, "no image has the binding of this sampler");
        absorb_sampler(&combiner, global);
      }
    }
  }
  vec_each (Ref, extraction, combiner.extractions) remove_if_unused(&combiner, *extraction);
}
