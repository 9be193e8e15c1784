! Checks that go on after a failure, so that no rank is left waiting.
module checks
  use libidx
  implicit none
  private
  public :: holds, works, fails, finish

  integer :: failures = 0

contains

  subroutine holds(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    failures = failures + 1
    print '(2a)', 'Failed: ', what
  end subroutine

  subroutine works(status, what)
    integer, intent(in) :: status
    character(*), intent(in) :: what
    call holds(status == IDX_OK, what // ': ' // idx_error_message())
  end subroutine

  subroutine fails(status, expected, text)
    integer, intent(in) :: status, expected
    character(*), intent(in) :: text
    character(:), allocatable :: message
    message = idx_error_message()
    call holds(status == expected .and. index(message, text) > 0, 'wanted "' // text // '", but got: ' // message)
  end subroutine

  subroutine finish()
    if (failures > 0) error stop 1
    print '(a)', 'All checks passed'
  end subroutine

end module
