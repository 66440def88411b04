/* Runs many tasks on threads. Reports come out in the order of the tasks, however many threads there are. */
#include <stdlib.h>
#include <time.h>

#include "cli.h"

typedef struct Task {
  Report report;
  bool finished;
} Task;

typedef struct Queue {
  const Tasks *given;
  Task *tasks;
  size_t count;
  size_t started, printed, failures; /* the threads' lock guards these, what follows, and the tasks' finished flags */
  bool shows_progress;
  time_t progress_time;
} Queue;

static void clear_progress(const Queue *queue) {
  if (queue->shows_progress) fputs("\r\033[K", stderr);
}

static void print_finished(Queue *queue) {
  for (; queue->printed < queue->count && queue->tasks[queue->printed].finished; queue->printed++) {
    Report *report = &queue->tasks[queue->printed].report;
    if (report->text.size || queue->given->invocation->json) {
      clear_progress(queue);
      queue->progress_time = 0;
    }
    queue->failures += report_finish(report) != 0;
  }
  if (queue->shows_progress && queue->progress_time != time(NULL)) {
    queue->progress_time = time(NULL);
    fprintf(stderr, "\r%zu of %zu %ss", queue->printed, queue->count, queue->given->noun);
  }
}

static void work(void *argument) {
  Queue *queue = argument;
  const Tasks *given = queue->given;
  lock_threads();
  while (queue->started < queue->count) {
    size_t number = queue->started++;
    unlock_threads();
    Task *task = &queue->tasks[number];
    task->report = (Report){given->invocation, given->names->items[number], .names_file = true};
    given->run(&task->report, number, given->argument);
    lock_threads();
    task->finished = true;
    print_finished(queue);
  }
  unlock_threads();
}

bool run_tasks(const Tasks *tasks) {
  const Invocation *invocation = tasks->invocation;
  size_t count = tasks->names->count;
  Queue queue = {tasks, must_have(calloc(count + 1, sizeof(Task))), count,
                 .shows_progress = !invocation->as_peer && is_terminal(stderr)};
  run_on_threads(invocation->threads < count ? invocation->threads : count, work, &queue);
  free(queue.tasks);
  clear_progress(&queue);
  if (!invocation->as_peer && !invocation->json) {
    fprintf(stderr, "%zu %s%s: %zu %s, %zu failed\n", count, tasks->noun, count == 1 ? "" : "s", count - queue.failures,
            tasks->success, queue.failures);
  }
  return !queue.failures;
}
