"""Prints the versions of the peers."""

from importlib.metadata import version

import adios2
import h5py

print(
    f"HDF5 {h5py.version.hdf5_version}, ADIOS2 {adios2.__version__}, OpenVisus {version('OpenVisusNoGui')},",
    f"TensorStore {version('tensorstore')}",
)
