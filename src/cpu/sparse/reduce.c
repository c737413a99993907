/* Reducing a matrix's values on the CPU: each part is a run of them. */
#include "sparse/reduce.h"

#include "cpu/sparse/threads.h"

cw_status cw_cpu_reduce(const cw_context *context, const cw_csr *csr, cw_monoid monoid,
                        cw_scalar *parts, int32_t count) {
  const int64_t share = cw_divide_up(csr->entries, count);
#pragma omp parallel for num_threads(cw_threads_for(context, csr->entries))
  for (int part = 0; part < count; part++)
    parts[part] = cw_fold(monoid, csr->type, csr->values, part * share,
                          cw_min((part + 1) * share, csr->entries), 1);
  return CW_OK;
}
