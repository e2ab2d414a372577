#define _DEFAULT_SOURCE /* madvise */
#include "config/host.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 * MIB };

/* calloc has fresh pages zeroed only when they are touched, which an aligned allocation does not. The block's
 * own address is kept just before the table. */
void *host_table_new(size_t bytes)
{
    const size_t unit = bytes < HUGE_PAGE_BYTES / 2 ? HOST_LINE_BYTES : HUGE_PAGE_BYTES;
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
