! libidx for Fortran 2018: the one module that programs use. Positions count from 1, and boxes include lo and hi.
!
! Calls are local unless they say that they are collective. A collective call gives the same status on all ranks, and
! idx_error_message then has the cause. No call prints or stops. Arguments are copied, but for what idx_borrow lends.
! One thread at a time may use a writer, a reader or a report. They are handles: a copy means the same object, which
! lasts until idx_close or idx_report_free.
module libidx
  use libidx_basics
  use libidx_arrays, only: idx_array
  use libidx_writing
  use libidx_reading
  use libidx_int8
  use libidx_int16
  use libidx_int32
  use libidx_int64
  use libidx_real32
  use libidx_real64
  implicit none
  public
  private :: flag_if, hand_report, list_steps, report_of
  private :: IDX_COPY, IDX_FINEST, IDX_OVERWRITE, IDX_PARTIAL, IDX_SEPARATE_COMPONENTS
end module
