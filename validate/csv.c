#include "validate/csv.h"

#include "config/files.h"

typedef struct {
    const char *next;
    Location at;
} Reader;

/* cell = '"' { '""' | not-quote } '"' | { not-separator }. Null for a quote that is never closed. */
static char *read_cell(Reader *reader)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    if (*reader->next == '"') {
        for (reader->next++; reader->next[0] != '"' || reader->next[1] == '"'; reader->next++) {
            if (!*reader->next)
                return NULL;
            reader->next += *reader->next == '"';
            reader->at.line += *reader->next == '\n';
            g_string_append_c(cell, *reader->next);
        }
        reader->next++;
    }
    const size_t length = strcspn(reader->next, ",\r\n");
    g_string_append_len(cell, reader->next, (gssize)length);
    reader->next += length;
    return g_string_free(g_steal_pointer(&cell), false);
}

/* row = cell { "," cell } */
static char **read_row(Reader *reader, GError **error)
{
    const Location start = reader->at;
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    for (;; reader->next++) {
        g_autofree char *cell = read_cell(reader);
        if (!cell) {
            error_set_at(error, start, "a quote is never closed; close it");
            return NULL;
        }
        g_strv_builder_add(cells, cell);
        if (*reader->next != ',')
            return g_strv_builder_end(cells);
    }
}

static bool find_next_row(Reader *reader)
{
    for (; *reader->next == '\r' || *reader->next == '\n'; reader->next++)
        reader->at.line += *reader->next == '\n';
    return *reader->next != '\0';
}

static bool read_table(Csv *csv, Reader *reader, GError **error)
{
    if (!find_next_row(reader))
        return fail_at(error, location_in(reader->at.file, 0),
                       "this is empty; give a CSV file with a header");
    csv->header = read_row(reader, error);
    while (csv->header && find_next_row(reader)) {
        CsvRow row = { .at = reader->at };
        row.cells = read_row(reader, error);
        if (!row.cells)
            return false;
        g_array_append_val(csv->rows, row);
        if (g_strv_length(row.cells) != g_strv_length(csv->header))
            return fail_at(error, row.at, "this row has %u cells; give %u, as in the header",
                           g_strv_length(row.cells), g_strv_length(csv->header));
    }
    return csv->header != NULL;
}

Csv *csv_parse(const char *text, const char *path, GError **error)
{
    Reader reader = { text, location_in(path, 1) };
    g_autoptr(Csv) csv = g_new0(Csv, 1);
    csv->rows = g_array_new(false, false, sizeof(CsvRow));
    return read_table(csv, &reader, error) ? g_steal_pointer(&csv) : NULL;
}

Csv *csv_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, location_in(path, 0), error);
    return text ? csv_parse(text, path, error) : NULL;
}

void csv_free(Csv *csv)
{
    if (!csv)
        return;
    FOR_EACH_ITEM (CsvRow, row, csv->rows)
        g_strfreev(row->cells);
    g_array_unref(csv->rows);
    g_strfreev(csv->header);
    g_free(csv);
}

bool csv_has_column(const Csv *csv, const char *column)
{
    return g_strv_contains((const char *const *)csv->header, column);
}

const char *csv_cell(const Csv *csv, const CsvRow *row, const char *column)
{
    for (size_t i = 0; csv->header[i]; i++)
        if (g_str_equal(csv->header[i], column))
            return row->cells[i];
    return "";
}

void csv_append_row(GString *text, const GPtrArray *cells)
{
    for (uint32_t i = 0; i < cells->len; i++) {
        g_autoptr(GString) cell = g_string_new(cells->pdata[i]);
        const char *quote = strpbrk(cell->str, ",\"\r\n") ? "\"" : "";
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_printf(text, "%s%s%s%s", i ? "," : "", quote, cell->str, quote);
    }
    g_string_append_c(text, '\n');
}
