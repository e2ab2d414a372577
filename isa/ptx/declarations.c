/* Registers, variables and parameters, and the addresses that they get. */
#include "isa/address_map.h"
#include "isa/ptx/parser.h"

enum { MAX_REGISTERS = 1 << 22, MAX_VARIABLE_BYTES = 1 << 28, MAX_ALIGNMENT = 1 << 16 };

static const struct {
    const char *directive;
    Space space;
} spaces[] = { { ".reg", SPACE_GENERIC }, { ".global", SPACE_GLOBAL },  { ".shared", SPACE_SHARED },
               { ".local", SPACE_LOCAL }, { ".const", SPACE_CONSTANT }, { ".param", SPACE_PARAMETER } };

static const Space *space_declared(const Parser *parser)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        if (looking_at(parser, spaces[i].directive))
            return &spaces[i].space;
    return NULL;
}

bool at_declaration(const Parser *parser)
{
    return space_declared(parser) || looking_at(parser, ".extern");
}

/* attributes = [".extern"] space { ".align" number | ".v2" | ".v4" | type | ".ptr" ... | ".attribute" "(" ...
 * ")" } */
static bool parse_attributes(Parser *parser, Symbol *shape)
{
    *shape = (Symbol){ .vector = 1, .is_external = consume(parser, ".extern") };
    const Space *space = space_declared(parser);
    if (!space)
        return expect(parser, ".param");
    advance(parser);
    shape->space = *space;
    for (bool of_pointee = false; parser->token->kind == TOKEN_DIRECTIVE;) {
        const char *word = advance(parser)->text + 1;
        uint32_t alignment = 0;
        of_pointee |= g_str_equal(word, "ptr");
        if (g_str_equal(word, "align") && !parse_count(parser, MAX_ALIGNMENT, &alignment))
            return false;
        if (g_str_equal(word, "attribute") && !skip_brackets(parser))
            return false;
        if (g_str_equal(word, "v2") || g_str_equal(word, "v4"))
            shape->vector = (uint32_t)g_ascii_digit_value(word[1]);
        if (!of_pointee) {
            shape->alignment = MAX(shape->alignment, alignment);
            shape->type = type_named(word) ? type_named(word) : shape->type;
        }
    }
    if (!shape->type || (shape->space != SPACE_GENERIC && !type_bytes(shape->type)))
        return syntax_error(parser, "'%s' has no type that warpsim knows; use a plain type such as .b32",
                            parser->token->text);
    shape->bytes = (uint64_t)type_bytes(shape->type) * shape->vector;
    shape->alignment = MAX(shape->alignment, (uint32_t)shape->bytes);
    return true;
}

static bool reserve_registers(Parser *parser, Symbol *symbol, uint64_t count, uint32_t width)
{
    if (register_count(parser->kernel) + count > MAX_REGISTERS)
        return syntax_error(parser, "the kernel declares over %d registers; split it", MAX_REGISTERS);
    symbol->first = register_count(parser->kernel);
    while (count--)
        kernel_new_register(parser->kernel, width);
    return true;
}

/* The values of an initializer that an array with no stated size takes its size from. */
static uint32_t count_values(const Token *token)
{
    uint32_t count = 1;
    for (; token->kind != TOKEN_END && !g_str_equal(token->text, ";"); token++)
        count += g_str_equal(token->text, ",");
    return count;
}

/* dimensions = { "[" [number] "]" } */
static bool parse_dimensions(Parser *parser, Symbol *symbol)
{
    while (consume(parser, "[")) {
        uint32_t count = looking_at(parser, "]") ? count_values(parser->token) : 0;
        if ((!count && !parse_count(parser, MAX_VARIABLE_BYTES, &count)) || !expect(parser, "]"))
            return false;
        if (symbol->rank == MAX_ARRAY_RANK)
            return syntax_error(parser, "'%s' has over %d dimensions; flatten it", symbol->name->text,
                                MAX_ARRAY_RANK);
        symbol->extents[symbol->rank++] = count;
        symbol->bytes *= count;
        if (symbol->bytes > MAX_VARIABLE_BYTES)
            return syntax_error(parser, "'%s' exceeds %d MiB; pass it as a buffer", symbol->name->text,
                                MAX_VARIABLE_BYTES / MIB);
    }
    return true;
}

/* declarator = name ["<" number ">"] dimensions */
static bool parse_declarator(Parser *parser, const Symbol *shape, Symbol **declared)
{
    const Token *name = NULL;
    if (!expect_word(parser, &name))
        return false;
    Symbol *symbol = *declared = declare(parser, name, SYMBOL_VARIABLE);
    *symbol = *shape;
    symbol->name = name;
    symbol->kind = shape->space == SPACE_GENERIC     ? SYMBOL_REGISTER
                   : shape->space == SPACE_PARAMETER ? SYMBOL_CALL_PARAMETER
                                                     : SYMBOL_VARIABLE;
    if (consume(parser, "<") && !(parse_count(parser, MAX_REGISTERS, &symbol->range) && expect(parser, ">")))
        return false;
    if (!parse_dimensions(parser, symbol))
        return false;
    const uint32_t bits = type_bits(symbol->type);
    if (symbol->kind == SYMBOL_REGISTER)
        return reserve_registers(
            parser, symbol, MAX(symbol->range, 1U) * divide_up(bits, 64) * symbol->vector, MIN(bits, 64U));
    return symbol->kind != SYMBOL_CALL_PARAMETER ||
           reserve_registers(parser, symbol, divide_up(symbol->bytes, 4), 32);
}

