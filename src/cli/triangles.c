/* cellwise triangles: the number of triangles in a graph. */
#include "cli/placement.h"

static struct {
  bool valued;
  int64_t repeats;
} settings;

static const cli_option options[] = {
    {"valued", NULL, "take stored zeros as no edges", .flag = &settings.valued},
    {"repeat", "R", "report the median time of R counts", .count = &settings.repeats},
    {0}};

typedef struct {
  cw_sparse *graph;
  int64_t triangles;
} job;

static cw_status count(void *data) {
  job *counting = data;
  return cw_count_triangles(counting->graph, settings.valued, &counting->triangles);
}

static cw_status compute(cli_call *call, job *counting) {
  CW_TRY(cli_open_cpu(call));
  CW_TRY(cw_read_sparse(call->context, call->operands[0], &counting->graph));
  const cw_sparse *a = counting->graph;
  const cw_masked_options dots = {.transpose_b = true};
  const double work = cli_product_seconds(a, a, a, dots) / 4; /* orienting shortens the rows */
  if (cli_wants_gpu(call, settings.repeats, work)) CW_TRY(cli_move(call, &counting->graph, 1));
  double seconds = 0;
  CW_TRY(cli_time(call, settings.repeats, count, counting, &seconds));
  cli_report_text(call, "backend", cw_backend_name(cw_context_backend(call->context)));
  cli_report_integer(call, "triangles", counting->triangles);
  cli_report_real(call, "seconds", seconds);
  return CW_OK;
}

static cw_status run_triangles(cli_call *call) {
  job counting = {0};
  const cw_status status = compute(call, &counting);
  cw_sparse_destroy(counting.graph);
  return status;
}

const cli_command cli_triangles_command = {
    .name = "triangles",
    .operands = "A.mtx",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Count the triangles of a graph",
    .details = "The graph is undirected: its edges are the entries of A and A' off the diagonal.",
    .options = options,
    .run = run_triangles,
};
