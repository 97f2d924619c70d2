/* Included first, this makes every function of the C++ library's headers an ordinary one, with a
 * body in the program. Each compiler then both counts it and traces it. */
#pragma once

#define __always_inline__ __unused__

#include <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0
