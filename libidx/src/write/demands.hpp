#pragma once

// What the caller asks to have stored: the resolutions of a step, and their spellings as options.

#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "idx/writer.hpp"
#include "write/job.hpp"
#include "write/patches.hpp"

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

/// These return false for a text that is not valid. The last three add to what is there, and "none" takes all
/// regions, or all rules, away.
bool set_drop_levels(int& drop_levels, std::string_view text);
/// X0,Y0,Z0,X1,Y1,Z1[:N]
bool add_region(Resolution& resolution, std::string_view text);
/// VALUE[:N[:FIELD]]
bool add_rule_above(Resolution& resolution, std::string_view text);
bool add_rule_below(Resolution& resolution, std::string_view text);

}  // namespace idx
