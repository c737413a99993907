! A CVODE model of many cells, on a serial vector and a block-diagonal SUNSparseMatrix. It differs
! from one that uses KLU in the two lines marked "cellwise".
!
! Usage: ozone_cvode [cells] [cpu|cuda] [lu|bicgstab]
#include <sundials/sundials_config.h>

module ozone_callbacks
  use, intrinsic :: iso_c_binding
#if SUNDIALS_VERSION_MAJOR >= 7
  use fsundials_core_mod
#else
  use fsundials_context_mod
  use fsundials_linearsolver_mod
  use fsundials_matrix_mod
  use fsundials_nvector_mod
#endif
  use fsunmatrix_sparse_mod
  use ozone
  implicit none

#ifdef SUNDIALS_INT32_T
  integer, parameter :: index_kind = c_int32_t
#else
  integer, parameter :: index_kind = c_int64_t
#endif
  integer :: cells
  real(dp), allocatable :: k(:, :)

contains

  function by_cell(vector) result(values)
    type(N_Vector) :: vector
    real(dp), pointer :: values(:, :), flat(:)

    flat => FN_VGetArrayPointer(vector)
    call c_f_pointer(c_loc(flat(1)), values, [species, cells])
  end function

  integer(c_int) function all_tendencies(t, y_vector, f_vector, user_data) bind(C)
    real(c_double), value :: t
    type(N_Vector) :: y_vector, f_vector
    type(c_ptr), value :: user_data
    real(dp), pointer :: y(:, :), f(:, :)
    integer :: cell

    y => by_cell(y_vector)
    f => by_cell(f_vector)
    do cell = 1, cells
      call tendencies(y(:, cell), k(:, cell), f(:, cell))
    end do
    all_tendencies = 0
  end function

  integer(c_int) function all_jacobians(t, y_vector, f_vector, matrix, user_data, work1, work2, &
                                        work3) bind(C)
    real(c_double), value :: t
    type(N_Vector) :: y_vector, f_vector, work1, work2, work3
    type(SUNMatrix) :: matrix
    type(c_ptr), value :: user_data
    real(dp), pointer :: y(:, :), values(:)
    integer(index_kind), pointer :: starts(:), indices(:)
    integer(index_kind) :: row, first  ! SUNDIALS counts from 0
    integer :: cell

    y => by_cell(y_vector)
    values => FSUNSparseMatrix_Data(matrix)
    starts => FSUNSparseMatrix_IndexPointers(matrix)
    indices => FSUNSparseMatrix_IndexValues(matrix)
    ! SUNDIALS 6 gives each of these the extent 1.
    call c_f_pointer(c_loc(values(1)), values, [int(cells, index_kind)*entries])
    call c_f_pointer(c_loc(starts(1)), starts, [int(cells, index_kind)*species + 1])
    call c_f_pointer(c_loc(indices(1)), indices, shape(values, index_kind))
    do cell = 1, cells
      row = (cell - 1_index_kind)*species
      first = (cell - 1_index_kind)*entries
      starts(row + 1:row + species + 1) = first + row_starts - 1
      indices(first + 1:first + entries) = row + columns - 1
      call jacobian(y(:, cell), k(:, cell), values(first + 1:first + entries))
    end do
    all_jacobians = 0
  end function
end module

program ozone_cvode
  use cellwise
  use cellwise_sundials
  use example_support
  use fcvode_mod
  use fnvector_serial_mod
  use ozone_callbacks
  implicit none

  type(cw_context_options) :: place
  type(cw_solver_options) :: options
  type(cw_context) :: context
  type(cw_cell_norm) :: norm
  type(cw_solver_info) :: info
  type(c_ptr) :: sunctx, cvode
  type(N_Vector), pointer :: y
  type(SUNMatrix), pointer :: matrix
  type(SUNLinearSolver), pointer :: solver
  real(dp), pointer :: state(:, :)
  real(dp) :: reached(1)
  integer(index_kind) :: unknowns
  integer(c_long) :: steps(1)
  integer :: cell

  call read_arguments(cells, place, options)
  call check(cw_context_create(context, place))
#if SUNDIALS_VERSION_MAJOR >= 7
  call check(FSUNContext_Create(SUN_COMM_NULL, sunctx))
#else
  call check(FSUNContext_Create(c_null_ptr, sunctx))
#endif

  unknowns = int(cells, index_kind)*species
  y => FN_VNew_Serial(unknowns, sunctx)
  matrix => FSUNSparseMatrix(unknowns, unknowns, int(cells, index_kind)*entries, CSR_MAT, sunctx)
  state => by_cell(y)
  allocate (k(9, cells))
  do cell = 1, cells
    state(:, cell) = initial
    k(:, cell) = rate_constants(cell, cells)
  end do

  call check(cw_cell_norm_attach(y, cells, norm))  ! cellwise: control the worst cell's error
  solver => FSUNLinSol_Cellwise(y, matrix, cells, sunctx, context, options)  ! cellwise: was KLU
  if (.not. associated(solver)) call check(CW_ERROR_ARGUMENT)

  cvode = FCVodeCreate(CV_BDF, sunctx)
  call check(FCVodeInit(cvode, c_funloc(all_tendencies), 0.0_dp, y))
  call check(FCVodeSStolerances(cvode, 1e-6_dp, 1e-3_dp))
  call check(FCVodeSetLinearSolver(cvode, solver, matrix))
  call check(FCVodeSetJacFn(cvode, c_funloc(all_jacobians)))
  call check(FCVode(cvode, duration, y, reached, CV_NORMAL))

  call check(FCVodeGetNumSteps(cvode, steps))
  info = FSUNLinSol_Cellwise_Describe(solver)
  print "(2(i0, a), 3a)", cells, " cells, ", steps(1), " steps by ", cw_method_name(info%method), &
    " on ", cw_backend_name(info%backend)
  call verify(state)

  call FCVodeFree(cvode)
  call check(FSUNLinSolFree(solver))
  call FSUNMatDestroy(matrix)
  call FN_VDestroy(y)
  call cw_cell_norm_destroy(norm)
  call check(FSUNContext_Free(sunctx))
  call cw_context_destroy(context)
end program
