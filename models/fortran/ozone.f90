! Stratospheric ozone (the Chapman cycle with NOx) in one cell, in the form that KPP generates: a
! right-hand side, a sparse Jacobian and its 1-based pattern. Units are molecules/cm3 and seconds.
module ozone
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none

  integer, parameter :: O1D = 1, O = 2, O3 = 3, NO = 4, NO2 = 5, species = 5, entries = 17
  integer, parameter :: row_starts(species + 1) = [1, 3, 7, 10, 14, 18]
  integer, parameter :: columns(entries) = [O1D, O3, O1D, O, O3, NO2, O, O3, NO, &
                                            O, O3, NO, NO2, O, O3, NO, NO2]
  real(dp), parameter :: initial(species) = [1e2_dp, 6.6e8_dp, 5.3e11_dp, 8.7e8_dp, 2.2e8_dp]
  real(dp), parameter :: duration = 3600

contains

  ! The cells range from dusk to noon.
  pure function rate_constants(cell, cells) result(k)
    integer, intent(in) :: cell, cells
    real(dp) :: k(9), sun

    sun = 0.1_dp + 0.9_dp*(cell - 1)/max(cells - 1, 1)
    k = [4.4e6_dp*sun**3, &   ! O2 + hv -> 2 O
         1.36_dp, &           ! O + O2 -> O3
         6.1e-4_dp*sun, &     ! O3 + hv -> O + O2
         1.6e-15_dp, &        ! O + O3 -> 2 O2
         1.1e-3_dp*sun**2, &  ! O3 + hv -> O1D + O2
         5.8e6_dp, &          ! O1D + M -> O + M
         6.1e-15_dp, &        ! NO + O3 -> NO2 + O2
         1.1e-11_dp, &        ! NO2 + O -> NO + O2
         1.3e-2_dp*sun]       ! NO2 + hv -> NO + O
  end function

  pure subroutine tendencies(y, k, f)
    real(dp), intent(in) :: y(species), k(9)
    real(dp), intent(out) :: f(species)
    real(dp) :: r(9)

    r = k*[1.0_dp, y(O), y(O3), y(O)*y(O3), y(O3), y(O1D), y(NO)*y(O3), y(NO2)*y(O), y(NO2)]
    f(O1D) = r(5) - r(6)
    f(O) = 2*r(1) - r(2) + r(3) - r(4) + r(6) - r(8) + r(9)
    f(O3) = r(2) - r(3) - r(4) - r(5) - r(7)
    f(NO) = r(8) + r(9) - r(7)
    f(NO2) = -f(NO)
  end subroutine

  pure subroutine jacobian(y, k, j)
    real(dp), intent(in) :: y(species), k(9)
    real(dp), intent(out) :: j(entries)

    j(1:2) = [-k(6), k(5)]
    j(3:6) = [k(6), -k(2) - k(4)*y(O3) - k(8)*y(NO2), k(3) - k(4)*y(O), k(9) - k(8)*y(O)]
    j(7:9) = [k(2) - k(4)*y(O3), -k(3) - k(4)*y(O) - k(5) - k(7)*y(NO), -k(7)*y(O3)]
    j(10:13) = [k(8)*y(NO2), -k(7)*y(NO), -k(7)*y(O3), k(8)*y(O) + k(9)]
    j(14:17) = -j(10:13)
  end subroutine

  ! Prints the end state. Stops with an error unless the first and last cells match a Radau IIA
  ! solution at rtol 1e-12, NO rises with the sun in between, and every cell keeps its nitrogen.
  subroutine verify(y)
    real(dp), intent(in) :: y(:, :)
    real(dp), parameter :: dusk(species) = &
      [1.002145e0_dp, 2.849009e7_dp, 5.284038e11_dp, 3.635597e8_dp, 7.264403e8_dp]
    real(dp), parameter :: noon(species) = &
      [1.041653e2_dp, 6.971937e8_dp, 5.492353e11_dp, 9.379952e8_dp, 1.520048e8_dp]
    real(dp) :: errors(2*species)
    integer :: cells

    cells = size(y, 2)
    errors = abs([y(:, 1)/dusk, y(:, cells)/noon] - 1)
    print "(a, 2es13.5)", "O3 at dusk and at noon:", y(O3, 1), y(O3, cells)
    print "(a, es8.1)", "worst relative error:", maxval(errors)
    if (.not. all(errors < 1e-4_dp)) error stop "the result is wrong"
    if (.not. all(y(NO, 2:) > y(NO, :cells - 1)*(1 - 1e-5_dp))) error stop "cells are mixed up"
    if (.not. all(abs((y(NO, :) + y(NO2, :))/(initial(NO) + initial(NO2)) - 1) < 1e-6_dp)) &
      error stop "nitrogen is not conserved"
  end subroutine
end module
