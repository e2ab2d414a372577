/* The video instructions, whose operands name bytes and half-words. The selectors become a fourth source. */
#include "isa/video.h"
#include "isa/ptx/parser.h"

/* operand = (register | constant) ["." selector] */
static bool parse_selected(Parser *parser, bool is_result, Operand *operand, const char **selector)
{
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof(Operand));
    const Token *whole = parser->token;
    const char *dot = whole->kind == TOKEN_WORD ? strchr(whole->text, '.') : NULL;
    g_autofree char *name = dot ? g_strndup(whole->text, (size_t)(dot - whole->text)) : NULL;
    const Token bare[] = { { TOKEN_WORD, whole->line, name }, { TOKEN_END, whole->line, "" } };
    *selector = dot ? dot + 1 : NULL;
    parser->token = dot ? bare : whole;
    const bool parsed =
        is_result ? parse_results(parser, operands) : parse_source(parser, TYPE_u32, operands);
    parser->token = dot ? whole + 1 : parser->token;
    *operand = parsed ? g_array_index(operands, Operand, 0) : constant(0);
    return parsed;
}

/* "b2" or "h1" of one register. */
static bool read_part(const char *text, uint16_t *selector)
{
    const uint32_t bits = !text ? 32 : text[0] == 'b' ? 8 : 16;
    const uint32_t index = text && text[1] ? (uint32_t)(text[1] - '0') : 0;
    *selector = video_part(index * bits, bits);
    return !text || (strchr("bh", text[0]) && strlen(text) == 2 && index < 32 / bits);
}

/* "b7654" or "h32": a digit for each element, the highest first. A result lists only those it writes. */
static bool read_elements(const char *text, uint32_t count, uint32_t position, uint16_t *selector)
{
    static const char *const defaults[2][3] = { { "h10", "h10", "h32" }, { "b3210", "b3210", "b7654" } };
    const bool is_result = position == 0;
    text = text ? text : defaults[count == 4][position];
    *selector = 0;
    if (text[0] != (count == 4 ? 'b' : 'h') || (!is_result && strlen(text) != count + 1))
        return false;
    for (text++; *text; text++) {
        const uint32_t element = (uint32_t)(*text - '0');
        if (element >= (is_result ? count : 2 * count))
            return false;
        *selector = (uint16_t)(is_result ? *selector | 1U << element : (uint32_t)*selector << 4 | element);
    }
    return true;
}

/* video = result "," source "," source ["," source] ";" */
bool parse_video(Parser *parser, const Form *form)
{
    Operand operands[3], third = constant(0);
    uint16_t selectors[3];
    const char *text = NULL;
    for (uint32_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        if ((i && !expect(parser, ",")) || !parse_selected(parser, i == 0, &operands[i], &text))
            return false;
        if (!(form->vector ? read_elements(text, form->vector == 4 ? 4 : 2, i, &selectors[i])
                           : read_part(text, &selectors[i])))
            return statement_error(parser, "'.%s' selects nothing here; see %s in the PTX specification",
                                   text, opcode_info[form->opcode].mnemonic);
    }
    if (consume(parser, ",") && !parse_selected(parser, false, &third, &text))
        return false;
    EMIT(parser, *form, operands[0], operands[1], operands[2], third,
         constant(video_selectors(selectors[0], selectors[1], selectors[2])));
    return expect(parser, ";");
}
