/* The storage that a block matrix shares with its clones.
 *
 * Matrices share an array of values until one of them is written. Each matrix brings one array to
 * the store, so a writer finds a free one without allocating. */
#ifndef CELLWISE_PLUGIN_BLOCK_STORE_H
#define CELLWISE_PLUGIN_BLOCK_STORE_H

#include <pthread.h>

#include "support.h"

typedef struct cw_values cw_values;

typedef struct {
  const cw_context *context;
  cw_plan *plan;
  cw_plan_info pattern;
  int64_t cells;
  cw_layout layout;
  cw_blocks *blocks;
  cw_queue *queue;
  pthread_mutex_t lock; /* guards the queue, the list and the counts of users */
  cw_values *arrays;
} cw_store;

struct cw_values {
  cw_store *store;
  cw_values *next;
  int64_t users;
  double *data;
};

/* Makes a store, and its first array, with one user. */
cw_status cw_store_create(const cw_context *context, const cw_plan *plan, int64_t cells,
                          cw_layout layout, cw_values **values);
/* Adds an array with one user. */
cw_status cw_store_grow(cw_store *store, cw_values **values);
/* Runs one operation on whole arrays. */
cw_status cw_store_apply(cw_store *store, cw_operation operation);

/* Makes `*values` a user of `other` in place of what it was. Either may be NULL. The store goes
 * with its last user. */
void cw_values_share(cw_values **values, cw_values *other);
/* Like sharing NULL, but for a matrix that is going: it frees an array that is not in use. */
void cw_values_withdraw(cw_values **values);
/* Moves to an unused array, whose content is unset, if this one has other users. */
cw_status cw_values_unshare(cw_values **values);

#endif
