! The writer. Calls without a status are local, and a mistake in one is remembered: the next open, commit or close
! gives it on all ranks.
module libidx_writing
  use libidx_c_calls
  use libidx_basics, only: IDX_OK, IDX_CENTRING_NODE, IDX_EXISTING_ERROR, IDX_OVERWRITE, IDX_PARTIAL, idx_report, &
                           flag_if, hand_report, list_steps, report_of, idx_report_free
  use libidx_arrays, only: idx_array, on_three_axes, put_at
  implicit none
  private
  public :: idx_create, idx_add_field, idx_set_geometry, idx_add_refinement, idx_set_option, idx_add_override
  public :: idx_on_commit, idx_commit_callback, idx_open, idx_begin_step, idx_set_attribute, idx_set_resolution
  public :: idx_put, idx_fail, idx_discard, idx_commit, idx_wait, idx_remove_steps, idx_close, idx_list_steps
  public :: idx_get_option

  type, public :: idx_writer
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  abstract interface
    ! Any status but 0 becomes one of the step's warnings. It cannot use the writer.
    subroutine idx_commit_callback(path, report, status)
      import :: idx_report
      character(*), intent(in) :: path
      type(idx_report), intent(in) :: report
      integer, intent(out) :: status
    end subroutine
  end interface

  interface idx_set_option
    module procedure set_writer_option
  end interface
  interface idx_open
    module procedure open_writer, open_writer_mpi, open_writer_mpi_f08
  end interface
  interface idx_put
    module procedure put_array
  end interface
  interface idx_fail
    module procedure fail_writer
  end interface
  interface idx_discard
    module procedure discard_step
  end interface
  interface idx_close
    module procedure close_writer
  end interface
  interface idx_list_steps
    module procedure list_writer_steps
  end interface

