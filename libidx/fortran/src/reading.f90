! The reader. Calls without a status are local, and a mistake in one is remembered: the next perform, read or close
! gives it on all ranks.
module libidx_reading
  use libidx_c_calls
  use libidx_basics, only: IDX_OK, idx_report, hand_report, list_steps, idx_report_free
  use libidx_arrays, only: idx_array, get_at
  implicit none
  private
  public :: idx_open, idx_set_option, idx_get, idx_fail, idx_discard, idx_perform, idx_close
  public :: idx_inquire, idx_level_stride, idx_list_steps, idx_list_fields, idx_list_attributes, idx_get_attribute

  type, public :: idx_reader
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, public :: idx_field
    character(:), allocatable :: name, units
    integer :: type = 0, components = 0
  end type

  type, public :: idx_attribute
    character(:), allocatable :: name, value
  end type

  interface idx_open
    module procedure open_reader, open_reader_mpi, open_reader_mpi_f08
  end interface
  interface idx_set_option
    module procedure set_reader_option
  end interface
  interface idx_fail
    module procedure fail_reader
  end interface
  interface idx_discard
    module procedure discard_gets
  end interface
  interface idx_close
    module procedure close_reader
  end interface
  interface idx_list_steps
    module procedure list_reader_steps
  end interface

