/* Built as a library in which an indirect call may land only on a function's first instruction. */
long guarded(long (*callback)(long), long value)
{
    return callback(value) + 1;
}
