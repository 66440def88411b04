/* What spry run prints of a dispatch. */
#include <stdlib.h>
#include <string.h>

#include "run.h"

/* ---- JSON ---- */

/* What is no number in JSON, such as inf, undefined or an address, becomes a string. */
static void put_json_scalar(Buffer *list, const char *key, const char *start, size_t length) {
  char *word = new_string("%.*s", (int)length, start);
  bool is_plain = strspn(word, "0123456789+-.e") == length || !strcmp(word, "true") || !strcmp(word, "false");
  (is_plain ? json_put : json_string)(list, key, word);
  free(word);
}

static void put_json_value(Buffer *list, const SpryEvent *event) {
  bool is_list = strchr(event->text, ',');
  json_put(list, NULL, "{");
  json_string(list, "name", event->name);
  json_string(list, "type", event->type);
  if (is_list) json_put(list, "value", "[");
  for (const char *at = event->text; *at; at += strspn(at, ", ")) {
    put_json_scalar(list, is_list ? NULL : "value", at, strcspn(at, ","));
    at += strcspn(at, ",");
  }
  json_close(list, is_list ? "]}" : "}");
}

static void add_json_event(RunPrinter *printer, const SpryEvent *event) {
  switch (event->kind) {
    case SPRY_EVENT_INPUT: put_json_value(&printer->inputs, event); return;
    case SPRY_EVENT_OUTPUT: put_json_value(&printer->outputs, event); return;
    case SPRY_EVENT_CHANGE: put_json_value(&printer->trace, event); return;
    case SPRY_EVENT_PRINT: json_string(&printer->prints, NULL, event->text); return;
    default:
      json_put(&printer->trace, NULL, "{");
      json_string(&printer->trace, "line", event->name);
      json_string(&printer->trace, "source", event->text);
      json_close(&printer->trace, "}");
  }
}

static void put_json_list(Buffer *text, const char *key, const Buffer *items) {
  json_put(text, key, "[");
  if (items->size) buffer_append(text, items->data, items->size);
  json_close(text, "]");
}

/* ---- Text ---- */

/* A shader's own lines and tabs stay. */
static void append_shader_text(Buffer *text, const char *printed) {
  for (const char *at = printed; *at; at++) {
    if (*at == '\n' || *at == '\t')
      buffer_append(text, at, 1);
    else
      append_name(text, (char[]){*at, '\0'});
  }
  if (!*printed || printed[strlen(printed) - 1] != '\n') buffer_append(text, "\n", 1);
}

static void add_text_event(Buffer *text, const SpryEvent *event) {
  if (event->kind == SPRY_EVENT_PRINT) {
    append_shader_text(text, event->text);
  } else if (event->kind == SPRY_EVENT_LINE) {
    append_name(text, event->name);
    buffer_printf(text, "%s", *event->text ? ": " : "");
    append_shader_text(text, event->text);
  } else {
    buffer_printf(text, "%s%s ",
                  event->kind == SPRY_EVENT_CHANGE  ? "    "
                  : event->kind == SPRY_EVENT_INPUT ? "input "
                                                    : "",
                  event->type);
    append_name(text, event->name);
    buffer_printf(text, " = %s\n", event->text);
  }
}

static void clear_progress(RunPrinter *printer) {
  if (printer->has_progress_line) fprintf(stderr, "\r%60s\r", "");
  printer->has_progress_line = false;
}

static void keep_file(RunPrinter *printer, const SpryEvent *event) {
  printer->files = must_have(realloc(printer->files, (printer->file_count + 1) * sizeof *printer->files));
  SavedFile *file = &printer->files[printer->file_count++];
  *file = (SavedFile){new_string("%s", event->text)};
  if (names_png(file->path))
    append_png(&file->bytes, event->data, event->width, event->height);
  else
    buffer_append(&file->bytes, event->size ? event->data : "", event->size);
}

int print_run_event(void *user, const SpryEvent *event) {
  RunPrinter *printer = user;
  if (event->kind == SPRY_EVENT_PROGRESS) {
    if (!printer->shows_progress) return 0;
    fprintf(stderr, "\rrunning: %llu%%, %llu million steps", (unsigned long long)(100 * event->done / event->total),
            (unsigned long long)(event->steps / 1000000));
    printer->has_progress_line = true;
  } else if (event->kind == SPRY_EVENT_SAVE) {
    keep_file(printer, event);
  } else if (printer->as_json) {
    add_json_event(printer, event);
  } else {
    add_text_event(&printer->text, event);
    if (!printer->streams) return 0;
    clear_progress(printer);
    bool is_written = fwrite(printer->text.data, 1, printer->text.size, stdout) == printer->text.size;
    printer->text.size = 0;
    return !is_written;
  }
  return 0;
}

void finish_run_text(RunPrinter *printer, bool succeeded) {
  clear_progress(printer);
  if (!printer->as_json) return;
  json_put(&printer->text, NULL, "{");
  json_bool(&printer->text, "ok", succeeded);
  put_json_list(&printer->text, "inputs", &printer->inputs);
  put_json_list(&printer->text, "prints", &printer->prints);
  put_json_list(&printer->text, "trace", &printer->trace);
  put_json_list(&printer->text, "outputs", &printer->outputs);
  json_close(&printer->text, "}\n");
}

void free_run_printer(RunPrinter *printer) {
  for (size_t i = 0; i < printer->file_count; i++) {
    free(printer->files[i].path);
    free(printer->files[i].bytes.data);
  }
  free(printer->files);
  Buffer *buffers[] = {&printer->text, &printer->inputs, &printer->outputs, &printer->prints, &printer->trace};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) free(buffers[i]->data);
}
