/* What is particular to Linux. Everything here is a raw system call or the vDSO: it is safe in
 * signal handlers and on the drain thread, is no cancellation point, and leaves errno alone. A
 * failure is returned as -errno. */
#pragma once

#include "arch/arch.h"
#include "arch/storage.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Memory. These return NULL on failure. */

void *os_map(size_t bytes);
/* Reads as zeros in a child process, however the child was made. */
void *os_map_wiped_on_fork(size_t bytes);
/* Where the kernel cannot do that, a child must call this first. Signals must be blocked. */
void os_wipe_if_forked(void);
void *os_map_near(uintptr_t hint, size_t bytes);
void *os_map_file(int fd, uint64_t offset, size_t bytes, bool is_writable);
void os_unmap(void *memory, size_t bytes);
/* Lets go of what is mapped there, but leaves memory that a straggler may write to. */
void os_make_anonymous(void *memory, size_t bytes);
/* Takes the page faults now, off the program's threads. Returns false if a write would raise
 * SIGBUS. */
bool os_prefault(void *memory, size_t bytes);
int os_protect(uintptr_t address, size_t bytes, int protection);
/* For up to eight bytes. It cannot fault. */
bool os_is_readable(uintptr_t address, size_t bytes);
/* Zeroes the PER_PROCESS variables. */
void os_reset_process_state(void);
size_t os_page_bytes(void);
/* Zeroed memory that lasts as long as the process. It takes no lock. */
void *arena_alloc(size_t bytes);
char *arena_string(const char *string);

/* Files. Descriptors belong on the drain thread, or in a process that has only one thread. */

int os_open(int directory, const char *path, int flags);
void os_close(int fd);
long os_read_at(int fd, void *data, size_t bytes, uint64_t offset);
long os_write(int fd, const void *data, size_t bytes);
int os_truncate(int fd, uint64_t bytes);
int os_stat_open(int fd, struct stat *status);
int os_set_mode_open(int fd, mode_t mode);
bool os_lock_file(int fd, bool waits);
int os_make_pipe(void *two_fds);
bool os_is_ready_for_writing(int fd);
/* Makes a new file. Fails unless its file system is local and writes in place, since a mapping
 * elsewhere can fault or hang however much room was reserved. */
int os_create_mappable(int directory, const char *name);
/* Others can test for the lock without taking it. It lasts until the file is closed. */
void os_lock_for_reading(int fd);
/* How many writes have come to an end, on any thread. It stands still while the disk does. */
uint64_t os_write_count(void);
int os_write_at(int fd, const void *data, size_t bytes, uint64_t offset);
/* Reads a small file as a string, and returns its length. */
long os_read_text(const char *path, char *text, size_t capacity);
/* Sets disk space aside, so that a mapping of it cannot fault. */
int os_reserve(int fd, uint64_t offset, uint64_t bytes);
/* Shares the blocks where the file system can. */
int os_copy(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t bytes);
/* Returns -ENOSPC if `bytes` more would take the disk's last free space, and -EFBIG if a file may
 * not grow to `file_bytes`. */
int os_check_room(int fd, uint64_t bytes, uint64_t file_bytes);

/* Paths. */

int os_make_empty_file(const char *path);
int os_make_directory(const char *path, mode_t mode);
int os_unlink(int directory, const char *path);
int os_rename(int from_directory, const char *from, int to_directory, const char *to);
bool os_exists(int directory, const char *path);
bool os_is_executable(const char *path);
int os_stat(const char *path, struct stat *status);
long os_read_link(const char *path, void *target, size_t capacity);
int os_set_mode(const char *path, mode_t mode);
int os_stat_link(const char *path, struct stat *status);
int os_set_owner(int directory, const char *path, uint32_t user);
/* Puts the working directory before a relative path. */
void os_add_absolute(struct text *text, const char *path, size_t length);
void os_list_directory(int directory, void (*take)(int directory, const char *name, void *data),
                       void *data);

/* Clocks. */

enum os_cpu_clock { OS_CPU_TICKS_ALL, OS_CPU_TICKS_USER, OS_CPU_PRECISE };

