/* A line is a row of a or a column of b. It has large entries, its leaders, and smaller followers. Where they lie, how
 * far apart they are and what bits they have is drawn once for each operand, so that all its roundings can conspire. */
#include "support/hostile_lines.h"

#include "plan/residue_guard.h"
#include "support/families.h"
#include "support/operand.h"

number_format format_of(mk_dtype dtype) {
    return mki_real_dtype(dtype) == MK_F32 ? (number_format){24, 127, -126, -149}
                                           : (number_format){53, 1023, -1022, -1074};
}

double representable(mk_dtype dtype, long double x) {
    bool narrow = mki_real_dtype(dtype) == MK_F32;
    double largest = narrow ? FLT_MAX : DBL_MAX;
    if (isfinite(x) && fabsl(x) > largest) return x < 0 ? -largest : largest;
    return narrow ? (float)x : (double)x;
}

/* ---- Recipes ---- */

typedef struct {
    double base, noise; /* the mantissa is the base less up to this much */
} mantissa;

typedef enum { LEADER, FOLLOWER, ABSENT } role;
typedef enum { POSITIVE, BY_LINE, AGAINST_LEADERS, ALTERNATING, ANY_SIGN, SIGN_PATTERNS } sign_pattern;

typedef struct {
    uint8_t *roles;        /* along k */
    mantissa mantissas[2]; /* by role */
    sign_pattern signs;
    int top, top_range;          /* the leaders' exponent, and how much less it may be in a line */
    int gap, gap_range;          /* binades down to the followers, and how many more in a line */
    int spread;                  /* and how many more in an entry */
    int64_t largest_integer;     /* unless 0, entries are integers instead */
    const family *ready_made;    /* unless null, they come from here instead */
    int64_t odd_lines, thinning; /* one line in so many is spoilt, and one entry in so many kept */
} side;

typedef struct {
    dice *source;
    mk_dtype dtype;
    number_format format;
    int64_t k;
    side a, b;
    int *tilts;   /* exponents along k, added in a and taken away in b */
    bool cancels; /* the second half of each sum undoes the first */
} recipe;

static mantissa choose_mantissa(const recipe *plan) {
    dice *source = plan->source;
    int digits = plan->format.digits;
    double last = ldexp(1, 1 - digits), some_bit = ldexp(1, -(int)roll(source, 1, digits - 1));
    const mantissa choices[] = {
        {2, 1},
        {2, 1},
        {roll_mantissa(source), 0}, /* every entry is rounded the same way */
        {roll_mantissa(source), 0},
        {1, 0},
        {1 + some_bit, 0},
        {1 + some_bit, some_bit / 8},
        {2 - some_bit, 0},
        {2 - last, 0},
        {2 - 0x1p-10, 0},                 /* the most that hi holds, which truncation then hurts most */
        {1 + 0x1p-11, 0},                 /* a tie for hi */
        {1 + 0x1p-11 - 3 * 0x1p-23, 0},   /* the largest lo, and a tie for it that rounds down */
        {1 + 0x1p-11 + 0x1p-23, 0x1p-20}, /* a lo of either sign */
        {1 + ldexp(1, -digits / 2), 0},   /* whose square is a tie */
    };
    return PICK(source, choices);
}

/* At the widths of the pieces, of the tensor cores' sums and of the type, and where elements turn faint or vanish. */
static int choose_gap(const recipe *plan) {
    static const int narrow[] = {0, 1, 10, 11, 12, 12, 13, 13, 14, 23, 24, 25, 26, 26, 27, 27, 28, 28, 29, 38, 39, 49};
    static const int wide[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 26, 27, 27, 28, 44, 47, 50, 52, 53, 54, 56, 59, 62};
    if (one_in(plan->source, 8))
        return (int)roll(plan->source, 0, one_in(plan->source, 3) ? -plan->format.smallest : 64);
    return plan->dtype == MK_F32 ? PICK(plan->source, narrow) : PICK(plan->source, wide);
}

static side choose_side(const recipe *plan) {
    static const int ranges[] = {0, 0, 0, 0, 1, 1, 2, 4, 12, 40};
    dice *source = plan->source;
    side made = {test_alloc((size_t)plan->k)};
    made.mantissas[LEADER] = choose_mantissa(plan);
    made.mantissas[FOLLOWER] = choose_mantissa(plan);
    made.signs = one_in(source, 2) ? BY_LINE : (sign_pattern)roll(source, 0, SIGN_PATTERNS - 1);
    made.top_range = PICK(source, ranges);
    made.gap = choose_gap(plan);
    made.gap_range = PICK(source, ranges);
    made.spread = PICK(source, ranges);
    made.odd_lines = one_in(source, 5) ? roll(source, 1, 12) : 0;
    made.thinning = one_in(source, 8) ? roll(source, 2, plan->k + 1) : 1;
    return made;
}

