/* Cases run in a child process, many to each, so that a crash or a hang is a finding like any other. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "case.h"
#include "grammar/target.h"

enum { SECONDS_FOR_A_CASE = 60, MOST_CANDIDATES = 3000, SAVED_OF_A_KIND = 2, KINDS = 1021, FRESH_CASE_ODDS = 6 };

/* The processes share this. */
typedef struct Progress {
  const Hunt *hunt;
  Guide *guide; /* or NULL */
  time_t start;
  uint64_t run, verified, failed;
  uint8_t seen[KINDS];
  Case current, candidate;
  Judgement judgement, retrial;
  bool crashes;
} Progress;

void *share_memory(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(memory != MAP_FAILED);
  return memory;
}

typedef void Task(Progress *progress);

/* Returns whether the child ended of its own accord; else the judgement says how it did. */
static bool in_child(Task *task, Progress *progress, Judgement *judgement) {
  fflush(stdout);
  pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    task(progress);
    _exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  if (!status) return true;
  judgement->fault = (uint32_t)status;
  snprintf(judgement->text, sizeof judgement->text, "%s\n",
           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a check or a sanitizer ended the process");
  return false;
}

static void judge_in_time(const Progress *progress, const Case *subject, Judgement *judgement) {
  *judgement = (Judgement){0};
  alarm(SECONDS_FOR_A_CASE);
  progress->hunt->judge(subject, judgement);
}

static bool is_over(const Progress *progress) {
  const Hunt *hunt = progress->hunt;
  return progress->run - hunt->first_run >= hunt->runs || (uint64_t)(time(NULL) - progress->start) >= hunt->seconds;
}

static void run_until_failure(Progress *progress) {
  Guide *guide = progress->guide;
  Case *subject = &progress->current;
  for (; !is_over(progress); progress->run++) {
    alarm(SECONDS_FOR_A_CASE);
    Random random = hash_mix(hash_mix(1, progress->hunt->seed), progress->run);
    if (guide && !one_in(&random, FRESH_CASE_ODDS) && guide_recall(guide, subject, &random)) {
      vary_case(subject, &random);
    } else {
      make_case(subject, progress->hunt->seeds, random);
    }
    if (guide) guide_begin_run(guide);
    judge_in_time(progress, subject, &progress->judgement);
    if (progress->judgement.fault) return;
    if (guide) guide_end_run(guide, subject, &random);
    progress->verified += progress->judgement.is_verified;
  }
}

/* ---- Reducing ---- */

static void retry(Progress *progress) { judge_in_time(progress, &progress->candidate, &progress->retrial); }

static void retry_in_silence(Progress *progress) {
  close(STDERR_FILENO);
  retry(progress);
}

/* Keeps the candidate if it fails alike, and else takes the change back. */
static bool keep_if_failing(Progress *progress) {
  if (progress->crashes) in_child(retry_in_silence, progress, &progress->retrial);
  if (!progress->crashes) retry(progress);
  bool fails = progress->retrial.fault == progress->judgement.fault;
  if (fails) {
    progress->current = progress->candidate;
    progress->judgement = progress->retrial;
  } else {
    progress->candidate = progress->current;
  }
  return fails;
}

static void reduce_command(Progress *progress) {
  Case *candidate = &progress->candidate;
  for (uint32_t bit = FIRST_OPTIMIZER_SWITCH; bit < SWITCH_COUNT; bit++) {
    if (!(candidate->switches >> bit & 1)) continue;
    candidate->switches ^= 1u << bit;
    keep_if_failing(progress);
  }
  for (uint32_t at = candidate->flag_count; at--;) {
    memmove(candidate->flags + at, candidate->flags + at + 1, (size_t)(--candidate->flag_count - at) * FLAG_SIZE);
    keep_if_failing(progress);
  }
}

static void reduce(Progress *progress) {
  Case *candidate = &progress->candidate;
  *candidate = progress->current;
  if (!keep_if_failing(progress)) return;
  uint32_t budget = MOST_CANDIDATES;
  for (bool shrank = true; shrank;) {
    shrank = false;
    reduce_command(progress);
    for (uint32_t which = 0; which <= case_links(candidate); which++) {
      for (uint64_t number = 0; budget && next_smaller(candidate, which, &number); budget--) {
        bool kept = keep_if_failing(progress);
        number += !kept;
        shrank |= kept;
      }
    }
  }
}

/* ---- Saving ---- */

static void print_command(FILE *file, const Case *subject, const char *name) {
  char target[64] = "";
  if (subject->target) snprintf(target, sizeof target, " --target-env %s", targets[subject->target].name);
  if (*subject->variant)
    fprintf(file, "echo variant %s| spry specialize --verify --variants -%s", subject->variant, target);
  else
    fprintf(file, "spry %s%s", case_links(subject) ? "link" : "opt --verify", target);
  for (uint32_t bit = case_links(subject) ? FIRST_LINKER_SWITCH : 0; bit < SWITCH_COUNT; bit++)
    if (subject->switches >> bit & 1) fprintf(file, " %s", case_switches[bit].flag);
  for (uint32_t i = 0; i < subject->flag_count; i++)
    fprintf(file, strchr(subject->flags[i], '=') ? " '%s'" : " %s", subject->flags[i]);
  fprintf(file, " %s.spv", name);
  if (case_links(subject)) fprintf(file, " %s-second.spv", name);
  fprintf(file, " -o %s.out", name);
  if (case_links(subject))
    fprintf(file, " && spry val%s%s %s.out", target,
            subject->switches >> SCALAR_LAYOUT & 1 ? " --scalar-block-layout" : "", name);
  fputc('\n', file);
}

static FILE *create(const char *name, const char *ending) {
  char path[4200];
  snprintf(path, sizeof path, "%s%s", name, ending);
  FILE *file = fopen(path, "wb");
  if (!file) perror(path);
  CHECK(file);
  return file;
}

static void save(const Progress *progress) {
  const Case *subject = &progress->current;
  char name[4096];
  mkdir(progress->hunt->folder, 0777);
  snprintf(name, sizeof name, "%s/%llu-%llu", progress->hunt->folder, (unsigned long long)progress->hunt->seed,
           (unsigned long long)progress->run);
  for (uint32_t which = 0; which <= case_links(subject); which++) {
    FILE *file = create(name, which ? "-second.spv" : ".spv");
    const Module *module = &subject->modules[which];
    CHECK(fwrite(module->words, sizeof *module->words, module->count, file) == module->count && !fclose(file));
  }
  FILE *files[] = {create(name, ".txt"), stdout};
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    print_command(files[i], subject, name);
    fprintf(files[i], "%s\n", progress->judgement.text);
  }
  CHECK(!fclose(files[0]));
}

