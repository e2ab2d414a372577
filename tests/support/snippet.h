/* A few lines of PTX, wrapped into a kernel and simulated. The wrapping shares line 1 with the first of them.
 *
 *   Registers: %p0-15 (predicates), %h0-15 (16 bits), %r0-63, %d0-15 (64 bits); %t is %tid.x and %b %ctaid.x.
 *   Buffers:   %data holds the words 0, 1, 2 ... DATA_WORDS - 1; %noise holds floats that are not known.
 *   Shared:    `tile`, of 4096 bytes, and the mbarriers `full` and `empty`.
 *
 * %r0 starts at 0, and each thread that reaches the end stores it at %mine, its own word of the results. */
#pragma once

#include "sim/simulate.h"
#include "tests/support/program.h"

enum { DATA_WORDS = 1 << 14, RESULT_WORDS = 2048 };

typedef struct {
    const char *body;
    const char *settings;   /* as for --set, separated by spaces. Without any: one warp, on a GPU of 4 SMs */
    const char *module;     /* what stands before the kernel */
    const char *parameters; /* further ones, numbered from 3; each is led by a comma */
    const char *sections;   /* further ones of the launch file */
    const char *target;     /* null: sm_90a */
    const Observer *observer;
    bool is_checked; /* as by `warpsim check`: the result then has only faults and warnings */
} Snippet;

#define SNIPPET(...) (&(Snippet){ .body = __VA_ARGS__ })

char *snippet_ptx(const Snippet *snippet);
Result *snippet_simulate(const Snippet *snippet, GError **error);

/* These assert that it runs to its end, that it is refused with `part` in the message, or that it is at
 * fault. */
Result *snippet_run(const Snippet *snippet);
void assert_refused(const Snippet *snippet, ErrorCode code, const char *part);
const Fault *snippet_fault(const Snippet *snippet, FaultKind kind);

/* The words that the threads stored. They last as long as the test, as do a fault and a text. */
const uint32_t *snippet_words(const Snippet *snippet);
const char *text_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Writes what ptxas would say of an entry, and returns the path. `usage` is its line on the stack and spills.
 */
const char *ptxas_log_file(const char *entry, const char *remark, const char *usage, uint32_t registers);
const char *spill_totals(uint32_t bytes);

/* A built-in GPU, changed by settings such as a snippet's. */
Gpu gpu_with(const char *settings);

/* `expected` is an expression in the thread's number, t. */
#define assert_threads(count, expected, ...)                                                                 \
    G_STMT_START                                                                                             \
    {                                                                                                        \
        const uint32_t *stored = snippet_words(SNIPPET(__VA_ARGS__));                                        \
        for (uint32_t t = 0; t < (count); t++)                                                               \
            if (stored[t] != (uint32_t)(expected))                                                           \
                g_error("%s: thread %u stored %#x, not %#x", G_STRLOC, t, stored[t], (uint32_t)(expected));  \
    }                                                                                                        \
    G_STMT_END
