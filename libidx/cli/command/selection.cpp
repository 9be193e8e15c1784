#include "command/selection.hpp"

#include "idx/error.hpp"

namespace idx::command {

Lattice select_samples(const Description& description, const std::optional<Box>& box, std::optional<int> level,
                       const Index3& stride) {
  const Box chosen = box.value_or(description.box);
  if (chosen.empty() || !description.box.contains(chosen)) {
    const std::string fault =
        chosen.empty() ? " is empty or reversed (it leaves out X1, Y1 and Z1)" : " reaches outside the data";
    throw Error(ErrorCode::invalid_argument,
                "the box " + to_string(chosen) + fault + "; choose one inside " + to_string(description.box));
  }
  const Lattice samples = lattice_in(chosen, level ? description.bits.stride(*level) : stride);
  if (!samples.empty()) return samples;
  throw Error(ErrorCode::invalid_argument,
              "the box holds no sample at this stride; choose a larger box or a finer level");
}

}  // namespace idx::command
