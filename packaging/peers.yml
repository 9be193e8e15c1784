# The libraries that ./run bench measures libidx against. Their HDF5 and MPI builds cannot share environment.yml.
name: libidx-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2.5
  - openmpi=5.0
  - mpi4py=4.1
  - hdf5=1.14=mpi_openmpi_*
  - h5py=3.16=mpi_openmpi_*
  - adios2=2.12=mpi_openmpi_*
  - pip
  - pip:
      - OpenVisusNoGui==2.2.149
      - tensorstore==0.1.87
