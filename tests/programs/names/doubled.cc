// A short symbol whose full name would take gigabytes, since its type doubles at every level.
template <class First, class Second>
struct Pair;

template <int depth>
struct Nest {
    using type = Pair<typename Nest<depth - 1>::type, typename Nest<depth - 1>::type>;
};

template <>
struct Nest<0> {
    using type = int;
};

template <class Type>
void visit()
{
}

int main()
{
    visit<Nest<27>::type>();
    visit<Nest<26>::type>();
}
