#include "plots/parity.h"
#include "tests/support/program.h"

static bool has_gnuplot(void)
{
    g_autofree char *program = g_find_program_in_path("gnuplot");
    if (!program)
        g_test_skip("gnuplot is not installed");
    return program != NULL;
}

static char *draw(const ParityPlot *plot, const char *name)
{
    const char *path = scratch_file(name, NULL);
    g_autoptr(GError) error = NULL;
    parity_plot_draw(plot, path, &error);
    g_assert_no_error(error);
    char *contents = NULL;
    g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    return contents;
}

static const ParityPoint points[] = { { "close_one", "first_group", 1000, 1010 },
                                      { "far_one", "second_group", 50000, 65000 } };
static const ParityPlot two_points = { "Two points", "cycles", points, G_N_ELEMENTS(points) };

static void test_groups_and_outliers_are_named(void)
{
    if (!has_gnuplot())
        return;
    g_autofree char *svg = draw(&two_points, "new folder/plot.svg");
    assert_contains(svg, "first_group");
    assert_contains(svg, "second_group");
    assert_contains(svg, "measured cycles");
    assert_contains(svg, "far_one");
    g_assert_null(strstr(svg, "close_one"));
}

static void test_the_extension_picks_the_format(void)
{
    if (!has_gnuplot())
        return;
    g_autofree char *png = draw(&two_points, "plot.png");
    g_autofree char *pdf = draw(&two_points, "plot.pdf");
    g_assert_true(g_str_has_prefix(png, "\x89PNG"));
    g_assert_true(g_str_has_prefix(pdf, "%PDF"));
    g_autoptr(GError) error = NULL;
    g_assert_false(parity_plot_draw(&two_points, scratch_file("plot.bmp", NULL), &error));
    assert_contains(error->message, "end it in .svg, .png or .pdf");
}

static void test_names_are_shown_and_never_run(void)
{
    if (!has_gnuplot())
        return;
    const char *mark = scratch_file("mark", NULL);
    g_autofree char *name =
        g_strdup_printf("it's `touch %s` \"; system('touch %s')\n!touch %s @x \\", mark, mark, mark);
    const ParityPoint point = { name, name, 10, 20 };
    g_autofree char *svg = draw(&(ParityPlot){ name, name, &point, 1 }, "it's a `plot` \"1\".svg");
    g_assert_false(g_file_test(mark, G_FILE_TEST_EXISTS));
    assert_contains(svg, "it's `touch /");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/parity/names", test_groups_and_outliers_are_named);
    g_test_add_func("/parity/formats", test_the_extension_picks_the_format);
    g_test_add_func("/parity/quoting", test_names_are_shown_and_never_run);
    return g_test_run();
}
