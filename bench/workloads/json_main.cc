/* Builds, prints, parses and queries documents with nlohmann/json, and prints a checksum.
 *
 *     c++ -O2 json_main.cc -o json
 *     ./json [ROUNDS]
 *
 * Work is proportional to ROUNDS. One round is enough for a test. */
#include <cstdio>
#include <cstdlib>
#include <string>

#include <nlohmann/json.hpp>

using nlohmann::json;

namespace
{

constexpr long default_rounds = 200;
constexpr long orders_per_round = 80;

json make_order(long id)
{
    json order = {{"id", id},
                  {"customer", "client \"" + std::to_string(id * 7919 % 1000) + "\" from Zürich"},
                  {"paid", id % 3 != 0},
                  {"note", nullptr}};
    for (long item = 0; item <= id % 4; item++) {
        double price = static_cast<double>((id * 31 + item * 17) % 5000) / 100;
        order["items"].push_back({{"count", item + 1}, {"price", price}});
    }
    return order;
}

json make_ledger(long round)
{
    json ledger = json::array();
    for (long i = 0; i < orders_per_round; i++)
        ledger.push_back(make_order(round * orders_per_round + i));
    return ledger;
}

double sum_paid(const json &ledger)
{
    double sum = 0;
    for (const json &order : ledger) {
        if (!order.at("paid").get<bool>())
            continue;
        for (const json &item : order.at("items"))
            sum += item.at("count").get<double>() * item.at("price").get<double>();
    }
    return sum;
}

double run_round(long round)
{
    json ledger = make_ledger(round);
    json from_text = json::parse(ledger.dump(2));
    json from_cbor = json::from_cbor(json::to_cbor(from_text));
    return from_cbor == ledger ? sum_paid(from_cbor) : -1;
}

} // namespace

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : default_rounds;
    double sum = 0;
    for (long round = 0; round < rounds; round++)
        sum += run_round(round);
    std::printf("%.2f\n", sum);
    return EXIT_SUCCESS;
}
