/* Literals and constant expressions. */
#include "isa/ptx/parser.h"

#include <errno.h>

typedef struct {
    uint64_t bits;
    Type real; /* TYPE_f32 or TYPE_f64, or TYPE_none for an integer */
} Number;

/* literal = decimal | "0x" hex | "0b" binary | "0" octal | "0f" hex{8} | "0d" hex{16} | real */
static bool parse_literal(Parser *parser, Number *number)
{
    const char *text = parser->token->text;
    const char prefix = (char)(text[0] == '0' ? g_ascii_tolower(text[1]) : '\0');
    char *end = NULL;
    errno = 0;
    if (prefix == 'f' || prefix == 'd')
        *number = (Number){ g_ascii_strtoull(text + 2, &end, 16), prefix == 'f' ? TYPE_f32 : TYPE_f64 };
    else if (prefix != 'x' && strpbrk(text, ".eE"))
        *number = (Number){ type_encode(TYPE_f64, g_ascii_strtod(text, &end)), TYPE_f64 };
    else
        *number =
            (Number){ prefix == 'b' ? g_ascii_strtoull(text + 2, &end, 2) : g_ascii_strtoull(text, &end, 0),
                      TYPE_none };
    if ((errno && !number->real) || (*end && !g_str_equal(end, "U")))
        return syntax_error(parser, "'%s' is not a number; write it as PTX does, in 64 bits at most", text);
    advance(parser);
    return true;
}

static bool parse_binary(Parser *parser, uint32_t least_precedence, Number *left);

/* unary = literal | "WARP_SZ" | "(" expression ")" | ("-" | "+" | "~" | "!") unary */
static bool parse_unary(Parser *parser, Number *number)
{
    *number = (Number){ WARP_SIZE, TYPE_none };
    if (parser->token->kind == TOKEN_NUMBER)
        return parse_literal(parser, number);
    if (consume(parser, "WARP_SZ"))
        return true;
    const char sign = parser->token->text[0];
    if (parser->token->kind != TOKEN_SIGN || !strchr("(-+~!", sign))
        return syntax_error(parser, "found '%s' where a value belongs; check that ptxas accepts this file",
                            parser->token->text);
    advance(parser);
    if (!descend(parser) ||
        !(sign == '(' ? parse_binary(parser, 0, number) && expect(parser, ")") : parse_unary(parser, number)))
        return false;
    parser->nesting--;
    if (sign == '-')
        number->bits =
            number->real ? number->bits ^ UINT64_C(1) << (type_bits(number->real) - 1) : 0 - number->bits;
    else if (sign == '~' || sign == '!')
        number->bits = sign == '~' ? ~number->bits : !number->bits;
    return true;
}

/* 0 for what is no binary operator. */
static uint32_t precedence_of(const Token *token)
{
    static const char *const levels[][3] = { { "|" },        { "^" },      { "&" },
                                             { "<<", ">>" }, { "+", "-" }, { "*", "/", "%" } };
    for (uint32_t level = 0; level < G_N_ELEMENTS(levels); level++)
        for (uint32_t i = 0; i < G_N_ELEMENTS(levels[0]); i++)
            if (g_strcmp0(levels[level][i], token->text) == 0)
                return level + 1;
    return 0;
}

static uint64_t apply(char sign, uint64_t a, uint64_t b)
{
    switch (sign) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return a << (b & 63);
    case '>': return (uint64_t)((int64_t)a >> (b & 63));
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '%': return a % b;
    case '/': return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
    default: return a;
    }
}

/* expression = unary { operator unary } */
static bool parse_binary(Parser *parser, uint32_t least_precedence, Number *left)
{
    if (!parse_unary(parser, left))
        return false;
    for (uint32_t precedence; (precedence = precedence_of(parser->token)) > least_precedence;) {
        const char sign = advance(parser)->text[0];
        Number right;
        if (!parse_binary(parser, precedence, &right))
            return false;
        if (left->real || right.real || (right.bits == 0 && (sign == '/' || sign == '%')))
            return syntax_error(parser, "cannot work out this expression; write its value instead");
        left->bits = apply(sign, left->bits, right.bits);
    }
    return true;
}

bool parse_constant(Parser *parser, Type type, uint64_t *bits)
{
    Number number;
    if (!parse_binary(parser, 0, &number))
        return false;
    const bool wants_real = type == TYPE_f32 || type == TYPE_f64;
    const Type wanted = wants_real ? type : type_bits(type) == 32 ? TYPE_f32 : number.real;
    if (number.real && number.real != wanted)
        *bits = type_encode(wanted, type_decode(number.real, number.bits));
    else
        *bits = type == TYPE_pred ? number.bits != 0 : number.bits;
    return true;
}

bool parse_count(Parser *parser, uint32_t most, uint32_t *count)
{
    uint64_t value = 0;
    if (!parse_constant(parser, TYPE_u64, &value))
        return false;
    *count = (uint32_t)value;
    return value <= most ||
           syntax_error(parser, "%" PRId64 " is out of range; give 0 to %u", (int64_t)value, most);
}
