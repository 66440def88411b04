/* What the command line needs from the system. system_posix.c and system_windows.c each provide all of it.
 * Paths and arguments are UTF-8. A function that returns an int gives 0 or an errno value. */
#ifndef SPRY_CLI_SYSTEM_H
#define SPRY_CLI_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* In main.c. The system's file holds the entry point, which sets up the process and calls this. */
int run_program(int count, char **arguments);

/* ---- Paths ---- */

typedef enum PathKind { PATH_ABSENT, PATH_FILE, PATH_FOLDER, PATH_OTHER } PathKind;

/* A link is PATH_OTHER. */
PathKind path_kind(const char *path);
PathKind path_kind_through_links(const char *path);
bool is_same_folder(const char *a, const char *b);
const char *base_name(const char *path);
int make_folder(const char *path);

/* Gets each entry but "." and "..". */
typedef void EntryVisitor(void *user, const char *name, PathKind kind);
int list_folder(const char *path, EntryVisitor *visit, void *user);

/* ---- Files ---- */

typedef enum OpenMode { OPEN_TO_READ, OPEN_TO_OVERWRITE, OPEN_NEW } OpenMode;

/* A binary stream; or NULL, with errno set. */
FILE *open_file(const char *path, OpenMode mode);
/* 0 for what has no size, such as a pipe. */
uint64_t file_size(FILE *file);
/* Finds the regular file, old or new, that a write to the path stands for. The caller frees it. It is NULL for what can
 * only be written in place, such as a device. */
int find_replaceable(const char *path, char **file);
void copy_permissions(const char *from, FILE *to);
int rename_over(const char *from, const char *to);
void remove_file(const char *path);
/* Between these, Ctrl-C and the like do not end the process; they do so afterwards. Any thread may call them. */
void hold_interrupts(void);
void release_interrupts(void);
bool is_terminal(FILE *stream);

/* ---- Threads and processes ---- */

enum { MOST_THREADS = 256, THREAD_STACK_SIZE = 8 << 20 };

/* Calls the function on up to that many threads and waits. This thread is one, so it runs even if no other can start.
 */
void run_on_threads(size_t count, void (*work)(void *argument), void *argument);
/* One lock for all that the threads share. */
void lock_threads(void);
void unlock_threads(void);
/* Runs a program, without a shell, and waits. The command ends with NULL. */
int run_process(char **command, bool *succeeded);

#endif
