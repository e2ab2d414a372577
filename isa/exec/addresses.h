/* From an address operand to the memory that it names. */
#pragma once

#include "isa/address_map.h"
#include "isa/exec/warp_state.h"

/* One lane's address, resolved. For shared memory the space is SPACE_SHARED if it is the block's own. */
typedef struct {
    Space space;
    Region *region;
    uint64_t address; /* within the region's own space */
    uint32_t rank;
} Place;

void halt_outside(Stepper *stepper, const Instr *instr, Space space, uint64_t address, uint64_t bytes,
                  uint64_t lane);

/* The place has no region unless the `bytes` there are within bounds. */
Place find_place(Stepper *stepper, Space space, uint64_t address, uint64_t bytes, uint64_t lane);

/* The same, but it then halts too. */
Place locate(Stepper *stepper, const Instr *instr, Space space, uint64_t address, uint64_t bytes,
             uint64_t lane);

/* The same for an operand, which must be known. */
Place locate_operand(Stepper *stepper, const Instr *instr, Space space, const Operand *operand,
                     uint64_t bytes, uint64_t lane);

/* Checks every lane's access and describes it to the timing models. Returns the space, never the generic one.
 * `access` comes with its lanes and bytes set; its offsets last only until a new shape is made. */
Space describe_access(Stepper *stepper, const Instr *instr, Space space, Value address, WarpAccess *access);

/* The same for the block's own shared memory. False, and no halt, if any lane may be amiss. */
bool describe_sound_shared_access(const Stepper *stepper, Value address, WarpAccess *access);

/* From synchronization.c: adds one lane's use of the mbarrier at `operand`, joining it to a like one before
 * it. */
void request_mbarrier(Stepper *stepper, const Instr *instr, const Operand *operand, uint64_t lane,
                      MbarrierRequest use, Request *request);
