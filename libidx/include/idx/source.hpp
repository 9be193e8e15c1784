#pragma once

// A dataset, wherever it lives. Every call is local, and may wait for a disk or a network. A source takes calls from
// several threads at once. It keeps nothing of their arguments, and results are the caller's.
//
// A call throws ErrorCode::not_found for an unknown field or step, invalid_argument for a request that makes no sense,
// and offline, damaged, unsupported or io for what it cannot read. A step that is replaced meanwhile is read again,
// unless the request names a generation or that keeps happening: then it is stale. The source stays usable after any
// error. For those of a server's source, see idx/client.hpp.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "idx/description.hpp"
#include "idx/error.hpp"
#include "idx/find.hpp"
#include "idx/histogram.hpp"
#include "idx/probe.hpp"
#include "idx/read.hpp"
#include "idx/view.hpp"
#include "idx/watch.hpp"

namespace idx {

/// The bricks of a view's field and step that the client holds already. They are not sent again, provided that
/// the step still has this generation.
struct HeldBricks {
  Generation generation = 0;
  std::vector<Lattice> bricks{};
};

struct ViewDone {};

/// A view gives its plan, then its bricks, each after its parent, then ViewDone. An Error ends that view alone.
struct ViewEvent {
  std::uint64_t view_id = 0;
  std::variant<ViewPlan, Brick, ViewDone, Error> content;
  std::uint64_t transferred_bytes = 0;  ///< What it took on the network, or in memory for a local dataset.
};

/// A flow of bricks for a view that keeps changing. Its producer works only a little ahead of `next`.
class ViewStream {
 public:
  virtual ~ViewStream() = default;

  /// Replaces the view, and returns the id that its events carry; ids rise. Never waits, and a bad view
  /// comes back as an Error event. Any thread may call it.
  virtual std::uint64_t update(const View& view, const HeldBricks& held) = 0;

  /// Waits for an event of the latest view. Gives nothing once the stream is closed, and throws if the connection
  /// is lost. One thread at a time.
  virtual std::optional<ViewEvent> next() = 0;

  /// Stops the work and wakes `next`. Any thread may call it.
  virtual void close() = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  /// As of now: a running simulation's new steps appear.
  virtual Description describe() = 0;

  /// The state and the statistics of a step, for one field or, if `field` is empty, for all. An offline or damaged
  /// step shows in the state, and does not throw.
  virtual StepSummary describe_step(std::int64_t step, const std::string& field) = 0;

  /// Fills `destination`, which has result_bytes(request) bytes: x fastest, components interleaved. It is written to
  /// only during the call, and may be partly filled after an error. Samples that were never written or are damaged
  /// throw the ErrorCode of that name, unless the request allows them.
  virtual ReadReport read(const ReadRequest& request, std::span<std::byte> destination) = 0;

  /// A search of all steps leaves out, with a warning, those that are offline or lack the field.
  virtual FindResult find(const FindRequest& request) = 0;

  /// The stream must not outlive this source.
  virtual std::unique_ptr<ViewStream> open_view_stream() = 0;

  /// The exact values at points. What is offline, never written or damaged shows in the states, and does not throw.
  /// Unless overridden, this and the next two are built on the calls above.
  virtual ProbeResult probe(const ProbeRequest& request);

  /// Throws ErrorCode::never_written if the step lacks the field. It does not read a replaced step again.
  virtual Histogram histogram(const HistogramRequest& request);

  /// Tells how the steps come to differ from `known`. The watch must not outlive this source.
  virtual std::unique_ptr<Watch> watch(const std::vector<StepEntry>& known);
};

}  // namespace idx
