# pyproject.toml has this read before the options. pip builds the client only where gRPC is installed, unless it is
# told otherwise with -C cmake.define.IDX_BUILD_CLIENT=ON or OFF.

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(idx_client_libraries QUIET grpc++ protobuf libzstd)
endif()
find_program(IDX_GRPC_PLUGIN grpc_cpp_plugin)
if(NOT DEFINED IDX_BUILD_CLIENT AND NOT (idx_client_libraries_FOUND AND IDX_GRPC_PLUGIN))
  message(STATUS "libidx.connect is left out, since gRPC, protobuf or zstd is not installed")
  set(IDX_BUILD_CLIENT OFF)
endif()
