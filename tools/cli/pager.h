/* Long output on a terminal goes through $PAGER, or less. */
#pragma once

#include <glib.h>
#include <stdio.h>

struct pager {
    FILE *stream; /* NULL if there is no pager. Writes fail once the user has left it. */
    GPid pid;
};

/* Starts a pager if stdout is a terminal, unless PAGER is empty or cannot be found. */
struct pager pager_start(void);
/* Waits for the user to quit the pager. */
void pager_finish(struct pager *pager);
