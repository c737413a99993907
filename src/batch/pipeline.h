/* Brings host arrays to the GPU and back, part by part. While the GPU works on one part, the bus
 * carries the next one up and the last one down, and the host's threads pack and unpack their
 * neighbours. Events order the three streams, so the host waits only for what it must unpack. */
#ifndef CELLWISE_BATCH_PIPELINE_H
#define CELLWISE_BATCH_PIPELINE_H

#include "batch/systems.h"
#include "core/arena.h"
#include "core/context.h"
#include "plan/pattern.h"

enum { CW_STAGES = 3 };
enum { CW_UPLOADED, CW_COMPUTED, CW_DOWNLOADED, CW_MILESTONES };

/* Room for one part. Each host array has the same place in both blocks. */
typedef struct {
  double *device;
  double *pinned;
  void *events[CW_MILESTONES];
} cw_stage_room;

typedef struct {
  const cw_context *context;
  cw_context up, down; /* each with a stream of its own */
  cw_arena memory;
  int64_t length;     /* of each stage, in doubles; 0 until the pipeline is made */
  int64_t most_cells; /* in a part; 0 for no limit */
  cw_stage_room stages[CW_STAGES];
} cw_pipeline;

static inline bool cw_is_on_host(const cw_view *view) {
  return view->data && view->space != CW_DEVICE;
}

/* A good length of stage for a batch, given the device memory that there is room for. */
int64_t cw_stage_length(const cw_pattern *pattern, int64_t cells, int64_t room);
int64_t cw_pipeline_bytes(int64_t length);

cw_status cw_pipeline_make(cw_pipeline *pipeline, const cw_context *context, int64_t length);
void cw_pipeline_free(cw_pipeline *pipeline);

/* Calls `step` on each part, with all of its arrays on the device. Done when it returns. */
struct cw_engine;
cw_status cw_pipeline_run(const cw_pipeline *pipeline, const cw_systems *systems,
                          cw_status (*step)(struct cw_engine *, const cw_systems *, int64_t),
                          struct cw_engine *engine);

#endif
