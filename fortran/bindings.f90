! The C functions as they are, with c_ in place of cw_, and strings to and from C.
module cellwise_bindings
  use cellwise_types
  implicit none

  interface
    type(c_ptr) function c_last_error() bind(C, name="cw_last_error")
      import
    end function
    type(c_ptr) function c_version() bind(C, name="cw_version")
      import
    end function
    integer(c_int) function c_fortran_refuse(cause) bind(C, name="cw_fortran_refuse")
      import
      character(kind=c_char), intent(in) :: cause(*)
    end function
    integer(c_int) function c_context_create(options, context) bind(C, name="cw_context_create")
      import
      type(cw_context_options), intent(in) :: options
      type(c_ptr), intent(out) :: context
    end function
    subroutine c_context_destroy(context) bind(C, name="cw_context_destroy")
      import
      type(c_ptr), value :: context
    end subroutine
    integer(c_int) function c_context_backend(context) bind(C, name="cw_context_backend")
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_context_space(context) bind(C, name="cw_context_space")
      import
      type(c_ptr), value :: context
    end function
    type(c_ptr) function c_context_stream(context) bind(C, name="cw_context_stream")
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_context_synchronize(context) bind(C, name="cw_context_synchronize")
      import
      type(c_ptr), value :: context
    end function
    type(c_ptr) function c_backend_name(backend) bind(C, name="cw_backend_name")
      import
      integer(c_int), value :: backend
    end function
    integer(c_int) function c_device_count(count) bind(C, name="cw_device_count")
      import
      integer(c_int32_t), intent(out) :: count
    end function
    integer(c_int) function c_allocate(context, space, bytes, memory) bind(C, name="cw_allocate")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: space
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    subroutine c_free(context, space, memory) bind(C, name="cw_free")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: space
      type(c_ptr), value :: memory
    end subroutine
    integer(c_int) function c_copy(context, to, from, bytes) bind(C, name="cw_copy")
      import
      type(c_ptr), value :: context, to, from
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_plan_create_csr(species, starts, columns, base, plan) &
        bind(C, name="cw_plan_create_csr")
      import
      integer(c_int32_t), value :: species
      integer(c_int32_t), intent(in) :: starts(*), columns(*)
      integer(c_int32_t), value :: base
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_create_csc(species, starts, rows, base, plan) &
        bind(C, name="cw_plan_create_csc")
      import
      integer(c_int32_t), value :: species
      integer(c_int32_t), intent(in) :: starts(*), rows(*)
      integer(c_int32_t), value :: base
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_create_coo(species, entries, rows, columns, base, plan) &
        bind(C, name="cw_plan_create_coo")
      import
      integer(c_int32_t), value :: species, entries
      integer(c_int32_t), intent(in) :: rows(*), columns(*)
      integer(c_int32_t), value :: base
      type(c_ptr), intent(out) :: plan
    end function
    subroutine c_plan_destroy(plan) bind(C, name="cw_plan_destroy")
      import
      type(c_ptr), value :: plan
    end subroutine
    subroutine c_plan_describe(plan, info) bind(C, name="cw_plan_describe")
      import
      type(c_ptr), value :: plan
      type(cw_plan_info), intent(out) :: info
    end subroutine
    integer(c_int) function c_solver_create(context, plan, options, solver) &
        bind(C, name="cw_solver_create")
      import
      type(c_ptr), value :: context, plan
      type(cw_solver_options), intent(in) :: options
      type(c_ptr), intent(out) :: solver
    end function
    subroutine c_solver_destroy(solver) bind(C, name="cw_solver_destroy")
      import
      type(c_ptr), value :: solver
    end subroutine
    integer(c_int) function c_solver_setup(solver, matrices) bind(C, name="cw_solver_setup")
      import
      type(c_ptr), value :: solver
      type(cw_matrices), intent(in) :: matrices
    end function
    integer(c_int) function c_solver_solve(solver, vectors) bind(C, name="cw_solver_solve")
      import
      type(c_ptr), value :: solver
      type(cw_vectors), intent(in) :: vectors
    end function
    integer(c_int) function c_solver_failures(solver, capacity, failures, count) &
        bind(C, name="cw_solver_failures")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: capacity
      type(cw_cell_report), intent(out) :: failures(*)
      integer(c_int64_t), intent(out) :: count
    end function
    integer(c_int) function c_solver_report(solver, first, count, reports) &
        bind(C, name="cw_solver_report")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: first, count
      type(cw_cell_report), intent(out) :: reports(*)
    end function
    integer(c_int) function c_solver_memory(solver, cells, bytes) bind(C, name="cw_solver_memory")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: cells
      integer(c_int64_t), intent(out) :: bytes
    end function
    subroutine c_solver_describe(solver, info) bind(C, name="cw_solver_describe")
      import
      type(c_ptr), value :: solver
      type(cw_solver_info), intent(out) :: info
    end subroutine
    type(c_ptr) function c_method_name(method) bind(C, name="cw_method_name")
      import
      integer(c_int), value :: method
    end function
    type(c_ptr) function c_cell_status_name(status) bind(C, name="cw_cell_status_name")
      import
      integer(c_int), value :: status
    end function
    integer(c_size_t) function c_strlen(string) bind(C, name="strlen")
      import
      type(c_ptr), value :: string
    end function
  end interface

contains

  function from_c(string) result(text)
    type(c_ptr), intent(in) :: string
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(string, letters, [c_strlen(string)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  ! Gives CW_ERROR_ARGUMENT, and makes `cause` the latest error.
  integer function refuse(cause)
    character(*), intent(in) :: cause
    refuse = c_fortran_refuse(trim(cause)//c_null_char)
  end function
end module
