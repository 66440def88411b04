#include "run/compare.h"

#include "check.h"
#include "opt/passes.h"
#include "pipeline/verify.h"
#include "run/run.h"
#include "text/assemble.h"

/* A fragment shader with the inputs %x, %y, %z and %n, whose body defines %r. */
static const Index *shader(Job *job, const char *preamble, const char *body) {
  const char *text = arena_printf(&job->arena,
                                  "OpCapability Shader\n"
                                  "OpCapability SignedZeroInfNanPreserve\n"
                                  "%%glsl = OpExtInstImport \"GLSL.std.450\"\n"
                                  "OpMemoryModel Logical GLSL450\n"
                                  "OpEntryPoint Fragment %%main \"main\" %%in %%out\n"
                                  "OpExecutionMode %%main OriginUpperLeft\n"
                                  "%s\n"
                                  "OpDecorate %%in Location 0\n"
                                  "OpDecorate %%out Location 2\n"
                                  "OpDecorate %%spec SpecId 7\n"
                                  "OpDecorate %%Block BufferBlock\n"
                                  "OpMemberDecorate %%Block 0 Offset 8\n"
                                  "OpDecorate %%buffer DescriptorSet 1\n"
                                  "OpDecorate %%buffer Binding 3\n"
                                  "OpDecorate %%texture Binding 4\n"
                                  "%%void = OpTypeVoid\n"
                                  "%%bool = OpTypeBool\n"
                                  "%%float = OpTypeFloat 32\n"
                                  "%%uint = OpTypeInt 32 0\n"
                                  "%%vec4 = OpTypeVector %%float 4\n"
                                  "%%Block = OpTypeStruct %%uint\n"
                                  "%%Image = OpTypeImage %%float 1D 0 0 0 1 Unknown\n"
                                  "%%Texture = OpTypeSampledImage %%Image\n"
                                  "%%Main = OpTypeFunction %%void\n"
                                  "%%In = OpTypePointer Input %%vec4\n"
                                  "%%Lane = OpTypePointer Input %%float\n"
                                  "%%Out = OpTypePointer Output %%float\n"
                                  "%%Buffer = OpTypePointer Uniform %%Block\n"
                                  "%%Word = OpTypePointer Uniform %%uint\n"
                                  "%%Bound = OpTypePointer UniformConstant %%Texture\n"
                                  "%%in = OpVariable %%In Input\n"
                                  "%%out = OpVariable %%Out Output\n"
                                  "%%buffer = OpVariable %%Buffer Uniform\n"
                                  "%%texture = OpVariable %%Bound UniformConstant\n"
                                  "%%u0 = OpConstant %%uint 0\n"
                                  "%%zero = OpConstant %%float 0\n"
                                  "%%tenth = OpConstant %%float 0.1\n"
                                  "%%nearly = OpConstant %%float 0.10001\n"
                                  "%%spec = OpSpecConstant %%float 0.1\n"
                                  "%%undef = OpUndef %%float\n"
                                  "%%main = OpFunction %%void None %%Main\n"
                                  "%%entry = OpLabel\n"
                                  "%%v = OpLoad %%vec4 %%in\n"
                                  "%%x = OpCompositeExtract %%float %%v 0\n"
                                  "%%y = OpCompositeExtract %%float %%v 1\n"
                                  "%%z = OpCompositeExtract %%float %%v 2\n"
                                  "%%t = OpLoad %%Texture %%texture\n"
                                  "%%word = OpAccessChain %%Word %%buffer %%u0\n"
                                  "%%n = OpLoad %%uint %%word\n"
                                  "%s\n"
                                  "OpStore %%out %%r\n"
                                  "OpReturn\n"
                                  "OpFunctionEnd\n",
                                  preamble, body);
  Words words = assemble_module(job, text, strlen(text), false);
  return index_read(job, &job->arena, words.items, words.count, 0);
}

