#pragma once

// The names that the manual's fragments of C++ take from the program around them.

#include <mpi.h>

#include <cmath>
#include <idx/client.hpp>
#include <idx/mpi.hpp>
#include <idx/writer.hpp>
#include <memory>
#include <vector>

struct Patch {
  int level;
  idx::Box box;
  std::vector<float> values;
};

extern int argc, provided, number, steps;
extern char** argv;
extern double t;
extern idx::Index3 size;
extern idx::Box my_box;
extern std::vector<double> pressure;
extern std::vector<float> velocity, u;
extern std::vector<Patch> my_patches;
extern std::vector<idx::Field> fields;
extern std::shared_ptr<idx::Communicator> ranks;
extern idx::Options options;
extern idx::Writer writer;
extern idx::Step step;

void advance(std::vector<float>& values);
