/* Stands in for libcuda.so.1. GPU memory is host memory, and a kernel does what a comment in its PTX says:
 * "mock: fault", "mock: hang" or "mock: crash". Each launch is written to the file that MOCK_LOG names.
 * The nth kernel of the process takes 10 n microseconds. MOCK_NO_DEVICE leaves the machine without a GPU. */
#include "validate/gpu/driver.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_PTX = 218, ILLEGAL_ADDRESS = 700 };
enum { MOST_PARAMETERS = 64, MOST_SHARED_BYTES = 232448, MEMORY_BYTES = 1 << 30 };

struct CuModule {
    char *ptx;
    size_t parameter_count, parameter_bytes[MOST_PARAMETERS];
};

static CuResult sticky_error;
static int kernels_run;
static void *allocations[1024]; /* so that what a process keeps to its end is no leak */
static size_t allocation_count;

static void *keep(void *memory)
{
    return allocations[allocation_count++ % (sizeof allocations / sizeof *allocations)] = memory;
}

#define AS_DECLARATION(name, symbol, parameters) CuResult symbol parameters;
DRIVER_ENTRY_POINTS(AS_DECLARATION)

/* An entry point whose whole work is one expression. */
#define ENTRY(symbol, parameters, work)                                                                      \
    CuResult symbol parameters                                                                               \
    {                                                                                                        \
        work;                                                                                                \
        return sticky_error;                                                                                 \
    }

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */
/* clang-format off */
ENTRY(cuInit, (unsigned flags), sticky_error = getenv("MOCK_NO_DEVICE") ? NO_DEVICE : 0)
ENTRY(cuDriverGetVersion, (int *version), *version = 12080)
ENTRY(cuGetErrorString, (CuResult result, const char **text),
      *text = result == ILLEGAL_ADDRESS ? "an illegal memory access" : result == NO_DEVICE ? "no device" : "invalid")
ENTRY(cuDeviceGet, (int *device, int ordinal), *device = ordinal)
ENTRY(cuDeviceGetName, (char *name, int size, int device), snprintf(name, (size_t)size, "Mock H200"))
ENTRY(cuDevicePrimaryCtxRetain, (CuContext **context, int device), *context = NULL)
ENTRY(cuCtxSetCurrent, (CuContext *context), )
ENTRY(cuCtxSynchronize, (void), )
ENTRY(cuMemFree_v2, (CuAddress address), free((void *)address))
ENTRY(cuMemsetD8_v2, (CuAddress address, unsigned char value, size_t bytes), memset((void *)address, value, bytes))
ENTRY(cuMemcpyHtoD_v2, (CuAddress to, const void *from, size_t bytes), memcpy((void *)to, from, bytes))
ENTRY(cuMemcpyDtoH_v2, (void *to, CuAddress from, size_t bytes), memcpy(to, (void *)from, bytes))
ENTRY(cuModuleUnload, (CuModule *module), (free(module->ptx), free(module)))
ENTRY(cuModuleGetFunction, (CuFunction **function, CuModule *module, const char *name), *function = (void *)module)
ENTRY(cuModuleGetFunctionCount, (unsigned *count, CuModule *module), *count = 1)
ENTRY(cuModuleEnumerateFunctions, (CuFunction **functions, unsigned count, CuModule *module),
      *functions = (void *)module)
ENTRY(cuFuncLoad, (CuFunction *function), )
ENTRY(cuFuncGetAttribute, (int *value, CuFunctionAttribute attribute, CuFunction *function), *value = 42)
ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor,
      (int *blocks, CuFunction *function, int threads, size_t shared_bytes), *blocks = 2048 / threads)
ENTRY(cuEventCreate, (CuEvent **event, unsigned flags), *event = NULL)
ENTRY(cuEventRecord, (CuEvent *event, CuStream *stream), )
ENTRY(cuEventElapsedTime, (float *milliseconds, CuEvent *start, CuEvent *end),
      *milliseconds = 0.01f * (float)kernels_run)
/* clang-format on */

CuResult cuDeviceGetAttribute(int *value, CuDeviceAttribute attribute, int device)
{
    static const int values[] = { [CU_DEVICE_CLOCK_KHZ] = 1500000,
                                  [CU_DEVICE_SMS] = 4,
                                  [CU_DEVICE_L2_BYTES] = 1 << 20,
                                  [CU_DEVICE_MAJOR] = 9,
                                  [CU_DEVICE_MINOR] = 0 };
    *value = values[attribute];
    return 0;
}

