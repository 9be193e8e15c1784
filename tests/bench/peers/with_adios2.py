"""ADIOS2's engine BP5, with deferred puts. The settings are the engine's parameters."""

import contextlib

from adios2 import bindings as adios2


def write(directory, share, settings):
    library = adios2.ADIOS(share.ranks)
    io = library.DeclareIO("write")
    io.SetEngine("BP5")
    io.SetParameters(settings)
    engine = io.Open(str(directory / "data.bp"), adios2.Mode.Write)
    engine.BeginStep()
    for name, array in share.arrays.items():
        start = [side.start for side in share.box] + [0] * (array.ndim - 3)
        variable = io.DefineVariable(name, array, list(share.shape_of(name)), start, list(array.shape), True)
        engine.Put(variable, array, adios2.Mode.Deferred)
    engine.EndStep()
    engine.Close()


@contextlib.contextmanager
def reader(directory, ranks, threads):
    def fetch(name, slices, array):
        variable = io.InquireVariable(name)
        variable.SetSelection(([side.start for side in slices] + [0] * (array.ndim - 3), list(array.shape)))
        engine.Get(variable, array, adios2.Mode.Sync)
        return array

    library = adios2.ADIOS(ranks)
    io = library.DeclareIO("read")
    io.SetParameters({"Threads": str(threads)})
    engine = io.Open(str(directory / "data.bp"), adios2.Mode.ReadRandomAccess)
    yield fetch
    engine.Close()
