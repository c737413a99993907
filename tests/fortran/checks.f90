! What the Fortran tests share: checks, a context on the back end under test, and a small batch.
module checks
  use, intrinsic :: iso_c_binding
  use cellwise
  implicit none

  integer, parameter :: dp = c_double, species = 3, entries = 7, cells = 37
  integer, parameter :: starts(4) = [1, 3, 6, 8], rows(entries) = [1, 1, 2, 2, 2, 3, 3], &
                        columns(entries) = [1, 2, 1, 2, 3, 2, 3]
  integer(c_int64_t), bind(C) :: c_sizes(7)
  integer(c_int), bind(C) :: c_constants(8)
  type(cw_context) :: context
  type(cw_plan) :: plan

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop "expected: "//what
  end subroutine

  subroutine ok(status)
    integer, intent(in) :: status
    if (status /= CW_OK) call expect(.false., "success, not: "//cw_last_error())
  end subroutine

  subroutine refused(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    call expect(status == CW_ERROR_ARGUMENT, "a refusal with '"//words//"'")
    call expect(index(cw_last_error(), words) > 0, "'"//words//"' in: "//cw_last_error())
  end subroutine

  subroutine expect_solution(x, what)
    real(dp), intent(in) :: x(species, cells)
    character(*), intent(in) :: what
    call expect(all(abs(x/solution() - 1) < 1e-8_dp), "the solution "//what)
  end subroutine

  subroutine begin_tests()
    character(4) :: word

    call get_command_argument(1, word)
    call ok(cw_context_create(context, &
            cw_context_options(backend=merge(CW_BACKEND_CUDA, CW_BACKEND_CPU, word == "cuda"))))
    call ok(cw_plan_create_csr(starts, columns, plan))
  end subroutine

  subroutine end_tests()
    call cw_plan_destroy(plan)
    call cw_context_destroy(context)
    print "(a)", "passed"
  end subroutine

  ! Unsymmetric, and different in every cell.
  function matrices() result(a)
    real(dp) :: a(entries, cells)
    integer :: cell
    a = reshape([([4 + cell, 1, -2, 5 + cell, 3, -1, 6 + 2*cell], cell=1, cells)], shape(a))
  end function

  function solution() result(x)
    real(dp) :: x(species, cells)
    integer :: i
    x = reshape([(100 + i, i=1, size(x))], shape(x))
  end function

  function right_hand_sides() result(b)
    real(dp) :: b(species, cells), a(entries, cells), x(species, cells)
    integer :: k

    a = matrices()
    x = solution()
    b = 0
    do k = 1, entries
      b(rows(k), :) = b(rows(k), :) + a(k, :)*x(columns(k), :)
    end do
  end function
end module
