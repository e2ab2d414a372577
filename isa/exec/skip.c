/* Takes a warp round a loop without issuing anything, or out of it early. */
#include "isa/exec/warp_state.h"

/* A trip that takes more branches than this is waiting for another warp. */
enum { MOST_BRANCHES = 1 << 16 };

static void run_unheard(Stepper *stepper, const Instr *instr)
{
    if (!instr->is_needed)
        return;
    if (instr->action == ACTION_mbarrier_test)
        write_result(stepper, instr->dst, uniform(1), guarded_lanes(stepper, instr));
    else if (!evaluate_quickly(stepper, instr))
        run_quietly(stepper, instr);
}

/* The start of the loop that this branch closes, or null if it only goes forward. */
static const Instr *loop_head(const Program *program, const Instr *branch)
{
    for (uint32_t i = 0; i < branch->target_count; i++)
        if (program->targets[branch->first_target + i].code <= branch)
            return program->targets[branch->first_target + i].code;
    return NULL;
}

bool closes_loop(const Program *program, const Operation *operation)
{
    const Instr *instr = operation->instr;
    return !operation->polls && is_branch(instr) && loop_head(program, instr);
}

static bool lies_in_loop(const Program *program, const Instr *latch, const Instr *instr)
{
    return instr >= loop_head(program, latch) && instr <= latch;
}

bool loop_holds(const Program *program, const Operation *latch, const Operation *operation)
{
    return lies_in_loop(program, latch->instr, operation->instr);
}

HOT_PATH static void run_to_branch(Stepper *stepper)
{
    while (!is_branch(stepper->pc))
        run_unheard(stepper, stepper->pc++);
}

/* From the latch round to the latch. False if the warp leaves the loop instead. */
static bool make_trip(Stepper *stepper, const Instr *head, const Instr *latch)
{
    if (shapes_of(stepper)->count > stepper->machine->shape_limit)
        machine_sweep_shapes(stepper->machine);
    for (uint32_t branches = 0; branches < MOST_BRANCHES; branches++) {
        stepper->polls = 0; /* so that lanes outside the loop get no turn */
        follow_branch(stepper, stepper->pc);
        if (!stepper->live || stepper->machine->halt.kind || stepper->pc < head || stepper->pc > latch)
            return false;
        run_to_branch(stepper);
        if (stepper->pc == latch)
            return true;
    }
    return false;
}

void stepper_skip(Stepper *stepper, const Operation *latch, uint64_t trips)
{
    const Program *program = stepper->machine->program;
    const Instr *branch = latch->instr, *head = loop_head(program, branch);
    run_to_branch(stepper);
    while (trips && make_trip(stepper, head, branch))
        trips--;
    if (trips)
        halt(stepper, HALT_CANNOT_TELL, latch->line, "this loop ended while it was being skipped");
}

/* Lanes that had no part in a trip may have gone ahead into the next. */
static void gather_lanes(Stepper *stepper, const Instr *latch)
{
    uint32_t outside = 0;
    for (uint32_t i = 0; i < stepper->path_count; i++) {
        const Path path = stepper->paths[i];
        if (lies_in_loop(stepper->machine->program, latch, path.pc))
            stepper->active |= path.lanes;
        else
            stepper->paths[outside++] = path;
    }
    stepper->path_count = outside;
}

void stepper_leave_loop(Stepper *stepper, const Operation *latch)
{
    const Instr *branch = catch_up(stepper, latch);
    const Operand *guard = guard_of(branch);
    const bool leaves_if_taken = stepper->machine->program->targets[branch->first_target].code > branch;
    gather_lanes(stepper, branch);
    write_result(stepper, guard, uniform(leaves_if_taken != guard->negated), stepper->active);
}
