#include <vtkByteSwap.h>
#include <vtkCharArray.h>
#include <vtkImageData.h>
#include <vtkNrrdReader.h>
#include <vtkObjectFactory.h>
#include <vtkSmartPointer.h>
#include <vtkStringArray.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "convert/vtk/calls.hpp"
#include "convert/vtk/nrrd_header.hpp"
#include "convert/vtk/stored.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// Left to itself, vtkNrrdReader flips some spaces, takes a short x axis for components, and drops the directions. So
/// it is shown only how the values are stored, and reads them as one row.
class StorageReader final : public vtkNrrdReader {
 public:
  static StorageReader* New() { VTK_STANDARD_NEW_BODY(StorageReader); }

  /// Returns the data files that `fields` name.
  std::vector<std::string> take_header(const std::string& path, const std::string& fields) {
    const std::string text = "NRRD0004\ndimension: 3\nsizes: 16 16 16\n" + fields + "\n";
    const vtkNew<vtkCharArray> buffer;
    for (const char letter : std::string_view(text.c_str(), text.size() + 1)) buffer->InsertNextValue(letter);
    SetFileName(path.c_str());
    call_vtk([&] { vtkNrrdReader::ReadHeader(buffer); });
    std::vector<std::string> files(DataFiles->GetNumberOfValues());
    for (vtkIdType i = 0; i < std::ssize(files); ++i) files[i] = DataFiles->GetValue(i);
    DataFiles->Initialize();
    return files;
  }

  void read_raw(const Stored& stored, std::size_t value_bytes, std::span<std::byte> out) {
    constexpr std::size_t row_bytes = 4 << 20;
    SetFileName(stored.path.c_str());
    SetFileDimensionality(3);
    for (std::size_t done = 0; done < out.size(); done += row_bytes) {
      const std::size_t bytes = std::min(row_bytes, out.size() - done);
      SetHeaderSize(stored.offset + done);
      ManualHeaderSize = 1;
      SetDataExtent(0, static_cast<int>(bytes / value_bytes) - 1, 0, 0, 0, 0);
      call_vtk([&] { UpdateWholeExtent(); });
      std::memcpy(&out[done], GetOutput()->GetScalarPointer(), bytes);
    }
  }

 private:
  using vtkNrrdReader::ReadHeader;
  int ReadHeader() override { return 1; }
};

Coding coding_of(const std::string& encoding) {
  if (encoding == "raw") return Coding::raw;
  if (encoding == "gzip" || encoding == "gz") return Coding::deflate;
  if (encoding == "ascii" || encoding == "text" || encoding == "txt") return Coding::text;
  throw Error(ErrorCode::unsupported, "its encoding is " + encoding + "; save it as raw, gzip or ascii");
}

/// If "data file" names several, by "LIST" or by "FORMAT FIRST LAST STEP", those words. Otherwise empty.
std::string series_in(const std::string& names) {
  std::istringstream words(names);
  std::string format;
  int first = 0;
  int last = 0;
  int step = 0;
  if (!(words >> format >> first >> last >> step) || format.find('%') == std::string::npos) {
    return format == "LIST" ? format : "";
  }
  // VTK would count for ever, or pass anything to printf.
  constexpr int most_files = 1'000'000;
  const std::size_t conversion = format.find_first_not_of("0123456789", format.find('%') + 1);
  if (step < 1 || first < 0 || last < first || last > most_files || step > most_files ||
      std::ranges::count(format, '%') != 1 || conversion > format.find('%') + 3 || format[conversion] != 'd') {
    throw Error(ErrorCode::unsupported, "its data files are not numbered upwards by one %d; name them with LIST");
  }
  return format + " " + std::to_string(first) + " " + std::to_string(last) + " " + std::to_string(step);
}

class NrrdSamples {
 public:
  NrrdSamples(const std::string& path, const NrrdHeader& header)
      : coding_(coding_of(header.word("encoding"))),
        line_skip_(header.integer("lineskip")),
        byte_skip_(header.integer("byteskip")) {
    const std::string names = header.text("datafile");
    const std::string series = series_in(names);
    std::string fields = "encoding: raw\ntype: " + header.word("type") + "\n";
    if (!header.text("endian").empty()) fields += "endian: " + header.word("endian") + "\n";
    // VTK takes only 3 for the files' dimension, which follows from their number anyway.
    if (!series.empty()) fields += "data file: " + series + " 3\n" + header.file_list();
    for (const std::string& file : reader_->take_header(path, fields)) files_.push_back({file});
    if (names.empty()) files_ = {{path, header.size()}};
    if (!names.empty() && series.empty()) files_ = {{std::filesystem::path(path).parent_path() / names}};
    type_ = scalar_type_from_vtk(reader_->GetDataScalarType()).value();
  }

  ScalarType type() const { return type_; }

  /// Finds where each file's share of `bytes` begins.
  void locate(std::uint64_t bytes) {
    if (files_.empty() || bytes / size_of(type_) % files_.size() != 0) {
      throw Error(ErrorCode::damaged, "its " + std::to_string(files_.size()) + " data files do not fit its sizes");
    }
    if (byte_skip_ < (coding_ == Coding::raw ? -1 : 0)) throw Error(ErrorCode::damaged, "its byte skip is impossible");
    const std::uint64_t share = bytes / files_.size();
    for (Stored& file : files_) {
      skip_lines(file);
      const std::uint64_t size = checked_size(file, coding_, share + std::max<std::int64_t>(byte_skip_, 0));
      if (coding_ != Coding::deflate) file.offset += byte_skip_ < 0 ? size - share : byte_skip_;
    }
  }

  void load(std::span<std::byte> values) const {
    const std::size_t share = values.size() / files_.size();
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const auto part = values.subspan(i * share, share);
      switch (coding_) {
        case Coding::raw: reader_->read_raw(files_[i], size_of(type_), part); break;
        case Coding::text: parse_numbers(files_[i], type_, part); break;
        case Coding::deflate: read_deflated(files_[i], part); break;
      }
    }
  }

 private:
  void skip_lines(Stored& file) const {
    std::ifstream stream(file.path, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(file.offset));
    for (std::int64_t line = 0; line < line_skip_ && stream.good(); ++line) {
      file.offset += stream.ignore(std::numeric_limits<std::streamsize>::max(), '\n').gcount();
    }
  }

  /// The skipped bytes are compressed too.
  void read_deflated(const Stored& file, std::span<std::byte> part) const {
    std::vector<std::byte> longer(byte_skip_ > 0 ? byte_skip_ + part.size() : 0);
    inflate(file, longer.empty() ? part : longer);
    if (!longer.empty()) std::memcpy(part.data(), &longer[byte_skip_], part.size());
    if (reader_->GetSwapBytes()) vtkByteSwap::SwapVoidRange(part.data(), part.size() / size_of(type_), size_of(type_));
  }

  vtkSmartPointer<StorageReader> reader_ = vtkSmartPointer<StorageReader>::New();
  Coding coding_;
  std::int64_t line_skip_;
  std::int64_t byte_skip_;
  ScalarType type_{};
  std::vector<Stored> files_;
};

}  // namespace

extern "C" GridFile* idx_open_nrrd(const char* path) {
  const NrrdHeader header(path);
  Volume volume = header.volume();
  NrrdSamples samples(path, header);
  volume.field.type = samples.type();
  samples.locate(volume.bytes());
  return open_volume(volume, [samples](std::span<std::byte> values) { samples.load(values); }).release();
}

}  // namespace idx::cli
