#include "process/environment.h"

#include "common/launch/job.h"
#include "modules/loader.h"
#include "os/credentials.h"
#include "process/settings.h"

#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS ": "
#define LIBRARY_PATH "LD_LIBRARY_PATH"
#define WARNED_VARIABLE "DWELL_SPOKEN"

/* The variables that children must get, each as NAME=value. */
static INHERITED char *own_variables[DWELL_SETTING_COUNT + 2];
static INHERITED size_t own_count;
static INHERITED char *library_path;
/* If DWELL_PAUSED was set, this string takes its place in the environment. Its last character is
 * updated at each pause and resume, so that a new program starts in this process's state. */
static INHERITED char paused_variable[] = "DWELL_PAUSED=0";
static INHERITED const char *runtime_entry; /* As LD_PRELOAD names it. */

uint64_t environment_find_run(void)
{
    static const char digits[] = "0123456789abcdef";
    const char *text = dwell_find_variable(environ, DWELL_RUN_VARIABLE);
    uint64_t run = 0;

    for (; text && *text && strchr(digits, *text); text++)
        run = run << 4 | (uint64_t)(strchr(digits, *text) - digits);
    if (run == 0)
        run = dwell_job_number(environ);
    return run ? run : os_random();
}

bool environment_has_warned(void)
{
    return dwell_find_variable(environ, WARNED_VARIABLE) != NULL;
}

static char *make_variable(const char *name, const char *value)
{
    size_t capacity = strlen(name) + strlen(value) + 2;
    char *storage = arena_alloc(capacity);
    struct text text;

    if (!storage)
        return NULL;
    text = text_over(storage, capacity);
    text_add_all(&text, name, "=", value, NULL);
    return storage;
}

static void add_own(const char *name, const char *value)
{
    if (value && (own_variables[own_count] = make_variable(name, value)))
        own_count++;
}

static size_t count_variables(char *const *environment)
{
    size_t count = 0;

    while (environment && environment[count])
        count++;
    return count;
}

/* Replaces the variable of the same name, or adds it. `variables` has room, and ends with NULL. */
static void set_variable(char **variables, char *variable)
{
    size_t name_bytes = (size_t)(strchr(variable, '=') - variable) + 1;

    while (*variables && strncmp(*variables, variable, name_bytes) != 0)
        variables++;
    if (!*variables)
        variables[1] = NULL;
    *variables = variable;
}

/* The entry of a preload list that names this runtime, or NULL. */
static const char *find_runtime_entry(const char *list, size_t *length)
{
    const char *name = text_file_name(loader_runtime_path());
    size_t name_length = strlen(name);

    for (const char *entry; (entry = text_next_item(&list, PRELOAD_SEPARATORS, length));) {
        if (*length >= name_length && memcmp(entry + *length - name_length, name, name_length) == 0)
            return entry;
    }
    return NULL;
}

/* Notes how LD_PRELOAD names the runtime. A relative path would fail in a child that has changed
 * directory, so for such a path this returns a new LD_PRELOAD variable with the absolute path.
 * Otherwise it returns NULL. */
static char *resolve_runtime_entry(void)
{
    const char *list = dwell_find_variable(environ, PRELOAD);
    const char *search_path = dwell_find_variable(environ, LIBRARY_PATH);
    size_t length;
    const char *entry = find_runtime_entry(list, &length);
    TEXT(text, 2 * PATH_MAX);

    if (!entry)
        return NULL;
    text_add_bytes(&text, entry, length);
    runtime_entry = arena_string(text.start);
    if (!strchr(text.start, '/') && search_path)
        library_path = make_variable(LIBRARY_PATH, search_path);
    if (*entry == '/' || *entry == '$' || !strchr(text.start, '/'))
        return NULL;
    text.length = 0;
    os_add_absolute(&text, entry, length);
    if (strchr(text.start, ' ') || strchr(text.start, ':'))
        return NULL;
    runtime_entry = arena_string(text.start);
    text.length = 0;
    text_add_bytes(&text, list, (size_t)(entry - list));
    text_add_all(&text, runtime_entry ? runtime_entry : "", entry + length, NULL);
    return text.is_cut ? NULL : make_variable(PRELOAD, text.start);
}

void environment_note_pause(bool is_paused)
{
    __atomic_store_n(&paused_variable[sizeof paused_variable - 2], is_paused ? '1' : '0',
                     __ATOMIC_RELAXED);
}

static void pass_pause_on(char **variables)
{
    const char *output =
        dwell_find_variable(variables, dwell_setting_variables[DWELL_SETTING_OUTPUT]);
    const char *own_output = settings.values[DWELL_SETTING_OUTPUT];

    if (settings.values[DWELL_SETTING_PAUSED] && output && own_output &&
        strcmp(output, own_output) == 0 &&
        dwell_find_variable(variables, dwell_setting_variables[DWELL_SETTING_PAUSED]))
        set_variable(variables, paused_variable);
}

