#include <cerrno>
#include <optional>
#include <utility>

#include "export/sample_file.hpp"
#include "export/schema.hpp"
#include "formats/netcdf.hpp"

namespace idx::command {
namespace {

class NetcdfFile final : public SampleFile {
 public:
  explicit NetcdfFile(const PendingFile& file) : failure_("cannot write " + file.path()) {
    check(nc_create(file.temporary_path().c_str(), NC_NETCDF4, &file_.emplace()));
  }
  ~NetcdfFile() override {
    if (file_) nc_close(*file_);
  }
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;

  void lay_out(const Schema& schema) {
    // Filling would write everything twice, and make readers take one value of each type for a missing one.
    int previous = 0;
    check(nc_set_fill(*file_, NC_NOFILL, &previous));
    set_attributes(NC_GLOBAL, schema.attributes);
    for (const NamedArray& array : schema.coordinates) {
      check(nc_put_var_double(*file_, define(array), array.values.data()));
    }
    array_ = schema.samples;
    samples_ = define(array_);
  }

  void write(const Box& piece, std::span<const std::byte> samples) override {
    const Slab slab = slab_of(array_, piece);
    check(nc_put_vara(*file_, samples_, slab.start.data(), slab.count.data(), samples.data()));
  }

  std::vector<std::string> finish() override {
    check(nc_close(*std::exchange(file_, std::nullopt)));
    return {};
  }

 private:
  /// NetCDF reports a full disk as "HDF error", or as "Permission denied".
  void check(int status) const {
    const bool full = status != NC_NOERR && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    netcdf::check(full ? errno : status, failure_);
  }

  void set_attributes(int owner, const Attributes& attributes) const {
    for (const auto& [name, value] : attributes) {
      const auto store = [&, key = name.c_str()](nc_type type, std::size_t count, const void* data) {
        check(nc_put_att(*file_, owner, key, type, count, data));
      };
      if (const auto* number = std::get_if<std::int64_t>(&value)) store(NC_INT64, 1, number);
      if (const auto* list = std::get_if<std::vector<double>>(&value)) store(NC_DOUBLE, list->size(), list->data());
      if (const auto* text = std::get_if<std::string>(&value)) store(NC_CHAR, text->size(), text->data());
    }
  }

  int define(const NamedArray& array) const {
    std::vector<int> dimensions;
    for (const auto& [name, length] : array.dimensions) {
      int& id = dimensions.emplace_back();
      if (nc_inq_dimid(*file_, name.c_str(), &id) != NC_NOERR) check(nc_def_dim(*file_, name.c_str(), length, &id));
    }
    int variable = 0;
    check(nc_def_var(*file_, array.name.c_str(), netcdf::type_of(array.type), static_cast<int>(dimensions.size()),
                     dimensions.data(), &variable));
    set_attributes(variable, array.attributes);
    return variable;
  }

  std::string failure_;
  std::optional<int> file_;
  NamedArray array_;
  int samples_ = 0;
};

}  // namespace

std::unique_ptr<SampleFile> create_netcdf(const Extract& extract, PendingFile& file) {
  auto created = std::make_unique<NetcdfFile>(file);
  created->lay_out(schema_of(extract, TimeAs::dimension));
  return created;
}

}  // namespace idx::command
