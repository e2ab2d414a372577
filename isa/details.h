/* What a checker must know of an issue, beyond what its timing needs. Only a Program made with details
 * works any of it out. */
#pragma once

#include "models/access.h"

enum { MAX_OPERANDS = 2 };

typedef struct {
    bool is_strong;       /* an atomic, volatile or scoped access: two of them never race */
    bool steers;          /* the kernel's course can depend on what it reads or writes */
    bool stores_constant; /* and so the same in every warp */
    bool stays_in_block;  /* its shared addresses are the block's own, whatever rank they carry */
    bool fences_proxy;    /* orders ordinary accesses to shared memory before asynchronous ones */
    bool gains_registers; /* setmaxnreg.inc */
    bool reduces;         /* a barrier that takes a vote */
    bool has_wide_parity; /* a test whose parity is neither 0 nor 1 */
    uint32_t operand_count;
    Box operands[MAX_OPERANDS]; /* what one warp's part of a wgmma reads from shared memory */
} Details;

typedef enum {
    USE_READ,
    USE_WRITE,
    USE_COPY,        /* it takes on the value of `source`, which ptxas does by giving both one register */
    USE_ACCUMULATOR, /* of a wgmma, and below its A operand */
    USE_MULTIPLICAND,
} UseKind;

typedef struct {
    UseKind kind;
    uint32_t reg, source; /* numbered from 1 among the registers that wgmmas use */
} RegisterUse;

/* What one Operation does to the registers that wgmmas use. */
typedef struct {
    uint32_t first_use, use_count;
    uint32_t pending_groups; /* that a wgmma wait leaves */
    bool is_wgmma_fence;
} RegisterEffect;

/* The part of the details that is the same for every issue. */
typedef struct {
    RegisterEffect *effects; /* by Operation */
    RegisterUse *uses;
    uint32_t register_count;
    bool heeds_other_blocks; /* its course can depend on what they write to global memory as it runs */
} ProgramDetails;
