idx_add_test(sparse_properties RANKS 5 SOURCES sparse_model.cpp LIBRARIES idx::mpi idx_internals)
idx_add_test(sparse RANKS 4 SOURCES sparse_model.cpp LIBRARIES idx::mpi idx_internals)
idx_add_pytest(sparse_commands)
