// The input is a NRRD header. Its samples, and all of a MetaImage header, are VTK's to read.

#include <algorithm>

#include "convert/vtk/nrrd_header.hpp"
#include "fuzz/target.hpp"

namespace idx::fuzz {
namespace {

/// The converter first checks that the files hold so many.
constexpr std::uint64_t most_bytes = 1 << 14;

void read_last_moment(const cli::Volume& volume) {
  constexpr std::byte mark{1};
  const auto file = cli::open_volume(volume, [&](std::span<std::byte> all) { std::ranges::fill(all, mark); });
  const cli::Variable& variable = file->variables().front();
  const std::size_t moments = std::max<std::size_t>(1, variable.moments.size());
  const Box box{{}, variable.size};
  std::vector<std::byte> values(box.volume() * variable.field.sample_bytes());
  require(values.size() * moments == volume.bytes(), "every value has one place");
  file->read(0, moments - 1, box, values);
  require(std::ranges::count(values, mark) == std::ssize(values), "a read fills its box");
  variable.geometry->check(variable.size);
}

bool run(std::string_view input) {
  return accepts([&] {
    const cli::NrrdHeader header(scratch_file("input.nrrd", input));
    require(header.size() <= input.size(), "the samples begin within the file");
    header.integer("lineskip");
    header.integer("byteskip");
    const cli::Volume volume = header.volume();
    if (volume.bytes() <= most_bytes) read_last_moment(volume);
  });
}

std::vector<std::string> seeds() {
  const std::string start = "NRRD0004\n# A comment.\ntype: float\nencoding: raw\nkey:=value\n";
  return {start + "dimension: 2\nsizes: 3 2\nspacings: 0.5 nan\nbyte skip: -1\nsample units: \"K\"\n\n",
          start +
              "dimension: 4\nsizes: 3 2 2 2\nkinds: vector domain space domain\nspace origin: (1, 2, 3)\n"
              "space directions: none (0,1,0) (-1, 0, 0) (0,0,2.5)\n\n",
          start +
              "dimension: 4\nsizes: 2 2 2 3\nkinds: ??? none domain time\ncenterings: node cell cell node\n"
              "axis mins: 0 1 2 3\naxis maxs: 1 2 4 9\nline skip: 2\ndata file: LIST\na.raw\nb.raw\n"};
}

}  // namespace

Target nrrd_target() { return {run, seeds}; }

}  // namespace idx::fuzz
