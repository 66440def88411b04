/* A prepared module owns its memory and never changes, and a variant leaves out the code that is switched off. */
#include "check.h"
#include "grammar/grammar.h"

enum { MOST_BLOCKS = 256 };

/* Remembers what is live, so that it can be compared. */
typedef struct Heap {
  Ledger ledger;
  unsigned char *blocks[MOST_BLOCKS];
  size_t sizes[MOST_BLOCKS];
} Heap;

static size_t slot_of(const Heap *heap, const void *block) {
  size_t slot = 0;
  while (heap->blocks[slot] != block) CHECK(++slot < MOST_BLOCKS);
  return slot;
}

static void *heap_allocate(void *user, size_t size) {
  Heap *heap = user;
  size_t slot = slot_of(heap, NULL);
  heap->sizes[slot] = size;
  heap->blocks[slot] = ledger_allocate(&heap->ledger, size);
  return memset(heap->blocks[slot], 0xA5, size);
}

static void heap_release(void *user, void *block, size_t size) {
  Heap *heap = user;
  heap->blocks[slot_of(heap, block)] = NULL;
  ledger_release(&heap->ledger, memset(block, 0x5A, size), size);
}

/* It also reads the gaps that an arena poisons. */
#ifdef __GNUC__
__attribute__((no_sanitize_address))
#endif
static uint64_t
heap_digest(const Heap *heap) {
  uint64_t digest = 1;
  for (size_t slot = 0; slot < MOST_BLOCKS; slot++)
    for (size_t i = 0; heap->blocks[slot] && i < heap->sizes[slot]; i++)
      digest = (digest ^ heap->blocks[slot][i]) * 0x100000001B3u;
  return digest;
}

static const char source[] =
    "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main \"main\" %in %out\n"
    "OpExecutionMode %main OriginUpperLeft %file = OpString \"a.frag\" OpName %root \"root\"\n"
    "OpDecorate %in Location 0 OpDecorate %out Location 0 OpDecorate %on SpecId 7 OpDecorate %root NoContraction\n"
    "%void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %float = OpTypeFloat 32\n"
    "%given = OpTypePointer Input %float %in = OpVariable %given Input %two = OpConstant %float 2\n"
    "%made = OpTypePointer Output %float %out = OpVariable %made Output %on = OpSpecConstantFalse %bool\n"
    "%feature = OpFunction %void None %action %start = OpLabel OpLine %file 3 0 %x = OpLoad %float %in\n"
    "%root = OpFDiv %float %two %x OpStore %out %root OpReturn OpFunctionEnd\n"
    "%main = OpFunction %void None %action %top = OpLabel OpSelectionMerge %end None OpBranchConditional %on %yes "
    "%end\n"
    "%yes = OpLabel %call = OpFunctionCall %void %feature OpBranch %end %end = OpLabel OpReturn OpFunctionEnd";

static SpryPrepared *prepare(const SpryContext *context, const char *pass) {
  SpryResult *module;
  CHECK(!spry_assemble(context, NULL, source, sizeof source - 1, &module));
  SpryOptions *options = spry_options_create(context);
  CHECK(!pass || !spry_options_add_pass(options, pass));
  size_t count;
  const uint32_t *words = spry_result_words(module, &count);
  SpryPrepared *prepared;
  CHECK(spry_prepare(context, options, words, count - 1, &prepared, NULL) == SPRY_ERROR_INVALID && !prepared);
  CHECK(spry_prepare(context, options, words, count, NULL, NULL) == SPRY_ERROR_ARGUMENT);
  CHECK(!spry_prepare(context, options, words, count, &prepared, NULL));
  spry_options_destroy(options);
  spry_result_destroy(module);
  return prepared;
}

static bool variant_divides(const SpryPrepared *prepared, uint32_t on) {
  SprySpecialization values = {1, &(SprySpecializationEntry){7, 0, sizeof on}, sizeof on, &on};
  SpryResult *result;
  CHECK(!spry_specialize_prepared(prepared, &values, &result));
  size_t count;
  const uint32_t *words = spry_result_words(result, &count);
  bool divides = false;
  for (size_t at = 5; at < count; at += words[at] >> 16) divides |= (words[at] & 0xFFFF) == OpFDiv;
  spry_result_destroy(result);
  values.data_size = 3;
  CHECK(spry_specialize_prepared(prepared, &values, NULL) == SPRY_ERROR_ARGUMENT);
  return divides;
}

int main(void) {
  /* The last removes nothing itself, so what is missing from its variant was never copied. */
  const char *passes[] = {NULL, "-Os", "--compact-ids"};
  for (size_t i = 0; i < COUNT_OF(passes); i++) {
    Heap heap = {0};
    SpryContext *context = spry_context_create(&(SpryAllocator){heap_allocate, heap_release, &heap});
    SpryPrepared *prepared = prepare(context, passes[i]);
    spry_context_destroy(context);
    uint64_t before = heap_digest(&heap);
    CHECK(variant_divides(prepared, 1) && !variant_divides(prepared, 0));
    CHECK(heap_digest(&heap) == before);
    spry_prepared_destroy(prepared);
    CHECK(!heap.ledger.live_bytes);
  }
  CHECK(spry_specialize_prepared(NULL, NULL, NULL) == SPRY_ERROR_ARGUMENT);
  spry_prepared_destroy(NULL);
  return 0;
}
