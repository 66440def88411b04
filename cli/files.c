/* Reading and writing files, so that a failure never leaves half of one behind. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

#ifdef _WIN32
#include <windows.h>
#define lstat stat
#define S_ISLNK(mode) false
#define fchmod(file, mode) 0
#define mkdir(path, mode) mkdir(path)
#define realpath(path, into) _fullpath(into, path, 0)
#define rename(from, to) (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) ? 0 : (errno = EACCES))
#else
#define O_BINARY 0
#endif

enum { READ_STEP = 1 << 16, LARGEST_TRANSFER = 1 << 30 };

bool is_folder(const char *path) {
  struct stat status;
  return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool is_terminal(FILE *stream) { return isatty(fileno(stream)); }

bool wants_color(FILE *stream) {
  const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
  return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) && is_terminal(stream);
}

/* These return 0 or an errno value. */
static int read_all(int file, Buffer *contents) {
  struct stat status;
  bool sized = !fstat(file, &status) && S_ISREG(status.st_mode) && status.st_size > 0;
  if (sized && status.st_size >= LARGEST_TRANSFER) return EFBIG;
  buffer_reserve(contents, sized ? (size_t)status.st_size + 1 : READ_STEP);
  while (contents->size < LARGEST_TRANSFER) {
    char *place = buffer_reserve(contents, 1);
    ssize_t size = read(file, place, contents->capacity - contents->size - 1);
    if (size < 0) return errno;
    place[size] = '\0';
    contents->size += (size_t)size;
    if (!size || (sized && contents->size == (size_t)status.st_size)) return 0;
  }
  return EFBIG;
}

static int write_all(int file, const char *data, size_t size) {
  while (size) {
    ssize_t written = write(file, data, size < LARGEST_TRANSFER ? size : LARGEST_TRANSFER);
    if (written < 0) return errno;
    data += written;
    size -= (size_t)written;
  }
  return 0;
}

static int write_and_close(int file, const void *data, size_t size) {
  if (file < 0) return errno;
  int error = write_all(file, data, size);
  return close(file) && !error ? errno : error;
}

/* Writes a neighbour of the path and renames it. The old file's status, if there is one, gives the permissions. */
static int replace_file(const char *path, const struct stat *old, const void *data, size_t size) {
  static atomic_uint serial;
  int folder_length = (int)(base_name(path) - path), file;
  char *temporary = NULL;
  do {
    free(temporary);
    temporary = new_string("%.*s.spry-%ld-%u", folder_length, path, (long)getpid(), serial++);
    file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_BINARY, 0666);
  } while (file < 0 && errno == EEXIST);
  /* Some file systems have no permissions to keep, so a failure here is no reason to stop. */
  if (file >= 0 && old) (void)fchmod(file, old->st_mode & 0777);
  int error = write_and_close(file, data, size);
  if (!error && rename(temporary, path)) error = errno;
  if (error && file >= 0) unlink(temporary);
  free(temporary);
  return error;
}

static int write_path(const char *path, const void *data, size_t size) {
  struct stat status;
  if (lstat(path, &status)) return replace_file(path, NULL, data, size);
  bool is_link = S_ISLNK(status.st_mode);
  /* Such links as /dev/stdout name an open file, which a rename would not reach. */
  bool names_open_file = is_link && (!strncmp(path, "/dev/", 5) || !strncmp(path, "/proc/", 6));
  if (names_open_file || (is_link && stat(path, &status)) || !S_ISREG(status.st_mode)) {
    return write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_BINARY, 0666), data, size);
  }
  if (access(path, W_OK)) return errno;
  if (!is_link) return replace_file(path, &status, data, size);
  char *resolved = realpath(path, NULL);
  int error = resolved ? replace_file(resolved, &status, data, size) : errno;
  free(resolved);
  return error;
}

const char *base_name(const char *path) {
  for (const char *at = path; *at; at++) {
    if (*at == '/') path = at + 1;
#ifdef _WIN32
    if (*at == '\\' || *at == ':') path = at + 1;
#endif
  }
  return path;
}

bool read_file(Report *report, const char *path, Buffer *contents) {
  bool standard = !strcmp(path, "-");
  int file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_BINARY);
  *contents = (Buffer){0};
  int error = file < 0 ? errno : read_all(file, contents);
  if (file >= 0 && !standard) close(file);
  if (!error) return true;
  free(contents->data);
  *contents = (Buffer){0};
  return report_error(report, "cannot read '%s': %s", path, error == EFBIG ? "the limit is 1 GiB" : strerror(error));
}

bool write_file(Report *report, const char *path, const void *data, size_t size) {
  if (!strcmp(path, "-")) {
    int error = fflush(stdout) ? errno : write_all(STDOUT_FILENO, data, size);
    return !error || report_error(report, "cannot write to standard output: %s", strerror(error));
  }
  int error = write_path(path, data, size);
  return !error || report_error(report, "cannot write '%s': %s", path, strerror(error));
}

bool write_result(Report *report, const char *path, const SpryResult *result) {
  size_t count;
  const uint32_t *words = spry_result_words(result, &count);
  if (words) return write_file(report, path, words, count * sizeof *words);
  const char *text = spry_result_text(result, &count);
  return write_file(report, path, text, count);
}

bool make_parent_folders(Report *report, const char *path) {
  char *folder = new_string("%.*s", (int)(base_name(path) - path), path);
  bool ok = true, exists = is_folder(folder);
  for (char *slash = folder; ok && !exists && *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    int error = mkdir(folder, 0777) ? errno : 0;
    if (error && !is_folder(folder))
      ok = report_error(report, "cannot make the folder '%s': %s", folder, strerror(error));
    *slash = '/';
  }
  free(folder);
  return ok;
}
