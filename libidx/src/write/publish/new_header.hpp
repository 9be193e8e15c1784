#pragma once

// The choices that are made once, when a dataset or a field is created.

#include <functional>
#include <string>

#include "format/header.hpp"
#include "idx/writer.hpp"
#include "write/plan/job.hpp"
#include "write/plan/patches.hpp"

namespace idx {

/// The least value over all ranks. Collective, so that no rank needs the others' patches.
using Minimum = std::function<std::int64_t(std::int64_t)>;

/// The axes of the cuts that part the ranks in their order: all ranks below a cut come before all above. With
/// those digits in front, each level visits the ranks in rising order. `patches` are this rank's, of one field.
std::string digits_following_ranks(const Index3& size, std::vector<Patch> patches, const Minimum& minimum);

/// The template that starts with as much of `prefix` as leaves overviews cheap. Its other digits are interleaved.
Template choose_template(const Index3& size, std::string prefix);

/// Fills in the template, the block and file sizes and the file names, from the options or else from the first
/// step. The header has its box, fields and refinement ratios. For AMR, `rank_digits` are those of level 0.
void choose_layout(Header& header, const Options& options, const Job& job, const std::string& rank_digits,
                   const std::string& folder_name);

/// Throws if the options ask for a layout other than the one that the header has.
void check_layout_options(const Header& header, const Options& options);

/// Adds a field to the list, or checks it against the one of that name.
void declare_field(std::vector<StoredField>& fields, const Field& field, const Options& options);

/// Names the fields that have room in the block tables, for other readers.
void assign_aliases(Header& header);

}  // namespace idx
