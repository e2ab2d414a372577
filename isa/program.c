#include "isa/program.h"

#include "isa/launch/match.h"
#include "isa/lower/passes.h"
#include "isa/ptx/ptx.h"
#include "isa/trace/build.h"

void program_free(Program *program)
{
    if (!program)
        return;
    kernel_free(program->kernel);
    g_free(program->operations);
    g_free(program->code);
    g_free(program->targets);
    g_free(program->live_slots);
    g_clear_pointer(&program->listing, g_ptr_array_unref);
    g_free(program->listed_varying);
    details_free(program->details);
    g_ptr_array_unref(program->warnings);
    g_free(program);
}

void clean_up_kernel(Kernel *kernel)
{
    for (uint32_t round = 0; round < 2; round++) {
        tidy_graph(kernel);
        rename_locals(kernel);
        simplify(kernel);
        remove_dead_code(kernel);
    }
    tidy_graph(kernel);
}

static void optimize(Kernel *kernel, const Launch *launch, const Gpu *gpu)
{
    split_fast_divisions(kernel);
    clean_up_kernel(kernel);
    predicate_short_branches(kernel, launch->branches);
    hoist_invariants(kernel);
    unroll_small_loops(kernel);
    clean_up_kernel(kernel);
    vectorize_shared_accesses(kernel);
    fuse_instructions(kernel);
    if (gpu->tensor.fp8_mma_share < 1)
        widen_fp8_mmas(kernel);
    select_actions(kernel);
}

static uint32_t barriers_used(const Kernel *kernel)
{
    uint32_t count = 0;
    FOR_EACH_INSTR (instr, kernel)
        if (instr->action == ACTION_barrier_sync || instr->action == ACTION_barrier_arrive)
            count = MAX(count, instr->src[0].reg ? NAMED_BARRIERS
                                                 : (uint32_t)(instr->src[0].bits % NAMED_BARRIERS) + 1);
    return count;
}

static void follow_ptxas(Program *program, const PtxasReport *report, const Launch *launch)
{
    if (report->serializes_wgmma) {
        serialize_wgmma(program->kernel);
        g_ptr_array_add(program->warnings,
                        g_strdup_printf("%s: ptxas serialized this kernel's wgmmas, so each waits for "
                                        "the one before; its log says why",
                                        launch->ptx_path));
    }
    if (report->spill_store_bytes) {
        add_spills(program->kernel, report);
        g_ptr_array_add(program->warnings,
                        g_strdup_printf("%s: ptxas spilled %u bytes of registers to local memory; use a "
                                        "smaller tile or more warps",
                                        launch->ptx_path, report->spill_store_bytes));
    }
}

static void keep_listing(Program *program)
{
    program->listing = g_ptr_array_new();
    program->listed_varying = find_varying(program->kernel);
    FOR_EACH_INSTR (instr, program->kernel)
        g_ptr_array_add(program->listing, kernel_copy_instr(program->kernel, instr));
}

/* An estimate is the least that the kernel needs. ptxas takes more, to start loads early, while that costs no
 * occupancy. */
static uint32_t registers_to_schedule_with(const Program *program, const Gpu *gpu)
{
    const uint32_t free_of_cost =
        program->registers_estimated ? gpu->registers.per_sm / gpu->sm.warps / WARP_SIZE : 0;
    return MAX(MAX(program->registers, free_of_cost), registers_after_setmaxnreg(program->kernel));
}

static Program *build(const Launch *launch, const Gpu *gpu, bool global_is_read, bool wants_details,
                      GError **error)
{
    g_autoptr(Program) program = g_new(Program, 1);
    *program =
        (Program){ launch->trace ? trace_build(launch->trace, gpu, error) : ptx_read(launch, gpu, error),
                   .read_spaces = (uint32_t)global_is_read << SPACE_GLOBAL,
                   .warnings = g_ptr_array_new_with_free_func(g_free) };
    Kernel *kernel = program->kernel;
    PtxasReport report = { 0 };
    if (!kernel || !launch_matches_kernel(launch, kernel, &program->cluster, error) ||
        (launch->ptxas_log &&
         !ptxas_log_parse(launch->ptxas_log, kernel->name, launch->log_at, &report, error)))
        return NULL;

    /* A trace says what is issued and in what order, which for PTX is the work of ptxas. */
    if (!launch->trace)
        optimize(kernel, launch, gpu);
    use_scalar_core(kernel, gpu);
    program->registers = launch->registers ? launch->registers : report.registers;
    program->registers_estimated = program->registers == 0;
    if (program->registers_estimated)
        program->registers =
            estimate_registers(kernel, gpu, (uint32_t)MIN(dim3_volume(launch->block), UINT16_MAX));
    program->barriers = report.barriers ? report.barriers : barriers_used(kernel);
    program->warp_roles = launch->trace ? launch->trace->warp_roles : NULL;
    program->shared_bytes = kernel->shared_end + launch->dynamic_shared_bytes;

    mark_polling_loops(kernel);
    kernel->wants_details = wants_details || launch->wants_listing;
    if (wants_details)
        unfold_wgmma_register_uses(kernel);
    else
        follow_ptxas(program, &report, launch);
    if (!launch->trace && !wants_details)
        schedule_blocks(kernel, gpu, registers_to_schedule_with(program, gpu));
    if (!launch->trace)
        add_jumps(kernel);
    assign_counters(kernel, gpu);
    g_autofree bool *needed = mark_needed(kernel, &program->read_spaces);
    program->details = wants_details ? details_of(kernel, needed) : NULL;
    if (launch->wants_listing)
        keep_listing(program);
    encode_program(program, make_operations(kernel, gpu), needed, gpu);
    return g_steal_pointer(&program);
}

Program *program_new(const Launch *launch, const Gpu *gpu, bool global_is_read, GError **error)
{
    return build(launch, gpu, global_is_read, false, error);
}

Program *program_new_with_details(const Launch *launch, const Gpu *gpu, bool global_is_read, GError **error)
{
    return build(launch, gpu, global_is_read, true, error);
}
