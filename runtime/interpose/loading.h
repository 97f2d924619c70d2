/* Notices libraries as they are loaded and unloaded. */
#pragma once

/* Once, at the start. */
void loading_start(void);
