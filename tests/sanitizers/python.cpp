// Python, with AddressSanitizer's runtime loaded first, as the sanitized modules need it. LD_PRELOAD would also put it
// into mpiexec, ssh, the X server and whatever else a test starts.

#include <Python.h>

/// Python does not free its objects at exit. The programs that it starts are still checked.
extern "C" int __lsan_is_turned_off() { return 1; }  // NOLINT(bugprone-reserved-identifier)

int main(int argc, char** argv) { return Py_BytesMain(argc, argv); }
