#define _DEFAULT_SOURCE /* madvise */
#include "config/host.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 * MIB };

void *host_table_new(size_t bytes)
{
    const size_t unit = bytes < HUGE_PAGE_BYTES / 2 ? HOST_LINE_BYTES : HUGE_PAGE_BYTES;
    void *table = g_aligned_alloc(1, round_up(bytes, unit), unit);
#ifdef MADV_HUGEPAGE
    if (unit == HUGE_PAGE_BYTES)
        madvise(table, round_up(bytes, unit), MADV_HUGEPAGE);
#endif
    return memset(table, 0, bytes);
}

void host_table_free(void *table)
{
    g_aligned_free(table);
}
