/* Makes each run of Duktape make the same calls. Its sort would take pivots at random. */
#pragma once

#define DUK_COMPILING_DUKTAPE
#include <duktape.h>

#define DUK_USE_GET_RANDOM_DOUBLE(context) 0.5
