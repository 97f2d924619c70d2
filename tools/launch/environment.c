#include "launch/environment.h"

#include "cli/messages.h"
#include "common/format/format.h"
#include "common/launch/args_spec.h"
#include "common/snapshot/rule.h"
#include "values/spec.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME_NAME "libdwell.so"
#define PRELOAD_SEPARATORS " :"

/* execve() refuses a longer environment variable. */
enum { VARIABLE_BYTES_MAX = 128 * 1024 - 64 };

static const struct {
    const char *option, *argument;
    bool repeats;
} settings[] = {
#define SETTING(id, option, argument, repeats, help) {option, argument, repeats},
    DWELL_SETTINGS(SETTING)
#undef SETTING
};

/* Returns NULL if the setting is unset or empty. */
static const char *get(const struct recording *recording, enum dwell_setting setting)
{
    const char *value = g_environ_getenv(recording->environment, dwell_setting_variables[setting]);

    return value && *value ? value : NULL;
}

static void set(struct recording *recording, enum dwell_setting setting, const char *value)
{
    const char *name = dwell_setting_variables[setting];

    recording->environment = value && *value
                                 ? g_environ_setenv(recording->environment, name, value, TRUE)
                                 : g_environ_unsetenv(recording->environment, name);
}

static void prepend(struct recording *recording, const char *name, const char *value)
{
    const char *old = g_environ_getenv(recording->environment, name);
    g_autofree char *joined = g_strjoin(":", value, old && *old ? old : NULL, NULL);

    recording->environment = g_environ_setenv(recording->environment, name, joined, TRUE);
}

/* DWELL_ variables that the user exported are defaults for the options. But if dwell is itself
 * being recorded, they belong to that outer recording, and would send this program to its trace
 * under its filters. They are then removed, and so is the outer runtime. */
static void leave_outer_recording(struct recording *recording)
{
    const char *preload = g_environ_getenv(recording->environment, "LD_PRELOAD");
    g_auto(GStrv) libraries = g_strsplit_set(preload ? preload : "", PRELOAD_SEPARATORS, -1);

    if (!preload || !strstr(preload, RUNTIME_NAME))
        return;
    recording->environment = g_environ_unsetenv(recording->environment, "LD_PRELOAD");
    for (guint i = g_strv_length(libraries); i-- > 0;) {
        if (*libraries[i] && !g_str_has_suffix(libraries[i], RUNTIME_NAME))
            prepend(recording, "LD_PRELOAD", libraries[i]);
    }
    for (int i = 0; i < DWELL_SETTING_COUNT && g_getenv(DWELL_RUN_VARIABLE); i++)
        set(recording, i, NULL);
}

/* Looks relative to this executable: in the build tree, and then where it is installed. */
static char *find_runtime(GError **error)
{
    static const char *const places[] = {"../runtime", DWELL_LIBDIR_FROM_BINDIR};
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);

    if (!self)
        return NULL;

    g_autofree char *directory = g_path_get_dirname(self);

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(directory, places[i], RUNTIME_NAME, NULL);

        if (access(path, R_OK) == 0)
            return g_canonicalize_filename(path, NULL);
    }
    cli_fail(error, "cannot find %s in %s/%s; install dwell again", RUNTIME_NAME, directory,
             DWELL_LIBDIR_FROM_BINDIR);
    return NULL;
}

