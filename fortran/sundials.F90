! The plugin, as in sundials.h, for SUNDIALS' Fortran interface and named after its fashion.
! A constructor that fails gives a disassociated pointer, and cw_last_error gives the cause.
#include <sundials/sundials_config.h>

module cellwise_sundials
  use cellwise_solver
#if SUNDIALS_VERSION_MAJOR >= 7
  use fsundials_core_mod, only: N_Vector, SUNMatrix, SUNLinearSolver
#else
  use fsundials_nvector_mod, only: N_Vector
  use fsundials_matrix_mod, only: SUNMatrix
  use fsundials_linearsolver_mod, only: SUNLinearSolver
#endif
  implicit none
  private
  public :: FSUNLinSol_Cellwise, FSUNLinSol_Cellwise_Failures, FSUNLinSol_Cellwise_Describe, &
            FSUNMatrix_Cellwise, FSUNMatrix_Cellwise_Data, FSUNMatrix_Cellwise_Overwrite, &
            FN_VNew_Cellwise, FN_VMake_Cellwise, FN_VCellwise_Data, FN_VCellwise_WorstCell, &
            cw_cell_norm, cw_cell_norm_attach, cw_cell_norm_destroy

  type :: cw_cell_norm
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface
    type(c_ptr) function c_solver(y, A, cells, options, sunctx) &
        bind(C, name="SUNLinSol_CellwiseWithOptions")
      import
      type(c_ptr), value :: y, A
      integer(c_int64_t), value :: cells
      type(cw_sundials_options), intent(in) :: options
      type(c_ptr), value :: sunctx
    end function
    integer(c_int) function c_failures(S, capacity, failures, count) &
        bind(C, name="SUNLinSol_Cellwise_Failures")
      import
      type(c_ptr), value :: S
      integer(c_int64_t), value :: capacity
      type(cw_cell_report), intent(out) :: failures(*)
      integer(c_int64_t), intent(out) :: count
    end function
    type(c_ptr) function c_inner_solver(S) bind(C, name="SUNLinSol_Cellwise_Solver")
      import
      type(c_ptr), value :: S
    end function
    type(c_ptr) function c_matrix(context, plan, cells, layout, sunctx) &
        bind(C, name="SUNMatrix_Cellwise")
      import
      type(c_ptr), value :: context, plan
      integer(c_int64_t), value :: cells
      integer(c_int), value :: layout
      type(c_ptr), value :: sunctx
    end function
    type(c_ptr) function c_matrix_data(A) bind(C, name="SUNMatrix_Cellwise_Data")
      import
      type(c_ptr), value :: A
    end function
    type(c_ptr) function c_matrix_overwrite(A) bind(C, name="SUNMatrix_Cellwise_Overwrite")
      import
      type(c_ptr), value :: A
    end function
    type(c_ptr) function c_new_vector(context, cells, species, layout, sunctx) &
        bind(C, name="N_VNew_Cellwise")
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: cells
      integer(c_int32_t), value :: species
      integer(c_int), value :: layout
      type(c_ptr), value :: sunctx
    end function
    type(c_ptr) function c_make_vector(context, cells, species, layout, data, sunctx) &
        bind(C, name="N_VMake_Cellwise")
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: cells
      integer(c_int32_t), value :: species
      integer(c_int), value :: layout
      type(c_ptr), value :: data, sunctx
    end function
    type(c_ptr) function c_vector_data(v) bind(C, name="N_VCellwise_Data")
      import
      type(c_ptr), value :: v
    end function
    integer(c_int64_t) function c_worst_cell(x, w) bind(C, name="N_VCellwise_WorstCell")
      import
      type(c_ptr), value :: x, w
    end function
    integer(c_int) function c_cell_norm_attach(context, y, cells, layout, norm) &
        bind(C, name="cw_cell_norm_attach")
      import
      type(c_ptr), value :: context, y
      integer(c_int64_t), value :: cells
      integer(c_int), value :: layout
      type(c_ptr), intent(out) :: norm
    end function
    subroutine c_cell_norm_destroy(norm) bind(C, name="cw_cell_norm_destroy")
      import
      type(c_ptr), value :: norm
    end subroutine
  end interface

