/* Describes the matrices of a fused product to Hopper's copy engine, which then moves whole tiles by itself. */
#pragma once
#include "cuda/kernels/kernels.h"

/* Maps what is aligned and strided as the engine needs. The kernel moves the rest itself, with the same result. */
void mki_map_fused_work(mki_fused_work *work);
