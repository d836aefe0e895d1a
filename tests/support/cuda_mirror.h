/* The GPU's side of a mirror. Without CUDA no test reaches it. */
#pragma once
#include "support/memory.h"

/* To the end of the test, the context has a stream and a workspace of its own, and this thread uses the mirror. */
mirror *mirror_open(mk_context *context, size_t capacity);
/* Queues a copy of the part in use to the GPU. */
void mirror_send(const mirror *both, const mk_context *context);
/* Copies it back, and waits. */
void mirror_fetch(const mirror *both, const mk_context *context);
