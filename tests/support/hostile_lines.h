/* The values of a and b in a hostile product. */
#pragma once
#include "support/dice.h"
#include "support/harness.h"

typedef struct {
    int digits;                    /* of a mantissa */
    int highest, lowest, smallest; /* exponents of the largest, the least normal and the least subnormal number */
} number_format;

number_format format_of(mk_dtype dtype);

static inline bool one_in(dice *source, int64_t count) {
    return roll(source, 1, count) == 1;
}

/* In [1, 2), with every bit drawn. */
static inline double roll_mantissa(dice *source) {
    return 1 + (double)roll(source, 0, (INT64_C(1) << 52) - 1) * 0x1p-52;
}

static inline double roll_sign(dice *source) {
    return one_in(source, 2) ? 1 : -1;
}

/* Rounds to the type, and keeps a finite number finite. */
double representable(mk_dtype dtype, long double x);

/* Takes views on the CPU. */
void draw_hostile_lines(dice *source, mk_matrix a, mk_matrix b);