#define COPY "%r = OpCopyObject %float %x\n"
#define SUM "%r = OpFAdd %float %x %y\n"
#define UNFUSED "%p = OpFMul %float %x %tenth\n%r = OpFAdd %float %p %y"
#define REGROUPED(constant) "%p = OpFAdd %float %x %y\n%r = OpFMul %float %p " constant
#define DISTRIBUTED "%p = OpFMul %float %x %tenth\n%q = OpFMul %float %y %tenth\n%r = OpFAdd %float %p %q"
#define SAMPLE(operands) "%s = " operands "\n%r = OpCompositeExtract %float %s 0"
#define IF(condition, arm)                                                                                 \
  "%c = " condition "\nOpSelectionMerge %end None\nOpBranchConditional %c %arm %end\n%arm = OpLabel\n" arm \
  "\n%end = OpLabel\n"
#define PICK "%lane = OpAccessChain %Lane %in %n\n%picked = OpLoad %float %lane\n"
#define SPIN "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel\n"

typedef struct Case {
  Verdict verdict;
  const char *says, *before, *after, *preamble;
} Case;

static const Case cases[] = {
    {VERDICT_SAME, NULL, SUM, "%r = OpFAdd %float %y %x"},
    {VERDICT_DIFFERENT, "location 2 component 0 was f32", SUM, "%r = OpFSub %float %x %y"},

    {VERDICT_SAME, NULL, "%r = OpFAdd %float %x %undef", COPY},
    {VERDICT_DIFFERENT, "is now undefined", COPY, "%r = OpFAdd %float %x %undef"},
    {VERDICT_DIFFERENT, "now branches on an undefined value", COPY, IF("OpIsNan %bool %undef", "OpBranch %end") COPY},
    {VERDICT_NOT_RUN, "branches on an undefined value", IF("OpIsNan %bool %undef", "OpBranch %end") COPY, SUM},
    {VERDICT_NOT_RUN, "OpReadClockKHR", "%c = OpReadClockKHR %uint %u0\n" COPY, COPY},
    {VERDICT_DIFFERENT, "does not end", COPY, SPIN COPY},

    {VERDICT_SAME, NULL, UNFUSED, "%r = OpExtInst %float %glsl Fma %x %tenth %y"},
    {VERDICT_SAME, NULL, DISTRIBUTED, REGROUPED("%tenth")},
    {VERDICT_DIFFERENT, "location 2", DISTRIBUTED, REGROUPED("%nearly")},
    {VERDICT_DIFFERENT, "location 2", DISTRIBUTED, REGROUPED("%tenth") "\n%q = OpFNegate %float %x",
     "OpDecorate %p NoContraction\nOpDecorate %r NoContraction\nOpDecorate %q NoContraction"},
    {VERDICT_SAME, NULL, "%r = OpFMul %float %x %zero", "%r = OpCopyObject %float %zero"},
    {VERDICT_DIFFERENT, "was f32 -0", "%r = OpFMul %float %x %zero", "%r = OpCopyObject %float %zero",
     "OpExecutionMode %main SignedZeroInfNanPreserve 32"},
    {VERDICT_DIFFERENT, "location 2", REGROUPED("%spec"), REGROUPED("%tenth")},

    {VERDICT_SAME, NULL, "OpStore %word %n\n" COPY, COPY},
    {VERDICT_DIFFERENT, "set 1 binding 3 offset 8", "OpStore %word %u0\n" COPY, COPY},
    {VERDICT_DIFFERENT, "set 1 binding 3 offset 8", COPY, "OpStore %word %u0\n" COPY},
    {VERDICT_DIFFERENT, "discarded was true", IF("OpFOrdLessThan %bool %x %y", "OpKill") COPY, COPY},

    {VERDICT_SAME, NULL, SAMPLE("OpImageSampleImplicitLod %vec4 %t %x"),
     "%dx = OpDPdx %float %x\n%dy = OpDPdy %float %x\n" SAMPLE("OpImageSampleExplicitLod %vec4 %t %x Grad %dx %dy")},
    {VERDICT_DIFFERENT, "location 2", SAMPLE("OpImageSampleImplicitLod %vec4 %t %x"),
     SAMPLE("OpImageSampleExplicitLod %vec4 %t %x Lod %zero")},
    {VERDICT_DIFFERENT, "location 2", SAMPLE("OpImageSampleImplicitLod %vec4 %t %x Bias %y"),
     SAMPLE("OpImageSampleImplicitLod %vec4 %t %x Bias %z")},
    {VERDICT_SAME, NULL, SAMPLE("OpImageSampleImplicitLod %vec4 %t %x Bias %y"),
     "%e = OpExtInst %float %glsl Exp2 %y\n%dx = OpDPdx %float %x\n%dy = OpDPdy %float %x\n"
     "%gx = OpFMul %float %dx %e\n%gy = OpFMul %float %dy %e\n" SAMPLE(
         "OpImageSampleExplicitLod %vec4 %t %x Grad %gx %gy")},

    /* On seeds where %n is out of bounds, anything may follow. */
    {VERDICT_SAME, NULL, PICK COPY, PICK IF("OpIsNan %bool %picked", "OpBranch %end") COPY},
};

