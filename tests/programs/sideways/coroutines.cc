// A C++20 coroutine's own entries and exits need not pair, nor fall on one thread.
#include "../scenario.h"

#include <coroutine>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

static Task count_to(int limit)
{
    for (int i = 0; i < limit; i++) {
        step();
        co_await std::suspend_always{};
    }
}

static void *resume_task(void *task)
{
    static_cast<Task *>(task)->handle.resume();
    return nullptr;
}

static void afterwards()
{
    LINGER();
}

static void cxx_coroutine_on_two_threads()
{
    Task task = count_to(9);
    while (!task.handle.done()) {
        resume_task(&task);
        join(start_thread(resume_task, &task));
    }
    task.handle.destroy();
    LINGER();
    afterwards();
}

MAIN(CASE(cxx_coroutine_on_two_threads))
