#pragma once

// What the caller asks to have stored: the resolutions of a step.

#include <vector>

#include "format/header.hpp"
#include "idx/writer.hpp"
#include "write/plan/job.hpp"
#include "write/plan/patches.hpp"

namespace idx {

/// Throws, naming the fault, unless the resolutions of the step and of its fields can be met.
void check_resolutions(const Header& header, const Options& options, const StepSetup& setup);

/// The same bytes for steps that ask for the same.
Bytes describe_resolutions(const Options& options, const StepSetup& setup);

/// Sorts the step's `fields` by their resolutions. Empty if every sample of the grid is put and stored. Throws if a
/// rule looks at a field that is not among them.
std::vector<Demand> demands_of(const Header& header, const Options& options, const StepSetup& setup,
                               const std::vector<int>& fields);

/// Throws unless this rank's patches of a partial step start at stored samples. Readers would otherwise fill their
/// first samples from a gap.
void check_partial_patches(const std::vector<Patch>& own, const Header& header, const Job& job);

/// The finest level that is left. Level 0 always is.
int level_after_dropping(const Template& bits, int drop_levels);

}  // namespace idx
