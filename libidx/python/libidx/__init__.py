"""Read and write IDX datasets as numpy arrays."""
