#include "work/dataset_tasks.hpp"

#include <algorithm>

#include "data/tiling.hpp"
#include "limits.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"
#include "work/field_names.hpp"
#include "work/results.hpp"

namespace idx::server {
namespace {

/// A probe of no more values, such as one under a cursor, is not worth sharing out.
constexpr std::int64_t few_probe_values = 16;

/// A query as libidx takes it.
auto query_in(Dataset& dataset, const auto& message) { return for_stored_field(dataset, wire::from_wire(message)); }

v1::StepSummary describe_step(Dataset& dataset, const v1::DescribeStepRequest& task) {
  StepSummary summary = dataset.describe_step(task.step(), with_stored_names(dataset, task.field()));
  if (task.measure_files() && summary.stored_bytes == 0 && summary.state == StepState::online) {
    summary.stored_bytes = dataset.stored_bytes(task.step());
  }
  return wire::to_wire(summary);
}

work::Steps look(Dataset& dataset, std::uint64_t known_digest) {
  work::Steps steps;
  for (const StepEntry& step : dataset.describe().steps) *steps.add_steps() = wire::to_wire(step);
  steps.set_digest(std::hash<std::string>{}(steps.SerializeAsString()));
  if (steps.digest() == known_digest) steps.clear_steps();
  return steps;
}

/// Names the cell of space in which a brick lies, in its step. Neighbours across a cell's faces need the same blocks,
/// which two workers then both read. That adds a third to the reads with cells of 1024 blocks, and doubles them with
/// cells of 64. A small level has 8 cells all the same, so that several caches hold it.
std::uint64_t affinity_of(const Description& description, std::int64_t step, const PlannedBrick& brick) {
  const int block_digits = brick.level - description.bits_per_block;
  const int level = std::max(block_digits - 10, std::clamp(block_digits - 6, 0, 3));
  const Index3 size = description.bits.stride(level);
  std::uint64_t sum = static_cast<std::uint64_t>(step) % 65'521 + level;
  for (int axis = 0; axis < 3; ++axis) sum = sum * 1'000'003 + brick.samples.first[axis] / size[axis];
  return sum;
}

work::Plan make_plan(Dataset& dataset, const View& view, const v1::Encoding& encoding) {
  const ViewPlan plan = dataset.plan(view);
  const Description description = dataset.describe();
  work::Plan message;
  *message.mutable_for_client() = wire::to_wire(plan, resolve_field(description, view.field), encoding);
  std::vector<BrickToBuild> bricks;
  bricks.reserve(plan.bricks.size());
  for (const PlannedBrick& brick : plan.bricks) {
    bricks.push_back({brick.samples, brick.parent, affinity_of(description, view.step, brick)});
  }
  set_bricks(message, bricks);
  return message;
}

v1::Brick build_brick(Dataset& dataset, const work::BuildBrick& task, const v1::Encoding& encoding) {
  const Field field = wire::from_wire(task.field());
  const Brick brick = dataset.read_brick(with_stored_names(dataset, field.name), task.step(), task.generation(),
                                         wire::from_wire(task.samples()));
  return wire::to_wire(brick, field, encoding, task.tolerance());
}

work::Outline outline_of(const Description& description, const std::string& field) {
  work::Outline outline;
  *outline.mutable_field() = wire::to_wire(resolve_field(description, field));
  outline.set_bits(description.bits.text());
  return outline;
}

/// Other writers' steps have none in the description, and get theirs when they are read.
Generation generation_for(Dataset& dataset, const Description& description, ReadRequest request) {
  if (request.generation != 0) return request.generation;
  if (const Generation listed = description.step(request.step).generation; listed != 0) return listed;
  request.samples.count = {1, 1, 1};
  std::vector<std::byte> sample(result_bytes(description, request));
  return dataset.read(request, sample).generation;
}

work::Outline begin_read(Dataset& dataset, const v1::ReadRequest& task) {
  const Description description = dataset.describe();
  const ReadRequest request = query_in(dataset, task);
  if (request.generation != 0 && std::ranges::count(description.steps, request.step, &StepEntry::number) == 0) {
    throw Error(ErrorCode::stale, "step " + std::to_string(request.step) + " was removed meanwhile; choose another");
  }
  const std::size_t bytes = result_bytes(description, request);
  if (task.has_result_bytes() && task.result_bytes() != bytes) {
    wire::refuse("the destination has " + std::to_string(task.result_bytes()) + " bytes, but the result has " +
                 std::to_string(bytes));
  }
  work::Outline outline = outline_of(description, request.field);
  outline.set_generation(generation_for(dataset, description, request));
  return outline;
}

void read_piece(Dataset& dataset, const work::ReadPiece& task, const v1::Encoding& encoding, work::Result& result) {
  const Field field = wire::from_wire(task.field());
  const Box place = wire::from_wire(task.place());
  const ReadRequest request = query_in(dataset, task.request());
  std::span<std::byte> values = make_samples(result, place.volume() * field.sample_bytes());
  const ReadReport report = dataset.read(request, values);

  work::Piece& piece = *result.mutable_piece();
  *piece.mutable_report() = wire::to_wire(report);
  // Cutting z first, and x last, leaves the chunks one after another in `values`. The V stays in front.
  std::string digits = task.bits();
  std::ranges::sort(digits, std::greater());
  const Tiling chunks(Template(digits), request.samples, limits::chunk_bytes / field.sample_bytes());
  for (std::int64_t i = 0; i < chunks.size(); ++i) {
    const Box in_piece = chunks.place(i);
    v1::Chunk& chunk = *piece.add_chunks();
    chunk = wire::begin_chunk(place.size(), field, in_piece, encoding, report.states);
    const std::size_t bytes = in_piece.volume() * field.sample_bytes();
    if (encoding.has_shuffled_zstd()) *chunk.mutable_data() = wire::encode(values.first(bytes), field.type, encoding);
    values = values.subspan(bytes);
    *chunk.mutable_place() = wire::to_wire(part_of(lattice_in(place), in_piece).bounds());
    chunk.set_generation(report.generation);
  }
  if (encoding.has_shuffled_zstd()) std::string().swap(*result.mutable_samples());
}

work::Outline begin_find(Dataset& dataset, const FindRequest& request) {
  const Description description = dataset.describe();
  work::Outline outline = outline_of(description, request.field);
  for (const StepEntry& step : request.step ? std::vector{description.step(*request.step)} : description.steps) {
    *outline.add_steps() = wire::to_wire(step);
  }
  return outline;
}

std::vector<Index3> points_of(const Description& description, const v1::Line& line) {
  const Vector3 start = wire::from_wire(line.start());
  const Vector3 end = wire::from_wire(line.end());
  const std::vector<Index3> points = line.has_most_points() ? samples_along(description, start, end, line.most_points())
                                                            : samples_along(description, start, end);
  if (points.empty()) wire::refuse("the line misses the data; choose one that crosses it");
  return points;
}

/// Gives an outline or, for a small probe, the whole answer.
void begin_probe(Dataset& dataset, const v1::ProbeRequest& task, work::Result& result) {
  const Description description = dataset.describe();
  ProbeRequest request = query_in(dataset, task);
  work::Outline outline = outline_of(description, request.field);
  if (task.has_line()) {
    if (!request.points.empty()) wire::refuse("the probe has both points and a line; give one");
    request.points = points_of(description, task.line());
    for (const Index3& point : request.points) *outline.add_points() = wire::to_wire(point);
  }
  std::vector<StepEntry> steps = request.steps.empty() ? description.steps : std::vector<StepEntry>{};
  for (const std::int64_t number : request.steps) steps.push_back(description.step(number));

  if (request.points.size() * wire::from_wire(outline.field()).sample_bytes() > limits::result_bytes) {
    wire::refuse("one step of the probe would have more than 1 GiB; ask for fewer points, or for one component");
  }

  // Source::probe refuses one that is too large, before it reads anything.
  const std::int64_t values = std::ssize(steps) * std::ssize(request.points);
  if (values <= few_probe_values || values > most_probe_values) {
    *result.mutable_probed() = wire::to_wire(dataset.probe(request));
    *result.mutable_probed()->mutable_points() = outline.points();
    return;
  }
  for (const StepEntry& step : steps) *outline.add_steps() = wire::to_wire(step);
  *result.mutable_outline() = std::move(outline);
}

work::Outline begin_counting(Dataset& dataset, const HistogramRequest& request) {
  const Histogram begun = begin_histogram(dataset, request);
  work::Outline outline = outline_of(dataset.describe(), request.field);
  *outline.mutable_histogram() = wire::to_wire(begun);
  return outline;
}

v1::Histogram count_piece(Dataset& dataset, const work::CountPiece& task) {
  return wire::to_wire(count_histogram(dataset, query_in(dataset, task.request()), wire::from_wire(task.begun()),
                                       wire::from_wire(task.samples())));
}

}  // namespace

void do_task(Dataset& dataset, const work::Request& request, work::Result& result) {
  using wire::to_wire;
  using work::Request;
  const auto query = [&](const auto& message) { return query_in(dataset, message); };
  const v1::Encoding& encoding = request.encoding();
  switch (request.kind_case()) {
    case Request::kDescribe: *result.mutable_description() = to_wire(dataset.describe()); break;
    case Request::kDescribeStep: *result.mutable_summary() = describe_step(dataset, request.describe_step()); break;
    case Request::kLook: *result.mutable_steps() = look(dataset, request.look()); break;
    case Request::kPlan: *result.mutable_plan() = make_plan(dataset, query(request.plan()), encoding); break;
    case Request::kBrick: *result.mutable_brick() = build_brick(dataset, request.brick(), encoding); break;
    case Request::kBeginRead: *result.mutable_outline() = begin_read(dataset, request.begin_read()); break;
    case Request::kRead: read_piece(dataset, request.read(), encoding, result); break;
    case Request::kBeginFind: *result.mutable_outline() = begin_find(dataset, query(request.begin_find())); break;
    case Request::kFind: *result.mutable_found() = to_wire(dataset.find(query(request.find()))); break;
    case Request::kBeginProbe: begin_probe(dataset, request.begin_probe(), result); break;
    case Request::kProbe: *result.mutable_probed() = to_wire(dataset.probe(query(request.probe()))); break;
    case Request::kBeginHistogram:
      *result.mutable_outline() = begin_counting(dataset, query(request.begin_histogram()));
      break;
    case Request::kCount: *result.mutable_counted() = count_piece(dataset, request.count()); break;
    case Request::kStats:
    case Request::kList:
    case Request::KIND_NOT_SET: throw Error(ErrorCode::internal, "a worker's task is not about a dataset");
  }
}

}  // namespace idx::server
