/* Where everything lies in the simulated generic address space. */
#pragma once

#include "isa/operation.h"

/* Global memory. Nothing lies near zero, so that a null pointer is out of bounds. */
#define CODE_BASE UINT64_C(0x40000000)
#define MODULE_DATA_BASE UINT64_C(0x80000000)
#define BUFFERS_BASE UINT64_C(0x200000000)

/* Each other space has a window of 4 GiB. */
#define WINDOWS_BASE UINT64_C(0x7f0000000000)
enum { WINDOW_BITS = 32 };

/* A shared address carries its block's rank in the cluster from this bit up. */
enum { RANK_SHIFT = 24 };

static inline uint64_t window_of(Space space)
{
    if (space == SPACE_GLOBAL || space == SPACE_GENERIC)
        return 0;
    return WINDOWS_BASE + ((uint64_t)(space == SPACE_SHARED ? SPACE_CLUSTER : space) << WINDOW_BITS);
}

static inline Space space_at(uint64_t generic_address)
{
    const uint64_t window = (generic_address - WINDOWS_BASE) >> WINDOW_BITS;
    return window >= SPACE_CLUSTER && window <= SPACE_PARAMETER ? (Space)window : SPACE_GLOBAL;
}
