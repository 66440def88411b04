/* spry_dispatch: runs a whole dispatch on the caller's inputs. docs/running.md is its manual. */
#ifndef SPRY_RUN_DISPATCH_DISPATCH_H
#define SPRY_RUN_DISPATCH_DISPATCH_H

#include "binary/index.h"

typedef struct DispatchRequest {
  const SprySetting *settings;
  size_t setting_count;
  SpryListener *listen;
  void *user;
} DispatchRequest;

/* The module must be valid. Fails the job unless the shader ends, and passes its checks and expectations. */
void dispatch_module(Job *job, const Index *index, const DispatchRequest *request);

#endif
