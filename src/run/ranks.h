/* The processes that share a run under an MPI launcher. Rank r of n takes cells r, r + n and so on,
 * which evens out day and night. All ranks must make the same calls in the same order. */
#ifndef CELLWISE_RUN_RANKS_H
#define CELLWISE_RUN_RANKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cellwise/status.h"

typedef struct {
  int rank;
  int count;
  int node_rank; /* among the ranks on this machine */
  int node_count;
  bool alarmed; /* has heard that another rank failed */
} cw_ranks;

/* Starts MPI, until the process exits, but only if a launcher started several processes. */
cw_status cw_ranks_join(cw_ranks *ranks);

/* Gives every rank the error and message of the first rank that has one. */
cw_status cw_ranks_share_status(cw_ranks *ranks, cw_status status);

/* Whether a rank that has failed is waiting in cw_ranks_share_status, so that this one should stop
 * its work and follow. Any rank's main thread may ask at any time. */
bool cw_ranks_alarmed(cw_ranks *ranks);

/* Brings each rank's records of `bytes` bytes into rank 0's array of all `total`, and returns
 * that array; a lone rank gets `own` back. */
const void *cw_ranks_gather(const cw_ranks *ranks, const void *own, int64_t total, size_t bytes,
                            void *all);

/* Replace a number with its sum, or its largest value, over the ranks. */
void cw_ranks_sum(const cw_ranks *ranks, int64_t *value);
void cw_ranks_largest(const cw_ranks *ranks, double *value);

#endif
