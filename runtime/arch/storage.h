/* Every variable of the runtime has one of these three marks, which a test checks. So whoever adds
 * one has to decide what a fork does to it. */
#pragma once

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
/* Zeroed, all in one step, when a forked child starts its own recording. */
#define PER_PROCESS __attribute__((section("dwell_per_process")))
/* A forked child keeps its parent's value. */
#define INHERITED
