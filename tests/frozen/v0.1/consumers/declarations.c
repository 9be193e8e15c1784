// A C program keeps working without being rebuilt. This compiles only while every call and constant is as it was.

#include <idx/idx_mpi.h>

typedef struct idx_writer idx_writer;
typedef struct idx_reader idx_reader;
typedef struct idx_report idx_report;
typedef int idx_status;
typedef int idx_type;
const char* idx_version(void);
const char* idx_error_message(void);
idx_writer* idx_writer_create(const char* path, const int64_t size[3], int existing);
idx_status idx_writer_add_field(idx_writer* writer, const char* name, idx_type type, int components, const char* units);
idx_status idx_writer_set_geometry(idx_writer* writer, const double origin[3], const double spacing[3], int centring);
idx_status idx_writer_set_coordinates(idx_writer* writer, int axis, const double* lines, int64_t count);
idx_status idx_writer_set_to_world(idx_writer* writer, const double matrix[12]);
idx_status idx_writer_add_refinement(idx_writer* writer, const int64_t ratio[3]);
idx_status idx_writer_set_option(idx_writer* writer, const char* key, const char* value);
idx_status idx_writer_set_config(idx_writer* writer, const char* path);
idx_status idx_writer_add_override(idx_writer* writer, const char* assignment);
typedef int (*idx_commit_callback)(const char* path, const idx_report* report, void* context);
idx_status idx_writer_on_commit(idx_writer* writer, idx_commit_callback callback, void* context);
idx_status idx_writer_open(idx_writer* writer);
idx_status idx_writer_open_mpi_fortran(idx_writer* writer, int communicator);
idx_status idx_writer_begin_step(idx_writer* writer, int64_t number, int flags);
idx_status idx_writer_set_time(idx_writer* writer, double time);
idx_status idx_writer_set_attribute(idx_writer* writer, const char* name, const char* value);
idx_status idx_writer_set_resolution(idx_writer* writer, const char* field, const char* key, const char* value);
idx_status idx_writer_put(idx_writer* writer, const char* field, const int64_t box[6], idx_type type,
                          const void* values, int64_t length, const int64_t ghosts[6], int flags);
idx_status idx_writer_put_refined(idx_writer* writer, const char* field, int refinement, const int64_t box[6],
                                  idx_type type, const void* values, int64_t length, const int64_t ghosts[6],
                                  int flags);
idx_status idx_writer_put_array(idx_writer* writer, const char* field, int refinement, const int64_t box[6],
                                idx_type type, const void* first, int dimensions, const int64_t* extents,
                                const int64_t* strides, const int64_t ghosts[6], int flags);
idx_status idx_writer_fail(idx_writer* writer, const char* message);
idx_status idx_writer_discard_step(idx_writer* writer);
idx_status idx_writer_commit(idx_writer* writer, idx_report** report);
idx_status idx_writer_wait(idx_writer* writer, idx_report** report);
idx_status idx_writer_remove_steps(idx_writer* writer, int64_t first, int64_t last, int64_t stride, int64_t* removed);
idx_status idx_writer_close(idx_writer* writer, idx_report** report);
idx_status idx_writer_step_count(const idx_writer* writer, int64_t* count);
idx_status idx_writer_step(const idx_writer* writer, int64_t index, int64_t* number, double* time);
idx_status idx_writer_option(const idx_writer* writer, const char* key, const char** value);
idx_status idx_reader_open(const char* path, idx_reader** reader);
idx_status idx_reader_open_mpi_fortran(const char* path, int communicator, idx_reader** reader);
idx_status idx_reader_set_option(idx_reader* reader, const char* key, const char* value);
idx_status idx_reader_get(idx_reader* reader, const char* field, const int64_t box[6], const int64_t stride[3],
                          idx_type type, void* values, int64_t length, const int64_t ghosts[6], int flags);
idx_status idx_reader_get_array(idx_reader* reader, const char* field, const int64_t box[6], const int64_t stride[3],
                                idx_type type, void* first, int dimensions, const int64_t* extents,
                                const int64_t* strides, const int64_t ghosts[6], int flags);
