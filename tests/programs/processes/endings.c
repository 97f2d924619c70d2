/* Processes that end with no warning, while a second thread is parked. */
#include "../scenario.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>

static sem_t parked;

static void park(void)
{
    sem_post(&parked);
    for (;;)
        pause();
}

static void *bystander(void *argument)
{
    steps(1000);
    park();
    return argument;
}

static void last_call(void (*end)(int), int argument)
{
    end(argument);
}

UNTRACED static void work_then(void (*end)(int), int argument)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sem_init(&parked, 0, 0);
    start_thread(bystander, NULL);
    sem_wait(&parked);
    steps(MANY);
    last_call(end, argument);
}

UNTRACED static void send_to_self(int number)
{
    raise(number);
}

UNTRACED static void write_to(int address)
{
    *(volatile char *)(long)address = 0;
}

UNTRACED static void await_input(int descriptor)
{
    char byte;
    puts("waiting");
    REQUIRE(read(descriptor, &byte, 1) >= 0);
}

static void killed(void)
{
    work_then(send_to_self, SIGKILL);
}

static void terminated(void)
{
    work_then(send_to_self, SIGTERM);
}

static void aborted(void)
{
    work_then(send_to_self, SIGABRT);
}

static void crashed(void)
{
    work_then(write_to, 1);
}

static void immediate_exit(void)
{
    work_then(_exit, 3);
}

static void exit_quickly(void)
{
    work_then(quick_exit, 4);
}

static void waits_for_input(void)
{
    work_then(await_input, STDIN_FILENO);
}

static void exit_with_number(int number)
{
    _exit(number);
}

static void handles_signals(void)
{
    const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        signal(numbers[i], exit_with_number);
    await_input(STDIN_FILENO);
}

static void closes_output_early(void)
{
    char byte;
    steps(MANY);
    close(STDOUT_FILENO);
    _exit(read(STDIN_FILENO, &byte, 1));
}

MAIN(CASE(killed), CASE(terminated), CASE(aborted), CASE(crashed), CASE(immediate_exit),
     CASE(exit_quickly), CASE(waits_for_input), CASE(handles_signals), CASE(closes_output_early))
