/* Runs a varied script in the Duktape interpreter and prints a checksum.
 *
 *     cc -O2 -I/usr/share/duktape duktape_main.c /usr/share/duktape/duktape.c -lm -o duktape
 *     ./duktape [ROUNDS]
 *
 * Work is proportional to ROUNDS. One round is enough for a test. */
#include <stdio.h>
#include <stdlib.h>

#include <duktape.h>

enum { DEFAULT_ROUNDS = 400 };

static const char script[] =
    "var seed = 1;\n"
    "function random(n) { seed = seed * 16807 % 2147483647; return seed % n; }\n"
    "function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }\n"
    "function primes(limit) {\n"
    "    var composite = [], count = 0;\n"
    "    for (var i = 2; i < limit; i++) {\n"
    "        if (composite[i]) continue;\n"
    "        count++;\n"
    "        for (var j = i * i; j < limit; j += i) composite[j] = true;\n"
    "    }\n"
    "    return count;\n"
    "}\n"
    "function Parcel(id) { this.id = id; this.grams = random(900); this.to = 'd' + random(9); }\n"
    "Parcel.prototype.label = function () { return this.to + '/' + this.id + ':' + this.grams; };\n"
    "function parcels(count) {\n"
    "    var all = [];\n"
    "    for (var i = 0; i < count; i++) all.push(new Parcel(i));\n"
    "    return all.sort(function (a, b) { return a.grams - b.grams || a.id - b.id; });\n"
    "}\n"
    "function depots(all) {\n"
    "    var grams = {};\n"
    "    all.forEach(function (p) { grams[p.to] = (grams[p.to] || 0) + p.grams; });\n"
    "    return Object.keys(grams).length;\n"
    "}\n"
    "function labels(all) {\n"
    "    var text = all.map(function (p) { return p.label(); }).join(' ');\n"
    "    return text.replace(/d(\\d)\\/(\\d+)/g, '$2@$1').toUpperCase().split(' ').length;\n"
    "}\n"
    "function refusals(all) {\n"
    "    var refused = 0;\n"
    "    for (var i = 0; i < all.length; i += 8) {\n"
    "        try { if (all[i].grams > 450) throw new RangeError('too heavy'); }\n"
    "        catch (e) { refused += e.message.length; }\n"
    "    }\n"
    "    return refused;\n"
    "}\n"
    "function run(rounds) {\n"
    "    var sum = 0;\n"
    "    for (var round = 0; round < rounds; round++) {\n"
    "        var all = parcels(32);\n"
    "        sum += fibonacci(13) + primes(300) + depots(all) + labels(all) + refusals(all);\n"
    "        sum += JSON.parse(JSON.stringify(all))[round % all.length].grams;\n"
    "        sum += eval('(' + round + ' * 3) % 7');\n"
    "    }\n"
    "    return sum;\n"
    "}\n";

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_ROUNDS;
    duk_context *context = duk_create_heap_default();
    if (!context)
        return EXIT_FAILURE;

    duk_int_t failed = duk_peval_string(context, script);
    if (!failed) {
        duk_get_global_string(context, "run");
        duk_push_number(context, (double)rounds);
        failed = duk_pcall(context, 1);
    }
    fprintf(failed ? stderr : stdout, "%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
