target_sources(idx PRIVATE option_table.cpp options.cpp spelling.cpp)
