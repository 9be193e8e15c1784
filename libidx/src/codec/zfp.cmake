target_sources(idx PRIVATE
  src/codec/values.cpp
  src/format/chunks.cpp
  src/read/chunk_reader.cpp
  src/write/block_encoder.cpp
  src/write/chunk_encoder.cpp
  src/write/chunk_plan.cpp
  src/write/chunk_supply.cpp
  src/write/codec_choice.cpp)
