! Where an array lies in memory and in the grid, in the terms of the C calls.
module libidx_arrays
  use libidx_c_calls
  use libidx_basics, only: IDX_COPY, IDX_FINEST, IDX_FLOAT32, IDX_SEPARATE_COMPONENTS, flag_if
  implicit none
  private
  public :: dense_array, set_first, set_next, set_problem, put_at, get_at, on_three_axes

  integer, parameter :: most_dimensions = 15

  ! What idx_borrow gives: an array's address, type and shape. It does not own the array.
  type, public :: idx_array
    private
    type(c_ptr) :: first = c_null_ptr
    integer(c_int) :: type = 0, dimensions = 0
    integer(c_int64_t) :: extents(most_dimensions) = 0, strides(most_dimensions) = 0
    logical :: lasts = .true.  ! Whether it is still there once the call that takes it has returned.
    character(100) :: problem = ''
  end type

  type :: placement
    integer(c_int64_t) :: box(6) = 0, ghosts(6) = 0
    integer(c_int) :: type = 0, flags = 0
    character(100) :: problem = ''
  end type

contains

  ! An array without gaps, which has no address yet.
  type(idx_array) function dense_array(type, bits, extents, lasts) result(array)
    integer, intent(in) :: type, bits
    integer(c_int64_t), intent(in) :: extents(:)
    logical, intent(in) :: lasts
    integer :: i
    array%type = int(type, c_int)
    array%dimensions = size(extents, kind=c_int)
    array%lasts = lasts
    do i = 1, size(extents)
      array%extents(i) = extents(i)
      array%strides(i) = bits / 8 * product(extents(:i - 1))
    end do
    if (any(extents < 0)) array%problem = 'the array is of assumed size; hand over a section with all its bounds'
  end function

  subroutine set_first(array, address)
    type(idx_array), intent(inout) :: array
    type(c_ptr), intent(in) :: address
    array%first = address
  end subroutine

  ! `address` is that of the first element's neighbour in `dimension`.
  subroutine set_next(array, dimension, address)
    type(idx_array), intent(inout) :: array
    integer, intent(in) :: dimension
    type(c_ptr), intent(in) :: address
    array%strides(dimension) = transfer(address, 0_c_intptr_t) - transfer(array%first, 0_c_intptr_t)
  end subroutine

  subroutine set_problem(array, problem)
    type(idx_array), intent(inout) :: array
    character(*), intent(in) :: problem
    array%problem = problem
  end subroutine

  ! The first three of `values`, with 1 for the axes that are left out.
  pure function on_three_axes(values) result(all)
    integer, intent(in) :: values(:)
    integer(c_int64_t) :: all(3)
    all = 1
    all(:min(3, size(values))) = values(:min(3, size(values)))
  end function

  subroutine place_ghosts(place, axes, layers)
    type(placement), intent(inout) :: place
    integer, intent(in) :: axes, layers(:)
    if (size(layers) /= axes .and. size(layers) /= 2 * axes) then
      place%problem = 'give ghosts as one number, one for each axis, or those below and then those above'
      return
    end if
    place%ghosts(1:axes) = layers(:axes)
    place%ghosts(4:3 + axes) = layers(size(layers) - axes + 1:)
  end subroutine

  type(placement) function placed(array, lo, hi, ghosts, components_first, unsigned) result(place)
    type(idx_array), intent(in) :: array
    integer, intent(in) :: lo(:), hi(:)
    integer, intent(in), optional :: ghosts(..)
    logical, intent(in), optional :: components_first, unsigned
    place%problem = array%problem
    if (size(lo) < 1 .or. size(lo) > 3 .or. size(hi) /= size(lo)) then
      place%problem = 'lo and hi must both have 1, 2 or 3 elements'
      return
    end if
    place%box = [on_three_axes(lo) - 1, on_three_axes(hi)]
    place%flags = int(IDX_SEPARATE_COMPONENTS - flag_if(components_first, IDX_SEPARATE_COMPONENTS), c_int)
    place%type = array%type
    ! Each unsigned type follows the signed one.
    if (array%type < IDX_FLOAT32) place%type = array%type + flag_if(unsigned, 1)
    if (.not. present(ghosts)) return
    select rank (ghosts)
    rank (0)
      call place_ghosts(place, size(lo), spread(ghosts, 1, size(lo)))
    rank (1)
      call place_ghosts(place, size(lo), ghosts)
    rank default
      call place_ghosts(place, size(lo), [integer ::])
    end select
  end function

  function complaint(field, problem)
    character(*), intent(in) :: field, problem
    character(len=len_trim(field) + len_trim(problem) + 11, kind=c_char) :: complaint
    complaint = to_c("field '" // trim(field) // "': " // problem)
  end function

  subroutine put_at(writer, field, array, lo, hi, ghosts, components_first, unsigned, refinement)
    type(c_ptr), intent(in) :: writer
    character(*), intent(in) :: field
    type(idx_array), intent(in) :: array
    integer, intent(in) :: lo(:), hi(:)
    integer, intent(in), optional :: ghosts(..), refinement
    logical, intent(in), optional :: components_first, unsigned
    type(placement) :: place
    integer(c_int) :: level, remembered
    place = placed(array, lo, hi, ghosts, components_first, unsigned)
    level = IDX_FINEST
    if (present(refinement)) level = int(refinement, c_int)
    if (place%problem /= '') then
      remembered = idx_writer_fail(writer, complaint(field, place%problem))
    else
      remembered = idx_writer_put_array(writer, to_c(field), level, place%box, place%type, array%first, &
                                        array%dimensions, array%extents, array%strides, place%ghosts, &
                                        place%flags + flag_if(.not. array%lasts, IDX_COPY))
    end if
  end subroutine

  subroutine get_at(reader, field, array, lo, hi, ghosts, components_first, unsigned, stride)
    type(c_ptr), intent(in) :: reader
    character(*), intent(in) :: field
    type(idx_array), intent(in) :: array
    integer, intent(in) :: lo(:), hi(:)
    integer, intent(in), optional :: ghosts(..), stride(:)
    logical, intent(in), optional :: components_first, unsigned
    type(placement) :: place
    integer(c_int64_t) :: steps(3)
    integer(c_int) :: remembered
    place = placed(array, lo, hi, ghosts, components_first, unsigned)
    steps = 1
    if (present(stride)) then
      steps = on_three_axes(stride)
      if (size(stride) < size(lo) .or. size(stride) > 3) place%problem = 'give a stride for each axis'
    end if
    if (place%problem /= '') then
      remembered = idx_reader_fail(reader, complaint(field, place%problem))
    else
      remembered = idx_reader_get_array(reader, to_c(field), place%box, steps, place%type, array%first, &
                                        array%dimensions, array%extents, array%strides, place%ghosts, place%flags)
    end if
  end subroutine

end module
