#pragma once

// The choices that are made once, when a dataset or a field is created.

#include <string>

#include "format/header.hpp"
#include "idx/writer.hpp"
#include "write/patches.hpp"

namespace idx {

/// A template whose first digits follow the order of the ranks, so that each level visits the ranks in rising
/// order, as far as that leaves overviews cheap. The other digits are interleaved.
Template choose_template(const Index3& size, const std::vector<Patch>& patches);

/// Fills in the template, the block and file sizes and the file names, from the options or else from the first
/// step's patches. The header has its box and fields.
void choose_layout(Header& header, const Options& options, const Patches& patches, int ranks,
                   const std::string& folder_name);

/// Throws if the options ask for a layout other than the one that the header has.
void check_layout_options(const Header& header, const Options& options);

/// Adds a field to the list, or checks it against the one of that name.
void declare_field(std::vector<StoredField>& fields, const Field& field, const Options& options);

/// Names the fields that have room in the block tables, for other readers.
void assign_aliases(Header& header);

}  // namespace idx
