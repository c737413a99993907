/* Sparse QR from outside: the least-squares solution of x = 1 and x = 3. */
#include <cellwise/qr.h>
#include <stdio.h>

int main(void) {
  const cw_coo entries = {.rows = 2,
                          .columns = 1,
                          .entries = 2,
                          .row_indices = (int32_t[]){0, 1},
                          .column_indices = (int32_t[]){0, 0},
                          .values = (double[]){1, 1}};
  cw_context *context = NULL;
  cw_sparse *a = NULL;
  cw_qr *qr = NULL;
  double x = 0;
  if (cw_context_create(NULL, &context) || cw_sparse_create_coo(context, &entries, &a) ||
      cw_qr_analyze(a, NULL, &qr) || cw_qr_factor(qr, NULL) ||
      cw_qr_solve(qr, 1, (double[]){1, 3}, &x))
    puts(cw_last_error());
  cw_qr_destroy(qr);
  cw_sparse_destroy(a);
  cw_context_destroy(context);
  return !(x > 2 - 1e-14 && x < 2 + 1e-14);
}
