program solver_test
  use cellwise_types, only: cw_matrices, cw_vectors
  use checks
  implicit none

  type(cw_solver) :: solver
  real(dp), target :: a(entries, cells)
  real(dp) :: x(species, cells), b(species, cells)
  integer :: method

  call begin_tests()
  call types_match_c()
  call takes_each_pattern_format()
  do method = CW_METHOD_LU, CW_METHOD_BICGSTAB
    a = matrices()
    b = right_hand_sides()
    call ok(cw_solver_create(context, plan, solver, cw_solver_options(method=method)))
    call refuses_misfits()
    call forms_the_matrix_from_a_jacobian()
    call takes_sections()
    call takes_species_major_arrays()
    call takes_arrays_on_the_back_end()
    call counts_cells_from_one()
    call cw_solver_destroy(solver)
  end do
  call end_tests()

contains

  subroutine types_match_c()
    type(cw_context_options) :: place
    type(cw_plan_info) :: pattern
    type(cw_solver_options) :: options
    type(cw_matrices) :: values
    type(cw_vectors) :: vectors
    type(cw_cell_report) :: report
    type(cw_solver_info) :: info

    call expect(all(c_sizes == [c_sizeof(place), c_sizeof(pattern), c_sizeof(options), &
                                c_sizeof(values), c_sizeof(vectors), c_sizeof(report), &
                                c_sizeof(info)]), "the sizes of C's structs")
    call expect(all(c_constants == [CW_ERROR_UNSUPPORTED, CW_BACKEND_CUDA, CW_DEVICE, &
                                    CW_SPECIES_MAJOR, CW_METHOD_CG, CW_PRECONDITIONER_NONE, &
                                    CW_CELL_STAGNATED, CW_CURRENT_DEVICE]), "C's constants")
  end subroutine

  subroutine takes_each_pattern_format()
    type(cw_plan) :: other

    call ok(cw_plan_create_coo(species, rows(entries:1:-1), columns(entries:1:-1), other))
    call solve_with(other, [7, 6, 5, 4, 3, 2, 1])
    call ok(cw_plan_create_csc(starts, columns, other))
    call solve_with(other, [1, 3, 2, 4, 6, 5, 7])
    call refused(cw_plan_create_csr(starts, columns(:5), other), "it has 5 indices")
    call refused(cw_plan_create_coo(species, rows, columns(2:), other), "differ in length")
    call expect(cw_plan_create_csr(starts - 1, columns - 1, other) == CW_ERROR_ARGUMENT, &
                "no plan from indices that start at 0")
  end subroutine

  subroutine solve_with(other, order)
    type(cw_plan), intent(inout) :: other
    integer, intent(in) :: order(entries)

    a = matrices()
    a = a(order, :)
    x = right_hand_sides()
    call ok(cw_solver_create(context, other, solver))
    call cw_plan_destroy(other)
    call ok(cw_solver_setup(solver, a))
    call ok(cw_solver_solve(solver, x))
    call expect_solution(x, "in another order")
    call cw_solver_destroy(solver)
  end subroutine

  subroutine refuses_misfits()
    real(dp), target :: gammas(2*cells) = 1
    type(cw_solver) :: never_made

    call expect(cw_solver_solve(solver, x) == CW_ERROR_ARGUMENT, "no solve before a set-up")
    call expect(cw_solver_setup(never_made, a) == CW_ERROR_ARGUMENT, "no set-up without a solver")
    call refused(cw_solver_setup(solver, a(:6, :)), "(6, 37), not (7, 37)")
    call refused(cw_solver_setup(solver, jacobian=a), "one of gamma and gammas")
    call refused(cw_solver_setup(solver, a, gamma=1.0_dp), "give either")
    call refused(cw_solver_setup(solver, jacobian=a, gammas=gammas), "one element for each cell")
    call refused(cw_solver_setup(solver, jacobian=a, gammas=gammas(::2)), "contiguous")
    call ok(cw_solver_setup(solver, a))
    call refused(cw_solver_solve(solver, x(:, 2:)), "(3, 36), not (3, 37)")
    call refused(cw_solver_solve(solver, x, a(:species, :)), "the same spacing")
  end subroutine

  subroutine forms_the_matrix_from_a_jacobian()
    real(dp), target :: j(entries, cells), gammas(cells)
    integer :: cell

    j = (spread(merge(1, 0, rows == columns), 2, cells) - a)/0.5_dp
    call ok(cw_solver_setup(solver, jacobian=j, gamma=0.5_dp))
    call ok(cw_solver_solve(solver, x, b))
    call expect_solution(x, "with one gamma")

    gammas = [(0.5_dp*cell, cell=1, cells)]
    j = j*spread(0.5_dp/gammas, 1, entries)
    call ok(cw_solver_setup(solver, jacobian=j, gammas=gammas))
    call ok(cw_solver_solve(solver, x, b, weights=1/solution(), tolerance=1e-12_dp))
    call expect_solution(x, "with a gamma for each cell")
  end subroutine

  ! Models keep fixed species and halo cells in the same arrays.
  subroutine takes_sections()
    real(dp), target :: padded(entries + 2, 2*cells), state(species + 1, 0:cells + 1)

    padded = 0
    padded(2:entries + 1, ::2) = a
    state = -1
    state(:species, 1:cells) = b
    call ok(cw_solver_setup(solver, padded(2:entries + 1, ::2)))
    call ok(cw_solver_solve(solver, state(:species, 1:cells)))
    call expect_solution(state(:species, 1:cells), "in a section")
    state(:species, 1:cells) = -1
    call expect(all(abs(state + 1) <= 0), "the rest of the array untouched")
  end subroutine

  subroutine takes_species_major_arrays()
    type(cw_solver) :: other
    real(dp), target :: a_by_entry(cells, entries), x_by_species(cells, species)

    a_by_entry = transpose(a)
    x_by_species = transpose(b)
    call ok(cw_solver_create(context, plan, other, cw_solver_options(method=method), &
                             layout=CW_SPECIES_MAJOR))
    call refused(cw_solver_setup(other, a), "cells in dimension 1")
    call ok(cw_solver_setup(other, a_by_entry))
    call ok(cw_solver_solve(other, x_by_species))
    call expect_solution(transpose(x_by_species), "species by species")
    call cw_solver_destroy(other)
  end subroutine

  subroutine takes_arrays_on_the_back_end()
    real(dp), pointer :: a_there(:, :), x_there(:, :)
    type(cw_solver_info) :: info

    call ok(cw_allocate(context, cw_context_space(context), shape(a), a_there))
    call ok(cw_allocate(context, cw_context_space(context), shape(x), x_there))
    call ok(cw_copy(context, a_there, a))
    call ok(cw_copy(context, x_there, b))
    call refused(cw_copy(context, x_there, a), "differ in shape")
    call refused(cw_copy(context, x_there, a(:species, :)), "contiguous")
    call ok(cw_solver_setup(solver, a_there))
    call ok(cw_solver_solve(solver, x_there))
    call ok(cw_copy(context, x, x_there))
    call expect_solution(x, "from the back end")
    info = cw_solver_describe(solver)
    call expect(info%backend == cw_context_backend(context) .and. info%method == method .and. &
                info%cells == cells, "the solver's description")
    call cw_free(context, cw_context_space(context), a_there)
    call cw_free(context, cw_context_space(context), x_there)
  end subroutine

  subroutine counts_cells_from_one()
    use, intrinsic :: ieee_arithmetic
    type(cw_cell_report), allocatable :: failures(:)
    type(cw_cell_report) :: reports(2)

    a(4, [1, cells]) = ieee_value(1.0_dp, ieee_quiet_nan)
    call ok(cw_solver_setup(solver, a))
    call ok(cw_solver_solve(solver, x, b))
    call ok(cw_solver_failures(solver, failures))
    call expect(size(failures) == 2, "two failures")
    call expect(all(failures%cell == [1, cells]), "the first and last cells to fail")
    call ok(cw_solver_report(solver, reports, first=cells - 1))
    call expect(all(reports%cell == [cells - 1, cells]) .and. &
                all(reports%status == [CW_CELL_SOLVED, CW_CELL_NOT_FINITE]), "the last two reports")
    call expect(cw_cell_status_name(CW_CELL_SINGULAR) == "singular", "a status's name")
  end subroutine
end program
