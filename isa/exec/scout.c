#include "isa/exec/scout.h"

#include "isa/exec/warp_state.h"

/* The copy cannot sweep away lane shapes, so it stops when it has made this many. */
enum { MAX_NEW_SHAPES = 4096 };

static void note_what_was_read(const Stepper *scout, const Instr *load, Outlook *outlook)
{
    outlook->reads_memory = true;
    FOR_EACH_WRITE (result, load)
        outlook->seen = mix_bits(outlook->seen + scout->values[result->reg].base);
}

/* False if the result depends on time or on other warps. */
static bool run_instr(Stepper *scout, const Instr *instr, bool may_read, Outlook *outlook)
{
    const Space space = instr->form.space;
    const bool is_fixed = order_of(instr) <= ORDER_FREE || space == SPACE_PARAMETER ||
                          space == SPACE_CONSTANT || has(instr, MOD_nc);
    const bool may_be_local = space == SPACE_LOCAL || (space == SPACE_GENERIC && scout->local.size);
    if (!instr->is_needed || !instr->dst_count)
        return true;
    if (instr->action == ACTION_mbarrier_test || instr->action == ACTION_mbarrier_update) {
        write_result(scout, instr->dst, uniform(1), guarded_lanes(scout, instr));
        return true;
    }
    if (!is_fixed && (order_of(instr) != ORDER_READS || !may_read || may_be_local))
        return false;
    run_quietly(scout, instr);
    if (!is_fixed)
        note_what_was_read(scout, instr, outlook);
    return true;
}

static void run_ahead(Stepper *scout, uint64_t iterations, bool may_read, Outlook *outlook)
{
    const uint32_t most_shapes = shapes_of(scout)->count + MAX_NEW_SHAPES;
    while (scout->live && !scout->machine->halt.kind && shapes_of(scout)->count < most_shapes) {
        for (; !is_branch(scout->pc); scout->pc++)
            if (!run_instr(scout, scout->pc, may_read, outlook))
                return;
        const Instr *branch = scout->pc;
        follow_branch(scout, branch);
        if (scout->pc <= branch && iterations-- == 0) {
            outlook->goes_on = true;
            outlook->line = branch->line;
            return;
        }
    }
}

Outlook scout_ahead(const Stepper *stepper, uint64_t iterations, bool may_read)
{
    Machine machine = *stepper->machine;
    g_autofree double *credits =
        g_memdup2(machine.branch_credits, (machine.launch->branches->len + 1) * sizeof *credits);
    Stepper *scout = stepper_shallow_copy(stepper);
    machine.branch_credits = credits;
    scout->machine = &machine;
    scout->paths = g_memdup2(stepper->paths, WARP_SIZE * sizeof(Path));
    Outlook outlook = { 0 };
    run_ahead(scout, iterations, may_read, &outlook);
    g_free(scout->paths);
    g_aligned_free(scout);
    g_free(machine.halt.message);
    return outlook;
}
