/* Counts the words of a made-up book. `./dev demo` traces it.
 *
 * It has two faults for a tracer to find: a hash table that is far too small, which costs CPU time
 * in find_word, and a slow source of pages, which costs waiting time in wait_for_disk. Building
 * with -DBUCKETS=4096 mends the first. Those two are noinline, as if in files of their own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef BUCKETS
#define BUCKETS 4
#endif

enum { PAGES = 20, WORDS_PER_PAGE = 1000, WORD_LETTERS = 4, ALPHABET = 8 };
enum { PAGE_BYTES = WORDS_PER_PAGE * (WORD_LETTERS + 1) };

struct word {
    struct word *next;
    unsigned count;
    char text[WORD_LETTERS + 1];
};

static struct word *table[BUCKETS];
static struct word words[PAGES * WORDS_PER_PAGE];
static size_t word_count;

__attribute__((noinline)) static void wait_for_disk(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

static void read_page(char page[PAGE_BYTES + 1])
{
    static unsigned seed = 1;
    wait_for_disk();
    for (int i = 0; i < PAGE_BYTES; i++) {
        seed = seed * 1103515245 + 12345;
        page[i] = i % (WORD_LETTERS + 1) == WORD_LETTERS ? ' ' : 'a' + (seed >> 24) % ALPHABET;
    }
    page[PAGE_BYTES] = '\0';
}

static unsigned hash(const char *text)
{
    unsigned sum = 0;
    while (*text)
        sum = sum * 31 + (unsigned char)*text++;
    return sum;
}

__attribute__((noinline)) static struct word *find_word(struct word *chain, const char *text)
{
    while (chain && strcmp(chain->text, text) != 0)
        chain = chain->next;
    return chain;
}

static struct word *add_word(struct word **bucket, const char *text)
{
    struct word *word = &words[word_count++];
    snprintf(word->text, sizeof word->text, "%s", text);
    word->next = *bucket;
    *bucket = word;
    return word;
}

static void count_page(char *page)
{
    for (char *text = strtok(page, " "); text; text = strtok(NULL, " ")) {
        struct word **bucket = &table[hash(text) % BUCKETS];
        struct word *word = find_word(*bucket, text);
        if (!word)
            word = add_word(bucket, text);
        word->count++;
    }
}

static const struct word *commonest_word(void)
{
    const struct word *best = words;
    for (size_t i = 1; i < word_count; i++) {
        if (words[i].count > best->count)
            best = &words[i];
    }
    return best;
}

int main(void)
{
    char page[PAGE_BYTES + 1];
    for (int i = 0; i < PAGES; i++) {
        read_page(page);
        count_page(page);
    }
    printf("%zu different words; the commonest is \"%s\"\n", word_count, commonest_word()->text);
    return EXIT_SUCCESS;
}
