! Every kind of array, in a build without MPI. test_bindings.py checks what this leaves in arrays.idx.
program one_process
  use, intrinsic :: iso_fortran_env
  use libidx
  use checks
  implicit none
  integer, parameter :: nx = 6, ny = 5, nz = 4, lo(3) = 1, hi(3) = [nx, ny, nz]
  type cell
    integer :: flag = -1
    real :: before = -1, value = -1
  end type
  ! Component c of the sample i, j, k. The values are whole, so they can be compared as integers.
  real :: v(nx, ny, nz, 6)
  type(idx_writer) :: writer
  type(idx_reader) :: reader
  integer :: status, i, j, k, c

  v = reshape([((((i + 10 * j + 100 * k + 1000 * c, i = 1, nx), j = 1, ny), k = 1, nz), c = 0, 5)], shape(v))
  call idx_create(writer, 'arrays.idx   ', hi)
  call idx_open(writer, 0, status)
  call fails(status, IDX_ERROR_UNSUPPORTED, 'built without MPI')
  call idx_set_option(writer, 'sync  ', 'off  ')
  call idx_open(writer, status)
  call works(status, 'open')
  call idx_begin_step(writer, 0)
  call put_types()
  call put_scalars()
  call put_vectors()
  call commit_with_borrowed_arrays()
  call mistakes()
  call idx_close(writer, status)
  call works(status, 'close')
  call idx_close(writer, status)
  call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'has been closed')

  call idx_open(reader, 'arrays.idx', status)
  call works(status, 'open the reader')
  call read_types()
  call read_sections()
  call idx_close(reader, status)
  call works(status, 'close the reader')
  call describe_and_list()
  call finish()

