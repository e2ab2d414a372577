/* The inside of a Stepper, for the files that run instructions. */
#pragma once

#include "isa/stepper.h"

typedef enum { PATH_RUNNABLE, PATH_YIELDED, PATH_PARKED } PathState;

/* Lanes that are not running now. */
typedef struct {
    const Instr *pc;
    const Operation *operation; /* null: there is none before the block's end */
    const uint64_t *live_slots; /* as in its Target; null within a block, where any may be live */
    uint32_t lanes;
    PathState state;
} Path;

/* What most instructions touch comes last, beside the values. */
struct Stepper {
    Region local;
    Path *paths;
    uint32_t polls; /* times round a polling loop while other paths waited */
    uint32_t warp, slot;
    uint32_t reply_address; /* in shared memory, of an answer that goes there */

    _Alignas(HOST_LINE_BYTES) Machine *machine;
    const Instr *pc; /* the first instruction not yet run */
    BlockState *block;
    uint32_t active, live;
    uint32_t path_count;
    uint32_t asking_lanes[2]; /* of the last test, and of the last other operation that gets an answer */
    bool just_parked;         /* the operation last issued did not run */
    bool must_go_on;          /* every path was parked, so this one goes ahead alone */
    Value values[];
};

void stepper_clear(Stepper *stepper);

/* Free it with g_aligned_free. */
Stepper *stepper_shallow_copy(const Stepper *stepper);

static inline ShapeTable *shapes_of(const Stepper *stepper)
{
    return stepper->machine->shapes;
}

/* Slot 0 holds zero, so that a constant needs no case of its own. */
static inline Value read_operand(const Stepper *stepper, const Operand *operand)
{
    Value value = stepper->values[operand->reg];
    value.base += operand->bits + operand->negated;
    return value;
}

static inline uint64_t operand_in_lane(const Stepper *stepper, const Operand *operand, uint64_t lane)
{
    return value_in_lane(shapes_of(stepper), read_operand(stepper, operand), lane);
}

/* Whether lanes that are not running may yet read what the slot holds for them. */
static inline bool others_need_slot(const Stepper *stepper, Reg slot)
{
    for (uint32_t i = 0; i < stepper->path_count; i++) {
        const uint64_t *live = stepper->paths[i].live_slots;
        if (!live || live[slot / 64] >> slot % 64 & 1)
            return true;
    }
    return false;
}

/* evaluate.c */
void evaluate(Stepper *stepper, const Instr *instr);

/* The same for the commonest cases. False, with nothing done, otherwise. */
bool evaluate_quickly(Stepper *stepper, const Instr *instr);

void write_result(Stepper *stepper, const Operand *result, Value value, uint32_t lanes);
void write_lanes(Stepper *stepper, const Operand *result, const uint64_t values[WARP_SIZE], uint32_t unknown,
                 uint32_t lanes);

/* Where the result for `key` and these MAX_COMPUTE_SOURCES values is kept. Unless `found`, the caller fills
 * it in. */
Memo *recall(const Stepper *stepper, const void *key, const Value *in, bool *found);

/* stepper.c. Only the first halt counts. */
void halt(Stepper *stepper, HaltKind kind, uint32_t line, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Runs all that comes before the operation, and returns its own instruction. */
const Instr *catch_up(Stepper *stepper, const Operation *operation);

/* Works out an instruction without telling the timing models. */
void run_quietly(Stepper *stepper, const Instr *instr);

/* The active lanes whose guard is true. One that is not known needs a share in the launch file. */
uint32_t guarded_lanes(Stepper *stepper, const Instr *instr);

/* Halts unless the operand is known in these lanes. */
bool require_known(Stepper *stepper, const Instr *instr, const Operand *operand, uint32_t lanes);

/* All its sources are known, and uniform. */
bool is_the_same_in_all_lanes(const Stepper *stepper, const Instr *instr);

/* paths.c: divergence and reconvergence */
const Operation *follow_branch(Stepper *stepper, const Instr *branch);
const Operation *resume_path(Stepper *stepper);
bool park_until_converged(Stepper *stepper, const Operation *operation, uint32_t lanes);

/* replies.c. An operation whose answer goes to shared memory has that address as its first source. */
void expect_reply(Stepper *stepper, const Instr *instr, uint32_t bytes, Request *request);
void write_reply(Stepper *stepper, const Instr *instr, uint64_t answer);

/* Makes the request's one change of an mbarrier go to the same address in each of these blocks. */
void signal_ranks(Stepper *stepper, const Instr *instr, uint32_t ranks, Request *request);

/* `request->lanes` are those to run it in, and never none. */
typedef void Executor(Stepper *stepper, const Instr *instr, Request *request);

/* details.c: follows the instruction's own executor. */
Executor describe_details;

#define COMPUTE(...)
#define EFFECT(name, mnemonic, operands, types, first_sm, order, action, executor) Executor executor;
#include "isa/opcodes.def"
