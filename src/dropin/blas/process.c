#include "dropin/blas/process.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* The value of the first of the variables that starts with a number from `least` on. */
static int first_number(const char *const *names, int least, int fallback) {
    for (; *names; names++) {
        const char *text = getenv(*names);
        char *end = NULL;
        long number = text ? strtol(text, &end, 10) : 0;
        if (text && end != text && number >= least && number <= INT_MAX) return (int)number;
    }
    return fallback;
}

int mki_local_rank(void) {
    /* Slurm's is last, because a batch script has it too, and passes it to the ranks of another launcher. */
    return first_number((const char *[]){"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                         "MPI_LOCALRANKID", "SLURM_LOCALID", NULL},
                        0, 0);
}

static int count_threads(void) {
    int online = (int)sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : online;
    int ranks = first_number((const char *[]){"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
                                              "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", NULL},
                             1, 1);
    if (cores > online / ranks) cores = online / ranks;
    int asked = first_number(
        (const char *[]){"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "OMP_NUM_THREADS", NULL}, 1,
        cores);
    return cores < 1 ? 1 : asked < cores ? asked : cores;
}

int mki_host_threads(void) {
    static _Atomic int threads;
    if (!threads) threads = count_threads();
    return threads;
}
