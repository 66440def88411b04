/* What the commands share. A command is one file that defines a Command, and a row in main.c. */
#ifndef SPRY_CLI_CLI_H
#define SPRY_CLI_CLI_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "spry.h"
#include "system.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#if defined(__MINGW32__)
#define PRINTF_LIKE(format_at) __attribute__((format(gnu_printf, format_at, (format_at) + 1)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define PRINTF_LIKE(format_at)
#endif

/* ---- buffer.c: memory. Running out of it ends the program. ---- */

/* Grows as needed, and ends with a zero byte once anything was added. The owner frees data. */
typedef struct Buffer {
  char *data;
  size_t size, capacity;
} Buffer;

typedef struct Strings {
  char **items;
  size_t count;
} Strings;

void *must_have(void *memory);
/* Makes room for that many more bytes, and returns where they go. */
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *data, size_t size);
PRINTF_LIKE(2) void buffer_printf(Buffer *buffer, const char *format, ...);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments);
/* The caller frees the string. */
PRINTF_LIKE(1) char *new_string(const char *format, ...);
/* Takes ownership of the string. */
void strings_add(Strings *strings, char *string);
void strings_free(Strings *strings);

/* ---- Commands and their flags ---- */

typedef struct Command Command;
typedef struct Flag Flag;

/* One run of the program. */
typedef struct Invocation {
  const Command *command;
  bool as_peer; /* started as spirv-NAME, not as spry NAME */
  SpryContext *context;
  SpryOptions *options;
  Strings inputs;   /* the arguments that are not flags */
  char *output;     /* from -o, or NULL */
  uint32_t threads; /* from -j, or 0 */
  bool json;        /* from --format: messages are JSON, on standard output */
  bool sarif;       /* and all of them one SARIF log */
  bool json_output; /* from the --format of a command whose messages stay text */
  bool warnings_fail;
  Strings passes;  /* of a command that defers them */
  bool show_notes; /* off under the peer's names, unless a flag asks for what notes carry */
  bool done;       /* --help or --version has answered */
} Invocation;

/* Returns false after printing an error. The value is NULL for a switch, and lasts only for this call. */
typedef bool FlagAction(Invocation *invocation, const Flag *flag, const char *value);

/* A table of flags ends with a row of zeros. A value may follow as "--flag=value" or as the next argument. */
struct Flag {
  const char *name;
  const char *value; /* how the help names the value; NULL for a switch */
  const char *help;
  SpryOption option;  /* without an action: set to 1 by a switch, or to the value as a number */
  FlagAction *action; /* optional */
};

struct Command {
  const char *name;
  const char *summary;
  const char *usage;                  /* what follows the name */
  const char *details;                /* optional paragraphs for the help */
  const Flag *flags[6];               /* tables */
  bool takes_passes;                  /* any other flag is a pass */
  bool defers_passes;                 /* which it adds itself, after its own */
  int (*run)(Invocation *invocation); /* returns the exit code */
};

/* ---- flags.c, common_flags.c, help.c ---- */

extern const Flag general_flags[];       /* --help, --version: every command has them */
extern const Flag output_flags[];        /* -o */
extern const Flag target_flags[];        /* --target-env */
extern const Flag validator_flags[];     /* the relaxed rules and the limits */
extern const Flag batch_flags[];         /* -j */
extern const Flag format_flags[];        /* --format, for messages */
extern const Flag output_format_flags[]; /* --format, for the output */
extern const Flag optimizer_flags[];     /* --skip-validation, --preserve-bindings and the like; in opt.c */

/* The flag of that number, counting through the tables of the command; NULL past the end. */
const Flag *command_flag(const Command *command, size_t number);
bool parse_arguments(Invocation *invocation, char *const *arguments, size_t count);
/* Each of these returns false after printing an error. */
bool parse_number(const Flag *flag, const char *text, uint32_t *number);
bool set_option(Invocation *invocation, SpryOption option, uint32_t value);
bool add_pass(Invocation *invocation, const char *flag);
/* The one input: "-" if none was given, NULL after printing an error if there are more. */
const char *single_input(const Invocation *invocation);

/* Tracks the candidate that is closest to a mistyped word. Start with the word alone. */
typedef struct Nearest {
  const char *word, *best;
  size_t distance;
} Nearest;

void consider_candidate(Nearest *nearest, const char *candidate);
/* The length of a flag's name, without any "=value" or "[=value]". */
size_t flag_name_length(const char *flag);
void print_help(const Invocation *invocation);
void print_version(bool as_peer);

/* ---- report.c ---- */

/* Prints "error: ..." at once. Returns false. */
PRINTF_LIKE(1) bool fail(const char *format, ...);

/* The messages about one file. They are held back, so that threads do not interleave them. */
typedef struct Report {
  const Invocation *invocation;
  const char *path;
  bool names_file;  /* one of many: each message says which */
  bool text_input;  /* positions are a line and a column */
  bool spans_files; /* the messages name their files themselves, and most have no position */
  bool failed;
  Buffer text;
  Buffer assembly; /* the text that read_module assembled, if it did */
} Report;