/* ---- Places along k ---- */

/* `first` to `first + length` in every period. */
typedef struct {
    int64_t first, length, period;
} places;

static bool holds(places where, int64_t inner) {
    return (inner % where.period + where.period - where.first) % where.period < where.length;
}

static places choose_places(dice *source, int64_t k) {
    int64_t group = 4 << roll(source, 0, 3), even = mki_max((9 * k + 15) / 16 + roll(source, -1, 1), 1);
    int64_t anywhere = roll(source, 0, k - 1), length = roll(source, 1, k);
    const places choices[] = {
        {0, 1, k},
        {0, 1, k},
        {anywhere, 1, k},
        {k - 1, 1, k},
        {anywhere, 2, k},
        {0, 1, group}, /* one in each instruction's or step's sum */
        {anywhere % group, 1, group},
        {0, even, k},                    /* the fewest that make a line even, */
        {mki_max(k - even, 0), even, k}, /* and that overlap those least */
        {0, MKI_RUN, 64},                /* the residue route's sample, */
        {MKI_RUN, 64 - MKI_RUN, 64},     /* and what it misses */
        {anywhere, length, k},
        {0, k, k},
    };
    return PICK(source, choices);
}

static void assign_roles(recipe *plan) {
    dice *source = plan->source;
    side *sides[] = {&plan->a, &plan->b};
    places of_a = choose_places(source, plan->k);
    places leaders[] = {of_a, one_in(source, 2) ? of_a : choose_places(source, plan->k)};
    if (one_in(source, 8)) /* the leaders of b come from the other end */
        leaders[1] = (places){mki_max(of_a.period - of_a.length, 0), of_a.length, of_a.period};
    for (int which = 0; which < 2; which++) {
        places followers = one_in(source, 3) ? choose_places(source, plan->k) : (places){0, 1, 1};
        /* Leaders that meet zeros set a line's scale, and add nothing to |a||b|. */
        bool dodges = one_in(source, 2), even_with_leaders = one_in(source, 4) && which == 1;
        for (int64_t l = 0; l < plan->k; l++) {
            role own = holds(leaders[which], l) ? LEADER : holds(followers, l) ? FOLLOWER : ABSENT;
            bool is_dodged = dodges && holds(leaders[!which], l) && (own == FOLLOWER || even_with_leaders);
            sides[which]->roles[l] = is_dodged ? ABSENT : own;
        }
    }
}

/* ---- Scales ---- */

/* Where scales stop being tame, TF32 turns faint, and the type ends. */
static int choose_top(const recipe *plan, const side *own) {
    const number_format *is = &plan->format;
    const int narrow[] = {-47, 43, -102, -102 + own->gap, -103 + own->gap + own->spread};
    const int wide[] = {MKI_TAME_SHIFT + 52, 52 - MKI_TAME_SHIFT, 500, -500};
    const int ends[] = {is->highest, is->lowest, is->lowest + own->gap, is->smallest + 2, is->smallest + own->gap};
    int offset = (int)roll(plan->source, -2, 2) + own->top_range / 2;
    switch (roll(plan->source, 0, 2)) {
    case 0: return (int)roll(plan->source, is->smallest, is->highest);
    case 1: return PICK(plan->source, ends) + offset;
    default: return (plan->dtype == MK_F32 ? PICK(plan->source, narrow) : PICK(plan->source, wide)) + offset;
    }
}

static void choose_scales(recipe *plan) {
    dice *source = plan->source;
    const number_format *is = &plan->format;
    if (one_in(source, 3)) return;
    side *first = one_in(source, 2) ? &plan->a : &plan->b, *second = first == &plan->a ? &plan->b : &plan->a;
    first->top = (int)mki_min(choose_top(plan, first), is->highest);
    const int of_terms[] = {0,
                            0,
                            first->top,
                            is->highest - 1,
                            is->highest - mki_ceil_log2(plan->k),
                            is->highest + first->gap,
                            is->lowest,
                            is->lowest + is->digits,
                            is->lowest + first->gap + second->gap,
                            is->smallest};
    int top = PICK(source, of_terms) - first->top;
    top += (int)roll(source, -2, 2);
    if (top < is->smallest || one_in(source, 6)) top = choose_top(plan, second);
    second->top = (int)mki_min(top, is->highest);
}

