#include "isa/exec/region.h"

/* Bytes are handled a word of flags at a time. */
enum { PAGE_BYTES = 4096, CHUNK_BYTES = 64, PAGE_CHUNKS = PAGE_BYTES / CHUNK_BYTES };

/* The written bytes of a page that are known. */
typedef struct {
    uint64_t chunks; /* a bit for each word of `flags` that is not 0 */
    uint64_t flags[PAGE_CHUNKS];
    uint8_t bytes[PAGE_BYTES];
} Known;

/* A kernel's output is seldom known and is written all over, so it takes little more room than this. */
struct Page {
    uint64_t whole_chunks; /* a bit for each that is written throughout */
    uint64_t *written;     /* the flags of the others; null if all of those are 0 */
    Known *known;          /* null until a byte is */
};

typedef struct {
    uint64_t page, word, offset; /* the offset is within the page */
    uint64_t size, flags;
} Chunk;

static Chunk chunk_at(const Region *region, uint64_t address, uint64_t size)
{
    const uint64_t offset = address - region->start, taken = MIN(size, CHUNK_BYTES - offset % CHUNK_BYTES);
    return (Chunk){ offset / PAGE_BYTES, offset % PAGE_BYTES / CHUNK_BYTES, offset % PAGE_BYTES, taken,
                    low_bits((uint32_t)taken) << offset % CHUNK_BYTES };
}

typedef struct {
    uint64_t address, end;
    RegionWriter *write;
    void *what;
} Promise;

static bool overlaps(const Promise *promise, uint64_t address, uint64_t size)
{
    return MAX(promise->address, address) < MIN(promise->end, address + size);
}

/* Makes the writes that a range awaits, but for those that are about to be overwritten whole. */
static void keep_promises(Region *region, uint64_t address, uint64_t size, bool overwrites)
{
    for (uint32_t i = region->promises ? region->promises->len : 0; i--;) {
        const Promise promise = g_array_index(region->promises, Promise, i);
        if (!overlaps(&promise, address, size))
            continue;
        g_array_remove_index_fast(region->promises, i);
        if (!overwrites || promise.address < address || promise.end > address + size)
            promise.write(region, promise.what);
        g_free(promise.what);
    }
}

void region_promise(Region *region, uint64_t address, uint64_t size, RegionWriter *write, const void *what,
                    size_t what_bytes)
{
    keep_promises(region, address, size, true);
    if (!region->promises)
        region->promises = g_array_new(false, false, sizeof(Promise));
    g_array_append_vals(region->promises,
                        &(Promise){ address, address + size, write, g_memdup2(what, what_bytes) }, 1);
}

void region_reset(Region *region)
{
    for (uint32_t i = 0; region->promises && i < region->promises->len; i++)
        g_free(g_array_index(region->promises, Promise, i).what);
    g_clear_pointer(&region->promises, g_array_unref);
    for (uint64_t i = 0; region->pages && i < divide_up(region->size, PAGE_BYTES); i++) {
        g_free(region->pages[i].written);
        g_free(region->pages[i].known);
    }
    g_clear_pointer(&region->pages, g_free);
}

static bool starts_known(const Region *region)
{
    return region->initial || (region->buffer && buffer_is_known(region->buffer));
}

static bool read_initial(const Region *region, uint64_t address, uint64_t size, uint8_t *out)
{
    const uint64_t offset = address - region->start;
    if (offset + size <= region->zeroed) {
        memset(out, 0, size);
        return true;
    }
    if (!starts_known(region) || (region->buffer && offset + size > buffer_bytes(region->buffer)))
        return false;
    if (region->initial)
        memcpy(out, region->initial + offset, size);
    else
        buffer_copy_contents(region->buffer, offset, size, out);
    return true;
}

static uint64_t written_in(const Page *page, Chunk chunk)
{
    if (page->whole_chunks >> chunk.word & 1)
        return chunk.flags;
    return page->written ? page->written[chunk.word] & chunk.flags : 0;
}

bool region_read(Region *region, uint64_t address, uint64_t size, void *out)
{
    keep_promises(region, address, size, false);
    if (!region->pages)
        return read_initial(region, address, size, out);
    for (uint64_t done = 0; done < size;) {
        const Chunk chunk = chunk_at(region, address + done, size - done);
        const Page *page = &region->pages[chunk.page];
        const Known *known = page->known;
        const uint64_t written = written_in(page, chunk);
        uint8_t *bytes = (uint8_t *)out + done;
        if ((written && (!known || written & ~known->flags[chunk.word])) ||
            (written != chunk.flags && !read_initial(region, address + done, chunk.size, bytes)))
            return false;
        if (known && written == chunk.flags)
            memcpy(bytes, known->bytes + chunk.offset, chunk.size);
        else if (known)
            FOR_EACH_BIT (byte, written >> chunk.offset % CHUNK_BYTES)
                bytes[byte] = known->bytes[chunk.offset + byte];
        done += chunk.size;
    }
    return true;
}

