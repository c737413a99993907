! Times a set-up with six solves through the Fortran module and through the C functions, by turns,
! on the same arrays in the back end's memory. Usage: bench_fortran [cpu]
program bench_fortran
  use cellwise_solver
  implicit none

  integer, parameter :: dp = c_double, species = 80, solves = 6, turns = 9
  type(cw_context) :: context
  type(cw_plan) :: plan
  type(cw_solver) :: solver
  real(dp), pointer :: a(:, :), b(:, :), x(:, :)
  integer, allocatable :: rows(:), columns(:)
  integer :: power

  call check(cw_context_create(context, cw_context_options( &
             backend=merge(CW_BACKEND_CPU, CW_BACKEND_AUTO, command_argument_count() > 0))))
  call make_plan()
  print "(2a, 2(a, i0), a)", "back end ", cw_backend_name(cw_context_backend(context)), ", ", &
    species, " species, ", size(rows), " entries; best time in microseconds"
  print "(a8, 3a12)", "cells", "C", "Fortran", "ratio"
  do power = 0, 5
    call compare(10**power)
  end do
  call cw_plan_destroy(plan)
  call cw_context_destroy(context)

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= CW_OK) error stop cw_last_error()
  end subroutine

  ! A band, and three radicals that react with everything.
  subroutine make_plan()
    integer :: i, j

    rows = [((i, j=1, species), i=1, species)]
    columns = [((j, j=1, species), i=1, species)]
    associate (kept => abs(rows - columns) <= 2 .or. min(rows, columns) <= 3)
      rows = pack(rows, kept)
      columns = pack(columns, kept)
    end associate
    call check(cw_plan_create_coo(species, rows, columns, plan))
  end subroutine

  subroutine fill(array, one_cell, cells)
    real(dp), pointer, intent(out) :: array(:, :)
    real(dp), intent(in) :: one_cell(:)
    integer, intent(in) :: cells

    call check(cw_allocate(context, cw_context_space(context), [size(one_cell), cells], array))
    call check(cw_copy(context, array, spread(one_cell, 2, cells)))
  end subroutine

  subroutine compare(cells)
    integer, intent(in) :: cells
    real(dp) :: c, fortran
    integer :: turn

    call fill(a, merge(2.0_dp, -0.01_dp, rows == columns), cells)
    call fill(b, spread(1.0_dp, 1, species), cells)
    call fill(x, spread(0.0_dp, 1, species), cells)
    call check(cw_solver_create(context, plan, solver))
    c = huge(c)
    fortran = huge(fortran)
    do turn = 1, turns
      c = min(c, microseconds(through_c=.true.))
      fortran = min(fortran, microseconds(through_c=.false.))
    end do
    print "(i8, 2f12.1, f12.2)", cells, c, fortran, fortran/c
    call cw_solver_destroy(solver)
    call cw_free(context, cw_context_space(context), a)
    call cw_free(context, cw_context_space(context), b)
    call cw_free(context, cw_context_space(context), x)
  end subroutine

  real(dp) function microseconds(through_c)
    logical, intent(in) :: through_c
    integer(c_int64_t) :: start, finish, rate
    integer :: i

    call system_clock(start, rate)
    if (through_c) then
      call check(c_solver_setup(solver%handle, cw_matrices(cells=size(a, 2), a=c_loc(a))))
      do i = 1, solves
        call check(c_solver_solve(solver%handle, cw_vectors(b=c_loc(b), x=c_loc(x))))
      end do
    else
      call check(cw_solver_setup(solver, a))
      do i = 1, solves
        call check(cw_solver_solve(solver, x, b))
      end do
    end if
    call check(cw_context_synchronize(context))
    call system_clock(finish)
    microseconds = 1e6_dp*(finish - start)/rate
  end function
end program
