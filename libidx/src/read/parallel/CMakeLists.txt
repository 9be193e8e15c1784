target_sources(idx PRIVATE assignment.cpp destination.cpp exchange.cpp parallel_read.cpp plan.cpp report.cpp tiling.cpp)
