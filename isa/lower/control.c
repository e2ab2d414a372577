/* Stall counts. The hardware checks no fixed latency: ptxas gives each instruction a count of cycles that
 * covers them. */
#include "isa/lower/passes.h"
#include "models/register_file.h"

#include <math.h>

typedef struct {
    uint64_t at;
    Cost cost;
} Write;

typedef struct {
    const Gpu *gpu;
    const bool *varying;
    Write *writes; /* the latest, by register */
    GArray *operations;
    uint64_t issued_at, pipe_free[PIPE_COUNT];
    uint64_t sources_ready; /* of the next to issue, and of those folded into it */
    const Instr *previous;
    bool follows_on; /* the next operation runs straight after the last one made */
} Coder;

static void count_reads(const Coder *coder, const Instr *instr, Operation *operation)
{
    for (uint32_t i = 0; i < instr->src_count && order_of(instr) == ORDER_PURE; i++) {
        const Operand source = instr->src[i];
        const Instr *previous = coder->previous;
        bool repeats = false;
        for (uint32_t earlier = 0; earlier < i; earlier++)
            repeats |= instr->src[earlier].reg == source.reg;
        const bool reads = !repeats && registers_taken(coder->varying, source);
        operation->reads += reads;
        const bool is_cached = previous && i < previous->src_count && previous->src[i].reg == source.reg;
        operation->fresh_reads = (uint8_t)(operation->fresh_reads + (reads && !is_cached));
    }
}

/* No more than fit in its interval, which was measured with nothing beside it. */
static uint8_t mma_reads(const Coder *coder, const Instr *instr, Cost cost)
{
    const Gpu *gpu = coder->gpu;
    uint32_t registers = 0;
    for (uint32_t i = 0; i < instr->src_count; i++)
        registers += MAX(registers_taken(coder->varying, instr->src[i]), 1);
    const uint64_t most = MIN(cost.timing.interval * read_ports_for(gpu).per_cycle, UINT8_MAX);
    return (uint8_t)MIN((uint64_t)lround(registers * gpu->registers.mma_reads), most);
}

static void issue(Coder *coder, const Instr *instr, Cost cost)
{
    const uint64_t start = MAX(MAX(coder->sources_ready, coder->issued_at + 1), coder->pipe_free[cost.pipe]);
    if (coder->follows_on) {
        Operation *previous = &g_array_index(coder->operations, Operation, coder->operations->len - 1);
        previous->stall = (uint16_t)CLAMP(start - coder->issued_at, previous->stall, UINT16_MAX);
    }
    const bool is_queue = cost.pipe >= PIPE_WGMMA || cost.pipe == PIPE_CONTROL;
    Operation operation = {
        .waits = instr->waits,
        .action = (uint8_t)instr->action,
        .pipe = (uint8_t)cost.pipe,
        .counter = (uint8_t)instr->counter,
        .stall = (uint16_t)(instr->action == ACTION_branch ? cost.timing.interval : 1),
        .interval = (uint16_t)(is_queue ? 0 : MIN(cost.timing.interval, UINT16_MAX)),
        .latency = (uint16_t)cost.timing.latency,
        .shared_bytes = (uint16_t)cost.shared_bytes,
        .tensor_cycles = cost.tensor_cycles,
        .tensor_load = cost.tensor_load,
        .flops = cost.flops,
        .line = instr->line,
    };
    if (instr->action == ACTION_mma)
        operation.mma_reads = mma_reads(coder, instr, cost);
    else
        count_reads(coder, instr, &operation);
    g_array_append_val(coder->operations, operation);
    coder->issued_at = start;
    coder->pipe_free[cost.pipe] = start + cost.timing.interval;
    coder->previous = instr;
    coder->follows_on = true;
}

static void code_block(Coder *coder, const Block *block)
{
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        FOR_EACH_READ (source, instr) {
            const Write *write = &coder->writes[source->reg];
            if (!write->cost.is_counted)
                coder->sources_ready =
                    MAX(coder->sources_ready,
                        write->at + latency_between(write->cost, instr, source, coder->gpu));
        }
        const Cost cost = cost_of(instr, coder->gpu);
        if (instr->action != ACTION_none)
            issue(coder, instr, cost);
        FOR_EACH_WRITE (result, instr)
            coder->writes[result->reg] = (Write){ coder->issued_at, cost };
    }
}

/* Codes a one-block loop again as its own successor, so that it covers what the iteration before left
 * running. */
static void code_second_iteration(Coder *coder, const Block *block, uint32_t first)
{
    const uint32_t again = coder->operations->len;
    code_block(coder, block);
    Operation *operations = &g_array_index(coder->operations, Operation, 0);
    operations[coder->operations->len - 1].stall = operations[again - 1].stall;
    g_array_remove_range(coder->operations, first, again - first);
}

GArray *make_operations(const Kernel *kernel, const Gpu *gpu)
{
    g_autofree bool *varying = find_varying(kernel);
    g_autofree Write *writes = g_new0(Write, register_count(kernel));
    Coder coder = { gpu, varying, writes, .operations = g_array_new(false, true, sizeof(Operation)) };
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        const uint32_t first = coder.operations->len;
        code_block(&coder, block);
        if (block->loop_end == block->index + 1 && coder.operations->len > first)
            code_second_iteration(&coder, block, first);
        /* A stall count cannot depend on which way a branch goes, and a branch's own covers most latencies.
         */
        coder.follows_on = coder.operations->len > first && !branch_of(block) && block->targets->len;
    }
    return coder.operations;
}
