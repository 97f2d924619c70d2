/* Draws a monitor with ncurses, and reads its keys. */
#pragma once

#include "top/monitor.h"

/* Takes over the terminal of stdin and stdout. ncurses restores it on SIGINT and SIGTERM too. */
bool screen_open(GError **error);
void screen_close(void);

void screen_draw(const struct monitor *monitor);
/* For query.progress. Shows a line at the bottom if a reading takes long. */
void screen_show_progress(double fraction);
/* Waits for a key and passes it to the monitor. Asks for a refresh if none comes in
 * `timeout_ms`. A timeout of -1 waits for ever. */
enum monitor_request screen_await_key(struct monitor *monitor, int timeout_ms);
