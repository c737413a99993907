/* The figures here are rough ones, of an H100 and its CPU. */
#include "cli/placement.h"

#include <math.h>

#include "sparse/entries.h"
#include "sparse/matrix.h"

enum { SAMPLES = 1000 };

static const double gpu_call_seconds = 2e-5;
static const double step_seconds = 3e-9; /* for one thread's step of a merge or a search */

cw_status cli_open_cpu(cli_call *call) {
  const cw_backend asked = call->context_options.backend;
  call->context_options.backend = CW_BACKEND_CPU;
  const cw_status status = cli_open_context(call);
  call->context_options.backend = asked;
  return status;
}

bool cli_wants_gpu(const cli_call *call, int64_t repeats, double thread_seconds) {
  const cw_backend asked = call->context_options.backend;
  if (asked != CW_BACKEND_AUTO) return asked == CW_BACKEND_CUDA;
  return thread_seconds / cw_context_threads(call->context) >
         (repeats > 0 ? gpu_call_seconds : cli_gpu_start_seconds);
}

cw_status cli_move(cli_call *call, cw_sparse **matrices, int count) {
  cw_context *context = NULL;
  CW_TRY(cw_context_create(&call->context_options, &context));
  const bool found = cw_context_backend(context) == CW_BACKEND_CUDA;
  cw_sparse *copies[CLI_MOST_MATRICES] = {0};
  cw_status status = CW_OK;
  for (int k = 0; found && k < count && status == CW_OK; k++)
    if (matrices[k]) status = cw_sparse_create_csr(context, &matrices[k]->csr, &copies[k]);
  if (!found || status != CW_OK) {
    for (int k = 0; k < count; k++) cw_sparse_destroy(copies[k]);
    cw_context_destroy(context);
    return status;
  }
  for (int k = 0; k < count; k++) {
    cw_sparse_destroy(matrices[k]);
    matrices[k] = copies[k];
  }
  cw_context_destroy(call->context);
  call->arena.context = call->context = context;
  return CW_OK;
}

/* The length of a sampled entry's row or column. Columns are taken to be as uneven as rows. */
static double sample_length(const cw_csr *csr, bool of_column, int64_t sample) {
  if (csr->entries == 0) return 0;
  const int32_t row = cw_row_of(csr, (int32_t)(sample * csr->entries / SAMPLES));
  const double length = csr->row_starts[row + 1] - csr->row_starts[row];
  return of_column ? length * csr->rows / csr->columns : length;
}

/* A dot product is a merge, or a search of the longer vector for each entry of the shorter. */
double cli_product_seconds(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                           cw_masked_options options) {
  double steps = 0;
  for (int k = 0; k < SAMPLES; k++) {
    const double left = sample_length(&a->csr, options.transpose_a, k);
    const double right = sample_length(&b->csr, !options.transpose_b, SAMPLES - 1 - k);
    steps += fmin(left + right, fmin(left, right) * log2(2 + left + right));
  }
  return step_seconds * steps / SAMPLES * mask->csr.entries;
}
