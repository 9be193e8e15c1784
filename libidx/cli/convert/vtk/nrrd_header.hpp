#pragma once

// What VTK's reader leaves out of a NRRD header or guesses: what each axis is for, where it points, and what to skip.

#include <map>
#include <string>
#include <vector>

#include "convert/vtk/volume.hpp"

namespace idx::cli {

class NrrdHeader {
 public:
  explicit NrrdHeader(const std::string& path);

  /// Names are in lower case, without spaces. Empty for a field that is absent.
  std::string text(const std::string& name) const;
  /// For a field whose value may be in any case.
  std::string word(const std::string& name) const;
  /// 0 for a field that is absent.
  std::int64_t integer(const std::string& name) const;

  /// The lines after "data file: LIST".
  const std::string& file_list() const { return file_list_; }
  /// Where attached samples begin.
  std::uint64_t size() const { return size_; }

  /// Without the type.
  Volume volume() const;

 private:
  /// Of a field that has an item for each of `count` axes. Empty items if it is absent.
  std::vector<std::string> items(const std::string& name, std::size_t count) const;
  void place_by_spacings(Volume& volume) const;

  std::map<std::string, std::string> fields_;
  std::string file_list_;
  std::uint64_t size_ = 0;
};

}  // namespace idx::cli
