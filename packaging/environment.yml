# The development environment. ./run creates it and drops the lines marked [linux] on other systems.
name: libidx
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - c-compiler=2.0
  - cxx-compiler=2.0
  - fortran-compiler=2.0
  - gcc=15.3  # [linux]
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
  # libidx
  - openmpi=5.0
  - lz4-c=1.10
  - libdeflate=1.25
  - zfp=1.0
  - xxhash=0.8
  - nlohmann_json=3.12
  - muparser=2.3
  - tomlplusplus=3.3
  # The idx command
  - cli11=2.7
  - hdf5=1.14
  - libnetcdf=4.10
  # The Python package and its extras
  - python=3.12
  - numpy=2.5
  - nanobind=2.12
  - scikit-build-core=1.1
  - mpi4py=4.1
  - dask-core=2026.8
  - xarray=2026.9
  - scikit-learn=1.9
  - matplotlib-base=3.11
  # Protocol and server
  - libgrpc=1.83
  - libprotobuf=7.35
  - openssl=3.6
  - zstd=1.5
  - spdlog=1.17
  # Viewer
  - qt6-main=6.12
  - vtk-base=9.7
  - libgl-devel=1.7  # [linux]
  - libopengl-devel=1.7  # [linux]
  - mesalib=26.2  # [linux]
  # find_package(VTK) looks for these whichever components are asked for
  - vtk-io-ffmpeg=9.7
  - libboost-headers=1.90
  - eigen=5.0
  - expat=2.8
  - zlib=1.3
  - liblzma-devel=5.8
  - tbb-devel=2023.1
  # Tests and lint
  - pytest=9.1
  - pillow=12.3
  - pypdf=6.14
  - openssh=10.5
  - ruff=0.16
  - mypy=1.20
  - clang-tools=22.1
  - clang-22=22.1  # the built-in headers that clang-tidy needs
  - clang-format=22.1
  - pip
  - pip:
      - OpenVisusNoGui==2.2.149
      - grpcio==1.86.0
      - grpcio-tools==1.86.0
      - grpcio-health-checking==1.86.0
      - grpcio-reflection==1.86.0
      - h5py==3.16.0
      - netCDF4==1.7.6
