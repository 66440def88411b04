#include "run/compare.h"

#include "check.h"
#include "opt/passes.h"
#include "pipeline/verify.h"
#include "run/run.h"
#include "text/assemble.h"

/* A fragment shader with the inputs %x, %y, %z, %k and %n, whose body defines %r. */
static const Index *shader(Job *job, const char *preamble, const char *body) {
  const char *text =
      arena_printf(&job->arena,
                   "OpCapability Shader\n"
                   "OpCapability SignedZeroInfNanPreserve\n"
                   "%%glsl = OpExtInstImport \"GLSL.std.450\"\n"
                   "%%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n"
                   "OpMemoryModel Logical GLSL450\n"
                   "OpEntryPoint Fragment %%main \"main\" %%in %%out %%flat\n"
                   "OpExecutionMode %%main OriginUpperLeft\n"
                   "%s\n"
                   "%%name = OpString \"weight\"\n"
                   "OpDecorate %%in Location 0\n"
                   "OpDecorate %%out Location 2\n"
                   "OpDecorate %%spec SpecId 7\n"
                   "OpDecorate %%Block BufferBlock\n"
                   "OpMemberDecorate %%Block 0 Offset 8\n"
                   "OpDecorate %%buffer DescriptorSet 1\n"
                   "OpDecorate %%buffer Binding 3\n"
                   "OpDecorate %%texture Binding 4\n"
                   "OpDecorate %%table Binding 5\n"
                   "OpDecorate %%flat Location 1\n"
                   "OpDecorate %%flat Flat\n"
                   "OpDecorate %%Pushed Block\n"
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
                   "%%huge = OpConstant %%float 1e30\n"
                   "%%tiny = OpConstant %%float 1e-30\n"
                   "%%spec = OpSpecConstant %%float 0.1\n"
                   "%%undef = OpUndef %%float\n"
                   "%%half = OpTypeFloat 16\n"
                   "%%any = OpUndef %%uint\n"
                   "%%poison = OpPoisonKHR %%bool\n"
                   "%%false = OpConstantFalse %%bool\n"
                   "%%u2 = OpConstant %%uint 2\n"
                   "%%u64 = OpConstant %%uint 64\n"
                   "%%top = OpConstant %%uint 0x7FFFFFFF\n"
                   "%%Flat = OpTypePointer Input %%uint\n"
                   "%%flat = OpVariable %%Flat Input\n"
                   "%%Textures = OpTypeArray %%Texture %%u64\n"
                   "%%Table = OpTypePointer UniformConstant %%Textures\n"
                   "%%table = OpVariable %%Table UniformConstant\n"
                   "%%Floats = OpTypeArray %%float %%u64\n"
                   "%%Pushed = OpTypeStruct %%Floats\n"
                   "%%Push = OpTypePointer PushConstant %%Pushed\n"
                   "%%Constant = OpTypePointer PushConstant %%float\n"
                   "%%push = OpVariable %%Push PushConstant\n"
                   "%%Copy = OpTypePointer Function %%Pushed\n"
                   "%%Local = OpTypePointer Function %%float\n"
                   "%%Held = OpTypePointer Function %%Texture\n"
                   "%%none = OpExtInst %%void %%debug DebugInfoNone\n"
                   "%%plainly = OpExtInst %%void %%debug DebugExpression\n"
                   "%%weight = OpExtInst %%void %%debug DebugLocalVariable %%name %%none %%none %%u2 %%u0 %%none %%u0\n"
                   "%%main = OpFunction %%void None %%Main\n"
                   "%%entry = OpLabel\n"
                   "%%copy = OpVariable %%Copy Function\n"
                   "%%local = OpVariable %%Local Function\n"
                   "%%held = OpVariable %%Held Function\n"
                   "%%k = OpLoad %%uint %%flat\n"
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
/* %q is %x again, but leaves the range of floats on the way. */
#define STRAYING(out, back)                                                                         \
  "%o = OpFMul %float " out " " out "\n%p = OpFMul %float %o " back "\n%s = OpFMul %float %p " back \
  "\n%q = OpFMul %float %s %x\n"
#define SAMPLE(operands) "%s = " operands "\n%r = OpCompositeExtract %float %s 0"
#define IF(condition, arm)                                                                                 \
  "%c = " condition "\nOpSelectionMerge %end None\nOpBranchConditional %c %arm %end\n%arm = OpLabel\n" arm \
  "\n%end = OpLabel\n"
#define PICK "%lane = OpAccessChain %Lane %in %n\n%picked = OpLoad %float %lane\n"
#define SPIN "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel\n"
#define CHOOSE(condition) "%c = " condition "\n%r = OpSelect %float %c %x %y"
/* %q is poison unless %p holds. */
#define GUARDED(operation)                                                                                    \
  "%p = OpFOrdGreaterThan %bool %x %zero\n%s = OpExtInst %float %glsl Sqrt %x\n%q = OpFOrdLessThan %bool %s " \
  "%y\n" CHOOSE(operation)
#define SHIFTED(operation) "%s = OpShiftLeftLogical %uint %n %u64\n%q = OpIEqual %bool %s %n\n" CHOOSE(operation)
#define DIVIDE "%d = OpUDiv %uint %u2 %n\n"
#define POISONS "OpExecutionMode %main ArithmeticPoisonKHR"
#define FETCH(index, texture) "%slot = OpAccessChain %Bound %table " index "\n" texture " = OpLoad %Texture %slot\n"
#define LOOK(texture) SAMPLE("OpImageSampleExplicitLod %vec4 " texture " %x Lod %zero") "\n"
#define LOOK_IN_FIRST_ONLY                                                                          \
  "%first = OpSubgroupFirstInvocationKHR %uint %k\n%c = OpIEqual %bool %first %k\n"                 \
  "%s = OpImageSampleExplicitLod %vec4 %bare %x Lod %zero\n%red = OpCompositeExtract %float %s 0\n" \
  "%r = OpSelect %float %c %red %undef"
#define WATERFALL(inside, after)                                                                                     \
  "OpBranch %loop\n%loop = OpLabel\n%first = OpSubgroupFirstInvocationKHR %uint %k\n%c = OpIEqual %bool %first %k\n" \
  "OpLoopMerge %end %again None\nOpBranchConditional %c %break %again\n%break = OpLabel\n" inside                    \
  "OpBranch %end\n%again = OpLabel\nOpBranch %loop\n%end = OpLabel\n" after
#define PUSHED(index) "%slot = OpAccessChain %Constant %push %u0 " index "\n%r = OpLoad %float %slot"
#define COPIED(index)                                                                              \
  "%all = OpLoad %Pushed %push\nOpStore %copy %all\n%slot = OpAccessChain %Local %copy %u0 " index \
  "\n%r = OpLoad %float %slot"
#define PRODUCT(id) id " = OpFMul %float %x %tenth\n%r = OpFAdd %float " id " %y"
#define COUNT "%more = OpIAdd %uint %n %u2\nOpStore %word %more\n"
#define DECLARED "%declared = OpExtInst %void %debug DebugDeclare %weight %local %plainly\n"
#define SET_TWICE DECLARED "OpStore %local %x\nOpStore %local %y\n" COPY
#define CLAIM(id, value) id " = OpExtInst %void %debug DebugValue %weight " value " %plainly\n"
#define RELAXED "OpDecorate %low RelaxedPrecision"

typedef struct Case {
  Verdict verdict;
  const char *says, *before, *after, *preamble;
} Case;

static const Case cases[] = {
    {VERDICT_SAME, NULL, SUM, "%r = OpFAdd %float %y %x"},
    {VERDICT_DIFFERENT, "location 2 component 0 was f32", SUM, "%r = OpFSub %float %x %y"},

    {VERDICT_SAME, NULL, "OpStore %word %u0\n%r = OpFAdd %float %x %undef", "OpStore %word %u0\n" COPY},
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
    {VERDICT_SAME, NULL, COPY, STRAYING("%huge", "%tiny") "%r = OpCopyObject %float %q"},
    {VERDICT_SAME, NULL, COPY, STRAYING("%tiny", "%huge") "%r = OpCopyObject %float %q"},
    {VERDICT_DIFFERENT, "location 2", COPY, STRAYING("%huge", "%tiny") SUM},
    {VERDICT_SAME, NULL, "%r = OpFMul %float %x %zero", "%r = OpCopyObject %float %zero"},
    {VERDICT_DIFFERENT, "was f32 -0", "%r = OpFMul %float %x %zero", "%r = OpCopyObject %float %zero",
     "OpExecutionMode %main SignedZeroInfNanPreserve 32"},
    {VERDICT_SAME, NULL, "%r = OpFMul %float %x %zero", "%r = OpCopyObject %float %zero",
     "OpExecutionMode %main SignedZeroInfNanPreserve 40"},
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
    {VERDICT_DIFFERENT, "location 2", SAMPLE("OpImageSampleExplicitLod %vec4 %t %x Lod %huge"),
     SAMPLE("OpImageSampleExplicitLod %vec4 %t %y Lod %huge")},
    {VERDICT_SAME, NULL, SAMPLE("OpImageSampleImplicitLod %vec4 %t %x Bias %y"),
     "%e = OpExtInst %float %glsl Exp2 %y\n%dx = OpDPdx %float %x\n%dy = OpDPdy %float %x\n"
     "%gx = OpFMul %float %dx %e\n%gy = OpFMul %float %dy %e\n" SAMPLE(
         "OpImageSampleExplicitLod %vec4 %t %x Grad %gx %gy")},

    /* On seeds where %n is out of bounds, anything may follow. */
    {VERDICT_SAME, NULL, PICK COPY, PICK IF("OpIsNan %bool %picked", "OpBranch %end") COPY},
    {VERDICT_DIFFERENT, "now loads out of bounds", COPY, PICK COPY},

    /* A select stops poison, and a logical and does not; both stop an undefined value. */
    {VERDICT_DIFFERENT, "is now poison", GUARDED("OpSelect %bool %p %q %false"), GUARDED("OpLogicalAnd %bool %p %q")},
    {VERDICT_SAME, NULL, GUARDED("OpLogicalAnd %bool %p %q"), GUARDED("OpSelect %bool %p %q %false")},
    {VERDICT_DIFFERENT, "is now poison", SHIFTED("OpSelect %bool %false %q %false"),
     SHIFTED("OpLogicalAnd %bool %false %q")},
    {VERDICT_SAME, NULL, CHOOSE("OpCopyObject %bool %false"),
     "%q = OpIsNan %bool %undef\n" CHOOSE("OpLogicalAnd %bool %false %q")},
    {VERDICT_DIFFERENT, "now branches on poison", COPY, IF("OpLogicalAnd %bool %false %poison", "OpBranch %end") COPY},
    {VERDICT_SAME, NULL, COPY, IF("OpFreezeKHR %bool %poison", "OpBranch %end") COPY},
    {VERDICT_DIFFERENT, "is now poison", "%q = OpFreezeKHR %bool %poison\n" CHOOSE("OpLogicalAnd %bool %false %q"),
     CHOOSE("OpLogicalAnd %bool %false %poison")},

    /* Undefined behaviour counts though nothing uses its result, unless the entry point makes it poison. */
    {VERDICT_SAME, NULL, DIVIDE COPY, COPY},
    {VERDICT_DIFFERENT, "now divides by zero", IF("OpINotEqual %bool %n %u0", DIVIDE "OpBranch %end") COPY,
     DIVIDE COPY},
    {VERDICT_SAME, NULL, COPY, DIVIDE COPY, POISONS},
    {VERDICT_SAME, NULL,
     COUNT "%unset = OpLoad %float %local\n%q = OpIsNan %bool %unset\n" CHOOSE("OpLogicalAnd %bool %false %q"),
     COUNT CHOOSE("OpLogicalAnd %bool %false %poison")},
    {VERDICT_DIFFERENT, "now converts a float", COPY, "%d = OpConvertFToU %uint %x\n" COPY},
    {VERDICT_DIFFERENT, "now overflows", COPY, "%d = OpIAdd %uint %n %top\n" COPY, "OpDecorate %d NoSignedWrap"},
    {VERDICT_SAME, NULL, COPY, "%d = OpIAdd %uint %top %top\n" COPY, "OpDecorate %d NoUnsignedWrap"},
    {VERDICT_DIFFERENT, "now overflows", COPY, "%d = OpIAdd %uint %any %u2\n" COPY, "OpDecorate %d NoUnsignedWrap"},

    /* %k differs between two primitives, and %n does not. */
    {VERDICT_DIFFERENT, "divergent descriptor", FETCH("%k", "%marked") LOOK("%marked"),
     FETCH("%k", "%bare") LOOK("%bare"), "OpDecorate %marked NonUniform"},
    {VERDICT_SAME, NULL, FETCH("%n", "%marked") LOOK("%marked"), FETCH("%n", "%bare") LOOK("%bare"),
     "OpDecorate %marked NonUniform"},
    {VERDICT_SAME, NULL, FETCH("%k", "%bare") LOOK("%bare"), FETCH("%k", "%bare") LOOK("%bare")},
    {VERDICT_SAME, NULL, FETCH("%k", "%bare") LOOK("%bare"), FETCH("%k", "%bare") LOOK_IN_FIRST_ONLY},
    {VERDICT_SAME, NULL, "%d = OpUDiv %uint %k %u0\n" FETCH("%k", "%marked") LOOK("%marked"),
     FETCH("%k", "%bare") LOOK("%bare"), "OpDecorate %marked NonUniform"},
    {VERDICT_DIFFERENT, "divergent descriptor",
     FETCH("%k", "%marked") "OpStore %held %marked\n%bare = OpLoad %Texture %held\n" LOOK("%bare"),
     FETCH("%k", "%marked") "%bare = OpCopyObject %Texture %marked\n" LOOK("%bare"), "OpDecorate %marked NonUniform"},
    {VERDICT_DIFFERENT, "divergent descriptor", WATERFALL(FETCH("%first", "%bare") LOOK("%bare"), ""),
     WATERFALL("", FETCH("%first", "%bare") LOOK("%bare"))},
    {VERDICT_DIFFERENT, "push constants divergently", COPIED("%k"), PUSHED("%k")},
    {VERDICT_SAME, NULL, COPIED("%n"), PUSHED("%n")},

    /* Precision may be gained where RelaxedPrecision allowed its loss, and nowhere else. */
    {VERDICT_DIFFERENT, "now depends on RelaxedPrecision", PRODUCT("%high"), PRODUCT("%low"), RELAXED},
    {VERDICT_SAME, NULL, PRODUCT("%low"), PRODUCT("%high"), RELAXED},
    {VERDICT_DIFFERENT, "now depends on RelaxedPrecision", COPY, "OpStore %local %x\n%r = OpLoad %float %local",
     "OpDecorate %local RelaxedPrecision"},
    {VERDICT_SAME, NULL, "OpStore %local %x\n%r = OpLoad %float %local",
     "%low = OpCopyObject %float %x\n%r = OpCopyObject %float %low", RELAXED "\nOpDecorate %local RelaxedPrecision"},
    {VERDICT_DIFFERENT, "location 2", "%h = OpFConvert %half %x\n%r = OpFConvert %float %h", COPY},
    {VERDICT_DIFFERENT, "location 2", COPY, "%h = OpFConvert %half %x\n%r = OpFConvert %float %h"},
    {VERDICT_DIFFERENT, "location 2", "%r = OpQuantizeToF16 %float %x", COPY},
    {VERDICT_DIFFERENT, "was f32 -0", "%r = OpFMul %float %x %zero", "%r = OpCopyObject %float %zero",
     "OpExecutionModeId %main FPFastMathDefault %half %top"},

    /* The invocations race for the word, so it matters whether they wait for each other. */
    {VERDICT_NOT_RUN, "the order in which", "%dx = OpDPdx %float %x\n" COUNT COPY, COUNT COPY},
    {VERDICT_DIFFERENT, "offset 8", COUNT COPY, COPY},

    /* What is asked of the pipeline is an output. */
    {VERDICT_DIFFERENT, "act 0 OpEndPrimitive was false and is now true", COPY, "OpEndPrimitive\n" COPY},
    {VERDICT_DIFFERENT, "act 0 OpEndPrimitive was true and is now false", "OpEndPrimitive\n" COPY, COPY},
    {VERDICT_DIFFERENT, "word 2 component 0", "OpSetMeshOutputsEXT %n %u0\n" COPY, "OpSetMeshOutputsEXT %n %u2\n" COPY},
    {VERDICT_NOT_RUN, "directs an OpExecuteCallableNV", "OpExecuteCallableNV %u0 %any\n" COPY, COPY},
    {VERDICT_DIFFERENT, "now directs an OpControlBarrier", COPY, "OpControlBarrier %any %u2 %u0\n" COPY},

    {VERDICT_NOT_RUN, "undefined image",
     "%bare = OpLoad %Texture %held\n%s = OpImageSampleExplicitLod %vec4 %bare %x Lod %zero\n" COPY,
     IF("OpIsNan %bool %undef", "OpBranch %end") COPY},
    /* Debug information may leave values out, but must not make any up or turn them round. */
    {VERDICT_SAME, NULL, SET_TWICE, CLAIM("%a", "%x") CLAIM("%b", "%undef") CLAIM("%c", "%y") COPY},
    {VERDICT_SAME, NULL, SET_TWICE, CLAIM("%a", "%y") COPY},
    {VERDICT_DIFFERENT, "now gives 'weight' the value", SET_TWICE, CLAIM("%a", "%z") COPY},
    {VERDICT_DIFFERENT, "now gives 'weight' the value", SET_TWICE, CLAIM("%a", "%y") CLAIM("%b", "%x") COPY},
    {VERDICT_DIFFERENT, "now gives 'weight' the value", CLAIM("%a", "%x") COPY, CLAIM("%a", "%y") COPY},
    {VERDICT_SAME, NULL, DECLARED "%p = OpFMul %float %x %tenth\n%q = OpFAdd %float %p %y\nOpStore %local %q\n" COPY,
     "%q = OpExtInst %float %glsl Fma %x %tenth %y\n" CLAIM("%a", "%q") COPY},

    {VERDICT_NOT_RUN, "has no defined output to compare", "%r = OpCopyObject %float %undef", COPY},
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

static void test_gained_precision(Job *job, void *argument) {
  (void)argument;
  const Index *relaxed = shader(job, RELAXED, PRODUCT("%low"));
  CHECK(run_compare(job, relaxed, shader(job, RELAXED, PRODUCT("%high"))).sharpened > 0);
  CHECK(run_compare(job, relaxed, relaxed).sharpened == 0);
}

static void test_small_budget(Job *job, void *argument) {
  (void)argument;
  SpryOptions options = default_options;
  options.verify_steps = 10;
  job->options = &options;
  Comparison comparison = run_compare(job, shader(job, "", SUM), shader(job, "", SUM));
  CHECK(comparison.verdict == VERDICT_NOT_RUN && strstr(comparison.text, "budget"));
  /* It is for the first module alone. */
  options.verify_steps = 2000;
  const char *long_way =
      "%trips = OpIMul %uint %u64 %u64\n%limit = OpIMul %uint %trips %u2\nOpBranch %loop\n%loop = OpLabel\n"
      "%i = OpPhi %uint %u0 %entry %next %loop\n%a = OpIAdd %uint %i %u2\n%b = OpISub %uint %a %u2\n"
      "%next = OpIAdd %uint %b %u2\n%c = OpULessThan %bool %next %limit\nOpLoopMerge %end %loop None\n"
      "OpBranchConditional %c %loop %end\n%end = OpLabel\n" SUM;
  CHECK(run_compare(job, shader(job, "", SUM), shader(job, "", long_way)).verdict == VERDICT_SAME);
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
      run_entry_point(job, &job->arena, index, inst,
                      (Trial){.looseness = 1, .step_budget = 2000, .is_strict = true, .watches_indexes = true});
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
  check_job(test_gained_precision, NULL);
  check_job(test_small_budget, NULL);
  test_blame();
  return 0;
}
