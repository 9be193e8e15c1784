// An AMReX or BoxLib plot file is a directory. Its text file "Header" names the variables and the levels. Each level
// has a text file that lists its boxes and where they lie, and binary files that hold, for each box, a line of text
// and an array for each variable.

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "convert/plain_file.hpp"
#include "convert/plot_file.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using Integers = std::vector<std::int64_t>;

/// Parentheses and commas only group numbers, whose count and order say all.
template <class Number>
std::vector<Number> numbers_in(std::string_view text) {
  constexpr std::string_view separators = " \t\r(),";
  std::vector<Number> numbers;
  for (std::size_t at = text.find_first_not_of(separators); at < text.size();
       at = text.find_first_not_of(separators, at)) {
    const auto [stop, error] = std::from_chars(&text[at], std::to_address(text.end()), numbers.emplace_back());
    if (error != std::errc{}) return {};
    at = stop - std::to_address(text.begin());
  }
  return numbers;
}

/// A box is its first cell, its last cell, and a 1 for each axis on which values lie on faces.
Box box_at(const Integers& numbers, std::size_t at, std::size_t dimensions) {
  const auto part = [&](std::size_t i) {
    const auto first = std::next(numbers.begin(), static_cast<std::ptrdiff_t>(at + i * dimensions));
    return Integers(first, std::next(first, static_cast<std::ptrdiff_t>(dimensions)));
  };
  if (std::ranges::max(part(2)) != 0) throw Error(ErrorCode::unsupported, "its values are not at the cells' centres");
  return box_of_cells(part(0), part(1));
}

class TextFile {
 public:
  TextFile(const std::string& directory, std::string name) : name_(std::move(name)), in_(directory + "/" + name_) {
    if (!in_) throw Error(ErrorCode::not_found, "it has no " + name_ + ", so it is no whole AMReX plot file");
  }

  std::string line() {
    std::string text;
    ++line_;
    if (!std::getline(in_, text)) refuse("more lines");
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
  }

  template <class Number = std::int64_t>
  std::vector<Number> numbers(std::size_t least, const std::string& meaning) {
    std::vector<Number> found = numbers_in<Number>(line());
    if (found.size() < least) refuse(meaning);
    return found;
  }

  std::size_t count(const std::string& meaning) {
    const std::int64_t number = numbers(1, meaning).front();
    if (number < 0 || number > std::numeric_limits<std::int32_t>::max()) refuse(meaning);
    return number;
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    throw Error(ErrorCode::damaged, "line " + std::to_string(line_) + " of " + name_ + ": expected " + expected);
  }

 private:
  std::string name_;
  std::ifstream in_;
  int line_ = 0;
};

struct Place {
  std::string file;  ///< Below the directory.
  std::uint64_t offset = 0;
};

/// What the line in front of a box's arrays says.
struct ArrayHeader {
  ScalarType type = ScalarType::float64;
  bool big_endian = false;
  Box box{};  ///< With its ghost cells.
  std::uint64_t offset = 0;
};

class AmrexFile final : public PlotFile {
 public:
  explicit AmrexFile(std::string directory) : directory_(std::move(directory)) {
    TextFile header(directory_, "Header");
    read_grids(header);
    for (PlotLevel& level : contents_.levels) {
      const auto boxes = static_cast<std::int64_t>(header.numbers<double>(3, "a level, its boxes and its time")[1]);
      // The level's step, and the boxes in physical coordinates.
      for (std::int64_t i = 0; i <= boxes * static_cast<std::int64_t>(dimensions_); ++i) header.line();
      read_boxes(header.line(), level);
    }
    if (places_.front().empty()) throw Error(ErrorCode::damaged, "level 0 has no box");
    contents_.type = array_header(*open(places_.front().front()), places_.front().front()).type;
  }

  const PlotContents& contents() const override { return contents_; }

  PlotPatch read(int level, std::size_t box, const std::vector<int>& variables) override {
    const Place& place = places_[level][box];
    const Box& cells = contents_.levels[level].boxes[box];
    const auto file = open(place);
    const ArrayHeader header = array_header(*file, place);
    if (header.type != contents_.type || !header.box.contains(cells)) refuse(place, "is not the one listed for it");
    const std::uint64_t arrays = (file->size() - header.offset) / size_of(header.type) / header.box.volume();
    if (arrays < contents_.variables.size()) refuse(place, "is cut short");

    PlotPatch patch;
    for (int axis = 0; axis < 3; ++axis) {
      patch.layout.ghosts_below[axis] = cells.lo[axis] - header.box.lo[axis];
      patch.layout.ghosts_above[axis] = header.box.hi[axis] - cells.hi[axis];
    }
    for (const int variable : variables) {
      Bytes& array = patch.arrays.emplace_back(header.box.volume() * size_of(header.type));
      read_exactly(*file, place.file, header.offset + variable * array.size(), array);
      if (header.big_endian) reverse_byte_order(header.type, array);
    }
    return patch;
  }

