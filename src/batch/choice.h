/* What `auto` picks. */
#ifndef CELLWISE_BATCH_CHOICE_H
#define CELLWISE_BATCH_CHOICE_H

#include "batch/systems.h"

cw_method cw_choose_method(const cw_plan *plan);

/* The back end on which a set-up and its solves should take least time. */
cw_backend cw_choose_backend(const cw_context *context, const cw_plan *plan, cw_method method,
                             const cw_systems *systems);

#endif
