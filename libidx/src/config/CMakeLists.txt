target_sources(idx PRIVATE options.cpp)
