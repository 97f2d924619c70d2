#include "cli/browser.h"

#include "cli/messages.h"

static const char *find_browser(void)
{
    const char *chosen = g_getenv("BROWSER");

    if (chosen)
        return *chosen ? chosen : NULL;
    return g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
}

void browser_open(const char *path)
{
    const char *browser = find_browser();

    if (!browser)
        return;

    g_autoptr(GError) error = NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *quoted = g_shell_quote(absolute);
    g_autofree char *line = g_strconcat(browser, " ", quoted, NULL);
    g_auto(GStrv) words = NULL;
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;

    if (!g_shell_parse_argv(line, NULL, &words, &error) ||
        !g_spawn_async(NULL, words, NULL, flags, NULL, NULL, NULL, &error))
        cli_say("cannot start a browser, so open the page yourself: %s", error->message);
}
