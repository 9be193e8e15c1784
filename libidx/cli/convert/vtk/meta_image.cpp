// MetaImage files, through the MetaIO library in VTK. vtkMetaImageReader would drop their directions.

#include <vtkByteSwap.h>
#include <vtkmetaio/metaImage.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "convert/vtk/calls.hpp"
#include "convert/vtk/stored.hpp"
#include "convert/vtk/volume.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using vtkmetaio::MetaImage;

ScalarType type_of(const MetaImage& image) {
  using enum ScalarType;
  // In MetaIO's order, which its array types repeat. Its long has 32 bits.
  constexpr std::array types{int8, uint8, int16, uint16, int32, uint32, int32, uint32, int64, uint64, float32, float64};
  const int type = image.ElementType();
  const int number = type - (type < vtkmetaio::MET_CHAR_ARRAY ? vtkmetaio::MET_CHAR : vtkmetaio::MET_CHAR_ARRAY);
  if (number < 0 || number >= std::ssize(types)) throw Error(ErrorCode::unsupported, "its ElementType is not a number");
  return types[number];
}

Volume volume_of(const MetaImage& image) {
  const int count = image.NDims();
  if (count < 1 || count > 4) throw Error(ErrorCode::unsupported, "its NDims is not between 1 and 4");
  Volume volume{.field = {.type = type_of(image)}};
  if (image.ElementToIntensityFunctionSlope() != 0) {
    volume.packing = {image.ElementToIntensityFunctionSlope(), image.ElementToIntensityFunctionOffset()};
  }
  volume.axes.push_back({.length = image.ElementNumberOfChannels(), .role = Volume::Role::components});
  for (int i = 0; i < count; ++i) {
    Volume::Axis& axis = volume.axes.emplace_back();
    axis.length = image.DimSize(i);
    for (int j = 0; j < count; ++j) axis.step[j] = image.ElementSpacing(i) * image.TransformMatrix(i, j);
    volume.first[i] = image.Position(i);
  }
  return volume;
}

/// Nothing where the samples are in several files. `header_end` is where attached ones begin.
std::optional<Stored> only_data_file(const std::string& path, const MetaImage& image, std::uint64_t header_end) {
  const std::string name = image.ElementDataFileName();
  if (name.starts_with("LIST") || name.find('%') != std::string::npos) return std::nullopt;
  const bool attached = name == "LOCAL" || name == "Local" || name == "local";
  Stored stored = attached ? Stored{path, header_end} : Stored{std::filesystem::path(path).parent_path() / name};
  if (image.HeaderSize() > 0) stored.offset = image.HeaderSize();
  return stored;
}

/// MetaIO silently stops at a decimal comma, which programs write under some locales.
void check_decimal_points(const std::string& path) {
  constexpr std::array keys{"ElementSpacing",  "ElementSize", "Offset",      "Position",          "Origin",
                            "TransformMatrix", "Rotation",    "Orientation", "ElementToIntensity"};
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file >> std::ws, line) && !line.starts_with("ElementDataFile");) {
    const auto key = std::ranges::find_if(keys, [&](const char* start) { return line.starts_with(start); });
    if (key == keys.end() || line.find(',') == std::string::npos) continue;
    throw Error(ErrorCode::damaged, std::string("its ") + *key + " has a comma; write it with decimal points");
  }
}

void succeed(const std::function<bool()>& read) {
  bool done = false;
  call_vtk([&] { done = read(); });
  if (!done) throw Error(ErrorCode::damaged, "MetaIO cannot read it; write or copy it again");
}

}  // namespace

extern "C" GridFile* idx_open_meta_image(const char* name) {
  const std::string path = name;
  MetaImage header;
  vtksys::ifstream stream(name, std::ios::binary);
  succeed([&] { return header.ReadStream(0, &stream, false); });
  check_decimal_points(path);
  const Volume volume = volume_of(header);
  const std::uint64_t header_end = stream.good() ? std::uint64_t(stream.tellg()) : std::filesystem::file_size(path);
  const std::optional<Stored> stored = only_data_file(path, header, header_end);
  const Coding coding = !header.BinaryData() ? Coding::text : header.CompressedData() ? Coding::deflate : Coding::raw;
  if (stored) checked_size(*stored, coding, volume.bytes());
  if (!stored && coding != Coding::raw) {
    throw Error(ErrorCode::unsupported, "its samples are in several files that are not raw; save it as one file");
  }
  const bool swapped = coding != Coding::text && header.BinaryDataByteOrderMSB() != vtkmetaio::MET_SystemByteOrderMSB();
  const auto load = [=, type = volume.field.type](std::span<std::byte> values) {
    switch (coding) {
      case Coding::raw: succeed([&] { return MetaImage().Read(path.c_str(), true, values.data()); }); break;
      case Coding::text: parse_numbers(*stored, type, values); break;
      case Coding::deflate: inflate(*stored, values); break;
    }
    if (swapped) vtkByteSwap::SwapVoidRange(values.data(), values.size() / size_of(type), size_of(type));
  };
  return open_volume(volume, load).release();
}

}  // namespace idx::cli
