/* Breaks each invariant of the IR, and sees the verifier object. */
#include "check.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/edit.h"
#include "ir/module.h"
#include "ir/types.h"
#include "text/assemble.h"

static const char source[] =
    "OpCapability Shader\n OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\"\n"
    "OpName %int \"int\"\n OpName %twin \"twin\"\n OpName %A \"A\"\n OpName %B \"B\"\n OpName %sampler \"sampler\"\n"
    "OpName %entry \"entry\"\n OpName %loop \"loop\"\n OpName %body \"body\"\n OpName %then \"then\"\n"
    "OpName %joined \"joined\"\n OpName %next \"next\"\n OpName %end \"end\"\n OpName %i \"i\"\n OpName %n \"n\"\n"
    "OpName %arm \"arm\"\n OpName %phi \"phi\"\n OpName %call \"call\"\n OpName %p \"p\"\n OpName %one \"one\"\n"
    "%void = OpTypeVoid\n %action = OpTypeFunction %void\n %bool = OpTypeBool\n %int = OpTypeInt 32 1\n"
    "%unary = OpTypeFunction %void %int\n %sampler = OpTypeSampler\n %A = OpTypeStruct %int\n %B = OpTypeStruct %int\n"
    "%pointer = OpTypePointer Function %int\n %twin = OpTypePointer Function %int\n %one = OpConstant %int 1\n"
    "%main = OpFunction %void None %action\n"
    "%entry = OpLabel\n OpBranch %loop\n"
    "%loop = OpLabel\n %i = OpPhi %int %one %entry %n %next\n %more = OpSLessThan %bool %i %one\n"
    "OpLoopMerge %end %next None\n OpBranchConditional %more %body %end\n"
    "%body = OpLabel\n OpSelectionMerge %joined None\n OpBranchConditional %more %then %joined\n"
    "%then = OpLabel\n %arm = OpIMul %int %i %i\n OpBranch %joined\n"
    "%joined = OpLabel\n %phi = OpPhi %int %arm %then %i %body\n OpBranch %next\n"
    "%next = OpLabel\n %n = OpIAdd %int %phi %one\n %call = OpFunctionCall %void %f %n\n OpBranch %loop\n"
    "%end = OpLabel\n OpReturn\n OpFunctionEnd\n"
    "%f = OpFunction %void None %unary\n %p = OpFunctionParameter %int\n %start = OpLabel\n OpReturn\n OpFunctionEnd\n";

static Ir *read_source(Job *job) {
  Words words = assemble_module(job, source, sizeof source - 1, false);
  Ir *ir = ir_create(job, 0);
  ir_read(ir, index_read(job, &job->arena, words.items, words.count, 0));
  return ir;
}

static Ref named(const Ir *ir, const char *name) {
  for (Ref ref = 1; ref < ir->node_count; ref++)
    if (ir_name(ir, ref) && strcmp(ir_name(ir, ref), name) == 0) return ref;
  CHECK(!"the source has this name");
  return 0;
}

static void remove_used_value(Ir *ir) { ir_remove(ir, named(ir, "arm")); }
static void remove_used_type(Ir *ir) { ir_remove(ir, named(ir, "int")); }
static void remove_target(Ir *ir) { ir_remove_block(ir, named(ir, "then")); }
static void repeat_type(Ir *ir) { ir_add_global(ir, OpTypeInt, 0, NONE, LIST(32, 1)); }
static void repeat_constant(Ir *ir) { ir_add_global(ir, OpConstant, named(ir, "int"), NONE, LIST(1)); }
static void cut_link(Ir *ir) { ir_node(ir, named(ir, "call"))->prev = 0; }
static void remove_terminator(Ir *ir) { ir_remove(ir, ir_terminator(ir, named(ir, "then"))); }

static void late_phi(Ir *ir) { ir_rewrite(ir, named(ir, "call"), OpPhi, NONE, NONE); }
static void late_variable(Ir *ir) { ir_rewrite(ir, named(ir, "arm"), OpVariable, NONE, LIST(StorageClassFunction)); }
static void use_foreign_value(Ir *ir) { ir_set_arg(ir, named(ir, "n"), 0, named(ir, "p")); }
static void use_label(Ir *ir) { ir_set_arg(ir, named(ir, "n"), 0, named(ir, "end")); }
static void use_function(Ir *ir) { ir_set_arg(ir, named(ir, "n"), 0, ir_arg(ir, named(ir, "call"), 0)); }
static void use_undominated(Ir *ir) { ir_set_arg(ir, named(ir, "n"), 0, named(ir, "arm")); }
static void use_before_definition(Ir *ir) { ir_set_arg(ir, named(ir, "n"), 0, named(ir, "n")); }
static void misname_predecessor(Ir *ir) { ir_set_arg(ir, named(ir, "phi"), 3, named(ir, "then")); }
static void mistype_phi(Ir *ir) { ir_set_arg(ir, named(ir, "phi"), 0, ir_bool(ir, true)); }
static void flatten_header(Ir *ir) { ir_set_branch(ir, named(ir, "body"), named(ir, "then")); }
static void move_merge_unannounced(Ir *ir) { ir_block(ir, named(ir, "body"))->merge = named(ir, "end"); }
static void share_merge(Ir *ir) {
  move_merge_unannounced(ir);
  forget_analyses(ir_function_of_block(ir, named(ir, "body")));
}
static void redirect_unannounced(Ir *ir) {
  ir_set_arg(ir, ir_terminator(ir, named(ir, "then")), JUMP_TARGET, named(ir, "end"));
}
static void forget_loop(Ir *ir) { ir_clear_merge(ir, named(ir, "loop")); }
static void branch_to_entry(Ir *ir) { ir_set_branch(ir, named(ir, "end"), named(ir, "entry")); }
static void drop_argument(Ir *ir) { ir_node(ir, named(ir, "call"))->arg_count--; }

