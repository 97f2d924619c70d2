/* What start.c needs of session.c. */
#pragma once

#include <stdbool.h>

bool session_open(void);
/* In a child of fork(). A child made in another way finds out by itself. */
void session_note_fork(void);
