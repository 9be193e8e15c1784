#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "convert/arrays/container.hpp"
#include "convert/arrays/hdf5_object.hpp"

namespace idx::cli {
namespace {

using hdf5::checked;
using hdf5::Id;

constexpr const char* unreadable = "its list of contents cannot be read";
/// External links may lead in a circle.
constexpr int most_nested_files = 4;

struct Link {
  std::string name;
  H5L_type_t kind = H5L_TYPE_HARD;
};

/// Of all groups below, too.
std::vector<Link> links_below(const Hdf5Object& group) {
  std::vector<Link> links;
  const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* info, void* list) -> herr_t {
    static_cast<std::vector<Link>*>(list)->push_back({name, info->type});
    return 0;
  };
  checked(H5Lvisit(group.id(), H5_INDEX_NAME, H5_ITER_INC, keep, &links), unreadable);
  return links;
}

/// The path of a dimension's first scale, or nothing.
std::string scale_of(const Hdf5Object& data, unsigned dimension) {
  std::string path;
  const auto keep = [](hid_t /*data*/, unsigned /*dimension*/, hid_t scale, void* text) -> herr_t {
    auto& name = *static_cast<std::string*>(text);
    name.resize(std::max<ssize_t>(0, H5Iget_name(scale, nullptr, 0)));
    H5Iget_name(scale, name.data(), name.size() + 1);
    return 1;
  };
  if (data.has_attribute("DIMENSION_LIST")) H5DSiterate_scales(data.id(), dimension, nullptr, keep, &path);
  return path;
}

void describe_filters(const Id& creation, Array& array) {
  for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
    std::array<char, 32> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    array.obstacle = "needs HDF5's filter " + std::to_string(filter) + " (" + name.data() +
                     "); set HDF5_PLUGIN_PATH to the folder of its plugin";
  }
}

/// Returns whether all of the data set was written.
bool describe_chunks(const Hdf5Object& data, const Id& space, const Id& creation, Array& array) {
  const H5D_layout_t layout = H5Pget_layout(*creation);
  if (layout == H5D_VIRTUAL) {
    array.warnings.emplace_back("is a virtual data set: HDF5 gives its fill value where a source file is missing");
  }
  if (layout != H5D_CHUNKED) return layout != H5D_CONTIGUOUS || H5Dget_storage_size(data.id()) > 0;
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  checked(H5Pget_chunk(*creation, chunk.size(), chunk.data()), unreadable);
  double all_chunks = 1;
  for (std::size_t i = 0; i < array.dimensions.size(); ++i) {
    Dimension& dimension = array.dimensions[i];
    dimension.chunk = std::max<std::int64_t>(1, static_cast<std::int64_t>(chunk.at(i)));
    all_chunks *= std::ceil(static_cast<double>(dimension.length) / static_cast<double>(dimension.chunk));
  }
  hsize_t stored_chunks = 0;
  checked(H5Dget_num_chunks(data.id(), *space, &stored_chunks), unreadable);
  return static_cast<double>(stored_chunks) >= all_chunks;
}

/// All but the type.
Array outline_of(const Hdf5Object& data, const Id& type) {
  Array array{.path = data.path(), .attributes = data.attributes()};
  const Id space(H5Dget_space(data.id()), unreadable);
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const int rank = checked(H5Sget_simple_extent_dims(*space, lengths.data(), nullptr), unreadable);
  const std::vector<std::string>& labels = array.attributes["DIMENSION_LABELS"].texts;
  for (int i = 0; i < rank; ++i) {
    array.dimensions.push_back({i < std::ssize(labels) ? labels[i] : "", static_cast<std::int64_t>(lengths.at(i))});
  }
  const Id creation(H5Dget_create_plist(data.id()), unreadable);
  describe_filters(creation, array);
  double fill = 0;
  if (scalar_type_for(*type) && H5Pget_fill_value(*creation, H5T_NATIVE_DOUBLE, &fill) >= 0 && fill != 0) {
    array.unwritten = fill;
  }
  if (!describe_chunks(data, space, creation, array) && !array.unwritten) {
    array.warnings.emplace_back("has parts that were never written, and are zeros; --fill 0 makes all zeros NaN");
  }
  return array;
}

class Hdf5Container final : public Container {
 public:
  explicit Hdf5Container(const std::string& path) : file_(path) {
    add_group(file_, 0);
    for (std::size_t i = 0; i < arrays_.size(); ++i) attach_scales(arrays_[i], items_[i].scales);
  }

  void read(std::size_t array, const Slab& slab, std::span<std::byte> bytes) override {
    // An open data set has a cache of chunks, so only one stays open.
    const Item& item = items_[array];
    if (!open_ || open_->path() != item.path) open_ = file_[item.path.substr(1)];
    open_->read(slab, *item.type, bytes);
  }