contains

  ! Makes a writer that is not yet open. `dims` is the size of the whole grid.
  subroutine idx_create(writer, path, dims, existing, config)
    type(idx_writer), intent(out) :: writer
    character(*), intent(in) :: path
    integer, intent(in) :: dims(:)
    integer, intent(in), optional :: existing
    character(*), intent(in), optional :: config
    integer(c_int) :: choice, remembered
    choice = IDX_EXISTING_ERROR
    if (present(existing)) choice = int(existing, c_int)
    writer%handle = idx_writer_create(to_c(path), on_three_axes(dims), choice)
    call check_axes(writer, 'dims', size(dims))
    if (present(config)) remembered = idx_writer_set_config(writer%handle, to_c(config))
  end subroutine

  subroutine check_axes(writer, what, axes)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: what
    integer, intent(in) :: axes
    if (axes < 1 .or. axes > 3) call fail_writer(writer, what // ' must have 1, 2 or 3 elements')
  end subroutine

  subroutine idx_add_field(writer, name, type, components, units)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: name
    integer, intent(in) :: type
    integer, intent(in), optional :: components
    character(*), intent(in), optional :: units
    integer(c_int) :: count, remembered
    count = 1
    if (present(components)) count = int(components, c_int)
    if (present(units)) then
      remembered = idx_writer_add_field(writer%handle, to_c(name), int(type, c_int), count, to_c(units))
    else
      remembered = idx_writer_add_field(writer%handle, to_c(name), int(type, c_int), count, to_c(''))
    end if
  end subroutine

  ! Call it once. `x`, `y` and `z` are the grid lines of stretched axes, for the whole grid.
  subroutine idx_set_geometry(writer, origin, spacing, centring, x, y, z, to_world)
    type(idx_writer), intent(in) :: writer
    real(c_double), intent(in), optional :: origin(:), spacing(:), x(:), y(:), z(:), to_world(3, 4)
    integer, intent(in), optional :: centring
    real(c_double) :: corner(3), distances(3)
    integer(c_int) :: choice, remembered
    corner = 0
    distances = 1
    choice = IDX_CENTRING_NODE
    if (present(origin)) call take('origin', origin, corner)
    if (present(spacing)) call take('spacing', spacing, distances)
    if (present(centring)) choice = int(centring, c_int)
    remembered = idx_writer_set_geometry(writer%handle, corner, distances, choice)
    if (present(x)) remembered = idx_writer_set_coordinates(writer%handle, 0_c_int, x, size(x, kind=c_int64_t))
    if (present(y)) remembered = idx_writer_set_coordinates(writer%handle, 1_c_int, y, size(y, kind=c_int64_t))
    if (present(z)) remembered = idx_writer_set_coordinates(writer%handle, 2_c_int, z, size(z, kind=c_int64_t))
    if (present(to_world)) remembered = idx_writer_set_to_world(writer%handle, [transpose(to_world)])
  contains
    subroutine take(what, given, vector)
      character(*), intent(in) :: what
      real(c_double), intent(in) :: given(:)
      real(c_double), intent(inout) :: vector(3)
      call check_axes(writer, what, size(given))
      if (size(given) <= 3) vector(:size(given)) = given
    end subroutine
  end subroutine

  ! For AMR: adds a refinement level, which is finer than the one before by `ratio`.
  subroutine idx_add_refinement(writer, ratio)
    type(idx_writer), intent(in) :: writer
    integer, intent(in) :: ratio(:)
    integer(c_int) :: remembered
    call check_axes(writer, 'the ratio', size(ratio))
    remembered = idx_writer_add_refinement(writer%handle, on_three_axes(ratio))
  end subroutine

  subroutine set_writer_option(writer, key, value)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: key, value
    integer(c_int) :: remembered
    remembered = idx_writer_set_option(writer%handle, to_c(key), to_c(value))
  end subroutine

  ! A text 'KEY=VALUE', which takes precedence over the configuration file.
  subroutine idx_add_override(writer, assignment)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: assignment
    integer(c_int) :: remembered
    remembered = idx_writer_add_override(writer%handle, to_c(assignment))
  end subroutine

  ! Rank 0 calls `callback` for each published step. An internal procedure's host must outlast the writer.
  subroutine idx_on_commit(writer, callback)
    type(idx_writer), intent(in) :: writer
    procedure(idx_commit_callback) :: callback
    integer(c_int) :: remembered
    remembered = idx_writer_on_commit(writer%handle, c_funloc(call_back), transfer(c_funloc(callback), c_null_ptr))
  end subroutine

  integer(c_int) function call_back(path, report, context) bind(c, name='')
    type(c_ptr), value :: path, report, context
    procedure(idx_commit_callback), pointer :: callback
    character(:), allocatable :: text
    integer :: status
    call c_f_procpointer(transfer(context, c_null_funptr), callback)
    call from_c(path, text)
    call callback(text, report_of(report), status)
    call_back = int(status, c_int)
  end function

  ! For one process, which needs no MPI.
  subroutine open_writer(writer, status)
    type(idx_writer), intent(in) :: writer
    integer, intent(out) :: status
    status = idx_writer_open(writer%handle)
  end subroutine

  ! Collective.
  subroutine open_writer_mpi(writer, comm, status)
    type(idx_writer), intent(in) :: writer
    integer, intent(in) :: comm
    integer, intent(out) :: status
    status = idx_writer_open_mpi_fortran(writer%handle, int(comm, c_int))
  end subroutine

  ! Collective.
  subroutine open_writer_mpi_f08(writer, comm, status)
    type(idx_writer), intent(in) :: writer
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out) :: status
    status = idx_writer_open_mpi_fortran(writer%handle, comm%MPI_VAL)
  end subroutine

  subroutine idx_begin_step(writer, step, time, overwrite, partial)
    type(idx_writer), intent(in) :: writer
    integer, intent(in) :: step
    real(c_double), intent(in), optional :: time
    logical, intent(in), optional :: overwrite, partial
    integer(c_int) :: remembered
    remembered = idx_writer_begin_step(writer%handle, int(step, c_int64_t), &
                                       flag_if(overwrite, IDX_OVERWRITE) + flag_if(partial, IDX_PARTIAL))
    if (present(time)) remembered = idx_writer_set_time(writer%handle, time)
  end subroutine

  subroutine idx_set_attribute(writer, name, value)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: name, value
    integer(c_int) :: remembered
    remembered = idx_writer_set_attribute(writer%handle, to_c(name), to_c(value))
  end subroutine

  ! Gives the step, or one field in it, a resolution of its own.
  subroutine idx_set_resolution(writer, key, value, field)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: key, value
    character(*), intent(in), optional :: field
    integer(c_int) :: remembered
    if (present(field)) then
      remembered = idx_writer_set_resolution(writer%handle, to_c(field), to_c(key), to_c(value))
    else
      remembered = idx_writer_set_resolution(writer%handle, key=to_c(key), value=to_c(value))
    end if
  end subroutine

  ! Hands over the samples lo to hi. What idx_borrow gave must stay, unchanged, until idx_commit returns.
  subroutine put_array(writer, field, values, lo, hi, ghosts, components_first, unsigned, refinement)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: field
    type(idx_array), intent(in) :: values
    integer, intent(in) :: lo(:), hi(:)
    integer, intent(in), optional :: ghosts(..), refinement
    logical, intent(in), optional :: components_first, unsigned
    call put_at(writer%handle, field, values, lo, hi, ghosts, components_first, unsigned, refinement)
  end subroutine

  subroutine fail_writer(writer, message)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: message
    integer(c_int) :: remembered
    remembered = idx_writer_fail(writer%handle, to_c(message))
  end subroutine

  subroutine discard_step(writer)
    type(idx_writer), intent(in) :: writer
    integer(c_int) :: remembered
    remembered = idx_writer_discard_step(writer%handle)
  end subroutine

  ! Collective. Publishes the step, which is whole or absent whatever fails, and ends it either way.
  subroutine idx_commit(writer, status, report)
    type(idx_writer), intent(in) :: writer
    integer, intent(out) :: status
    type(idx_report), intent(inout), optional :: report
    type(c_ptr) :: made
    call idx_report_free(report)
    status = idx_writer_commit(writer%handle, made)
    call hand_report(made, report)
  end subroutine

  ! Collective. The report has an entry for each asynchronous commit that has ended since the last wait.
  subroutine idx_wait(writer, status, report)
    type(idx_writer), intent(in) :: writer
    integer, intent(out) :: status
    type(idx_report), intent(inout), optional :: report
    type(c_ptr) :: made
    call idx_report_free(report)
    status = idx_writer_wait(writer%handle, made)
    call hand_report(made, report)
  end subroutine

  ! Collective. Removes those of the steps first, first + stride, ... up to and including `last` that exist.
  subroutine idx_remove_steps(writer, first, last, status, stride, removed)
    type(idx_writer), intent(in) :: writer
    integer, intent(in) :: first, last
    integer, intent(out) :: status
    integer, intent(in), optional :: stride
    integer, intent(out), optional :: removed
    integer(c_int64_t) :: distance, count
    distance = 1
    if (present(stride)) distance = stride
    count = 0
    status = idx_writer_remove_steps(writer%handle, int(first, c_int64_t), int(last, c_int64_t), distance, count)
    if (present(removed)) removed = int(count)
  end subroutine

  ! Collective if the writer is open. Waits, and frees the writer, also if it fails.
  subroutine close_writer(writer, status, report)
    type(idx_writer), intent(inout) :: writer
    integer, intent(out) :: status
    type(idx_report), intent(inout), optional :: report
    type(c_ptr) :: made
    call idx_report_free(report)
    status = idx_writer_close(writer%handle, made)
    writer%handle = c_null_ptr
    call hand_report(made, report)
  end subroutine

  subroutine list_writer_steps(writer, steps, status, times)
    type(idx_writer), intent(in) :: writer
    integer, allocatable, intent(out) :: steps(:)
    integer, intent(out) :: status
    real(c_double), allocatable, intent(out), optional :: times(:)
    call list_steps(writer%handle, idx_writer_step_count, idx_writer_step, steps, status, times)
  end subroutine

  ! The value in force, with the file and the overrides.
  subroutine idx_get_option(writer, key, value, status)
    type(idx_writer), intent(in) :: writer
    character(*), intent(in) :: key
    character(:), allocatable, intent(out) :: value
    integer, intent(out) :: status
    type(c_ptr) :: text
    value = ''
    status = idx_writer_option(writer%handle, to_c(key), text)
    if (status == IDX_OK) call from_c(text, value)
  end subroutine

end module
