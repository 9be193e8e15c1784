! Writes a 2D field from one process, with no MPI, and reads every second sample back.
program serial
  use libidx
  implicit none
  integer, parameter :: nx = 40, ny = 30
  real :: height(nx, ny), coarse(nx / 2, ny / 2)
  type(idx_writer) :: writer
  type(idx_reader) :: reader
  integer :: i, j, status

  height = reshape([((i + 100 * j, i = 0, nx - 1), j = 0, ny - 1)], [nx, ny])

  call idx_create(writer, 'height.idx', [nx, ny], existing=IDX_EXISTING_REPLACE)
  call idx_add_field(writer, 'height', IDX_FLOAT32, units='m')
  call idx_open(writer, status)
  if (status /= IDX_OK) call fail()
  call idx_begin_step(writer, 0)
  call idx_put(writer, 'height', height, [1, 1], [nx, ny])
  call idx_commit(writer, status)
  if (status /= IDX_OK) call fail()
  call idx_close(writer, status)
  if (status /= IDX_OK) call fail()

  call idx_open(reader, 'height.idx', status)
  if (status /= IDX_OK) call fail()
  call idx_read(reader, 0, 'height', coarse, [1, 1], [nx, ny], status, stride=[2, 2])
  if (status /= IDX_OK) call fail()
  call idx_close(reader, status)
  if (status /= IDX_OK) call fail()

  print '(a, i0)', 'height at x = 6, y = 4: ', nint(coarse(4, 3))

contains

  subroutine fail()
    use, intrinsic :: iso_fortran_env, only: error_unit
    write (error_unit, '(2a)') 'serial: ', idx_error_message()
    stop 1
  end subroutine

end program
