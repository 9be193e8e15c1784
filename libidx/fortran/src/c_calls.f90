! The calls of idx/idx.h, and the texts that they take and give.
module libidx_c_calls
  use, intrinsic :: iso_c_binding
  implicit none
  public

  ! The MPI standard defines mpi_f08's type so, and in Fortran two such definitions are one type. So this module needs
  ! no MPI to compile.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  interface
    type(c_ptr) function c_version() bind(c, name='idx_version')
      import
    end function
    type(c_ptr) function c_error_message() bind(c, name='idx_error_message')
      import
    end function
    type(c_ptr) function idx_writer_create(path, size, existing) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int64_t), intent(in) :: size(3)
      integer(c_int), value :: existing
    end function
    integer(c_int) function idx_writer_add_field(writer, name, type, components, units) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: name(*), units(*)
      integer(c_int), value :: type, components
    end function
    integer(c_int) function idx_writer_set_geometry(writer, origin, spacing, centring) bind(c)
      import
      type(c_ptr), value :: writer
      real(c_double), intent(in) :: origin(3), spacing(3)
      integer(c_int), value :: centring
    end function
    integer(c_int) function idx_writer_set_coordinates(writer, axis, lines, count) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int), value :: axis
      real(c_double), intent(in) :: lines(*)
      integer(c_int64_t), value :: count
    end function
    integer(c_int) function idx_writer_set_to_world(writer, matrix) bind(c)
      import
      type(c_ptr), value :: writer
      real(c_double), intent(in) :: matrix(12)
    end function
    integer(c_int) function idx_writer_add_refinement(writer, ratio) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int64_t), intent(in) :: ratio(3)
    end function
    integer(c_int) function idx_writer_set_option(writer, key, value) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function idx_writer_set_config(writer, path) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function idx_writer_add_override(writer, assignment) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: assignment(*)
    end function
    integer(c_int) function idx_writer_on_commit(writer, callback, context) bind(c)
      import
      type(c_ptr), value :: writer, context
      type(c_funptr), value :: callback
    end function
    integer(c_int) function idx_writer_open(writer) bind(c)
      import
      type(c_ptr), value :: writer
    end function
    integer(c_int) function idx_writer_open_mpi_fortran(writer, communicator) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int), value :: communicator
    end function
    integer(c_int) function idx_writer_begin_step(writer, number, flags) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int64_t), value :: number
      integer(c_int), value :: flags
    end function
    integer(c_int) function idx_writer_set_time(writer, time) bind(c)
      import
      type(c_ptr), value :: writer
      real(c_double), value :: time
    end function
    integer(c_int) function idx_writer_set_attribute(writer, name, value) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function idx_writer_set_resolution(writer, field, key, value) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in), optional :: field(*)
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function idx_writer_put_array(writer, field, refinement, box, type, first, dimensions, extents, &
        strides, ghosts, flags) bind(c)
      import
      type(c_ptr), value :: writer, first
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: refinement, type, dimensions, flags
      integer(c_int64_t), intent(in) :: box(6), extents(*), strides(*), ghosts(6)
    end function
    integer(c_int) function idx_writer_fail(writer, message) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: message(*)
    end function
    integer(c_int) function idx_writer_discard_step(writer) bind(c)
      import
      type(c_ptr), value :: writer
    end function
    integer(c_int) function idx_writer_commit(writer, report) bind(c)
      import
      type(c_ptr), value :: writer
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function idx_writer_wait(writer, report) bind(c)
      import
      type(c_ptr), value :: writer
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function idx_writer_remove_steps(writer, first, last, stride, removed) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int64_t), value :: first, last, stride
      integer(c_int64_t), intent(inout) :: removed
    end function
    integer(c_int) function idx_writer_close(writer, report) bind(c)
      import
      type(c_ptr), value :: writer
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function idx_writer_step_count(writer, count) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function idx_writer_step(writer, index, number, time) bind(c)
      import
      type(c_ptr), value :: writer
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(inout) :: number
      real(c_double), intent(inout) :: time
    end function
    integer(c_int) function idx_writer_option(writer, key, value) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function idx_reader_open(path, reader) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: reader
    end function
    integer(c_int) function idx_reader_open_mpi_fortran(path, communicator, reader) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: communicator
      type(c_ptr), intent(out) :: reader
    end function
    integer(c_int) function idx_reader_set_option(reader, key, value) bind(c)
      import
      type(c_ptr), value :: reader
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function idx_reader_get_array(reader, field, box, stride, type, first, dimensions, extents, &
        strides, ghosts, flags) bind(c)
      import
      type(c_ptr), value :: reader, first
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int64_t), intent(in) :: box(6), stride(3), extents(*), strides(*), ghosts(6)
      integer(c_int), value :: type, dimensions, flags
    end function
    integer(c_int) function idx_reader_fail(reader, message) bind(c)
      import
      type(c_ptr), value :: reader
      character(kind=c_char), intent(in) :: message(*)
    end function
    integer(c_int) function idx_reader_discard(reader) bind(c)
      import
      type(c_ptr), value :: reader
    end function
    integer(c_int) function idx_reader_perform(reader, step, report) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: step
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function idx_reader_close(reader) bind(c)
      import
      type(c_ptr), value :: reader
    end function
    integer(c_int) function idx_reader_box(reader, box) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), intent(inout) :: box(6)
    end function
    integer(c_int) function idx_reader_geometry(reader, origin, spacing, centring) bind(c)
      import
      type(c_ptr), value :: reader
      real(c_double), intent(inout) :: origin(3), spacing(3)
      integer(c_int), intent(inout) :: centring
    end function
    integer(c_int) function idx_reader_coordinates(reader, axis, lines, count) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int), value :: axis
      type(c_ptr), intent(out) :: lines
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function idx_reader_to_world(reader, matrix) bind(c)
      import
      type(c_ptr), value :: reader
      real(c_double), intent(inout) :: matrix(12)
    end function
    integer(c_int) function idx_reader_refinement_count(reader, count) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function idx_reader_refinement(reader, index, ratio) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(inout) :: ratio(3)
    end function
    integer(c_int) function idx_reader_finest_level(reader, level) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int), intent(inout) :: level
    end function
    integer(c_int) function idx_reader_level_stride(reader, level, stride) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int), value :: level
      integer(c_int64_t), intent(inout) :: stride(3)
    end function
    integer(c_int) function idx_reader_field_count(reader, count) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function idx_reader_field(reader, index, name, type, components, units) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: index
      type(c_ptr), intent(out) :: name, units
      integer(c_int), intent(inout) :: type, components
    end function
    integer(c_int) function idx_reader_step_count(reader, count) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function idx_reader_step(reader, index, number, time) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(inout) :: number
      real(c_double), intent(inout) :: time
    end function
    integer(c_int) function idx_reader_holds(reader, step, field, holds) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: step
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), intent(inout) :: holds
    end function
    integer(c_int) function idx_reader_attribute_count(reader, step, count) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: step
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function idx_reader_attribute(reader, step, index, name, value) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: step, index
      type(c_ptr), intent(out) :: name, value
    end function
    integer(c_int) function idx_reader_find_attribute(reader, step, name, value) bind(c)
      import
      type(c_ptr), value :: reader
      integer(c_int64_t), value :: step
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function c_report_count(report, count) bind(c, name='idx_report_count')
      import
      type(c_ptr), value :: report
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function c_report_value(report, index, key, value) bind(c, name='idx_report_value')
      import
      type(c_ptr), value :: report
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(in) :: key(*)
      real(c_double), intent(inout) :: value
    end function
    integer(c_int) function c_report_warnings(report, text) bind(c, name='idx_report_warnings')
      import
      type(c_ptr), value :: report
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_report_free(report) bind(c, name='idx_report_free')
      import
      type(c_ptr), value :: report
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! Trailing blanks are padding, and never part of a name.
  pure function to_c(text)
    character(*), intent(in) :: text
    character(len=len_trim(text) + 1, kind=c_char) :: to_c
    to_c = trim(text) // c_null_char
  end function

  subroutine from_c(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(pointer, letters, [strlen(pointer)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end subroutine

end module
