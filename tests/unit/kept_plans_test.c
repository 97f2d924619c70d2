/* A kept plan is private, is used only whole and for its own build, and takes bounded room. */
#include "os/os.h"
#include "plan/kept_plans.h"
#include "plan/planner.h"
#include "plan_checks.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <sys/resource.h>

static const struct plan_key key = {1, 2};
static struct elf_file code;
static struct plan made;

/* GLib gives each test its own. */
static const char *cache(void)
{
    g_assert_cmpint(g_mkdir_with_parents(g_get_user_cache_dir(), 0700), ==, 0);
    return g_get_user_cache_dir();
}

static int open_with(const char *name, const char *value)
{
    g_autofree char *variable = g_strconcat(name, "=", value, NULL);

    return kept_plans_open((char *[]){variable, NULL});
}

static int keep(void)
{
    int folder = open_with("XDG_CACHE_HOME", cache());

    g_assert_cmpint(folder, >=, 0);
    kept_plans_write(folder, key, &made);
    return folder;
}

static char *in_cache(const char *name)
{
    return g_build_filename(cache(), name, NULL);
}

static bool is_read(int folder, struct plan_key wanted)
{
    struct plan plan;

    if (!kept_plans_read(folder, wanted, &code, &plan))
        return false;
    g_assert_cmpmem(plan.functions, plan.count * sizeof *plan.functions, made.functions,
                    made.count * sizeof *made.functions);
    plan_clear(&plan, DWELL_PATCH_NONE);
    return true;
}

static size_t count_files(void)
{
    g_autofree char *path = in_cache("dwell");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    size_t count = 0;

    while (g_dir_read_name(folder))
        count++;
    return count;
}

static void test_rebuild_replaces(void)
{
    const struct plan_key rebuilt = {key.name, key.identity + 1};
    int folder = keep();

    g_assert_true(is_read(folder, key));
    g_assert_false(is_read(folder, rebuilt));
    kept_plans_write(folder, rebuilt, &made);
    g_assert_true(is_read(folder, rebuilt));
    g_assert_cmpuint(count_files(), ==, 1);
}

static void test_damage_is_refused(void)
{
    g_autofree char *path = in_cache("dwell/0000000000000001.plan");
    g_autofree char *bytes = NULL;
    int folder = keep(), fd = g_open(path, O_WRONLY, 0);
    size_t count;

    g_assert_true(g_file_get_contents(path, &bytes, &count, NULL));
    for (size_t i = 0; i < count; i++) {
        os_write_at(fd, &(char){(char)(bytes[i] ^ 1)}, 1, i);
        g_assert_false(is_read(folder, key));
        os_truncate(fd, i);
        g_assert_false(is_read(folder, key));
        os_write_at(fd, bytes, count, 0);
        g_assert_true(is_read(folder, key));
    }
}

static void test_patch_outside_the_code_is_refused(void)
{
    struct planned_function function = made.functions[0];
    int folder = keep();

    function.address = code.size - 1;
    kept_plans_write(folder, key, &(struct plan){.functions = &function, .count = 1});
    g_assert_false(is_read(folder, key));
}

static void test_privacy(void)
{
    g_autofree char *path = in_cache("dwell"), *other = in_cache("other");
    g_autofree char *file = in_cache("dwell/0000000000000001.plan");
    int folder = keep();

    g_assert_true(is_read(folder, key));
    g_chmod(file, 0660);
    g_assert_false(is_read(folder, key));
    g_chmod(file, 0600);
    g_assert_true(g_rename(file, other) == 0 && symlink(other, file) == 0);
    g_assert_false(is_read(folder, key));
    g_chmod(path, 0770);
    g_assert_cmpint(open_with("XDG_CACHE_HOME", cache()), <, 0);
    g_chmod(path, 0700);
    g_assert_true(g_unlink(other) == 0 && g_rename(path, other) == 0 && symlink(other, path) == 0);
    g_assert_cmpint(open_with("XDG_CACHE_HOME", cache()), <, 0);
}

static void test_homes(void)
{
    g_autofree char *missing = in_cache("missing"), *made_folder = in_cache(".cache/dwell");

    g_assert_cmpint(open_with("PATH", cache()), <, 0);
    g_assert_cmpint(open_with("HOME", "relative"), <, 0);
    g_assert_cmpint(open_with("HOME", missing), <, 0);
    g_assert_cmpint(open_with("XDG_CACHE_HOME", missing), >=, 0);
    g_assert_cmpint(open_with("HOME", cache()), >=, 0);
    g_assert_true(g_file_test(made_folder, G_FILE_TEST_IS_DIR));
    if (chown(cache(), geteuid() + 1, -1) == 0)
        g_assert_cmpint(open_with("HOME", cache()), <, 0);
}

static void test_oldest_plans_go(void)
{
    g_autofree char *file = in_cache("dwell/0000000000000001.plan");
    int folder = keep();

    utimensat(AT_FDCWD, file, (struct timespec[2]){0}, 0);
    for (uint64_t i = 1; i <= KEPT_PLANS_MAX; i++)
        kept_plans_write(folder, (struct plan_key){key.name + i, 0}, &made);
    g_assert_cmpuint(count_files(), ==, KEPT_PLANS_MAX);
    g_assert_false(is_read(folder, key));
}

static void test_file_size_limit(void)
{
    struct rlimit before;

    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, before.rlim_max});
    keep();
    setrlimit(RLIMIT_FSIZE, &before);
    g_assert_cmpuint(count_files(), ==, 0);
}

int main(int count, char **arguments)
{
    static const uint8_t recipe[] = "\0\0\0\7PPPPPPPP";

    g_test_init(&count, &arguments, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    os_clock_gettime = clock_gettime;
    make_up_module(recipe, sizeof recipe, &code);
    planner_make(&code, &code, &made);
    g_assert_true(made.count == 1 && made.functions->reason == DWELL_PATCH_NONE);
    g_test_add_func("/kept-plans/rebuild-replaces", test_rebuild_replaces);
    g_test_add_func("/kept-plans/damage-is-refused", test_damage_is_refused);
    g_test_add_func("/kept-plans/patch-outside-the-code", test_patch_outside_the_code_is_refused);
    g_test_add_func("/kept-plans/privacy", test_privacy);
    g_test_add_func("/kept-plans/homes", test_homes);
    g_test_add_func("/kept-plans/oldest-plans-go", test_oldest_plans_go);
    g_test_add_func("/kept-plans/file-size-limit", test_file_size_limit);
    return g_test_run();
}
