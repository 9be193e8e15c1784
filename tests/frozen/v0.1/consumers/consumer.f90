! Uses the Fortran module on 2 ranks. It writes fortran.idx, as test_frozen_consumers.py describes, and reads that back.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use libidx
  implicit none
  integer :: commits = 0
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    write (error_unit, '(3a)') what, '; the last error: ', idx_error_message()
    error stop 1
  end subroutine

  subroutine count_commit(path, report, status)
    character(*), intent(in) :: path
    type(idx_report), intent(in) :: report
    integer, intent(out) :: status
    real(real64) :: published
    call idx_report_value(report, 'published', published, status)
    if (index(path, 'fortran.idx') > 0 .and. nint(published) == 1) commits = commits + 1
  end subroutine
end module

program consumer
  use, intrinsic :: iso_fortran_env, only: int8, int16, real32
  use mpi_f08
  use checks
  implicit none
  integer, parameter :: nx = 6, ny = 4, nz = 4
  real(real64), parameter :: mirror(3, 4) = reshape([-1, 0, 0, 0, 1, 0, 0, 0, 1, 5, 0, 0], [3, 4])
  integer :: rank, status, i, j, k

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call check(index(idx_version(), '.') > 0, 'version')
  call write_steps()
  call read_step()
  if (rank == 0) call refine_alone()
  call MPI_Finalize()

