/* Solutions and products with Q: the way from the caller's vectors to the plan's, and back. */
#include <math.h>
#include <string.h>

#include "cpu/sparse/threads.h"
#include "qr/qr.h"

/* How the caller's vectors lie in one of the plan's two arrays. */
typedef struct {
  bool by_column;
  const int32_t *mine;   /* row i of the caller's is this row of the plan's; NULL for row i */
  const int32_t *theirs; /* row i of the plan's is this row of the caller's; likewise */
  double factor;
} layout;

static double *array_of(const cw_qr *qr, const layout *side) {
  return side->by_column ? qr->plan.by_column : qr->plan.by_row;
}

/* Copies system.count vectors into the plan or out of it, and says whether all are finite. */
static bool exchange(const cw_qr *qr, const layout *side, const double *in, double *out,
                     int64_t stride) {
  const int32_t length = side->by_column ? qr->problem.tree.columns : qr->problem.tree.rows;
  const int64_t count = qr->plan.system.count;
  bool finite = true;
#pragma omp parallel for num_threads(cw_threads_for(&qr->problem.cpu, length *count)) reduction(& : finite)
  for (int32_t i = 0; i < length; i++) {
    double *mine = array_of(qr, side) + (side->mine ? side->mine[i] : i) * count;
    const int64_t theirs = (side->theirs ? side->theirs[i] : i) * stride;
    const double *from = in ? in + theirs : mine;
    double *to = in ? mine : out + theirs;
    for (int64_t k = 0; k < count; k++) {
      to[k] = side->factor * from[k];
      finite &= isfinite(to[k]) != 0;
    }
  }
  return finite;
}

static cw_status transform(cw_qr *qr, cw_qr_action action, int32_t count, const layout *from,
                           const double *in, const layout *to, double *out) {
  for (int32_t done = 0; done < count; done += qr->plan.system.count) {
    CW_TRY(cw_qr_plan_reserve(&qr->plan, count - done));
    cw_qr_note_peak(qr);
    CW_REQUIRE(exchange(qr, from, in + done, NULL, count), "a given vector holds NaN or infinity");
    CW_TRY(cw_qr_run_vectors(&qr->plan, action));
    if (!exchange(qr, to, NULL, out + done, count)) return cw_qr_overflow();
  }
  return CW_OK;
}

cw_status cw_qr_solve_live(cw_qr *qr, bool transpose, int32_t count, const double *b, double *x) {
  const layout rows = {.factor = transpose ? qr->scale : 1};
  const layout columns = {true, NULL, qr->problem.tree.order, transpose ? 1 : qr->scale};
  if (transpose) return transform(qr, CW_QR_SOLVE_TRANSPOSE, count, &columns, b, &rows, x);
  return transform(qr, CW_QR_SOLVE, count, &rows, b, &columns, x);
}

static cw_status order_rows(cw_qr *qr) {
  const int32_t rows = qr->problem.tree.rows;
  cw_arena scratch = {0};
  uint8_t *listed = CW_NEW(&scratch, uint8_t, rows);
  CW_TRY(scratch.status);
  int32_t count = 0;
  for (; count < qr->live_count; count++) {
    qr->row_order[count] = qr->plan.schedule.pivot_rows[qr->column_order[count]];
    listed[qr->row_order[count]] = 1;
  }
  for (int32_t i = 0; i < rows; i++)
    if (!listed[i]) qr->row_order[count++] = i;
  qr->rows_ordered = true;
  cw_arena_free(&scratch);
  return CW_OK;
}

cw_status cw_qr_multiply(cw_qr *qr, bool transpose, int32_t count, const double *x, double *y) {
  if (!qr->rows_ordered) CW_TRY(order_rows(qr));
  const layout plain = {.factor = 1};
  const layout ordered = {.mine = qr->row_order, .factor = 1};
  if (transpose) return transform(qr, CW_QR_APPLY_TRANSPOSE, count, &plain, x, &ordered, y);
  return transform(qr, CW_QR_APPLY_Q, count, &ordered, x, &plain, y);
}

/* A call's arrays, or stand-ins in host memory for those on the device. */
typedef struct {
  cw_arena scratch;
  const double *in;
  double *out;
  double *destination;
  size_t out_bytes;
} operands;

static cw_status open_operands(cw_qr *qr, int32_t count, const double *in, int32_t in_rows,
                               double *out, int32_t out_rows, operands *call) {
  static double nothing; /* stands for an absent array of no values */
  const cw_context *context = qr->problem.context;
  *call = (operands){{.context = context}, in ? in : &nothing, out ? out : &nothing, NULL, 0};
  CW_REQUIRE(count >= 0, "the number of vectors cannot be %d", count);
  CW_REQUIRE(!count || ((in || !in_rows) && (out || !out_rows)), "an array of vectors is NULL");
  const int64_t in_values = cw_locate(context, in) == CW_DEVICE ? (int64_t)in_rows * count : 0;
  const int64_t out_values = cw_locate(context, out) == CW_DEVICE ? (int64_t)out_rows * count : 0;
  CW_TRY(cw_qr_reserve_landing(qr, in_values + out_values));
  if (in_values) call->in = qr->landing;
  if (out_values) {
    call->out = qr->landing + in_values;
    call->destination = out;
    call->out_bytes = out_values * sizeof(double);
  }
  return cw_copy(context, qr->landing, in, in_values * sizeof(double));
}

static cw_status close_operands(operands *call, cw_status status) {
  if (status == CW_OK)
    status = cw_copy(call->scratch.context, call->destination, call->out, call->out_bytes);
  cw_arena_free(&call->scratch);
  return status;
}

cw_status cw_qr_solve(cw_qr *qr, int32_t count, const double *b, double *x) {
  CW_TRY(cw_qr_require_factors(qr, "cw_qr_solve"));
  cw_csr a;
  cw_sparse_describe(qr->matrix, &a);
  operands call;
  cw_status status = open_operands(qr, count, b, a.rows, x, a.columns, &call);
  if (status == CW_OK)
    status = qr->second.solve
                 ? qr->second.solve(qr, &call.scratch, qr->transposed, count, call.in, call.out)
                 : cw_qr_solve_live(qr, qr->transposed, count, call.in, call.out);
  return close_operands(&call, status);
}

cw_status cw_qr_apply_q(cw_qr *qr, bool transpose, int32_t count, const double *x, double *y) {
  CW_TRY(cw_qr_require_factors(qr, "cw_qr_apply_q"));
  const int32_t rows = qr->problem.tree.rows;
  operands call;
  cw_status status = open_operands(qr, count, x, rows, y, rows, &call);
  if (status == CW_OK) status = cw_qr_multiply(qr, transpose, count, call.in, call.out);
  return close_operands(&call, status);
}