contains

  function FSUNLinSol_Cellwise(y, A, cells, sunctx, context, options, layout, &
                               tolerance_is_per_cell, asynchronous) result(S)
    type(N_Vector), intent(inout), target :: y
    type(SUNMatrix), intent(inout), target :: A
    integer, intent(in) :: cells
    type(c_ptr), intent(in) :: sunctx
    type(cw_context), intent(in), optional :: context
    type(cw_solver_options), intent(in), optional :: options
    integer, intent(in), optional :: layout
    logical, intent(in), optional :: tolerance_is_per_cell, asynchronous
    type(SUNLinearSolver), pointer :: S
    type(cw_sundials_options) :: chosen

    chosen%layout = layout_or_default(layout)
    if (present(context)) chosen%context = context%handle
    if (present(options)) chosen%solver = options
    if (present(tolerance_is_per_cell)) chosen%tolerance_is_per_cell = tolerance_is_per_cell
    if (present(asynchronous)) chosen%asynchronous = asynchronous
    call c_f_pointer(c_solver(c_loc(y), c_loc(A), int(cells, c_int64_t), chosen, sunctx), S)
  end function

  integer function FSUNLinSol_Cellwise_Failures(S, failures) result(status)
    type(SUNLinearSolver), intent(inout), target :: S
    type(cw_cell_report), allocatable, intent(out) :: failures(:)
    status = list_failures(c_failures, c_loc(S), failures)
  end function

  ! The method and back end that the latest set-up chose.
  type(cw_solver_info) function FSUNLinSol_Cellwise_Describe(S) result(info)
    type(SUNLinearSolver), intent(inout), target :: S
    type(cw_solver) :: inner

    inner%handle = c_inner_solver(c_loc(S))
    info = cw_solver_describe(inner)
  end function

  function FSUNMatrix_Cellwise(context, plan, cells, sunctx, layout) result(A)
    type(cw_context), intent(in) :: context
    type(cw_plan), intent(in) :: plan
    integer, intent(in) :: cells
    type(c_ptr), intent(in) :: sunctx
    integer, intent(in), optional :: layout
    type(SUNMatrix), pointer :: A

    call c_f_pointer(c_matrix(context%handle, plan%handle, int(cells, c_int64_t), &
                              layout_or_default(layout), sunctx), A)
  end function

  ! In these three, `extents` is the shape to give the values: [entries, cells] or
  ! [species, cells], or the reverse if they are species-major.
  function FSUNMatrix_Cellwise_Data(A, extents) result(values)
    type(SUNMatrix), intent(inout), target :: A
    integer, intent(in) :: extents(2)
    real(c_double), pointer, contiguous :: values(:, :)
    values => shaped(c_matrix_data(c_loc(A)), extents)
  end function

  function FSUNMatrix_Cellwise_Overwrite(A, extents) result(values)
    type(SUNMatrix), intent(inout), target :: A
    integer, intent(in) :: extents(2)
    real(c_double), pointer, contiguous :: values(:, :)
    values => shaped(c_matrix_overwrite(c_loc(A)), extents)
  end function

  function FN_VCellwise_Data(v, extents) result(values)
    type(N_Vector), intent(inout), target :: v
    integer, intent(in) :: extents(2)
    real(c_double), pointer, contiguous :: values(:, :)
    values => shaped(c_vector_data(c_loc(v)), extents)
  end function

  function FN_VNew_Cellwise(context, cells, species, sunctx, layout) result(v)
    type(cw_context), intent(in) :: context
    integer, intent(in) :: cells, species
    type(c_ptr), intent(in) :: sunctx
    integer, intent(in), optional :: layout
    type(N_Vector), pointer :: v

    call c_f_pointer(c_new_vector(context%handle, int(cells, c_int64_t), species, &
                                  layout_or_default(layout), sunctx), v)
  end function

  ! The vector keeps `values`, which must be a contiguous `target` in the context's space.
  function FN_VMake_Cellwise(context, values, sunctx, layout) result(v)
    type(cw_context), intent(in) :: context
    real(c_double), intent(in), pointer :: values(:, :)
    type(c_ptr), intent(in) :: sunctx
    integer, intent(in), optional :: layout
    type(N_Vector), pointer :: v
    integer :: cell_dimension

    nullify (v)
    if (check_packed(values) /= CW_OK) return
    cell_dimension = merge(1, 2, layout_or_default(layout) == CW_SPECIES_MAJOR)
    call c_f_pointer(c_make_vector(context%handle, size(values, cell_dimension, c_int64_t), &
                                   size(values, 3 - cell_dimension), layout_or_default(layout), &
                                   address(values), sunctx), v)
  end function

  ! Counts from 1, and gives 0 on an error.
  integer(c_int64_t) function FN_VCellwise_WorstCell(x, w) result(cell)
    type(N_Vector), intent(inout), target :: x, w
    cell = c_worst_cell(c_loc(x), c_loc(w)) + 1
  end function

  integer function cw_cell_norm_attach(y, cells, norm, context, layout) result(status)
    type(N_Vector), intent(inout), target :: y
    integer, intent(in) :: cells
    type(cw_cell_norm), intent(out) :: norm
    type(cw_context), intent(in), optional :: context
    integer, intent(in), optional :: layout
    type(cw_context) :: chosen

    if (present(context)) chosen = context
    status = c_cell_norm_attach(chosen%handle, c_loc(y), int(cells, c_int64_t), &
                                layout_or_default(layout), norm%handle)
  end function

  subroutine cw_cell_norm_destroy(norm)
    type(cw_cell_norm), intent(inout) :: norm
    call c_cell_norm_destroy(norm%handle)
    norm = cw_cell_norm()
  end subroutine

  function shaped(memory, extents) result(values)
    type(c_ptr), intent(in) :: memory
    integer, intent(in) :: extents(2)
    real(c_double), pointer, contiguous :: values(:, :)

    nullify (values)
    if (c_associated(memory)) call c_f_pointer(memory, values, extents)
  end function
end module
