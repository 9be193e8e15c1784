// A simulation that writes checkpoints, and goes on from the last one on any number of ranks:
//
//   mpiexec -n 4 idx-example-checkpoint run.idx    writes the steps 10 and 20
//   mpiexec -n 3 idx-example-checkpoint run.idx    reads step 20, and writes 30 and 40

#include <idx/idx_mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t size[3] = {48, 36, 20};
static const int64_t ghosts[6] = {2, 2, 2, 2, 2, 2};
static const double dt = 0.125;

typedef struct {
  int64_t box[6];
  int64_t cells, padded_cells;
  double* pressure;  // [z][y][x], with ghost cells
  float* velocity;   // [component][z][y][x]
  int64_t step;
} Subdomain;

// All ranks have the same status after a collective call, so they can all end in order.
static void check(idx_status status) {
  if (status == IDX_OK) return;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) fprintf(stderr, "idx-example-checkpoint: %s\n", idx_error_message());
  MPI_Finalize();
  exit(1);
}

static Subdomain make_subdomain(void) {
  int rank = 0;
  int ranks = 0;
  int parts[3] = {0, 0, 0};
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 3, parts);
  Subdomain my = {.cells = 1, .padded_cells = 1};
  for (int axis = 0; axis < 3; rank /= parts[axis++]) {
    my.box[axis] = size[axis] * (rank % parts[axis]) / parts[axis];
    my.box[axis + 3] = size[axis] * (rank % parts[axis] + 1) / parts[axis];
    my.cells *= my.box[axis + 3] - my.box[axis];
    my.padded_cells *= ghosts[axis] + my.box[axis + 3] - my.box[axis] + ghosts[axis + 3];
  }
  my.pressure = calloc(my.padded_cells, sizeof(double));
  my.velocity = calloc(3 * my.cells, sizeof(float));
  if (my.pressure == NULL || my.velocity == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  return my;
}

static void set_initial_values(Subdomain* my) {
  const int64_t* box = my->box;
  double* pressure = my->pressure;
  float* velocity = my->velocity;
  for (int64_t z = box[2] - ghosts[2]; z < box[5] + ghosts[5]; ++z) {
    for (int64_t y = box[1] - ghosts[1]; y < box[4] + ghosts[4]; ++y) {
      for (int64_t x = box[0] - ghosts[0]; x < box[3] + ghosts[3]; ++x) *pressure++ = (double)(x + 100 * y + 10000 * z);
    }
  }
  for (int64_t z = box[2]; z < box[5]; ++z) {
    for (int64_t y = box[1]; y < box[4]; ++y) {
      for (int64_t x = box[0]; x < box[3]; ++x, ++velocity) {
        velocity[0] = (float)-y;
        velocity[my->cells] = (float)x;
        velocity[2 * my->cells] = (float)z;
      }
    }
  }
}

// The physics: the pressure rises, and all falls.
static void advance(Subdomain* my) {
  for (int64_t i = 0; i < my->padded_cells; ++i) my->pressure[i] += dt;
  for (int64_t i = 0; i < my->cells; ++i) my->velocity[2 * my->cells + i] -= (float)(10 * dt);
  ++my->step;
}

// Loads the last step, and returns 0 if there is none.
static int restart(const char* path, Subdomain* my) {
  idx_reader* reader = NULL;
  const idx_status status = idx_reader_open_mpi(path, MPI_COMM_WORLD, &reader);
  if (status == IDX_ERROR_NOT_FOUND) return 0;
  check(status);
  int64_t steps = 0;
  check(idx_reader_step_count(reader, &steps));
  if (steps > 0) {
    check(idx_reader_step(reader, steps - 1, &my->step, NULL));
    idx_reader_get(reader, "pressure", my->box, NULL, IDX_FLOAT64, my->pressure, my->padded_cells, ghosts, 0);
    idx_reader_get(reader, "velocity", my->box, NULL, IDX_FLOAT32, my->velocity, 3 * my->cells, NULL,
                   IDX_SEPARATE_COMPONENTS);
    check(idx_reader_perform(reader, my->step, NULL));
  }
  check(idx_reader_close(reader));
  return steps > 0;
}

static idx_writer* open_writer(const char* path) {
  idx_writer* writer = idx_writer_create(path, size, IDX_EXISTING_APPEND);
  idx_writer_add_field(writer, "pressure", IDX_FLOAT64, 1, "Pa");
  idx_writer_add_field(writer, "velocity", IDX_FLOAT32, 3, "m/s");
  idx_writer_set_geometry(writer, NULL, (double[]){0.5, 0.5, 2}, IDX_CENTRING_CELL);
  idx_writer_set_option(writer, "codec", "lz4");
  check(idx_writer_open_mpi(writer, MPI_COMM_WORLD));
  return writer;
}

static void write_step(idx_writer* writer, const Subdomain* my) {
  idx_writer_begin_step(writer, my->step, 0);
  idx_writer_set_time(writer, (double)my->step * dt);
  idx_writer_put(writer, "pressure", my->box, IDX_FLOAT64, my->pressure, my->padded_cells, ghosts, 0);
  idx_writer_put(writer, "velocity", my->box, IDX_FLOAT32, my->velocity, 3 * my->cells, NULL, IDX_SEPARATE_COMPONENTS);
  check(idx_writer_commit(writer, NULL));
}

int main(int argc, char** argv) {
  // The option async, which a configuration file can switch on, needs more than MPI_Init gives.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const char* path = argc > 1 ? argv[1] : "run.idx";

  Subdomain my = make_subdomain();
  if (!restart(path, &my)) set_initial_values(&my);
  idx_writer* writer = open_writer(path);
  for (int i = 0; i < 20; ++i) {
    advance(&my);
    if (my.step % 10 == 0) write_step(writer, &my);
  }
  check(idx_writer_close(writer, NULL));

  free(my.pressure);
  free(my.velocity);
  MPI_Finalize();
  return 0;
}
