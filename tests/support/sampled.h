/* Runs with and without --fast, on a small GPU, for tests that hold one against the other. */
#pragma once

#include "tests/support/snippet.h"

/* The first, which cannot be sliced, is used unless a config starts with its own [chip]. */
#define SMALL_GPU "[chip]\nsms = 8\ngpcs = 2\n"
#define SLICEABLE_GPU "[chip]\nsms = 16\ngpcs = 8\n"

/* Keys of [dram] that take its random waits away, which make the periods of so few SMs wander by several per
 * cent. */
#define STEADY_DRAM "refresh_ns = 0\nbank_busy_ns = 0\nturnaround_ns = 0\n"

/* So little effort is allowed that it skips all it may. */
extern const SimOptions eager;

/* Needs results called `fast` and `exact`. */
#define assert_near(figure, share)                                                                           \
    g_assert_cmpfloat_with_epsilon((double)fast->figure, (double)exact->figure,                              \
                                   (share) * (double)exact->figure + 1e-9)

Result *run_config(const char *config, SimOptions options);
const Result *run_exactly(const char *config);
const Result *run_sampled(const char *config);

void assert_skips_and_keeps_time(const Result *exact, const Result *fast, double least_skipped);
void assert_extrapolates(const char *config, double least_skipped);
void assert_runs_exactly(const char *config, SimOptions options);

const char *gemm(uint32_t m, uint32_t n, uint32_t k, const char *keys);

/* Tiles are counted, so the work comes out as it is. */
void assert_skips_in_tiles(const char *config, double least_skipped);

/* Each of 64 blocks, one on an SM at a time, runs `before` and then goes round a loop %r1 times. */
const char *counting(const char *before);
