/* Messages about an assembled module, said again in the terms of its text. */
#ifndef SPRY_TEXT_RESTATE_H
#define SPRY_TEXT_RESTATE_H

#include "base/job.h"

/* Changes the job's messages, which are about the module that the text assembles to. Ids take the text's names, and
 * positions become its lines, columns and bytes. */
void restate_messages(Job *job, const char *text, size_t length);

#endif
