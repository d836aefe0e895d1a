/* This process's share of the machine, as its launcher and its environment give it. */
#pragma once

/* The threads that this process's BLAS may use. */
int mki_host_threads(void);
/* This process's number among a launcher's ranks on this machine, or 0. */
int mki_local_rank(void);
