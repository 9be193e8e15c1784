#pragma once

#include "idx/dataset.hpp"
#include "work/tasks.pb.h"

namespace idx::server {

/// Does any task that is about one dataset: all of the reading, decoding, planning and encoding. Throws if it fails.
void do_task(Dataset& dataset, const work::Request& request, work::Result& result);

}  // namespace idx::server
