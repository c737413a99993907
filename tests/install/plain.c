/* The plain API from outside: two cells of (I - gamma J) x = b, whose solutions are known. */
#include <cellwise/cellwise.h>
#include <stdio.h>

int main(void) {
  const int32_t row_starts[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
  const double jacobian[] = {-2, 4, 2, -4, -6, 0, 6, -2}, b[] = {0, 5, 12, -1};
  const double expected[] = {2.5, 2.5, 3, 4};
  double x[4];
  cw_context *context = NULL;
  cw_plan *plan = NULL;
  cw_solver *solver = NULL;
  int64_t wrong = 0;
  if (cw_context_create(NULL, &context) || cw_plan_create_csr(2, row_starts, columns, 0, &plan) ||
      cw_solver_create(context, plan, NULL, &solver) ||
      cw_solver_setup(solver, &(cw_matrices){.cells = 2, .jacobian = jacobian, .gamma = 0.5}) ||
      cw_solver_solve(solver, &(cw_vectors){.b = b, .x = x}) ||
      cw_solver_failures(solver, 0, NULL, &wrong)) {
    puts(cw_last_error());
    return 1;
  }
  for (int i = 0; i < 4; i++) wrong += !(x[i] > expected[i] - 1e-14 && x[i] < expected[i] + 1e-14);
  printf("cellwise %s: %s\n", cw_version(), wrong ? "wrong" : "right");
  cw_solver_destroy(solver);
  cw_plan_destroy(plan);
  cw_context_destroy(context);
  return wrong != 0;
}
