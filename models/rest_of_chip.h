/* Where only a slice of the chip is simulated, the rest is taken to fetch some of its inputs for it, or to
 * have done so. On a whole chip all of this is zero. */
#pragma once

#include "models/access.h"

/* The sectors that the slice has had of some neighbouring lines: in the low bits lately, and in the high ones
 * in the age before. Stretches that hash alike share one. */
typedef struct {
    uint8_t sectors[HOST_LINE_BYTES];
} StretchHad;

typedef struct {
    uint64_t first_local_line; /* the lines before it are inputs, which the rest reads too */
    double allowance;          /* bytes of those for which the slice has still to pay DRAM */
    double link_allowance;     /* the same for those that it brings from the other partition */
    double late;               /* the share of new lines that the rest has not fetched in time */
    double held;               /* the share of the rest's lines that take no room in the slice's L2 */
    StretchHad *had;           /* null if only the slice's own L2 keeps inputs */
    uint32_t stretches;
    uint64_t lines_had_lately;
} RestOfChip;

static inline bool rest_shares(const RestOfChip *rest, uint64_t line)
{
    return line < rest->first_local_line;
}

/* Whether the slice itself pays for these sectors of an input. */
static inline bool pays_from(double *allowance, uint32_t sectors)
{
    if (*allowance <= 0)
        return false;
    *allowance -= sector_count(sectors) * SECTOR_BYTES;
    return true;
}

static inline bool is_among(uint64_t key, double share)
{
    enum { PARTS = 256 };
    return pick_at_random(key, PARTS) < share * PARTS;
}

/* Neighbouring lines come together. So a tile that is all in one piece is on time or not as a whole, while
 * one of scattered rows, which many other blocks have parts of, is nearly always late. */
static inline bool rest_is_late_with(const RestOfChip *rest, uint64_t line)
{
    enum { PIECE_LINES = 32 * KIB / LINE_BYTES };
    return is_among(line / PIECE_LINES, rest->late);
}

static inline bool rest_holds(const RestOfChip *rest, uint64_t line)
{
    return rest_shares(rest, line) && rest->allowance <= 0 && is_among(line, rest->held);
}

/* Whether only the slice's smaller L2 has lost these sectors of an input. From now on it has had them. */
static inline bool rest_has_kept(RestOfChip *rest, uint64_t line, uint32_t sectors)
{
    if (!rest->had)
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
