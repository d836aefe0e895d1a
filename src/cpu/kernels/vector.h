/* The element type and the vectors of one build of the kernels, from MKI_ELEMENT_BITS and MKI_VECTOR_BITS.
 * All that differs between instruction sets is here. */
#pragma once
#include <stdint.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__ /* instrumenting every shape of every kernel would take minutes */
#define KERNEL_INLINE static inline
#define UNROLLED
#else
#define KERNEL_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define LANES (MKI_VECTOR_BITS / MKI_ELEMENT_BITS)

#if MKI_ELEMENT_BITS == 32
typedef float real;
typedef int32_t lane_integer;
#define TYPED(intrinsic) intrinsic##_ps
#else
typedef double real;
typedef int64_t lane_integer;
#define TYPED(intrinsic) intrinsic##_pd
#endif

typedef real vector __attribute__((vector_size(MKI_VECTOR_BITS / 8)));
typedef lane_integer integer_vector __attribute__((vector_size(MKI_VECTOR_BITS / 8)));

/* The sums of a tile, a row of b and an element of a must fit in the registers: 32 of them, or 16. */
#if MKI_VECTOR_BITS == 512 || defined(__aarch64__)
#define TILE_VECTORS 4
#else
#define TILE_VECTORS 2
#endif
enum { TILE_ROWS = 6, TILE_COLS = TILE_VECTORS * LANES, LINE_ELEMENTS = 512 / MKI_ELEMENT_BITS };

#if LANES < TILE_VECTORS
#define DOT_COLS LANES
#else
#define DOT_COLS TILE_VECTORS
#endif

/* The lanes of two vectors' halves in turn, starting from lane `i`. */
#define ZIP_2(i) (i), (i) + LANES
#define ZIP_4(i) ZIP_2(i), ZIP_2((i) + 1)
#define ZIP_8(i) ZIP_4(i), ZIP_4((i) + 2)
#define ZIP_16(i) ZIP_8(i), ZIP_8((i) + 4)
/* Each lane's number with `bit` flipped. */
#define FLIP_2(i, bit) (i) ^ (bit), ((i) + 1) ^ (bit)
#define FLIP_4(i, bit) FLIP_2(i, bit), FLIP_2((i) + 2, bit)
#define FLIP_8(i, bit) FLIP_4(i, bit), FLIP_4((i) + 4, bit)
#define FLIP_16(i, bit) FLIP_8(i, bit), FLIP_8((i) + 8, bit)
#if LANES == 2
#define FOR_LANES(list) list##_2
#elif LANES == 4
#define FOR_LANES(list) list##_4
#elif LANES == 8
#define FOR_LANES(list) list##_8
#else
#define FOR_LANES(list) list##_16
#endif
#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (integer_vector){__VA_ARGS__})
#endif
#define ZIP(x, y, i) SHUFFLE(x, y, FOR_LANES(ZIP)(i))
#define FLIP(x, bit) SHUFFLE(x, x, FOR_LANES(FLIP)(0, (bit) % LANES))

/* Subtracting zero changes no value, not even -0, and compiles to nothing. */
KERNEL_INLINE vector broadcast(real x) {
    return x - (vector){0};
}

KERNEL_INLINE vector load(const real *from) {
    vector x;
    memcpy(&x, from, sizeof x);
    return x;
}

KERNEL_INLINE void store(real *to, vector x) {
    memcpy(to, &x, sizeof x);
}

/* x in the even lanes and y in the odd ones. */
KERNEL_INLINE vector alternate(real x, real y) {
    return ZIP(broadcast(x), broadcast(y), 0);
}

/* Where lane i lies, among elements of `parts` real numbers (1 or 2) that are `stride` elements apart. */
KERNEL_INLINE int64_t place_of_lane(int64_t i, int64_t stride, int64_t parts) {
    return parts == 1 ? i * stride : (i & -2) * stride + (i & 1);
}

KERNEL_INLINE vector gather(const real *from, int64_t stride, int64_t parts, int64_t count) {
    vector x = {0};
    for (int64_t i = 0; i < count; i++) x[i] = from[place_of_lane(i, stride, parts)];
    return x;
}

