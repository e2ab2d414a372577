/* A kernel ready to run: the operations that a warp issues, and the code that works out their values. */
#pragma once

#include "isa/kernel.h"
#include "isa/launch/launch.h"

/* The start of a basic block. */
typedef struct {
    const Instr *code;
    const Operation *operation; /* null if the block issues nothing */
    const uint64_t *live_slots; /* a bit for each slot that may be read from here on before it is written */
} Target;

/* In a Program's code a register is a slot among a warp's values. Slot 1 is never known. */
enum { UNKNOWN_SLOT = 1 };

typedef struct {
    Kernel *kernel;
    Operation *operations; /* the last is the exit */
    uint32_t operation_count;
    Instr *code; /* only what must be evaluated or makes a request; each block ends in a branch, to nowhere
                    for an exit */
    Target *targets;      /* the first is the entry */
    uint64_t *live_slots; /* those of each block in turn, for its Targets */
    uint32_t slots;
    uint32_t lasting_slots; /* the first slots hold values between blocks; blocks share the others */
    uint32_t first_busy_slot, busy_slots; /* those that its innermost loops use */
    uint32_t read_spaces;                 /* a bit for each Space whose contents can steer the kernel */
    uint64_t actions;                     /* a bit for each Action that it has */
    uint32_t counters;                    /* dependence counters that it uses */
    uint32_t most_pending_groups;         /* that any wait leaves */

    Dim3 cluster;
    uint32_t registers; /* per thread at launch */
    bool registers_estimated;
    uint32_t barriers;
    uint32_t shared_bytes;       /* static and dynamic, with what the driver reserves */
    GPtrArray *warnings;         /* of char * */
    const GPtrArray *warp_roles; /* the name of each warp's role if the kernel states them, or null */

    ProgramDetails *details; /* null unless asked for */
    /* If the launch wants them: each of the kernel's instructions in order, while registers had their names,
     * and which of those differ between lanes. */
    GPtrArray *listing;
    bool *listed_varying;
} Program;

/* In one block's `live_slots`. */
static inline uint32_t program_slot_words(const Program *program)
{
    return (uint32_t)divide_up(program->slots, 64);
}

static inline bool program_has(const Program *program, Action action)
{
    return program->actions >> action & 1;
}

/* The first steps of lowering: copies and constants fold away, and what is dead goes. */
void clean_up_kernel(Kernel *kernel);

/* Reads and lowers a launch's kernel, and refuses a launch that does not match it.
 * `global_is_read` says that what the kernel stores in global memory matters after it ends. */
Program *program_new(const Launch *launch, const Gpu *gpu, bool global_is_read, GError **error);

/* The same for a checker: with details, and in the order written, with no waits or spills of ptxas's. */
Program *program_new_with_details(const Launch *launch, const Gpu *gpu, bool global_is_read, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)
