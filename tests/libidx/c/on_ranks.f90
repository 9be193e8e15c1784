! Two ranks with integer communicators, from before MPI_Init until after MPI_Finalize.
module listener
  use libidx
  implicit none
  private
  public :: on_commit, told

  character(40) :: told = ''

contains

  subroutine on_commit(path, report, status)
    character(*), intent(in) :: path
    type(idx_report), intent(in) :: report
    integer, intent(out) :: status
    double precision :: step
    call idx_report_value(report, 'step', step, status)
    told = trim(told) // path // ':' // achar(iachar('0') + nint(step)) // ','
    if (nint(step) == 2) status = 17
  end subroutine

end module

program on_ranks
  use mpi
  use libidx
  use checks
  use listener
  implicit none
  type(idx_writer) :: writer
  type(idx_reader) :: reader
  integer :: status, rank, provided, ierror, mine(4)

  call idx_open(reader, 'ranks.idx', MPI_COMM_WORLD, status)
  call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'call MPI_Init first')
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  mine = 4 * rank + [1, 2, 3, 4]
  call open_writer()
  call write_steps()
  call read_steps()

  call idx_begin_step(writer, 9)
  call MPI_Finalize(ierror)
  call idx_commit(writer, status)
  call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'before MPI_Finalize')
  call idx_close(writer, status)
  call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'before MPI_Finalize')
  call finish()

contains

  subroutine open_writer()
    character(:), allocatable :: value
    integer :: unit
    if (rank == 0) then
      open (newunit=unit, file='ranks.toml')
      write (unit, '(a)') 'async = "on"', 'sync = "off"', 'bits_per_block = 1'
      close (unit)
    end if
    call idx_create(writer, 'ranks.idx', [8], config='ranks.toml  ')
    call idx_add_field(writer, 'u', IDX_INT32)
    call idx_on_commit(writer, on_commit)
    call idx_open(writer, MPI_COMM_NULL, status)
    call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'MPI_COMM_NULL')
    call idx_open(writer, MPI_COMM_WORLD, status)
    call works(status, 'open')
    call idx_get_option(writer, 'async', value, status)
    call holds(value == 'on', 'the option of the file')
  end subroutine

  subroutine write_steps()
    type(idx_report) :: report
    double precision :: bytes
    call idx_begin_step(writer, 0)
    call idx_put(writer, 'u', mine(:4 - rank), [mine(1)], [mine(4)])
    call idx_commit(writer, status)
    call fails(status, IDX_ERROR_INVALID_ARGUMENT, "rank 1: step 0: field 'u': the array's shape is (3)")

    call idx_begin_step(writer, 1, partial=.true.)
    if (rank == 1) call idx_put(writer, 'u', mine, [mine(1)], [mine(4)])
    call idx_commit(writer, status, report)
    call works(status, 'commit a partial step')
    call idx_begin_step(writer, 2)
    call idx_set_resolution(writer, 'drop_levels', '2')
    call idx_set_resolution(writer, 'drop_levels', '1', field='u')
    call idx_put(writer, 'u', mine, [mine(1)], [mine(4)])
    call idx_commit(writer, status, report)
    call works(status, 'commit a reduced step')
    call idx_wait(writer, status, report)
    call works(status, 'wait')
    call idx_report_value(report, 'sample_bytes', bytes, status, entry=2)
    call holds(idx_report_count(report) == 2, 'an entry for each step')
    call holds(nint(bytes) == 32, 'the bytes of the second step')
    call holds(index(idx_report_warnings(report), 'returned 17' // new_line('a')) > 0, 'the warning of the callback')
    call holds(told == merge('ranks.idx:1,ranks.idx:2,', repeat(' ', 24), rank == 0), 'the callback: ' // told)
    call idx_report_free(report)
    call holds(idx_report_count(report) == 0, 'a report that was freed')
  end subroutine

  subroutine read_steps()
    type(idx_report) :: report
    integer :: all_values(8)
    call idx_open(reader, 'ranks.idx', MPI_COMM_WORLD, status)
    call works(status, 'open the reader')
    call idx_read(reader, 1, 'u', all_values, [1], [8 - rank], status)
    call fails(status, IDX_ERROR_INVALID_ARGUMENT, "rank 1: field 'u'")
    call idx_read(reader, 1, 'u', all_values, [1], [8], status)
    call fails(status, IDX_ERROR_NEVER_WRITTEN, '')
    call idx_set_option(reader, 'missing', 'fill')
    call idx_read(reader, 1, 'u', all_values, [1], [8], status, report=report)
    call holds(all(all_values == [0, 0, 0, 0, 5, 6, 7, 8]), 'the partial step')
    call holds(len(idx_report_warnings(report)) > 0, 'the warning of the read')
    call idx_report_free(report)
    call idx_set_option(reader, 'missing', 'coarser')
    call idx_read(reader, 2, 'u', all_values, [1], [8], status)
    call holds(all(all_values == [1, 1, 3, 3, 5, 5, 7, 7]), 'the reduced step')
    if (rank == 1) call idx_fail(reader, 'out of patience')
    call idx_close(reader, status)
    call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'rank 1: out of patience')
  end subroutine

end program
