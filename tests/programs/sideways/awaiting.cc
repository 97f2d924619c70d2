// C++20 coroutines that spend time in their own bodies.
#include "../scenario.h"

#include <coroutine>

// It runs when it is awaited, and then hands over to what awaits it.
struct Task {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct HandOver : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle done) noexcept
        {
            return done.promise().next;
        }
    };
    struct promise_type {
        std::coroutine_handle<> next = std::noop_coroutine();

        Task get_return_object()
        {
            return {Handle::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        HandOver final_suspend() noexcept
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

    bool await_ready()
    {
        return false;
    }
    Handle await_suspend(std::coroutine_handle<> waiting)
    {
        handle.promise().next = waiting;
        return handle;
    }
    void await_resume()
    {
    }

    Handle handle;
};

static Task inner()
{
    linger("inner");
    step();
    co_await std::suspend_never{};
    linger("inner");
}

static Task outer()
{
    linger("outer");
    co_await std::suspend_always{};
    co_await inner();
    linger("outer");
}

static Task nested(int depth)
{
    if (depth > 1)
        nested(depth - 1).handle.resume();
    linger("nested");
    co_return;
}

__attribute__((noinline)) static void *resume_task(void *task)
{
    static_cast<Task *>(task)->handle.resume();
    LINGER();
    return nullptr;
}

static void bodies()
{
    Task task = outer(), recursion = nested(3);

    resume_task(&task);
    join(start_thread(resume_task, &task));
    resume_task(&recursion);
}

MAIN(CASE(bodies))
