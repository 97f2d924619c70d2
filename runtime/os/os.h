/* The runtime's interface to Linux.
 *
 * Everything here uses raw system calls or the vDSO. So it is safe in signal handlers and on the
 * drain threads, is no cancellation point, and leaves errno alone. A failure is returned as
 * -errno. */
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

/* Memory (memory.c, fork.c, arena.c). Functions that return a pointer return NULL on failure. */

void *os_map(size_t bytes);
/* Reads as zeros in a child process, however the child was made. */
void *os_map_wiped_on_fork(size_t bytes);
/* Zeroes that memory in a new child, where the kernel lacks MADV_WIPEONFORK. Call it before using
 * the memory, with signals blocked. */
void os_wipe_if_forked(void);
/* The same for any private memory, but only where the kernel can do it. */
void os_try_to_wipe_on_fork(void *memory, size_t bytes);
void *os_map_near(uintptr_t hint, size_t bytes);
void *os_map_file(int fd, uint64_t offset, size_t bytes, bool is_writable);
void os_unmap(void *memory, size_t bytes);
/* Replaces a mapping with zeroed private memory. Unlike unmapping, this is safe while another
 * thread may still write there. */
void os_make_anonymous(void *memory, size_t bytes);
/* Takes the page faults now, so that the program's threads do not. Returns false if a write would
 * raise SIGBUS. */
bool os_prefault(void *memory, size_t bytes);
int os_protect(uintptr_t address, size_t bytes, int protection);
/* Replaces whole pages in one step, by code that `write` puts in a copy of them. Other threads may
 * be running the same code there. Returns 0 or a negative errno. */
int os_replace_code(char *place, size_t bytes, void (*write)(char *copy, const char *place));
/* Tests up to eight bytes, without the risk of a fault. */
bool os_is_readable(uintptr_t address, size_t bytes);
/* Reads up to 4 KB that may be unmapped, even meanwhile. Returns how many bytes were there. */
size_t os_read_memory(uintptr_t address, void *data, size_t bytes);
/* Zeroes the PER_PROCESS variables. */
void os_reset_process_state(void);
size_t os_page_bytes(void);
/* Rounds a size or an address up. */
size_t os_whole_pages(size_t bytes);
/* Zeroed memory that is never freed. These take no lock. */
void *arena_alloc(size_t bytes);
char *arena_string(const char *string);

/* Files (files.c). The program must never see our descriptors. So open files only on a drain
 * thread, within os_run_with_descriptors(), or while the process has one thread. */

int os_open(int directory, const char *path, int flags);
void os_close(int fd);
long os_read_at(int fd, void *data, size_t bytes, uint64_t offset);
long os_write(int fd, const void *data, size_t bytes);
int os_truncate(int fd, uint64_t bytes);
int os_stat_open(int fd, struct stat *status);
int os_set_mode_open(int fd, mode_t mode);
/* Takes an exclusive flock(), and returns whether it did. */
bool os_lock_file(int fd, bool waits);
int os_make_pipe(void *two_fds);
bool os_is_ready_for_writing(int fd);
/* Makes a new file that is safe to write through a mapping. Fails unless the file system is local
 * and writes in place. On others, a write can fault or hang however much room was reserved. */
int os_create_mappable(int directory, const char *name);
/* Takes a shared lock, which other processes can test for without taking it. The lock is held until
 * the file is closed. */
void os_lock_for_reading(int fd);
/* How many writes have returned, on any thread. The count stands still while the disk is
 * stalled. */
uint64_t os_write_count(void);
int os_write_at(int fd, const void *data, size_t bytes, uint64_t offset);
/* Reads a small file as a string, and returns its length. */
long os_read_text(const char *path, char *text, size_t capacity);
/* Sets disk space aside, so that a mapping of it cannot fault. */
int os_reserve(int fd, uint64_t offset, uint64_t bytes);
/* Copies between files, with reflinks where the file system has them. */
int os_copy(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t bytes);
/* Returns -ENOSPC if `bytes` more would take the disk's last free space, and -EFBIG if a file may
 * not grow to `file_bytes`. */
int os_check_room(int fd, uint64_t bytes, uint64_t file_bytes);

/* Paths (paths.c). */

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

/* Clocks (clocks.c). */

/* The values are the kernel's. The first two advance only at its ticks. */
enum os_cpu_clock { OS_CPU_TICKS_ALL, OS_CPU_TICKS_USER, OS_CPU_PRECISE };

