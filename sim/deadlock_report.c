/* Says who waits for whom in one of the clusters that hang. */
#include "sim/deadlock.h"
#include "sim/naming.h"
#include "sim/stuck.h"

static const char *const remedies[CLUE_COUNT] = {
    [CLUE_UNINITIALIZED] = "run mbarrier.init on that address, with a count of at least 1, before any use",
    [CLUE_BYTES_OVERRUN] = "raise expect_tx to the bytes that the copies deliver; a tensor copy delivers its "
                           "whole box, and a multicast delivers to every receiver",
    [CLUE_BYTES_MISSING] =
        "lower expect_tx to the bytes that the copies deliver, or issue the missing copy on "
        "that mbarrier",
    [CLUE_REGISTERS] = "make the setmaxnreg counts add up to no more than the warpgroups were launched with, "
                       "and have those that give registers do so before they wait or exit",
    [CLUE_COLUMNS] = "free tensor memory before allocating more than an SM has, and have a warp of each "
                     "block of a pair allocate",
    [CLUE_ARRIVALS_MISSING] = "make the count in mbarrier.init match the threads that arrive, or add the "
                              "missing arrival; every thread that runs an arrive counts as one",
    [CLUE_NOTHING_SENT] =
        "check each wait's parity, which flips each time round a ring and starts at 1 for "
        "an empty barrier, and that every stage is filled and released as often as it is awaited",
    [CLUE_NAMED_BARRIER] =
        "give every warp that takes part the same barrier number and thread count, and have "
        "each reach it equally often",
    [CLUE_CLUSTER_BARRIER] = "have every warp of every block arrive at the cluster barrier equally often",
    [CLUE_WARPGROUP] = "have all four warps of a warpgroup run the same wgmma instructions",
    [CLUE_SPIN] = "check that something writes the value that the loop waits for, and that the block which "
                  "does can be resident at the same time",
};

static void append_entries(GString *text, const Naming *naming, const char *when, const GArray *entries)
{
    FOR_EACH_ITEM (const Entry, entry, entries) {
        g_string_append_printf(text, "\n      %s: ", when);
        if (entry->arrivals)
            g_string_append_printf(text, "%d arrival%s ", entry->arrivals, plural(entry->arrivals));
        if (entry->expected_bytes)
            g_string_append_printf(text, "expecting %d bytes ", entry->expected_bytes);
        if (entry->landed_bytes)
            g_string_append_printf(text, "%d bytes ", entry->landed_bytes);
        g_string_append(text, "from ");
        append_party(text, naming, entry->block, entry->warps);
        g_string_append(text, " at ");
        append_line(text, naming, entry->line);
    }
}

static void append_awaited(GString *text, const Naming *naming, const Stuck *stuck)
{
    const Cluster *cluster = stuck->block->cluster;
    const size_t start = text->len;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        if (!stuck->awaited[rank])
            continue;
        g_string_append_printf(text, "\n      %s: ", stuck->is_guess ? "may be waiting for" : "waiting for");
        append_party(text, naming, cluster->states[rank].id, stuck->awaited[rank]);
        if (!cluster->blocks[rank].live_warps ||
            !cluster->blocks[rank].warps[lowest_bit(stuck->awaited[rank])].operation)
            g_string_append(text, ", which exited");
    }
    if (stuck->account && text->len == start)
        g_string_append(text, "\n      waiting for: nobody, since no other warp is left to put it right");
}

static void append_group(GString *text, const Naming *naming, const Stuck *stuck)
{
    g_string_append(text, "\n  ");
    append_party(text, naming, stuck->block->state->id, stuck->warps);
    g_string_append(text, count_bits(stuck->warps) == 1 ? " waits at " : " wait at ");
    append_line(text, naming, stuck->line);
    g_string_append_printf(text, " %s", stuck->what);
    if (stuck->account && stuck->clue != CLUE_NAMED_BARRIER)
        append_entries(text, naming, "the phase before", stuck->account->previous);
    if (stuck->account)
        append_entries(text, naming, "so far", stuck->account->current);
    append_awaited(text, naming, stuck);
}

/* Extends `path`, of Stuck, until it leads back to its start. `visited` has the groups already tried. */
static bool close_cycle(const GArray *groups, GPtrArray *path, GHashTable *visited)
{
    const Stuck *last = path->pdata[path->len - 1];
    FOR_EACH_ITEM (Stuck, next, groups) {
        if (next == last || !(last->awaited[next->block->state->rank] & next->warps))
            continue;
        g_ptr_array_add(path, next);
        if (next == path->pdata[0] || (g_hash_table_add(visited, next) && close_cycle(groups, path, visited)))
            return true;
        g_ptr_array_set_size(path, (int)path->len - 1);
    }
    return false;
}

