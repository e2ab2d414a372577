/* Operands. Vectors are flattened, and a 128-bit register is two of 64. */
#include "isa/address_map.h"
#include "isa/ptx/parser.h"

static const char *const special_names[SPECIAL_COUNT] = {
#define SPECIAL(name, ...) "%" #name,
#include "isa/specials.def"
};

static void append(GArray *operands, Operand operand)
{
    g_array_append_val(operands, operand);
}

static Operand *last_of(GArray *operands)
{
    return &g_array_index(operands, Operand, operands->len - 1);
}

/* Finds "%r12" whether it was declared by that name or as part of %r<N>. */
static const Symbol *find_register(const Scope *scope, char *name, uint32_t *index)
{
    for (; scope; scope = scope->outer) {
        const Symbol *symbol = g_hash_table_lookup(scope->symbols, name);
        *index = 0;
        if (symbol && !symbol->range)
            return symbol->kind == SYMBOL_REGISTER ? symbol : NULL;
        for (size_t length = strlen(name); length > 1 && g_ascii_isdigit(name[length - 1]); length--) {
            const uint64_t number = g_ascii_strtoull(name + length - 1, NULL, 10);
            const char digit = name[length - 1];
            name[length - 1] = '\0';
            symbol = g_hash_table_lookup(scope->symbols, name);
            name[length - 1] = digit;
            if (symbol && number < symbol->range) {
                *index = (uint32_t)number;
                return symbol->kind == SYMBOL_REGISTER ? symbol : NULL;
            }
        }
    }
    return NULL;
}

/* The element that a suffix such as ".y" picks, or -1. */
static int32_t element_named(const char *suffix)
{
    static const char letters[] = "xyzwrgba";
    const char *letter = strlen(suffix) == 2 ? strchr(letters, suffix[1]) : NULL;
    return letter ? (int32_t)(letter - letters) % 4 : -1;
}

static bool accept_register(Parser *parser, GArray *operands)
{
    const char *text = parser->token->text, *suffix = text + strcspn(text, ".");
    g_autofree char *name = g_strndup(text, (size_t)(suffix - text));
    uint32_t index = 0;
    const Symbol *symbol = find_register(parser->scope, name, &index);
    const int32_t element = element_named(suffix);
    if (!symbol || (*suffix && (element < 0 || (uint32_t)element >= symbol->vector)))
        return false;
    const uint32_t parts = symbol->vector * (symbol->type == TYPE_b128 ? 2 : 1);
    for (uint32_t part = 0; part < parts; part++) {
        const Reg reg = symbol->first + index * parts + part;
        if (!*suffix || part == (uint32_t)element)
            append(operands, (Operand){ .reg = reg, .width = parser->kernel->widths->data[reg] });
    }
    advance(parser);
    return true;
}

static Special special_named(const char *name)
{
    static const char *const always_zero[] = { "%envreg", "%pm", "%current_graph_exec" };
    for (size_t i = 0; i < G_N_ELEMENTS(always_zero); i++)
        if (g_str_has_prefix(name, always_zero[i]))
            return SPECIAL__zero;
    Special special = 0;
    while (special < SPECIAL_COUNT && !g_str_equal(special_names[special], name))
        special++;
    return special;
}

/* A special register is read by an instruction of its own, into a fresh register. */
static bool accept_special(Parser *parser, GArray *operands)
{
    const char *text = parser->token->text, *suffix = text + strcspn(text, ".");
    g_autofree char *name = g_strndup(text, (size_t)(suffix - text));
    const Special special = special_named(name);
    const int32_t axis = *suffix ? element_named(suffix) : 0;
    if (special == SPECIAL_COUNT || axis < 0 || axis >= AXES)
        return false;
    const bool tells_time = special >= SPECIAL_clock && special <= SPECIAL_globaltimer_hi;
    const bool is_wide =
        special == SPECIAL_clock64 || special == SPECIAL_globaltimer || special == SPECIAL_gridid;
    const Operand value = kernel_new_register(parser->kernel, is_wide ? 64 : 32);
    *guard_of(EMIT(parser, form_of(tells_time ? OP__clock : OP__special, is_wide ? TYPE_u64 : TYPE_u32),
                   value, constant(special * AXES + (uint32_t)axis))) = constant(1);
    append(operands, value);
    advance(parser);
    return true;
}

/* In a cooperative launch the driver passes the address of the grid's barrier in these two registers. */
static bool parse_grid_barrier(Parser *parser, GArray *operands)
{
    const bool is_upper_half = g_str_equal(advance(parser)->text, "%envreg1");
    if (!place_variable(parser, &parser->grid_barrier))
        return false;
    append(operands, constant((uint32_t)(parser->grid_barrier.address >> (is_upper_half ? 32 : 0))));
    return true;
}

