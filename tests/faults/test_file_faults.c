/* Loading and saving, while each allocation and each call to the file system fails in turn. */
#include "faults/sweep.h"
#include "support/files.h"
#include "support/operand.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *path;
    mk_matrix matrix;
    mk_array *array;
} file_job;

static const char old_file[] = "42\n";

static file_job file_of(const target *on, const char *name, layout arrangement, int64_t rows, int64_t cols) {
    file_job job = {name, test_place(name), operand_create(MK_CPU, MK_F64, arrangement, rows, cols, 1).view};
    REQUIRE_OK(mk_fill_random(on->context, MK_NORMAL, 1, job.matrix));
    return job;
}

static mk_status load(void *argument, mk_context *context) {
    (void)context;
    file_job *job = argument;
    return mk_load(job->path, &job->array);
}

static void judge_loaded(void *argument, mk_context *context, mk_status status) {
    (void)context;
    const file_job *job = argument;
    mk_matrix found = mk_view(job->array);
    if (status != MK_OK)
        CHECK(!job->array);
    else if (CHECK(found.dtype == MK_F64 && found.rows == job->matrix.rows && found.cols == job->matrix.cols))
        CHECK_EQUAL(count_differences(found, job->matrix), 0);
    mk_free(job->array);
}

static void write_old_file(void *argument, mk_context *context) {
    (void)context;
    test_write_file(((file_job *)argument)->name, old_file, strlen(old_file));
}

static mk_status save(void *argument, mk_context *context) {
    (void)context;
    const file_job *job = argument;
    return mk_save(job->path, job->matrix);
}

static mk_status fill_and_commit(void *argument, mk_context *context) {
    const file_job *job = argument;
    mk_array *array = NULL;
    mk_status status = mk_alloc_file(job->path, job->matrix, NULL, &array);
    if (status == MK_OK) status = mk_copy(context, job->matrix, mk_view(array));
    if (status == MK_OK) status = mk_commit(array);
    mk_free(array);
    return status;
}

static void check_is_old_file(const char *path) {
    char text[sizeof old_file + 1] = "";
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    CHECK_EQUAL(fread(text, 1, sizeof old_file, file), strlen(old_file));
    CHECK(fclose(file) == 0);
    CHECK_TEXT(text, old_file);
}

static void judge_saved(void *argument, mk_context *context, mk_status status) {
    (void)context;
    const file_job *job = argument;
    if (status == MK_OK)
        check_holds(job->path, job->matrix);
    else
        check_is_old_file(job->path);
    glob_t leftovers;
    CHECK(glob(test_place("*.partial"), 0, NULL, &leftovers) == GLOB_NOMATCH);
    globfree(&leftovers);
}

static void sweep_file(const target *on, file_job job) {
    test_case("%s", job.name);
    sweep_faults(on, (scenario){"saving", &job, write_old_file, save, judge_saved});
    sweep_faults(on, (scenario){"committing", &job, write_old_file, fill_and_commit, judge_saved});
    sweep_faults(on, (scenario){"loading", &job, NULL, load, judge_loaded});
}

TEST_ON(THE_CPU, npy_files) {
    sweep_file(on, file_of(on, "strided.npy", SPREAD, 30, 20));
    sweep_file(on, file_of(on, "mapped.npy", ROW_MAJOR, 400, 330));
}

/* The table is long enough for two threads, and its short last rows make the array outgrow the first guess. */
TEST_ON(THE_CPU, text_files) {
    file_job table = file_of(on, "long.csv", ROW_MAJOR, 6000, 20);
    fill_real(mk_slice_rows(table.matrix, 2500, 3500), 0);
    sweep_file(on, table);
    sweep_file(on, file_of(on, "dense.mtx", ROW_MAJOR, 30, 20));
}

static void sweep_text(const target *on, const char *name, const char *text, const double values[4]) {
    file_job job = {name, test_write_file(name, text, strlen(text)), mk_row_major(values, MK_F64, MK_CPU, 2, 2)};
    sweep_faults(on, (scenario){name, &job, NULL, load, judge_loaded});
}

TEST_ON(THE_CPU, texts_that_matkiln_does_not_write) {
    static const double values[] = {0, 2, 2, 4};
    sweep_text(on, "labelled.csv", ",x,y\nfirst,0,2\nsecond,2,4\n", values);
    sweep_text(on, "underflow.csv", "1e-400,2\n2,4\n", values);
    sweep_text(on, "sparse.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 2\n2 2 4\n", values);
}
