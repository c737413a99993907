! The batched solver, as in solver.h, on arrays shaped (entries, cells) and (species, cells), or the
! other way round if the solver is species-major. Cells count from 1.
module cellwise_solver
  use cellwise_context
  use cellwise_plan
  implicit none

  type :: cw_solver
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t), private :: species = 0, entries = 0
    integer, private :: cell_dimension = 2
  end type

contains

  integer function cw_solver_create(context, plan, solver, options, layout) result(status)
    type(cw_context), intent(in) :: context
    type(cw_plan), intent(in) :: plan
    type(cw_solver), intent(out) :: solver
    type(cw_solver_options), intent(in), optional :: options
    integer, intent(in), optional :: layout
    type(cw_solver_options) :: chosen
    type(cw_plan_info) :: pattern

    select case (layout_or_default(layout))
    case (CW_CELL_MAJOR)
      solver%cell_dimension = 2
    case (CW_SPECIES_MAJOR)
      solver%cell_dimension = 1
    case default
      status = refuse("the layout must be CW_CELL_MAJOR or CW_SPECIES_MAJOR")
      return
    end select
    pattern = cw_plan_describe(plan)
    solver%species = pattern%species
    solver%entries = pattern%entries
    if (present(options)) chosen = options
    status = c_solver_create(context%handle, plan%handle, chosen, solver%handle)
  end function

  subroutine cw_solver_destroy(solver)
    type(cw_solver), intent(inout) :: solver
    call c_solver_destroy(solver%handle)
    solver = cw_solver()
  end subroutine

  ! Takes `a`, or `jacobian` with `gamma` or `gammas`. The iterative methods borrow the arrays, so
  ! they are pointers here: the compiler then takes any `target` and refuses a temporary.
  integer function cw_solver_setup(solver, a, jacobian, gamma, gammas) result(status)
    type(cw_solver), intent(in) :: solver
    real(c_double), intent(in), pointer, optional :: a(:, :), jacobian(:, :), gammas(:)
    real(c_double), intent(in), optional :: gamma
    type(cw_matrices) :: matrices

    if (present(a) .and. count([present(jacobian), present(gamma), present(gammas)]) == 0) then
      status = take_values("a", a, matrices%a)
    else if (present(jacobian) .and. .not. present(a) .and. &
             (present(gamma) .neqv. present(gammas))) then
      status = take_values("jacobian", jacobian, matrices%jacobian)
    else
      status = refuse("give either a, or jacobian with one of gamma and gammas")
    end if
    if (present(gamma)) matrices%gamma = gamma
    if (present(gammas) .and. status == CW_OK) status = take_gammas()
    if (status == CW_OK) status = c_solver_setup(solver%handle, matrices)

  contains

    integer function take_values(name, values, memory) result(outcome)
      character(*), intent(in) :: name
      real(c_double), intent(in), pointer :: values(:, :)
      type(c_ptr), intent(out) :: memory

      if (.not. associated(values)) then
        outcome = refuse(name//" points to no array")
        return
      end if
      matrices%cells = size(values, solver%cell_dimension, c_int64_t)
      matrices%strides = strides_of(solver, values)
      memory = address(values)
      outcome = check_shape(solver, name, values, solver%entries, matrices%cells)
    end function

    integer function take_gammas() result(outcome)
      integer(c_int64_t) :: first
      logical :: fits

      fits = associated(gammas)
      if (fits) fits = size(gammas, kind=c_int64_t) == matrices%cells
      if (fits .and. matrices%cells > 0) then
        first = lbound(gammas, 1, c_int64_t)
        matrices%gammas = c_loc(gammas(first))
        if (matrices%cells > 1) fits = distance(matrices%gammas, c_loc(gammas(first + 1))) == 1
      end if
      outcome = CW_OK
      if (.not. fits) outcome = refuse("gammas must be contiguous, with one element for each cell")
    end function
  end function

  ! Without `b`, `x` holds the right-hand sides on entry, as with KPP's KppSolve.
  integer function cw_solver_solve(solver, x, b, weights, tolerance, absolute_tolerance, guess) &
      result(status)
    type(cw_solver), intent(in) :: solver
    real(c_double), intent(inout), target :: x(:, :)
    real(c_double), intent(in), target, optional :: b(:, :), weights(:, :)
    real(c_double), intent(in), optional :: tolerance, absolute_tolerance
    logical, intent(in), optional :: guess
    type(cw_vectors) :: vectors
    type(cw_solver_info) :: info

    info = cw_solver_describe(solver)
    vectors = cw_vectors(b=address(x), x=address(x), strides=strides_of(solver, x))
    status = CW_OK
    ! With no set-up yet, C has the better message.
    if (info%backend /= CW_BACKEND_AUTO) &
      status = check_shape(solver, "x", x, solver%species, info%cells)
    if (present(b) .and. status == CW_OK) status = take_vectors("b", b, vectors%b)
    if (present(weights) .and. status == CW_OK) &
      status = take_vectors("weights", weights, vectors%weights)
    if (present(tolerance)) vectors%tolerance = tolerance
    if (present(absolute_tolerance)) vectors%absolute_tolerance = absolute_tolerance
    if (present(guess)) vectors%guess = guess
    if (status == CW_OK) status = c_solver_solve(solver%handle, vectors)

  contains

    integer function take_vectors(name, array, memory) result(outcome)
      character(*), intent(in) :: name
      real(c_double), intent(in), target :: array(:, :)
      type(c_ptr), intent(out) :: memory

      memory = address(array)
      outcome = CW_OK
      if (any(shape(array) /= shape(x)) .or. any(steps(array) /= steps(x))) &
        outcome = refuse(name//" must have the shape of x, and the same spacing in memory")
    end function
  end function

  ! Waits for the latest set-up or solve, and lists the cells that have failed.
  integer function cw_solver_failures(solver, failures) result(status)
    type(cw_solver), intent(in) :: solver
    type(cw_cell_report), allocatable, intent(out) :: failures(:)
    status = list_failures(c_solver_failures, solver%handle, failures)
  end function

  integer function list_failures(ask, handle, failures) result(status)
    procedure(c_solver_failures) :: ask
    type(c_ptr), intent(in) :: handle
    type(cw_cell_report), allocatable, intent(out) :: failures(:)
    type(cw_cell_report), allocatable :: listed(:)
    integer(c_int64_t) :: failed

    allocate (failures(0))
    status = ask(handle, 0_c_int64_t, failures, failed)
    if (status /= CW_OK .or. failed == 0) return
    allocate (listed(failed), stat=status)
    if (status /= 0) then
      status = refuse("out of memory for the list of failed cells")
      status = CW_ERROR_MEMORY
      return
    end if
    status = ask(handle, size(listed, kind=c_int64_t), listed, failed)
    if (status /= CW_OK) return
    listed%cell = listed%cell + 1
    call move_alloc(listed, failures)
  end function

  ! Waits likewise, and fills `reports` from cell `first` on, by default from the first of all.
  integer function cw_solver_report(solver, reports, first) result(status)
    type(cw_solver), intent(in) :: solver
    type(cw_cell_report), intent(out) :: reports(:)
    integer, intent(in), optional :: first
    integer(c_int64_t) :: skipped

    skipped = 0
    if (present(first)) skipped = first - 1
    status = c_solver_report(solver%handle, skipped, size(reports, kind=c_int64_t), reports)
    if (status == CW_OK) reports%cell = reports%cell + 1
  end function

  integer function cw_solver_memory(solver, cells, bytes) result(status)
    type(cw_solver), intent(in) :: solver
    integer, intent(in) :: cells
    integer(c_int64_t), intent(out) :: bytes
    status = c_solver_memory(solver%handle, int(cells, c_int64_t), bytes)
  end function

  type(cw_solver_info) function cw_solver_describe(solver) result(info)
    type(cw_solver), intent(in) :: solver
    if (c_associated(solver%handle)) call c_solver_describe(solver%handle, info)
  end function

  function cw_method_name(method) result(text)
    integer, intent(in) :: method
    character(:), allocatable :: text
    text = from_c(c_method_name(method))
  end function

  function cw_cell_status_name(status) result(text)
    integer, intent(in) :: status
    character(:), allocatable :: text
    text = from_c(c_cell_status_name(status))
  end function

  integer function layout_or_default(layout)
    integer, intent(in), optional :: layout
    layout_or_default = CW_CELL_MAJOR
    if (present(layout)) layout_or_default = layout
  end function

  type(cw_strides) function strides_of(solver, array)
    type(cw_solver), intent(in) :: solver
    real(c_double), intent(in), target :: array(:, :)
    integer(c_int64_t) :: along(2)

    along = steps(array)
    strides_of = cw_strides(along(solver%cell_dimension), along(3 - solver%cell_dimension))
  end function

  integer function check_shape(solver, name, array, elements, cells) result(status)
    type(cw_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(in) :: array(:, :)
    integer(c_int64_t), intent(in) :: elements, cells
    integer(c_int64_t) :: expected(2)
    character(200) :: cause

    status = CW_OK
    expected = elements
    expected(solver%cell_dimension) = cells
    if (all(shape(array, c_int64_t) == expected) .or. .not. c_associated(solver%handle)) return
    write (cause, "(a, 4(i0, a), i0)") name//" has the shape (", size(array, 1), ", ", &
      size(array, 2), "), not (", expected(1), ", ", expected(2), &
      "); this solver's layout puts the cells in dimension ", solver%cell_dimension
    status = refuse(cause)
  end function
end module
