/* A queue's state, and what it asks of a back end. */
#ifndef CELLWISE_VECTOR_QUEUE_H
#define CELLWISE_VECTOR_QUEUE_H

#include "cellwise/vector.h"
#include "core/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Enough for CVODE to complete a step, rescale and predict the next one, at order 5. */
enum { CW_QUEUE_LENGTH = 48 };

typedef struct {
  /* Makes `queue->workspace`. May be NULL. */
  cw_status (*prepare)(cw_queue *queue);
  cw_status (*run)(const cw_queue *queue);
  /* Gathers the reduction's terms as the operations leave them. Empties the queue if it runs it. */
  cw_status (*reduce)(cw_queue *queue, const cw_reduction *reduction, cw_reduced *result);
} cw_queue_backend;

/* Arrays that an operation or a reduction does not read are NULL. */
struct cw_queue {
  const cw_context *context;
  const cw_queue_backend *backend;
  cw_arena arena;
  void *workspace;
  int64_t cells;
  int32_t elements;
  cw_layout layout;
  int32_t count;
  cw_operation operations[CW_QUEUE_LENGTH];
};

extern const cw_queue_backend cw_cpu_queue;
extern const cw_queue_backend cw_cuda_queue;

/* Fails unless these describe a batch that can be addressed. */
cw_status cw_check_batch(int64_t cells, int32_t elements, cw_layout layout);

#ifdef __cplusplus
}
#endif

#endif
