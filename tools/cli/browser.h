/* Shows a file in the user's web browser. */
#pragma once

/* Starts $BROWSER, or else xdg-open if there is a display. An empty BROWSER turns this off. */
void browser_open(const char *path);
