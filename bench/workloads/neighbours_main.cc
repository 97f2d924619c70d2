/* Four threads fill and search one hnswlib nearest-neighbour index, contending for its locks.
 * Usage: neighbours ROUNDS. */
#include <array>
#include <random>
#include <thread>
#include <vector>

#include <hnswlib/hnswlib.h>

#include "workload.h"

namespace
{

constexpr size_t dimensions = 32;
constexpr size_t thread_count = 4;
constexpr size_t points_per_thread = 50;

using Index = hnswlib::HierarchicalNSW<float>;

void add_and_search(Index &index, size_t first_label)
{
    std::minstd_rand random(first_label + 1);
    std::uniform_real_distribution<float> coordinate;
    std::array<float, dimensions> point;
    for (size_t i = 0; i < points_per_thread; i++) {
        for (float &value : point)
            value = coordinate(random);
        index.addPoint(point.data(), first_label + i);
        if (index.searchKnn(point.data(), 5).empty())
            std::abort();
    }
}

void run_round()
{
    hnswlib::L2Space space(dimensions);
    Index index(&space, thread_count * points_per_thread, 8, 32);
    std::vector<std::thread> threads;
    for (size_t i = 0; i < thread_count; i++)
        threads.emplace_back(add_and_search, std::ref(index), i * points_per_thread);
    for (std::thread &thread : threads)
        thread.join();
}

} // namespace

int main(int argc, char **argv)
{
    for (long round = argument(argc, argv, 1, 1); round > 0; round--)
        run_round();
    return EXIT_SUCCESS;
}
