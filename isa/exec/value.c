#include "isa/exec/value.h"

ShapeTable *shape_table_new(uint32_t generation)
{
    ShapeTable *table = g_new0(ShapeTable, 1);
    table->capacity = 256;
    table->shapes = g_new0(Shape, table->capacity);
    table->count = UNIFORM + 1;
    table->generation = generation;
    int64_t lanes[WARP_SIZE];
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        lanes[lane] = lane;
    shape_intern(table, lanes); /* LANE_NUMBERS */
    return table;
}

void shape_table_free(ShapeTable *table)
{
    if (table)
        g_free(table->shapes);
    g_free(table);
}

static ShapeId add_shape(ShapeTable *table, const int64_t offsets[WARP_SIZE], ShapeId *bucket)
{
    if (table->count == table->capacity)
        table->shapes = g_renew(Shape, table->shapes, table->capacity *= 2);
    Shape *shape = &table->shapes[table->count];
    *shape = (Shape){ .next = *bucket };
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        shape->offsets[lane] = offsets[lane];
        shape->least = MIN(shape->least, offsets[lane]);
        shape->most = MAX(shape->most, offsets[lane]);
        shape->any_bits |= (uint64_t)offsets[lane];
        shape->odd |= (uint32_t)(offsets[lane] & 1) << lane;
    }
    return *bucket = table->count++;
}

RARE ShapeId shape_intern(ShapeTable *table, const int64_t offsets[WARP_SIZE])
{
    uint64_t hash = 0, any_bits = 0;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        hash = (hash << 7 | hash >> 57) + (uint64_t)offsets[lane];
        any_bits |= (uint64_t)offsets[lane];
    }
    if (!any_bits)
        return UNIFORM;
    ShapeId *bucket = &table->buckets[mix_bits(hash) % SHAPE_BUCKETS];
    for (ShapeId id = *bucket; id != UNIFORM; id = table->shapes[id].next)
        if (memcmp(table->shapes[id].offsets, offsets, sizeof table->shapes[id].offsets) == 0)
            return id;
    return add_shape(table, offsets, bucket);
}

RARE static ShapeId remembered_sum(ShapeTable *table, ShapeId a, ShapeId b, uint64_t factor)
{
    const uint64_t place = mix_bits(((uint64_t)a << 32 | b) + factor * 0x10001) % REMEMBERED_SUMS;
    if (table->sums[place].a != a || table->sums[place].b != b || table->sums[place].factor != factor) {
        int64_t offsets[WARP_SIZE];
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            offsets[lane] = (int64_t)((uint64_t)table->shapes[a].offsets[lane] +
                                      (uint64_t)table->shapes[b].offsets[lane] * factor);
        table->sums[place].a = a;
        table->sums[place].b = b;
        table->sums[place].factor = factor;
        table->sums[place].sum = shape_intern(table, offsets);
    }
    return table->sums[place].sum;
}

ShapeId shape_sum(ShapeTable *table, ShapeId a, ShapeId b, uint64_t factor)
{
    return b == UNIFORM ? a : a == UNIFORM && factor == 1 ? b : remembered_sum(table, a, b, factor);
}

Value value_of_lanes(ShapeTable *table, const uint64_t lanes[WARP_SIZE], uint32_t unknown, uint32_t width)
{
    if (unknown == ALL_LANES)
        return unknown_value();
    const uint64_t base = lanes[lowest_bit(~unknown)] & low_bits(width);
    int64_t offsets[WARP_SIZE];
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        offsets[lane] = unknown >> lane & 1 ? 0 : sign_extend(lanes[lane] - base, width);
    return (Value){ base, shape_intern(table, offsets), unknown };
}

Value value_of_mask(ShapeTable *table, uint32_t mask)
{
    if (mask == 0 || mask == ALL_LANES)
        return uniform(mask & 1);
    uint64_t lanes[WARP_SIZE];
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        lanes[lane] = mask >> lane & 1;
    return value_of_lanes(table, lanes, 0, 1);
}

bool value_widen(const ShapeTable *table, Value *value, uint32_t width, bool is_signed)
{
    if (width >= 64)
        return true;
    const Shape *shape = &table->shapes[value->shape];
    const int64_t lowest = is_signed ? -(INT64_C(1) << (width - 1)) : 0,
                  highest = lowest + (int64_t)low_bits(width);
    const int64_t base =
        is_signed ? sign_extend(value->base, width) : (int64_t)(value->base & low_bits(width));
    if (shape->least < lowest - base || shape->most > highest - base)
        return false;
    value->base = (uint64_t)base;
    return true;
}
