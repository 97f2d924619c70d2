// The arguments of C++ functions. See places.h.
#include "places.h"

#include <memory>
#include <string>
#include <string_view>

namespace shop
{

enum class State : unsigned char { open = 1, closed = 250 };

struct Named {
    std::string name = "named";
};
struct Counted {
    long count = 3;
};
struct Shared {
    int shared = 4;
};
struct Empty {
};

struct Order : Counted, Named, virtual Shared {
    /* expect shop::Order::Order id=17 */
    CALLED explicit Order(int id) : id(id)
    {
    }

    /* expect shop::Order::ship this->id=17 this->name=named this->count=3 this->shared=?
     * state=250 amount=5 return=1 */
    CALLED bool ship(State state, const int &amount)
    {
        USE(state), USE(amount), USE(id);
        return !zero;
    }

    /* expect shop::Order::operator[] index=2 return=17 */
    CALLED int &operator[](int index)
    {
        USE(index);
        return id;
    }

    static int instances;
    int id;
};

struct Plain {
    Plain(int n) : n(n)
    {
    }
    Plain(const Plain &) = default;
    int n;
};
struct Destroyed {
    ~Destroyed()
    {
        USE(n);
    }
    int n;
};
struct Holder {
    Destroyed inner;
};
struct Copied {
    Copied(int n) : n(n)
    {
    }
    Copied(const Copied &other) : n(other.n)
    {
    }
    int n;
};

/* expect shop::strings copy=short reference="a string that is too long to be kept inline"
 * pointer=short view=vie after=1 */
CALLED void strings(std::string copy, const std::string &reference, const std::string *pointer,
                    std::string_view view, int after)
{
    USE(copy.size()), USE(reference.size()), USE_POINTER(pointer);
    USE(view.size()), USE_POINTER(view.data()), USE(after);
}

/* expect shop::makes_string n=2 return=x86:xx */
CALLED std::string makes_string(int n)
{
    return std::string(n, 'x');
}

/* expect shop::makes_view text=abcd return=ab */
CALLED std::string_view makes_view(const char *text)
{
    return {text, 2U + zero};
}

/* expect shop::classes plain.n=1 destroyed.n=2 holder.inner.n=3 copied.n=4 after=5 */
CALLED Destroyed classes(Plain plain, Destroyed destroyed, Empty, Holder holder, Copied copied,
                         int after)
{
    USE(plain.n), USE(destroyed.n), USE(holder.inner.n), USE(copied.n), USE(after);
    return {0};
}

/* expect shop::smart unique->count=3 shared->name=named after=6 */
CALLED void smart(std::unique_ptr<Counted> unique, const std::shared_ptr<Named> &shared, int after)
{
    USE(unique->count), USE(shared->name.size()), USE(after);
}

/* expect shop::member_pointers after=7 */
CALLED void member_pointers(bool (Order::*function)(State, const int &), int Order::*field,
                            decltype(nullptr), int after)
{
    USE(function != nullptr), USE(field != nullptr), USE(after);
}

/* expect shop::pack first=1 arg3=2.5 */
template <typename... Rest>
CALLED void pack(int first, Rest... rest)
{
    USE(first), (USE(rest), ...);
}

} // namespace shop

int main()
{
    using namespace shop;
    const std::string brief = "short", lengthy = "a string that is too long to be kept inline";
    Order order(17 + zero);

    __asm__ volatile("" : : "r"(&order), "r"(&brief), "r"(&lengthy) : "memory");
    USE(order.ship(State::closed, 5));
    USE(order[2 + zero]);
    strings(brief, lengthy, &brief, {"view", 3}, 1);
    USE(makes_string(2).size());
    USE(makes_view("abcd").size());
    classes(1, {2}, {}, {{3}}, 4, 5);
    smart(std::make_unique<Counted>(), std::make_shared<Named>(), 6);
    member_pointers(&Order::ship, &Order::id, nullptr, 7);
    pack(1 + zero, 2 + zero, 2.5 + zero);
}