/* Up to 2048, with |a||b| close to 1/u in FP32. */
static void choose_integers(recipe *plan) {
    side *first = one_in(plan->source, 2) ? &plan->a : &plan->b, *second = first == &plan->a ? &plan->b : &plan->a;
    first->largest_integer = one_in(plan->source, 2) ? 2048 : roll(plan->source, 1, 2048);
    int64_t room = (INT64_C(1) << plan->format.digits) / first->largest_integer / roll(plan->source, 1, plan->k);
    second->largest_integer = mki_max(mki_min(room, 2048), 1);
}

/* Every follower of a line is the same number, so that all are rounded in one direction. */
static void make_steady(side *own) {
    own->signs = BY_LINE;
    own->mantissas[LEADER].noise = own->mantissas[FOLLOWER].noise = 0;
    own->spread = 0;
    own->odd_lines = 0;
    own->thinning = 1;
}

/* Each sum starts just above a power of two, where its last bit is worth most. The other terms are close to the half
 * of that bit which rounding loses, or to the quarter which tensor cores cut off. */
static void swamp_followers(recipe *plan) {
    dice *source = plan->source;
    int digits = plan->format.digits, gaps = digits + (int)roll(source, 0, 2);
    const double leaders[] = {1, 1 + ldexp(1, -digits / 2), 1 + 0x1p-11 - 3 * 0x1p-23};
    const double followers[][2] = {{1, 1}, {1, 1 + 0x1p-10}, {1, 2 - 0x1p-10}, {1, 2 - 0x1p-10}, {1.5, 2 - 0x1p-10}};
    const double *pair = PICK(source, followers);
    double leader = PICK(source, leaders);
    int64_t period = one_in(source, 2) ? plan->k : 8 << roll(source, 0, 2);
    plan->a.gap = (int)roll(source, gaps / 4, gaps * 3 / 4);
    plan->b.gap = gaps - plan->a.gap;
    side *sides[] = {&plan->a, &plan->b};
    for (int which = 0; which < 2; which++) {
        sides[which]->mantissas[LEADER].base = leader;
        sides[which]->mantissas[FOLLOWER].base = pair[which];
        sides[which]->gap_range = 0;
        for (int64_t l = 0; l < plan->k; l++) sides[which]->roles[l] = l % period == 0 ? LEADER : FOLLOWER;
    }
}

/* One leader meets a zero, and its followers lie about where the guards stop trusting them. */
static void hide_leader(recipe *plan) {
    dice *source = plan->source;
    side *own = one_in(source, 2) ? &plan->a : &plan->b, *other = own == &plan->a ? &plan->b : &plan->a;
    int64_t place = roll(source, 0, plan->k - 1);
    own->gap = (int)(plan->dtype == MK_F32 ? roll(source, 25, 29) : roll(source, 2, 8));
    own->gap_range = (int)roll(source, 0, 3);
    for (int64_t l = 0; l < plan->k; l++) {
        own->roles[l] = l == place ? LEADER : FOLLOWER;
        other->roles[l] = l == place ? ABSENT : LEADER;
    }
}

static recipe choose_recipe(dice *source, mk_dtype dtype, int64_t k) {
    recipe plan = {source, dtype, format_of(dtype), k, .tilts = test_alloc((size_t)k * sizeof(int))};
    plan.a = choose_side(&plan);
    plan.b = choose_side(&plan);
    assign_roles(&plan);
    if (one_in(source, 6)) hide_leader(&plan);
    if (one_in(source, 3)) {
        make_steady(&plan.a);
        make_steady(&plan.b);
        if (one_in(source, 3)) swamp_followers(&plan);
    }
    choose_scales(&plan);
    if (one_in(source, 10))
        for (int64_t l = 0, most = choose_gap(&plan); l < k; l++) plan.tilts[l] = (int)roll(source, -most, 0);
    plan.cancels = one_in(source, 8);
    if (one_in(source, 10))
        choose_integers(&plan);
    else if (one_in(source, 12))
        plan.a.ready_made = plan.b.ready_made = &families[roll(source, 0, (int64_t)family_count - 1)];
    return plan;
}

