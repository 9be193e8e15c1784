target_sources(idx PRIVATE
  src/format/coverage.cpp
  src/format/stored_blocks.cpp
  src/write/demands.cpp
  src/write/quota.cpp
  src/write/refinement.cpp
  src/write/selection.cpp
  src/write/survey.cpp)
