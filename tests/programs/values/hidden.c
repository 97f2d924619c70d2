/* Defines a struct that places.c only declares. */
struct hidden {
    long padding;
    int secret;
};

struct hidden *find_hidden(void)
{
    static struct hidden hidden = {1, 42};

    return &hidden;
}
