/* Which pid namespace the calling process is in. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* 0 if unknown. A namespace has a file system of its own, but gVisor makes up a file in /proc, with
 * another number in every process. */
static inline uint64_t dwell_pid_namespace(int (*stat_path)(const char *path, struct stat *file))
{
    struct stat namespace = {0}, process = {0};

    stat_path("/proc/self/ns/pid", &namespace);
    stat_path("/proc/self", &process);
    return namespace.st_dev != process.st_dev ? namespace.st_ino : 0;
}