/* The program may define a clock_gettime() of its own, so this is set to glibc's. */
extern int (*os_clock_gettime)(clockid_t clock, struct timespec *time);
uint64_t os_clock_ns(clockid_t clock);
/* The period of the kernel's tick. */
uint32_t os_tick_ns(void);
/* The kernel's id of a thread's CPU clock. A tid of 0 is the caller. */
clockid_t os_cpu_clock_id(uint32_t tid, enum os_cpu_clock clock);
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

/* Threads and signals (threads.c, signals.c). */

uint32_t os_pid(void);
uint32_t os_parent_pid(void);
uint32_t os_tid(void);
bool os_thread_exists(uint32_t tid);
void os_own_name(char name[16]);
void os_set_own_name(const char *name);
/* These three read a file in /proc, and so need a descriptor. */
long os_read_thread_file(uint32_t tid, const char *name, char *text, size_t capacity);
void os_thread_name(uint32_t tid, char name[16]);
/* How long the thread has waited on run queues, and how often it has got a core. Returns false if
 * the kernel does not say. */
struct os_run_delay {
    uint64_t ns, arrivals;
};
bool os_read_run_delay(uint32_t tid, struct os_run_delay *delay);
/* Whether a debugger or the like is attached. It needs a descriptor too. */
bool os_is_being_debugged(void);
/* Whether the main thread has ended, and only `count` others are left. */
bool os_only_threads_left(uint32_t count);
/* Also returns the number of those cores. */
uint32_t os_allowed_cores(cpu_set_t *cores);
void os_set_allowed_cores(const cpu_set_t *cores);
void os_machine_names(struct utsname *names);
uint64_t os_random(void);

/* Blocks all signals, and returns the mask to restore. */
uint64_t os_block_signals(void);
void os_restore_signals(uint64_t mask);
void os_signal_stack(stack_t *stack);
bool os_set_signal_stack(const stack_t *stack);
/* Whether SIGHUP, SIGINT, SIGQUIT or SIGTERM is pending, or arrives within the timeout. Signals
 * must be blocked, and the signal stays pending. */
bool os_await_termination_signal(uint64_t timeout_ns);
/* Makes every other thread of the process pass a full memory barrier. The process must have called
 * os_prepare_barriers(). */
void os_barrier_all_threads(void);
void os_prepare_barriers(void);

/* A thread that is made with clone(), so that glibc does not know of it. The program still takes
 * its single-threaded fast paths, its allocator is never called, and the process ends with the
 * program's last thread. The new thread starts with the caller's signal mask, and must not use
 * thread-local storage. */
struct os_thread {
    _Atomic uint32_t tid; /* The kernel clears it when the thread ends. */
    uint32_t last_tid;
    char *memory;
};

extern int (*os_clone)(int (*run)(void *), void *stack, int flags, void *argument, ...);
bool os_thread_start(struct os_thread *thread, int (*run)(void *), void *argument);
void os_thread_join(struct os_thread *thread);
/* Waits until the kernel has removed a joined thread from the process, which takes a moment
 * longer. */
void os_thread_await_removal(struct os_thread *thread);
/* Gives the calling thread an empty descriptor table of its own. */
bool os_detach_descriptors(void);
/* Runs `work` where no thread of the program can see its descriptors, and waits for it. If the
 * process has other threads, that takes a new thread, so `work` must not use thread-local storage.
 * If the thread cannot be made, `work` does not run. */
void os_run_with_descriptors(void (*work)(void *data), void *data);

/* Other programs (spawn.c). These need descriptors, and signals must be blocked. */

int os_make_memory_file(void);
/* Runs a program with an empty environment, and waits for it. The host gets no SIGCHLD. */
void os_run_program(const char *const *arguments, int output, int errors);

/* Futexes (threads.c). The word may be in a file that other processes map. A wait may end early. */

void os_wait(_Atomic uint32_t *word, uint32_t while_value, uint64_t timeout_ns);
void os_sleep(uint64_t ns);
void os_wake(_Atomic uint32_t *word, int threads);

static inline void os_wake_all(_Atomic uint32_t *word)
{
    os_wake(word, INT_MAX);
}

/* A mutex, which is unlocked when zeroed. A thread of the program must block signals before taking
 * it, or a handler's hook could deadlock. */
struct os_lock {
    _Atomic uint32_t state;
};

bool os_try_lock(struct os_lock *lock);
void os_lock(struct os_lock *lock);
void os_unlock(struct os_lock *lock);
