# Everything in one package, from this checkout. See docs/installing.md.
package:
  name: libidx
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: win
  script:
    - >-
      cmake -S . -B build -G Ninja ${CMAKE_ARGS}
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF
      -DIDX_BUILD_FORTRAN=ON -DIDX_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - openmpi
    - lz4-c
    - libdeflate
    - zfp >=1.0
    - xxhash
    - nlohmann_json >=3.11
    - muparser
    - tomlplusplus >=3.3
    - cli11 >=2.1
    - hdf5
    - libnetcdf >=4.6
    - python
    - nanobind >=2.4,<3
    - libgrpc
    - libprotobuf
    - libabseil
    - openssl >=3
    - zstd
    - spdlog
    - fmt
    - qt6-main >=6.4
    - vtk-base >=9.4
    - if: linux
      then: [libgl-devel, libglx-devel, libopengl-devel]
    # find_package(VTK) looks for these whichever components are asked for.
    - vtk-io-ffmpeg
    - libboost-headers
    - eigen
    - expat
    - zlib
    - liblzma-devel
    - tbb-devel
  run:
    - python
    - numpy >=1.24
    # It draws volumes where there is no graphics driver, as on a login node.
    - if: linux
      then: mesalib
  ignore_run_exports:
    from_package: [vtk-io-ffmpeg, eigen, expat, zlib, liblzma-devel, tbb-devel]
  run_exports:
    - ${{ pin_subpackage('libidx', upper_bound='x.x') }}

tests:
  - package_contents:
      bin: [idx, idx-demo-sim, idx-server, idx-query, idx-viewer]
      lib: [idx, idx_mpi, idx_c, idx_fortran, idx_client]
      files: [lib/cmake/idx/idx-config.cmake, lib/pkgconfig/idx.pc, share/libidx/libidx.f90]
  - script:
      - idx-demo-sim run.idx --dims 24,24,24 --steps 2
      - idx verify run.idx
      - idx-viewer run.idx --mode volume --size 320x240 --screenshot volume.png
      - python -c "import libidx; assert libidx.open('run.idx')['u'].at(1)[:].shape == (24, 24, 24)"

about:
  summary: Parallel multiresolution I/O in the IDX format, with a server and a viewer
  license: BSD-3-Clause
  license_file: LICENSE
