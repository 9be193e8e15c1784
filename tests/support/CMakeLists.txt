add_library(idx_test_support STATIC datasets.cpp faulty_storage.cpp memory_storage.cpp)
target_include_directories(idx_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(idx_test_support PUBLIC idx::idx Qt6::Test)
