# The compiler of ./run fuzz, with libFuzzer and the sanitizers. The libraries come from environment.yml.
name: libidx-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
