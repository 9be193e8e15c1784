! Constants, messages and reports. The constants are those of idx/idx.h.
module libidx_basics
  use libidx_c_calls
  implicit none
  private
  public :: idx_version, idx_error_message, idx_report_count, idx_report_value, idx_report_warnings, idx_report_free
  public :: hand_report, report_of, flag_if, list_steps

  integer, parameter, public :: IDX_OK = 0, IDX_ERROR_INTERNAL = 1, IDX_ERROR_INVALID_ARGUMENT = 2, &
                                IDX_ERROR_NOT_FOUND = 3, IDX_ERROR_ALREADY_EXISTS = 4, IDX_ERROR_UNSUPPORTED = 5, &
                                IDX_ERROR_IO = 6, IDX_ERROR_DAMAGED = 7, IDX_ERROR_NEVER_WRITTEN = 8, &
                                IDX_ERROR_OFFLINE = 9, IDX_ERROR_BUSY = 10, IDX_ERROR_STALE = 11
  integer, parameter, public :: IDX_INT8 = 1, IDX_UINT8 = 2, IDX_INT16 = 3, IDX_UINT16 = 4, IDX_INT32 = 5, &
                                IDX_UINT32 = 6, IDX_INT64 = 7, IDX_UINT64 = 8, IDX_FLOAT32 = 9, IDX_FLOAT64 = 10
  integer, parameter, public :: IDX_EXISTING_ERROR = 0, IDX_EXISTING_APPEND = 1, IDX_EXISTING_REPLACE = 2
  integer, parameter, public :: IDX_CENTRING_NODE = 0, IDX_CENTRING_CELL = 1
  integer, parameter, public :: IDX_OVERWRITE = 1, IDX_PARTIAL = 2, IDX_SEPARATE_COMPONENTS = 4, IDX_COPY = 16
  integer, parameter, public :: IDX_FINEST = -1

  ! The figures of one step or several. A call that fills it frees what it held, and idx_report_free frees the last.
  type, public :: idx_report
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  function idx_version() result(text)
    character(:), allocatable :: text
    call from_c(c_version(), text)
  end function

  ! One line on the last call of this thread that failed.
  function idx_error_message() result(text)
    character(:), allocatable :: text
    call from_c(c_error_message(), text)
  end function

  ! The number of entries, one for each step. It is 0 for a report that holds nothing.
  integer function idx_report_count(report)
    type(idx_report), intent(in) :: report
    integer(c_int64_t) :: count
    idx_report_count = 0
    if (.not. c_associated(report%handle)) return
    count = 0
    if (c_report_count(report%handle, count) == IDX_OK) idx_report_count = int(count)
  end function

  ! One figure, such as 'stored_bytes' or 'seconds.total', of the first entry or of `entry`.
  subroutine idx_report_value(report, key, value, status, entry)
    type(idx_report), intent(in) :: report
    character(*), intent(in) :: key
    real(c_double), intent(out) :: value
    integer, intent(out) :: status
    integer, intent(in), optional :: entry
    integer(c_int64_t) :: index
    index = 0
    if (present(entry)) index = int(entry, c_int64_t) - 1
    value = 0
    status = c_report_value(report%handle, index, to_c(key), value)
  end subroutine

  ! A line for each warning, each with its line end.
  function idx_report_warnings(report) result(text)
    type(idx_report), intent(in) :: report
    character(:), allocatable :: text
    type(c_ptr) :: lines
    text = ''
    if (.not. c_associated(report%handle)) return
    if (c_report_warnings(report%handle, lines) == IDX_OK) call from_c(lines, text)
  end function

  subroutine idx_report_free(report)
    type(idx_report), intent(inout), optional :: report
    integer :: ignored
    if (.not. present(report)) return
    ! It fails only for the copy of a report that is freed already.
    ignored = c_report_free(report%handle)
    report%handle = c_null_ptr
  end subroutine

  type(idx_report) function report_of(handle)
    type(c_ptr), intent(in) :: handle
    report_of%handle = handle
  end function

  ! Gives a new report to the caller, or frees it if that wants none.
  subroutine hand_report(handle, report)
    type(c_ptr), intent(in) :: handle
    type(idx_report), intent(inout), optional :: report
    integer :: ignored
    if (present(report)) then
      report%handle = handle
    else
      ignored = c_report_free(handle)
    end if
  end subroutine

  ! The steps of a writer or a reader, in rising order. A time is NaN for a step that has none.
  subroutine list_steps(handle, step_count, step, steps, status, times)
    type(c_ptr), intent(in) :: handle
    procedure(idx_reader_step_count) :: step_count
    procedure(idx_reader_step) :: step
    integer, allocatable, intent(out) :: steps(:)
    integer, intent(out) :: status
    real(c_double), allocatable, intent(out), optional :: times(:)
    integer(c_int64_t) :: count, i, number
    real(c_double) :: time
    count = 0
    status = step_count(handle, count)
    allocate (steps(count))
    if (present(times)) allocate (times(count))
    do i = 1, count
      status = step(handle, i - 1, number, time)
      if (status /= IDX_OK) return
      steps(i) = int(number)
      if (present(times)) times(i) = time
    end do
  end subroutine

  pure integer(c_int) function flag_if(wanted, flag)
    logical, intent(in), optional :: wanted
    integer, intent(in) :: flag
    flag_if = 0
    if (.not. present(wanted)) return
    if (wanted) flag_if = int(flag, c_int)
  end function

end module
