! libidx for Fortran 2018: the one module that programs use. Positions count from 1, and boxes include lo and hi.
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
