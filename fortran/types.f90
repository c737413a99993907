! The constants and structs of the C headers, member for member. tests/fortran checks the match.
module cellwise_types
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(C)
    enumerator :: CW_OK = 0, CW_ERROR_ARGUMENT, CW_ERROR_MEMORY, CW_ERROR_DEVICE, CW_ERROR_FILE, &
                  CW_ERROR_LIMIT, CW_ERROR_UNSUPPORTED
    enumerator :: CW_BACKEND_AUTO = 0, CW_BACKEND_CPU, CW_BACKEND_CUDA
    enumerator :: CW_HOST = 0, CW_PINNED, CW_DEVICE
    enumerator :: CW_CELL_MAJOR = 0, CW_SPECIES_MAJOR
    enumerator :: CW_METHOD_AUTO = 0, CW_METHOD_LU, CW_METHOD_BICGSTAB, CW_METHOD_CG
    enumerator :: CW_PRECONDITIONER_JACOBI = 0, CW_PRECONDITIONER_NONE
    enumerator :: CW_CELL_SOLVED = 0, CW_CELL_RESCUED, CW_CELL_NOT_FINITE, CW_CELL_SINGULAR, &
                  CW_CELL_ITERATION_LIMIT, CW_CELL_BREAKDOWN, CW_CELL_STAGNATED
  end enum

  integer(c_int32_t), parameter :: CW_CURRENT_DEVICE = -1

  type, bind(C) :: cw_context_options
    integer(c_int) :: backend = CW_BACKEND_AUTO
    integer(c_int32_t) :: device = 0, threads = 0
    type(c_ptr) :: stream = c_null_ptr
    logical(c_bool) :: own_stream = .false.
  end type

  type, bind(C) :: cw_plan_info
    integer(c_int32_t) :: species = 0, entries = 0
    type(c_ptr) :: rows = c_null_ptr, columns = c_null_ptr
    integer(c_int32_t) :: factor_entries = 0
    integer(c_int64_t) :: products = 0
  end type

  type, bind(C) :: cw_solver_options
    integer(c_int) :: method = CW_METHOD_AUTO, preconditioner = CW_PRECONDITIONER_JACOBI
    integer(c_int32_t) :: max_iterations = 0
    integer(c_int64_t) :: device_bytes = 0
  end type

  type, bind(C) :: cw_strides
    integer(c_int64_t) :: cell = 0, entry = 0
  end type

  type, bind(C) :: cw_matrices
    integer(c_int64_t) :: cells = 0
    type(c_ptr) :: a = c_null_ptr, jacobian = c_null_ptr
    real(c_double) :: gamma = 0
    type(c_ptr) :: gammas = c_null_ptr
    type(cw_strides) :: strides = cw_strides()
  end type

  type, bind(C) :: cw_vectors
    type(c_ptr) :: b = c_null_ptr, x = c_null_ptr
    type(cw_strides) :: strides = cw_strides()
    type(c_ptr) :: weights = c_null_ptr
    real(c_double) :: tolerance = 0, absolute_tolerance = 0
    logical(c_bool) :: guess = .false.
  end type

  type, bind(C) :: cw_cell_report
    integer(c_int64_t) :: cell
    integer(c_int) :: status
    integer(c_int32_t) :: iterations
    real(c_double) :: residual
  end type

  type, bind(C) :: cw_solver_info
    integer(c_int) :: method = CW_METHOD_AUTO, backend = CW_BACKEND_AUTO
    integer(c_int64_t) :: cells = 0, bytes = 0
  end type

  type, bind(C) :: cw_sundials_options
    type(c_ptr) :: context = c_null_ptr
    type(cw_solver_options) :: solver
    integer(c_int) :: layout = CW_CELL_MAJOR
    logical(c_bool) :: tolerance_is_per_cell = .false., asynchronous = .false.
  end type
end module
