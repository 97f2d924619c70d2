/* Which pid namespace the calling process is in. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* Returns the namespace's inode, or 0 if unknown. On Linux that inode is on a file system of its
 * own. gVisor instead makes up a file in /proc, whose inode differs in every process and so
 * identifies nothing. */
static inline uint64_t dwell_pid_namespace(int (*stat_path)(const char *path, struct stat *file))
{
    struct stat namespace = {0}, process = {0};

    stat_path("/proc/self/ns/pid", &namespace);
    stat_path("/proc/self", &process);
    return namespace.st_dev != process.st_dev ? namespace.st_ino : 0;
}