KERNEL_INLINE void scatter(real *to, int64_t stride, int64_t parts, int64_t count, vector x) {
    if (count == LANES) {
        UNROLLED for (int64_t i = 0; i < LANES; i++) to[place_of_lane(i, stride, parts)] = x[i];
        return;
    }
    for (int64_t i = 0; i < count; i++) to[place_of_lane(i, stride, parts)] = x[i];
}

/* load_first and store_first take from 1 to LANES lanes. The rest are zero and touch no memory. */
#if MKI_VECTOR_BITS == 512
#include <immintrin.h>

KERNEL_INLINE vector multiply_add(vector x, vector y, vector z) {
    return TYPED(_mm512_fmadd)(x, y, z);
}

KERNEL_INLINE vector load_first(const real *from, int64_t count) {
    if (__builtin_constant_p(count) && count == LANES) return load(from);
    return TYPED(_mm512_maskz_loadu)((1U << count) - 1, from);
}

KERNEL_INLINE void store_first(real *to, int64_t count, vector x) {
    if (__builtin_constant_p(count) && count == LANES)
        store(to, x);
    else
        TYPED(_mm512_mask_storeu)(to, (1U << count) - 1, x);
}
#elif MKI_VECTOR_BITS == 256
#include <immintrin.h>

KERNEL_INLINE vector multiply_add(vector x, vector y, vector z) {
    return TYPED(_mm256_fmadd)(x, y, z);
}

KERNEL_INLINE __m256i first_lanes(int64_t count) {
    return (__m256i)((integer_vector){FOR_LANES(FLIP)(0, 0)} < (lane_integer)count);
}

KERNEL_INLINE vector load_first(const real *from, int64_t count) {
    if (__builtin_constant_p(count) && count == LANES) return load(from);
    return TYPED(_mm256_maskload)(from, first_lanes(count));
}

KERNEL_INLINE void store_first(real *to, int64_t count, vector x) {
    if (count == LANES)
        store(to, x);
    else
        TYPED(_mm256_maskstore)(to, first_lanes(count), x);
}
#else
KERNEL_INLINE vector multiply_add(vector x, vector y, vector z) {
    return x * y + z;
}

KERNEL_INLINE vector load_first(const real *from, int64_t count) {
    if (count == LANES) return load(from);
#if LANES == 2
    return (vector){from[0], 0};
#else
    return (vector){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#endif
}

KERNEL_INLINE void store_first(real *to, int64_t count, vector x) {
    if (count == LANES)
        store(to, x);
    else
        scatter(to, 1, 1, count, x);
}
#endif

/* Up to a vector of the `count` real numbers in elements `stride` apart, by the fastest means. */
KERNEL_INLINE vector load_some(const real *from, int64_t stride, int64_t parts, int64_t count) {
    if (count >= LANES) return stride == 1 ? load(from) : gather(from, stride, parts, LANES);
    return stride == 1 ? load_first(from, count) : gather(from, stride, parts, count);
}

KERNEL_INLINE void store_some(real *to, int64_t stride, int64_t parts, int64_t count, vector x) {
    if (stride != 1)
        scatter(to, stride, parts, count < LANES ? count : LANES, x);
    else if (count < LANES)
        store_first(to, count, x);
    else
        store(to, x);
}

/* Each round moves one bit of the row number into the lane number. */
KERNEL_INLINE void transpose(vector square[LANES]) {
    UNROLLED for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vector zipped[LANES];
        UNROLLED for (int64_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = ZIP(square[i], square[i + LANES / 2], 0);
            zipped[2 * i + 1] = ZIP(square[i], square[i + LANES / 2], LANES / 2);
        }
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

/* The address may lie outside any array, so it is reckoned as an integer. */
KERNEL_INLINE void prefetch(const real *base, int64_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset * sizeof(real)));
}

KERNEL_INLINE void prefetch_run(const real *base, int64_t offset, int64_t count) {
    UNROLLED for (int64_t i = 0; i < count; i += LINE_ELEMENTS) prefetch(base, offset + i);
}
