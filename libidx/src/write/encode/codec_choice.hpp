#pragma once

// Which codec each field gets, what is refused, and what the lossy ones leave in the header and the record.

#include <map>
#include <string>
#include <vector>

#include "format/step_record.hpp"
#include "idx/communicator.hpp"
#include "write/plan/job.hpp"

namespace idx {

FieldCodec codec_of(const Options& options, const std::string& field);

/// These throw ErrorCode::invalid_argument: for a dataset with another rate, and for a field that cannot have its
/// codec.
void check_rate(const Header& header, const Options& options);
void check_codec(const StoredField& stored, const Options& options);

StoredField new_stored_field(const Field& field, const Options& options);

/// For the fields of a step: checks their codecs, and fixes the tolerances that are new.
void fix_codecs(Header& header, const Options& options, const Job& job);

/// Collective. `own` has this rank's largest error for each field of the header. Puts those of all ranks into the
/// record, with the tolerances and the rate, and returns them for the lossy ones among `fields`.
std::map<std::string, double> record_errors(const Header& header, const Options& options,
                                            const std::vector<int>& fields, const std::vector<double>& own,
                                            Communicator& communicator, StepRecord& record);

}  // namespace idx
