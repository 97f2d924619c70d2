/* Records how a process ended, when the process cannot do so itself.
 *
 * A process that is killed, or that leaves by a raw exit_group as Go programs do, runs no code of
 * ours, but its parent learns which it was. So while a process records, it has an empty file that
 * is named after its pid. If the file is still there when the parent reaps the process, the parent
 * renames it to say "exited" or "killed". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Make and remove this process's file. The drain calls them as it starts and ends. */
void exit_notes_expect(int folder);
void exit_notes_withdraw(int folder);
/* Renames a child's file. Any thread of the parent may call it, even in a signal handler. */
void exit_notes_write(uint32_t pid, bool has_exited);