void environment_publish(uint64_t run, bool has_warned)
{
    size_t count = count_variables(environ);
    char *preload = resolve_runtime_entry();
    char **variables;
    bool is_changed = preload != NULL;
    TEXT(number, 17);

    text_add_hex(&number, run, 16);
    add_own(DWELL_RUN_VARIABLE, number.start);
    add_own(WARNED_VARIABLE, has_warned ? "1" : NULL);
    for (size_t i = 0; i < DWELL_SETTING_COUNT; i++)
        add_own(dwell_setting_variables[i], settings.values[i]);
    variables = arena_alloc((count + own_count + 1) * sizeof *variables);
    if (!variables)
        return;
    memcpy(variables, environ, count * sizeof *variables);
    for (size_t i = 0; i < own_count; i++)
        set_variable(variables, own_variables[i]);
    if (preload)
        set_variable(variables, preload);
    /* Some programs rely on the array that the kernel made, so it is replaced only if it
     * differs. */
    for (size_t i = 0; variables[i] && !is_changed; i++)
        is_changed = i >= count || strcmp(variables[i], environ[i]) != 0;
    if (is_changed)
        environ = variables;
    if (!has_warned)
        pass_pause_on(environ);
}

struct environment_size environment_measure(char *const *given)
{
    const char *list = dwell_find_variable(given, PRELOAD);

    return (struct environment_size){count_variables(given) + own_count + 3,
                                     sizeof PRELOAD "=:" + (list ? strlen(list) : 0) +
                                         (runtime_entry ? strlen(runtime_entry) : 0)};
}

char *const *environment_complete(char *const *given, char **variables, char *preload)
{
    const char *list = dwell_find_variable(given, PRELOAD);
    size_t count = count_variables(given), length;

    if (!runtime_entry)
        return given;
    memcpy(variables, given, count * sizeof *variables);
    variables[count] = NULL;
    /* If the child already has an output directory, its other settings are left alone too. */
    if (!dwell_find_variable(given, dwell_setting_variables[DWELL_SETTING_OUTPUT])) {
        for (size_t i = 0; i < own_count; i++)
            set_variable(variables, own_variables[i]);
    }
    pass_pause_on(variables);
    if (library_path && !dwell_find_variable(given, LIBRARY_PATH))
        set_variable(variables, library_path);
    if (!find_runtime_entry(list, &length)) {
        struct text text = text_over(preload, environment_measure(given).preload_bytes);

        text_add_all(&text, PRELOAD "=", list ? list : "", list && *list ? ":" : "", runtime_entry,
                     NULL);
        set_variable(variables, preload);
    }
    return variables;
}

char *const *environment_without_runtime(char *const *given, char **variables, char *preload)
{
    const char *list = dwell_find_variable(given, PRELOAD);
    size_t length;
    const char *entry = find_runtime_entry(list, &length);
    struct text text = text_over(preload, environment_measure(given).preload_bytes);

    if (!entry)
        return given;
    memcpy(variables, given, (count_variables(given) + 1) * sizeof *variables);
    text_add(&text, PRELOAD "=");
    text_add_bytes(&text, list, (size_t)(entry - list));
    text_add(&text, entry + length);
    set_variable(variables, preload);
    return variables;
}

const char *environment_runtime_path(void)
{
    return runtime_entry && *runtime_entry == '/' && !strchr(runtime_entry, '$') ? runtime_entry
                                                                                 : NULL;
}

static void add_quoted(struct text *text, const char *word)
{
    text_add(text, "'");
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        text_add_bytes(text, word, (size_t)(quote - word));
        text_add(text, "'\\''");
    }
    text_add_all(text, word, "'", NULL);
}

static void add_export(struct text *text, const char *variable)
{
    text_add(text, "export ");
    add_quoted(text, variable);
    text_add(text, "; ");
}

static void add_exports(struct text *text)
{
    char *const *given = environ;
    struct environment_size size = environment_measure(given);
    char *variables[size.variables];
    char preload[size.preload_bytes];
    char *const *complete = environment_complete(given, variables, preload);
    size_t count = count_variables(given);

    for (size_t i = 0; complete[i]; i++) {
        if (i >= count || strcmp(complete[i], given[i]) != 0)
            add_export(text, complete[i]);
    }
    /* If the effective ids differ from the real ids, the shell's loader removes LD_PRELOAD. The
     * shell then goes back to the real ids, so its children can be traced. */
    if (os_effective_ids_differ()) {
        text_add(text, "export " PRELOAD "=");
        add_quoted(text, runtime_entry);
        text_add(text, "; ");
    }
}

struct text environment_wrap_command(const char *command)
{
    /* The kernel's limit on one argument. */
    enum { COMMAND_BYTES_MAX = 128 << 10 };
    char *storage = command && runtime_entry ? os_map(COMMAND_BYTES_MAX) : NULL;
    struct text text = storage ? text_over(storage, COMMAND_BYTES_MAX) : (struct text){0};

    if (storage)
        add_exports(&text);
    if (text.length > 0) {
        text_add(&text, "exec /bin/sh -c -- ");
        add_quoted(&text, command);
        text_add(&text, " sh");
    }
    if (text.length > 0 && !text.is_cut)
        return text;
    environment_release_command(&text);
    return (struct text){0};
}

void environment_release_command(const struct text *wrapped)
{
    if (wrapped->start)
        os_unmap(wrapped->start, wrapped->capacity);
}
