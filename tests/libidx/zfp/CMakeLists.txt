find_package(zfp 1.0 REQUIRED)
idx_add_test(zfp RANKS 4 LIBRARIES idx::mpi zfp::zfp)