/* The program may define a clock_gettime() of its own, so this is set to glibc's. */
extern int (*os_clock_gettime)(clockid_t clock, struct timespec *time);
uint64_t os_clock_ns(clockid_t clock);
/* The period of the kernel's tick. */
uint32_t os_tick_ns(void);
/* Fails for a thread that has ended, or is not of this process. */
bool os_cpu_ns(uint32_t tid, enum os_cpu_clock clock, uint64_t *ns);
/* Whether the CPU clock moves only at the kernel's ticks. */
bool os_cpu_clock_is_coarse(void);

enum os_clock_source { OS_CLOCK_SOURCE_UNKNOWN, OS_CLOCK_SOURCE_COUNTER, OS_CLOCK_SOURCE_OTHER };
enum os_clock_source os_clock_source(void);

/* How often the calling thread has left the CPU. Some kernels always say 0. */
struct os_switches {
    uint64_t blocked, preempted;
};
struct os_switches os_own_switches(void);

static inline uint64_t os_now_ns(void)
{
    return os_clock_ns(CLOCK_MONOTONIC);
}

/* Threads and signals. */

uint32_t os_pid(void);
uint32_t os_parent_pid(void);
uint32_t os_tid(void);
bool os_thread_exists(uint32_t tid);
void os_own_name(char name[16]);
void os_set_own_name(const char *name);
/* Needs a descriptor. */
void os_thread_name(uint32_t tid, char name[16]);
/* Whether the main thread has ended, and only `count` others are left. */
bool os_only_threads_left(uint32_t count);
/* Returns how many there are. */
uint32_t os_allowed_cores(cpu_set_t *cores);
void os_set_allowed_cores(const cpu_set_t *cores);
void os_machine_names(struct utsname *names);
uint64_t os_random(void);

/* Returns the mask to restore. */
uint64_t os_block_signals(void);
void os_restore_signals(uint64_t mask);
void os_signal_stack(stack_t *stack);
/* With signals blocked: whether SIGHUP, SIGINT, SIGQUIT or SIGTERM is waiting, or comes within the
 * time. It stays pending. */
bool os_await_termination_signal(uint64_t timeout_ns);
/* Every other thread of the process passes a full memory barrier. */
void os_barrier_all_threads(void);
void os_prepare_barriers(void);

/* A thread that glibc does not know of. So the program keeps its single-threaded fast paths, its
 * allocator is never called, and the process ends with its own last thread. It starts with the
 * caller's signal mask, and must not use thread-local storage. */
struct os_thread {
    _Atomic uint32_t tid; /* The kernel clears it when the thread ends. */
    uint32_t last_tid;
    char *memory;
};

extern int (*os_clone)(int (*run)(void *), void *stack, int flags, void *argument, ...);
bool os_thread_start(struct os_thread *thread, int (*run)(void *), void *argument);
void os_thread_join(struct os_thread *thread);
/* The kernel counts a thread as part of the process for a moment after it can be joined. */
void os_thread_await_removal(struct os_thread *thread);
/* Gives the calling thread an empty descriptor table of its own. */
bool os_detach_descriptors(void);
/* Runs `work` where no thread of the program can see its descriptors, and waits for it. It may not
 * use thread-local storage. It does not run if that would take a thread, and none can be had. */
void os_run_with_descriptors(void (*work)(void *data), void *data);

/* Waiting. The word may be in a file that other processes map. A wait may end early. */

void os_wait(_Atomic uint32_t *word, uint32_t while_value, uint64_t timeout_ns);
void os_wake(_Atomic uint32_t *word, int threads);

static inline void os_wake_all(_Atomic uint32_t *word)
{
    os_wake(word, INT_MAX);
}

/* Zeroed, it is unlocked. Block signals before taking one on a thread of the program. */
struct os_lock {
    _Atomic uint32_t state;
};

bool os_try_lock(struct os_lock *lock);
void os_lock(struct os_lock *lock);
void os_unlock(struct os_lock *lock);
