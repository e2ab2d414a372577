/* Divergence. A warp runs whichever of its paths is earliest in the code, and paths join where they meet. A
 * path gives way when it polls or needs lanes that are elsewhere, so that lanes can wait for each other, as
 * on Volta. */
#include "isa/exec/warp_state.h"

enum { POLLS_BEFORE_YIELDING = 2, WATCHES_BEFORE_YIELDING = 32 };

/* Returns the path, which may be one that was there already. */
static Path *set_aside(Stepper *stepper, Path path)
{
    if (!stepper->paths)
        stepper->paths = g_new0(Path, WARP_SIZE);
    for (Path *other = stepper->paths; other < stepper->paths + stepper->path_count; other++) {
        if (other->pc == path.pc && other->operation == path.operation) {
            other->lanes |= path.lanes;
            other->state = PATH_RUNNABLE;
            return other;
        }
    }
    stepper->paths[stepper->path_count] = path;
    return &stepper->paths[stepper->path_count++];
}

/* Paths that have yielded take turns; the others go by their place in the code. */
static bool goes_first(const Path *a, const Path *b)
{
    return a->state != b->state ? a->state < b->state : a->state != PATH_YIELDED && a->pc < b->pc;
}

static bool is_at_barrier(const Path *path)
{
    return path->operation->action == ACTION_barrier_sync || path->operation->action == ACTION_barrier_arrive;
}

RARE const Operation *resume_path(Stepper *stepper)
{
    stepper->just_parked = false;
    if (stepper->path_count == 0)
        return NULL;
    uint32_t best = 0;
    for (uint32_t i = 1; i < stepper->path_count; i++)
        best = goes_first(&stepper->paths[i], &stepper->paths[best]) ? i : best;
    const Path path = stepper->paths[best];
    memmove(&stepper->paths[best], &stepper->paths[best + 1], (--stepper->path_count - best) * sizeof(Path));
    stepper->pc = path.pc;
    stepper->active = path.lanes;
    stepper->must_go_on = path.state == PATH_PARKED && stepper->path_count;
    /* Lanes may reach one barrier by different instructions, and the warp then arrives once for them all. */
    for (Path *other = stepper->paths; stepper->must_go_on && other < stepper->paths + stepper->path_count;
         other++)
        if (is_at_barrier(&path) && is_at_barrier(other))
            *other = (Path){ other->pc + 1, other->operation->ends_run ? NULL : other->operation + 1, NULL,
                             other->lanes, PATH_RUNNABLE };
    return path.operation;
}

bool park_until_converged(Stepper *stepper, const Operation *operation, uint32_t lanes)
{
    const bool must_go_on = stepper->must_go_on;
    stepper->must_go_on = false;
    if (must_go_on || !(lanes & stepper->live & ~stepper->active))
        return false;
    set_aside(stepper, (Path){ stepper->pc, operation, NULL, stepper->active, PATH_PARKED });
    return stepper->just_parked = true;
}

/* A loop that does more than poll may still be waiting for other lanes, if it looks at what they can change.
 */
static bool watches_others(const Instr *first, const Instr *last)
{
    for (const Instr *instr = first; instr < last; instr++)
        if (instr->is_needed && instr->dst_count &&
            (opcode_of(instr) == OP_atom || is_coherent(instr) || instr->action == ACTION_mbarrier_test))
            return true;
    return false;
}

RARE static void send_lanes(Stepper *stepper, const Instr *branch, uint32_t target_index, uint32_t lanes)
{
    if (!lanes)
        return;
    const Target *target = &stepper->machine->program->targets[branch->first_target + target_index];
    Path *path = set_aside(
        stepper, (Path){ target->code, target->operation, target->live_slots, lanes, PATH_RUNNABLE });
    if (target->code > branch)
        return;
    stepper->polls++;
    if (branch->polls ? stepper->polls % POLLS_BEFORE_YIELDING == 0
                      : stepper->polls % WATCHES_BEFORE_YIELDING == 0 && watches_others(target->code, branch))
        path->state = PATH_YIELDED;
}

RARE static void branch_by_index(Stepper *stepper, const Instr *branch)
{
    for (uint32_t left = require_known(stepper, branch, branch->src, stepper->active) ? stepper->active : 0;
         left;) {
        const uint32_t index = (uint32_t)operand_in_lane(stepper, branch->src, lowest_bit(left));
        uint32_t lanes = 0;
        FOR_EACH_BIT (lane, left)
            lanes |= (uint32_t)((uint32_t)operand_in_lane(stepper, branch->src, lane) == index) << lane;
        if (index >= branch->target_count) {
            halt(stepper, HALT_OUT_OF_BOUNDS, branch->line,
                 "branches to entry %u of a list of %u; check the index", index, branch->target_count);
            return;
        }
        send_lanes(stepper, branch, index, lanes);
        left &= ~lanes;
    }
}

const Operation *follow_branch(Stepper *stepper, const Instr *branch)
{
    if (branch->target_count == 0) {
        stepper->live &= ~stepper->active;
    } else if (opcode_of(branch) == OP_brx) {
        branch_by_index(stepper, branch);
    } else {
        const uint32_t taken = guarded_lanes(stepper, branch);
        if (stepper->path_count == 0 && (taken == 0 || taken == stepper->active)) {
            const Target *target = &stepper->machine->program->targets[branch->first_target + !taken];
            stepper->pc = target->code;
            return target->operation;
        }
        send_lanes(stepper, branch, 0, taken);
        send_lanes(stepper, branch, 1, stepper->active & ~taken);
    }
    return resume_path(stepper);
}
