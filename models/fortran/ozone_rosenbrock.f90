! A KPP-style Rosenbrock integrator (ROS2) whose per-cell KppDecomp and KppSolve have become one
! call each for all cells. Every cell keeps its own time and step size h:
!
!   (I - g h J) k1 = h f(y),   (I - g h J) k2 = h f(y + k1) - 2 k1,   y += (3 k1 + k2)/2
!
! Only BiCGStab reads the weights and the goal, a fraction of the error that a step may have.
!
! Usage: ozone_rosenbrock [cells] [cpu|cuda] [lu|bicgstab]
program ozone_rosenbrock
  use cellwise
  use example_support
  use ozone
  implicit none

  real(dp), parameter :: g = 1 + 1/sqrt(2.0_dp), rtol = 1e-4_dp, atol = 1e-3_dp, goal = 1e-3_dp
  type(cw_context_options) :: place
  type(cw_solver_options) :: options
  type(cw_context) :: context
  type(cw_plan) :: plan
  type(cw_solver) :: solver
  type(cw_solver_info) :: info
  real(dp), allocatable, target :: j(:, :), gammas(:)  ! the solver may borrow these
  real(dp), allocatable :: y(:, :), k(:, :), k1(:, :), k2(:, :), weights(:, :), h(:), left(:)
  integer :: cells, cell, rounds = 0

  call read_arguments(cells, place, options)
  call check(cw_context_create(context, place))
  call check(cw_plan_create_csr(row_starts, columns, plan))
  call check(cw_solver_create(context, plan, solver, options))

  y = spread(initial, 2, cells)
  allocate (k(9, cells), j(entries, cells), h(cells), left(cells))
  allocate (k1, k2, weights, mold=y)
  do cell = 1, cells
    k(:, cell) = rate_constants(cell, cells)
  end do
  h = 1e-8_dp
  left = duration
  do while (any(left > 0))
    call step()
    rounds = rounds + 1
  end do

  info = cw_solver_describe(solver)
  print "(2(i0, a), 3a)", cells, " cells, ", rounds, " rounds of steps by ", &
    cw_method_name(info%method), " on ", cw_backend_name(info%backend)
  call verify(y)
  call cw_solver_destroy(solver)
  call cw_plan_destroy(plan)
  call cw_context_destroy(context)
  deallocate (j, gammas, y, k, k1, k2, weights, h, left)

contains

  ! Tries one step in every cell. A cell that has arrived waits, with h = 0.
  subroutine step()
    type(cw_cell_report), allocatable :: failures(:)
    real(dp) :: error

    h = min(h, left)
    gammas = g*h
    weights = 1/(atol + rtol*abs(y))
    do cell = 1, cells
      call jacobian(y(:, cell), k(:, cell), j(:, cell))
      call tendencies(y(:, cell), k(:, cell), k1(:, cell))
      k1(:, cell) = h(cell)*k1(:, cell)
    end do
    call check(cw_solver_setup(solver, jacobian=j, gammas=gammas))  ! KppDecomp
    call check(cw_solver_solve(solver, k1, weights=weights, absolute_tolerance=goal))  ! KppSolve
    do cell = 1, cells
      call tendencies(y(:, cell) + k1(:, cell), k(:, cell), k2(:, cell))
      k2(:, cell) = h(cell)*k2(:, cell) - 2*k1(:, cell)
    end do
    call check(cw_solver_solve(solver, k2, weights=weights, absolute_tolerance=goal))

    call check(cw_solver_failures(solver, failures))
    if (size(failures) > 0) then
      print "(a, i0, 2a)", "cell ", failures(1)%cell, ": ", cw_cell_status_name(failures(1)%status)
      error stop
    end if

    do cell = 1, cells
      error = norm2((k1(:, cell) + k2(:, cell))*weights(:, cell))/2/sqrt(real(species, dp))
      if (error <= 1) then
        y(:, cell) = y(:, cell) + (3*k1(:, cell) + k2(:, cell))/2
        left(cell) = left(cell) - h(cell)
      end if
      h(cell) = h(cell)*max(0.2_dp, 0.9_dp/sqrt(max(error, 0.02_dp)))
    end do
  end subroutine
end program