contains

  ! For one process, which needs no MPI.
  subroutine open_reader(reader, path, status)
    type(idx_reader), intent(out) :: reader
    character(*), intent(in) :: path
    integer, intent(out) :: status
    status = idx_reader_open(to_c(path), reader%handle)
  end subroutine

  ! Collective.
  subroutine open_reader_mpi(reader, path, comm, status)
    type(idx_reader), intent(out) :: reader
    character(*), intent(in) :: path
    integer, intent(in) :: comm
    integer, intent(out) :: status
    status = idx_reader_open_mpi_fortran(to_c(path), int(comm, c_int), reader%handle)
  end subroutine

  ! Collective.
  subroutine open_reader_mpi_f08(reader, path, comm, status)
    type(idx_reader), intent(out) :: reader
    character(*), intent(in) :: path
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out) :: status
    status = idx_reader_open_mpi_fortran(to_c(path), comm%MPI_VAL, reader%handle)
  end subroutine

  subroutine set_reader_option(reader, key, value)
    type(idx_reader), intent(in) :: reader
    character(*), intent(in) :: key, value
    integer(c_int) :: remembered
    remembered = idx_reader_set_option(reader%handle, to_c(key), to_c(value))
  end subroutine

  ! Asks for the samples lo:hi:stride. What idx_borrow gave must stay until idx_perform has filled it.
  subroutine idx_get(reader, field, values, lo, hi, ghosts, components_first, unsigned, stride)
    type(idx_reader), intent(in) :: reader
    character(*), intent(in) :: field
    type(idx_array), intent(in) :: values
    integer, intent(in) :: lo(:), hi(:)
    integer, intent(in), optional :: ghosts(..), stride(:)
    logical, intent(in), optional :: components_first, unsigned
    call get_at(reader%handle, field, values, lo, hi, ghosts, components_first, unsigned, stride)
  end subroutine

  subroutine fail_reader(reader, message)
    type(idx_reader), intent(in) :: reader
    character(*), intent(in) :: message
    integer(c_int) :: remembered
    remembered = idx_reader_fail(reader%handle, to_c(message))
  end subroutine

  subroutine discard_gets(reader)
    type(idx_reader), intent(in) :: reader
    integer(c_int) :: remembered
    remembered = idx_reader_discard(reader%handle)
  end subroutine

  ! Collective, also for ranks that want nothing. After an error the arrays may be partly filled.
  subroutine idx_perform(reader, step, status, report)
    type(idx_reader), intent(in) :: reader
    integer, intent(in) :: step
    integer, intent(out) :: status
    type(idx_report), intent(inout), optional :: report
    type(c_ptr) :: made
    call idx_report_free(report)
    status = idx_reader_perform(reader%handle, int(step, c_int64_t), made)
    call hand_report(made, report)
  end subroutine

  ! Collective. Frees the reader, also if it fails.
  subroutine close_reader(reader, status)
    type(idx_reader), intent(inout) :: reader
    integer, intent(out) :: status
    status = idx_reader_close(reader%handle)
    reader%handle = c_null_ptr
  end subroutine

  ! The grid. `x`, `y` and `z` are empty for axes that are evenly spaced, and `ratios` for data that is not AMR.
  subroutine idx_inquire(reader, status, lo, hi, origin, spacing, centring, x, y, z, to_world, ratios, finest_level)
    type(idx_reader), intent(in) :: reader
    integer, intent(out) :: status
    integer, intent(out), optional :: lo(3), hi(3), centring, finest_level
    real(c_double), intent(out), optional :: origin(3), spacing(3), to_world(3, 4)
    real(c_double), allocatable, intent(out), optional :: x(:), y(:), z(:)
    integer, allocatable, intent(out), optional :: ratios(:, :)
    integer(c_int64_t) :: box(6)
    real(c_double) :: corner(3), distances(3), rows(12)
    integer(c_int) :: choice, level
    status = idx_reader_box(reader%handle, box)
    if (status == IDX_OK) status = idx_reader_geometry(reader%handle, corner, distances, choice)
    if (status == IDX_OK) status = idx_reader_to_world(reader%handle, rows)
    if (status == IDX_OK) status = idx_reader_finest_level(reader%handle, level)
    if (status /= IDX_OK) return
    if (any(abs(box) >= huge(0))) then
      status = idx_reader_fail(reader%handle, to_c('the grid is too large for default integers; use the C calls'))
      return
    end if
    if (present(lo)) lo = int(box(1:3) + 1)
    if (present(hi)) hi = int(box(4:6))
    if (present(origin)) origin = corner
    if (present(spacing)) spacing = distances
    if (present(centring)) centring = choice
    if (present(to_world)) to_world = reshape(rows, [3, 4], order=[2, 1])
    if (present(finest_level)) finest_level = level
    if (present(x)) call get_lines(reader, 0_c_int, x, status)
    if (present(y)) call get_lines(reader, 1_c_int, y, status)
    if (present(z)) call get_lines(reader, 2_c_int, z, status)
    if (present(ratios)) call get_ratios(reader, ratios, status)
  end subroutine

  subroutine get_lines(reader, axis, lines, status)
    type(idx_reader), intent(in) :: reader
    integer(c_int), intent(in) :: axis
    real(c_double), allocatable, intent(out) :: lines(:)
    integer, intent(inout) :: status
    real(c_double), pointer :: stored(:)
    type(c_ptr) :: first
    integer(c_int64_t) :: count
    count = 0
    if (status == IDX_OK) status = idx_reader_coordinates(reader%handle, axis, first, count)
    allocate (lines(count))
    if (count == 0) return
    call c_f_pointer(first, stored, [count])
    lines(:) = stored
  end subroutine

  subroutine get_ratios(reader, ratios, status)
    type(idx_reader), intent(in) :: reader
    integer, allocatable, intent(out) :: ratios(:, :)
    integer, intent(inout) :: status
    integer(c_int64_t) :: count, i, ratio(3)
    count = 0
    if (status == IDX_OK) status = idx_reader_refinement_count(reader%handle, count)
    allocate (ratios(3, count))
    do i = 1, count
      status = idx_reader_refinement(reader%handle, i - 1, ratio)
      if (status /= IDX_OK) return
      ratios(:, i) = int(ratio)
    end do
  end subroutine

  ! The levels up to `level` hold the samples 1::stride.
  subroutine idx_level_stride(reader, level, stride, status)
    type(idx_reader), intent(in) :: reader
    integer, intent(in) :: level
    integer, intent(out) :: stride(3), status
    integer(c_int64_t) :: distances(3)
    distances = 1
    status = idx_reader_level_stride(reader%handle, int(level, c_int), distances)
    ! A larger one would select the same samples of any box that an integer can describe.
    stride = int(min(distances, int(huge(stride), c_int64_t)))
  end subroutine

  subroutine list_reader_steps(reader, steps, status, times)
    type(idx_reader), intent(in) :: reader
    integer, allocatable, intent(out) :: steps(:)
    integer, intent(out) :: status
    real(c_double), allocatable, intent(out), optional :: times(:)
    call list_steps(reader%handle, idx_reader_step_count, idx_reader_step, steps, status, times)
  end subroutine

  ! All the dataset's fields, or those that `step` holds.
  subroutine idx_list_fields(reader, fields, status, step)
    type(idx_reader), intent(in) :: reader
    type(idx_field), allocatable, intent(out) :: fields(:)
    integer, intent(out) :: status
    integer, intent(in), optional :: step
    type(idx_field), allocatable :: found(:)
    type(c_ptr) :: name, units
    integer(c_int64_t) :: count, i
    integer(c_int) :: type, components, holds
    integer :: kept
    count = 0
    status = idx_reader_field_count(reader%handle, count)
    allocate (found(count))
    kept = 0
    holds = 1
    do i = 1, count
      status = idx_reader_field(reader%handle, i - 1, name, type, components, units)
      if (status /= IDX_OK) exit
      associate (field => found(kept + 1))
        call from_c(name, field%name)
        call from_c(units, field%units)
        field%type = type
        field%components = components
        if (present(step)) status = idx_reader_holds(reader%handle, int(step, c_int64_t), &
                                                     field%name // c_null_char, holds)
      end associate
      if (status /= IDX_OK) exit
      kept = kept + holds
    end do
    allocate (fields(kept), source=found(:kept))
  end subroutine

  subroutine idx_list_attributes(reader, step, attributes, status)
    type(idx_reader), intent(in) :: reader
    integer, intent(in) :: step
    type(idx_attribute), allocatable, intent(out) :: attributes(:)
    integer, intent(out) :: status
    type(c_ptr) :: name, value
    integer(c_int64_t) :: count, i
    count = 0
    status = idx_reader_attribute_count(reader%handle, int(step, c_int64_t), count)
    allocate (attributes(count))
    do i = 1, count
      status = idx_reader_attribute(reader%handle, int(step, c_int64_t), i - 1, name, value)
      if (status /= IDX_OK) return
      call from_c(name, attributes(i)%name)
      call from_c(value, attributes(i)%value)
    end do
  end subroutine

  subroutine idx_get_attribute(reader, step, name, value, status)
    type(idx_reader), intent(in) :: reader
    integer, intent(in) :: step
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: value
    integer, intent(out) :: status
    type(c_ptr) :: text
    value = ''
    status = idx_reader_find_attribute(reader%handle, int(step, c_int64_t), to_c(name), text)
    if (status == IDX_OK) call from_c(text, value)
  end subroutine

end module
