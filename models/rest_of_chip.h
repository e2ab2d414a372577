/* Where only a slice of the chip is simulated, the rest is taken to fetch some of its inputs for it, or to
 * have done so. */
#pragma once

#include "models/access.h"

/* The sectors that the slice has had of some neighbouring lines: in the low bits lately, and in the high ones
 * in the age before. Stretches that hash alike share one. */
typedef struct {
    uint8_t sectors[HOST_LINE_BYTES];
} StretchHad;

typedef struct {
    double allowance;          /* bytes that the slice may still read itself; infinite on a whole chip */
    double link_allowance;     /* the same for those that it brings from the other partition */
    double wait;               /* the share of a miss that any further read takes */
    double held;               /* the share of such reads' lines that take no room in the slice's L2 */
    uint64_t first_local_line; /* from here on, lines are no inputs */
    StretchHad *had;           /* null if only the slice's own L2 keeps inputs */
    uint32_t stretches;
    uint64_t lines_had_lately;
} RestOfChip;

static inline bool rest_fetches(const RestOfChip *rest, uint64_t line)
{
    return rest->allowance <= 0 && line < rest->first_local_line;
}

/* The sectors for which the slice pays the link. */
static inline uint32_t rest_leaves_to_cross(RestOfChip *rest, uint64_t line, uint32_t sectors)
{
    if (line >= rest->first_local_line)
        return sectors;
    if (rest->link_allowance <= 0)
        return 0;
    rest->link_allowance -= sector_count(sectors) * SECTOR_BYTES;
    return sectors;
}

static inline bool rest_holds(const RestOfChip *rest, uint64_t line)
{
    enum { PARTS = 256 };
    return rest->held > 0 && rest_fetches(rest, line) && pick_at_random(line, PARTS) < rest->held * PARTS;
}

/* Whether only the slice's smaller L2 has lost these sectors. From now on it has had them. */
static inline bool rest_has_kept(RestOfChip *rest, uint64_t line, uint32_t sectors)
{
    if (!rest->had || line >= rest->first_local_line)
        return false;
    uint8_t *had = &rest->had[pick_quickly(line / sizeof(StretchHad), rest->stretches)]
                        .sectors[line % sizeof(StretchHad)];
    const bool has_had_all = !(sectors & ~(uint32_t)(*had | *had >> LINE_SECTORS));
    rest->lines_had_lately += !(*had & low_bits(LINE_SECTORS));
    *had |= (uint8_t)sectors;
    return has_had_all;
}

/* Begins a new age. What the slice has had in neither of the last two is forgotten. */
static inline void rest_grows_older(RestOfChip *rest)
{
    for (StretchHad *stretch = rest->had; stretch < rest->had + rest->stretches; stretch++)
        for (size_t line = 0; line < sizeof(StretchHad); line++)
            stretch->sectors[line] = (uint8_t)(stretch->sectors[line] << LINE_SECTORS);
    rest->lines_had_lately = 0;
}
