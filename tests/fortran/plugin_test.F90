! The block matrix and the batch vector from Fortran. ozone_cvode covers SUNDIALS' own types.
#include <sundials/sundials_config.h>

program plugin_test
#if SUNDIALS_VERSION_MAJOR >= 7
  use fsundials_core_mod
#else
  use fsundials_context_mod
  use fsundials_linearsolver_mod
  use fsundials_matrix_mod
  use fsundials_nvector_mod
#endif
  use cellwise_sundials
  use checks
  implicit none

  type(c_ptr) :: sunctx
  type(N_Vector), pointer :: x, b
  type(SUNMatrix), pointer :: matrix
  type(SUNLinearSolver), pointer :: solver
  type(cw_cell_report), allocatable :: failures(:)
  type(cw_solver_info) :: info
  real(dp), pointer, contiguous :: values(:, :)
  real(dp), pointer :: storage(:, :)
  real(dp) :: a(entries, cells), answer(species, cells)

  call begin_tests()
#if SUNDIALS_VERSION_MAJOR >= 7
  call ok(FSUNContext_Create(SUN_COMM_NULL, sunctx))
#else
  call ok(FSUNContext_Create(c_null_ptr, sunctx))
#endif

  call ok(cw_allocate(context, cw_context_space(context), [species, cells], storage))
  call ok(cw_copy(context, storage, right_hand_sides()))
  call refuses_a_section()
  b => FN_VMake_Cellwise(context, storage, sunctx)
  x => FN_VNew_Cellwise(context, cells, species, sunctx)
  matrix => FSUNMatrix_Cellwise(context, plan, cells, sunctx)
  solver => FSUNLinSol_Cellwise(x, matrix, cells + 1, sunctx)
  call expect(.not. associated(solver), "no solver for the wrong number of cells")
  solver => FSUNLinSol_Cellwise(x, matrix, cells, sunctx)
  call ok(FSUNLinSolInitialize(solver))

  a = matrices()
  values => FSUNMatrix_Cellwise_Overwrite(matrix, shape(a))
  call ok(cw_copy(context, values, a))
  call ok(FSUNLinSolSetup(solver, matrix))
  call ok(FSUNLinSolSolve(solver, matrix, x, b, 0.0_dp))
  values => FN_VCellwise_Data(x, shape(answer))
  call ok(cw_copy(context, answer, values))
  call expect_solution(answer, "through the plugin")
  info = FSUNLinSol_Cellwise_Describe(solver)
  call expect(info%method == CW_METHOD_LU .and. info%cells == cells, "the solver's description")
  call expect(FN_VCellwise_WorstCell(x, b) == cells, "the last cell to be the worst")

  a(:, 5) = 0
  values => FSUNMatrix_Cellwise_Data(matrix, shape(a))
  call ok(cw_copy(context, values, a))
  call expect(FSUNLinSolSetup(solver, matrix) > 0, "a recoverable failure")
  call ok(FSUNLinSol_Cellwise_Failures(solver, failures))
  call expect(size(failures) == 1, "one failure")
  call expect(failures(1)%cell == 5 .and. failures(1)%status == CW_CELL_SINGULAR, "cell 5 singular")

  deallocate (failures)
  call ok(FSUNLinSolFree(solver))
  call FSUNMatDestroy(matrix)
  call FN_VDestroy(x)
  call FN_VDestroy(b)
  call cw_free(context, cw_context_space(context), storage)
  call ok(FSUNContext_Free(sunctx))
  call end_tests()

contains

  subroutine refuses_a_section()
    b => FN_VMake_Cellwise(context, storage(:2, :), sunctx)
    call expect(.not. associated(b), "no vector on a section with gaps")
    call expect(index(cw_last_error(), "contiguous") > 0, "the cause")
  end subroutine
end program