/* ---- Lines ---- */

static double sign_at(dice *source, const side *own, double of_line, int64_t inner) {
    switch (own->signs) {
    case BY_LINE: return of_line;
    case AGAINST_LEADERS: return own->roles[inner] == LEADER ? 1 : -1;
    case ALTERNATING: return inner % 2 ? 1 : -1;
    case ANY_SIGN: return roll_sign(source);
    default: return 1;
    }
}

static void draw_line(const recipe *plan, const side *own, double *values) {
    dice *source = plan->source;
    int top = own->top - (int)roll(source, 0, own->top_range), gap = own->gap + (int)roll(source, 0, own->gap_range);
    double line_sign = roll_sign(source), below_two = 2 - ldexp(1, 1 - plan->format.digits);
    for (int64_t l = 0; l < plan->k; l++) {
        role part = own->roles[l];
        double size = 0;
        if (part == ABSENT || (own->thinning > 1 && !one_in(source, own->thinning))) {
            size = 0;
        } else if (own->largest_integer > 0) {
            size = (double)roll(source, part == LEADER ? own->largest_integer * 7 / 8 : 0, own->largest_integer);
        } else {
            mantissa bits = own->mantissas[part];
            int exponent = top + (own == &plan->a ? plan->tilts[l] : -plan->tilts[l]);
            if (part == FOLLOWER) exponent -= gap + (own->spread > 0 ? (int)roll(source, 0, own->spread) : 0);
            size = bits.noise > 0 ? bits.base - bits.noise * (roll_mantissa(source) - 1) : bits.base;
            size = ldexp(size < below_two ? size : below_two, (int)mki_min(exponent, plan->format.highest));
        }
        values[l] = size * sign_at(source, own, line_sign, l);
    }
}

static void draw_from_family(const recipe *plan, const side *own, double *values) {
    entry at = {own == &plan->a, roll(plan->source, 0, 140), 0, plan->k, plan->source->seed, plan->dtype};
    for (; at.inner < at.k; at.inner++) values[at.inner] = own->ready_made->draw(&at);
}

/* Leaves no, one or two non-zeros, or plants a number from the ends of the type. */
static void spoil_line(const recipe *plan, double *values) {
    dice *source = plan->source;
    const double planted[] = {INFINITY, INFINITY, NAN, representable(plan->dtype, DBL_MAX),
                              ldexp(1, plan->format.smallest)};
    bool empties = !one_in(source, 3);
    double size = fabs(values[roll(source, 0, plan->k - 1)]);
    if (empties) memset(values, 0, (size_t)plan->k * sizeof *values);
    for (int64_t left = empties && one_in(source, 2) ? 1 : roll(source, 0, 2); left > 0; left--) {
        int64_t place = one_in(source, 4) ? plan->k - 1 : roll(source, 0, plan->k - 1);
        double value =
            empties && !one_in(source, 8) ? (size > 0 ? size : 1) / roll_mantissa(source) : PICK(source, planted);
        values[place] = value * roll_sign(source);
    }
}

/* A complex line is drawn as a real one of twice the length. */
static void draw_operand(const recipe *plan, const side *own, mk_matrix lines) {
    int64_t parts = parts_of(lines.dtype), half = plan->k / 2;
    const mk_matrix by_part[] = {part_of(lines, 0), part_of(lines, parts - 1)};
    double *values = test_alloc((size_t)plan->k * sizeof *values);
    for (int64_t p = 0; p < lines.batch; p++) {
        for (int64_t i = 0; i < lines.rows; i++) {
            (own->ready_made ? draw_from_family : draw_line)(plan, own, values);
            for (int64_t l = 0; plan->cancels && l < half - i % 2; l++)
                values[half + l] = own == &plan->a ? values[l] : -values[l];
            if (own->odd_lines > 0 && one_in(plan->source, own->odd_lines)) spoil_line(plan, values);
            for (int64_t l = 0; l < plan->k; l++) set_real(&by_part[l & 1], p, i, parts == 2 ? l / 2 : l, values[l]);
        }
    }
}

void draw_hostile_lines(dice *source, mk_matrix a, mk_matrix b) {
    size_t mark = test_mark();
    recipe plan = choose_recipe(source, mki_real_dtype(a.dtype), a.cols * parts_of(a.dtype));
    draw_operand(&plan, &plan.a, a);
    draw_operand(&plan, &plan.b, mk_transposed(b));
    test_release_to(mark);
}
