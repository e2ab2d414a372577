#include "sim/observers/roles.h"

struct RoleTally {
    const Program *program;
    uint32_t warp_count;
    WarpTally warps[];
};

RoleTally *role_tally_new(const Program *program, uint32_t warps_per_block)
{
    RoleTally *tally = g_malloc0(sizeof *tally + warps_per_block * sizeof(WarpTally));
    tally->program = program;
    tally->warp_count = warps_per_block;
    for (uint32_t i = 0; i < warps_per_block; i++)
        tally->warps[i].issues = g_new0(uint64_t, program->operation_count);
    return tally;
}

void role_tally_free(RoleTally *tally)
{
    for (uint32_t i = 0; tally && i < tally->warp_count; i++)
        g_free(tally->warps[i].issues);
    g_free(tally);
}

void role_tally_add(RoleTally *tally, const Issue *issues, size_t count)
{
    for (const Issue *issue = issues; issue < issues + count; issue++)
        tally->warps[issue->warp].issues[issue->operation->number]++;
}

void role_tally_merge(RoleTally *tally, const RoleTally *other)
{
    for (uint32_t warp = 0; warp < tally->warp_count; warp++) {
        for (uint32_t i = 0; i < tally->program->operation_count; i++)
            tally->warps[warp].issues[i] += other->warps[warp].issues[i];
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            tally->warps[warp].waits[stall] += other->warps[warp].waits[stall];
    }
}

WarpTally *role_tally_warp(RoleTally *tally, uint32_t warp)
{
    return &tally->warps[warp];
}

void warp_tally_add_up(const WarpTally *warp, const Program *program, uint64_t cycles[STALL_COUNT])
{
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        cycles[stall] += warp->waits[stall];
    for (uint32_t i = 0; i < program->operation_count; i++) {
        cycles[STALL_issuing] += warp->issues[i];
        cycles[STALL_dependency] += warp->issues[i] * (program->operations[i].stall - 1U);
    }
}

Work role_tally_work(const RoleTally *tally)
{
    Work work = { 0 };
    for (const WarpTally *warp = tally->warps; warp < tally->warps + tally->warp_count; warp++) {
        for (uint32_t i = 0; i < tally->program->operation_count; i++) {
            work.instructions += warp->issues[i];
            work.tensor_cycles += warp->issues[i] * tally->program->operations[i].tensor_cycles;
            work.flops += (double)warp->issues[i] * tally->program->operations[i].flops;
        }
    }
    return work;
}

/* What a warp's code does, whether or not that warp is the one elected to do it. */
typedef struct {
    uint64_t loops;     /* a hash of those that it works in */
    const char *stated; /* the name that the kernel gives its role, or null */
    bool loads, computes, stores;
    bool starts_mmas, reads_tensor_memory, finds_tiles;
} Conduct;

static bool brings_data_in(const Operation *operation)
{
    if (operation->action == ACTION_bulk_copy)
        return operation->instr->form.space != SPACE_GLOBAL;
    return operation->action == ACTION_async_copy ||
           (operation->action == ACTION_load && operation->pipe == PIPE_GLOBAL);
}

static Conduct conduct_of(const RoleTally *tally, const WarpTally *warp)
{
    const Program *program = tally->program;
    g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);
    Conduct conduct = { 0 };
    bool fetches = false, passes_on = false;
    for (uint32_t i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        if (warp->issues[i] && operation->loop && g_hash_table_add(loops, GUINT_TO_POINTER(operation->loop)))
            conduct.loops += mix_bits(operation->loop);
    }
    for (uint32_t i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        const bool in_its_loops =
            g_hash_table_contains(loops, GUINT_TO_POINTER(operation->loop)) && operation->loop_is_innermost;
        if (!warp->issues[i] && !in_its_loops)
            continue;
        const bool loads = brings_data_in(operation);
        conduct.loads |= loads && (in_its_loops || operation->action != ACTION_load);
        fetches |= loads;
        passes_on |=
            operation->flops > 0 || operation->action == ACTION_store || operation->action == ACTION_atomic;
        conduct.computes |= operation->flops > 0;
        conduct.starts_mmas |= operation->action == ACTION_tcgen05_mma;
        conduct.reads_tensor_memory |= operation->action == ACTION_tcgen05_load;
        conduct.finds_tiles |= operation->action == ACTION_cancel_launch;
        conduct.stores |= !loads && (operation->action == ACTION_bulk_copy ||
                                     (operation->action == ACTION_store && operation->pipe == PIPE_GLOBAL));
    }
    /* Any other plain load outside the loops only reads some setting. */
    conduct.loads |= !conduct.loops && fetches && passes_on;
    return conduct;
}

static const char *name_for(Conduct conduct)
{
    if (conduct.stated)
        return conduct.stated;
    if (conduct.starts_mmas)
        return conduct.loads || conduct.reads_tensor_memory ? "worker" : "mma";
    if (conduct.reads_tensor_memory && conduct.stores)
        return "epilogue";
    if (conduct.computes)
        return conduct.loads ? "worker" : "consumer";
    return conduct.loads         ? "producer"
           : conduct.stores      ? "storer"
           : conduct.finds_tiles ? "scheduler"
                                 : "idle";
}

static bool same_role(Conduct a, Conduct b)
{
    const char *name = name_for(a);
    return name == name_for(b) && (a.loops == b.loops || a.stated || g_str_equal(name, "idle"));
}

void role_tally_report(const RoleTally *tally, const char *prefix, GArray *roles)
{
    g_autofree Conduct *conducts = g_new(Conduct, tally->warp_count);
    const GPtrArray *stated = tally->program->warp_roles;
    const uint32_t first = roles->len;
    for (uint32_t i = 0; i < tally->warp_count; i++) {
        Conduct conduct = conduct_of(tally, &tally->warps[i]);
        if (stated && (conduct.loops || !g_str_equal(name_for(conduct), "idle")))
            conduct.stated = stated->pdata[i];
        uint32_t role = 0, namesakes = 0;
        for (; role < roles->len - first && !same_role(conducts[role], conduct); role++)
            namesakes += name_for(conducts[role]) == name_for(conduct);
        if (role == roles->len - first) {
            conducts[role] = conduct;
            char *name = namesakes ? g_strdup_printf("%s%s %u", prefix, name_for(conduct), namesakes + 1)
                                   : g_strconcat(prefix, name_for(conduct), NULL);
            g_array_append_vals(roles, &(Role){ .name = name }, 1);
        }
        Role *found = &g_array_index(roles, Role, first + role);
        found->warps++;
        found->members |= 1U << i;
        warp_tally_add_up(&tally->warps[i], tally->program, found->warp_cycles);
    }
    /* With one role there is no division of labour to name. */
    if (roles->len == first + 1 && !stated) {
        Role *only = &g_array_index(roles, Role, first);
        g_free(only->name);
        only->name = g_strconcat(prefix, "worker", NULL);
    }
}
