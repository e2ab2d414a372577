/* One launch of a launch file, assembled and with its parameters laid out for the driver. */
#pragma once

#include "isa/launch/launch.h"
#include "validate/gpu/device.h"

typedef struct {
    const Launch *launch;
    CuModule *module;
    CuFunction *function;
    GPtrArray *parameters; /* of each parameter's bytes */
    uint32_t registers, blocks_per_sm;
} DeviceKernel;

/* `addresses` holds the place of each of the file's buffers. Clear the kernel even if this fails. */
bool device_kernel_prepare(DeviceKernel *kernel, const Device *device, const LaunchFile *file,
                           const Launch *launch, const CuAddress *addresses, GError **error);
void device_kernel_clear(DeviceKernel *kernel, const Device *device);

bool device_kernel_queue(const DeviceKernel *kernel, const Device *device, GError **error);
