#include "write/encode/codec_choice.hpp"

#include <algorithm>
#include <bit>

#include "codec/zfp.hpp"
#include "config/spelling.hpp"
#include "core/checks.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

bool is_lossy(Codec codec) { return codec == Codec::zfp_tolerance || codec == Codec::zfp_rate; }

using spelling::codec_text;

}  // namespace

FieldCodec codec_of(const Options& options, const std::string& field) {
  const auto own = options.field_codecs.find(field);
  return own != options.field_codecs.end() ? own->second : FieldCodec{options.codec, options.tolerance};
}

void check_rate(const Header& header, const Options& options) {
  if (header.rate == (options.codec == Codec::zfp_rate ? options.rate : 0)) return;
  if (header.rate == 0) {
    refuse("the dataset was created without zfp:rate, which cannot be added; use zfp:tolerance, or another dataset");
  }
  refuse("the dataset was created with codec=" + codec_text({Codec::zfp_rate}, header.rate) +
         ", which cannot change; set that codec, or write to another dataset");
}

void check_codec(const StoredField& stored, const Options& options) {
  const FieldCodec codec = codec_of(options, stored.field.name);
  const std::string field = "field " + in_quotes(stored.field.name);
  if (is_lossy(codec.codec) && !is_floating(stored.field.type)) {
    refuse(field + " is " + std::string(to_string(stored.field.type)) +
           ", and the lossy codec zfp is only for float32 and float64; " +
           (codec.codec == Codec::zfp_rate
                ? "write integer fields to another dataset, with a lossless codec"
                : "give it a lossless one, as with " + in_quotes("codec." + stored.field.name + "=zip")));
  }
  if (codec.codec == Codec::zfp_tolerance && stored.tolerance > 0 && stored.tolerance != codec.tolerance) {
    refuse(field + " is stored with " + codec_text({Codec::zfp_tolerance, stored.tolerance}, 0) +
           ", which cannot change; use that tolerance, a lossless codec, or another field");
  }
}

StoredField new_stored_field(const Field& field, const Options& options) {
  const FieldCodec codec = codec_of(options, field.name);
  StoredField stored{.field = field,
                     .compression = codec.codec == Codec::lz4 || codec.codec == Codec::zip ? codec_text(codec, 0) : "",
                     .hz_layout = options.layout == BlockLayout::hz || codec.codec == Codec::zfp_rate};
  check_codec(stored, options);
  return stored;
}

void fix_codecs(Header& header, const Options& options, const Job& job) {
  // A chunk holds six levels at once, so the finest ones cannot be left out.
  if (options.codec == Codec::zfp_rate && job.sparse()) {
    refuse(
        "zfp:rate stores every sample, so it does not go with drop_levels, a quota, AMR or partial steps; use "
        "zfp:tolerance");
  }
  // A misspelt name would leave its field with a codec that may be lossy.
  for (const auto& [name, codec] : options.field_codecs) {
    if (header.field_index(name) >= 0) continue;
    refuse("a codec is set for field " + in_quotes(name) + ", which is not declared; check the name, or declare it");
  }
  for (const int field : job.fields) {
    StoredField& stored = header.fields[field];
    check_codec(stored, options);
    const FieldCodec codec = codec_of(options, stored.field.name);
    if (codec.codec != Codec::zfp_tolerance) continue;
    stored.tolerance = codec.tolerance;
    stored.compression = zfp_compression(codec.tolerance);
  }
}

std::map<std::string, double> record_errors(const Header& header, const Options& options,
                                            const std::vector<int>& fields, const std::vector<double>& own,
                                            Communicator& communicator, StepRecord& record) {
  record.rate = header.rate;
  const auto codec_at = [&](int field) { return codec_of(options, header.fields[field].field.name).codec; };
  if (std::ranges::none_of(fields, is_lossy, codec_at)) return {};
  // Doubles that are not negative are ordered like their bits.
  std::vector<std::int64_t> bits(own.size());
  std::ranges::transform(own, bits.begin(), [](double error) { return std::bit_cast<std::int64_t>(error); });
  communicator.reduce(bits, Reduction::maximum);
  for (FieldRecord& field : record.fields) {
    field.error = std::bit_cast<double>(bits[field.index]);
    if (codec_at(field.index) == Codec::zfp_tolerance) field.tolerance = header.fields[field.index].tolerance;
  }
  std::map<std::string, double> errors;
  for (const int field : fields) {
    if (is_lossy(codec_at(field))) errors[header.fields[field].field.name] = std::bit_cast<double>(bits[field]);
  }
  return errors;
}

}  // namespace idx
