#pragma once

// The checks of what a writer is given.

#include <string>
#include <vector>

#include "format/header.hpp"
#include "idx/writer.hpp"

namespace idx {

/// Collective. Throws unless all ranks give the same setup, save for its options, and that is valid.
void check_setup(const std::string& path, const WriterSetup& setup, const Options& options, Communicator& communicator);

/// Collective. Throws unless all ranks give the same.
void check_same_field(const Field& field, Communicator& communicator);
void check_same_step(std::int64_t number, const StepSetup& setup, const Options& options, Communicator& communicator);

/// Local.
void check_step_setup(std::int64_t number, const StepSetup& setup, const Header& header, const Options& options);
/// Local. Throws if a step with this setup could not be written to this dataset with `options`.
void check_options_fit(const Header& header, const Options& options, const StepSetup& step);
/// Local. Throws if the options need threads that MPI does not allow.
void check_thread_level(const Options& options, ThreadLevel level);

}  // namespace idx
