// Names that fit no table: one with a short end, and two that differ only in a namespace.
namespace a_storage_engine_with_a_name_that_goes_on
{
namespace and_an_inner_namespace_that_does_too
{
struct Table {
    static void Get()
    {
    }
};
} // namespace and_an_inner_namespace_that_does_too

namespace reading::blocks_in_the_order_of_their_keys_and_then_in_the_order_of_their_versions
{
struct Iterator {
    static void Next()
    {
    }
};
} // namespace reading::blocks_in_the_order_of_their_keys_and_then_in_the_order_of_their_versions

namespace writing::blocks_in_the_order_of_their_keys_and_then_in_the_order_of_their_versions
{
struct Iterator {
    static void Next()
    {
    }
};
} // namespace writing::blocks_in_the_order_of_their_keys_and_then_in_the_order_of_their_versions
} // namespace a_storage_engine_with_a_name_that_goes_on

int main()
{
    using namespace a_storage_engine_with_a_name_that_goes_on;

    and_an_inner_namespace_that_does_too::Table::Get();
    reading::blocks_in_the_order_of_their_keys_and_then_in_the_order_of_their_versions::Iterator::
        Next();
    writing::blocks_in_the_order_of_their_keys_and_then_in_the_order_of_their_versions::Iterator::
        Next();
}
