/* Copies of a caller's arrays. They keep its order, cell-major or species-major, so that no copy
 * has to transpose. */
#ifndef CELLWISE_BATCH_PACKING_H
#define CELLWISE_BATCH_PACKING_H

#include "batch/systems.h"

/* Whether one copy on a stream can move the view. Species-major rows may have gaps between them. */
bool cw_is_packed(const cw_view *view);

/* A layout without gaps for `cells` cells, in the order of `model`. */
cw_view cw_packed_like(const cw_view *model, double *data, int64_t cells, cw_space space);

/* Copies between any view in host memory and one that is packed like it. */
void cw_repack(const cw_view *to, const cw_view *from, int64_t cells, int32_t threads);

/* Queues a copy between two views that are packed alike. */
cw_status cw_queue_copy(const cw_context *context, const cw_view *to, const cw_view *from,
                        int64_t cells);

#endif
