#define _DEFAULT_SOURCE /* madvise */
#include "config/host.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 * MIB };

static size_t unit_for(size_t bytes)
{
    return bytes < HUGE_PAGE_BYTES / 2 ? HOST_LINE_BYTES : HUGE_PAGE_BYTES;
}

/* calloc has fresh pages zeroed only when they are touched, which an aligned allocation does not. The block's
 * own address is kept just before the table. */
void *host_table_new(size_t bytes)
{
    const size_t unit = unit_for(bytes);
    void *block = g_malloc0(round_up(bytes, unit) + unit + sizeof block);
    void **table = (void **)round_up((uintptr_t)block + sizeof block, unit);
    table[-1] = block;
#ifdef MADV_HUGEPAGE
    if (unit == HUGE_PAGE_BYTES)
        madvise(table, round_up(bytes, unit), MADV_HUGEPAGE);
#endif
    return table;
}

void host_table_free(void *table)
{
    g_free(((void **)table)[-1]);
}

struct HostPool {
    GPtrArray *tables;
    size_t table_bytes;
    char *next; /* in the last table; and below, what is left of that */
    size_t left;
};

HostPool *host_pool_new(size_t expected_bytes)
{
    HostPool *pool = g_new(HostPool, 1);
    *pool = (HostPool){ g_ptr_array_new_with_free_func(host_table_free),
                        .table_bytes = MIN(expected_bytes, HUGE_PAGE_BYTES) };
    return pool;
}

void host_pool_free(HostPool *pool)
{
    g_ptr_array_unref(pool->tables);
    g_free(pool);
}

/* ASan sees an overrun only at the end of an allocation. */
static size_t next_table_bytes(const HostPool *pool, size_t wanted)
{
#ifdef __SANITIZE_ADDRESS__
    (void)pool;
    return wanted;
#else
    const size_t bytes = MAX(wanted, pool->table_bytes);
    return round_up(bytes, unit_for(bytes));
#endif
}

void *host_pool_take(HostPool *pool, size_t bytes)
{
    const size_t taken = round_up(bytes, HOST_LINE_BYTES);
    if (taken > pool->left) {
        pool->left = next_table_bytes(pool, taken);
        pool->next = host_table_new(pool->left);
        g_ptr_array_add(pool->tables, pool->next);
    }
    pool->left -= taken;
    pool->next += taken;
    return pool->next - taken;
}