bool parse_parameter(Parser *parser, Symbol **symbol)
{
    Symbol shape;
    return parse_attributes(parser, &shape) && parse_declarator(parser, &shape, symbol);
}

/* declaration = attributes declarator { "," declarator } ["=" initializer] ";" */
bool parse_declaration(Parser *parser)
{
    Symbol shape, *symbol = NULL;
    if (!parse_attributes(parser, &shape))
        return false;
    do {
        if (!parse_declarator(parser, &shape, &symbol))
            return false;
        clear_call_parameter(parser, symbol);
    } while (consume(parser, ","));
    if (!consume(parser, "="))
        return expect(parser, ";");
    symbol->initializer = parser->token;
    return skip_statement(parser);
}

uint64_t function_address(const Parser *parser, const Symbol *function)
{
    guint index = 0;
    g_ptr_array_find(parser->functions, function, &index);
    return CODE_BASE + (uint64_t)index * INSTRUCTION_BYTES;
}

/* pointer = (name | "generic" "(" name ")") ["+" number] */
static bool parse_pointer(Parser *parser, uint64_t *bits)
{
    const bool is_generic = consume(parser, "generic") && consume(parser, "(");
    Symbol *symbol = look_up(parser, parser->token->text);
    if (!symbol || (symbol->kind != SYMBOL_VARIABLE && symbol->kind != SYMBOL_FUNCTION))
        return syntax_error(parser, "'%s' is not declared; declare it first", parser->token->text);
    advance(parser);
    *bits = 0;
    if ((symbol->kind == SYMBOL_VARIABLE && !place_variable(parser, symbol)) ||
        (is_generic && !expect(parser, ")")) ||
        (consume(parser, "+") && !parse_constant(parser, TYPE_u64, bits)))
        return false;
    *bits += symbol->kind == SYMBOL_FUNCTION ? function_address(parser, symbol)
                                             : symbol->address + (is_generic ? window_of(symbol->space) : 0);
    return true;
}

/* value = constant | pointer | mask "(" pointer ")" */
static bool parse_initial_value(Parser *parser, Type type, uint64_t *bits)
{
    if (parser->token->kind == TOKEN_WORD)
        return parse_pointer(parser, bits);
    if (!parse_constant(parser, type, bits))
        return false;
    const uint64_t mask = *bits;
    if (!mask || !consume(parser, "("))
        return true;
    const bool parsed = parse_pointer(parser, bits) && expect(parser, ")");
    *bits = (*bits & mask) >> lowest_bit(mask);
    return parsed;
}

/* What a list inside `depth` pairs of braces stands for. One with too few values is padded with zeros. */
static uint64_t list_bytes(const Symbol *variable, uint32_t depth)
{
    uint64_t bytes = (uint64_t)type_bytes(variable->type) * variable->vector;
    for (uint32_t axis = depth - 1; axis < variable->rank; axis++)
        bytes *= MAX(variable->extents[axis], 1U);
    return bytes;
}

static bool initialize(Parser *parser, const Symbol *variable, GByteArray *segment, uint64_t start)
{
    const Token *resume = parser->token;
    const uint32_t width = type_bytes(variable->type);
    parser->token = variable->initializer;
    uint32_t depth = 0;
    for (uint64_t done = 0; !looking_at(parser, ";");) {
        uint64_t bits = 0;
        depth += looking_at(parser, "{");
        if (looking_at(parser, "}") && depth && done)
            done = round_up(done, list_bytes(variable, depth--));
        if (consume(parser, "{") || consume(parser, "}") || consume(parser, ","))
            continue;
        if (done >= variable->bytes)
            return syntax_error(parser, "'%s' has more values than room; enlarge it", variable->name->text);
        if (!parse_initial_value(parser, variable->type, &bits))
            return false;
        memcpy(segment->data + start + done, &bits, MIN(width, sizeof bits));
        done += width;
    }
    parser->token = resume;
    return true;
}

static bool take_room(Parser *parser, Symbol *variable, uint32_t *end)
{
    variable->address = round_up(*end, variable->alignment);
    *end = (uint32_t)(variable->address + variable->bytes);
    return *end <= MAX_VARIABLE_BYTES ||
           syntax_error(parser, "the variables exceed %d MiB; pass the large ones as buffers",
                        MAX_VARIABLE_BYTES / MIB);
}

bool place_variable(Parser *parser, Symbol *variable)
{
    Kernel *kernel = parser->kernel;
    if (variable->is_placed)
        return true;
    variable->is_placed = true;
    if (variable->space == SPACE_SHARED && variable->is_external) {
        parser->dynamic_shared_alignment = MAX(parser->dynamic_shared_alignment, variable->alignment);
        return true;
    }
    if (variable->space == SPACE_SHARED || variable->space == SPACE_LOCAL)
        return take_room(parser, variable,
                         variable->space == SPACE_SHARED ? &kernel->shared_end : &kernel->local_bytes);

    GByteArray *segment = variable->space == SPACE_GLOBAL ? kernel->global_data : kernel->constant_data;
    const uint32_t old_end = segment->len;
    uint32_t end = old_end;
    if (!take_room(parser, variable, &end))
        return false;
    const uint64_t start = variable->address;
    variable->address += variable->space == SPACE_GLOBAL ? MODULE_DATA_BASE : 0;
    if (end > old_end)
        memset(g_byte_array_set_size(segment, end)->data + old_end, 0, end - old_end);
    if (!descend(parser) || (variable->initializer && !initialize(parser, variable, segment, start)))
        return false;
    parser->nesting--;
    return true;
}
