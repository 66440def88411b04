/* Reading and writing files, so that neither a failure nor an interrupt leaves half of one behind. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum { READ_STEP = 1 << 16, LARGEST_FILE = 1 << 30 };

bool is_folder(const char *path) { return strcmp(path, "-") != 0 && path_kind_through_links(path) == PATH_FOLDER; }

bool wants_color(FILE *stream) {
  const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
  return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) && is_terminal(stream);
}

/* These return 0 or an errno value. */
static int read_all(FILE *file, Buffer *contents) {
  uint64_t known_size = file_size(file);
  if (known_size >= LARGEST_FILE) return EFBIG;
  buffer_reserve(contents, known_size ? (size_t)known_size + 1 : READ_STEP);
  while (contents->size < LARGEST_FILE) {
    char *place = buffer_reserve(contents, 1);
    size_t size = fread(place, 1, contents->capacity - contents->size - 1, file);
    place[size] = '\0';
    contents->size += size;
    if (ferror(file)) return errno;
    if (feof(file)) return contents->size < LARGEST_FILE ? 0 : EFBIG;
  }
  return EFBIG;
}

static int read_path(const char *path, Buffer *contents) {
  FILE *file = open_file(path, OPEN_TO_READ);
  if (!file) return errno;
  int error = read_all(file, contents);
  fclose(file);
  return error;
}

static int write_all(FILE *file, const void *data, size_t size) {
  return (size && fwrite(data, 1, size, file) != size) || fflush(file) ? errno : 0;
}

static int write_and_close(FILE *file, const void *data, size_t size) {
  if (!file) return errno;
  setvbuf(file, NULL, _IONBF, 0); /* all goes out in one call */
  int error = write_all(file, data, size);
  return fclose(file) && !error ? errno : error;
}

/* Writes a neighbour of the path and renames it. */
static int replace_file(const char *path, const void *data, size_t size) {
  int folder_length = (int)(base_name(path) - path);
  char *temporary = NULL;
  FILE *file;
  unsigned number = 0;
  hold_interrupts();
  do {
    free(temporary);
    temporary = new_string("%.*s.spry-%u", folder_length, path, number++);
    file = open_file(temporary, OPEN_NEW);
  } while (!file && errno == EEXIST);
  bool is_ours = file != NULL;
  if (is_ours) copy_permissions(path, file);
  int error = write_and_close(file, data, size);
  if (!error) error = rename_over(temporary, path);
  if (error && is_ours) remove_file(temporary);
  release_interrupts();
  free(temporary);
  return error;
}

static int write_path(const char *path, const void *data, size_t size) {
  char *regular;
  int error = find_replaceable(path, &regular);
  if (error) return error;
  error = regular ? replace_file(regular, data, size) : write_and_close(open_file(path, OPEN_TO_OVERWRITE), data, size);
  free(regular);
  return error;
}

bool read_file(Report *report, const char *path, Buffer *contents) {
  *contents = (Buffer){0};
  int error = strcmp(path, "-") != 0 ? read_path(path, contents) : read_all(stdin, contents);
  if (!error) return true;
  free(contents->data);
  *contents = (Buffer){0};
  return report_error(report, "cannot read '%s': %s", path, error == EFBIG ? "the limit is 1 GiB" : strerror(error));
}

char *read_text_file(Report *report, const char *path, Buffer *contents) {
  if (!read_file(report, path, contents)) return NULL;
  if (strlen(contents->data) == contents->size)
    return contents->data + (strncmp(contents->data, "\xEF\xBB\xBF", 3) ? 0 : 3);
  report_error(report, "'%s' is UTF-16 or binary; it must be saved as UTF-8", path);
  return NULL;
}

bool write_file(Report *report, const char *path, const void *data, size_t size) {
  if (!strcmp(path, "-")) {
    int error = write_all(stdout, data, size);
    return !error || report_error(report, "cannot write to standard output: %s", strerror(error));
  }
  int error = write_path(path, data, size);
  return !error || report_error(report, "cannot write '%s': %s", path, strerror(error));
}

bool update_file(Report *report, const char *path, const void *data, size_t size) {
  Buffer old = {0};
  bool is_current = strcmp(path, "-") != 0 && path_kind_through_links(path) == PATH_FILE && !read_path(path, &old) &&
                    old.size == size && (!size || !memcmp(old.data, data, size));
  free(old.data);
  return is_current || write_file(report, path, data, size);
}

const void *result_bytes(const SpryResult *result, size_t *size) {
  const uint32_t *words = spry_result_words(result, size);
  if (!words) return spry_result_text(result, size);
  *size *= sizeof *words;
  return words;
}

bool write_result(Report *report, const char *path, const SpryResult *result) {
  size_t size;
  const void *bytes = result_bytes(result, &size);
  return write_file(report, path, bytes, size);
}

/* Drops the last name of a path, and the separator before it. */
static char *parent_of(const char *path) {
  int length = (int)(base_name(path) - path);
  return new_string("%.*s", length > 1 ? length - 1 : length, path);
}

bool make_parent_folders(Report *report, const char *path) {
  char *folder = parent_of(path);
  bool ok = !*folder || !strcmp(folder, path) || path_kind_through_links(folder) == PATH_FOLDER;
  if (!ok && make_parent_folders(report, folder)) {
    int error = make_folder(folder);
    ok = !error || path_kind_through_links(folder) == PATH_FOLDER ||
         report_error(report, "cannot make the folder '%s': %s", folder, strerror(error));
  }
  free(folder);
  return ok;
}
