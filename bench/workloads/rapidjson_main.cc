// Builds, writes, parses and compares a document with RapidJSON. Usage: rapidjson ROUNDS.
#include <cstdio>
#include <string>

#include <rapidjson/document.h>
#include <rapidjson/prettywriter.h>

#include "workload.h"

namespace
{

using rapidjson::Document;
using rapidjson::Value;

void fill_ledger(Document &ledger, long round)
{
    auto &allocator = ledger.GetAllocator();
    for (int id = 0; id < 200; id++) {
        Value items(rapidjson::kArrayType);
        for (int i = 0; i <= id % 5; i++) {
            Value item(rapidjson::kObjectType);
            item.AddMember("count", i + 1, allocator);
            item.AddMember("price", double((id * 7919 + round) % 1000) / 8, allocator);
            items.PushBack(item, allocator);
        }
        std::string name = "customer \"" + std::to_string(id * 31 % 97) + "\"";
        Value order(rapidjson::kObjectType);
        order.AddMember("id", id, allocator);
        order.AddMember("customer", Value(name.c_str(), allocator), allocator);
        order.AddMember("items", items, allocator);
        ledger.PushBack(order, allocator);
    }
}

double run_round(long round)
{
    Document ledger(rapidjson::kArrayType);
    fill_ledger(ledger, round);
    rapidjson::StringBuffer text;
    rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(text);
    ledger.Accept(writer);

    Document parsed;
    if (parsed.Parse(text.GetString()).HasParseError() || parsed != ledger)
        std::abort();
    double sum = 0;
    for (const Value &order : parsed.GetArray()) {
        for (const Value &item : order["items"].GetArray())
            sum += item["count"].GetInt() * item["price"].GetDouble();
    }
    return sum;
}

} // namespace

int main(int argc, char **argv)
{
    double sum = 0;
    for (long round = argument(argc, argv, 1, 1); round > 0; round--)
        sum += run_round(round);
    std::printf("%.2f\n", sum);
    return EXIT_SUCCESS;
}
