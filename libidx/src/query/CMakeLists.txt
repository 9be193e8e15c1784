target_link_libraries(idx PRIVATE PkgConfig::muparser)
target_sources(idx PRIVATE
  expression.cpp
  formula.cpp
  histogram.cpp
  line.cpp
  probe.cpp
  watch.cpp)