/* Returns false. */
PRINTF_LIKE(2) bool report_error(Report *report, const char *format, ...);
/* Adds the messages of a library call, and returns whether it succeeded. */
bool report_result(Report *report, SpryStatus status, const SpryResult *result);
/* Prints and frees the report, and returns the exit code. */
int report_finish(Report *report);

/* ---- json.c, sarif.c, table.c ---- */

/* Appends the text as a JSON string, with its quotes. */
void append_json_string(Buffer *buffer, const char *text);
/* Each of these appends an item, after any comma that is due. The key is NULL in a list. A literal may be "{" or "[".
 */
void json_put(Buffer *buffer, const char *key, const char *literal);
void json_string(Buffer *buffer, const char *key, const char *value); /* nothing for NULL */
void json_number(Buffer *buffer, const char *key, unsigned long long value);
void json_bool(Buffer *buffer, const char *key, bool value);
static inline void json_close(Buffer *buffer, const char *brackets) { buffer_printf(buffer, "%s", brackets); }

/* A log is printed in pieces: its start, the results of each report, and its end. */
void print_sarif_start(const Invocation *invocation);
void append_sarif_result(Report *report, const SpryMessage *message);
void print_sarif_results(const char *results);
void print_sarif_end(void);

/* Text from a module, with control characters as \xNN: it stays on its line, and does not steer the terminal. */
void append_name(Buffer *buffer, const char *name);
/* The rows are lines of up to 12 cells between tabs. This appends them indented and lined up, and frees them. */
void append_table(Buffer *buffer, Buffer *rows);

/* ---- files.c, module.c: "-" is standard input or output. Each returns false after adding to the report. ---- */

typedef struct Module {
  uint32_t *words; /* the owner frees them */
  size_t word_count;
} Module;

bool read_file(Report *report, const char *path, Buffer *contents);
/* Returns where the text starts, after any byte-order mark; or NULL. */
char *read_text_file(Report *report, const char *path, Buffer *contents);
/* Reads a binary module, a dump of one in hex or, except under the peer's names, assembly text. */
bool read_module(Report *report, const char *path, Module *module);
/* The same, but one that ends inside a word is reported and still read. */
bool read_damaged_module(Report *report, const char *path, Module *module);
/* A regular file is replaced whole or left as it was. */
bool write_file(Report *report, const char *path, const void *data, size_t size);
/* The same, but a file that has these bytes already is left alone, time stamp and all. */
bool update_file(Report *report, const char *path, const void *data, size_t size);
/* The result's words or text. */
const void *result_bytes(const SpryResult *result, size_t *size);
bool write_result(Report *report, const char *path, const SpryResult *result);
bool is_folder(const char *path);
/* Makes the folders that lead to a file. */
bool make_parent_folders(Report *report, const char *path);
/* Whether the stream is a terminal that wants colour. */
bool wants_color(FILE *stream);

/* ---- tasks.c, batch.c, variants.c ---- */

typedef struct Tasks {
  const Invocation *invocation;
  const Strings *names;       /* of the tasks, as their reports' paths */
  const char *noun, *success; /* for the summary: "3 files: 2 valid, 1 failed" */
  void (*run)(Report *report, size_t number, const void *argument);
  const void *argument;
} Tasks;

/* Runs them on -j threads, and returns whether all succeeded. */
bool run_tasks(const Tasks *tasks);

typedef SpryStatus ModuleTool(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                              size_t word_count, SpryResult **result);

/* Adds the inputs to the paths, and for a folder its .spv files, in order. Returns false after printing an error. */
bool list_modules(const Invocation *invocation, Strings *paths);
/* Reads the module at report->path, runs the tool and, given an output path, writes what it made. */
bool process_module(Report *report, ModuleTool *tool, const char *output);
/* Runs the tool on every input file and on the .spv files in every input folder, and returns the exit code. With
 * many inputs, -o names a folder. The summary counts files as "N <success>". */
int process_inputs(const Invocation *invocation, ModuleTool *tool, const char *success);

/* The caller frees the path. */
char *join_path(const char *folder, const char *name);
/* Returns false after printing an error, which calls what makes the outputs `sources`. */
bool outputs_differ(const Strings *outputs, const char *sources);
/* An output that is already right keeps its time stamp, so that a build redoes nothing for it. */
bool write_batch_result(Report *report, const char *path, const SpryResult *result);

/* Makes the variants that the file lists in the output folder, and returns the exit code. The flags set defaults. */
int make_variants(const Invocation *invocation, const char *list, const Strings *default_flags);

/* ---- survey.c ---- */

/* One for each input of the report's invocation; NULL after adding to the report. */
SpryLinkInput *read_all_modules(Report *report);
void free_all_modules(const Invocation *invocation, SpryLinkInput *modules);

typedef void SurveyStep(void *user, const Report *report, const SpryResult *result);

/* Runs the tool on each input in turn, and the step on each that succeeds. Returns whether all did. */
bool survey_inputs(const Invocation *invocation, ModuleTool *tool, SurveyStep *step, void *user);
/* Writes and frees the text, and returns the exit code. After a failure no file is written. */
int finish_survey(const Invocation *invocation, Buffer *text, bool ok);

#endif
