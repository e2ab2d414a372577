/* Whether the GPU would accept a launch. */
#pragma once

#include "isa/program.h"
#include "models/occupancy.h"

bool admit_launch(const Gpu *gpu, const Launch *launch, const Program *program, Occupancy *occupancy,
                  GError **error);
