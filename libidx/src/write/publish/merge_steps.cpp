#include <optional>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "idx/error.hpp"
#include "idx/writer.hpp"
#include "write/publish/merge.hpp"
#include "write/publish/publisher.hpp"

namespace idx {
namespace {

constexpr std::int64_t buffer_bytes = std::int64_t{4} << 20;

}  // namespace

std::vector<std::int64_t> merge_steps(const std::string& path, Communicator& communicator,
                                      const std::shared_ptr<Storage>& storage) {
  std::optional<Publisher> publisher;
  const Header header = parse_header(to_text(from_rank_zero(communicator, [&] {
    // A publisher would create what is not there.
    read_header(*storage, path);
    publisher.emplace(*storage, path, OnExisting::append, /*sync=*/true);
    return to_bytes(header_text(*publisher->header()));
  })));
  const Folder folder(path, folder_name_in(header));
  std::vector<std::int64_t> merged;
  std::optional<Error> first_damage;
  for (const StepEntry& step :
       take_all<StepEntry>(from_rank_zero(communicator, [&] { return to_bytes(publisher->catalogue().steps); }))) {
    if (step.merged) continue;
    try {
      const Output output{storage.get(), folder.step_directory(step.number), step.generation};
      merge_step(header, StepDirectory(*storage, path, header, step), output, buffer_bytes, communicator);
      all_or_none(communicator, [&] {
        if (publisher) publisher->mark_merged(step.number);
      });
      merged.push_back(step.number);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::offline) continue;
      const std::string what = "step " + std::to_string(step.number);
      if (error.code() != ErrorCode::damaged) throw error.in(what);
      // One damaged step must not keep all later ones from other readers.
      if (!first_damage) first_damage = error.in(what + " stays unmerged");
    }
  }
  if (first_damage) throw Error(*first_damage);
  return merged;
}

}  // namespace idx
