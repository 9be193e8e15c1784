#include "export/export.hpp"

#include "command/pieces.hpp"
#include "command/program.hpp"
#include "idx/reports.hpp"

namespace idx::command {
namespace {

std::vector<std::string> copy_pieces(Source& source, const ExportJob& job, std::size_t sample_bytes, SampleFile& file) {
  const Lattice& whole = job.request.samples;
  const Index3 shape = piece_shape(whole.count, static_cast<std::int64_t>(job.memory_limit / sample_bytes));
  std::vector<std::byte> buffer(Box{{}, shape}.volume() * sample_bytes);
  ReadRequest request = job.request;
  ReadReport total;
  std::int64_t done = 0;
  for_each_piece(whole, shape, [&](const Box& piece) {
    job.progress(static_cast<double>(done) / static_cast<double>(whole.volume()));
    done += piece.volume();
    request.samples = part_of(whole, piece);
    const auto samples = std::span(buffer).first(piece.volume() * sample_bytes);
    add_report(total, source.read(request, samples));
    request.generation = total.generation;
    file.write(piece, samples);
  });
  return total.warnings;
}

}  // namespace

ExportFormat format_of(const std::string& path, const std::vector<ExportFormat>& formats) {
  for (const ExportFormat& format : formats) {
    if (path.ends_with(format.extension)) return format;
  }
  throw UsageError("cannot write " + path + ": give a name that ends in " + extensions_text(formats));
}

std::string extensions_text(const std::vector<ExportFormat>& formats) {
  std::string text = formats.front().extension;
  for (std::size_t i = 1; i < formats.size(); ++i) {
    text += (i + 1 < formats.size() ? ", " : " or ") + formats[i].extension;
  }
  return text;
}

std::vector<std::string> export_samples(Source& source, const Description& description, const ExportJob& asked) {
  ExportJob job = asked;
  Extract extract = extract_of(description, job.request);
  // Other writers' steps have no attributes, and describing one reads its samples.
  if (extract.step.time && description.format_version > 0) {
    // A restart may replace the step at any moment, and the samples must be those of the time that the file gives.
    StepSummary summary = source.describe_step(extract.step.number, "");
    extract.attributes = std::move(summary.attributes);
    extract.step = summary.step;
    if (job.request.generation == 0) job.request.generation = summary.step.generation;
  }
  PendingFile pending(job.path);
  std::unique_ptr<SampleFile> file = job.format.create(extract, pending);
  std::vector<std::string> warnings = copy_pieces(source, job, extract.field.sample_bytes(), *file);
  for (std::string& warning : file->finish()) warnings.push_back(std::move(warning));
  file.reset();
  job.progress(1);
  pending.publish();
  return warnings;
}

}  // namespace idx::command