static void test_case(Job *job, void *argument) {
  const Case *test = argument;
  const char *preamble = test->preamble ? test->preamble : "";
  Comparison comparison = run_compare(job, shader(job, preamble, test->before), shader(job, preamble, test->after));
  bool right = comparison.verdict == test->verdict &&
               (test->says ? strstr(comparison.text, test->says) != NULL : comparison.runs > 0);
  if (!right) fprintf(stderr, "case %d: %s\n", (int)(test - cases), comparison.text ? comparison.text : "same");
  CHECK(right);
}

/* ---- A deliberately wrong pass, between two harmless ones ---- */

static bool do_nothing(Ir *ir) { return !ir; }

static bool subtract_instead(Ir *ir, Function *function) {
  ir_each_inst (ir, inst, ir_entry_block(function))
    if (ir_op(ir, inst) == OpFAdd) ir_node(ir, inst)->op = OpFSub;
  return true;
}

static void run_wrong_recipe(Ir *ir, const void *argument) {
  (void)argument;
  run_pass(ir, "first", do_nothing);
  run_on_functions(ir, "second", subtract_instead);
  run_pass(ir, "third", do_nothing);
}

static void verify_wrong_recipe(Job *job, void *argument) {
  const Index *input = shader(job, "", SUM);
  Ir *ir = ir_create(job, 0);
  ir_read(ir, input);
  run_wrong_recipe(ir, argument);
  verify_passes(job, input, ir_write(ir, &job->arena), run_wrong_recipe, argument);
}

/* Each allocation fails in turn, until none does and the pass is named. */
static void test_blame(void) {
  SpryStatus status = SPRY_ERROR_MEMORY;
  for (size_t fail_at = 1; status == SPRY_ERROR_MEMORY; fail_at++) {
    Ledger ledger = {.fail_at = fail_at};
    SpryAllocator allocator = ledger_allocator(&ledger);
    Job job;
    job_begin(&job, &allocator, NULL);
    status = job_attempt(&job, verify_wrong_recipe, NULL);
    CHECK(status == SPRY_ERROR_MEMORY ||
          (status == SPRY_ERROR_INTERNAL &&
           strstr(vec_last(job.messages).text, "second changed a result: Fragment entry point 'main'")));
    job_end(&job);
    CHECK(ledger.live_bytes == 0);
  }
}

/* ---- Invalid modules, which a faulty pass may hand over ---- */

static void run_damaged(Job *job, void *argument) {
  const Words *words = argument;
  const Index *index = index_read(job, &job->arena, words->items, words->count, 0);
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++)
    if (inst->opcode == OpEntryPoint)
      run_entry_point(job, &job->arena, index, inst, (Trial){.looseness = 1, .step_budget = 2000});
}

static void test_damage(Job *job, void *argument) {
  const Case *test = argument;
  const Index *index = shader(job, "", test->after);
  uint64_t seed = (uint64_t)(test - cases);
  for (int round = 0; round < 200; round++) {
    Words words = {arena_copy(&job->arena, index->words, index->word_count * sizeof(uint32_t)), index->word_count};
    for (int i = 0; i <= round % 3; i++) {
      uint32_t at = next_random(&seed) % words.count;
      if (index->kinds[at] != KindNone) words.items[at] = next_random(&seed) % index->bound;
    }
    SpryStatus status = job_attempt(job, run_damaged, &words);
    CHECK(status == SPRY_OK || status == SPRY_ERROR_BINARY);
  }
}

int main(void) {
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    check_job(test_case, (void *)&cases[i]);
    check_job(test_damage, (void *)&cases[i]);
  }
  test_blame();
  return 0;
}
