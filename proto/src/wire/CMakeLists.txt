# What the client and the server share.
add_library(idx_wire STATIC
  address.cpp
  chunk_framing.cpp
  common_messages.cpp
  connection_file.cpp
  dataset_messages.cpp
  parts.cpp
  probe_messages.cpp
  query_messages.cpp
  rpc.cpp
  samples.cpp
  text.cpp
  view_messages.cpp
  zfp_samples.cpp
  zstd_frames.cpp)
target_include_directories(idx_wire PUBLIC ..)
target_link_libraries(idx_wire PUBLIC idx::idx idx_v1 PRIVATE nlohmann_json::nlohmann_json PkgConfig::zstd zfp::zfp)