 private:
  void read_grids(TextFile& header) {
    header.line();  // The writer's name and version.
    for (std::size_t i = header.count("the number of variables"); i > 0; --i)
      contents_.variables.push_back(header.line());
    dimensions_ = header.count("the number of dimensions");
    if (dimensions_ < 1 || dimensions_ > 3) header.refuse("1 to 3 dimensions");
    contents_.time = header.numbers<double>(1, "the time").front();
    const std::size_t levels = header.count("the finest level") + 1;
    std::copy_n(header.numbers<double>(dimensions_, "the lower corner").begin(), dimensions_, contents_.origin.begin());
    header.line();  // The upper corner.
    header.line();  // The ratios.
    const Integers domains = header.numbers(3 * dimensions_ * levels, "a domain for each level");
    contents_.iteration = header.numbers(1, "a step for each level").front();
    for (std::size_t i = 0; i < levels; ++i) {
      PlotLevel& level = contents_.levels.emplace_back(PlotLevel{box_at(domains, 3 * dimensions_ * i, dimensions_)});
      std::copy_n(header.numbers<double>(dimensions_, "a cell's size").begin(), dimensions_, level.spacing.begin());
    }
    header.line();  // The coordinate system.
    header.line();  // The width of the boundary.
  }

  void read_boxes(const std::string& prefix, PlotLevel& level) {
    TextFile list(directory_, prefix + "_H");
    if (list.count("a version") != 1) {
      throw Error(ErrorCode::unsupported, "its boxes have no headers; write it with vismf.headerversion=1");
    }
    list.line();  // How the files were written.
    if (list.count("the number of variables") != contents_.variables.size()) list.refuse("the Header's variables");
    list.line();  // The ghost cells.
    for (std::size_t i = list.count("the number of boxes"); i > 0; --i) {
      level.boxes.push_back(box_at(list.numbers(3 * dimensions_, "a box"), 0, dimensions_));
    }
    list.line();
    if (list.count("the number of boxes") != level.boxes.size()) list.refuse("the same number of boxes");
    const std::filesystem::path folder = std::filesystem::path(prefix).parent_path();
    std::vector<Place>& places = places_.emplace_back();
    while (places.size() < level.boxes.size()) {
      constexpr std::string_view tag = "FabOnDisk: ";
      const std::string text = list.line();
      const std::size_t gap = text.rfind(' ');
      const auto offset = numbers_in<std::uint64_t>(text.substr(gap + 1));
      if (!text.starts_with(tag) || gap <= tag.size() || offset.size() != 1) list.refuse("FabOnDisk: FILE OFFSET");
      places.push_back({folder / text.substr(tag.size(), gap - tag.size()), offset.front()});
    }
  }

  std::unique_ptr<File> open(const Place& place) const {
    return posix_storage()->open(directory_ + "/" + place.file, FileMode::read);
  }

  [[noreturn]] static void refuse(const Place& place, const std::string& fault) {
    throw Error(ErrorCode::damaged,
                "the box at byte " + std::to_string(place.offset) + " of " + place.file + " " + fault);
  }

  /// After "FAB": 8 and eight numbers for the format of a real; its size, and the order of its bytes; the box; and
  /// the number of variables.
  ArrayHeader array_header(File& file, const Place& place) const {
    constexpr std::size_t longest_line = 512;
    constexpr std::size_t size_at = 9;
    if (place.offset >= file.size()) refuse(place, "is cut short");
    std::string text(std::min<std::uint64_t>(longest_line, file.size() - place.offset), '\0');
    read_exactly(file, place.file, place.offset, std::as_writable_bytes(std::span(text)));
    const std::size_t end = text.find('\n');
    const Integers n = text.starts_with("FAB ") && end != std::string::npos
                           ? numbers_in<std::int64_t>(std::string_view(text).substr(4, end - 4))
                           : Integers{};
    const std::size_t size = n.size() > size_at ? n[size_at] : 0;
    if ((size != 4 && size != 8) || n.size() != size_at + 1 + size + 3 * dimensions_ + 1)
      refuse(place, "has no header");
    const auto order = std::span(n).subspan(size_at + 1, size);
    const bool big_endian = std::ranges::is_sorted(order);
    if (!big_endian && !std::ranges::is_sorted(order, std::greater{})) refuse(place, "has an unknown byte order");
    return {size == 4 ? ScalarType::float32 : ScalarType::float64, big_endian,
            box_at(n, size_at + 1 + size, dimensions_), place.offset + end + 1};
  }

  std::string directory_;
  PlotContents contents_;
  std::size_t dimensions_ = 0;
  std::vector<std::vector<Place>> places_;  ///< For each box of each level.
};

}  // namespace

std::unique_ptr<PlotFile> open_amrex(const std::string& directory) { return std::make_unique<AmrexFile>(directory); }

}  // namespace idx::cli