contains

  subroutine put_step(writer, step, wind)
    type(idx_writer), intent(in) :: writer
    integer, intent(in) :: step
    integer(int16), intent(out), target, contiguous :: wind(:, :, :, :)
    real(real32) :: heat(0:nx + 1, ny, 2)
    heat = -1
    do concurrent (i = 1:nx, j = 1:ny, k = 1:2)
      heat(i, j, k) = (i - 1) + 16 * (j - 1) + 256 * (2 * rank + k - 1) + step
      wind(i, j, k, :) = int([i - j, (j - 1) * (2 * rank + k - 1) + step], int16)
    end do
    call idx_begin_step(writer, step, time=step / 4d0, overwrite=.true., partial=.false.)
    call idx_set_attribute(writer, 'solver', 'rk4')
    call idx_put(writer, 'heat', heat, [1, 1, 2 * rank + 1], [nx, ny, 2 * rank + 2], ghosts=[1, 0, 0])
    call idx_put(writer, field='wind', values=idx_borrow(wind), lo=[1, 1, 2 * rank + 1], hi=[nx, ny, 2 * rank + 2])
  end subroutine

  subroutine write_steps()
    type(idx_writer) :: writer
    type(idx_report) :: report
    integer(int16), target :: wind(nx, ny, 2, 2)
    integer, allocatable :: steps(:)
    real(real64), allocatable :: times(:)
    character(:), allocatable :: codec
    real(real64) :: bytes
    integer :: step, removed

    call idx_create(writer, 'fortran.idx', [nx, ny, nz], existing=IDX_EXISTING_REPLACE, config='options.toml')
    call idx_add_field(writer, 'heat', IDX_FLOAT32, units='K')
    call idx_add_field(writer, 'wind', IDX_INT16, components=2)
    call idx_set_geometry(writer, origin=[0d0, -1d0, 2d0], spacing=[1d0, 0.5d0, 4d0], centring=IDX_CENTRING_CELL, &
                          x=[(1d0 * i**2, i = 0, nx)], to_world=mirror)
    call idx_set_option(writer, 'codec', 'zip')
    call idx_add_override(writer, 'sync=off')
    call idx_on_commit(writer, count_commit)
    call idx_open(writer, MPI_COMM_WORLD, status)
    call check(status == IDX_OK, 'open')
    call idx_get_option(writer, 'codec', codec, status)
    call check(codec == 'lz4', 'option')

    do step = 0, 20, 10
      call put_step(writer, step, wind)
      call idx_commit(writer, status, report=report)
      call check(status == IDX_OK, 'commit')
      call idx_report_value(report, 'sample_bytes', bytes, status, entry=1)
      call check(nint(bytes) == nx * ny * nz * 8, 'bytes')
      call check(idx_report_count(report) == 1, 'entries')
      call check(idx_report_warnings(report) == '', 'warnings')
    end do
    call idx_report_free(report)
    call put_step(writer, 30, wind)
    if (rank == 1) call idx_fail(writer, 'it diverged')
    call idx_commit(writer, status)
    call check(status /= IDX_OK, 'fail')
    call put_step(writer, 40, wind)
    call idx_discard(writer)

    call idx_wait(writer, status)
    call idx_remove_steps(writer, 0, 5, status, stride=1, removed=removed)
    call idx_list_steps(writer, steps, status, times=times)
    call check(removed == 1 .and. all(steps == [10, 20]) .and. nint(times(2)) == 5, 'steps')
    call idx_close(writer, status)
    call check(status == IDX_OK .and. commits == merge(3, 0, rank == 0), 'close')
  end subroutine

  subroutine query(reader)
    type(idx_reader), intent(in) :: reader
    type(idx_field), allocatable :: fields(:)
    type(idx_attribute), allocatable :: attributes(:)
    character(:), allocatable :: solver
    integer, allocatable :: steps(:)
    real(real64), allocatable :: x(:), y(:), z(:)
    real(real64) :: origin(3), spacing(3), to_world(3, 4)
    integer :: lo(3), hi(3), stride(3), centring, finest

    call idx_inquire(reader, status, lo=lo, hi=hi, origin=origin, spacing=spacing, centring=centring, x=x, y=y, z=z, &
                     to_world=to_world, finest_level=finest)
    call check(all(lo == 1) .and. all(hi == [nx, ny, nz]) .and. finest == 7 .and. centring == IDX_CENTRING_CELL, 'grid')
    call check(nint(origin(2)) == -1 .and. nint(spacing(3)) == 4 .and. all(nint(to_world - mirror) == 0), 'geometry')
    call check(nint(x(6)) == 25 .and. size(y) + size(z) == 0, 'lines')
    call idx_level_stride(reader, 0, stride, status)
    call check(all(stride == [8, 4, 4]), 'stride')
    call idx_list_steps(reader, steps, status)
    call idx_list_fields(reader, fields, status, step=steps(1))
    call check(fields(1)%name == 'heat' .and. fields(1)%units == 'K', 'names')
    call check(fields(2)%type == IDX_INT16 .and. fields(2)%components == 2, 'types')
    call idx_list_attributes(reader, 10, attributes, status)
    call idx_get_attribute(reader, 10, attributes(1)%name, solver, status)
    call check(solver == 'rk4' .and. attributes(1)%value == solver, 'attributes')
  end subroutine

  subroutine read_step()
    type(idx_reader) :: reader
    real(real32) :: heat(nx / 2, ny, 2)
    integer(int16), target :: wind(2, nx, ny, nz)

    call idx_open(reader, 'absent.idx', MPI_COMM_WORLD%MPI_VAL, status)
    call check(status == IDX_ERROR_NOT_FOUND, 'absent')
    call idx_open(reader, 'fortran.idx', MPI_COMM_WORLD, status)
    call query(reader)
    call idx_fail(reader, 'never mind')
    call idx_discard(reader)
    call idx_set_option(reader, 'missing', 'error')
    call idx_read(reader, 20, 'heat', heat, [1, 1, 1], [nx, ny, nz], status, stride=[2, 1, 3])
    call check(status == IDX_OK .and. nint(heat(3, 2, 2)) == 4 + 16 + 256 * 3 + 20, 'read')
    call idx_get(reader, 'wind', idx_borrow(wind), [1, 1, 1], [nx, ny, nz], components_first=.true.)
    call idx_perform(reader, 20, status)
    call check(status == IDX_OK .and. all(wind(:, 6, 3, 4) == [3, 26]), 'get')
    call idx_close(reader, status)
  end subroutine

  subroutine refine_alone()
    type(idx_writer) :: writer
    type(idx_reader) :: reader
    integer(int8) :: values(4, 2)
    integer, allocatable :: ratios(:, :)

    call idx_create(writer, 'fortran_amr.idx', [4, 2])
    call idx_add_field(writer, 'density', IDX_UINT8)
    call idx_add_refinement(writer, [2, 2])
    call idx_open(writer, status)
    call idx_begin_step(writer, 0)
    call idx_set_resolution(writer, 'drop_levels', '0', field='density')
    call idx_put(writer, 'density', int([1, 2], int8), [1, 1], [2, 1], unsigned=.true., refinement=0)
    call idx_put(writer, 'density', int([3, 4, 5, 6], int8), [3, 1], [4, 2], unsigned=.true., refinement=1)
    call idx_commit(writer, status)
    call check(status == IDX_OK, 'refined commit')
    call idx_close(writer, status)

    call idx_open(reader, 'fortran_amr.idx', status)
    call idx_inquire(reader, status, ratios=ratios)
    call idx_read(reader, 0, 'density', values, [1, 1], [4, 2], status, unsigned=.true.)
    call check(all([values] == [1, 1, 3, 4, 1, 1, 5, 6]) .and. all(ratios(:2, 1) == 2), 'refined read')
    call idx_close(reader, status)
  end subroutine

end program
