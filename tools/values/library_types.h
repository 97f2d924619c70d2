/* The types of the C++ libraries that are shown by what they hold. Strings are known by name, since
 * clang's debug data only declares them. */
#pragma once

#include "values/type.h"

enum string_layout {
    STRING_NONE,
    STRING_POINTER_THEN_LENGTH,
    STRING_LENGTH_THEN_POINTER,
    STRING_LENGTH_BEFORE_TEXT, /* libstdc++'s old ABI. */
    STRING_LIBCXX,
};

struct library_string {
    enum string_layout layout;
    bool is_view;
};

struct library_string library_find_string(struct type type);
/* The pointer within a std::unique_ptr or std::shared_ptr. */
bool library_find_pointer(struct type type, struct field *pointer);
