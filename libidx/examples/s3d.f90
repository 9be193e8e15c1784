! The output of the combustion code S3D: pressure, temperature, 3 velocities and 11 species, on a stretched grid. It
! goes on from its last step on any number of ranks:
!
!   mpiexec -n 4 idx-example-s3d run.idx    writes the steps 10 and 20
!   mpiexec -n 3 idx-example-s3d run.idx    reads step 20, and writes 30 and 40
program s3d
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use mpi_f08
  use libidx
  implicit none
  integer, parameter :: dims(3) = [44, 30, 18], ghosts = 4
  character(4), parameter :: species(11) = [character(4) :: 'H2', 'O2', 'O', 'OH', 'H2O', 'H', 'HO2', 'H2O2', 'CO', &
                                            'CO2', 'N2']
  real(real64), parameter :: dt = 0.125_real64, pascals = 1024
  ! The pressure is in units of `pascals`. The temperature has ghost cells, and the last index is the component.
  real(real64), allocatable :: pressure(:, :, :), temp(:, :, :)
  real(real64), allocatable, target :: u(:, :, :, :), yspecies(:, :, :, :)
  type(idx_writer) :: writer
  character(4096) :: path
  integer :: lo(3), hi(3), rank, step, provided, status, i

  ! The option async, which a configuration file can switch on, needs more than MPI_Init gives.
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  path = 'run.idx'
  if (command_argument_count() > 0) call get_command_argument(1, path)

  call decompose()
  if (.not. restarted()) call set_initial_values()
  call open_writer()
  do i = 1, 20
    call advance()
    if (mod(step, 10) == 0) call write_step()
  end do
  call idx_close(writer, status)
  call check(status)
  call MPI_Finalize()
  deallocate (pressure, temp, u, yspecies)

contains

  subroutine open_writer()
    integer :: j, s
    call idx_create(writer, path, dims, existing=IDX_EXISTING_APPEND)
    call idx_set_geometry(writer, spacing=[0.5d0, 1d0, 0.5d0], y=[(j + j**2 / 64d0, j = 0, dims(2) - 1)])
    call idx_add_field(writer, 'pressure', IDX_FLOAT64, units='Pa')
    call idx_add_field(writer, 'temperature', IDX_FLOAT64, units='K')
    call idx_add_field(writer, 'velocity', IDX_FLOAT64, components=3, units='m/s')
    do s = 1, size(species)
      call idx_add_field(writer, 'Y_' // species(s), IDX_FLOAT64)
    end do
    call idx_open(writer, MPI_COMM_WORLD, status)
    call check(status)
  end subroutine

  subroutine write_step()
    integer :: s
    call idx_begin_step(writer, step, time=step * dt)
    call idx_put(writer, 'pressure', pressure * pascals, lo, hi)  ! copied
    call idx_put(writer, 'temperature', temp, lo, hi, ghosts=ghosts)
    call idx_put(writer, 'velocity', idx_borrow(u), lo, hi)  ! not copied
    do s = 1, size(species)
      call idx_put(writer, 'Y_' // species(s), idx_borrow(yspecies(:, :, :, s)), lo, hi)
    end do
    call idx_commit(writer, status)
    call check(status)
  end subroutine

  ! Loads the last step, if there is one.
  logical function restarted()
    type(idx_reader) :: reader
    integer, allocatable :: steps(:)
    restarted = .false.
    call idx_open(reader, path, MPI_COMM_WORLD, status)
    if (status == IDX_ERROR_NOT_FOUND) return
    call check(status)
    call idx_list_steps(reader, steps, status)
    call check(status)
    restarted = size(steps) > 0
    if (restarted) call read_step(reader, steps(size(steps)))
    call idx_close(reader, status)
    call check(status)
  end function

  subroutine read_step(reader, last)
    type(idx_reader), intent(in) :: reader
    integer, intent(in) :: last
    integer :: s
    call idx_read(reader, last, 'pressure', pressure, lo, hi, status)  ! a collective call for each array
    call check(status)
    call idx_read(reader, last, 'temperature', temp, lo, hi, status, ghosts=ghosts)
    call check(status)
    call idx_get(reader, 'velocity', idx_borrow(u), lo, hi)  ! or one for many
    do s = 1, size(species)
      call idx_get(reader, 'Y_' // species(s), idx_borrow(yspecies(:, :, :, s)), lo, hi)
    end do
    call idx_perform(reader, last, status)
    call check(status)
    pressure = pressure / pascals
    step = last
  end subroutine

  ! All ranks have the same status after a collective call, so they can all end in order.
  subroutine check(outcome)
    integer, intent(in) :: outcome
    if (outcome == IDX_OK) return
    if (rank == 0) write (error_unit, '(2a)') 'idx-example-s3d: ', idx_error_message()
    call MPI_Finalize()
    stop 1, quiet=.true.
  end subroutine

  subroutine decompose()
    integer :: ranks, parts(3), place(3), n(3)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    parts = 0
    call MPI_Dims_create(ranks, 3, parts)
    place = mod(rank / [1, parts(1), parts(1) * parts(2)], parts)
    lo = dims * place / parts + 1
    hi = dims * (place + 1) / parts
    n = hi - lo + 1
    allocate (pressure(n(1), n(2), n(3)), u(n(1), n(2), n(3), 3), yspecies(n(1), n(2), n(3), size(species)))
    allocate (temp(1 - ghosts:n(1) + ghosts, 1 - ghosts:n(2) + ghosts, 1 - ghosts:n(3) + ghosts), source=0d0)
  end subroutine

  subroutine set_initial_values()
    integer :: i, j, k, s, at(3)
    do k = 1, size(u, 3)
      do j = 1, size(u, 2)
        do i = 1, size(u, 1)
          at = lo + [i, j, k] - 1
          pressure(i, j, k) = 99 + at(3) / 16d0
          temp(i, j, k) = 300 + at(1) + at(2) / 64d0 + at(3) / 4096d0
          u(i, j, k, :) = [-at(2), at(1), at(3)]
          yspecies(i, j, k, :) = [(s / 128d0 + sum(at) / 65536d0, s = 1, size(species))]
        end do
      end do
    end do
    step = 0
  end subroutine

  ! The physics: hydrogen turns into water, which heats the gas and drives it along x.
  subroutine advance()
    yspecies(:, :, :, 1) = yspecies(:, :, :, 1) - dt / 1024
    yspecies(:, :, :, 5) = yspecies(:, :, :, 5) + dt / 1024
    temp = temp + 8 * dt
    pressure = pressure + dt
    u(:, :, :, 1) = u(:, :, :, 1) + dt
    step = step + 1
  end subroutine

end program
