/* Reads one kernel out of a PTX module. */
#pragma once

#include "isa/kernel.h"
#include "isa/launch/launch.h"

Kernel *ptx_read(const Launch *launch, const Gpu *gpu, GError **error);
