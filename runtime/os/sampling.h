/* The signal that samples arrive by, and the two kinds of timer that send it.
 *
 * It is the signal that glibc keeps for setuid(). No program can catch, block or wait for it
 * through glibc, whose own handler ignores it unless glibc has sent it. */
#pragma once

#include "os/os.h"

enum { OS_SAMPLE_SIGNAL = 33 };
#define OS_SAMPLE_BIT (UINT64_C(1) << (OS_SAMPLE_SIGNAL - 1))

typedef void os_signal_handler(int signal, siginfo_t *info, void *context);

/* Installs the handler, which runs on the signal stack with all signals blocked. Call it again from
 * time to time, since glibc installs its own when the program first starts a thread. */
bool os_claim_sample_signal(os_signal_handler *handler);
/* Passes a signal that no timer has sent to the handler that it was meant for. */
void os_forward_sample_signal(siginfo_t *info, void *context);
void os_unblock_sample_signal(void);

/* Whether a timer may count ticks in the kernel. An old kernel would interrupt system calls. */
bool os_timers_spare_system_calls(void);
/* Signals the calling thread at each tick of its clock, with SI_TIMER, once that reads
 * `first_ns`. Returns the timer's id. */
int os_cpu_timer_start(enum os_cpu_clock clock, uint64_t first_ns);
int os_cpu_timer_set(int id, uint64_t first_ns);
void os_cpu_timer_delete(int id);

/* Signals a thread after each `period_ns` of its CPU time, if it is then in user mode, with
 * POLL_IN. Returns a descriptor. Closing that ends the signals. After -ESRCH or -EAGAIN, a later
 * call may succeed. */
int os_perf_timer_start(uint32_t tid, uint64_t period_ns);

/* Whether the calling thread can read the word at `address`. Signals must be blocked. */
bool os_probe_word(uintptr_t address);
/* Finds the address and the stack pointer of a thread that is blocked. Needs a descriptor. */
bool os_find_blocked_thread(uint32_t tid, struct arch_registers *registers);