idx_status idx_reader_fail(idx_reader* reader, const char* message);
idx_status idx_reader_discard(idx_reader* reader);
idx_status idx_reader_perform(idx_reader* reader, int64_t step, idx_report** report);
idx_status idx_reader_close(idx_reader* reader);
idx_status idx_reader_box(const idx_reader* reader, int64_t box[6]);
idx_status idx_reader_geometry(const idx_reader* reader, double origin[3], double spacing[3], int* centring);
idx_status idx_reader_coordinates(const idx_reader* reader, int axis, const double** lines, int64_t* count);
idx_status idx_reader_to_world(const idx_reader* reader, double matrix[12]);
idx_status idx_reader_refinement_count(const idx_reader* reader, int64_t* count);
idx_status idx_reader_refinement(const idx_reader* reader, int64_t index, int64_t ratio[3]);
idx_status idx_reader_finest_level(const idx_reader* reader, int* level);
idx_status idx_reader_level_stride(const idx_reader* reader, int level, int64_t stride[3]);
idx_status idx_reader_field_count(const idx_reader* reader, int64_t* count);
idx_status idx_reader_field(const idx_reader* reader, int64_t index, const char** name, idx_type* type, int* components,
                            const char** units);
idx_status idx_reader_step_count(const idx_reader* reader, int64_t* count);
idx_status idx_reader_step(const idx_reader* reader, int64_t index, int64_t* number, double* time);
idx_status idx_reader_holds(const idx_reader* reader, int64_t step, const char* field, int* holds);
idx_status idx_reader_attribute_count(const idx_reader* reader, int64_t step, int64_t* count);
idx_status idx_reader_attribute(const idx_reader* reader, int64_t step, int64_t index, const char** name,
                                const char** value);
idx_status idx_reader_find_attribute(const idx_reader* reader, int64_t step, const char* name, const char** value);
idx_status idx_report_count(const idx_report* report, int64_t* count);
idx_status idx_report_value(const idx_report* report, int64_t index, const char* key, double* value);
idx_status idx_report_warnings(const idx_report* report, const char** text);
idx_status idx_report_free(idx_report* report);
idx_status idx_writer_open_mpi(idx_writer* writer, MPI_Comm communicator);
idx_status idx_reader_open_mpi(const char* path, MPI_Comm communicator, idx_reader** reader);

#define HOLDS(condition) _Static_assert(condition, #condition)
HOLDS(IDX_OK == 0);
HOLDS(IDX_ERROR_INTERNAL == 1);
HOLDS(IDX_ERROR_INVALID_ARGUMENT == 2);
HOLDS(IDX_ERROR_NOT_FOUND == 3);
HOLDS(IDX_ERROR_ALREADY_EXISTS == 4);
HOLDS(IDX_ERROR_UNSUPPORTED == 5);
HOLDS(IDX_ERROR_IO == 6);
HOLDS(IDX_ERROR_DAMAGED == 7);
HOLDS(IDX_ERROR_NEVER_WRITTEN == 8);
HOLDS(IDX_ERROR_OFFLINE == 9);
HOLDS(IDX_ERROR_BUSY == 10);
HOLDS(IDX_ERROR_STALE == 11);
HOLDS(IDX_INT8 == 1);
HOLDS(IDX_UINT8 == 2);
HOLDS(IDX_INT16 == 3);
HOLDS(IDX_UINT16 == 4);
HOLDS(IDX_INT32 == 5);
HOLDS(IDX_UINT32 == 6);
HOLDS(IDX_INT64 == 7);
HOLDS(IDX_UINT64 == 8);
HOLDS(IDX_FLOAT32 == 9);
HOLDS(IDX_FLOAT64 == 10);
HOLDS(IDX_EXISTING_ERROR == 0);
HOLDS(IDX_EXISTING_APPEND == 1);
HOLDS(IDX_EXISTING_REPLACE == 2);
HOLDS(IDX_CENTRING_NODE == 0);
HOLDS(IDX_CENTRING_CELL == 1);
HOLDS(IDX_OVERWRITE == 1);
HOLDS(IDX_PARTIAL == 2);
HOLDS(IDX_SEPARATE_COMPONENTS == 4);
HOLDS(IDX_Z_FASTEST == 8);
HOLDS(IDX_COPY == 16);
HOLDS(IDX_FINEST == -1);