uint64_t hunt_for_faults(const Hunt *hunt) {
  if (flag_without_values()) fprintf(stderr, "error: add values for %s to valid/flags.c\n", flag_without_values());
  CHECK(!flag_without_values());
  Progress *progress = share_memory(sizeof *progress);
  progress->hunt = hunt;
  progress->guide = hunt->counters.count ? guide_create(hunt->counters) : NULL;
  progress->start = time(NULL);
  for (progress->run = hunt->first_run; !is_over(progress); progress->run++) {
    progress->judgement.fault = 0;
    progress->crashes = !in_child(run_until_failure, progress, &progress->judgement);
    uint32_t fault = progress->judgement.fault;
    if (!fault) break;
    progress->failed++;
    if (progress->seen[fault % KINDS] == SAVED_OF_A_KIND) continue;
    progress->seen[fault % KINDS]++;
    if (fault != SIGALRM) in_child(reduce, progress, &progress->retrial);
    save(progress);
  }
  uint64_t failed = progress->failed;
  struct rusage usage;
  CHECK(!getrusage(RUSAGE_CHILDREN, &usage));
  printf("%llu runs from %u modules in %lld s, with %lld s of CPU time: %llu verified, %llu failed\n",
         (unsigned long long)(progress->run - hunt->first_run), hunt->seeds->count,
         (long long)(time(NULL) - progress->start), (long long)usage.ru_utime.tv_sec + usage.ru_stime.tv_sec,
         (unsigned long long)progress->verified, (unsigned long long)failed);
  if (progress->guide) {
    printf("%u features were reached\n", guide_feature_count(progress->guide));
    guide_destroy(progress->guide);
  }
  munmap(progress, sizeof *progress);
  return failed;
}