static bool undeclared(Parser *parser)
{
    return syntax_error(
        parser, "'%s' is not declared as something that can stand here; declare it, or correct the name",
        parser->token->text);
}

/* location = (register | variable ["[" number "]"] | function) [("+" | "-") constant] */
static bool parse_location(Parser *parser, bool wants_generic, GArray *operands)
{
    Symbol *symbol = look_up(parser, parser->token->text);
    uint64_t offset = 0;
    if (symbol && symbol->kind == SYMBOL_VARIABLE) {
        if (!place_variable(parser, symbol))
            return false;
        advance(parser);
        if (consume(parser, "[") && !(parse_constant(parser, TYPE_u64, &offset) && expect(parser, "]")))
            return false;
        Operand address = symbol->space == SPACE_SHARED ? parser->shared_base : constant(0);
        address.bits = symbol->address + offset * type_bytes(symbol->type) +
                       (wants_generic ? window_of(symbol->space) : 0);
        address.in_dynamic_shared = symbol->space == SPACE_SHARED && symbol->is_external;
        append(operands, address);
        parser->kernel->generic_spaces |= (uint32_t)wants_generic << symbol->space;
    } else if (symbol && symbol->kind == SYMBOL_FUNCTION) {
        advance(parser);
        append(operands, constant(function_address(parser, symbol)));
    } else if (symbol && symbol->kind == SYMBOL_CALL_PARAMETER) {
        advance(parser);
        append(operands, constant(0));
        if (!copy_to_local(parser, symbol, last_of(operands)))
            return false;
    } else if (g_str_has_prefix(parser->token->text, "%reserved_smem_offset_")) {
        const char *name = advance(parser)->text;
        const bool is_end = g_str_has_suffix(name, "_end") || g_str_has_suffix(name, "_cap");
        append(operands, is_end ? constant(parser->gpu->shared.reserved_bytes) : parser->shared_base);
    } else if (!accept_register(parser, operands) && !accept_special(parser, operands)) {
        return undeclared(parser);
    }
    if (!looking_at(parser, "+") && !looking_at(parser, "-"))
        return true;
    if (!parse_constant(parser, TYPE_u64, &offset))
        return false;
    last_of(operands)->bits += offset;
    return true;
}

/* Outside an address, an operand is a register or a constant but not their sum. */
static void add_up(Parser *parser, Operand *operand)
{
    if (!operand->reg || (!operand->bits && !operand->in_dynamic_shared))
        return;
    const Operand base = { .reg = operand->reg, .width = operand->width };
    const Operand offset = { .bits = operand->bits, .in_dynamic_shared = operand->in_dynamic_shared };
    *operand = kernel_new_register(parser->kernel, base.width);
    *guard_of(EMIT(parser, form_of(OP_add, base.width == 64 ? TYPE_u64 : TYPE_u32), *operand, base, offset)) =
        constant(1);
}

/* scalar = ["!"] location | constant */
static bool parse_scalar(Parser *parser, Type type, GArray *operands)
{
    const bool negated = looking_at(parser, "!") && parser->token[1].kind == TOKEN_WORD && advance(parser);
    if (parser->token->kind != TOKEN_WORD || looking_at(parser, "WARP_SZ")) {
        append(operands, constant(0));
        return parse_constant(parser, type, &last_of(operands)->bits);
    }
    if (looking_at(parser, "%envreg1") || looking_at(parser, "%envreg2"))
        return parse_grid_barrier(parser, operands);
    if (!parse_location(parser, false, operands))
        return false;
    add_up(parser, last_of(operands));
    last_of(operands)->negated = negated;
    return true;
}

/* source = scalar | "{" scalar { "," scalar } "}" */
bool parse_source(Parser *parser, Type type, GArray *operands)
{
    if (!consume(parser, "{"))
        return parse_scalar(parser, type, operands);
    do {
        if (!parse_scalar(parser, type, operands))
            return false;
    } while (consume(parser, ","));
    return expect(parser, "}");
}

/* results = result ["|" result] | "{" result { "," result } "}";  result = register | "_" */
bool parse_results(Parser *parser, GArray *operands)
{
    const bool is_vector = consume(parser, "{");
    do {
        if (consume(parser, "_"))
            append(operands, constant(0));
        else if (!accept_register(parser, operands))
            return undeclared(parser);
    } while (consume(parser, is_vector ? "," : "|"));
    return !is_vector || expect(parser, "}");
}

/* address = "[" (location | constant) ["," source] "]" */
bool parse_address(Parser *parser, Space space, GArray *operands)
{
    return expect(parser, "[") &&
           (parser->token->kind == TOKEN_WORD ? parse_location(parser, space == SPACE_GENERIC, operands)
                                              : parse_scalar(parser, TYPE_u64, operands)) &&
           (!consume(parser, ",") || parse_source(parser, TYPE_s32, operands)) && expect(parser, "]");
}
