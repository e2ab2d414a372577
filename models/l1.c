#include "models/l1.h"

#include "models/access.h"

uint32_t l1_bytes_beside(const Gpu *gpu, uint32_t shared_bytes)
{
    /* The split comes in steps, which the CUDA C++ Programming Guide lists. */
    static const uint32_t steps_kib[] = { 0, 8, 16, 32, 64, 100, 132, 164, 196 };
    uint32_t taken = gpu->shared.bytes_per_sm;
    for (size_t i = G_N_ELEMENTS(steps_kib); i-- && steps_kib[i] * KIB >= shared_bytes;)
        taken = MIN(taken, steps_kib[i] * KIB);
    return MAX(gpu->l1.bytes - MIN(taken, gpu->l1.bytes), L1_WAYS * LINE_BYTES);
}

L1 l1_of_size(HostPool *pool, uint32_t bytes)
{
    const uint32_t sets = bytes / LINE_BYTES / L1_WAYS;
    return (L1){ host_pool_take(pool, (size_t)sets * L1_WAYS * sizeof(L1Line)), sets, 0 };
}

void l1_warm_host(Warmer *warmer, const L1 *l1)
{
    const size_t bytes = (size_t)l1->set_count * L1_WAYS * sizeof(L1Line);
    if (l1->look_ups >= bytes / BYTES_WARMED_AT_ONCE)
        warm_soon(warmer, l1->lines, bytes);
}

L1Line *l1_set_of(const L1 *l1, uint64_t line)
{
    return &l1->lines[(size_t)pick_evenly(line, l1->set_count) * L1_WAYS];
}

L1Line *l1_claim(L1Line set[L1_WAYS], uint64_t line)
{
    const uint32_t tag = (uint32_t)(line ^ line >> 32 << 20) & 0xfffffff;
    if (set[0].tag == tag)
        return set;
    L1Line moving = set[0];
    for (uint32_t way = 1; way < L1_WAYS && moving.tag != tag; way++) {
        const L1Line next = set[way];
        set[way] = moving;
        moving = next;
    }
    set[0] = moving.tag == tag ? moving : (L1Line){ .tag = tag & 0xfffffff };
    return set;
}
