/* Holds a launch against what its kernel declares. */
#pragma once

#include "isa/kernel.h"
#include "isa/launch/launch.h"

/* Also settles the cluster's shape, which either may give. */
bool launch_matches_kernel(const Launch *launch, const Kernel *kernel, Dim3 *cluster, GError **error);