static void append_cycle(GString *text, const Naming *naming, const GArray *groups)
{
    FOR_EACH_ITEM (Stuck, start, groups) {
        g_autoptr(GPtrArray) path = g_ptr_array_new();
        g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
        g_ptr_array_add(path, start);
        if (!close_cycle(groups, path, visited))
            continue;
        for (uint32_t i = 0; i < path->len; i++) {
            const Stuck *stuck = path->pdata[i];
            g_string_append(text, i ? " -> " : "\n  The cycle: ");
            append_roles(text, naming, stuck->warps);
            if (stuck->block->cluster->size > 1)
                g_string_append_printf(text, " of rank %u", stuck->block->state->rank);
            g_string_append_printf(text, " (line %u)", stuck->line);
        }
        return;
    }
}

static void append_remedies(GString *text, uint32_t clues)
{
    const Clue best = (Clue)lowest_bit(clues);
    const uint32_t others = clues & (clues - 1);
    g_string_append_printf(text, "\n  Likely fix: %s.", remedies[best]);
    if (best >= FIRST_WEAK_CLUE && others)
        g_string_append_printf(text, "\n  Failing that: %s.", remedies[lowest_bit(others)]);
}

/* Marks the operations from `first` to the end of its block, and those of every later block that it leads to.
 */
static void mark_ahead(const Program *program, const Instr *code, const Operation *first, bool *ahead)
{
    for (const Operation *operation = first; operation;
         operation = operation->ends_run ? NULL : operation + 1) {
        if (ahead[operation - program->operations] || operation->action == ACTION_exit)
            return;
        ahead[operation - program->operations] = true;
    }
    while (!is_branch(code))
        code++;
    for (uint32_t i = 0; i < code->target_count; i++) {
        const Target *target = &program->targets[code->first_target + i];
        if (target->code > code)
            mark_ahead(program, target->code, target->operation, ahead);
    }
}

/* A warp that hangs early has not yet shown its role, so it is credited with the code that lies ahead. */
static void credit_code_ahead(const Chip *chip, const Stuck *stuck)
{
    const Program *program = chip->program;
    const Operation *next = stuck->block->warps[lowest_bit(stuck->warps)].operation;
    g_autofree bool *ahead = g_new0(bool, program->operation_count);
    mark_ahead(program, next->instr, next, ahead);
    for (uint32_t i = 0; i < program->operation_count; i++)
        FOR_EACH_BIT (index, ahead[i] ? stuck->warps : 0)
            role_tally_add(chip->tally, &(Issue){ &program->operations[i], .warp = (uint8_t)index }, 1);
}

static void explain_cluster(const Chip *chip, Cluster *cluster, GString *text, Fault *fault)
{
    g_autoptr(GArray) groups = stuck_warps(cluster, chip->ledger);
    FOR_EACH_ITEM (const Stuck, stuck, groups)
        credit_code_ahead(chip, stuck);
    g_auto(Naming) naming = naming_for(chip->machine->launch, chip->program, chip->tally);
    uint32_t clues = 0;
    FOR_EACH_ITEM (const Stuck, stuck, groups) {
        append_group(text, &naming, stuck);
        fault_add_line(fault, stuck->line);
        clues |= 1U << stuck->clue;
    }
    FOR_EACH_ITEM (const Stuck, stuck, groups)
        for (uint32_t i = 0; stuck->account && i < stuck->account->current->len; i++)
            fault_add_line(fault, g_array_index(stuck->account->current, Entry, i).line);
    append_cycle(text, &naming, groups);
    append_remedies(text, clues);
}

void report_deadlock(Chip *chip, Sm *sms, Result *result)
{
    Cluster *shown = NULL;
    uint32_t stuck = 0;
    for (const Sm *sm = sms; sm < sms + chip->gpu->chip.sms; sm++) {
        stuck += sm->resident_blocks;
        for (uint32_t slot = 0; slot < chip->blocks_per_sm && !shown; slot++)
            shown = sm->blocks[slot] ? sm->blocks[slot]->cluster : NULL;
    }
    Fault *fault = result_add_fault(result, FAULT_DEADLOCK, NULL);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the kernel cannot go on: every warp of its %u resident block%s waits", stuck,
                    plural(stuck));
    announce_issues(chip);
    if (shown && chip->ledger)
        explain_cluster(chip, shown, text, fault);
    fault->message = g_string_free(text, false);
}
