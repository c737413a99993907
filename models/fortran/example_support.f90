! The command line and the error check of both examples.
module example_support
  use cellwise
  implicit none

contains

  ! Stops unless a call of cellwise or of SUNDIALS has succeeded.
  subroutine check(status)
    integer, intent(in) :: status
    if (status == CW_OK) return
    print "(a, i0, 2a)", "error ", status, ": ", cw_last_error()
    error stop
  end subroutine

  subroutine read_arguments(cells, place, options)
    integer, intent(out) :: cells
    type(cw_context_options), intent(out) :: place
    type(cw_solver_options), intent(out) :: options
    character(20) :: word
    integer :: position, bad

    cells = 1000
    do position = 1, command_argument_count()
      call get_command_argument(position, word)
      select case (word)
      case ("cpu", "cuda")
        place%backend = merge(CW_BACKEND_CPU, CW_BACKEND_CUDA, word == "cpu")
      case ("lu", "bicgstab")
        options%method = merge(CW_METHOD_LU, CW_METHOD_BICGSTAB, word == "lu")
      case default
        read (word, "(i20)", iostat=bad) cells
        if (bad /= 0 .or. cells < 2) error stop "arguments: [cells > 1] [cpu|cuda] [lu|bicgstab]"
      end select
    end do
  end subroutine
end module
