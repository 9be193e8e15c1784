#pragma once

#include <memory>
#include <string>

#include "convert/grid_file.hpp"
#include "convert/job.hpp"

namespace idx::cli {

/// The job's part of an IDX dataset, in the job's steps. Those of its fields that are expressions are variables too.
std::unique_ptr<GridFile> open_dataset_file(const std::string& path, const Job& job);

}  // namespace idx::cli
