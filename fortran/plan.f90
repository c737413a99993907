! Plans, as in plan.h, from patterns whose indices start at 1.
module cellwise_plan
  use cellwise_bindings
  implicit none

  type :: cw_plan
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  integer function cw_plan_create_csr(row_starts, columns, plan) result(status)
    integer(c_int32_t), intent(in) :: row_starts(:), columns(:)
    type(cw_plan), intent(out) :: plan

    status = check_starts(row_starts, size(columns))
    if (status /= CW_OK) return
    status = c_plan_create_csr(size(row_starts) - 1, row_starts, columns, 1, plan%handle)
  end function

  integer function cw_plan_create_csc(column_starts, rows, plan) result(status)
    integer(c_int32_t), intent(in) :: column_starts(:), rows(:)
    type(cw_plan), intent(out) :: plan

    status = check_starts(column_starts, size(rows))
    if (status /= CW_OK) return
    status = c_plan_create_csc(size(column_starts) - 1, column_starts, rows, 1, plan%handle)
  end function

  integer function cw_plan_create_coo(species, rows, columns, plan) result(status)
    integer(c_int32_t), intent(in) :: species, rows(:), columns(:)
    type(cw_plan), intent(out) :: plan

    if (size(rows) /= size(columns)) then
      status = refuse("the pattern's rows and columns differ in length")
    else
      status = c_plan_create_coo(species, size(rows), rows, columns, 1, plan%handle)
    end if
  end function

  subroutine cw_plan_destroy(plan)
    type(cw_plan), intent(inout) :: plan
    call c_plan_destroy(plan%handle)
    plan = cw_plan()
  end subroutine

  type(cw_plan_info) function cw_plan_describe(plan) result(info)
    type(cw_plan), intent(in) :: plan
    if (c_associated(plan%handle)) call c_plan_describe(plan%handle, info)
  end function

  ! Keeps C from reading past the indices; it checks the rest.
  integer function check_starts(starts, entries) result(status)
    integer(c_int32_t), intent(in) :: starts(:)
    integer, intent(in) :: entries
    character(100) :: cause

    status = CW_OK
    if (maxval(starts) <= entries + 1) return
    write (cause, "(3(a, i0))") "the pattern's starts reach ", maxval(starts), ", but it has ", &
      entries, " indices"
    status = refuse(cause)
  end function
end module
