#include "convert/array_steps.hpp"

#include <algorithm>
#include <map>

#include "convert/input.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// By path.
using Inputs = std::map<std::string, std::unique_ptr<Input>>;

[[noreturn]] void refuse_pair(const Inputs& inputs, const std::string& a, const std::string& b,
                              const std::string& rule) {
  const auto contents = [&](const std::string& path) { return path + " holds " + to_string(inputs.at(path)->shape()); };
  throw Error(ErrorCode::invalid_argument, contents(a) + ", but " + contents(b) + "; " + rule);
}

Inputs open_inputs(const Job& job) {
  Inputs inputs;
  const std::vector<std::string>& first_paths = job.steps.front().paths;
  for (const StepJob& step : job.steps) {
    for (std::size_t i = 0; i < step.paths.size(); ++i) {
      const std::string& path = step.paths[i];
      const InputShape& shape = (inputs[path] = open_input(path, job.hints))->shape();
      if (shape.size != inputs.at(first_paths[0])->shape().size) {
        refuse_pair(inputs, path, first_paths[0], "all need the same size");
      }
      if (shape.field != inputs.at(first_paths[i])->shape().field) {
        refuse_pair(inputs, path, first_paths[i],
                    "a field's steps need the same type, or give each input its own --field");
      }
    }
  }
  return inputs;
}

/// The file's slowest axis gives the fewest and longest reads. Another is cut only if that one would give some rank
/// over a quarter more than its even share.
int axis_to_cut(const InputShape& shape, std::int64_t ranks) {
  const auto slowest_first = shape.layout.z_fastest ? std::array{0, 1, 2} : std::array{2, 1, 0};
  for (const int axis : slowest_first) {
    const std::int64_t thickest = (shape.size[axis] + ranks - 1) / ranks;
    if (4 * thickest * ranks <= 5 * shape.size[axis]) return axis;
  }
  return *std::ranges::max_element(slowest_first, {}, [&](int axis) { return shape.size[axis]; });
}

/// Puts this rank's slab, which may be empty.
void put_slab(const Input& input, const std::string& field, Share& share) {
  const InputShape& shape = input.shape();
  const int axis = axis_to_cut(shape, share.ranks);
  Box box{{}, shape.size};
  box.lo[axis] = shape.size[axis] * share.rank / share.ranks;
  box.hi[axis] = shape.size[axis] * (share.rank + 1) / share.ranks;
  if (box.empty()) return;
  Bytes& values = share.memory.emplace_back(box.volume() * shape.field.sample_bytes());
  input.read(box, values);
  share.step.put_bytes(field, box, shape.field.type, values, shape.layout);
}

}  // namespace

Target array_target(const Job& job) {
  const auto inputs = std::make_shared<const Inputs>(open_inputs(job));
  Target target{.path = job.output, .setup = {.fields = job.fields}};
  for (std::size_t i = 0; i < job.fields.size(); ++i) {
    const InputShape& shape = inputs->at(job.steps.front().paths[i])->shape();
    target.setup.size = shape.size;
    target.setup.fields[i].type = shape.field.type;
    target.setup.fields[i].components = shape.field.components;
  }
  for (const StepJob& step : job.steps) {
    const auto put = [inputs, fields = job.fields, paths = step.paths](Share& share) {
      for (std::size_t i = 0; i < paths.size(); ++i) put_slab(*inputs->at(paths[i]), fields[i].name, share);
    };
    target.steps.push_back({step.number, {.time = step.time}, put});
  }
  return target;
}

}  // namespace idx::cli
