/* A call that runs on a thread of its own, while the caller goes on. */
#ifndef CELLWISE_RUN_ERRAND_H
#define CELLWISE_RUN_ERRAND_H

#include <pthread.h>
#include <stdbool.h>

#include "cellwise/status.h"

/* Start with zeros. */
typedef struct {
  cw_status (*call)(void *data);
  void *data;
  bool away;
  pthread_t thread;
  cw_status status;
  char message[1024]; /* each thread has its own last error */
} cw_errand;

/* Wait for one call before starting the next. If no thread can be had, this makes the call itself
 * and gives its status. */
cw_status cw_errand_start(cw_errand *errand, cw_status (*call)(void *), void *data);

/* Gives the status and the last error of the call that was under way, if any. */
cw_status cw_errand_wait(cw_errand *errand);

#endif
