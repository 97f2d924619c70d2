/* The name of a value's column in CSV, and of its field in JSON. */
#pragma once

/* "arg_fd" for "fd", but "return" as it is. It is printable, and is never freed. */
const char *value_key(const char *variable);
