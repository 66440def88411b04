/* What the files of spry run share. */
#ifndef SPRY_CLI_RUN_H
#define SPRY_CLI_RUN_H

#include "cli.h"

/* A file that is written once the run has succeeded. */
typedef struct SavedFile {
  char *path;
  Buffer bytes;
} SavedFile;

/* Turns the events of a dispatch into text or JSON. */
typedef struct RunPrinter {
  bool as_json;
  bool streams; /* text goes to standard output as it comes, and not into the buffer */
  bool shows_progress, has_progress_line;
  Buffer text;
  Buffer inputs, outputs, prints, trace; /* the items of JSON's lists */
  SavedFile *files;
  size_t file_count;
} RunPrinter;

/* ---- run_output.c ---- */

/* A SpryListener for a RunPrinter. */
int print_run_event(void *user, const SpryEvent *event);
/* Leaves all that is still to be written in the printer's text. */
void finish_run_text(RunPrinter *printer, bool succeeded);
void free_run_printer(RunPrinter *printer);

/* ---- run_png.c ---- */

bool names_png(const char *path);
/* The pixels are red, green, blue and alpha, a byte each, from the top row down. */
void append_png(Buffer *file, const unsigned char *pixels, uint32_t width, uint32_t height);

#endif
