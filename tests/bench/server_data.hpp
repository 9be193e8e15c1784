// A cube of float32 whose every sample follows from its position, and views of it.
#pragma once

#include <string>

#include "idx/view.hpp"
#include "support/dice.hpp"

namespace idx::bench {

/// Writes step 0 of the field "f", or replaces it.
void write_cube(const std::string& path, std::int64_t side);

/// Whether `data` holds exactly the cube's values at `samples`.
bool is_cube_data(const Lattice& samples, const std::vector<std::byte>& data);

/// The whole volume at 1920x1080.
View whole_volume(const Description& description);

/// `view` from a random direction, at the same distance.
View turned(View view, test::Dice& dice);

}  // namespace idx::bench