 private:
  struct Item {
    std::string path;  ///< Of the data set.
    Id type;           ///< In memory.
    std::vector<std::string> scales{};
  };

  void add_group(const Hdf5Object& group, int depth) {
    groups_[group.path()] = group.attributes();
    for (const Link& link : links_below(group)) {
      const bool is_external = link.kind == H5L_TYPE_EXTERNAL;
      const bool is_soft = link.kind == H5L_TYPE_SOFT;
      if ((is_external || is_soft) && H5Oexists_by_name(group.id(), link.name.c_str(), H5P_DEFAULT) <= 0) {
        if (is_external) add_lost(group.path() + "/" + link.name);
        continue;
      }
      const Hdf5Object object = group[link.name];
      const H5I_type_t kind = H5Iget_type(object.id());
      if (kind == H5I_DATASET) {
        add_data_set(object, is_soft);
      } else if (kind == H5I_GROUP && is_external && depth < most_nested_files) {
        add_group(object, depth + 1);
      } else if (kind == H5I_GROUP && !is_soft) {
        groups_[object.path()] = object.attributes();
      }
    }
  }

  void add_lost(const std::string& path) {
    add({.path = path, .obstacle = "is a link into a file that cannot be opened; put that file beside this one"});
    items_.push_back({path, Id(H5Tcopy(H5T_NATIVE_FLOAT), unreadable)});
  }

  /// Each member of a compound is an array of its own.
  void add_data_set(const Hdf5Object& data, bool is_alias) {
    const Id type(H5Dget_type(data.id()), unreadable);
    if (H5Sget_simple_extent_type(*Id(H5Dget_space(data.id()), unreadable)) == H5S_NULL) return;
    Array outline = outline_of(data, type);
    outline.is_alias = is_alias;
    // NetCDF-4 keeps a dimension that has no coordinates as an empty data set.
    if (outline.attributes.text("NAME").starts_with("This is a netCDF dimension but not")) return;
    if (H5Tget_class(*type) != H5T_COMPOUND) return add_array(data, outline, type, "");
    for (int member = 0; member < H5Tget_nmembers(*type); ++member) {
      add_array(data, outline, Id(H5Tget_member_type(*type, member), unreadable), member_name(*type, member));
    }
  }

  void add_array(const Hdf5Object& data, Array array, const Id& stored, const std::string& member) {
    const std::size_t rank = array.dimensions.size();
    std::array<hsize_t, H5S_MAX_RANK> lengths{};
    const int inner = H5Tget_class(*stored) == H5T_ARRAY ? H5Tget_array_dims2(*stored, lengths.data()) : 0;
    const Id value = inner > 0 ? Id(H5Tget_super(*stored), unreadable) : stored;
    const std::optional<ScalarType> type = scalar_type_for(*value);
    if (!type && (rank < 2 || H5Tget_class(*value) == H5T_STRING)) return;
    if (!type) array.obstacle = "holds something other than integers or real numbers";
    if (H5Tget_size(*value) > sizeof(double)) array.warnings.emplace_back("was rounded to float64");
    array.type = type.value_or(array.type);

    const hid_t native = hdf5::native_type(array.type);
    Item item{array.path,
              Id(inner > 0 ? H5Tarray_create2(native, inner, lengths.data()) : H5Tcopy(native), unreadable)};
    if (inner > 0) {
      array.dimensions.push_back(
          {"component", static_cast<std::int64_t>(H5Tget_size(*item.type) / size_of(array.type))});
    }
    if (!member.empty()) {
      const Id compound(H5Tcreate(H5T_COMPOUND, H5Tget_size(*item.type)), unreadable);
      checked(H5Tinsert(*compound, member.c_str(), 0, *item.type), unreadable);
      item.type = compound;
      array.path += "." + member;
    }
    for (unsigned i = 0; i < rank; ++i) item.scales.push_back(scale_of(data, i));
    add(std::move(array));
    items_.push_back(std::move(item));
  }

  void attach_scales(Array& array, const std::vector<std::string>& scales) const {
    for (std::size_t i = 0; i < scales.size(); ++i) {
      Dimension& dimension = array.dimensions[i];
      if (dimension.name.empty()) dimension.name = scales[i].substr(scales[i].rfind('/') + 1);
      if (!scales[i].empty()) dimension.coordinates = find(scales[i], "");
    }
  }

  Hdf5Object file_;
  std::vector<Item> items_;  ///< One for each array.
  std::optional<Hdf5Object> open_;
};

}  // namespace

std::unique_ptr<Container> open_hdf5(const std::string& path) { return std::make_unique<Hdf5Container>(path); }

}  // namespace idx::cli
