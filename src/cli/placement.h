/* Where a command on general sparse matrices runs.
 *
 * Starting a GPU takes longer than the CPU needs for most files. So such a command reads its
 * matrices on the CPU, estimates its work, and moves them only if that pays or was asked for. */
#ifndef CELLWISE_CLI_PLACEMENT_H
#define CELLWISE_CLI_PLACEMENT_H

#include "cli/command.h"

enum { CLI_MOST_MATRICES = 3 };

/* Gives the call a context on the CPU, whatever --backend says. */
cw_status cli_open_cpu(cli_call *call);

/* Whether to ask for a GPU, for work that takes one CPU thread so long. With `repeats`, only the
 * timed runs count. */
bool cli_wants_gpu(const cli_call *call, int64_t repeats, double thread_seconds);

/* Replaces the call's context by the one that --backend names, and the matrices, which may be NULL,
 * by copies in that. After a failure all are as they were. */
cw_status cli_move(cli_call *call, cw_sparse **matrices, int count);

/* Roughly what one thread takes for a masked product of matrices on the CPU. */
double cli_product_seconds(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                           cw_masked_options options);

#endif
