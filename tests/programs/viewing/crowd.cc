// Many threads, and functions that share a short name and take next to no time.
#include <cstdio>
#include <ctime>
#include <pthread.h>

enum { HANDS = 24, REST_NS = 5000000, STEPS = 3000 };

namespace store
{
struct Stack {
    template <typename T>
    T pop()
    {
        for (volatile int i = 0; i < STEPS; i = i + 1) {
        }
        return T();
    }
};
} // namespace store

static void rest()
{
    timespec time = {0, REST_NS};

    nanosleep(&time, nullptr);
}

static void *work(void *name)
{
    store::Stack stack;

    pthread_setname_np(pthread_self(), static_cast<char *>(name));
    stack.pop<char>();
    stack.pop<int>();
    stack.pop<long>();
    rest();
    return nullptr;
}

int main()
{
    pthread_t hands[HANDS];
    char names[HANDS][16];

    for (int i = 0; i < HANDS; i++) {
        snprintf(names[i], sizeof names[i], "hand %d", i);
        pthread_create(&hands[i], nullptr, work, names[i]);
    }
    for (pthread_t hand : hands)
        pthread_join(hand, nullptr);
    return 0;
}
