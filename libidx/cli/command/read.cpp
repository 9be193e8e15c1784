#include "command/read.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <vector>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/pending_file.hpp"
#include "command/pieces.hpp"
#include "command/program.hpp"
#include "idx/reports.hpp"

namespace idx::command {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are written as they lie in memory");

void check_output(const ReadArguments& arguments) {
  if (!arguments.out.ends_with(".raw") && !arguments.out.ends_with(".npy")) {
    throw UsageError("--out picks the format by its extension, and '" + arguments.out + "' has neither .raw nor .npy");
  }
  std::error_code absent;
  if (std::filesystem::equivalent(arguments.dataset, arguments.out, absent)) {
    throw Error(ErrorCode::already_exists, arguments.out + " is the dataset's own header; choose another --out");
  }
}

Lattice samples_of(const Description& description, const ReadArguments& arguments) {
  const Box box = arguments.box.value_or(description.box);
  if (box.empty() || !description.box.contains(box)) {
    const std::string fault =
        box.empty() ? " is empty or reversed (it leaves out X1, Y1 and Z1)" : " reaches outside the data";
    throw Error(ErrorCode::invalid_argument,
                "the box " + to_string(box) + fault + "; choose one inside " + to_string(description.box));
  }
  return lattice_in(box, arguments.level ? description.bits.stride(*arguments.level) : arguments.stride);
}

}  // namespace

std::string npy_header(const Field& field, const Index3& count) {
  const char kind = to_string(field.type).front();
  std::string text = std::string("{'descr': '<") + kind + std::to_string(size_of(field.type)) +
                     "', 'fortran_order': False, 'shape': (" + to_string(Index3{count[2], count[1], count[0]}) +
                     (field.components > 1 ? "," + std::to_string(field.components) : "") + ")}";
  const std::string magic("\x93NUMPY\x01\x00", 8);
  // The samples start at a multiple of 64 bytes.
  text.append(63 - (magic.size() + 2 + text.size()) % 64, ' ').append("\n");
  return magic + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) + text;
}

std::vector<std::string> copy_samples(Source& source, ReadRequest request, std::size_t sample_bytes,
                                      std::uint64_t memory_limit, PendingFile& file, std::uint64_t file_offset,
                                      const std::function<void(double)>& progress) {
  const Lattice whole = request.samples;
  const Index3 shape = piece_shape(whole.count, static_cast<std::int64_t>(memory_limit / sample_bytes));
  std::vector<std::byte> buffer(Box{{}, shape}.volume() * sample_bytes);
  ReadReport total;
  std::int64_t done = 0;
  for_each_piece(whole, shape, [&](const Box& piece) {
    if (progress) progress(static_cast<double>(done) / static_cast<double>(whole.volume()));
    done += piece.volume();
    request.samples = part_of(whole, piece);
    const auto bytes = std::span(buffer).first(piece.volume() * sample_bytes);
    add_report(total, source.read(request, bytes));
    request.generation = total.generation;
    for_each_run(whole.count, piece, [&](std::int64_t in_whole, std::int64_t in_piece, std::int64_t length) {
      file.write(file_offset + in_whole * sample_bytes, bytes.subspan(in_piece * sample_bytes, length * sample_bytes));
    });
  });
  return total.warnings;
}

void run_read(Source& source, const ReadArguments& arguments) {
  check_output(arguments);
  const Description description = source.describe();
  const Field field = resolve_field(description, arguments.field);
  const ReadRequest request{.field = field.name,
                            .step = choose_step(description, arguments.step),
                            .samples = samples_of(description, arguments),
                            .missing = arguments.missing,
                            .damaged = arguments.damaged,
                            .rate = arguments.rate};
  result_bytes(description, request);  // Refuses a bad request before there is a file.

  const std::string header = arguments.out.ends_with(".npy") ? npy_header(field, request.samples.count) : "";
  PendingFile file(arguments.out);
  file.write(0, std::as_bytes(std::span(header)));
  const auto warnings =
      copy_samples(source, request, field.sample_bytes(), arguments.memory_limit, file, header.size());
  file.publish();
  for (const std::string& warning : warnings) warn(warning);
}

}  // namespace idx::command
