/* system.h on Linux, macOS and the like, and on Emscripten, which has neither threads nor processes. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"

/* ---- Paths ---- */

static PathKind kind_of_mode(mode_t mode) {
  return S_ISREG(mode) ? PATH_FILE : S_ISDIR(mode) ? PATH_FOLDER : PATH_OTHER;
}

PathKind path_kind(const char *path) {
  struct stat status;
  return lstat(path, &status) ? PATH_ABSENT : kind_of_mode(status.st_mode);
}

PathKind path_kind_through_links(const char *path) {
  struct stat status;
  return stat(path, &status) ? PATH_ABSENT : kind_of_mode(status.st_mode);
}

bool is_same_folder(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_ino == second.st_ino && first.st_dev == second.st_dev;
}

const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

int make_folder(const char *path) { return mkdir(path, 0777) ? errno : 0; }

/* Listing is the part of a batch that threads cannot share, so it saves a system call for each file where it can. */
static PathKind kind_of_entry(const char *folder, const struct dirent *entry) {
#ifdef DT_REG
  if (entry->d_type == DT_REG) return PATH_FILE;
#endif
  char *path = new_string("%s/%s", folder, entry->d_name);
  PathKind kind = path_kind(path);
  free(path);
  return kind;
}

int list_folder(const char *path, EntryVisitor *visit, void *user) {
  DIR *folder = opendir(path);
  if (!folder) return errno;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      visit(user, entry->d_name, kind_of_entry(path, entry));
  }
  closedir(folder);
  return 0;
}

/* ---- Files ---- */

FILE *open_file(const char *path, OpenMode mode) {
  return fopen(path, mode == OPEN_TO_READ ? "rb" : mode == OPEN_NEW ? "wbx" : "wb");
}

uint64_t file_size(FILE *file) {
  struct stat status;
  return !fstat(fileno(file), &status) && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

int find_replaceable(const char *path, char **file) {
  *file = NULL;
  PathKind kind = path_kind(path);
  /* Such links as /dev/stdout name an open file, which a rename would not reach. */
  bool is_link = kind == PATH_OTHER && strncmp(path, "/dev/", 5) != 0 && strncmp(path, "/proc/", 6) != 0 &&
                 path_kind_through_links(path) == PATH_FILE;
  if (kind != PATH_ABSENT && kind != PATH_FILE && !is_link) return 0;
  if (kind != PATH_ABSENT && access(path, W_OK)) return errno;
  *file = is_link ? realpath(path, NULL) : new_string("%s", path);
  return *file ? 0 : errno;
}

/* Some file systems have no permissions to keep, so a failure here is no reason to stop. */
void copy_permissions(const char *from, FILE *to) {
  struct stat status;
  if (!stat(from, &status)) (void)fchmod(fileno(to), status.st_mode & 0777);
}

int rename_over(const char *from, const char *to) { return rename(from, to) ? errno : 0; }

void remove_file(const char *path) { unlink(path); }

bool is_terminal(FILE *stream) {
#ifdef __EMSCRIPTEN__
  (void)stream;
  return false; /* its isatty says yes of every standard stream */
#else
  return isatty(fileno(stream));
#endif
}

/* ---- Interrupts. The last to act, of the handler and the holders, ends the process. ---- */

static atomic_int holders, pending_signal;

static void end_if_interrupted(void) {
  int number = pending_signal;
  if (!number || holders) return;
  signal(number, SIG_DFL);
  raise(number);
}

static void note_interrupt(int number) {
  pending_signal = number;
  end_if_interrupted();
}

void release_interrupts(void) {
  holders--;
  end_if_interrupted();
}

void hold_interrupts(void) {
  holders++;
  if (!pending_signal) return;
  release_interrupts();
  for (;;) pause(); /* until another holder has finished */
}

/* ---- Threads and processes ---- */

static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;

void lock_threads(void) { pthread_mutex_lock(&threads_lock); }
void unlock_threads(void) { pthread_mutex_unlock(&threads_lock); }

typedef struct Work {
  void (*function)(void *argument);
  void *argument;
} Work;

static void *do_work(void *argument) {
  const Work *work = argument;
  work->function(work->argument);
  return NULL;
}

void run_on_threads(size_t count, void (*work)(void *argument), void *argument) {
  Work shared = {work, argument};
  pthread_t helpers[MOST_THREADS - 1];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
  size_t started = 0;
  while (started < COUNT_OF(helpers) && started + 1 < count &&
         !pthread_create(&helpers[started], &attributes, do_work, &shared)) {
    started++;
  }
  pthread_attr_destroy(&attributes);
  work(argument);
  while (started) pthread_join(helpers[--started], NULL);
}

/* With these ignored, a closed pipe and a file past its size limit are failed writes, which are reported and undone. */
static const int ignored_signals[] = {SIGPIPE, SIGXFSZ};

#ifdef __EMSCRIPTEN__
int run_process(char **command, bool *succeeded) {
  (void)command, (void)succeeded;
  return ENOSYS;
}
#else
extern char **environ;

int run_process(char **command, bool *succeeded) {
  posix_spawnattr_t attributes;
  sigset_t restored;
  int error = posix_spawnattr_init(&attributes), status = 0;
  if (error) return error;
  sigemptyset(&restored);
  for (size_t i = 0; i < COUNT_OF(ignored_signals); i++) sigaddset(&restored, ignored_signals[i]);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child;
  error = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
  posix_spawnattr_destroy(&attributes);
  if (!error && waitpid(child, &status, 0) < 0) error = errno;
  *succeeded = WIFEXITED(status) && !WEXITSTATUS(status);
  return error;
}
#endif

int main(int count, char **arguments) {
  static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  for (size_t i = 0; i < COUNT_OF(ignored_signals); i++) signal(ignored_signals[i], SIG_IGN);
  for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
    struct sigaction action = {.sa_flags = SA_RESTART}, old;
    action.sa_handler = note_interrupt;
    /* What the caller ignores, as nohup does, stays ignored. */
    if (!sigaction(interrupts[i], NULL, &old) && old.sa_handler != SIG_IGN) sigaction(interrupts[i], &action, NULL);
  }
  return run_program(count, arguments);
}
