/* A failure of MPI itself ends the whole job, which is its default. */
#include "run/ranks.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "run/grid.h"

/* What the launchers of Open MPI, MPICH and Slurm say; -1 if one does not say how many. */
static long launched_processes(void) {
  const char *count = getenv("OMPI_COMM_WORLD_SIZE");
  if (!count) count = getenv("PMI_SIZE");
  if (count) return strtol(count, NULL, 10);
  return getenv("PMIX_RANK") ? -1 : 1;
}

#ifdef CELLWISE_MPI
#include <mpi.h>

enum { RECORDS, ALARM };

/* At exit, as it waits for all ranks: a launcher ends the others once one has left with an error.
 */
static void leave(void) {
  fflush(NULL);
  MPI_Finalize();
}

cw_status cw_ranks_join(cw_ranks *ranks) {
  *ranks = (cw_ranks){.count = 1, .node_count = 1};
  const long launched = launched_processes();
  if (launched == 1) return CW_OK;
  int support = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &support);
  atexit(leave);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks->count);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &ranks->node_rank);
  MPI_Comm_size(node, &ranks->node_count);
  MPI_Comm_free(&node);
  if (launched <= ranks->count) return CW_OK;
  return CW_FAIL(CW_ERROR_UNSUPPORTED, "the launcher belongs to another MPI than this build's");
}

bool cw_ranks_alarmed(cw_ranks *ranks) {
  int waiting = 0;
  if (ranks->count > 1)
    MPI_Iprobe(MPI_ANY_SOURCE, ALARM, MPI_COMM_WORLD, &waiting, MPI_STATUS_IGNORE);
  return ranks->alarmed |= waiting;
}

/* The first rank that has failed of itself, or -1. Each such rank alarms all ranks. */
static int first_failure(const cw_ranks *ranks, bool failed) {
  for (int rank = 0; failed && rank < ranks->count; rank++) {
    MPI_Request sent = MPI_REQUEST_NULL;
    MPI_Isend(NULL, 0, MPI_BYTE, rank, ALARM, MPI_COMM_WORLD, &sent);
    MPI_Request_free(&sent);
  }
  int64_t alarms = failed;
  cw_ranks_sum(ranks, &alarms);
  int first = -1;
  for (; alarms > 0; alarms--) {
    MPI_Status alarm;
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ALARM, MPI_COMM_WORLD, &alarm);
    if (first < 0 || alarm.MPI_SOURCE < first) first = alarm.MPI_SOURCE;
  }
  return first;
}

cw_status cw_ranks_share_status(cw_ranks *ranks, cw_status status) {
  if (ranks->count == 1) return status;
  const int first = first_failure(ranks, status != CW_OK && !ranks->alarmed);
  if (first < 0) return CW_OK;
  struct {
    cw_status status;
    char message[1024];
  } error = {.status = status};
  snprintf(error.message, sizeof error.message, "%s", cw_last_error());
  MPI_Bcast(&error, sizeof error, MPI_BYTE, first, MPI_COMM_WORLD);
  if (first == 0) return CW_FAIL(error.status, "%s", error.message);
  return CW_FAIL(error.status, "rank %d: %s", first, error.message);
}

const void *cw_ranks_gather(const cw_ranks *ranks, const void *own, int64_t total, size_t bytes,
                            void *all) {
  if (ranks->count == 1) return own;
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_contiguous((int)bytes, MPI_BYTE, &record);
  MPI_Type_create_resized(record, 0, (MPI_Aint)bytes * ranks->count, &spaced);
  MPI_Type_commit(&record);
  MPI_Type_commit(&spaced);
  MPI_Request sent = MPI_REQUEST_NULL;
  MPI_Isend(own, (int)cw_share_size((cw_share){ranks->rank, ranks->count}, total), record, 0,
            RECORDS, MPI_COMM_WORLD, &sent);
  for (int rank = 0; ranks->rank == 0 && rank < ranks->count; rank++)
    MPI_Recv((char *)all + rank * bytes, (int)cw_share_size((cw_share){rank, ranks->count}, total),
             spaced, rank, RECORDS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&sent, MPI_STATUS_IGNORE);
  MPI_Type_free(&spaced);
  MPI_Type_free(&record);
  return all;
}

void cw_ranks_sum(const cw_ranks *ranks, int64_t *value) {
  if (ranks->count > 1) MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
}

void cw_ranks_largest(const cw_ranks *ranks, double *value) {
  if (ranks->count > 1) MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

#else

cw_status cw_ranks_join(cw_ranks *ranks) {
  *ranks = (cw_ranks){.count = 1, .node_count = 1};
  if (launched_processes() <= 1) return CW_OK;
  return CW_FAIL(CW_ERROR_UNSUPPORTED, "this build of cellwise has no MPI; run one process");
}

bool cw_ranks_alarmed(cw_ranks *ranks) {
  return ranks->alarmed;
}

cw_status cw_ranks_share_status(cw_ranks *ranks, cw_status status) {
  (void)ranks;
  return status;
}

const void *cw_ranks_gather(const cw_ranks *ranks, const void *own, int64_t total, size_t bytes,
                            void *all) {
  (void)ranks, (void)total, (void)bytes, (void)all;
  return own;
}

void cw_ranks_sum(const cw_ranks *ranks, int64_t *value) {
  (void)ranks, (void)value;
}

void cw_ranks_largest(const cw_ranks *ranks, double *value) {
  (void)ranks, (void)value;
}

#endif