CuResult cuMemAlloc_v2(CuAddress *address, size_t bytes)
{
    if (bytes > MEMORY_BYTES)
        return OUT_OF_MEMORY;
    *address = (CuAddress)keep(malloc(bytes));
    return 0;
}

/* Knows ".param .u32 name" and ".param .align 64 .b8 name[128]". */
static void read_parameters(CuModule *module)
{
    const char *list = strchr(strstr(module->ptx, ".entry"), '('), *end = strchr(list, ')');
    for (const char *at = list; (at = strstr(at + 1, ".param")) && at < end;) {
        const size_t length = strcspn(at, ",)");
        const char *count = memchr(at, '[', length), *type = strchr(at + 1, '.');
        module->parameter_bytes[module->parameter_count++] =
            count ? strtoul(count + 1, NULL, 10) : strtoul(type + 2, NULL, 10) / 8;
    }
}

CuResult cuModuleLoadDataEx(CuModule **module, const void *ptx, unsigned count, CuJitOption *options,
                            void **values)
{
    if (!strstr(ptx, ".entry")) {
        snprintf(values[0], (size_t)values[1], "line 1; error: syntax\nfatal");
        return INVALID_PTX;
    }
    *module = keep(calloc(1, sizeof **module));
    (*module)->ptx = strdup(ptx);
    read_parameters(*module);
    return 0;
}

CuResult cuFuncSetAttribute(CuFunction *function, CuFunctionAttribute attribute, int value)
{
    return value > MOST_SHARED_BYTES ? INVALID_VALUE : 0;
}

CuResult cuFuncGetParamInfo(CuFunction *function, size_t index, size_t *offset, size_t *size)
{
    const CuModule *module = (void *)function;
    if (index >= module->parameter_count)
        return INVALID_VALUE;
    *size = module->parameter_bytes[index];
    return 0;
}

/* The map becomes a line of text, for the log. */
CuResult cuTensorMapEncodeTiled(CuTensorMap *map, CuElementType type, uint32_t rank, CuAddress address,
                                const uint64_t *dims, const uint64_t *strides, const uint32_t *box,
                                const uint32_t *element_strides, uint32_t interleave, uint32_t swizzle,
                                uint32_t l2_promotion, uint32_t fills_nan)
{
    snprintf((char *)map->bytes, sizeof map->bytes,
             "map(type %d dims %dx%d stride %d box %ux%u swizzle %u l2 %u)", type, (int)dims[0], (int)dims[1],
             (int)strides[0], box[0], box[1], swizzle, l2_promotion);
    return 0;
}

/* A pointer is shown as the first word it points at, which the launch then overwrites. */
static void log_launch(FILE *log, const CuLaunchConfig *config, const CuModule *module, void **parameters)
{
    fprintf(log, "grid %u,%u block %u cluster %u shared %u:", config->grid[0], config->grid[1],
            config->block[0], config->attribute_count ? config->attributes->value[0] : 1,
            config->shared_bytes);
    for (size_t i = 0; i < module->parameter_count; i++) {
        if (module->parameter_bytes[i] == sizeof(CuTensorMap)) {
            fprintf(log, " %.128s", (const char *)parameters[i]);
        } else if (module->parameter_bytes[i] == sizeof(CuAddress)) {
            int32_t *word = *(int32_t **)parameters[i];
            fprintf(log, " *%d", *word);
            *word = 1000;
        } else {
            fprintf(log, " %d", *(const int32_t *)parameters[i]);
        }
    }
    fputc('\n', log);
}

CuResult cuLaunchKernelEx(const CuLaunchConfig *config, CuFunction *function, void **parameters, void **extra)
{
    const CuModule *module = (void *)function;
    if (strstr(module->ptx, ".entry sweep"))
        return sticky_error;
    kernels_run++;
    FILE *log = getenv("MOCK_LOG") ? fopen(getenv("MOCK_LOG"), "a") : NULL;
    if (log) {
        log_launch(log, config, module, parameters);
        fclose(log);
    }
    while (strstr(module->ptx, "mock: hang"))
        pause();
    if (strstr(module->ptx, "mock: crash"))
        raise(SIGKILL);
    const CuResult earlier = sticky_error;
    if (strstr(module->ptx, "mock: fault"))
        sticky_error = ILLEGAL_ADDRESS;
    return earlier;
}
/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