/* Returns the chunk's page. */
static Page *note_written(Region *region, Chunk chunk)
{
    if (!region->pages)
        region->pages = g_new0(Page, divide_up(region->size, PAGE_BYTES));
    Page *page = &region->pages[chunk.page];
    uint64_t flags = chunk.flags;
    if (page->whole_chunks >> chunk.word & 1)
        return page;
    if (flags != UINT64_MAX) {
        if (!page->written)
            page->written = g_new0(uint64_t, PAGE_CHUNKS);
        flags = page->written[chunk.word] |= flags;
    }
    page->whole_chunks |= (uint64_t)(flags == UINT64_MAX) << chunk.word;
    if (page->whole_chunks == UINT64_MAX)
        g_clear_pointer(&page->written, g_free);
    return page;
}

void region_write(Region *region, uint64_t address, uint64_t size, const void *bytes)
{
    keep_promises(region, address, size, true);
    for (uint64_t done = 0; done < size;) {
        const Chunk chunk = chunk_at(region, address + done, size - done);
        Page *page = note_written(region, chunk);
        if (!page->known)
            page->known = memset(g_new(Known, 1), 0, offsetof(Known, bytes));
        memcpy(page->known->bytes + chunk.offset, (const uint8_t *)bytes + done, chunk.size);
        page->known->flags[chunk.word] |= chunk.flags;
        page->known->chunks |= UINT64_C(1) << chunk.word;
        done += chunk.size;
    }
}

/* The chunks of a page that lie in a range of the region's offsets. */
static uint64_t chunks_between(uint64_t page, uint64_t first, uint64_t end)
{
    const uint64_t start = page * PAGE_BYTES;
    return low_bits((uint32_t)divide_up(MIN(end - start, PAGE_BYTES), CHUNK_BYTES)) &
           ~low_bits((uint32_t)((MAX(first, start) - start) / CHUNK_BYTES));
}

bool region_may_know(const Region *region, uint64_t address, uint64_t size)
{
    const uint64_t offset = address - region->start;
    if (starts_known(region) || offset < region->zeroed)
        return true;
    for (uint32_t i = 0; region->promises && i < region->promises->len; i++)
        if (overlaps(&g_array_index(region->promises, Promise, i), address, size))
            return true;
    for (uint64_t i = offset / PAGE_BYTES; region->pages && i < divide_up(offset + size, PAGE_BYTES); i++) {
        const Known *known = region->pages[i].known;
        if (known && known->chunks & chunks_between(i, offset, offset + size))
            return true;
    }
    return false;
}

static void forget_chunk(Region *region, Chunk chunk)
{
    Known *known = note_written(region, chunk)->known;
    if (known) {
        known->flags[chunk.word] &= ~chunk.flags;
        known->chunks &= ~((uint64_t)!known->flags[chunk.word] << chunk.word);
    }
}

static void forget_chunks(Region *region, uint64_t address, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        const Chunk chunk = chunk_at(region, address + done, size - done);
        forget_chunk(region, chunk);
        done += chunk.size;
    }
}

void region_forget(Region *region, uint64_t address, uint64_t size)
{
    keep_promises(region, address, size, true);
    if (region_may_know(region, address, size))
        forget_chunks(region, address, size);
}

HOT_PATH void region_forget_lanes(Region *region, uint64_t address, uint64_t size, const WarpAccess *access)
{
    keep_promises(region, address, size, false);
    if (!region_may_know(region, address, size))
        return;
    Chunk pending = chunk_at(region, address, 0);
    FOR_EACH_BIT (lane, access->lanes) {
        const uint64_t own = access->base + (uint64_t)access->offsets[lane];
        const Chunk chunk = chunk_at(region, own, access->bytes);
        if (G_UNLIKELY(chunk.size < access->bytes))
            forget_chunks(region, own, access->bytes);
        if (chunk.page != pending.page || chunk.word != pending.word) {
            forget_chunk(region, pending);
            pending = chunk;
        }
        pending.flags |= chunk.flags;
    }
    forget_chunk(region, pending);
}

void region_copy(Region *to, uint64_t to_address, Region *from, uint64_t from_address, uint64_t size)
{
    if (!region_may_know(from, from_address, size)) {
        region_forget(to, to_address, size);
        return;
    }
    for (uint64_t done = 0, step = 0; done < size; done += step) {
        uint8_t bytes[CHUNK_BYTES];
        step = MIN(size - done, CHUNK_BYTES);
        if (region_read(from, from_address + done, step, bytes))
            region_write(to, to_address + done, step, bytes);
        else if (step == 1)
            region_forget(to, to_address + done, 1);
        else /* part of it may still be known */
            for (uint64_t half = 0; half < 2; half++)
                region_copy(to, to_address + done + half * (step / 2), from,
                            from_address + done + half * (step / 2), half ? step - step / 2 : step / 2);
    }
}
