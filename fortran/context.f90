! Errors, contexts and memory, as in status.h and context.h.
module cellwise_context
  use cellwise_bindings
  implicit none

  type :: cw_context
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  function cw_last_error() result(text)
    character(:), allocatable :: text
    text = from_c(c_last_error())
  end function

  function cw_version() result(text)
    character(:), allocatable :: text
    text = from_c(c_version())
  end function

  function cw_backend_name(backend) result(text)
    integer, intent(in) :: backend
    character(:), allocatable :: text
    text = from_c(c_backend_name(backend))
  end function

  integer function cw_device_count(count) result(status)
    integer, intent(out) :: count
    status = c_device_count(count)
  end function

  integer function cw_context_create(context, options) result(status)
    type(cw_context), intent(out) :: context
    type(cw_context_options), intent(in), optional :: options
    type(cw_context_options) :: chosen

    if (present(options)) chosen = options
    status = c_context_create(chosen, context%handle)
  end function

  subroutine cw_context_destroy(context)
    type(cw_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context = cw_context()
  end subroutine

  integer function cw_context_backend(context)
    type(cw_context), intent(in) :: context
    cw_context_backend = c_context_backend(context%handle)
  end function

  integer function cw_context_space(context)
    type(cw_context), intent(in) :: context
    cw_context_space = c_context_space(context%handle)
  end function

  type(c_ptr) function cw_context_stream(context)
    type(cw_context), intent(in) :: context
    cw_context_stream = c_context_stream(context%handle)
  end function

  integer function cw_context_synchronize(context) result(status)
    type(cw_context), intent(in) :: context
    status = c_context_synchronize(context%handle)
  end function

  ! Host code may pass on an array in CW_DEVICE, or a section of it, but not touch its elements.
  integer function cw_allocate(context, space, extents, array) result(status)
    type(cw_context), intent(in) :: context
    integer, intent(in) :: space, extents(2)
    real(c_double), pointer, intent(out) :: array(:, :)
    type(c_ptr) :: memory

    nullify (array)
    if (any(extents < 1) .or. product(real(extents)) > 2.0**59) then
      status = refuse("an array's extents must be positive, and its size under 2**62 bytes")
      return
    end if
    status = c_allocate(context%handle, space, 8*product(int(extents, c_size_t)), memory)
    if (status == CW_OK) call c_f_pointer(memory, array, extents)
  end function

  subroutine cw_free(context, space, array)
    type(cw_context), intent(in) :: context
    integer, intent(in) :: space
    real(c_double), pointer, intent(inout) :: array(:, :)

    if (associated(array)) call c_free(context%handle, space, address(array))
    nullify (array)
  end subroutine

  integer function cw_copy(context, to, from) result(status)
    type(cw_context), intent(in) :: context
    real(c_double), intent(inout), target :: to(:, :)
    real(c_double), intent(in), target :: from(:, :)

    status = check_packed(to)
    if (status == CW_OK) status = check_packed(from)
    if (any(shape(to) /= shape(from))) status = refuse("the two arrays of a copy differ in shape")
    if (status /= CW_OK) return
    status = c_copy(context%handle, address(to), address(from), 8*size(to, kind=c_size_t))
  end function

  integer function check_packed(array) result(status)
    real(c_double), intent(in), target :: array(:, :)
    status = CW_OK
    if (any(steps(array) /= packed_steps(array))) status = refuse("the array must be contiguous")
  end function

  type(c_ptr) function address(array)
    real(c_double), intent(in), target :: array(:, :)
    address = c_null_ptr
    if (size(array, kind=c_int64_t) > 0) address = c_loc(array(1, 1))
  end function

  ! The distance, in elements, between neighbours along each dimension. It comes from addresses
  ! alone, so a section needs no copy and the array may lie on a GPU.
  function steps(array)
    real(c_double), intent(in), target :: array(:, :)
    integer(c_int64_t) :: steps(2)

    steps = packed_steps(array)
    if (any(shape(array) == 0)) return
    if (size(array, 1) > 1) steps(1) = distance(c_loc(array(1, 1)), c_loc(array(2, 1)))
    steps(2) = steps(1)*steps(2)
    if (size(array, 2) > 1) steps(2) = distance(c_loc(array(1, 1)), c_loc(array(1, 2)))
  end function

  function packed_steps(array)
    real(c_double), intent(in) :: array(:, :)
    integer(c_int64_t) :: packed_steps(2)
    packed_steps = [1_c_int64_t, size(array, 1, c_int64_t)]
  end function

  integer(c_int64_t) function distance(from, to)
    type(c_ptr), intent(in) :: from, to
    distance = (transfer(to, 0_c_intptr_t) - transfer(from, 0_c_intptr_t))/8
  end function
end module
