#include "work/worker.hpp"

#include "data/tiling.hpp"
#include "limits.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"
#include "work/tasks.pb.h"

namespace idx::server {
namespace {

v1::Brick build_brick(Dataset& dataset, const work::BuildBrick& task, const v1::Encoding& encoding) {
  const Field field = wire::from_wire(task.field());
  const Brick brick = dataset.read_brick(field.name, task.step(), task.generation(), wire::from_wire(task.samples()));
  return wire::to_wire(brick, field, encoding);
}

work::Piece read_piece(Dataset& dataset, const work::ReadPiece& task, const v1::Encoding& encoding) {
  const Field field = wire::from_wire(task.field());
  const Box place = wire::from_wire(task.place());
  ReadRequest request = wire::from_wire(task.whole());
  request.samples = part_of(request.samples, place);
  std::vector<std::byte> values(place.volume() * field.sample_bytes());

  work::Piece piece;
  *piece.mutable_report() = wire::to_wire(dataset.read(request, values));
  const Tiling chunks(Template(task.bits()), request.samples, limits::chunk_bytes / field.sample_bytes());
  for (std::int64_t i = 0; i < chunks.size(); ++i) {
    const Box in_piece = chunks.place(i);
    v1::Chunk& chunk = *piece.add_chunks() = wire::cut_chunk(values, place.size(), field, in_piece, encoding);
    *chunk.mutable_place() = wire::to_wire(part_of(lattice_in(place), in_piece).bounds());
  }
  return piece;
}

work::Result execute(OpenDatasets& datasets, const std::string& bytes) {
  work::Result result;
  try {
    work::Request request;
    if (!request.ParseFromString(bytes)) throw Error(ErrorCode::internal, "a worker cannot read its task");
    const std::shared_ptr<Dataset> dataset = datasets.get(request.dataset());
    if (request.has_brick()) {
      *result.mutable_brick() = build_brick(*dataset, request.brick(), request.encoding());
    } else if (request.has_piece()) {
      *result.mutable_piece() = read_piece(*dataset, request.piece(), request.encoding());
    } else {
      *result.mutable_found() = wire::to_wire(dataset->find(wire::from_wire(request.find())));
    }
  } catch (...) {
    *result.mutable_error() = wire::to_wire(current_error());
  }
  return result;
}

}  // namespace

Worker::Worker(OpenDatasets& datasets, int rank, int threads, std::function<void(Parcel)> report)
    : datasets_(datasets), rank_(rank), report_(std::move(report)) {
  threads_.reserve(threads);
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
}

Worker::~Worker() {
  requests_.close();
  for (std::thread& thread : threads_) thread.join();
}

void Worker::work() {
  while (const std::optional<Parcel> request = requests_.pop()) {
    work::Result result = execute(datasets_, request->bytes);
    result.set_rank(rank_);
    report_({request->ticket, result.SerializeAsString()});
  }
}

}  // namespace idx::server
