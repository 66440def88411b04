/* system.h on Windows. Names cross as UTF-16, so they do not depend on the code page. */
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#include "cli.h"

/* The caller frees the result of each of these. */
static wchar_t *widen(const char *text) {
  int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
  wchar_t *wide = must_have(calloc((size_t)size + 1, sizeof *wide));
  MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
  return wide;
}

static char *narrow(const wchar_t *wide) {
  int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = must_have(calloc((size_t)size + 1, 1));
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
  return text;
}

static int last_errno(void) {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: return ENOENT;
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL: return ENOSPC;
    case ERROR_INVALID_NAME: return EINVAL;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    default: return EACCES;
  }
}

/* ---- Paths ---- */

/* Other reparse points than links, such as a cloud drive's placeholders, are plain files and folders. */
static PathKind kind_of_entry(DWORD attributes, DWORD tag) {
  bool is_link = tag == IO_REPARSE_TAG_SYMLINK || tag == IO_REPARSE_TAG_MOUNT_POINT;
  if (attributes & FILE_ATTRIBUTE_REPARSE_POINT && is_link) return PATH_OTHER;
  return attributes & FILE_ATTRIBUTE_DIRECTORY ? PATH_FOLDER : PATH_FILE;
}

/* A handle to ask questions of, which neither reads nor writes. */
static HANDLE open_to_ask(const char *path, DWORD flags) {
  wchar_t *wide = widen(path);
  HANDLE handle = CreateFileW(wide, FILE_READ_ATTRIBUTES, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
  free(wide);
  return handle;
}

static PathKind find_kind(const char *path, DWORD flags) {
  if (!strncmp(path, "\\\\.\\pipe\\", 9)) return PATH_OTHER; /* opening a pipe would use up its connection */
  HANDLE handle = open_to_ask(path, flags);
  if (handle == INVALID_HANDLE_VALUE) return PATH_ABSENT;
  FILE_ATTRIBUTE_TAG_INFO tagged = {0};
  BY_HANDLE_FILE_INFORMATION plain;
  bool on_disk = GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &plain);
  GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tagged, sizeof tagged);
  CloseHandle(handle);
  return on_disk ? kind_of_entry(plain.dwFileAttributes, tagged.ReparseTag) : PATH_OTHER;
}

PathKind path_kind(const char *path) { return find_kind(path, FILE_FLAG_OPEN_REPARSE_POINT); }
PathKind path_kind_through_links(const char *path) { return find_kind(path, 0); }

/* The one full name of what exists at the path, or NULL. The caller frees it. */
static char *final_path(const char *path) {
  HANDLE handle = open_to_ask(path, 0);
  if (handle == INVALID_HANDLE_VALUE) return NULL;
  DWORD size = GetFinalPathNameByHandleW(handle, NULL, 0, 0) + 1;
  wchar_t *wide = must_have(calloc(size, sizeof *wide));
  char *name = GetFinalPathNameByHandleW(handle, wide, size, 0) ? narrow(wide) : NULL;
  free(wide);
  CloseHandle(handle);
  return name;
}

bool is_same_folder(const char *a, const char *b) {
  char *first = final_path(a), *second = final_path(b);
  bool same = first && second && !strcmp(first, second);
  free(first);
  free(second);
  return same;
}

const char *base_name(const char *path) {
  for (const char *at = path; (at = strpbrk(at, "/\\:")) != NULL;) path = ++at;
  return path;
}

int make_folder(const char *path) {
  wchar_t *wide = widen(path);
  int error = CreateDirectoryW(wide, NULL) ? 0 : last_errno();
  free(wide);
  return error;
}

int list_folder(const char *path, EntryVisitor *visit, void *user) {
  char *pattern = new_string("%s%s*", path, *base_name(path) ? "\\" : "");
  wchar_t *wide = widen(pattern);
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(wide, &entry);
  int error = search == INVALID_HANDLE_VALUE ? last_errno() : 0;
  free(wide);
  free(pattern);
  if (error) return error;
  do {
    char *name = narrow(entry.cFileName);
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
      visit(user, name, kind_of_entry(entry.dwFileAttributes, entry.dwReserved0));
    free(name);
  } while (FindNextFileW(search, &entry));
  FindClose(search);
  return 0;
}

/* ---- Files ---- */

FILE *open_file(const char *path, OpenMode mode) {
  int flags = mode == OPEN_TO_READ ? _O_RDONLY : _O_WRONLY | _O_CREAT | (mode == OPEN_NEW ? _O_EXCL : _O_TRUNC);
  wchar_t *wide = widen(path);
  int file = _wopen(wide, flags | _O_BINARY, _S_IREAD | _S_IWRITE), error = errno;
  free(wide);
  errno = error;
  return file < 0 ? NULL : _fdopen(file, mode == OPEN_TO_READ ? "rb" : "wb");
}

/* NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime gives handles as integers. */
static HANDLE handle_of(FILE *stream) { return (HANDLE)_get_osfhandle(_fileno(stream)); }

uint64_t file_size(FILE *file) {
  LARGE_INTEGER size;
  bool has_size = GetFileType(handle_of(file)) == FILE_TYPE_DISK && GetFileSizeEx(handle_of(file), &size);
  return has_size ? (uint64_t)size.QuadPart : 0;
}

/* A file that is read-only needs no check here, since it cannot be renamed over. */
int find_replaceable(const char *path, char **file) {
  PathKind kind = path_kind(path);
  bool is_link = kind == PATH_OTHER && path_kind_through_links(path) == PATH_FILE;
  *file = is_link ? final_path(path) : kind == PATH_ABSENT || kind == PATH_FILE ? new_string("%s", path) : NULL;
  return 0;
}

/* A new file inherits its folder's permissions, as the old one did. */
void copy_permissions(const char *from, FILE *to) { (void)from, (void)to; }

int rename_over(const char *from, const char *to) {
  wchar_t *wide_from = widen(from), *wide_to = widen(to);
  int error = MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING) ? 0 : last_errno();
  free(wide_from);
  free(wide_to);
  return error;
}

void remove_file(const char *path) {
  wchar_t *wide = widen(path);
  DeleteFileW(wide);
  free(wide);
}

/* A console counts only if it takes the escape codes for colour and progress. */
bool is_terminal(FILE *stream) {
  DWORD mode;
  return GetConsoleMode(handle_of(stream), &mode) &&
         SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* ---- Interrupts. The handler runs on a thread of its own, and the process ends when it returns. ---- */

static SRWLOCK interrupt_lock = SRWLOCK_INIT;
static UINT first_code_page;

void hold_interrupts(void) { AcquireSRWLockShared(&interrupt_lock); }
void release_interrupts(void) { ReleaseSRWLockShared(&interrupt_lock); }

static BOOL WINAPI await_holders(DWORD event) {
  (void)event;
  AcquireSRWLockExclusive(&interrupt_lock);
  SetConsoleOutputCP(first_code_page);
  return FALSE;
}

/* ---- Threads and processes ---- */

static SRWLOCK threads_lock = SRWLOCK_INIT;

void lock_threads(void) { AcquireSRWLockExclusive(&threads_lock); }
void unlock_threads(void) { ReleaseSRWLockExclusive(&threads_lock); }

typedef struct Work {
  void (*function)(void *argument);
  void *argument;
} Work;

static DWORD WINAPI do_work(void *argument) {
  const Work *work = argument;
  work->function(work->argument);
  return 0;
}

void run_on_threads(size_t count, void (*work)(void *argument), void *argument) {
  Work shared = {work, argument};
  HANDLE helpers[MOST_THREADS - 1];
  size_t started = 0;
  for (; started < COUNT_OF(helpers) && started + 1 < count; started++) {
    helpers[started] = CreateThread(NULL, THREAD_STACK_SIZE, do_work, &shared, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!helpers[started]) break;
  }
  work(argument);
  while (started--) {
    WaitForSingleObject(helpers[started], INFINITE);
    CloseHandle(helpers[started]);
  }
}

/* A program gets its arguments as one line, and splits it. There, backslashes are special only before a quote. */
static void append_quoted(Buffer *line, const char *argument) {
  buffer_printf(line, "%s\"", line->size ? " " : "");
  for (const char *at = argument; *at; at++) {
    char next = at[strspn(at, "\\")];
    if (next == '"' || !next) buffer_append(line, "\\", 1);
    buffer_append(line, at, 1);
  }
  buffer_append(line, "\"", 1);
}

int run_process(char **command, bool *succeeded) {
  Buffer line = {0};
  for (; *command; command++) append_quoted(&line, *command);
  wchar_t *wide = widen(line.data);
  STARTUPINFOW start = {.cb = sizeof start};
  PROCESS_INFORMATION child;
  int error = CreateProcessW(NULL, wide, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child) ? 0 : last_errno();
  free(wide);
  free(line.data);
  if (error) return error;
  DWORD code;
  WaitForSingleObject(child.hProcess, INFINITE);
  *succeeded = GetExitCodeProcess(child.hProcess, &code) && !code;
  CloseHandle(child.hProcess);
  CloseHandle(child.hThread);
  return 0;
}

int wmain(int count, wchar_t **wide_arguments);

int wmain(int count, wchar_t **wide_arguments) {
  Strings arguments = {0};
  for (int i = 0; i < count; i++) strings_add(&arguments, narrow(wide_arguments[i]));
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
  first_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  SetConsoleCtrlHandler(await_holders, TRUE);
  int code = run_program(count, arguments.items);
  SetConsoleOutputCP(first_code_page);
  strings_free(&arguments);
  return code;
}