static bool preload_runtime(struct recording *recording, GError **error)
{
    g_autofree char *path = find_runtime(error);

    if (!path)
        return false;

    g_autofree char *directory = g_path_get_dirname(path);

    /* LD_PRELOAD cannot hold a path with a space, but LD_LIBRARY_PATH can. */
    if (!strpbrk(path, PRELOAD_SEPARATORS)) {
        prepend(recording, "LD_PRELOAD", path);
    } else if (!strpbrk(path, ":;")) {
        prepend(recording, "LD_LIBRARY_PATH", directory);
        prepend(recording, "LD_PRELOAD", RUNTIME_NAME);
    } else {
        cli_fail(error, "the loader cannot preload %s; move dwell to a path without : or ;", path);
        return false;
    }
    /* Without this, AddressSanitizer refuses to start unless it is the first library loaded. */
    prepend(recording, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

static bool is_on(const struct recording *recording, enum dwell_setting setting)
{
    return get(recording, setting) && strcmp(get(recording, setting), "0") != 0;
}

static bool check_patching(const struct recording *recording, GError **error)
{
    const char *budget = get(recording, DWELL_SETTING_BUDGET);
    uint32_t hundredths;

    if (budget && !dwell_parse_percent(budget, &hundredths))
        return !cli_misuse(error, "--budget takes a percentage such as 5 or 0.5%%, not '%s'",
                           budget);
    if (is_on(recording, DWELL_SETTING_NO_PATCH) && get(recording, DWELL_SETTING_PATCH))
        return !cli_misuse(error, "--patch changes code, which --no-patch forbids; give only one");
    if (is_on(recording, DWELL_SETTING_NO_PATCH) && get(recording, DWELL_SETTING_ARGS))
        return !cli_misuse(error, "--args changes code, which --no-patch forbids; give only one");
    if (is_on(recording, DWELL_SETTING_SAMPLE) && is_on(recording, DWELL_SETTING_NO_SAMPLE))
        return !cli_misuse(error, "--sample and --no-sample contradict each other; give only one");
    return true;
}

static bool check_values(const struct recording *recording, GError **error)
{
    const char *clock = get(recording, DWELL_SETTING_CLOCK);
    uint64_t bytes;

    if (clock && dwell_parse_clock(clock) < 0)
        return !cli_misuse(error, "--clock takes auto, exact, wall or none, not '%s'", clock);
    if (clock && dwell_parse_clock(clock) >= DWELL_CLOCK_WALL &&
        is_on(recording, DWELL_SETTING_USER_SYS))
        return !cli_misuse(error, "--user-sys splits CPU time, which --clock=%s leaves out", clock);
    for (int i = 0; i < DWELL_SETTING_COUNT; i++) {
        const char *value = get(recording, i);

        if (value && g_strcmp0(settings[i].argument, "SIZE") == 0 &&
            !dwell_parse_size(value, &bytes))
            return !cli_misuse(error, "--%s takes a size such as 64K, 20M or 1G, not '%s'",
                               settings[i].option, value);
        if (value && strlen(value) > VARIABLE_BYTES_MAX)
            return !cli_misuse(error, "--%s is given too much; list the patterns in a regular file",
                               settings[i].option);
    }
    return true;
}

static char **split_list(const char *list)
{
    return g_strsplit_set(list ? list : "", DWELL_LIST_SEPARATORS, -1);
}

static void add_pattern(const char *pattern, size_t bytes, void *patterns)
{
    if (bytes > 0)
        g_ptr_array_add(patterns, g_strndup(pattern, bytes));
}

static void append_to(struct recording *recording, enum dwell_setting setting, const char *value)
{
    const char *old = get(recording, setting);
    g_autofree char *joined = old ? g_strconcat(old, ";", value, NULL) : g_strdup(value);

    set(recording, setting, joined);
}

static bool add_exclusion_file(struct recording *recording, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autofree char *absolute = realpath(path, NULL);
    guint first = recording->patterns->len;
    size_t bytes;

    if (!g_file_get_contents(path, &text, &bytes, error))
        return false;
    if (memchr(text, '\0', bytes))
        return !cli_fail(error, "%s is not a list of patterns in UTF-8", path);
    dwell_split_patterns(text, bytes, add_pattern, recording->patterns);
    if (absolute && g_file_test(absolute, G_FILE_TEST_IS_REGULAR) &&
        !strpbrk(absolute, DWELL_LIST_SEPARATORS)) {
        append_to(recording, DWELL_SETTING_EXCLUDE_FROM, absolute);
        return true;
    }
    /* Each process would have to read the file again, which a pipe does not allow. So the
     * patterns themselves go in the environment. */
    for (guint i = first; i < recording->patterns->len && bytes <= VARIABLE_BYTES_MAX; i++)
        append_to(recording, DWELL_SETTING_EXCLUDE, recording->patterns->pdata[i]);
    return bytes <= VARIABLE_BYTES_MAX ||
           !cli_fail(error, "%s lists too much for a pipe; save it as a regular file", path);
}

static void add_patterns(const struct recording *recording, enum dwell_setting setting,
                         GPtrArray *all)
{
    g_auto(GStrv) patterns = split_list(get(recording, setting));

    for (char **pattern = patterns; *pattern; pattern++)
        add_pattern(*pattern, strlen(*pattern), all);
}

static bool add_args_patterns(struct recording *recording, GError **error)
{
    g_auto(GStrv) specs = split_list(get(recording, DWELL_SETTING_ARGS));

    for (char **spec = specs; *spec; spec++) {
        if (**spec && !value_spec_check(*spec, error))
            return false;
        add_pattern(*spec, dwell_args_pattern_length(*spec, strlen(*spec)),
                    recording->patch_patterns);
    }
    return true;
}

static bool collect_filters(struct recording *recording, char **given_files, GError **error)
{
    static const enum dwell_setting filters[] = {DWELL_SETTING_EXCLUDE, DWELL_SETTING_MODULE,
                                                 DWELL_SETTING_LIBCALLS_ONLY};
    g_auto(GStrv) inherited_files = split_list(get(recording, DWELL_SETTING_EXCLUDE_FROM));

    recording->patterns = g_ptr_array_new_with_free_func(g_free);
    recording->patch_patterns = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        add_patterns(recording, filters[i], recording->patterns);
    add_patterns(recording, DWELL_SETTING_PATCH, recording->patch_patterns);
    recording->module_patterns = recording->patch_patterns->len;
    add_patterns(recording, DWELL_SETTING_TIME, recording->patch_patterns);
    set(recording, DWELL_SETTING_EXCLUDE_FROM, NULL);
    for (char **file = given_files ? given_files : inherited_files; *file; file++) {
        if (**file && !add_exclusion_file(recording, *file, error))
            return false;
    }
    return true;
}

/* Also collects the rules' patterns, to report those that never match. */
static bool check_snapshots(struct recording *recording, GError **error)
{
    const char *rules = get(recording, DWELL_SETTING_SNAPSHOT_IF);
    const char *limit = get(recording, DWELL_SETTING_MAX_SNAPSHOTS);
    g_auto(GStrv) texts = split_list(rules);
    struct dwell_rule rule;
    uint32_t count;

    for (char **text = texts; *text; text++) {
        if (!**text)
            continue;
        if (!dwell_parse_rule(*text, strlen(*text), &rule))
            return !cli_misuse(error,
                               "--snapshot-if takes FUNCTION>TIME, in quotes and with a unit, such "
                               "as 'parse>10ms', not '%s'",
                               *text);
        add_pattern(rule.pattern, rule.pattern_bytes, recording->patch_patterns);
    }
    if (limit && !dwell_parse_count(limit, &count))
        return !cli_misuse(error, "--max-snapshots takes a number from 1 up, not '%s'", limit);
    if (recording->values[DWELL_SETTING_MAX_SNAPSHOTS].text && !rules)
        return !cli_misuse(error, "--max-snapshots limits --snapshot-if, which is not given");
    if (rules && !get(recording, DWELL_SETTING_KEEP_LAST))
        return !cli_misuse(error, "--snapshot-if saves what --keep-last keeps; add that option, as "
                                  "in --keep-last 20M");
    if (rules && g_strcmp0(get(recording, DWELL_SETTING_CLOCK), "none") == 0)
        return !cli_misuse(error, "--snapshot-if needs times, which --clock=none leaves out");
    return true;
}

static void set_directory(struct recording *recording)
{
    const char *given = get(recording, DWELL_SETTING_OUTPUT);

    recording->shown_directory = g_intern_string(given ? given : DWELL_DEFAULT_OUTPUT);
    recording->directory = realpath(recording->shown_directory, NULL);
    if (!recording->directory)
        recording->directory = g_canonicalize_filename(recording->shown_directory, NULL);
    set(recording, DWELL_SETTING_OUTPUT, recording->directory);
}

bool recording_configure(struct recording *recording, GError **error)
{
    const union setting_value *values = recording->values;

    recording->environment = g_get_environ();
    leave_outer_recording(recording);
    for (int i = 0; i < DWELL_SETTING_COUNT; i++) {
        g_autofree char *value = NULL;

        if (settings[i].repeats)
            value = values[i].list ? g_strjoinv(";", values[i].list) : NULL;
        else if (settings[i].argument)
            value = g_strdup(values[i].text);
        else if (values[i].flag)
            value = g_strdup("1");
        if (value)
            set(recording, i, value);
    }
    set_directory(recording);
    return collect_filters(recording, values[DWELL_SETTING_EXCLUDE_FROM].list, error) &&
           add_args_patterns(recording, error) && check_values(recording, error) &&
           check_patching(recording, error) && check_snapshots(recording, error) &&
           preload_runtime(recording, error);
}