contains

  function declared(name, components)
    character(*), intent(in) :: name
    integer, intent(in), optional :: components
    character(20) :: declared
    declared = name
    call idx_add_field(writer, declared, IDX_FLOAT32, components)
  end function

  subroutine put_types()
    character(7), parameter :: names(10) = [character(7) :: 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', &
                                            'int64', 'uint64', 'float32', 'float64']
    integer :: small(nx, ny, nz), n
    small = mod(nint(v(:, :, :, 1)), 127) - 60
    do n = 1, 10
      call idx_add_field(writer, names(n), n)
    end do
    do n = 0, 1
      call idx_put(writer, names(1 + n), int(small, int8), lo, hi, unsigned=n == 1)
      call idx_put(writer, names(3 + n), int(small, int16), lo, hi, unsigned=n == 1)
      call idx_put(writer, names(5 + n), int(small, int32), lo, hi, unsigned=n == 1)
      call idx_put(writer, names(7 + n), int(small, int64), lo, hi, unsigned=n == 1)
    end do
    call idx_put(writer, 'float32', real(small, real32), lo, hi)
    call idx_put(writer, 'float64', real(small, real64), lo, hi)
  end subroutine

  ! All of these arrays are spoilt, or gone, long before the commit.
  subroutine put_scalars()
    real :: padded(-1:nx + 2, 0:ny + 3, nz), wide(2 * nx, ny, nz), reversed(nx, ny, nz), plane(ny, nx)
    type(cell) :: cells(nx, ny, nz)
    character(20) :: name
    padded = -1
    padded(1:nx, 1:ny, :) = v(:, :, :, 1)
    wide(::2, :, :) = v(:, :, :, 1)
    reversed = v(nx:1:-1, :, nz:1:-1, 1)
    cells%value = v(:, :, :, 1)
    call idx_put(writer, declared('ghosts'), padded, lo, hi, ghosts=[2, 1, 0, 2, 3, 0])
    call idx_put(writer, declared('ghosts_by_axis'), padded(:, :ny + 1, :), lo, hi, ghosts=[2, 1, 0])
    call idx_put(writer, declared('interior'), padded(1:nx, 1:ny, :), lo, hi)
    call idx_put(writer, declared('every_second'), wide(::2, :, :), lo, hi)
    call idx_put(writer, declared('backwards'), reversed(nx:1:-1, :, nz:1:-1), lo, hi)
    call idx_put(writer, declared('picked'), reversed([6, 5, 4, 3, 2, 1], :, [4, 3, 2, 1]), lo, hi)
    call idx_put(writer, declared('member'), cells%value, lo, hi)
    call idx_put(writer, declared('expression'), v(:, :, :, 2) - 1000, lo, hi)
    call idx_put(writer, declared('flat'), [v(:, :, :, 1)], lo, hi)
    name = declared('pieces')
    plane = transpose(v(:, :, 1, 1))
    call idx_put(writer, name, transpose(plane), [1, 1], [nx, ny])
    do j = 1, ny
      call idx_put(writer, name, v(1, j, 2:, 1), [1, j, 2], [1, j, nz])
    end do
    call idx_put(writer, name, v(2:, :, 2:nz - 1, 1), [2, 1, 2], [nx, ny, nz - 1])
    do i = 2, nx
      do j = 1, ny
        call idx_put(writer, name, v(i, j, nz, 1), [i, j, nz], [i, j, nz])
      end do
    end do
    call idx_put(writer, name, v(1:0, :, :, 1), [1, 1, 1], [0, ny, nz])
    padded = 0
    wide = 0
    reversed = 0
  end subroutine

  subroutine put_vectors()
    real :: first(6, nx, ny, nz)
    first = reshape(v, shape(first), order=[2, 3, 4, 1])
    call idx_put(writer, declared('last', 6), v, lo, hi)
    call idx_put(writer, declared('first', 6), first, lo, hi, components_first=.true.)
    call idx_put(writer, declared('some_first', 3), first(:3, :, :, :), lo, hi, components_first=.true.)
    call idx_put(writer, declared('one_of_first'), first(1, :, :, :), lo, hi)
    call idx_put(writer, declared('tensor', 6), reshape(v, [nx, ny, nz, 3, 2]), lo, hi)
    call idx_put(writer, declared('rank9', 6), reshape(first, [2, 1, 3, 1, nx, 1, ny, nz, 1]), lo, hi, &
                 components_first=.true.)
    call idx_put(writer, declared('by_cell', 6), reshape(v, [nx * ny * nz, 6]), lo, hi)
    call idx_put(writer, declared('flat_last', 6), [v], lo, hi)
    call idx_put(writer, declared('flat_first', 6), [first], lo, hi, components_first=.true.)
  end subroutine

  ! They get their values only after the put, so a copy would show.
  subroutine commit_with_borrowed_arrays()
    real, target :: padded(0:nx + 1, 0:ny + 1, 0:nz + 1, 3)
    real, pointer, contiguous :: none(:, :, :)
    none => null()
    padded = -1
    call idx_put(writer, declared('borrowed', 3), idx_borrow(padded), lo, hi, ghosts=1)
    call idx_put(writer, declared('borrowed_part'), idx_borrow(padded(:, :, :, 1)), lo, hi, ghosts=1)
    call idx_put(writer, 'borrowed_part', idx_borrow(none), lo, lo - 1)
    padded(1:nx, 1:ny, 1:nz, :) = v(:, :, :, :3)
    call idx_commit(writer, status)
    call works(status, 'commit')
  end subroutine

  subroutine mistakes()
    real :: tensor(nx, ny, nz, 4, 2)
    tensor = 0
    call idx_begin_step(writer, 1)
    call idx_put(writer, 'flat', reshape(v(:, :, :, 1), [ny, nx, nz]), lo, hi)
    call refused('shape is (5,6,4), but the box and its ghost cells need (6,5,4), with any components last')
    call idx_put(writer, 'last', v, lo, hi, components_first=.true.)
    call refused('with any components first')
    call idx_put(writer, 'last', v(:, :, :, :5), lo, hi)
    call refused('5 components')
    call idx_put(writer, 'last', tensor(:, :, :, :3, :), lo, hi)
    call refused('gaps between them')
    call idx_put(writer, 'flat', dble(v(:, :, :, 1)), lo, hi)
    call refused('are float64, but the field is float32')
    call idx_put(writer, 'uint32', nint(v(:, :, :, 1)), lo, hi)
    call refused('are int32, but the field is uint32')
    call idx_put(writer, 'flat', v(:, :, :, 1), lo - 1, hi - 1)
    call refused('outside the grid')
    call idx_put(writer, 'flat', v(:, :, :, 1), lo(:2), hi)
    call refused("field 'flat': lo and hi must")
    call idx_put(writer, 'flat', v(:, :, :, 1), lo, hi, ghosts=[0, 0])
    call refused('give ghosts as')
    call idx_put(writer, 'flat', v(:, :, :0, 1), lo, hi)
    call refused('the array is empty')
    call put_assumed_size(v)
    call refused('assumed size')
    call idx_discard(writer)
  end subroutine

  subroutine put_assumed_size(values)
    real, intent(in) :: values(nx, ny, *)
    call idx_put(writer, 'flat', values, lo, hi)
  end subroutine

  subroutine refused(text)
    character(*), intent(in) :: text
    call idx_commit(writer, status)
    call fails(status, IDX_ERROR_INVALID_ARGUMENT, text)
    call idx_begin_step(writer, 1)
  end subroutine

  subroutine read_types()
    integer(int8) :: a(nx, ny, nz)
    integer(int16), target :: b(nx, ny, nz)
    integer(int32), target :: d(nx, ny, nz)
    integer(int64), target :: e(nx, ny, nz)
    real(real64) :: f(nx, ny, nz)
    call idx_read(reader, 0, 'uint8', a, lo, hi, status)
    call fails(status, IDX_ERROR_INVALID_ARGUMENT, 'are int8, but the field is uint8')
    call idx_read(reader, 0, 'uint8', a, lo, hi, status, unsigned=.true.)
    call works(status, 'uint8')
    call idx_get(reader, 'int16', idx_borrow(b), lo, hi)
    call idx_get(reader, 'int32', idx_borrow(d), lo, hi)
    call idx_get(reader, 'uint64', idx_borrow(e), lo, hi, unsigned=.true.)
    call idx_perform(reader, 0, status)
    call works(status, 'integers')
    call idx_read(reader, 0, 'float64', f, lo, hi, status)
    call works(status, 'float64')
    call holds(all(d == mod(nint(v(:, :, :, 1)), 127) - 60), 'int32 values')
    call holds(all(a == d .and. b == d .and. e == d .and. nint(f) == d), 'the values of the other types')
  end subroutine

  subroutine read_sections()
    real :: padded(0:nx + 1, 0:ny + 1, 0:nz + 1), first(8, nx, ny, nz), coarse(2, 3, 1), one
    type(cell) :: cells(nx, ny, nz)
    padded = -1
    first = -1
    call idx_read(reader, 0, 'flat', padded, lo, hi, status, ghosts=1)
    call holds(all(nint(padded(1:nx, 1:ny, 1:nz) - v(:, :, :, 1)) == 0), 'inside the ghost cells')
    call holds(count(padded > 0) == nx * ny * nz, 'the ghost cells')
    call idx_read(reader, 0, 'last', first(7:2:-1, :, :, :), lo, hi, status, components_first=.true.)
    call holds(all(nint(first(7:2:-1, :, :, :) - reshape(v, [6, nx, ny, nz], order=[2, 3, 4, 1])) == 0), 'a section')
    call holds(all(first([1, 8], :, :, :) < 0), 'beside the section')
    call idx_read(reader, 0, 'flat', cells%value, lo, hi, status)
    call holds(all(nint(cells%value - v(:, :, :, 1)) == 0 .and. cells%before < 0), 'a member')
    call idx_read(reader, 0, 'flat', coarse, [2, 1, 3], [nx, ny, nz], status, stride=[3, 2, 2])
    call holds(all(nint(coarse - v(2::3, ::2, 3::2, 1)) == 0), 'a stride')
    call idx_read(reader, 0, 'flat', one, [4, 3, 2], [4, 3, 2], status)
    call holds(nint(one) == 234, 'one sample')
  end subroutine

  subroutine describe_and_list()
    real(real64), parameter :: turn(3, 4) = reshape([0, -1, 0, 1, 0, 0, 0, 0, 1, 5, 6, 7], [3, 4])
    real(real64), allocatable :: times(:), x(:), y(:)
    real(real64) :: origin(3), spacing(3), to_world(3, 4)
    integer, allocatable :: steps(:), ratios(:, :)
    integer :: first(3), last(3), stride(3), centring, finest, removed
    type(idx_field), allocatable :: fields(:)
    type(idx_attribute), allocatable :: attributes(:)
    character(:), allocatable :: text
    call idx_create(writer, 'amr.idx', [4, 2])
    call idx_set_geometry(writer, [1d0, 2d0], [3d0, 4d0], IDX_CENTRING_CELL, y=[2d0, 3d0, 7d0], to_world=turn)
    call idx_add_refinement(writer, [2, 2])
    call idx_add_field(writer, 'unused', IDX_INT16, 2)
    call idx_add_field(writer, 'u  ', IDX_INT32, units='m/s  ')
    call idx_add_override(writer, 'sync=off')
    call idx_open(writer, status)
    do i = 1, 4
      call idx_begin_step(writer, min(i, 3), time=10d0 * i, overwrite=i == 4)
      call idx_set_attribute(writer, 'solver  ', ' rk4  ')
      call idx_put(writer, 'u', [1, 2], [1], [2], refinement=0)
      call idx_put(writer, 'u', reshape([3, 4, 5, 6], [2, 2]), [3, 1], [4, 2], refinement=1)
      call idx_commit(writer, status)
      call works(status, 'commit AMR data')
    end do
    call idx_remove_steps(writer, 2, 2, status, removed=removed)
    call idx_list_steps(writer, steps, status)
    call holds(removed == 1 .and. size(steps) == 2, 'the steps that are left')
    call idx_close(writer, status)

    call idx_open(reader, 'amr.idx', status)
    call idx_inquire(reader, status, first, last, origin, spacing, centring, x, y, to_world=to_world, ratios=ratios, &
                     finest_level=finest)
    call works(status, 'inquire')
    call holds(all([first, last, centring, finest] == [1, 1, 1, 4, 2, 1, IDX_CENTRING_CELL, 3]), 'the grid')
    call holds(all(nint([origin, spacing, x, y]) == [1, 2, 0, 3, 4, 1, 2, 3, 7]), 'the geometry')
    call holds(all(nint(to_world - turn) == 0) .and. all([ratios] == [2, 2, 1]), 'the map and the ratios')
    call idx_level_stride(reader, 1, stride, status)
    call holds(all(stride == [2, 2, 1]), 'the stride of a level')
    call idx_list_steps(reader, steps, status, times)
    call holds(all(steps == [1, 3]) .and. all(nint(times) == [10, 40]), 'the steps')
    call idx_list_fields(reader, fields, status)
    call holds(size(fields) == 2 .and. fields(1)%type == IDX_INT16 .and. fields(1)%components == 2, 'all fields')
    call idx_list_fields(reader, fields, status, step=3)
    call holds(size(fields) == 1 .and. fields(1)%name // fields(1)%units // '.' == 'um/s.', 'the fields of a step')
    call idx_list_attributes(reader, 3, attributes, status)
    call idx_get_attribute(reader, 3, 'solver ', text, status)
    call holds(attributes(1)%name // attributes(1)%value // text // '.' == 'solver rk4 rk4.', 'the attributes')
    call idx_close(reader, status)
  end subroutine

end program
