/* C++'s locks, behind the standard guards and behind a class of the program's. */
#include "turns.h"

#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

namespace shop
{
class Latch
{
    std::mutex inner;

  public:
    void close()
    {
        inner.lock();
    }
    void open()
    {
        inner.unlock();
    }
};

class Closed
{
    Latch *latch;

  public:
    explicit Closed(Latch *wanted) : latch(wanted)
    {
        latch->close();
    }
    ~Closed()
    {
        latch->open();
    }
};

std::array<Latch, 4> doors;
std::shared_mutex prices;
std::timed_mutex till;
std::mutex queue;
std::condition_variable arrival;
bool has_arrived;

NOINLINE std::mutex &ledger()
{
    static std::mutex lock;
    return lock;
}

NOINLINE void audit()
{
    std::unique_lock<std::mutex> guard(ledger());
}

NOINLINE void book()
{
    std::lock_guard<std::mutex> guard(ledger());
    make_wait(audit, &ledger());
}

NOINLINE void enter()
{
    Closed closed(&doors[2]);
}

/* An optimiser inlines it. */
static inline void sweep()
{
    Closed closed(&doors[2]);
    make_wait(enter, &doors[2]);
}

NOINLINE void look()
{
    std::shared_lock<std::shared_mutex> guard(prices);
}

NOINLINE void reprice()
{
    std::scoped_lock guard(prices);
    make_wait(look, &prices);
}

NOINLINE void give_up()
{
    if (till.try_lock_for(std::chrono::milliseconds(1)))
        abort();
}

NOINLINE void count()
{
    std::lock_guard<std::timed_mutex> guard(till);
    start_waiter(give_up);
    join_waiter();
}

NOINLINE void serve()
{
    std::unique_lock<std::mutex> guard(queue);
    arrival.wait(guard, [] { return has_arrived; });
}

NOINLINE void arrive()
{
    make_wait(serve, &arrival);
    queue.lock();
    has_arrived = true;
    queue.unlock();
    arrival.notify_one();
}
} // namespace shop

int main()
{
    shop::book();
    join_waiter();
    shop::sweep();
    join_waiter();
    shop::reprice();
    join_waiter();
    shop::count();
    shop::arrive();
    join_waiter();
}
