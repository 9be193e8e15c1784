#pragma once

// Which blocks a step stores. One rank decides that for a partition: its patches say how finely each place can be
// stored, the resolutions and the survey say how finely it is wanted, and the coarser of the two holds.

#include <map>
#include <vector>

#include "idx/communicator.hpp"
#include "write/select/survey.hpp"

namespace idx {

/// What the ranks of one partition have to say about it.
struct Gathered {
  std::vector<Patch> patches;
  Survey survey;
};

/// Fields of which the same samples are wanted, in rising order.
struct FieldGroup {
  std::vector<int> fields;
  std::vector<Coverage> wanted;  ///< Empty where a partial step has nothing of them.
};

/// For one partition. An empty one stands for all samples of all fields.
using Selection = std::vector<FieldGroup>;

/// Collective, for a sparse job. Selects for the partitions that this rank has gathered, and fills in the job's
/// amounts.
std::map<std::int64_t, Selection> select_blocks(const std::map<std::int64_t, Gathered>& partitions,
                                                const Header& header, const Partitioning& partitioning, Job& job,
                                                Communicator& communicator);

/// Collective. Joins the partitions' selections on rank 0: by field, what the record is to say.
std::map<int, std::vector<Coverage>> gather_selections(const std::map<std::int64_t, Selection>& selections,
                                                       Communicator& communicator);

}  // namespace idx