static void leave_by_side_door(Ir *ir) {
  Cursor cursor = ir_at_end(ir, ir_add_block(ir, ir_function_of_block(ir, named(ir, "end"))));
  ir_emit(&cursor, OpReturn, 0, NONE, NONE);
  ir_set_branch(ir, named(ir, "end"), cursor.block);
  ir_set_branch(ir, named(ir, "then"), cursor.block);
}

static void return_early(Ir *ir) {
  Cursor cursor = ir_before(ir, named(ir, "n"));
  ir_emit(&cursor, OpReturn, 0, NONE, NONE);
}

static void select_samplers(Ir *ir) {
  Cursor cursor = ir_at_start(ir, named(ir, "end"));
  Ref sampler = ir_undef(ir, named(ir, "sampler"));
  ir_emit(&cursor, OpSelect, named(ir, "sampler"), LIST(ir_bool(ir, true), sampler, sampler), NONE);
}

typedef struct Breakage {
  void (*apply)(Ir *ir);
  const char *objection;
} Breakage;

static const Breakage breakages[] = {
    {remove_used_value, "uses a deleted thing"},
    {remove_used_type, "deleted"},
    {remove_target, "deleted or foreign block"},
    {repeat_type, "is equal to another"},
    {repeat_constant, "is equal to another"},
    {cut_link, "badly linked"},
    {remove_terminator, "has no terminator"},
    {return_early, "is not last"},
    {late_phi, "follows other code"},
    {late_variable, "not in the entry block"},
    {use_foreign_value, "another function"},
    {use_function, "a function as a value"},
    {use_label, "a block as a value"},
    {use_undominated, "does not dominate"},
    {use_before_definition, "does not dominate"},
    {misname_predecessor, "predecessors"},
    {mistype_phi, "another type"},
    {flatten_header, "wrong kind of branch"},
    {share_merge, "shares its merge block"},
    {move_merge_unannounced, "stale analysis"},
    {redirect_unannounced, "stale analysis"},
    {forget_loop, "stray back edge"},
    {branch_to_entry, "to the entry block"},
    {leave_by_side_door, "breaks the nesting"},
    {select_samplers, "opaque type"},
    {drop_argument, "does not match a function"},
};

static void verifier_objects(Job *job, void *argument) {
  const Breakage *breakage = argument;
  Ir *ir = read_source(job);
  CHECK(!ir_verify(ir));
  breakage->apply(ir);
  const char *problem = ir_verify(ir);
  if (!problem || !strstr(problem, breakage->objection))
    fprintf(stderr, "wanted '%s', got '%s'\n", breakage->objection, problem ? problem : "");
  CHECK(problem && strstr(problem, breakage->objection));
}

static void equal_means_the_same_ref(Job *job, void *unused) {
  (void)unused;
  Ir *ir = read_source(job);
  Ref type = named(ir, "int");
  CHECK(ir_int_type(ir, 32, true) == type && ir_constant(ir, type, 1) == named(ir, "one"));
  CHECK(ir_pointer_type(ir, StorageClassFunction, type) == named(ir, "twin"));
  CHECK(named(ir, "A") != named(ir, "B") && !ir_is_dead(ir, named(ir, "A")) && !ir_is_dead(ir, named(ir, "B")));
  ir_decorate(ir, named(ir, "twin"), DecorationArrayStride, LIST(4));
  CHECK(ir_pointer_type(ir, StorageClassFunction, type) != named(ir, "twin"));
  CHECK(!ir_verify(ir));
}

static void make_many_constants(Job *job, void *runs) {
  ++*(uint32_t *)runs;
  job_report(job, SPRY_SEVERITY_NOTE, "begun");
  Ir *ir = read_source(job);
  const Node *type = ir_node(ir, named(ir, "int"));
  for (uint32_t i = 0; i < 5000; i++) CHECK(ir_literal(ir, ir_uint(ir, i), 0) == i);
  CHECK(type == ir_node(ir, named(ir, "int")) && job->messages.count == 1);
}

static void a_full_array_starts_the_job_over(void) {
  SpryStatus status = SPRY_ERROR_MEMORY;
  for (size_t fail_at = 1; status == SPRY_ERROR_MEMORY; fail_at++) {
    Ledger ledger = {.fail_at = fail_at};
    SpryAllocator allocator = ledger_allocator(&ledger);
    Job job;
    uint32_t runs = 0;
    job_begin(&job, &allocator, NULL);
    status = job_run(&job, make_many_constants, &runs);
    job_end(&job);
    CHECK(ledger.live_bytes == 0);
    CHECK(ledger.allocations >= fail_at ? status == SPRY_ERROR_MEMORY : status == SPRY_OK && runs == 4);
  }
}

static void grow_and_read_again(Job *job, void *unused) {
  (void)unused;
  Ir *ir = read_source(job);
  for (uint32_t i = 0; i < 20000; i++) ir_uint(ir, i);
  CHECK(job->restarts > 3 && ir_create(job, ir->node_count)->node_capacity < 3 * ir->node_count);
}

int main(void) {
  check_job(grow_and_read_again, NULL);
  a_full_array_starts_the_job_over();
  for (size_t i = 0; i < COUNT_OF(breakages); i++) check_job(verifier_objects, (void *)&breakages[i]);
  check_job(equal_means_the_same_ref, NULL);
  return 0;
}
