#pragma once

#include <nanobind/stl/map.h>

#include <memory>

#include "casts.hpp"
#include "idx/communicator.hpp"
#include "idx/description.hpp"
#include "idx/error.hpp"
#include "idx/memory.hpp"
#include "idx/read.hpp"

namespace idx::python {

void bind_reading(nb::module_& module);
void bind_writing(nb::module_& module);

/// `ranks` is a libidx._mpi.Ranks, or None for this process alone.
std::shared_ptr<Communicator> communicator_of(const nb::object& ranks);

/// A Python object that the library may copy and drop on any thread, without the GIL.
using SharedObject = std::shared_ptr<const nb::object>;
SharedObject share(const nb::object& object);

Error error_of(const nb::handle& exception);

/// Runs `work` with the GIL, on any thread. What Python raises becomes an Error, which needs no GIL on its way.
template <class Work>
auto with_gil(const Work& work) {
  const nb::gil_scoped_acquire acquired;
  try {
    return work();
  } catch (const nb::python_error& error) {
    throw error_of(error.value());
  }
}

/// The memory of a numpy array with the axes z, y, x and component. It lasts as long as the array does.
StridedArray<const std::byte> readable(const nb::handle& array);
StridedArray<std::byte> writable(const nb::handle& array);

/// The first sample, the stride and the count.
using LatticeTriples = std::array<Index3, 3>;
inline Lattice lattice_of(const LatticeTriples& triples) { return {triples[0], triples[1], triples[2]}; }

nb::dict entry_record(const StepEntry& entry);
nb::dict read_record(const ReadReport& report);

}  // namespace idx::python
