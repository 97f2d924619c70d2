/* A process that is killed, or leaves by a raw exit_group as Go programs do, cannot say which. Its
 * parent can. So while a process records, it has an empty file that is named for its pid. If the
 * file is still there when the parent reaps the process, the parent renames it by what it saw. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the drain, as it starts and ends. */
void exit_notes_expect(int folder);
void exit_notes_withdraw(int folder);
/* For any thread of the parent, in a signal handler too. */
void exit_notes_write(uint32_t pid, bool has_exited);
