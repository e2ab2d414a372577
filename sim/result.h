/* What a simulation found. */
#pragma once

#include "config/error.h"

typedef enum {
#define STALL(key, ...) STALL_##key,
#include "sim/stalls.def"
    STALL_COUNT
} Stall;

typedef struct {
    const char *key, *ncu_name, *words;
} StallInfo;

extern const StallInfo stall_info[STALL_COUNT];

/* The warps of a block that run the same code. */
typedef struct {
    char *name;
    uint32_t warps; /* in each block */
    uint64_t warp_cycles[STALL_COUNT];
    uint32_t members; /* a bit for each of those warps; a launch's first role has warp 0 */
} Role;

/* An empty GArray of Role, which frees their names. */
GArray *roles_new(void);

/* A plain run stops for the first three. The others take sim/check/ to find. */
typedef enum {
    FAULT_DEADLOCK,
    FAULT_OUT_OF_BOUNDS,
    FAULT_TRAP,
    FAULT_RACE,
    FAULT_MISSING_FENCE,
    FAULT_BARRIER_MISUSE,
    FAULT_EXITED_BLOCK,
} FaultKind;

const char *fault_kind_name(FaultKind kind);

typedef struct {
    FaultKind kind;
    char *message;
    GArray *lines; /* of uint32_t, in the PTX */
} Fault;

/* Figures add up over a config's launches; those that describe one kernel describe the longest-running. */
typedef struct {
    uint64_t cycles;
    double time_us;
    double sm_active_cycles; /* with a block resident, averaged over the SMs */
    uint64_t warp_instructions;
    uint64_t skipped_instructions; /* those of them that were extrapolated: see SimOptions.fast */
    const char *why_exact;         /* with SimOptions.fast, a clause to say why, should there be none */
    double flops;
    double tensor_utilization, achieved_occupancy; /* 0..1 */
    uint64_t shared_wavefronts, l2_read_bytes, dram_read_bytes, dram_write_bytes;

    uint32_t blocks_per_sm;
    const char *occupancy_limit; /* what keeps blocks_per_sm from being larger */
    uint32_t registers, shared_bytes;
    bool registers_estimated;

    uint64_t warp_cycles[STALL_COUNT];
    GArray *roles;       /* of Role */
    GArray *faults;      /* of Fault; if there is one, the figures above mean nothing */
    GPtrArray *warnings; /* of char * */
    GBytes *read_back;   /* see SimOptions */
} Result;

Result *result_new(void);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* Takes the message. */
Fault *result_add_fault(Result *result, FaultKind kind, char *message);
void fault_add_line(Fault *fault, uint32_t line);
