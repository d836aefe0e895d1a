/* One product under test: its operands in guarded memory, and its reference. */
#pragma once
#include "support/operand.h"
#include "support/reference.h"
#include "support/targets.h"

typedef enum { NO_BIAS, BIAS_OF_COLS, BIAS_OF_ROWS, BIAS_OF_ALL, BIAS_KINDS } bias_kind;

typedef struct {
    int64_t m, n, k, batch;
    double alpha, beta;
    layout a, b, c;
    bool one_a, one_b; /* broadcast along the batch */
    const char *family;
    int64_t period; /* lines and matrices repeat after this many, which keeps the reference of a large product cheap */
    bias_kind bias;
    layout bias_layout;
    bool one_bias;
    bool is_complex; /* of the target's precision */
    bool conjugate_a, conjugate_b;
    double alpha_imag, beta_imag;
    bool host_a, host_b, host_c, host_bias; /* in host memory, whatever the target's device */
} product;

/* Row-major, normal data, alpha = 1 and beta = 0. */
product product_of(int64_t m, int64_t n, int64_t k);
/* The same, with a period. */
product large_product_of(int64_t m, int64_t n, int64_t k);
/* With an alpha and a beta that are no powers of two, and that are complex if the product already is. */
product with_scalars(product wanted);
product with_family(product wanted, const char *family_name);
product with_bias(product wanted, bias_kind kind);
product as_complex(product wanted);

typedef struct {
    product wanted;
    mk_context *context;
    operand a, b, c;
    reference sums;
    operand bias; /* zeroed for none */
} trial;

/* c is poison if beta = 0. Otherwise it is about as large as the product, like the bias, so that none hides the errors
 * of another. */
trial trial_prepare(const target *on, product wanted);
/* Only the operands, full of poison, for a test that fills them itself and then calls trial_update. */
trial trial_allocate(const target *on, product wanted);
/* Draws new contents for the same operands. */
void trial_refill(trial *run, const char *family_name);
/* Takes up what the test changed in a.before, b.before, c.before and bias.before. */
void trial_update(trial *run);
mk_gemm_options trial_options(const trial *run);
mk_plan_info trial_plan(const trial *run);
/* Calls mk_gemm_with and no more, so any thread may. */
mk_status trial_multiply(const trial *run);
/* Waits, then checks the result, the inputs and the guard bands. Leaves the result in c.after. */
errors trial_judge(const trial *run);
/* Restores c, multiplies and judges. */
errors trial_run(const trial *run);

/* A whole trial, with its memory freed on return. */
errors check_product(const target *on, product wanted);
/* The same, with the clauses of the contract that compare with plain arithmetic. */
void check_beside_plain(const target *on, product wanted);
void check_each_operand_in_each_layout(const target *on, product base);
